//! Solving one function model: build, cut, and branch unless the relaxation is integral.

use super::builder::Builder;
use super::separator::Separator;
use super::shape::Shape;
use super::{Cut, Variables};
use crate::allocate::Task;
use crate::coalesce::Cost;
use crate::mip::cutting::CuttingPlanes;
use crate::mip::first_order::FirstOrder;
use crate::mip::{Branching, Effort, Ending, Event, Model, Relaxation, SolverKind};
use crate::spelling::Spelling;
use crate::{Deadline, Named, Registry, Result};

const ROUNDS: usize = 200;
/// Columns times classes, since each class that is much like another adds ties. Above this, the
/// first-order method is faster.
const MAX_SIMPLEX_SIZE: usize = 100_000;

/// A solver with its cuts.
#[derive(Clone)]
pub(super) struct Program {
    pub solver: SolverKind,
    pub effort: Effort,
    pub cuts: Vec<Named<dyn Cut>>,
    /// Whether to go on after the root.
    branches: bool,
    /// `simplex`, `first-order`, or `auto` for the latter on large models.
    root: &'static str,
}

/// Where a solve reports what it finds, as it goes.
pub(super) struct Report<'a> {
    pub bound: &'a mut dyn FnMut(Cost),
    pub solution: &'a mut Receiver<'a>,
}

type Receiver<'a> = dyn FnMut(&Variables, &Model, &[f64]) -> Result<()> + 'a;

/// One model on its way to a solution.
pub(super) struct Solve<'a> {
    pub planes: CuttingPlanes,
    pub separator: Separator<'a>,
    /// The solver that takes over after the root, if that is the first-order method's.
    pub awaited_simplex: Option<SolverKind>,
}

impl Program {
    /// Reads the options `solver`, `cuts`, `branch` and `root`.
    pub fn new(registry: &Registry, spelling: &Spelling, effort: Effort) -> Result<Self> {
        Ok(Self {
            solver: SolverKind::named(spelling.get("solver").unwrap_or("highs"))?,
            effort,
            cuts: registry
                .cuts_for_functions()
                .get_all(&spelling.list("cuts", "none"))?,
            root: spelling
                .choice("root", &["auto", "simplex", "first-order"])?
                .unwrap_or("auto"),
            branches: spelling.switch("branch", true)?,
        })
    }

    /// Builds the model of this shape, with the cuts that are enumerated up front.
    ///
    /// If it `proves`, its bounds are the task's, and it stops as soon as the task is closed.
    pub fn start<'a>(
        &'a self,
        task: &'a Task<'a>,
        shape: Shape,
        proves: bool,
    ) -> Result<Solve<'a>> {
        let build = || Builder::build(task.function, task.target, shape);
        let (mut model, vars) = task
            .session
            .timed(|statistics| &mut statistics.build_seconds, build);
        let mut separator = Separator {
            program: self,
            task,
            vars,
            known: None,
            proves,
        };
        separator.learn(&model);
        model.goal = separator.goal(&model);
        let is_large = model.columns.len() * separator.vars.shape.classes.len() > MAX_SIMPLEX_SIZE;
        let is_first_order = self.root == "first-order" || (self.root == "auto" && is_large);
        let mut planes = CuttingPlanes::new(
            model,
            match is_first_order {
                true => Box::new(FirstOrder::new(self.solver)),
                false => self.solver.start(),
            },
        );
        planes.enumerate(&mut &separator)?;
        task.session.record().columns += planes.model.columns.len();
        task.session.record().rows += planes.model.rows.len();
        Ok(Solve {
            planes,
            separator,
            awaited_simplex: is_first_order.then_some(self.solver),
        })
    }
}

impl Solve<'_> {
    /// Solves the relaxation, and adds cuts until they tail off. Out of time, it still reports a bound.
    pub fn root(
        &mut self,
        deadline: Deadline,
        report: &mut dyn FnMut(Cost),
    ) -> Result<Ending<Relaxation>> {
        let Self {
            planes, separator, ..
        } = self;
        let root = planes.tighten(&mut &*separator, ROUNDS, deadline)?;
        separator.task.session.record().cuts.absorb(&planes.log);
        let constant = planes.model.constant;
        match &root {
            Ending::Finished(root) => {
                report(constant + root.integer_bound());
                if separator.proves {
                    separator
                        .task
                        .raise_root_bound(constant as f64 + root.bound.max(0.0));
                }
            }
            Ending::OutOfTime => report(constant + planes.solver.unfinished_bound(&planes.model)),
            Ending::Infeasible => {}
        }
        Ok(root)
    }

    /// Solves the root, and has the solver branch unless that is enough.
    pub fn finish(mut self, deadline: Deadline, report: &mut Report) -> Result<Ending<()>> {
        let root = match self.root(deadline, report.bound)? {
            Ending::Finished(root) => root,
            Ending::Infeasible => return Ok(Ending::Infeasible),
            Ending::OutOfTime => return Ok(Ending::OutOfTime),
        };
        let (planes, separator) = (&mut self.planes, &mut self.separator);
        if separator.proves && separator.task.is_closed() {
            return Ok(Ending::Finished(()));
        } else if !separator.program.branches {
            return Ok(Ending::OutOfTime);
        }
        let Some(simplex) = self.awaited_simplex else {
            return match planes.model.is_solved_by(&root.values) {
                true => (report.solution)(&separator.vars, &planes.model, &root.values)
                    .map(Ending::Finished),
                false => self.branch(deadline, report),
            };
        };
        let (is_exact, cutoff) = (
            separator.vars.shape.is_exact(),
            planes.model.goal.unwrap_or(u64::MAX),
        );
        let mut best = planes.round(&mut &*separator, (&root, cutoff), simplex, deadline)?;
        // The solver's search would begin by solving the root again, which only pays among registers.
        if !is_exact && best.bound < best.cutoff {
            let nodes = planes.search(&mut &*separator, &mut best, deadline)?;
            separator.task.session.record().nodes += nodes;
            (report.bound)(planes.model.constant + best.bound);
        }
        if let Some(leaf) = &best.leaf {
            (report.solution)(&separator.vars, &planes.model, &leaf.values)?;
        }
        if best.bound >= best.cutoff {
            Ok(Ending::Finished(()))
        } else if is_exact {
            separator.learn(&planes.model);
            self.branch(deadline, report)
        } else {
            Ok(Ending::OutOfTime)
        }
    }

    /// Runs the solver's own search. An exact model reports each solution, and the others their last.
    fn branch(mut self, deadline: Deadline, report: &mut Report) -> Result<Ending<()>> {
        let Separator {
            program,
            task,
            vars,
            known,
            ..
        } = &self.separator;
        let model = &self.planes.model;
        let (mut last, mut outcome) = (None, Ok(()));
        let mut observer = |event: Event| match event {
            Event::Bound(bound) => (report.bound)(model.constant + bound),
            // A solver that is out of time can return a vector that is no solution.
            Event::Incumbent(values) if !model.is_solved_by(values) => {}
            Event::Incumbent(values) if vars.shape.is_exact() => {
                outcome = outcome.clone().and((report.solution)(vars, model, values))
            }
            Event::Incumbent(values) => last = Some(values.to_vec()),
        };
        let branching = Branching {
            start: known.as_deref(),
            deadline,
            seed: task.session.seed,
            effort: program.effort,
            observer: &mut observer,
        };
        let (ending, nodes) = self.planes.solver.branch(model, branching)?;
        task.session.record().nodes += nodes;
        outcome?;
        last.map_or(Ok(()), |values| (report.solution)(vars, model, &values))?;
        Ok(ending)
    }
}
