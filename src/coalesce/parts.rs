//! The driver that all methods share: reduce, work on the parts, and put their answers together.

use super::reductions::{self, Reduced, Reduction};
use super::session::{Claim, lock};
use super::{Coloring, Cost, Graph, Problem, Session};
use crate::{Deadline, Error, Named, Result};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Default)]
struct Progress {
    best: Option<(Cost, Coloring)>,
    bound: Cost,
    root_bound: Option<f64>,
    infeasible: bool,
    longest_attempt: Option<Duration>,
}

/// An independent piece of a reduced problem, with the best that is known about it.
pub(crate) struct Part {
    pub graph: Graph,
    progress: Mutex<Progress>,
    news: Arc<AtomicU64>,
}

impl Part {
    pub fn new(graph: Graph, session: &Session) -> Self {
        Self {
            graph,
            progress: Mutex::default(),
            news: session.news.clone(),
        }
    }

    /// Keeps a coloring if it is the best so far. Returns whether it is legal.
    pub fn offer(&self, coloring: Coloring) -> bool {
        let legal = self.graph.admits(&coloring);
        if legal {
            let cost = self.graph.cost(&coloring);
            let mut progress = lock(&self.progress);
            if progress.best.as_ref().is_none_or(|best| cost < best.0) {
                progress.best = Some((cost, coloring));
                self.news.fetch_add(1, Ordering::Relaxed);
            }
        }
        legal
    }

    pub fn raise_bound(&self, bound: Cost) {
        let mut progress = lock(&self.progress);
        if bound > progress.bound {
            progress.bound = bound;
            self.news.fetch_add(1, Ordering::Relaxed);
        }
    }

    pub fn set_root_bound(&self, bound: f64) {
        lock(&self.progress).root_bound = Some(bound.max(0.0));
    }

    /// Notes the time that an attempt has. Returns whether an earlier one had as much, and failed.
    pub fn note_attempt(&self, time: Duration) -> bool {
        let longest = &mut lock(&self.progress).longest_attempt;
        let repeated = *longest >= Some(time);
        *longest = Some(time).max(*longest);
        repeated
    }

    pub fn declare_infeasible(&self) {
        lock(&self.progress).infeasible = true;
    }

    pub fn best(&self) -> Option<Coloring> {
        let progress = lock(&self.progress);
        progress.best.as_ref().map(|best| best.1.clone())
    }

    pub fn cost(&self) -> Option<Cost> {
        lock(&self.progress).best.as_ref().map(|best| best.0)
    }

    pub fn bound(&self) -> Cost {
        lock(&self.progress).bound
    }

    /// Whether there is nothing left to find or prove.
    pub fn is_closed(&self) -> bool {
        self.is_infeasible() || self.cost().is_some_and(|cost| cost <= self.bound())
    }

    pub fn is_infeasible(&self) -> bool {
        lock(&self.progress).infeasible
    }

    /// One part's false bound could hide behind another's gap, so each is judged alone.
    pub fn verify(&self) -> Result<()> {
        let claim = match self.cost() {
            Some(_) if self.is_infeasible() => "that none exists".to_owned(),
            Some(cost) if cost < self.bound() => format!("a bound of {}", self.bound()),
            _ => return Ok(()),
        };
        let cost = self.cost().unwrap_or_default();
        Err(Error::Failure(format!(
            "false proof: a part has a coloring of cost {cost}, but the method claims {claim}"
        )))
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
    /// Reduces the problem until the deadline; `None` if that shows it to be uncolorable.
    pub fn apply(
        &self,
        problem: &Problem,
        session: &Session,
        deadline: Deadline,
    ) -> Result<Option<Parts>> {
        let reduce = || reductions::reduce(problem.into(), &self.reductions, self.apart, deadline);
        let Some((reduced, graphs)) = session.timed(|s| &mut s.reduce_seconds, reduce)? else {
            return Ok(None);
        };
        let mut statistics = session.record();
        statistics.parts = graphs.len();
        statistics.reduced_values = graphs.iter().map(|graph| graph.values().count()).sum();
        let parts = graphs.into_iter().map(|graph| Part::new(graph, session));
        Ok(Some(Parts {
            reduced,
            parts: parts.collect(),
        }))
    }
}

impl Parts {
    /// The sum of the parts' bounds before branching. A part that needed no model counts 0.
    fn root_bound(&self) -> Option<f64> {
        let root = |part: &Part| {
            let free = part.cost() == Some(0);
            lock(&part.progress).root_bound.or(free.then_some(0.0))
        };
        let sum: Option<f64> = self.parts.iter().map(root).sum();
        sum.map(|sum| sum + self.reduced.constant as f64)
    }

    /// The best claim about the whole problem. Only an `exact` method claims a bound.
    pub fn claim(&self, exact: bool) -> Claim {
        let bound = self.reduced.constant + self.parts.iter().map(Part::bound).sum::<Cost>();
        let colored = self
            .parts
            .iter()
            .map(|part| Some((&part.graph, part.best()?)));
        let colored: Option<Vec<_>> = colored.collect();
        Claim {
            coloring: colored.map(|parts| self.reduced.lift(parts.into_iter())),
            bound: exact.then_some(bound),
            root_bound: self.root_bound().filter(|_| exact),
            infeasible: self.parts.iter().any(Part::is_infeasible),
        }
    }
}
