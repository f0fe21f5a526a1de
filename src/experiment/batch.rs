//! Runs every method on every instance. Each thread drives one worker.

use super::building::Backlog;
use super::changes::Originals;
use super::executor::{Executor, Outcome, Request};
use super::functions::holds_functions;
use super::plan::{Run, Shard};
use super::provenance::manifest;
use super::shelf::Slot;
use super::{Experiment, Instance};
use crate::Registry;
use crate::core::process::cores;
use crate::core::session::lock;
use crate::core::{Error, Result, Status, WorkerProgram};
use crate::results::{Manifest, Results, Store};
use anstream::{eprint, eprintln};
use indicatif::{ProgressBar, ProgressStyle};
use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A scheduler ends a job by signaling its processes one by one. A run that such a signal hit
/// waits this long for ours, so that it is run again and not stored as an error.
const SIGNAL_PAUSE: Duration = Duration::from_secs(2);

pub(super) fn progress_bar(runs: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} runs, {elapsed} {msg}");
    let progress = ProgressBar::new(runs as u64).with_style(style.expect("a valid template"));
    progress.enable_steady_tick(Duration::from_secs(1));
    progress
}

fn pool(threads: usize) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|why| Error::Failure(format!("cannot start threads: {why}")))
}

/// An experiment with what runs it. Each run is in a worker process, under hard limits.
pub struct Batch<'a> {
    pub(super) registry: &'a Registry,
    pub(super) experiment: &'a Experiment,
    pub(super) worker: WorkerProgram,
    jobs: usize,
    shard: Option<Shard>,
}

impl<'a> Batch<'a> {
    /// A batch that uses all cores. `worker` must have the plug-ins of `registry`.
    pub fn new(registry: &'a Registry, experiment: &'a Experiment, worker: WorkerProgram) -> Self {
        Self {
            registry,
            experiment,
            worker,
            jobs: cores() / experiment.limits.threads,
            shard: None,
        }
    }

    /// Does this many runs at a time.
    pub fn with_jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Does only one part of the runs.
    pub fn with_shard(self, shard: Shard) -> Self {
        let shard = Some(shard);
        Self { shard, ..self }
    }

    /// Runs what `folder` does not hold yet, and returns all its results.
    pub fn run(&self, folder: impl AsRef<Path>) -> Result<Results> {
        let store = Store::open(folder.as_ref(), self.manifest())?;
        let all = self.experiment.runs();
        self.fill(
            store,
            &self.shard.map(|shard| shard.of(&all)).unwrap_or(all),
        )
    }

    pub(super) fn manifest(&self) -> Manifest {
        manifest(self.experiment, self.registry, &self.worker)
    }

    /// The next run, with its file if that holds functions. The last run on a file takes it off the shelf.
    fn next(&self, queue: &mut VecDeque<Request<'a>>) -> Option<(Request<'a>, Option<Arc<Slot>>)> {
        let request = queue.pop_front()?;
        let Instance { path, setting, .. } = request.instance;
        let shelf = &self.experiment.settings[*setting].shelf;
        let differs =
            |next: &Request| (&next.instance.path, &next.instance.setting) != (path, setting);
        let slot = holds_functions(path).then(|| shelf.slot(path));
        if queue.front().is_none_or(differs) {
            shelf.release(path);
        }
        Some((request, slot))
    }

    fn execute(
        &self,
        executor: &mut Executor,
        request: Request,
        slot: Option<Arc<Slot>>,
    ) -> Result<Outcome> {
        let machine = &self.experiment.settings[request.instance.setting].machine;
        match slot.as_ref().map(|slot| slot.open(machine)) {
            None => executor.color(request),
            Some(Ok(file)) => executor.allocate(request, file),
            Some(Err(error)) => Ok(executor.failure(request, error)),
        }
    }

    /// Adds to the store those of `runs` that it lacks.
    pub(super) fn fill(&self, mut store: Store, runs: &[Run]) -> Result<Results> {
        let pending = self.experiment.missing(runs, &store.results);
        let finished = runs.len() - pending.len();
        if finished > 0 {
            eprintln!(
                "resuming: {finished} runs are done, {} to go",
                pending.len()
            );
        }
        if !pending.is_empty() {
            store.expect_from(&store.own.clone())?;
        }
        let originals = Originals::new(self.experiment, &store.own);
        let (progress, threads) = (
            progress_bar(pending.len()),
            self.jobs.min(pending.len()).max(1),
        );
        let queue = Mutex::new(self.experiment.requests(pending).collect());
        let (next, store) = (|| self.next(&mut lock(&queue)), Mutex::new(store));
        let keep = |request: Request,
                    Outcome {
                        mut run,
                        error,
                        output,
                        ..
                    }| {
            if !output.is_empty() {
                progress.suspend(|| eprint!("{output}"));
            }
            if matches!(error, Some(Error::Killed(_))) {
                std::thread::sleep(SIGNAL_PAUSE);
            }
            if run.record.status != Status::Error && originals.has_changed(&request.instance.path) {
                run.record.fail("the file changed while the batch ran");
                (run.solution, run.certificate) = (None, None);
            }
            let setting = &self.experiment.settings[request.instance.setting];
            run.record.setting.clone_from(&setting.name);
            lock(&store).add(run, &request.instance.path)
        };
        let drive = || {
            let mut executor = Executor::new(self.registry, &self.worker);
            while let Some((request, slot)) = next() {
                let stored = (self.execute(&mut executor, request, slot))
                    .and_then(|outcome| keep(request, outcome));
                // Results that cannot be stored are not worth computing.
                stored.inspect_err(|_| lock(&queue).clear())?;
                progress.inc(1);
            }
            Ok(())
        };
        let endings = pool(threads)?.broadcast(|_| drive());
        progress.finish_and_clear();
        endings.into_iter().collect::<Result<()>>()?;
        self.build(store.into_inner().expect("no thread panicked"))
    }

    /// Gives each stored answer for an LLVM function the measure of its final code.
    pub(super) fn build(&self, mut store: Store) -> Result<Results> {
        let backlog = Backlog {
            registry: self.registry,
            experiment: self.experiment,
            store: &store,
        };
        let threads = self.jobs.min(cores()).max(1);
        let completed = pool(threads)?.install(|| backlog.completed());
        if !completed.is_empty() {
            for (row, record) in completed {
                store.results.records[row] = record;
            }
            store.rewrite()?;
        }
        Ok(store.results)
    }
}
