use super::run::conclude;
use crate::Result;
use crate::results::merge;
use anstream::eprintln;
use std::path::PathBuf;

/// Join the results folders of an experiment's shards, and print the table
#[derive(clap::Args)]
#[command(after_help = "Example:
  regopt run instances/split --shard 1/2 --out runs/split-1
  regopt run instances/split --shard 2/2 --out runs/split-2
  regopt merge runs/split-1 runs/split-2 --out runs/split")]
pub struct Merge {
    /// Folders that `regopt run` wrote for one experiment
    #[arg(required = true, value_name = "DIR")]
    sources: Vec<PathBuf>,
    /// A new results folder, or one of the same experiment to add to
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let results = merge(&self.sources, &self.out)?;
        let missing = results.manifest.run_count() - results.records.len();
        if missing > 0 {
            eprintln!("{missing} runs are in none of the folders");
        }
        conclude(&results, &self.out)
    }
}
