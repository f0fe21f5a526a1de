use super::io::print;
use crate::allocate::{self, Solution};
use crate::coalesce::{Coloring, Cost, Problem, check};
use crate::experiment::Machine;
use crate::experiment::functions::{FunctionFile, holds_functions};
use crate::{Error, Result, files};
use std::path::{Path, PathBuf};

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

/// The legal coloring in a solution file, with its cost.
pub fn checked(problem: &Problem, solution: &Path) -> Result<(Coloring, Cost)> {
    let coloring = problem.read_solution(solution)?;
    let illegal = |why| Error::Failure(format!("{}: illegal: {why}", solution.display()));
    let cost = check(problem, &coloring).map_err(illegal)?;
    Ok((coloring, cost))
}

impl Check {
    fn functions(self) -> Result<()> {
        let (path, text) = (
            self.solution.to_string_lossy(),
            files::read_text(&self.solution)?,
        );
        let solution = Solution::parse(&path, &text)?;
        let machine = Machine {
            target: self.machine.target.or(solution.target.map(String::from)),
            registers: self.machine.registers.or(solution.registers),
            flags: self.machine.flags,
        };
        let file = FunctionFile::read(&self.problem, &machine)?;
        let names = file.names();
        for (position, (line, name)) in solution.names().enumerate() {
            let unknown = || Error::at_line(&path, line, Error::unknown("function", name, &names));
            let index = names.iter().position(|known| *known == name);
            let index = index.ok_or_else(unknown)?;
            let (function, target) = (file.supported(index)?, file.target_of(index));
            let allocation = solution.allocation(position, function, target)?;
            let illegal = |why| Error::Failure(format!("{path}: illegal in {name}: {why}"));
            let overhead = allocate::check(function, target, &allocation).map_err(illegal)?;
            print(format!("{name}: legal, cost {overhead}\n"))?;
        }
        Ok(())
    }

    pub fn run(self) -> Result<()> {
        if holds_functions(&self.problem) {
            return self.functions();
        }
        let (_, cost) = checked(&Problem::read(self.problem)?, &self.solution)?;
        print(format!("legal, cost {cost}\n"))
    }
}
