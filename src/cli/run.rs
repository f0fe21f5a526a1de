use super::print;
use crate::experiment::functions::Selection;
use crate::experiment::plan::Shard;
use crate::experiment::slurm::Cluster;
use crate::experiment::{Experiment, Overrides, Results, batch};
use crate::{Registry, Result, report};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// Run methods on many instances in parallel, and print the quality/time table
#[derive(clap::Args)]
#[command(after_help = "The same command resumes a run that was stopped.

Examples:
  regopt run instances/generated --out runs/graphs
  regopt run instances/generated -m optimal -m per-color --time-limit 5 --out runs/exact
  regopt run experiments/demo.toml --out runs/from-file
  regopt run instances/functions --registers 3 --out runs/three")]
pub struct Run {
    #[command(flatten)]
    batch: Batch,
    /// NAME[:key=value]...; repeat it to compare [default: optimal and two heuristics]
    #[arg(long, short)]
    method: Vec<String>,
    /// The results folder
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Repeat every run with each of these seeds, such as 1,2,3
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    seeds: Vec<u64>,
    /// Run only the Ith of N parts, for `regopt merge` to join
    #[arg(long, value_name = "I/N", conflicts_with = "slurm")]
    shard: Option<Shard>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    cluster: Cluster,
}

/// The arguments of every command that runs a batch.
#[derive(clap::Args)]
pub struct Batch {
    /// Files, folders or an experiment's TOML file; given with one, they replace its instances
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    limits: Overrides,
    /// Runs at a time [default: the cores divided by --threads; with --slurm, 1 in each task]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Batch {
    pub fn experiment(
        &self,
        registry: &Registry,
        methods: &[String],
        selection: &Selection,
    ) -> Result<Experiment> {
        Experiment::new(registry, &self.paths, methods, &self.limits, selection)
    }

    fn local_jobs(&self, experiment: &Experiment) -> usize {
        (self.jobs).map_or(batch::cores() / experiment.limits.threads, usize::from)
    }

    pub fn run(&self, experiment: &Experiment, folder: &Path) -> Result<Results> {
        batch::run(experiment, None, folder, self.local_jobs(experiment))
    }
}

/// Writes and prints the report, and fails if the results show a fault.
pub fn conclude(results: &Results, folder: &Path) -> Result<()> {
    print(report::write(results, folder)?)?;
    report::verdict(results)
}

impl Run {
    pub fn run(self, registry: &Registry) -> Result<()> {
        let mut experiment = self
            .batch
            .experiment(registry, &self.method, &self.selection)?;
        experiment.default_methods();
        experiment.repeat_over(&self.seeds);
        let results = if self.cluster.slurm {
            let jobs = self.batch.jobs.map_or(1, usize::from);
            self.cluster.run(&experiment, &self.out, jobs)?
        } else {
            let jobs = self.batch.local_jobs(&experiment);
            batch::run(&experiment, self.shard, &self.out, jobs)?
        };
        conclude(&results, &self.out)
    }
}
