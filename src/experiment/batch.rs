//! Runs every method on every instance: rayon schedules, and each thread drives one worker.

use super::changes::Originals;
use super::plan::{Run, Shard};
use super::store::Store;
use super::supervisor::Supervisor;
use super::{Experiment, Manifest, Record, Results};
use crate::coalesce::session::lock;
use crate::{Error, Result, Status};
use anstream::{eprint, eprintln};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

pub(crate) use super::process::cores;

/// A scheduler ends a job by signaling its processes one by one. A run that such a signal hit
/// waits this long for ours, so that it is run again and not stored as an error.
const SIGNAL_PAUSE: Duration = Duration::from_secs(2);

fn was_signaled(record: &Record) -> bool {
    let names = ["(SIGTERM)", "(SIGKILL)"];
    names.iter().any(|name| record.message.contains(name))
}

pub(super) fn progress_bar(runs: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} runs, {elapsed} {msg}");
    let progress = ProgressBar::new(runs as u64).with_style(style.expect("a valid template"));
    progress.enable_steady_tick(Duration::from_secs(1));
    progress
}

/// Runs what `folder` does not hold yet, `jobs` at a time, and returns all its results.
pub(crate) fn run(
    experiment: &Experiment,
    shard: Option<Shard>,
    folder: &Path,
    jobs: usize,
) -> Result<Results> {
    let store = Store::open(folder, Manifest::of(experiment))?;
    let mut runs = experiment.runs();
    if let Some(shard) = shard {
        runs = shard.of(&runs);
    }
    fill(store, experiment, &runs, jobs)
}

/// Adds to the store those of `runs` that it lacks.
pub(super) fn fill(
    mut store: Store,
    experiment: &Experiment,
    runs: &[Run],
    jobs: usize,
) -> Result<Results> {
    let pending = experiment.missing(runs, &store.results);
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
    let originals = Originals::new(experiment, &store.own);
    let pending: Vec<_> = experiment.jobs(pending).collect();
    let progress = progress_bar(pending.len());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.min(pending.len()).max(1));
    let pool = pool
        .build()
        .map_err(|why| Error::Failure(format!("cannot start threads: {why}")))?;
    let (queue, store) = (Mutex::new(pending.into_iter()), Mutex::new(store));
    let next = || lock(&queue).next();
    let endings = pool.broadcast(|_| {
        let mut supervisor = Supervisor::default();
        while let Some(job) = next() {
            let stored = supervisor.run(&job).and_then(|(mut reply, output)| {
                if !output.is_empty() {
                    progress.suspend(|| eprint!("{output}"));
                }
                if was_signaled(&reply.record) {
                    std::thread::sleep(SIGNAL_PAUSE);
                }
                if reply.record.status != Status::Error && originals.has_changed(&job) {
                    reply.record.fail("the file changed while the batch ran");
                    reply.solution = None;
                }
                lock(&store).add(reply)
            });
            // Results that cannot be stored are not worth computing.
            stored.inspect_err(|_| *lock(&queue) = Vec::new().into_iter())?;
            progress.inc(1);
        }
        Ok(())
    });
    progress.finish_and_clear();
    endings.into_iter().collect::<Result<()>>()?;
    Ok(store.into_inner().expect("no thread panicked").results)
}
