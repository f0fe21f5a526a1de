//! Running a method on a problem, and judging what it claims.

use super::heuristics::{self, Context};
use super::method::Kind;
use super::parts::{Part, Parts};
use super::program::Depth;
use super::session::Claim;
use super::sharing::{Sharing, close_all, for_each_open};
use super::{Coloring, Cost, Method, Problem, Session, check};
use crate::error::guarded;
use crate::{Deadline, Error, Result, Status};
use std::sync::Arc;
use std::sync::atomic::Ordering;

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
    /// The linear relaxation's bound before branching, if every part solved one.
    pub root_bound: Option<f64>,
}

impl Claim {
    /// Checks the claim against the problem. `in_time` is whether the method ended by itself.
    pub(crate) fn judge(self, problem: &Problem, in_time: bool) -> Result<Answer> {
        let checked = self
            .coloring
            .as_ref()
            .map(|coloring| check(problem, coloring));
        let illegal = |why| Error::Failure(format!("the answer failed the check: {why}"));
        let cost = checked.transpose().map_err(illegal)?;
        let status = match (cost, self.bound) {
            (Some(_), _) if self.infeasible => {
                return Err(Error::Failure(
                    "false proof: a colorable graph was called infeasible".into(),
                ));
            }
            (Some(cost), Some(bound)) if bound > cost => {
                return Err(Error::Failure(format!(
                    "false proof: bound {bound} is above cost {cost}"
                )));
            }
            (Some(cost), Some(bound)) if bound == cost => Status::Optimal,
            (Some(_), _) => Status::Feasible,
            (None, _) if self.infeasible => Status::Infeasible,
            (None, None) if in_time => Status::Unsupported,
            (None, _) => Status::Timeout,
        };
        Ok(Answer {
            status,
            coloring: self.coloring,
            cost,
            bound: self.bound.filter(|_| !self.infeasible),
            root_bound: self.root_bound,
        })
    }
}

impl Method {
    /// Solves a problem in this process, and checks the answer.
    ///
    /// The time limit is a request here, which solvers can overrun. The command line enforces it.
    pub fn solve(&self, problem: &Problem, session: &Session) -> Result<Answer> {
        let claim = self.claim(problem, session)?;
        claim.judge(problem, !session.deadline.passed())
    }

    pub(crate) fn claim(&self, problem: &Problem, session: &Session) -> Result<Claim> {
        let mut own_deadline = None;
        let exact = match &self.kind {
            Kind::Solutions(_) => {
                return Err(Error::Input(format!("`{self}` needs a problem file")));
            }
            Kind::Heuristic(heuristic, _) => {
                // The reductions count towards an anytime method's time.
                own_deadline = heuristic.time_limit().map(Deadline::after);
                false
            }
            Kind::Optimal(_) | Kind::Program(_) => true,
        };
        let Some(parts) = self
            .preparation
            .apply(problem, session, session.deadline.share(0.5))?
        else {
            return Ok(Claim {
                infeasible: true,
                ..Claim::default()
            });
        };
        let parts = Arc::new(parts);
        let watched = parts.clone();
        session.publish(move || watched.claim(exact));
        self.work_on(&parts, session, own_deadline)?;
        Ok(parts.claim(exact))
    }

    fn work_on(
        &self,
        parts: &Parts,
        session: &Session,
        own_deadline: Option<Deadline>,
    ) -> Result<()> {
        match &self.kind {
            Kind::Solutions(_) => Ok(()),
            Kind::Heuristic(heuristic, choices) => {
                let time = match own_deadline {
                    Some(own) => (own.min(session.deadline.share(0.95)), Sharing::Proportional),
                    None => (session.deadline, Sharing::All),
                };
                for_each_open(&parts.parts, session.threads, time, |part, deadline| {
                    let context = Context::new(deadline, session.seed, choices);
                    let culprit = format!("heuristic `{}`", heuristic.name);
                    let found = guarded(&culprit, || heuristic.color(&part.graph, &context))?;
                    (session.cut_short).fetch_or(context.is_cut_short(), Ordering::Relaxed);
                    match found.map(|coloring| part.offer(coloring)) {
                        Some(false) => Err(Error::Failure(format!(
                            "{culprit} gave an illegal coloring"
                        ))),
                        _ => Ok(()),
                    }
                })
            }
            Kind::Optimal(optimal) => {
                prove(parts, session, optimal.is_reentrant(), |part, deadline| {
                    optimal.solve(part, session, deadline)
                })
            }
            Kind::Program(program) if !program.branch => {
                parts.parts.iter().for_each(heuristics::fall_back);
                for_each_open(
                    &parts.parts,
                    1,
                    (session.deadline, Sharing::All),
                    |part, deadline| {
                        program
                            .solve(part, session, deadline, Depth::Root)
                            .map(drop)
                    },
                )
            }
            Kind::Program(program) => prove(
                parts,
                session,
                program.solver.is_reentrant(),
                |part, deadline| {
                    if program.warm_start {
                        heuristics::warm_start(part);
                    }
                    if !part.is_closed() {
                        program.solve(part, session, deadline, Depth::Proof)?;
                    }
                    Ok(())
                },
            ),
        }
    }
}

/// Gives every part a coloring to fall back on, then runs an exact method on those still open.
fn prove(
    parts: &Parts,
    session: &Session,
    parallel: bool,
    exact: impl Fn(&Part, Deadline) -> Result<()> + Sync,
) -> Result<()> {
    parts.parts.iter().for_each(heuristics::fall_back);
    let threads = if parallel { session.threads } else { 1 };
    close_all(&parts.parts, threads, session.deadline, exact)
}
