//! regopt with one more solver: `solver=interior`, the interior-point method of HiGHS.
//!
//! It solves only linear programs, so regopt's own branch and cut does the rest.

use highs::{HighsModelStatus, RowProblem};
use regopt::mip::{Model, Relaxed, Scope, Solver};
use regopt::{Deadline, Error, Result};

struct Interior {
    tolerance: f64,
}

impl Solver for Interior {
    fn relax(&mut self, model: &Model, scope: &Scope, deadline: Deadline) -> Result<Relaxed> {
        let (mut problem, [lower, upper]) = (RowProblem::new(), scope.bounds(model));
        let columns: Vec<_> = (model.columns().iter().enumerate())
            .map(|(j, column)| problem.add_column(column.cost, lower[j]..=upper[j]))
            .collect();
        for row in model.rows() {
            let terms = row.terms.iter().map(|&(j, a)| (columns[j], a));
            problem.add_row(row.lower()..=row.limit, terms);
        }
        let mut highs = problem.optimise(highs::Sense::Minimise);
        highs.set_option("solver", "ipm");
        highs.set_option("threads", 1);
        highs.set_option("ipm_optimality_tolerance", self.tolerance);
        highs.set_option("time_limit", deadline.remaining().as_secs_f64());
        let solved = highs
            .try_solve()
            .map_err(|why| Error::Failure(format!("{why:?}")))?;
        Ok(match solved.status() {
            HighsModelStatus::Optimal => Relaxed::Optimal {
                values: solved.get_solution().columns().to_vec(),
                duals: solved.get_solution().dual_rows().to_vec(),
            },
            HighsModelStatus::Infeasible => Relaxed::Infeasible { ray: Vec::new() },
            HighsModelStatus::ReachedTimeLimit => Relaxed::OutOfTime { duals: Vec::new() },
            _ => Relaxed::Failed,
        })
    }
}

fn main() -> std::process::ExitCode {
    let mut registry = regopt::Registry::default();
    registry.add_solver_with("interior", "HiGHS's interior-point method", |options| {
        let tolerance = options.number("tolerance", 1e-8).clamp(1e-12, 1.0);
        move || Interior { tolerance }
    });
    regopt::cli::main(registry)
}
