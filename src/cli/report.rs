use super::io::print;
use crate::results::Results;
use crate::{Result, report};
use std::path::PathBuf;

/// Print a results folder's table, and write its tables, figures and report.html there
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt report runs/graphs
  regopt report runs/graphs --share --pair optimal iterated")]
pub struct Report {
    /// A folder that `regopt run` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    choices: report::Choices,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let results = Results::read(&self.folder)?;
        print(report::write_all(&results, &self.folder, &self.choices)?)?;
        report::verdict(&results)
    }
}
