//! The method `optimal`: for each independent part, the exact route that suits its structure.
//! See models/optimal.md.

mod classes;
mod cores;
mod neighborhood;
mod relaxation;
mod sat;
#[cfg(test)]
mod tests;

use super::cuts::Cut;
use super::elimination::Elimination;
use super::parts::Part;
use super::program::{Depth, Program};
use super::{Reduction, Registry, Session, heuristics};
use crate::mip::Effort;
use crate::spelling::Spelling;
use crate::{Deadline, Named, Result};

#[derive(Clone)]
pub(super) struct Optimal {
    route: &'static str,
    /// The last resort, which every route falls back on.
    per_color: Program,
    /// The families that need y alone.
    cuts: Vec<Named<dyn Cut>>,
    /// For the subproblems of neighborhood search.
    reductions: Vec<Named<dyn Reduction>>,
    /// Whether this is such a subproblem, and so searches no neighborhoods of its own.
    nested: bool,
}

impl Optimal {
    pub const REDUCE: &str = "core+fix+dominance+parts";

    pub fn new(registry: &Registry, spelling: &Spelling) -> Result<Self> {
        let solver = spelling.get("solver").unwrap_or("highs");
        let method = registry.method(&format!(
            "per-color:solver={solver}:cuts=clique-ray+tree+hall"
        ))?;
        let route =
            spelling.choice("route", &["auto", "elimination", "relaxation", "per-color"])?;
        Ok(Self {
            route: route.unwrap_or("auto"),
            per_color: Program {
                effort: Effort::Lean,
                ..method.program()?.clone()
            },
            cuts: registry.cuts.get_all(&["shortest-path", "tree", "hall"])?,
            reductions: registry.reductions.get_all(&["core", "fix", "dominance"])?,
            nested: false,
        })
    }

    pub fn is_reentrant(&self) -> bool {
        self.per_color.solver.is_reentrant()
    }

    fn solve_piece(&self, piece: &Part, session: &Session, deadline: Deadline) -> Result<()> {
        let nested = Self {
            nested: true,
            ..self.clone()
        };
        nested.solve(piece, session, deadline)
    }

    pub fn solve(&self, part: &Part, session: &Session, deadline: Deadline) -> Result<()> {
        let takes = |route| {
            ["auto", route].contains(&self.route) && !part.is_closed() && !deadline.passed()
        };
        if takes("elimination")
            && let Some(elimination) = Elimination::new(&part.graph)
        {
            match self.route {
                "auto" => elimination.attempt(part, deadline),
                _ => elimination.solve(part, deadline),
            }
        }
        if !part.is_closed() {
            heuristics::warm_start(part);
        }
        if takes("relaxation") && !part.graph.affinities().is_empty() {
            relaxation::solve(part, self, session, deadline)?;
        }
        if !part.is_closed() && !deadline.passed() {
            self.per_color
                .solve(part, session, deadline, Depth::Proof)?;
        }
        Ok(())
    }
}
