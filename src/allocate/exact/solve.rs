//! Solving one function model: cut, and branch unless the relaxation is integral.

use super::separator::Separator;
use super::settings::{Root, Settings};
use crate::allocate::Task;
use crate::allocate::model::Variables;
use crate::allocate::model::builder::Builder;
use crate::allocate::model::shape::Shape;
use crate::certificate::{Program, Witness};
use crate::core::{Bound, Cost, Deadline, Evidence, Result};
use crate::mip::cutting::CuttingPlanes;
use crate::mip::first_order::FirstOrder;
use crate::mip::{Ending, Model, Progress, Relaxation, Search};

/// The most rounds of separation at the root.
const ROUNDS: usize = 200;
/// Columns times classes, since each class that is much like another adds ties. Above this, the
/// first-order method is faster.
const MAX_SIMPLEX_SIZE: usize = 100_000;
/// With fewer classes than this, the simplex is no faster.
const LEAST_CLASSES: usize = 4;
/// The first-order method looks at the clock seldom, and its last bound must arrive in time.
const FIRST_ORDER_SHARE: f64 = 0.92;

/// Where a solve reports what it finds, as it goes.
pub(super) struct Report<'a> {
    pub bound: &'a mut dyn FnMut(Bound),
    pub solution: &'a mut Receiver<'a>,
}

type Receiver<'a> = dyn FnMut(&Variables, &Model, &[f64]) -> Result<()> + 'a;

/// What a model is solved for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Its bounds are the task's, and it stops as soon as the task is closed.
    Proof,
    /// It is a restricted model, or is only looked at.
    OwnOptimum,
}

/// One model on its way to a solution.
pub(super) struct Solve<'a> {
    pub planes: CuttingPlanes,
    pub separator: Separator<'a>,
    /// Whether the root is the first-order method's. The program's solver takes over after it.
    pub is_first_order: bool,
}

impl<'a> Solve<'a> {
    /// Builds the model of this shape, with the cuts that are enumerated up front.
    pub fn start(
        settings: &'a Settings,
        task: &'a Task<'a>,
        shape: Shape,
        purpose: Purpose,
    ) -> Result<Self> {
        let build = || Builder::build(task.function, task.target, shape);
        let (model, vars) = task
            .session
            .timed(|statistics| &mut statistics.build_seconds, build);
        let mut separator = Separator {
            settings,
            task,
            vars,
            known: None,
            proves: purpose == Purpose::Proof,
        };
        separator.learn(&model);
        let is_large = model.columns.len() * separator.vars.shape.classes.len().max(LEAST_CLASSES)
            > MAX_SIMPLEX_SIZE;
        let is_first_order =
            settings.root == Root::FirstOrder || (settings.root == Root::Auto && is_large);
        let mut planes = CuttingPlanes::new(model, &settings.solver, task.session);
        planes.scope.goal = separator.goal(planes.model.constant);
        planes.gains = Some(Default::default());
        if is_first_order {
            planes.relaxer.solver = Box::<FirstOrder>::default();
        }
        planes.enumerate(&mut &separator)?;
        task.session.record().columns += planes.model.columns.len();
        task.session.record().rows += planes.model.rows.len();
        Ok(Self {
            planes,
            separator,
            is_first_order,
        })
    }

    /// Solves the relaxation, and adds cuts until they tail off. Out of time, it still reports a bound.
    pub fn root(
        &mut self,
        deadline: Deadline,
        report: &mut dyn FnMut(Bound),
    ) -> Result<Ending<Relaxation>> {
        let Self {
            planes, separator, ..
        } = self;
        let share = if self.is_first_order {
            FIRST_ORDER_SHARE
        } else {
            1.0
        };
        let root = planes.tighten(&mut &*separator, ROUNDS, deadline.share(share))?;
        separator.task.session.record().cuts.absorb(&planes.log);
        let constant = planes.model.constant;
        match root {
            Ending::Finished(ref root) => {
                report(root.bound().plus(constant));
                if separator.proves {
                    (separator.task).raise_root_bound(constant as f64 + root.value());
                }
            }
            Ending::OutOfTime(bound) => report(Bound::new(bound + constant, Evidence::Duals)),
            Ending::Infeasible(_) | Ending::Inconclusive => {}
        }
        Ok(root)
    }

    /// Offers the task the proof of what the relaxations have shown, if one is wanted.
    pub fn certify(&self) {
        let (model, task) = (&self.planes.model, self.separator.task);
        let Some(lemmas) = (self.planes.relaxer.lemmas.as_ref()).filter(|_| self.separator.proves)
        else {
            return;
        };
        task.proof
            .offer(lemmas.bound().saturating_add(model.constant), || Program {
                constant: model.constant,
                costs: model
                    .columns
                    .iter()
                    .map(|column| column.cost as Cost)
                    .collect(),
                refutation: lemmas.refutation(model, &|_| Witness::Local),
            });
    }

    /// Solves the root, and branches unless that is enough.
    pub fn finish(mut self, deadline: Deadline, report: &mut Report) -> Result<Ending<()>> {
        let ending = self.conclude(deadline, report)?;
        self.certify();
        Ok(ending)
    }

    fn conclude(&mut self, deadline: Deadline, report: &mut Report) -> Result<Ending<()>> {
        let branches = self.separator.settings.branches;
        let root = match self.root(deadline, report.bound)? {
            Ending::Finished(root) => root,
            Ending::Inconclusive if branches => {
                self.planes.use_simplex();
                return self.branch(deadline, report);
            }
            Ending::Inconclusive => return Ok(Ending::Inconclusive),
            Ending::Infeasible(evidence) => return Ok(Ending::Infeasible(evidence)),
            Ending::OutOfTime(bound) => return Ok(Ending::OutOfTime(bound)),
        };
        let (model, separator) = (&self.planes.model, &self.separator);
        if separator.proves && separator.task.is_closed() {
            Ok(Ending::Finished(()))
        } else if !branches {
            Ok(Ending::OutOfTime(0))
        } else if self.is_first_order {
            self.finish_by_rounding(&root, deadline, report)
        } else if model.is_solved_by(&root.values)
            && model.cost_of(&root.values) <= root.bound().value
        {
            (report.solution)(&separator.vars, model, &root.values).map(Ending::Finished)
        } else {
            self.branch(deadline, report)
        }
    }

    /// Rounds the first-order method's root, and searches on if that leaves a gap.
    fn finish_by_rounding(
        &mut self,
        root: &Relaxation,
        deadline: Deadline,
        report: &mut Report,
    ) -> Result<Ending<()>> {
        let (planes, separator) = (&mut self.planes, &mut self.separator);
        let (cutoff, session) = (
            planes.scope.goal.unwrap_or(u64::MAX),
            separator.task.session,
        );
        let mut best = planes.round(&mut &*separator, root, cutoff, session, deadline)?;
        // The solver's search would begin by solving the root again, which only pays among registers.
        let solver_searches = separator.vars.shape.is_exact();
        let mut ending = Ending::Finished(());
        if best.has_gap() && !solver_searches {
            ending = planes.search(&mut &*separator, &mut best, session, deadline)?;
            (report.bound)(best.bound.plus(planes.model.constant));
        }
        if let Some(leaf) = &best.leaf {
            (report.solution)(&separator.vars, &planes.model, &leaf.values)?;
        }
        if best.has_gap() && solver_searches {
            separator.learn(&planes.model);
            return self.branch(deadline, report);
        }
        Ok(ending)
    }

    /// Solves the model in integers. An exact model reports each solution, and the others their last.
    fn branch(&mut self, deadline: Deadline, report: &mut Report) -> Result<Ending<()>> {
        let Separator {
            settings,
            task,
            vars,
            known,
            ..
        } = &self.separator;
        let (constant, mut last) = (self.planes.model.constant, None);
        let mut observer = |progress: Progress| {
            match progress {
                Progress::Bound(bound) => (report.bound)(bound.plus(constant)),
                Progress::Solution(model, values) if vars.shape.is_exact() => {
                    (report.solution)(vars, model, values)?
                }
                Progress::Solution(_, values) => last = Some(values.to_vec()),
            }
            Ok(())
        };
        let search = Search {
            session: task.session,
            start: known.as_deref(),
            deadline,
            effort: settings.effort,
            observer: &mut observer,
        };
        let ending = self.planes.branch(&mut &self.separator, search)?;
        last.map_or(Ok(()), |values| {
            (report.solution)(vars, &self.planes.model, &values)
        })?;
        Ok(ending)
    }
}
