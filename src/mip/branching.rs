//! Solving a model in integers, and how far a solver's own search is believed.
//!
//! HiGHS and CBC branch in floating-point arithmetic. Among large weights that nearly tie, both
//! have claimed bounds above the optimum, and no margin covers their errors. So their word counts
//! only on an [ordinary](Model::is_ordinary) model. On any other they only look for solutions, and
//! the bound comes from regopt's own tree.

use super::cutting::{CuttingPlanes, Separation};
use super::tree::Guide;
use super::{Branching, Effort, Ending, Event, Model, Relaxation, Searched};
use crate::core::error::guarded;
use crate::core::{Bound, Cost, Deadline, Evidence, Result, Session};

/// All columns of an ordinary model together. docs/proofs.md has the trials behind these limits.
const MAX_ORDINARY_TOTAL: f64 = (1u64 << 32) as f64;
/// The largest number in its rows, and the inverse of the smallest.
const MAX_ORDINARY_COEFFICIENT: f64 = 1e4;
/// The share of the time in which a solver that is not believed looks for solutions.
const SCOUTING_SHARE: f64 = 0.3;
const DOUBTED: &str =
    "the numbers are too large for the solver's own search, so regopt's proves the bound";
const INCONCLUSIVE: &str = "the solver's answer to a linear program could not be verified";

impl Model {
    /// Whether the numbers are in the range in which solvers have been shown to give true bounds.
    fn is_ordinary(&self, dearest: Cost) -> bool {
        let costs = || self.columns.iter().map(|column| column.cost);
        let modest = 1.0 / MAX_ORDINARY_COEFFICIENT..=MAX_ORDINARY_COEFFICIENT;
        let mut terms = self.rows.iter().flat_map(|row| &row.terms);
        costs().all(|cost| cost <= dearest as f64)
            && costs().sum::<f64>() <= MAX_ORDINARY_TOTAL
            && terms.all(|term| modest.contains(&term.1.abs()))
    }
}

/// What a search reports as it goes. Bounds leave out the model's constant.
pub(crate) enum Progress<'a> {
    /// An integral vector that satisfies the rows.
    Solution(&'a Model, &'a [f64]),
    Bound(Bound),
}

/// The settings of one search.
pub(crate) struct Search<'a> {
    pub session: &'a Session,
    pub start: Option<&'a [f64]>,
    pub deadline: Deadline,
    pub effort: Effort,
    pub observer: &'a mut dyn FnMut(Progress) -> Result<()>,
}

/// The integer bound that a solver's dual bound justifies, as it overshoots by its tolerances.
fn believed(reported: f64, tolerance: f64) -> Progress<'static> {
    let value = match reported.is_finite() {
        true => (reported - tolerance.max(0.25)).ceil() as Cost,
        false => 0,
    };
    Progress::Bound(Bound::new(value, Evidence::Solver))
}

/// Passes on what a search finds, and keeps the cost of the best solution.
struct Reporter<'a, 'b> {
    observer: &'a mut (dyn FnMut(Progress) -> Result<()> + 'b),
    cutoff: Cost,
}

impl Reporter<'_, '_> {
    fn offer(&mut self, model: &Model, values: &[f64]) -> Result<()> {
        // A solver that is out of time can return a vector that is no solution.
        if values.len() != model.columns.len() || !model.is_solved_by(values) {
            return Ok(());
        }
        self.cutoff = self.cutoff.min(model.cost_of(values));
        (self.observer)(Progress::Solution(model, values))
    }
}

impl Guide for Reporter<'_, '_> {
    fn visit(&mut self, model: &Model, node: &Relaxation, is_leaf: bool) -> Result<bool> {
        if is_leaf {
            self.offer(model, &node.values)?;
        }
        Ok(true)
    }

    fn cutoff(&self) -> Cost {
        self.cutoff
    }

    fn raise_bound(&mut self, bound: Bound) -> Result<()> {
        (self.observer)(Progress::Bound(bound))
    }
}

impl CuttingPlanes {
    /// Solves the model in integers. A finished search has reported a solution and a bound that meet.
    pub fn branch(&mut self, source: &mut dyn Separation, search: Search) -> Result<Ending<()>> {
        let Search {
            session, deadline, ..
        } = search;
        let (model, dearest) = (&self.model, self.relaxer.solver.believed_up_to());
        let is_believed = !session.certifies && dearest > 0 && model.is_ordinary(dearest);
        let mut reporter = Reporter {
            observer: search.observer,
            cutoff: Cost::MAX,
        };
        let mut outcome = Ok(());
        let mut observer = |event: Event| {
            let reported = match event {
                Event::Incumbent(values) => reporter.offer(model, values),
                Event::Bound(bound) if is_believed => {
                    (reporter.observer)(believed(bound, 1e-7 * bound))
                }
                Event::Bound(_) => Ok(()),
            };
            outcome = outcome.clone().and(reported);
        };
        let branching = Branching {
            start: search.start,
            deadline: deadline.share(if is_believed { 1.0 } else { SCOUTING_SHARE }),
            seed: session.seed,
            effort: search.effort,
            observer: &mut observer,
        };
        let culprit = format_args!("solver `{}`", self.relaxer.kind.name);
        let searched = match session.certifies && search.start.is_some() {
            true => Searched::Declined,
            false => guarded(culprit, || self.relaxer.solver.branch(model, branching))??,
        };
        outcome?;
        if let Searched::Optimal { nodes, .. }
        | Searched::Infeasible { nodes }
        | Searched::OutOfTime { nodes } = searched
        {
            session.record().nodes += nodes;
        }
        match searched {
            Searched::Declined => {}
            _ if session.certifies => {}
            _ if dearest == 0 => {}
            _ if !is_believed => session.remark(DOUBTED),
            Searched::Infeasible { .. } => return Ok(Ending::Infeasible(Evidence::Solver)),
            Searched::OutOfTime { .. } => return Ok(Ending::OutOfTime(0)),
            // Tolerances can leave the solver's optimum cheaper than any solution that it has.
            Searched::Optimal { bound, .. } => {
                (reporter.observer)(believed(bound, 0.0))?;
                if bound + 0.75 > reporter.cutoff as f64 {
                    return Ok(Ending::Finished(()));
                }
            }
        }
        if let Some(start) = search
            .start
            .filter(|start| model.cost_of(start) < reporter.cutoff)
        {
            reporter.offer(model, start)?;
        }
        let ending = self.search(source, &mut reporter, session, deadline)?;
        if matches!(ending, Ending::Inconclusive) {
            session.remark(INCONCLUSIVE);
        }
        Ok(ending)
    }
}
