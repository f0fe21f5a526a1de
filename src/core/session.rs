//! One run of one method: its limits, its statistics and its remarks.

use super::{Deadline, Error, Limits, Result, Statistics, WorkerProgram};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

const CUT_SHORT: &str = "cut short near the time limit";

/// Counts improvements, so that a watcher looks only when there are some.
#[derive(Clone, Default)]
pub(crate) struct News(Arc<AtomicU64>);

impl News {
    pub fn announce(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub fn count(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Where a worker's run comes from, for the methods that work on files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Source {
    /// The name in the results.
    pub instance: String,
    pub path: OsString,
    /// K, for a graph whose file does not give it.
    pub registers: Option<usize>,
    pub limits: Limits,
    pub worker: WorkerProgram,
}

/// The limits of one run, and what it measures.
pub struct Session {
    pub(crate) deadline: Deadline,
    pub(crate) threads: usize,
    pub(crate) seed: u64,
    pub(crate) certifies: bool,
    pub(crate) news: News,
    /// Whether another process holds the run to its limits.
    pub(crate) has_keeper: AtomicBool,
    source: Option<Source>,
    statistics: Mutex<Statistics>,
    remarks: Mutex<Vec<String>>,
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
            certifies: false,
            news: News::default(),
            has_keeper: AtomicBool::new(false),
            source: None,
            statistics: Mutex::default(),
            remarks: Mutex::default(),
        }
    }

    /// A worker's run, of whose time some is `spent`.
    pub(crate) fn of(source: Source, spent: f64) -> Self {
        let limits = source.limits;
        let session = Self {
            source: Some(source),
            ..Self::new(limits.seconds - spent)
        };
        session.with_threads(limits.threads).with_seed(limits.seed)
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

    /// Has the exact methods put a certificate of their bound into the answer. They then branch with
    /// regopt's own tree, since a solver's search leaves no proof.
    pub fn with_certificate(mut self, certifies: bool) -> Self {
        self.certifies = certifies;
        self
    }

    /// When the method should stop.
    pub fn deadline(&self) -> Deadline {
        self.deadline
    }

    /// The seed for random choices.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The statistics so far.
    pub fn statistics(&self) -> Statistics {
        self.record().clone()
    }

    /// Whether a heuristic for graphs had to hurry, so that its coloring may not be its usual one.
    pub fn was_cut_short(&self) -> bool {
        lock(&self.remarks).iter().any(|remark| remark == CUT_SHORT)
    }

    pub(crate) fn note_cut_short(&self) {
        self.remark(CUT_SHORT);
    }

    /// Adds something that a reader of the run's row must know, unless it has been said.
    pub(crate) fn remark(&self, remark: &str) {
        let mut remarks = lock(&self.remarks);
        if !remarks.iter().any(|known| known == remark) {
            remarks.push(remark.to_owned());
        }
    }

    /// A method's own words, and then the remarks.
    pub(crate) fn message(&self, own: &str) -> String {
        let remarks = lock(&self.remarks);
        let all = [own].into_iter().chain(remarks.iter().map(String::as_str));
        itertools::join(all.filter(|text| !text.is_empty()), "; ")
    }

    pub(crate) fn source(&self) -> Result<&Source> {
        let reason = "this method works on an instance's file, so it runs only in a batch";
        (self.source.as_ref()).ok_or_else(|| Error::Input(reason.into()))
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
}
