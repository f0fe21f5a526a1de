//! The best solution and the best bound of a problem, and the status that follows from them.

use super::session::{News, lock};
use super::{Bound, Cost, Error, Result, Session, Status};
use std::sync::Mutex;

/// The status that a checked cost and a bound justify. A method `has_ended` if it returned before
/// its deadline.
///
/// This is the one place that grants `optimal`, and the one test for a false proof.
pub(crate) fn status(cost: Option<Cost>, bound: Option<Bound>, has_ended: bool) -> Result<Status> {
    match (cost, bound) {
        (Some(cost), Some(bound)) if bound.value > cost => {
            let claim = match bound.is_infeasible() {
                true => "that none exists".to_owned(),
                false => format!("a bound of {}", bound.value),
            };
            Err(Error::Failure(format!(
                "false proof: a solution costs {cost}, but the method claims {claim}"
            )))
        }
        (Some(cost), Some(bound)) if bound.value == cost => Ok(Status::Optimal),
        (Some(_), _) => Ok(Status::Feasible),
        (None, Some(bound)) if bound.is_infeasible() => Ok(Status::Infeasible),
        (None, None) if has_ended => Ok(Status::Unsupported),
        (None, _) => Ok(Status::Timeout),
    }
}

/// What is known about a problem at one moment.
#[derive(Clone)]
pub(crate) struct Standing<Solution> {
    pub best: Option<(Cost, Solution)>,
    /// Heuristics have none.
    pub bound: Option<Bound>,
    /// That of a linear relaxation, after cuts and before branching.
    pub root_bound: Option<f64>,
}

impl<Solution> Standing<Solution> {
    pub fn cost(&self) -> Option<Cost> {
        self.best.as_ref().map(|best| best.0)
    }
}

/// A [`Standing`] that methods improve while another thread watches.
pub(crate) struct Incumbent<Solution> {
    standing: Mutex<Standing<Solution>>,
    news: News,
}

impl<Solution: Clone> Incumbent<Solution> {
    pub fn new(session: &Session) -> Self {
        let standing = Standing {
            best: None,
            bound: None,
            root_bound: None,
        };
        Self {
            standing: Mutex::new(standing),
            news: session.news.clone(),
        }
    }

    /// Keeps a legal solution if it is the cheapest so far.
    pub fn keep(&self, cost: Cost, solution: Solution) {
        let mut standing = lock(&self.standing);
        if standing.cost().is_none_or(|known| cost < known) {
            standing.best = Some((cost, solution));
            self.news.announce();
        }
    }

    /// Keeps a legal solution, even in place of a cheaper one.
    pub fn replace(&self, cost: Cost, solution: Solution) {
        lock(&self.standing).best = Some((cost, solution));
        self.news.announce();
    }

    pub fn raise_bound(&self, bound: Bound) {
        // No evidence is needed for 0.
        let bound = Some(bound.max(Bound::ZERO));
        let mut standing = lock(&self.standing);
        if bound > standing.bound {
            standing.bound = bound;
            self.news.announce();
        }
    }

    pub fn raise_root_bound(&self, bound: f64) {
        let known = &mut lock(&self.standing).root_bound;
        *known = Some(bound.max(known.unwrap_or(0.0)));
    }

    pub fn standing(&self) -> Standing<Solution> {
        lock(&self.standing).clone()
    }

    pub fn best(&self) -> Option<Solution> {
        let standing = lock(&self.standing);
        standing.best.as_ref().map(|best| best.1.clone())
    }

    pub fn cost(&self) -> Option<Cost> {
        lock(&self.standing).cost()
    }

    /// The value of the best bound, which is 0 at first.
    pub fn bound(&self) -> Cost {
        lock(&self.standing).bound.map_or(0, |bound| bound.value)
    }

    pub fn is_infeasible(&self) -> bool {
        self.bound() == Cost::MAX
    }

    /// Whether there is nothing left to find or prove.
    pub fn is_closed(&self) -> bool {
        self.bound() >= self.cost().unwrap_or(Cost::MAX)
    }

    /// Fails if the bound is above the cost.
    pub fn verify(&self) -> Result<()> {
        let standing = lock(&self.standing);
        status(standing.cost(), standing.bound, false).map(drop)
    }
}

/// The proof of the highest bound so far.
pub(crate) struct BestProof<Proof>(Mutex<Option<(Cost, Proof)>>);

impl<Proof> BestProof<Proof> {
    pub fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Writes a proof of this bound, unless one of as high a bound is there.
    pub fn offer(&self, bound: Cost, write: impl FnOnce() -> Proof) {
        let mut best = lock(&self.0);
        if bound > best.as_ref().map_or(0, |best| best.0) {
            *best = Some((bound, write()));
        }
    }

    pub fn take(&self) -> Option<Proof> {
        lock(&self.0).take().map(|best| best.1)
    }
}
