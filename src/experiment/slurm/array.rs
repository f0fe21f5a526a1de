//! One job array. Its folder, named as the job is, holds all that its tasks read and write.

use super::scheduler;
use crate::experiment::plan::{Run, Shard};
use crate::experiment::{Batch, Experiment};
use crate::results::{Manifest, Store, runs};
use crate::{Error, Registry, Result, WorkerProgram, files};
use anstream::eprintln;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The script is a constant, so no name or path is ever read by a shell.
const SCRIPT: &str = "#!/bin/sh\nexec ./regopt task \"$SLURM_ARRAY_TASK_ID\"\n";
const PLAN: &str = "plan.json";
const PREFIX: &str = "regopt-";
/// What a task needs beside its workers.
const OWN_MIB: u64 = 128;

#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub experiment: Experiment,
    pub runs: Vec<Run>,
    pub tasks: usize,
    /// Runs at a time in each task.
    pub jobs: usize,
    /// The folder that the experiment's paths are relative to.
    pub start: PathBuf,
}

pub(super) struct Array {
    folder: PathBuf,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

impl Array {
    /// The arrays that were submitted for a results folder, and not yet collected.
    pub fn left_in(results: &Path) -> Vec<Self> {
        let arrays = entries(&results.join("slurm")).map(|folder| Self { folder });
        (arrays.filter(|array| array.name().starts_with(PREFIX))).collect()
    }

    pub fn name(&self) -> String {
        let name = self.folder.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    pub fn submit(
        results: &Path,
        plan: &Plan,
        options: &[String],
        worker: &WorkerProgram,
    ) -> Result<Self> {
        let unwritable = |why| Error::writing(results, why);
        let folder = results.join(format!("slurm/{PREFIX}{:016x}", fastrand::u64(..)));
        let folder = std::path::absolute(folder).map_err(unwritable)?;
        let text = serde_json::to_string(plan).map_err(|why| Error::writing(&folder, why))?;
        files::write(&folder.join(PLAN), text)?;
        files::write(&folder.join("task.sh"), SCRIPT)?;
        // With a copy, the program can be rebuilt while tasks wait.
        worker.install(&folder.join("regopt"))?;
        let (array, limits) = (Self { folder }, plan.experiment.limits);
        let mut sbatch = Command::new("sbatch");
        sbatch.arg(format!("--cpus-per-task={}", plan.jobs * limits.threads));
        let is_memory =
            |option: &String| option.starts_with("--mem=") || option.starts_with("--mem-per");
        if !options.iter().any(is_memory) {
            let mib = plan.jobs as u64 * limits.memory_bytes.div_ceil(1 << 20) + OWN_MIB;
            sbatch.arg(format!("--mem={mib}M"));
        }
        (sbatch.args(options))
            .arg(format!("--array=0-{}", plan.tasks - 1))
            .arg(format!("--job-name={}", array.name()))
            .args(["--output=%a.log", "--chdir"])
            .args([&array.folder, &array.folder.join("task.sh")]);
        // A refused array's folder stays: `sbatch` can fail after Slurm has taken the job.
        let answer = scheduler::output(&mut sbatch)?;
        let (runs, tasks, name) = (plan.runs.len(), plan.tasks, array.name());
        eprintln!(
            "{}: {runs} runs in {tasks} tasks, named {name}",
            answer.trim()
        );
        Ok(array)
    }

    /// The runs that its tasks have stored so far.
    pub fn finished(&self) -> usize {
        let tables = entries(&self.folder).flat_map(|task| fs::read(task.join(runs::FILE)));
        let lines = tables.map(|bytes| bytes.iter().filter(|&&byte| byte == b'\n').count());
        lines.map(|count| count.saturating_sub(1)).sum()
    }

    /// Moves an ended array's runs into the store, and shows what its tasks printed.
    pub fn collect(self, store: &mut Store) -> Result<()> {
        for path in entries(&self.folder) {
            if path.join(runs::FILE).exists() {
                store.absorb(&path)?;
            } else if files::extension(&path) == "log" {
                let task = path.file_stem().unwrap_or_default().display();
                for line in files::read_text(&path)?.lines() {
                    eprintln!("task {task}: {line}");
                }
            }
        }
        fs::remove_dir_all(&self.folder).map_err(|why| Error::writing(&self.folder, why))?;
        let _ = self.folder.parent().map(fs::remove_dir);
        Ok(())
    }
}

/// Runs one task of the array whose folder is the current one.
pub(crate) fn task(registry: &Registry, index: usize) -> Result<()> {
    let path = Path::new(PLAN);
    let plan: Plan =
        serde_json::from_str(&files::read_text(path)?).map_err(|why| Error::reading(path, why))?;
    let here = std::env::current_dir().map_err(|why| Error::reading(path, why))?;
    let submitted = Manifest::read(&here.join("../.."))?;
    std::env::set_current_dir(&plan.start).map_err(|why| Error::reading(&plan.start, why))?;
    let batch =
        Batch::new(registry, &plan.experiment, WorkerProgram::current()).with_jobs(plan.jobs);
    let manifest = batch.manifest();
    submitted.admit(&manifest, Path::new("this task"))?;
    let store = Store::open(&here.join(index.to_string()), manifest)?;
    let count = plan.tasks;
    let runs = Shard { index, count }.of(&plan.runs);
    batch.fill(store, &runs).map(drop)
}
