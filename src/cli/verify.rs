use super::io::print;
use crate::experiment::verify_folder;
use crate::verify::verify_files_with;
use crate::{Error, Result};
use std::path::{Path, PathBuf};

/// Check the certificate of a bound, or all those of a results folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt solve instances/generated/ssa-1 --certificate ssa-1.cert
  regopt verify instances/generated/ssa-1 ssa-1.cert
  regopt run instances/generated -m optimal --certify --out runs/certified
  regopt verify runs/certified")]
pub struct Verify {
    /// A graph or a file of functions; or a folder that `regopt run --certify` wrote
    #[arg(value_name = "PROBLEM_OR_DIR")]
    problem: PathBuf,
    /// What `regopt solve --certificate` wrote for the problem
    certificate: Option<PathBuf>,
    /// The number of colors, for a DIMACS graph
    #[arg(long, value_name = "K", requires = "certificate")]
    registers: Option<usize>,
}

fn conclude(certified: usize, all: usize) -> Result<()> {
    match all - certified {
        0 => Ok(()),
        others => Err(Error::Failure(format!(
            "{others} of {all} bounds are not certified"
        ))),
    }
}

fn folder(path: &Path) -> Result<()> {
    let rows = verify_folder(path)?;
    for row in &rows {
        if let Err(reason) = &row.outcome {
            print(format!(
                "{} on {}: {reason}\n",
                row.record.method,
                row.record.case()
            ))?;
        }
    }
    let proven: Vec<_> = rows.iter().flat_map(|row| &row.outcome).collect();
    print(format!(
        "certified: {} of {} bounds\n",
        proven.len(),
        rows.len()
    ))?;
    if proven.iter().any(|each| each.function.is_some()) {
        print(
            "A function's bound is that of its integer program. That the program, cuts included, models every allocation stays trusted.\n",
        )?;
    }
    conclude(proven.len(), rows.len())
}

impl Verify {
    pub fn run(self) -> Result<()> {
        let Some(certificate) = &self.certificate else {
            return match self.problem.is_dir() {
                true => folder(&self.problem),
                false => Err(Error::reading(
                    &self.problem,
                    "it is no results folder; name a certificate after a problem",
                )),
            };
        };
        let proven = verify_files_with(&self.problem, certificate, self.registers)?;
        proven
            .iter()
            .try_for_each(|each| print(format!("{each}\n")))?;
        conclude(
            proven
                .iter()
                .filter(|each| each.assumptions.is_empty())
                .count(),
            proven.len(),
        )
    }
}
