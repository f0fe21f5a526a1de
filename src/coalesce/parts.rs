//! The driver that all methods share: reduce, work on the parts, and put their answers together.

use super::reductions::{self, PARTS, Reduced, Reduction, Rules};
use super::{Coloring, Graph, Problem};
use crate::certificate::{self, Certificate};
use crate::core::catalog::{Catalog, Named};
use crate::core::incumbent::{BestProof, Incumbent, Standing};
use crate::core::session::lock;
use crate::core::{Bound, Deadline, Error, Evidence, Options, Result, Session};
use std::ops::Deref;
use std::sync::Mutex;
use std::time::Duration;

/// An independent piece of a reduced problem, with the best that is known about it.
///
/// One part's false bound could hide behind another's gap, so each is [verified](Incumbent::verify) alone.
pub(crate) struct Part {
    pub graph: Graph,
    pub certifies: bool,
    pub proof: BestProof<certificate::Part>,
    incumbent: Incumbent<Coloring>,
    longest_attempt: Mutex<Option<Duration>>,
}

impl Deref for Part {
    type Target = Incumbent<Coloring>;

    fn deref(&self) -> &Self::Target {
        &self.incumbent
    }
}

impl Part {
    pub fn new(graph: Graph, session: &Session) -> Self {
        Self {
            graph,
            certifies: session.certifies,
            proof: BestProof::new(),
            incumbent: Incumbent::new(session),
            longest_attempt: Mutex::default(),
        }
    }

    /// Keeps a coloring if it is the best so far. Returns whether it is legal.
    pub fn offer(&self, coloring: Coloring) -> bool {
        let legal = self.graph.admits(&coloring);
        if legal {
            self.keep(self.graph.cost(&coloring), coloring);
        }
        legal
    }

    /// Notes the time that an attempt has. Returns whether an earlier one had as much, and failed.
    pub fn note_attempt(&self, time: Duration) -> bool {
        let mut longest = lock(&self.longest_attempt);
        let repeated = *longest >= Some(time);
        *longest = Some(time).max(*longest);
        repeated
    }
}

/// What a method claims about the whole problem, before the check.
pub(crate) struct Claim {
    pub coloring: Option<Coloring>,
    pub bound: Option<Bound>,
    pub root_bound: Option<f64>,
}

impl From<Standing<Coloring>> for Claim {
    fn from(standing: Standing<Coloring>) -> Self {
        Self {
            coloring: standing.best.map(|best| best.1),
            bound: standing.bound,
            root_bound: standing.root_bound,
        }
    }
}

/// Which reductions run, and whether the rest is split into independent parts.
#[derive(Clone)]
pub(crate) struct Preparation {
    pub reductions: Vec<Named<dyn Reduction>>,
    pub apart: bool,
}

/// A reduced problem.
pub(crate) struct Parts {
    pub reduced: Reduced,
    pub parts: Vec<Part>,
}

impl Preparation {
    /// Reads the option `reduce`.
    pub fn new(options: &mut Options, catalog: &Catalog<dyn Reduction>, default: &str) -> Self {
        let known = [catalog.names(), vec![PARTS.name]].concat();
        let names = options.list("reduce", default, &known);
        if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
            options.fail(Error::unknown("reduction", name, &known));
        }
        let rules = names.iter().filter(|name| *name != PARTS.name);
        Self {
            reductions: rules
                .filter_map(|name| catalog.select(name, options))
                .collect(),
            apart: names.iter().any(|name| name == PARTS.name),
        }
    }

    fn rules(&self, session: &Session) -> Rules<'_> {
        Rules {
            reductions: &self.reductions,
            apart: self.apart,
            logs: session.certifies,
        }
    }

    /// Reduces the problem until the deadline. If that shows it to be uncolorable, there are no parts.
    pub fn apply(&self, problem: &Problem, session: &Session, deadline: Deadline) -> Result<Parts> {
        let reduce = || reductions::reduce(problem.into(), self.rules(session), deadline);
        let (reduced, graphs) = session.timed(|s| &mut s.reduce_seconds, reduce)?;
        let mut statistics = session.record();
        statistics.parts = graphs.len();
        statistics.reduced_values = graphs.iter().map(|graph| graph.values().count()).sum();
        let parts = graphs.into_iter().map(|graph| Part::new(graph, session));
        Ok(Parts {
            reduced,
            parts: parts.collect(),
        })
    }
}

impl Parts {
    /// Takes the parts' proofs.
    pub fn certificate(&self) -> Certificate {
        Certificate::Graph {
            reductions: self.reduced.log.clone(),
            parts: self
                .parts
                .iter()
                .filter_map(|part| part.proof.take())
                .collect(),
        }
    }

    /// The sum of what is known about the parts.
    pub fn claim(&self) -> Claim {
        let constant = self.reduced.constant;
        if self.reduced.is_uncolorable {
            return Claim {
                coloring: None,
                bound: Some(Bound::infeasible(Evidence::Exact)),
                root_bound: None,
            };
        }
        let mut bound = Bound::new(constant, Evidence::Exact);
        let (mut root_bound, mut colored) = (Some(constant as f64), Vec::new());
        for part in &self.parts {
            let standing = part.standing();
            bound = bound.and(standing.bound.unwrap_or(Bound::ZERO));
            // A part that needed no model counts 0.
            let root = (standing.root_bound).or((standing.cost() == Some(0)).then_some(0.0));
            root_bound = root_bound.zip(root).map(|(sum, root)| sum + root);
            colored.extend(standing.best.map(|best| (&part.graph, best.1)));
        }
        let is_complete = colored.len() == self.parts.len();
        Claim {
            coloring: is_complete.then(|| self.reduced.lift(colored.into_iter())),
            bound: Some(bound),
            root_bound,
        }
    }
}
