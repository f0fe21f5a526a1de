//! Tests a family of cuts for functions: the solver looks for an allocation that one of its rows cuts off.

use super::assignment::as_stated;
use super::program::Program;
use super::shape::{Points, Shape};
use super::solve::Solve;
use crate::allocate::{Allocation, Target, Task, text};
use crate::coalesce::Session;
use crate::coalesce::lab::soundness::Verdict;
use crate::mip::cutting::Separation;
use crate::mip::{Branching, Effort, Ending, Event, Model, Row, export};
use crate::spelling::Spelling;
use crate::{Error, Registry, Result};
use fastrand::Rng;

const SECONDS: f64 = 600.0;
/// The relaxation is solved under its own costs, and under random ones to reach other vertices.
const POINTS: usize = 3;
/// Each row takes an integer program, so a function's rows are sampled.
const ROWS_TESTED: usize = 8;

/// How a family fails on a function.
pub(crate) struct Fault {
    /// The inequality, or what else went wrong.
    pub reason: String,
    /// The allocation that it cuts off.
    pub allocation: Option<Allocation>,
}

/// One family under test.
pub(crate) struct Trial {
    program: Program,
    seed: u64,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self {
            reason: error.to_string(),
            allocation: None,
        }
    }
}

impl Trial {
    pub fn new(registry: &Registry, cut: &str, seed: u64) -> Result<Self> {
        let spelling = "goodwin-wilken".parse::<Spelling>()?.with("cuts", cut);
        let program = Program::new(registry, &spelling, Effort::Lean)?;
        Ok(Self { program, seed })
    }

    /// The texts of `count` files with one seeded function each, the smallest first.
    pub fn random_functions(&self, count: u64) -> Result<Vec<String>> {
        let file = |index: u64| {
            let (name, registers) = (
                ["plain", "m68k"][index as usize % 2],
                3 + index as usize % 3,
            );
            let target = Target::load_with(name, Some(registers))?;
            let (size, seed) = (4 + 36 * index / count, self.seed.wrapping_add(index));
            let function = text::Program::generate_text(&target, size as usize, seed)?;
            Ok(format!(
                "target {name}\nregisters {registers}\n\n{function}"
            ))
        };
        (0..count).map(file).collect()
    }

    /// Tries the family on each function. A failure comes with the function's position.
    pub fn on(&self, functions: &[text::Program]) -> Verdict<(usize, Fault)> {
        let examine = |(index, function)| self.examine(function).map_err(|fault| (index, fault));
        let counts: Result<Vec<_>, _> = functions.iter().enumerate().map(examine).collect();
        counts.map_or_else(Verdict::Failed, |counts| Verdict::of(&counts))
    }

    /// The number of rows that were tested.
    fn examine(&self, function: &text::Program) -> Result<usize, Fault> {
        let (session, mut rng) = (Session::new(SECONDS), Rng::with_seed(self.seed));
        let task = Task::new(&function.function, function.target(), &session);
        let shape = Shape::registers(task.target, Points::Needed);
        let Solve {
            planes, separator, ..
        } = self.program.start(&task, shape, false)?;
        let (mut model, mut rows) = planes.without_cuts();
        if model.columns.is_empty() {
            return Ok(0);
        }
        for _ in 0..POINTS {
            if let Ending::Finished(point) = self
                .program
                .solver
                .start()
                .relax(&model, session.deadline)?
            {
                rows.extend((&separator).rows(&model, 0, Some(&point.values))?);
            }
            model
                .columns
                .iter_mut()
                .for_each(|column| column.cost = rng.u8(..8).into());
        }
        model
            .columns
            .iter_mut()
            .for_each(|column| column.cost = 0.0);
        let rows = rng.choose_multiple(rows, ROWS_TESTED);
        for row in &rows {
            if let Some(values) = self.violator(&mut model, row, &session)? {
                let allocation = Some(as_stated(&separator.vars, &model, &values)?);
                return Err(Fault {
                    reason: export::describe(&model, row),
                    allocation,
                });
            }
        }
        Ok(rows.len())
    }

    /// A solution of the model that violates the row, if there is one.
    fn violator(
        &self,
        model: &mut Model,
        row: &Row,
        session: &Session,
    ) -> Result<Option<Vec<f64>>> {
        let mut found = None;
        for &sign in &[-1.0, 1.0][..1 + usize::from(row.equality)] {
            model.rows.push(Row {
                family: "violated",
                terms: row
                    .terms
                    .iter()
                    .map(|&(column, a)| (column, sign * a))
                    .collect(),
                limit: sign * row.limit - 0.01,
                equality: false,
            });
            let mut observer = |event: Event| match event {
                Event::Incumbent(values) if model.is_solved_by(values) => {
                    found = Some(values.to_vec())
                }
                _ => {}
            };
            let branching = Branching {
                start: None,
                deadline: session.deadline,
                seed: self.seed,
                effort: Effort::Lean,
                observer: &mut observer,
            };
            let (ending, _) = self.program.solver.start().branch(model, branching)?;
            model.rows.pop();
            if matches!(ending, Ending::OutOfTime) {
                return Err(Error::Failure("the function is too large to test".into()));
            }
        }
        Ok(found)
    }
}
