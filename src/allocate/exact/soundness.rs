//! Tests a family of cuts for functions: the solver looks for an allocation that one of its rows cuts off.
//!
//! Each solution of the full model is an allocation. One of a relaxed model need not be, and a cut
//! may remove it, so there it is first realized, and the allocation's own vector decides.

use super::separator::Separator;
use super::settings::{Root, Settings};
use super::solve::{Purpose, Solve};
use crate::allocate::model::assignment::{Assigned, Assignment, as_stated};
use crate::allocate::model::encoding::encode;
use crate::allocate::model::shape::{Points, Shape};
use crate::allocate::{Allocation, Plugins, Target, Task, check, text};
use crate::coalesce::Coalescer;
use crate::core::Session;
use crate::core::catalog::Named;
use crate::core::verdict::Verdict;
use crate::mip::cutting::Separation;
use crate::mip::{Branching, Effort, Ending, Event, Model, Relaxer, Row, Scope, Searched, export};
use crate::{Error, Result};
use fastrand::Rng;

const SECONDS: f64 = 600.0;
/// The relaxation is solved under its own costs, and under random ones to reach other vertices.
const POINTS: usize = 3;
/// Each row takes an integer program, so a function's rows are sampled.
const ROWS_TESTED: usize = 8;
/// The same for each relaxed model, where every row also meets every allocation that was found.
const RELAXED_ROWS_TESTED: usize = 3;

/// How a family fails on a function.
pub(crate) struct Fault {
    /// The inequality, or what else went wrong.
    pub reason: String,
    /// The allocation that it cuts off.
    pub allocation: Option<Allocation>,
}

/// One family under test.
pub(crate) struct Trial {
    settings: Settings,
    /// Realizes the solutions of relaxed models.
    coalescer: Named<dyn Coalescer>,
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

/// The shapes of `appel-george` and `optimal`, the last refined at random.
pub(super) fn relaxed_shapes(task: &Task, rng: &mut Rng) -> [Shape; 4] {
    let (function, target) = (task.function, task.target);
    let everywhere = itertools::iproduct!(0..function.blocks.len(), function.all_values());
    [
        Shape::banks(target),
        Shape {
            exclusive: true,
            ..Shape::banks(target)
        },
        Shape::two_classes(target),
        Shape {
            detailed: everywhere.filter(|_| rng.bool()).collect(),
            ..Shape::interchangeable(function, target)
        },
    ]
}

impl Trial {
    pub fn new(plugins: &Plugins, cut: &str, seed: u64) -> Result<Self> {
        let toolbox = &plugins.toolbox;
        let settings = Settings {
            solver: toolbox.solvers().own("highs"),
            effort: Effort::Lean,
            cuts: vec![toolbox.cuts.get(cut)?.by_default(&())],
            branches: true,
            root: Root::Simplex,
        };
        let coalescer = toolbox.own_coalescer("optimistic");
        Ok(Self {
            settings,
            coalescer,
            seed,
        })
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
        let mut tested = self.examine_full(&task, &mut rng)?;
        let mut allocations = Vec::new();
        for shape in relaxed_shapes(&task, &mut rng) {
            tested += self.examine_relaxed(&task, shape, &mut allocations, &mut rng)?;
        }
        Ok(tested)
    }

    fn examine_full(&self, task: &Task, rng: &mut Rng) -> Result<usize, Fault> {
        let shape = Shape::registers(task.target, Points::Needed);
        let (separator, mut model, rows) = self.provoke(task, shape, rng)?;
        let rows = rng.choose_multiple(rows, ROWS_TESTED);
        for row in &rows {
            if let Some(values) = self.violator(&mut model, row, task.session)? {
                return Err(Fault {
                    reason: export::describe(&model, row),
                    allocation: Some(as_stated(&separator.vars, &model, &values)?),
                });
            }
        }
        Ok(rows.len())
    }

    /// `allocations` gains those that are found, for the next shapes.
    fn examine_relaxed(
        &self,
        task: &Task,
        shape: Shape,
        allocations: &mut Vec<Allocation>,
        rng: &mut Rng,
    ) -> Result<usize, Fault> {
        let (Separator { vars, .. }, mut model, rows) = self.provoke(task, shape, rng)?;
        let sample = rng.choose_multiple(&rows, RELAXED_ROWS_TESTED);
        for row in &sample {
            let Some(values) = self.violator(&mut model, row, task.session)? else {
                continue;
            };
            let assignment = Assignment::new(&vars, &model, &values);
            let assigned = assignment.solve(&self.coalescer, task.session.deadline, self.seed)?;
            if let Some(Assigned { allocation, .. }) = assigned {
                check(task.function, task.target, &allocation).map_err(Error::Failure)?;
                allocations.push(allocation);
            }
        }
        for allocation in allocations {
            let vector = encode(&vars, &model, allocation);
            let violated = rows.iter().find(|row| row.cuts_off(&vector));
            if let Some(row) = violated.filter(|_| model.is_solved_by(&vector)) {
                let row = export::describe(&model, row);
                return Err(Fault {
                    reason: format!("{row}, in a model with classes of registers"),
                    allocation: Some(allocation.clone()),
                });
            }
        }
        Ok(sample.len())
    }

    /// The model of this shape with no costs, and the rows that the family offers at some vertices.
    fn provoke<'a>(
        &'a self,
        task: &'a Task,
        shape: Shape,
        rng: &mut Rng,
    ) -> Result<(Separator<'a>, Model, Vec<Row>)> {
        let Solve {
            planes, separator, ..
        } = Solve::start(&self.settings, task, shape, Purpose::OwnOptimum)?;
        let (mut model, mut rows) = planes.without_cuts();
        if model.columns.is_empty() {
            return Ok((separator, model, Vec::new()));
        }
        for _ in 0..POINTS {
            let mut solver = Relaxer::new(&self.settings.solver);
            if let Ending::Finished(point) =
                solver.relax(&model, &Scope::default(), task.session.deadline)?
            {
                rows.extend((&separator).rows(&model, 0, Some(&point.values))?);
            }
            for column in &mut model.columns {
                column.cost = rng.u8(..8).into();
            }
        }
        for column in &mut model.columns {
            column.cost = 0.0;
        }
        Ok((separator, model, rows))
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
            let searched = self.settings.solver.start().branch(model, branching)?;
            model.rows.pop();
            if matches!(searched, Searched::OutOfTime { .. } | Searched::Declined) {
                return Err(Error::Failure("the function is too large to test".into()));
            }
        }
        Ok(found)
    }
}
