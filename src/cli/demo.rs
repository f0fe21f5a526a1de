use super::run::conclude;
use crate::experiment::{Batch, Experiment, Overrides, Specification};
use crate::{Registry, Result, WorkerProgram, bundle, files};
use std::path::PathBuf;

/// Compare exact methods and heuristics on the graphs that are built in
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt demo
  regopt demo --time-limit 1 --out runs/quick-demo")]
pub struct Demo {
    /// Wall time for each run [default: that of the bundled experiments/demo.toml]
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<f64>,
    /// Keep the results in this folder, for `regopt report` [default: only print the table]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Demo {
    pub fn run(self, registry: &Registry) -> Result<()> {
        let scratch = files::temporary_folder()?;
        bundle::unpack(scratch.path())?;
        let specification = Specification {
            paths: vec![scratch.path().join(bundle::DEMO)],
            limits: Overrides {
                time_limit: self.time_limit,
                ..Overrides::default()
            },
            ..Specification::default()
        };
        let experiment = Experiment::new(registry, &specification)?;
        let folder = self.out.unwrap_or(scratch.path().join("results"));
        let results = Batch::new(registry, &experiment, WorkerProgram::current()).run(&folder)?;
        conclude(&results, &folder)
    }
}
