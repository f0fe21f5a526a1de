//! Solving one part with an integer program: build, cut, then branch.

use super::cuts::{Cut, Separator};
use super::formulations::{Builder, Formulation};
use super::heuristics::round;
use super::parts::Part;
use super::{Graph, Session, Variables};
use crate::error::guarded;
use crate::mip::cutting::CuttingPlanes;
use crate::mip::{Branching, Effort, Ending, Event, Model, Relaxation, SolverKind};
use crate::{Deadline, Error, Named, Result};

/// A formulation with its options.
#[derive(Clone)]
pub(crate) struct Program {
    pub formulation: Named<dyn Formulation>,
    pub solver: SolverKind,
    pub cuts: Vec<Named<dyn Cut>>,
    pub cliques: bool,
    pub warm_start: bool,
    /// Whether to go on after the root relaxation.
    pub branch: bool,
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
    /// The model of a graph, without cuts.
    pub fn build<'g>(&self, graph: &'g Graph) -> Result<(Model, Variables<'g>)> {
        let mut builder = Builder::with_splits(graph);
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
        let build = || self.build(&part.graph);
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
        let mut planes = CuttingPlanes::new(model, self.solver.start());
        planes.enumerate(&mut separator)?;
        separator.audit(&planes.model, &planes.model.rows)?;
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
                Ending::Infeasible => part.declare_infeasible(),
                Ending::OutOfTime => {}
            }
        }
        session.record().rows += planes.model.rows.len() - enumerated;
        session.record().cuts.absorb(&planes.log);

        if depth == Depth::Proof && !part.is_closed() && !deadline.passed() {
            self.branch(&mut planes, &separator, session, deadline)?;
        }
        // Colorings that were found after a cut was added can still expose it.
        separator.audit(&planes.model, &planes.model.rows)?;
        Ok(Solved {
            model: planes.model,
            variables,
            root,
        })
    }

    fn branch(
        &self,
        planes: &mut CuttingPlanes,
        separator: &Separator,
        session: &Session,
        deadline: Deadline,
    ) -> Result<()> {
        let (part, variables) = (separator.part, separator.variables);
        let start = separator.known_solution()?.filter(|_| self.warm_start);
        let mut observer = |event: Event| match event {
            Event::Incumbent(values) => {
                let point = variables.at(values);
                round(&part.graph, |v, c| point.x(v, c)).map(|coloring| part.offer(coloring));
            }
            Event::Bound(bound) => part.raise_bound(bound),
        };
        let branching = Branching {
            start: start.as_deref(),
            deadline,
            seed: session.seed,
            effort: self.effort,
            observer: &mut observer,
        };
        let (ending, nodes) = planes.solver.branch(&planes.model, branching)?;
        session.record().nodes += nodes;
        match ending {
            Ending::Infeasible => part.declare_infeasible(),
            Ending::Finished(()) if part.cost().is_none() => {
                return Err(Error::Failure(
                    "the solver's optimum is no legal coloring".into(),
                ));
            }
            _ => {}
        }
        Ok(())
    }
}
