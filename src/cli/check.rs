use super::io::print;
use crate::Result;
use crate::experiment::{Checked, Machine, check_files};
use std::path::PathBuf;

/// Validate a solution, and print its cost
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt check instances/generated/challenge-1 best.sol
  regopt check instances/functions/loops.fn loops.sol")]
pub struct Check {
    /// A graph in the challenge's format, or functions: a .fn, .mir, C, C++ or IR file
    problem: PathBuf,
    /// Its coloring, or the allocations of some of its functions
    solution: PathBuf,
    #[command(flatten)]
    machine: Machine,
}

impl Check {
    pub fn run(self) -> Result<()> {
        check_files(&self.problem, &self.solution, &self.machine, |checked| {
            print(match checked {
                Checked::Coloring(cost) => format!("legal, cost {cost}\n"),
                Checked::Allocation(name, overhead) => format!("{name}: legal, cost {overhead}\n"),
            })
        })
    }
}
