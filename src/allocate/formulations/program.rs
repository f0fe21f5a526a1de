//! The options that the integer programs for functions share, and the start of a [`Solve`].

use super::Cut;
use super::builder::Builder;
use super::separator::Separator;
use super::shape::Shape;
use super::solve::Solve;
use crate::allocate::Task;
use crate::mip::cutting::CuttingPlanes;
use crate::mip::first_order::FirstOrder;
use crate::mip::{Effort, SolverKind};
use crate::spelling::Spelling;
use crate::{Named, Registry, Result};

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
    pub branches: bool,
    /// `simplex`, `first-order`, or `auto` for the latter on large models.
    root: &'static str,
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
        model.goal = separator.goal(model.constant);
        let is_large =
            model.columns.len() * separator.vars.shape.classes.len().max(2) > MAX_SIMPLEX_SIZE;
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
            is_first_order,
        })
    }
}
