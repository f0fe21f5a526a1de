//! Runs an experiment as Slurm job arrays, one after another until no run is missing.

use super::array::{Array, Plan};
use super::scheduler;
use crate::experiment::{Batch, batch};
use crate::results::{Results, Store};
use crate::{Error, Result};
use anstream::eprintln;
use itertools::Itertools;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

const DEFAULT_TASKS: usize = 100;
/// After this many arrays in a row that add no run, another will not help.
const FRUITLESS_ARRAYS: usize = 3;
/// How long the controller may be out of reach, as when it restarts.
const PATIENCE: Duration = Duration::from_secs(600);

/// How to use Slurm.
#[derive(clap::Args)]
#[command(next_help_heading = "Clusters")]
pub(crate) struct Cluster {
    /// Submit the runs as a Slurm job array, wait, and resubmit what is lost
    #[arg(long)]
    pub slurm: bool,
    /// Tasks in the array, at most the site's limit [default: 100]
    #[arg(long, value_name = "N", requires = "slurm")]
    tasks: Option<NonZeroUsize>,
    /// An option for sbatch, as in --sbatch=--partition=short; repeat it for several
    #[arg(
        long,
        value_name = "OPTION",
        requires = "slurm",
        allow_hyphen_values = true
    )]
    #[arg(value_parser = scheduler::sbatch_option)]
    sbatch: Vec<String>,
}

/// Shows the array's progress until its last task has ended, then stores its runs.
fn finish(array: Array, store: &mut Store, total: usize) -> Result<()> {
    let (started, bar) = (Instant::now(), batch::progress_bar(total));
    let (mut answered, mut shown) = (started, String::new());
    loop {
        match scheduler::states(&array.name()) {
            Ok(states) if states.is_empty() => break,
            Ok(states) => {
                answered = Instant::now();
                let counts = states.iter().sorted().dedup_with_count();
                let tasks = (counts.map(|(count, state)| format!("{count} {state}"))).join(", ");
                let done = store.results.records.len() + array.finished();
                let line = format!("{done}/{total} runs; tasks: {tasks}");
                if line != shown && !std::io::stderr().is_terminal() {
                    eprintln!("{line}");
                }
                shown = line;
                bar.set_position(done as u64);
                bar.set_message(tasks);
            }
            Err(error) if answered.elapsed() > PATIENCE => return Err(error),
            Err(error) => bar.suspend(|| eprintln!("{error}; trying again")),
        }
        // The controller is shared, so a long job asks it seldom.
        let pause = started.elapsed() / 10;
        std::thread::sleep(pause.clamp(Duration::from_millis(500), Duration::from_secs(30)));
    }
    bar.finish_and_clear();
    array.collect(store)
}

impl Cluster {
    /// Runs what `folder` does not hold yet, `jobs` at a time in each task.
    pub fn run(&self, batch: &Batch, folder: &Path, jobs: usize) -> Result<Results> {
        let experiment = batch.experiment;
        let tasks = self.tasks.map_or(DEFAULT_TASKS, usize::from);
        let tasks = tasks.min(scheduler::array_limit()?);
        let start = std::env::current_dir().map_err(|why| Error::reading(Path::new("."), why))?;
        let mut store = Store::open(folder, batch.manifest())?;
        let all = experiment.runs();
        for array in Array::left_in(folder) {
            eprintln!("resuming: waiting for {}", array.name());
            finish(array, &mut store, all.len())?;
        }
        let mut fruitless = 0;
        loop {
            let runs = experiment.missing(&all, &store.results);
            if runs.is_empty() {
                // A task that was cut short has not built its answers.
                return batch.build(store);
            } else if fruitless == FRUITLESS_ARRAYS {
                return Err(Error::Failure(format!(
                    "{FRUITLESS_ARRAYS} job arrays in a row finished no run, and {} are missing; \
                     see the tasks' messages above",
                    runs.len()
                )));
            }
            let plan = Plan {
                experiment: experiment.clone(),
                tasks: tasks.min(runs.len()),
                runs,
                jobs,
                start: start.clone(),
            };
            let before = store.results.records.len();
            finish(
                Array::submit(folder, &plan, &self.sbatch, &batch.worker)?,
                &mut store,
                all.len(),
            )?;
            let added = store.results.records.len() > before;
            fruitless = if added { 0 } else { fruitless + 1 };
        }
    }
}
