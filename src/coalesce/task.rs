//! One graph under one method: the best that is known so far, which another thread can watch.

use super::parts::{Claim, Part, Parts, Preparation};
use super::{Coloring, Problem, check};
use crate::certificate::Certificate;
use crate::core::incumbent::{Incumbent, status};
use crate::core::{Bound, Cost, Error, Evidence, Result, Session, Status};
use std::sync::OnceLock;

/// The share of the time that the reductions may take.
const REDUCING_SHARE: f64 = 0.5;

/// What a run found. The coloring has passed the checker.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// How the run ended.
    pub status: Status,
    /// The best coloring.
    pub coloring: Option<Coloring>,
    /// Its cost, as the checker computed it.
    pub cost: Option<Cost>,
    /// A lower bound on the optimum. Heuristics have none.
    pub bound: Option<Cost>,
    /// The weakest kind of reasoning behind the bound, or behind `infeasible`.
    pub evidence: Option<Evidence>,
    /// The linear relaxation's bound before branching, if every part solved one.
    pub root_bound: Option<f64>,
    /// What else the method has to say, in one line.
    pub message: String,
    /// The proof of the bound, if [the session](Session::with_certificate) asks for one and the method has one.
    pub certificate: Option<Certificate>,
}

/// A method works either on the whole problem or on the parts that [`reduce`](Self::reduce) leaves.
pub(crate) struct Task<'a> {
    pub problem: &'a Problem,
    pub session: &'a Session,
    whole: Incumbent<Coloring>,
    parts: OnceLock<Parts>,
    /// Whether the parts' bounds are claimed.
    proves: OnceLock<()>,
}

impl<'a> Task<'a> {
    pub fn new(problem: &'a Problem, session: &'a Session) -> Self {
        Self {
            problem,
            session,
            whole: Incumbent::new(session),
            parts: OnceLock::new(),
            proves: OnceLock::new(),
        }
    }

    fn checked(&self, coloring: &Coloring) -> Result<Cost> {
        check(self.problem, coloring).map_err(Error::illegal)
    }

    /// Checks a coloring of the whole problem, and keeps it if it is the best so far.
    pub fn offer(&self, coloring: Coloring) -> Result<()> {
        self.whole.keep(self.checked(&coloring)?, coloring);
        Ok(())
    }

    pub fn raise_bound(&self, bound: Bound) {
        self.whole.raise_bound(bound);
    }

    /// The parts to work on. There are none if the reductions settle the problem.
    pub fn reduce(&self, preparation: &Preparation) -> Result<&[Part]> {
        let deadline = self.session.deadline.share(REDUCING_SHARE);
        let parts = preparation.apply(self.problem, self.session, deadline)?;
        let parts = self.parts.get_or_init(|| parts);
        self.session.news.announce();
        Ok(&parts.parts)
    }

    /// The same for an exact method, whose answer has a bound from the start.
    pub fn reduce_to_prove(&self, preparation: &Preparation) -> Result<&[Part]> {
        self.proves.get_or_init(|| ());
        self.reduce(preparation)
    }

    /// The checked answer as it stands.
    pub fn answer(&self) -> Result<Answer> {
        self.judge(false)
    }

    /// The same, once the method has returned.
    pub fn final_answer(&self) -> Result<Answer> {
        let mut answer = self.judge(!self.session.deadline.passed())?;
        let parts = self
            .parts
            .get()
            .filter(|_| self.session.certifies && answer.evidence.is_some());
        answer.certificate = parts.map(Parts::certificate);
        Ok(answer)
    }

    fn judge(&self, has_ended: bool) -> Result<Answer> {
        let mut claim = match self.parts.get() {
            Some(parts) => parts.claim(),
            None => Claim::from(self.whole.standing()),
        };
        if self.parts.get().is_some() && self.proves.get().is_none() {
            (claim.bound, claim.root_bound) =
                (claim.bound.filter(|bound| bound.is_infeasible()), None);
        }
        let check = || claim.coloring.as_ref().map(|found| self.checked(found));
        let cost = (self.session.timed(|s| &mut s.check_seconds, check)).transpose()?;
        let status = status(cost, claim.bound, has_ended)?;
        let mut message = self.session.message("");
        if status == Status::Unsupported && message.is_empty() {
            message = "found none: this heuristic reached no legal coloring".into();
        }
        Ok(Answer {
            status,
            coloring: claim.coloring,
            cost,
            bound: claim.bound.and_then(Bound::finite),
            evidence: claim.bound.map(|bound| bound.evidence),
            root_bound: claim.root_bound,
            message,
            certificate: None,
        })
    }
}
