use super::io::print;
use crate::experiment::slurm::Cluster;
use crate::experiment::{Batch, Experiment, Overrides, Selection, Shard, Specification, Sweep};
use crate::results::Results;
use crate::{Registry, Result, WorkerProgram, report};
use clap::{Arg, ArgAction, ArgMatches, Command};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// Run methods on many instances in parallel, and print the quality/time table
#[derive(clap::Args)]
#[command(after_help = "The same command resumes a run that was stopped.

Examples:
  regopt run instances/generated --out runs/graphs
  regopt run instances/generated -m optimal -m per-color --time-limit 5 --out runs/exact
  regopt run experiments/demo.toml --out runs/from-file
  regopt run instances/functions --registers 3 --out runs/three
  regopt run instances/functions --registers 4,6,8 -m priority:label=Basic --out runs/swept")]
#[command(mut_args = take_lists)]
pub struct Run {
    #[command(flatten)]
    batch: BatchArguments,
    /// NAME[:key=value]...; repeat it to compare [default: optimal and two heuristics]
    #[arg(long, short)]
    method: Vec<String>,
    /// The results folder
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Repeat every run with each of these seeds, such as 1,2,3
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    seeds: Vec<u64>,
    /// Store a certificate of each bound, for `regopt verify`
    #[arg(long)]
    certify: bool,
    /// Run only the Ith of N parts, for `regopt merge` to join
    #[arg(long, value_name = "I/N", conflicts_with = "slurm")]
    shard: Option<Shard>,
    // Before the selection, which takes the same flags' values away.
    #[command(flatten)]
    lists: Lists,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    cluster: Cluster,
}

/// The machine's flags, which here take lists.
struct Lists(Sweep);

fn take_lists(flag: Arg) -> Arg {
    if !["target", "registers", "objective"].contains(&flag.get_id().as_str()) {
        return flag;
    }
    let help = flag.get_help().cloned().unwrap_or_default();
    (flag.action(ArgAction::Append).value_delimiter(','))
        .help(format!("{help}. A list with commas is swept"))
}

impl clap::FromArgMatches for Lists {
    fn from_arg_matches(given: &ArgMatches) -> Result<Self, clap::Error> {
        fn list<T: Clone + Send + Sync + 'static>(given: &ArgMatches, flag: &str) -> Vec<T> {
            given
                .get_many(flag)
                .into_iter()
                .flatten()
                .cloned()
                .collect()
        }
        Ok(Self(Sweep {
            targets: list(given, "target"),
            registers: list(given, "registers"),
            objectives: list(given, "objective"),
            ..Sweep::default()
        }))
    }

    fn update_from_arg_matches(&mut self, given: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(given).map(|new| *self = new)
    }
}

/// It adds no flag of its own.
impl clap::Args for Lists {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

/// The arguments of every command that runs a batch.
#[derive(clap::Args)]
pub struct BatchArguments {
    /// Files, folders or an experiment's TOML file; given with one, they replace its instances
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    limits: Overrides,
    /// Runs at a time [default: the cores divided by --threads; with --slurm, 1 in each task]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl BatchArguments {
    pub fn specification(&self, methods: &[String], selection: &Selection) -> Specification {
        Specification {
            paths: self.paths.clone(),
            methods: methods.to_vec(),
            limits: self.limits.clone(),
            selection: selection.clone(),
            ..Specification::default()
        }
    }

    pub fn batch<'a>(&self, registry: &'a Registry, experiment: &'a Experiment) -> Batch<'a> {
        let batch = Batch::new(registry, experiment, WorkerProgram::current());
        match self.jobs {
            Some(jobs) => batch.with_jobs(jobs.get()),
            None => batch,
        }
    }
}

/// Writes and prints the report, and fails if the results show a fault.
pub fn conclude(results: &Results, folder: &Path) -> Result<()> {
    print(report::write(results, folder)?)?;
    report::verdict(results)
}

impl Run {
    pub fn run(self, registry: &Registry) -> Result<()> {
        let specification = Specification {
            seeds: self.seeds,
            certify: self.certify,
            sweep: self.lists.0,
            ..self.batch.specification(&self.method, &self.selection)
        };
        let experiment = Experiment::new(registry, &specification)?;
        let batch = self.batch.batch(registry, &experiment);
        let results = match self.shard {
            _ if self.cluster.slurm => {
                self.cluster
                    .run(&batch, &self.out, self.batch.jobs.map_or(1, usize::from))
            }
            Some(shard) => batch.with_shard(shard).run(&self.out),
            None => batch.run(&self.out),
        }?;
        conclude(&results, &self.out)
    }
}
