use super::run::conclude;
use crate::experiment::{Experiment, Overrides, batch};
use crate::{Registry, Result, bundle, files};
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
        let limits = Overrides {
            time_limit: self.time_limit,
            ..Overrides::default()
        };
        let paths = [scratch.path().join(bundle::DEMO)];
        let experiment = Experiment::new(registry, &paths, &[], &limits, &Default::default())?;
        let folder = self.out.unwrap_or(scratch.path().join("results"));
        let results = batch::run(&experiment, None, &folder, batch::cores())?;
        conclude(&results, &folder)
    }
}
