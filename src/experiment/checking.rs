//! Checks a solution file against its problem's file.

use super::Machine;
use super::functions::{FunctionFile, holds_functions};
use crate::allocate::{self, Overhead, Solution};
use crate::coalesce::{Coloring, Problem, check};
use crate::{Cost, Error, Result, files};
use std::path::Path;

/// A legal solution's cost.
pub enum Checked<'a> {
    /// Of a graph.
    Coloring(Cost),
    /// Of the function with this name.
    Allocation(&'a str, Overhead),
}

impl Checked<'_> {
    /// The total.
    pub fn cost(&self) -> Cost {
        match self {
            Self::Coloring(cost) => *cost,
            Self::Allocation(_, overhead) => overhead.total(),
        }
    }
}

/// The legal coloring in a solution file, with its cost.
pub(crate) fn legal_coloring(problem: &Problem, solution: &Path) -> Result<(Coloring, Cost)> {
    let coloring = problem.read_solution(solution)?;
    let illegal = |why| Error::Failure(format!("{}: illegal: {why}", solution.display()));
    let cost = check(problem, &coloring).map_err(illegal)?;
    Ok((coloring, cost))
}

/// Checks a coloring, or each allocation in turn, and shows its cost to `view`. An illegal one is an error.
///
/// What `machine` leaves open is as the solution's file says.
pub fn check_files(
    problem: &Path,
    solution: &Path,
    machine: &Machine,
    mut view: impl FnMut(Checked) -> Result<()>,
) -> Result<()> {
    if !holds_functions(problem) {
        let problem = Problem::read_with(problem, machine.registers)?;
        return view(Checked::Coloring(legal_coloring(&problem, solution)?.1));
    }
    let (path, text) = (solution.to_string_lossy(), files::read_text(solution)?);
    let solution = Solution::parse(&path, &text)?;
    let mut machine = machine.clone();
    machine.complete(&solution, &text);
    let file = FunctionFile::read(problem, &machine)?;
    for (position, (line, name)) in solution.names().enumerate() {
        let index = (file.position(name)).map_err(|why| Error::at_line(&path, line, why))?;
        let (function, target) = (file.supported(index)?, file.target_of(index));
        let allocation = solution.allocation(position, function, target)?;
        let illegal = |why| Error::Failure(format!("{path}: illegal in {name}: {why}"));
        let overhead = allocate::check(function, target, &allocation).map_err(illegal)?;
        view(Checked::Allocation(name, overhead))?;
    }
    Ok(())
}
