//! A method's integer program for a whole problem, to export or to look at.

use crate::coalesce::parts::{Part, Preparation};
use crate::coalesce::program::{Depth, Solved};
use crate::coalesce::{Graph, Method, Point, Problem, Session};
use crate::mip::Model;
use crate::{Error, Registry, Result};
use itertools::Itertools;

impl Method {
    /// Builds one model for all that the reductions leave, and shows it to `view`.
    fn with_model<T>(
        &self,
        problem: &Problem,
        session: &Session,
        depth: Depth,
        view: impl FnOnce(Solved) -> Result<T>,
    ) -> Result<T> {
        let program = self.program()?;
        let whole = Preparation {
            apart: false,
            ..self.preparation.clone()
        };
        // A graph that the reductions refute is modeled as given, for the solver to refute.
        let (constant, part) =
            match whole.apply(problem, session, crate::Deadline::after(f64::INFINITY))? {
                Some(mut parts) => (parts.reduced.constant, parts.parts.pop()),
                None => {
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

    /// The spellings that stop at the root: with the method's own cuts, then with each set added.
    ///
    /// Each comes with its label. With no `sets`, every other family is tried, then all of them.
    pub(crate) fn root_variants(
        &self,
        registry: &Registry,
        sets: &[String],
    ) -> Result<Vec<(String, String)>> {
        let own: Vec<&str> = self.program()?.cuts.iter().map(|cut| cut.name).collect();
        let mut sets = sets.to_vec();
        if sets.is_empty() {
            let others = registry
                .cuts
                .entries
                .iter()
                .filter(|cut| !own.contains(&cut.name));
            sets = others.clone().map(|cut| cut.name.to_owned()).collect();
            let valid = others.filter(|cut| !cut.breaks_symmetry());
            sets.extend(Some(valid.map(|cut| cut.name).join("+")).filter(|all| all.contains('+')));
        }
        let root = self.spelling.with("branch", "off");
        let variant = |set: &String| {
            let cuts = own.iter().copied().chain([set.as_str()]).join("+");
            (format!("with {set}"), root.with("cuts", &cuts).to_string())
        };
        let base = ("base".to_owned(), root.to_string());
        Ok([base].into_iter().chain(sets.iter().map(variant)).collect())
    }

    /// The model with all its cuts. Its optimum is the problem's.
    pub(crate) fn model(&self, problem: &Problem, session: &Session) -> Result<Model> {
        self.with_model(problem, session, Depth::Model, |solved| Ok(solved.model))
    }

    /// Shows the reduced graph and the solution of its root relaxation to `view`.
    pub(crate) fn with_relaxation<T>(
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
