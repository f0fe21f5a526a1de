//! A method's integer program for a whole problem, to export or to look at.

use crate::coalesce::parts::{Part, Preparation};
use crate::coalesce::program::{Depth, Solved};
use crate::coalesce::{Graph, Method, Plugins, Point, Problem, Session};
use crate::core::spelling::Spelling;
use crate::mip::Model;
use crate::{Error, Result};

impl Method {
    /// Builds one model for all that the reductions leave, and shows it to `view`.
    fn with_model<T>(
        &self,
        problem: &Problem,
        session: &Session,
        depth: Depth,
        view: impl FnOnce(Solved) -> Result<T>,
    ) -> Result<T> {
        let (preparation, program) = self.program()?;
        let whole = Preparation {
            apart: false,
            ..preparation.clone()
        };
        // A graph that the reductions refute is modeled as given, for the solver to refute.
        let (constant, part) =
            match whole.apply(problem, session, crate::Deadline::after(f64::INFINITY))? {
                mut parts if !parts.reduced.is_uncolorable => {
                    (parts.reduced.constant, parts.parts.pop())
                }
                _ => {
                    let graph = Graph::from(problem);
                    (graph.constant(), Some(Part::new(graph, session)))
                }
            };
        let empty = || crate::coalesce::graph::Draft::new(problem.registers()).finish();
        let part = part.unwrap_or_else(|| Part::new(empty(), session));
        let mut solved = program.solve(&part, session, session.deadline, depth)?;
        solved.model.constant = constant;
        view(solved)
    }

    /// The spellings that stop at the root, as [`root_variants`](Spelling::root_variants) makes them.
    pub(crate) fn root_variants(
        &self,
        plugins: &Plugins,
        sets: &[String],
    ) -> Result<Vec<(String, Spelling)>> {
        let own: Vec<&str> = self.program()?.1.cuts.iter().map(|cut| cut.name).collect();
        let cuts = &plugins.toolbox.cuts;
        let combines =
            |name: &str| (cuts.get(name)).is_ok_and(|cut| !cut.by_default(&()).breaks_symmetry());
        Ok((self.reading.spelling).root_variants(&own, cuts.names(), combines, sets))
    }

    /// The model with all its cuts. Its optimum is the problem's.
    pub(crate) fn model(&self, problem: &Problem, session: &Session) -> Result<Model> {
        self.with_model(problem, session, Depth::Model, |solved| Ok(solved.model))
    }

    /// Shows the reduced graph and the solution of its root relaxation to `view`.
    pub fn with_relaxation<T>(
        &self,
        problem: &Problem,
        session: &Session,
        view: impl FnOnce(&Graph, Point) -> Result<T>,
    ) -> Result<T> {
        self.with_model(problem, session, Depth::Root, |solved| {
            let reason = "there is no relaxation to show: it is empty, infeasible or out of time";
            let root = solved.root.ok_or_else(|| Error::Failure(reason.into()))?;
            view(solved.variables.graph(), solved.variables.at(&root.values))
        })
    }
}
