//! Solving one function model: build, cut, and branch unless the relaxation is integral.

use super::builder::Builder;
use super::shape::Shape;
use super::timeline::encode;
use super::{Cut, Point, Variables};
use crate::allocate::Task;
use crate::coalesce::Cost;
use crate::error::guarded;
use crate::mip::cutting::{CuttingPlanes, Separation};
use crate::mip::{Branching, Effort, Ending, Event, Model, Relaxation, Row, SolverKind, export};
use crate::spelling::Spelling;
use crate::{Deadline, Error, Named, Registry, Result};

const ROUNDS: usize = 200;

/// A solver with its cuts.
#[derive(Clone)]
pub(super) struct Program {
    pub solver: SolverKind,
    pub effort: Effort,
    cuts: Vec<Named<dyn Cut>>,
    /// Whether to go on after the root.
    branches: bool,
}

/// What a solve reports as it goes.
pub(super) enum Finding<'a> {
    Bound(Cost),
    Solution(&'a Variables<'a>, &'a Model, &'a [f64]),
}

/// The cuts of one model.
pub(super) struct Separator<'a> {
    program: &'a Program,
    pub task: &'a Task<'a>,
    pub vars: Variables<'a>,
    /// A legal allocation's vector, if the model has it.
    known: Option<Vec<f64>>,
    /// Whether there is nothing left to do once the bound meets the task's cost.
    proves: bool,
}

impl Separator<'_> {
    /// Takes the task's best allocation as the start, and as the test of every cut.
    fn learn(&mut self, model: &Model) {
        let shape = &self.vars.shape;
        // The vector would not show the copies inside a class, which cuts may ask for.
        let is_of_use = shape.is_exact() || !(shape.sees_copies || self.program.cuts.is_empty());
        let best = self.task.best().filter(|_| is_of_use);
        let vector = best.map(|best| encode(&self.vars, model, &best));
        self.known = vector.filter(|vector| model.is_solved_by(vector));
    }
}

impl Separation for Separator<'_> {
    fn families(&self) -> Vec<&'static str> {
        self.program.cuts.iter().map(|cut| cut.name).collect()
    }

    fn rows(&mut self, model: &Model, family: usize, values: Option<&[f64]>) -> Result<Vec<Row>> {
        let cut = &self.program.cuts[family];
        let name = cut.name;
        let rows: Vec<Row> = guarded(format_args!("cut `{name}`"), || {
            let separate = |values| cut.separate(&self.vars, Point { model, values });
            let constraints = values.map_or_else(|| cut.enumerate(&self.vars), separate);
            constraints
                .iter()
                .filter_map(|cut| model.row(name, cut))
                .collect()
        })?;
        match self
            .known
            .as_ref()
            .and_then(|known| rows.iter().find(|row| row.cuts_off(known)))
        {
            Some(row) => Err(Error::Failure(format!(
                "cut `{name}` cuts off a legal allocation: {}",
                export::describe(model, row)
            ))),
            None => Ok(rows),
        }
    }

    fn observe(&mut self, model: &Model, relaxation: &Relaxation) -> Option<u64> {
        if self.proves && model.fixings.is_empty() {
            self.task
                .raise_bound(model.constant + relaxation.integer_bound());
        }
        let cost = self.task.cost().filter(|_| self.proves);
        cost.map(|cost| cost.saturating_sub(model.constant))
    }
}

/// One model on its way to a solution.
pub(super) struct Solve<'a> {
    pub planes: CuttingPlanes,
    pub separator: Separator<'a>,
}

impl Program {
    /// Reads the options `solver`, `cuts` and `branch`.
    pub fn new(registry: &Registry, spelling: &Spelling, effort: Effort) -> Result<Self> {
        Ok(Self {
            solver: SolverKind::named(spelling.get("solver").unwrap_or("highs"))?,
            effort,
            cuts: registry
                .cuts_for_functions()
                .get_all(&spelling.list("cuts", "none"))?,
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
        let (model, vars) = task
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
        let mut planes = CuttingPlanes::new(model, self.solver.start());
        planes.enumerate(&mut separator)?;
        task.session.record().columns += planes.model.columns.len();
        task.session.record().rows += planes.model.rows.len();
        Ok(Solve { planes, separator })
    }
}

impl Solve<'_> {
    /// Solves the relaxation, and adds cuts until they tail off.
    pub fn root(&mut self, deadline: Deadline) -> Result<Ending<Relaxation>> {
        let Self { planes, separator } = self;
        let root = planes.tighten(separator, ROUNDS, deadline)?;
        separator.task.session.record().cuts.absorb(&planes.log);
        if let (Ending::Finished(root), true) = (&root, separator.proves) {
            separator
                .task
                .raise_root_bound(planes.model.constant as f64 + root.bound.max(0.0));
        }
        Ok(root)
    }

    /// Solves the root, and has the solver branch unless that is enough.
    pub fn finish(
        mut self,
        deadline: Deadline,
        report: &mut dyn FnMut(Finding) -> Result<()>,
    ) -> Result<Ending<()>> {
        let root = match self.root(deadline)? {
            Ending::Finished(root) => root,
            Ending::Infeasible => return Ok(Ending::Infeasible),
            Ending::OutOfTime => return Ok(Ending::OutOfTime),
        };
        let (model, separator) = (&self.planes.model, &self.separator);
        report(Finding::Bound(model.constant + root.integer_bound()))?;
        if separator.proves && separator.task.is_closed() {
            Ok(Ending::Finished(()))
        } else if model.is_solved_by(&root.values) {
            report(Finding::Solution(&separator.vars, model, &root.values)).map(Ending::Finished)
        } else if !separator.program.branches {
            Ok(Ending::OutOfTime)
        } else {
            self.branch(deadline, report)
        }
    }

    /// Runs the solver's own search. An exact model reports each solution, and the others their last.
    fn branch(
        &mut self,
        deadline: Deadline,
        report: &mut dyn FnMut(Finding) -> Result<()>,
    ) -> Result<Ending<()>> {
        let Separator {
            program,
            task,
            vars,
            known,
            ..
        } = &self.separator;
        let model = &self.planes.model;
        let (mut last, mut outcome) = (None, Ok(()));
        let mut observer = |event: Event| {
            let reported = match event {
                Event::Bound(bound) => report(Finding::Bound(model.constant + bound)),
                // A solver that is out of time can return a vector that is no solution.
                Event::Incumbent(values) if !model.is_solved_by(values) => Ok(()),
                Event::Incumbent(values) if vars.shape.is_exact() => {
                    report(Finding::Solution(vars, model, values))
                }
                Event::Incumbent(values) => {
                    last = Some(values.to_vec());
                    Ok(())
                }
            };
            outcome = outcome.clone().and(reported);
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
        last.map_or(Ok(()), |values| {
            report(Finding::Solution(vars, model, &values))
        })?;
        Ok(ending)
    }
}
