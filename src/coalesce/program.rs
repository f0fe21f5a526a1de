//! Solving one part with an integer program: build, cut, then branch.

use super::cuts::{Cut, Separator};
use super::formulations::{Builder, Formulation};
use super::heuristics::round;
use super::parts::Part;
use super::{Graph, Session, Variables};
use crate::core::Bound;
use crate::core::error::guarded;
use crate::mip::cutting::CuttingPlanes;
use crate::mip::{Effort, Ending, Model, Progress, Relaxation, Search, SolverKind};
use crate::{Deadline, Error, Named, Result};

/// The most rounds of separation, unless the user says otherwise.
pub(super) const DEFAULT_ROUNDS: usize = 200;

/// A formulation with its options.
#[derive(Clone)]
pub(crate) struct Program {
    pub formulation: Named<dyn Formulation>,
    pub solver: SolverKind,
    pub cuts: Vec<Named<dyn Cut>>,
    pub cliques: bool,
    pub warm_start: bool,
    /// The most rounds of separation.
    pub rounds: usize,
    pub effort: Effort,
}

/// How far a [`Program`] is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// The enumerated cuts, and the separated ones if any family separates.
    Model,
    /// The root relaxation, with all its cuts.
    Root,
    /// Branch and bound.
    Proof,
}

/// A program as far as it was taken.
pub(crate) struct Solved<'a> {
    pub model: Model,
    pub variables: Variables<'a>,
    pub root: Option<Relaxation>,
}

impl Program {
    /// How many parts can be solved at once.
    pub fn threads(&self, session: &Session) -> usize {
        match self.solver.start().is_reentrant() {
            true => session.threads,
            false => 1,
        }
    }

    /// The model of a graph, without cuts.
    pub fn build<'g>(&self, graph: &'g Graph, certifies: bool) -> Result<(Model, Variables<'g>)> {
        let mut builder = Builder::with_splits(graph, certifies);
        builder.add_coloring(self.cliques);
        let culprit = format_args!("formulation `{}`", self.formulation.name);
        guarded(culprit, || self.formulation.build(&mut builder))?;
        Ok(builder.finish())
    }

    /// Works on a part, which receives every coloring and bound as it is found.
    pub fn solve<'a>(
        &self,
        part: &'a Part,
        session: &Session,
        deadline: Deadline,
        depth: Depth,
    ) -> Result<Solved<'a>> {
        let build = || self.build(&part.graph, session.certifies);
        let (model, variables) = session.timed(|s| &mut s.build_seconds, build)?;
        if depth == Depth::Proof && deadline.passed() {
            return Ok(Solved {
                model,
                variables,
                root: None,
            });
        }
        let mut separator = Separator {
            cuts: &self.cuts,
            variables: &variables,
            part,
            rounding: self.warm_start && depth == Depth::Proof,
        };
        let mut planes = CuttingPlanes::new(model, &self.solver, session);
        planes.enumerate(&mut separator)?;
        planes.audit(&separator)?;
        let enumerated = planes.model.rows.len();
        session.record().columns += planes.model.columns.len();
        session.record().rows += enumerated;

        let separates = self.rounds > 0 && self.cuts.iter().any(|cut| cut.separates());
        let needs_root = match depth {
            Depth::Model => separates,
            Depth::Root => true,
            Depth::Proof => (separates || self.warm_start) && !deadline.passed(),
        };
        let mut root = None;
        if needs_root && !planes.model.columns.is_empty() {
            match planes.tighten(&mut separator, self.rounds, deadline)? {
                Ending::Finished(relaxation) => root = Some(relaxation),
                Ending::Infeasible(evidence) => part.raise_bound(Bound::infeasible(evidence)),
                Ending::OutOfTime(_) | Ending::Inconclusive => {}
            }
        }
        session.record().rows += planes.model.rows.len() - enumerated;
        session.record().cuts.absorb(&planes.log);

        if depth == Depth::Proof && !part.is_closed() && !deadline.passed() {
            self.branch(&mut planes, &mut separator, session, deadline)?;
        }
        separator.audit(&planes, session)?;
        separator.certify(&planes);
        Ok(Solved {
            model: planes.model,
            variables,
            root,
        })
    }

    fn branch(
        &self,
        planes: &mut CuttingPlanes,
        separator: &mut Separator,
        session: &Session,
        deadline: Deadline,
    ) -> Result<()> {
        let (part, variables) = (separator.part, separator.variables);
        let start = separator.known_solution()?.filter(|_| self.warm_start);
        let mut observer = |progress: Progress| {
            match progress {
                Progress::Solution(_, values) => {
                    let point = variables.at(values);
                    round(&part.graph, |v, c| point.x(v, c)).map(|coloring| part.offer(coloring));
                }
                Progress::Bound(bound) => part.raise_bound(bound),
            }
            Ok(())
        };
        let search = Search {
            session,
            start: start.as_deref(),
            deadline,
            effort: self.effort,
            observer: &mut observer,
        };
        let ending = planes.branch(separator, search)?;
        match ending {
            Ending::Infeasible(evidence) => part.raise_bound(Bound::infeasible(evidence)),
            Ending::Finished(()) if part.cost().is_none() => {
                return Err(Error::Failure(
                    "the solver's optimum is no legal coloring".into(),
                ));
            }
            Ending::Finished(()) if !part.is_closed() => {
                session.remark("the model's optimum is below the cost of its coloring");
            }
            _ => {}
        }
        Ok(())
    }
}
