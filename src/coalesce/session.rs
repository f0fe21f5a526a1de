//! One run of one method: its limits, its statistics and its best answer so far.

use super::{Coloring, Cost};
use crate::{CutLog, Deadline};
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// What a method claims, before the check.
#[derive(Debug, Clone, Default)]
pub(crate) struct Claim {
    pub coloring: Option<Coloring>,
    /// A lower bound on the cost of every legal coloring. Heuristics have none.
    pub bound: Option<Cost>,
    pub root_bound: Option<f64>,
    pub infeasible: bool,
}

/// Where a run's time went, and how large its models were. Sums over its independent parts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    /// Time in reductions.
    pub reduce_seconds: f64,
    /// Time building models.
    pub build_seconds: f64,
    /// The values that the reductions leave.
    pub reduced_values: usize,
    /// The parts that were solved apart.
    pub parts: usize,
    /// The models' variables.
    pub columns: usize,
    /// The models' constraints, cuts included.
    pub rows: usize,
    /// Branch-and-bound nodes.
    pub nodes: u64,
    /// What the cuts did.
    pub cuts: CutLog,
}

type Snapshot = Arc<dyn Fn() -> Claim + Send + Sync>;

/// The limits of one run. Another thread can watch the run through it.
pub struct Session {
    pub(crate) deadline: Deadline,
    pub(crate) threads: usize,
    pub(crate) seed: u64,
    statistics: Mutex<Statistics>,
    snapshot: Mutex<Option<Snapshot>>,
    /// Counts improvements, so that a watcher takes a snapshot only when there is news.
    pub(crate) news: Arc<AtomicU64>,
    pub(crate) cut_short: AtomicBool,
}

/// Locks a mutex whose data stays whole even if a plug-in panicked beside it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    /// A run on one thread, with seed 0, whose time limit starts now.
    pub fn new(seconds: f64) -> Self {
        Self {
            deadline: Deadline::after(seconds),
            threads: 1,
            seed: 0,
            statistics: Mutex::default(),
            snapshot: Mutex::default(),
            news: Arc::default(),
            cut_short: AtomicBool::new(false),
        }
    }

    /// Lets independent parts run on this many threads.
    pub fn with_threads(mut self, threads: usize) -> Self {
        self.threads = threads.max(1);
        self
    }

    /// Seeds the solvers and the randomized heuristics.
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The statistics so far.
    pub fn statistics(&self) -> Statistics {
        self.record().clone()
    }

    /// Whether a heuristic for graphs had to hurry, so that its coloring may not be its usual one.
    pub fn was_cut_short(&self) -> bool {
        self.cut_short.load(Ordering::Relaxed)
    }

    pub(crate) fn record(&self) -> MutexGuard<'_, Statistics> {
        lock(&self.statistics)
    }

    /// Does some work, and adds its time to one of the statistics.
    pub(crate) fn timed<T>(
        &self,
        phase: fn(&mut Statistics) -> &mut f64,
        work: impl FnOnce() -> T,
    ) -> T {
        let started = Instant::now();
        let result = work();
        *phase(&mut self.record()) += started.elapsed().as_secs_f64();
        result
    }

    /// Tells watchers how to get the run's best claim from now on.
    pub(crate) fn publish(&self, snapshot: impl Fn() -> Claim + Send + Sync + 'static) {
        *lock(&self.snapshot) = Some(Arc::new(snapshot));
        self.news.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn best_claim(&self) -> Claim {
        let snapshot = lock(&self.snapshot).clone();
        snapshot.map(|take| take()).unwrap_or_default()
    }
}
