//! The order of the routes.

use super::overfull;
use super::relaxation::RelaxationRoute;
use crate::coalesce::elimination::Elimination;
use crate::coalesce::formulations::PerColor;
use crate::coalesce::heuristics::{fall_back, warm_start};
use crate::coalesce::parts::{Part, Preparation};
use crate::coalesce::program::{DEFAULT_ROUNDS, Depth, Program};
use crate::coalesce::reductions::STRONGEST;
use crate::coalesce::sharing::close_all;
use crate::coalesce::toolbox::Toolbox;
use crate::coalesce::{Coalescer, Task};
use crate::core::catalog::Named;
use crate::core::{Deadline, Options, Result, Session};
use crate::mip::{Effort, SolverKind};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Auto,
    Elimination,
    Relaxation,
    PerColor,
}

pub(crate) struct Optimal {
    preparation: Preparation,
    route: Route,
    pub(super) relaxation: RelaxationRoute,
    /// The last resort, which every route falls back on.
    pub(super) per_color: Program,
}

impl Optimal {
    pub fn new(options: &mut Options, toolbox: &Toolbox) -> Self {
        let routes = [
            ("auto", Route::Auto),
            ("elimination", Route::Elimination),
            ("relaxation", Route::Relaxation),
            ("per-color", Route::PerColor),
        ];
        let (route, solver) = (
            options.choice("route", &routes),
            toolbox.solvers.chosen(options),
        );
        Self {
            route,
            preparation: Preparation::new(options, &toolbox.reductions, STRONGEST),
            ..Self::on(solver, toolbox)
        }
    }

    /// The method with this solver, and otherwise its defaults.
    pub fn on(solver: SolverKind, toolbox: &Toolbox) -> Self {
        let cuts = |names: [&str; 3]| names.map(|name| toolbox.cuts.own(name)).to_vec();
        let reductions = ["core", "fix", "dominance"].map(|name| toolbox.reductions.own(name));
        Self {
            preparation: Preparation {
                reductions: reductions.to_vec(),
                apart: true,
            },
            route: Route::Auto,
            relaxation: RelaxationRoute {
                solver: solver.clone(),
                cuts: cuts(["shortest-path", "tree", "hall"]),
                reductions: reductions.to_vec(),
            },
            per_color: Program {
                formulation: Named::new("per-color", Arc::new(PerColor)),
                solver,
                cuts: cuts(["clique-ray", "tree", "hall"]),
                cliques: true,
                warm_start: true,
                rounds: DEFAULT_ROUNDS,
                effort: Effort::Lean,
            },
        }
    }

    fn solve(&self, part: &Part, session: &Session, deadline: Deadline) -> Result<()> {
        let is_open = || !part.is_closed() && !deadline.passed();
        let takes = |route| [Route::Auto, route].contains(&self.route) && is_open();
        if takes(Route::Elimination)
            && let Some(elimination) = Elimination::new(&part.graph)
        {
            match self.route {
                Route::Auto => elimination.attempt(part, deadline),
                _ => elimination.solve(part, deadline),
            }
        }
        if !part.is_closed() {
            warm_start(part);
        }
        if part.cost().is_none() && takes(Route::Relaxation) {
            overfull::refute(part);
        }
        if takes(Route::Relaxation) {
            (self.relaxation).solve(part, session, deadline)?;
        }
        if is_open() {
            (self.per_color).solve(part, session, deadline, Depth::Proof)?;
        }
        Ok(())
    }
}

impl Coalescer for Optimal {
    fn coalesce(&self, task: &Task) -> Result<()> {
        let (parts, session) = (task.reduce_to_prove(&self.preparation)?, task.session);
        parts.iter().for_each(fall_back);
        close_all(
            parts,
            self.per_color.threads(session),
            session.deadline,
            |part, deadline| self.solve(part, session, deadline),
        )
    }
}
