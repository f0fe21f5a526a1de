//! Solving one function model: cut, and branch unless the relaxation is integral.

use super::Variables;
use super::separator::Separator;
use crate::coalesce::Cost;
use crate::mip::cutting::CuttingPlanes;
use crate::mip::{Branching, Ending, Event, Model, Relaxation};
use crate::{Deadline, Result};

/// The most rounds of separation at the root.
const ROUNDS: usize = 200;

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
    /// Whether the root is the first-order method's. The program's solver takes over after it.
    pub is_first_order: bool,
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
        // The first-order method looks at the clock seldom, and its last bound must arrive in time.
        let deadline = if self.is_first_order {
            deadline.share(0.92)
        } else {
            deadline
        };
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
        let (model, separator) = (&self.planes.model, &self.separator);
        if separator.proves && separator.task.is_closed() {
            Ok(Ending::Finished(()))
        } else if !separator.program.branches {
            Ok(Ending::OutOfTime)
        } else if self.is_first_order {
            self.finish_by_rounding(&root, deadline, report)
        } else if model.is_solved_by(&root.values) {
            (report.solution)(&separator.vars, model, &root.values).map(Ending::Finished)
        } else {
            self.branch(deadline, report)
        }
    }

    /// Rounds the first-order method's root, and searches on if that leaves a gap.
    fn finish_by_rounding(
        mut self,
        root: &Relaxation,
        deadline: Deadline,
        report: &mut Report,
    ) -> Result<Ending<()>> {
        let (planes, separator) = (&mut self.planes, &mut self.separator);
        let cutoff = planes.model.goal.unwrap_or(u64::MAX);
        let simplex = separator.program.solver;
        let mut best = planes.round(&mut &*separator, root, cutoff, simplex, deadline)?;
        // The solver's search would begin by solving the root again, which only pays among registers.
        let solver_searches = separator.vars.shape.is_exact();
        if best.has_gap() && !solver_searches {
            let nodes = planes.search(&mut &*separator, &mut best, deadline)?;
            separator.task.session.record().nodes += nodes;
            (report.bound)(planes.model.constant + best.bound);
        }
        if let Some(leaf) = &best.leaf {
            (report.solution)(&separator.vars, &planes.model, &leaf.values)?;
        }
        if !best.has_gap() {
            Ok(Ending::Finished(()))
        } else if solver_searches {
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
