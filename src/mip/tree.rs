//! Branch and cut on the solver's simplex. Unlike the solvers' own searches, it separates cuts at
//! every node, starts from the root's basis, and closes a node only by duals or by a Farkas ray.

use super::cutting::{CuttingPlanes, Separation};
use super::{Ending, Model, Relaxation};
use crate::core::{Bound, Cost, Deadline, Evidence, Result, Session};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const ROUNDS_AT_A_NODE: usize = 10;
const TOLERANCE: f64 = 1e-5;
/// Rounding fixes the columns that are this near to 0 or 1.
const NEARNESS: f64 = 0.01;
/// The share of its time that rounding may search.
const ROUNDING_SHARE: f64 = 0.8;

/// The problem's side of the search.
pub(crate) trait Guide {
    /// Sees a node's optimum, which `is_leaf` if it is integral. Returns whether to go on.
    fn visit(&mut self, model: &Model, node: &Relaxation, is_leaf: bool) -> Result<bool>;

    /// The cost of the best solution that is known outside the search.
    fn cutoff(&self) -> Cost;

    /// Hears that no solution costs less. A search below given fixings cannot tell.
    fn raise_bound(&mut self, bound: Bound) -> Result<()>;
}

/// Keeps the best leaf, until one meets the bound.
pub(crate) struct Best {
    pub leaf: Option<Relaxation>,
    pub bound: Bound,
    /// The leaf's cost, or that of a better solution.
    pub cutoff: Cost,
}

impl Best {
    pub fn has_gap(&self) -> bool {
        self.bound.value < self.cutoff
    }
}

impl Guide for Best {
    fn visit(&mut self, model: &Model, node: &Relaxation, is_leaf: bool) -> Result<bool> {
        if is_leaf && model.cost_of(&node.values) < self.cutoff {
            (self.cutoff, self.leaf) = (model.cost_of(&node.values), Some(node.clone()));
        }
        Ok(self.has_gap())
    }

    fn cutoff(&self) -> Cost {
        self.cutoff
    }

    fn raise_bound(&mut self, bound: Bound) -> Result<()> {
        self.bound = self.bound.max(bound);
        Ok(())
    }
}

/// A node that waits. The greatest is next: the lowest bound, and of equal ones the deepest.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Open {
    bound: Reverse<Cost>,
    depth: usize,
    fixings: Vec<(usize, bool)>,
    /// The bits of its parent's relaxed optimum.
    parent: u64,
}

/// What is left of a search, which can go on from there while its model only gains rows.
pub(crate) struct Frontier {
    open: BinaryHeap<Open>,
    /// The cheapest leaf, or the least cutoff that a closed node was held to.
    best: Cost,
    /// The least bound of a node that had to be left unsettled.
    unsettled: Cost,
    /// The search pauses, as if out of time, once the model has had this many relaxations solved.
    pub pause_at: usize,
}

impl Frontier {
    /// The root alone.
    pub fn new() -> Self {
        Self {
            open: BinaryHeap::from([Open::default()]),
            best: Cost::MAX,
            unsettled: Cost::MAX,
            pause_at: usize::MAX,
        }
    }

    fn push(&mut self, bound: Cost, parent: f64, fixings: Vec<(usize, bool)>) {
        self.open.push(Open {
            parent: parent.to_bits(),
            bound: Reverse(bound),
            depth: fixings.len(),
            fixings,
        });
    }

    /// Whether a node with this bound can still hold a better solution.
    fn admits(&mut self, bound: Cost, guide: &dyn Guide) -> bool {
        self.best = self.best.min(guide.cutoff());
        bound < self.best
    }

    /// The least bound of the nodes that are not closed.
    fn bound(&self) -> Cost {
        let waiting = self.open.peek().map_or(Cost::MAX, |node| node.bound.0);
        waiting.min(self.unsettled)
    }
}

impl CuttingPlanes {
    /// Searches a model in whose solutions every column is integral, below its present fixings, and
    /// then clears them. The search has finished also if the guide stops it.
    pub fn search(
        &mut self,
        source: &mut dyn Separation,
        guide: &mut dyn Guide,
        session: &Session,
        deadline: Deadline,
    ) -> Result<Ending<()>> {
        self.resume(&mut Frontier::new(), source, guide, session, deadline)
    }

    /// Like [`search`](Self::search), from where one ran out of time.
    pub fn resume(
        &mut self,
        frontier: &mut Frontier,
        source: &mut dyn Separation,
        guide: &mut dyn Guide,
        session: &Session,
        deadline: Deadline,
    ) -> Result<Ending<()>> {
        let ending = self.plunge(frontier, source, guide, session, deadline);
        self.scope.fixings.clear();
        ending
    }

    /// By column: what is at stake in it. If the search learns, that is the duals of its rows too,
    /// since fixing a charge often only shifts it to its neighbor.
    fn stakes(&self, duals: &[f64]) -> Vec<f64> {
        let mut stakes: Vec<f64> = self
            .model
            .columns
            .iter()
            .map(|column| column.cost)
            .collect();
        if self.gains.is_some() {
            for (row, dual) in self
                .model
                .rows
                .iter()
                .zip(duals)
                .filter(|pair| *pair.1 != 0.0)
            {
                (row.terms.iter()).for_each(|&(column, a)| stakes[column] += (a * dual).abs());
            }
            stakes.iter_mut().for_each(|stake| *stake /= 2.0);
        }
        stakes
    }

    /// The column to branch on: a deciding one, or the one that promises most. Until a column has been
    /// tried, that is the one whose fraction has most at stake, or the one nearest to 1.
    fn most_promising(&self, node: &Relaxation) -> Option<usize> {
        let (values, stakes) = (&node.values, self.stakes(&node.duals));
        let is_fractional =
            |&column: &usize| (TOLERANCE..1.0 - TOLERANCE).contains(&values[column]);
        let score = |column: usize| {
            let value = values[column];
            let guess = stakes[column] * value.min(1.0 - value) + 1e-3 * value;
            (self.gains.as_ref()).map_or(guess, |gains| gains.expected(column, guess))
        };
        let fractional = (0..values.len()).filter(is_fractional);
        let deciding = self.model.deciding.iter().copied().find(is_fractional);
        deciding.or_else(|| fractional.max_by(|&a, &b| score(a).total_cmp(&score(b))))
    }

    /// For a node that the relaxation cannot settle: the open column that is dearest, first among
    /// those that are not quite integral. Each such step takes a large number out of the solver's sums.
    fn dearest_open(&self, values: Option<&[f64]>) -> Option<usize> {
        let [lower, upper] = self.scope.bounds(&self.model);
        let score = |column: usize| {
            let (cost, value) = (
                self.model.columns[column].cost,
                values.map_or(0.0, |values| values[column]),
            );
            (cost * (value - value.round()).abs(), cost)
        };
        let open = (0..lower.len()).filter(|&column| lower[column] < upper[column]);
        open.max_by(|&a, &b| score(a).partial_cmp(&score(b)).unwrap_or(a.cmp(&b)))
    }

    /// Plunges from the best open node, until none is left or the guide stops it.
    fn plunge(
        &mut self,
        frontier: &mut Frontier,
        source: &mut dyn Separation,
        guide: &mut dyn Guide,
        session: &Session,
        deadline: Deadline,
    ) -> Result<Ending<()>> {
        let given = self.scope.fixings.len();
        let report = |guide: &mut dyn Guide, bound| match given {
            0 => guide.raise_bound(Bound::new(bound, Evidence::Duals)),
            _ => Ok(()),
        };
        while let Some(next) = frontier.open.pop() {
            let (mut bound, mut parent) = (next.bound.0, f64::from_bits(next.parent));
            self.scope.fixings.splice(given.., next.fixings);
            while frontier.admits(bound, guide) {
                report(guide, bound.min(frontier.bound()))?;
                if deadline.passed() || self.log.bounds.len() >= frontier.pause_at {
                    frontier.push(bound, parent, self.scope.fixings[given..].to_vec());
                    return Ok(Ending::OutOfTime(0));
                }
                session.record().nodes += 1;
                let node = match self.tighten(source, ROUNDS_AT_A_NODE, deadline)? {
                    Ending::Finished(node) => Some(node),
                    Ending::Inconclusive => None,
                    Ending::Infeasible(_) => break,
                    Ending::OutOfTime(_) => {
                        frontier.push(bound, parent, self.scope.fixings[given..].to_vec());
                        return Ok(Ending::OutOfTime(0));
                    }
                };
                let values = node.as_ref().map(|node| node.values.as_slice());
                let fractional = node.as_ref().and_then(|node| self.most_promising(node));
                if let Some(node) = &node {
                    if let Some((gains, &last)) =
                        self.gains.as_mut().zip(self.scope.fixings[given..].last())
                    {
                        gains.note(last, node.value() - parent);
                    }
                    parent = node.value();
                    bound = bound.max(node.bound().value);
                    if !frontier.admits(bound, guide) {
                        break;
                    } else if !guide.visit(&self.model, node, fractional.is_none())? {
                        return Ok(Ending::Finished(()));
                    } else if fractional.is_none() && self.model.is_solved_by(&node.values) {
                        frontier.best = frontier.best.min(self.model.cost_of(&node.values));
                    }
                }
                if !frontier.admits(bound, guide) {
                    break;
                }
                let Some(column) = fractional.or_else(|| self.dearest_open(values)) else {
                    frontier.unsettled = frontier.unsettled.min(bound);
                    break;
                };
                let is_free = self.model.columns[column].cost == 0.0;
                let first = is_free || values.is_some_and(|values| values[column] >= 0.5);
                let other = [&self.scope.fixings[given..], &[(column, !first)]].concat();
                frontier.push(bound, parent, other);
                self.scope.fixings.push((column, first));
            }
        }
        let (best, unsettled) = (frontier.best.min(guide.cutoff()), frontier.unsettled);
        if best.min(unsettled) == Cost::MAX {
            return Ok(Ending::Infeasible(Evidence::Duals));
        }
        report(guide, best.min(unsettled))?;
        Ok(match unsettled < best {
            true => Ending::Inconclusive,
            false => Ending::Finished(()),
        })
    }

    /// The best integral point found near a root that is no vertex, if it costs less than `cutoff`.
    ///
    /// From here on, the relaxations are the simplex's.
    pub fn round(
        &mut self,
        source: &mut dyn Separation,
        root: &Relaxation,
        cutoff: Cost,
        session: &Session,
        deadline: Deadline,
    ) -> Result<Best> {
        let mut best = Best {
            bound: root.bound(),
            leaf: None,
            cutoff,
        };
        let near = |(column, &value): (usize, &f64)| {
            (value.min(1.0 - value) < NEARNESS).then_some((column, value > 0.5))
        };
        self.scope.fixings = root.values.iter().enumerate().filter_map(near).collect();
        self.use_simplex();
        // Nothing below these fixings says anything about the whole model.
        let lemmas = self.relaxer.lemmas.take();
        let ending = self.search(source, &mut best, session, deadline.share(ROUNDING_SHARE));
        self.relaxer.lemmas = lemmas;
        ending.map(|_| best)
    }
}
