//! Branch and cut on the solver's simplex. Unlike the solvers' own searches, it separates cuts at
//! every node, starts from the root's basis, and takes each bound from [`Model::dual_bound`].

use super::cutting::{CuttingPlanes, Separation};
use super::{Ending, Model, Relaxation, SolverKind};
use crate::{Deadline, Result};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const ROUNDS_AT_A_NODE: usize = 10;
const TOLERANCE: f64 = 1e-5;
/// Rounding fixes the columns that are this near to 0 or 1.
const NEARNESS: f64 = 0.01;

/// The problem's side of the search.
pub(crate) trait Guide {
    /// Sees a node's optimum, which `is_leaf` if it is whole. Returns whether to go on.
    fn visit(&mut self, model: &Model, node: &Relaxation, is_leaf: bool) -> Result<bool>;

    /// The cost of the best solution that is known outside the search.
    fn cutoff(&self) -> u64;

    /// Hears that no solution costs less. A search below given fixings cannot tell.
    fn raise_bound(&mut self, bound: u64);
}

/// Keeps the best leaf, until one meets the bound.
pub(crate) struct Best {
    pub leaf: Option<Relaxation>,
    pub bound: u64,
    /// The leaf's cost, or that of a better solution.
    pub cutoff: u64,
}

impl Best {
    pub fn has_gap(&self) -> bool {
        self.bound < self.cutoff
    }
}

impl Guide for Best {
    fn visit(&mut self, _: &Model, node: &Relaxation, is_leaf: bool) -> Result<bool> {
        if is_leaf {
            (self.cutoff, self.leaf) = (node.integer_bound(), Some(node.clone()));
        }
        Ok(self.has_gap())
    }

    fn cutoff(&self) -> u64 {
        self.cutoff
    }

    fn raise_bound(&mut self, bound: u64) {
        self.bound = self.bound.max(bound);
    }
}

/// The column to branch on: the one whose fraction costs most, or else the one nearest to 1.
fn choose(model: &Model, values: &[f64]) -> Option<usize> {
    let is_fractional = |&column: &usize| (TOLERANCE..1.0 - TOLERANCE).contains(&values[column]);
    let score = |column: usize| {
        let value = values[column];
        model.columns[column].cost * value.min(1.0 - value) + 1e-3 * value
    };
    let fractional = (0..values.len()).filter(is_fractional);
    fractional.max_by(|&a, &b| score(a).total_cmp(&score(b)))
}

impl CuttingPlanes {
    /// Searches a model in whose solutions every column is whole, below its present fixings, and
    /// then clears them. Returns the number of nodes.
    pub fn search(
        &mut self,
        source: &mut dyn Separation,
        guide: &mut dyn Guide,
        deadline: Deadline,
    ) -> Result<u64> {
        let nodes = self.plunge(source, guide, deadline);
        self.model.fixings.clear();
        nodes
    }

    /// Plunges from the best open node, until none is left or the guide stops it.
    fn plunge(
        &mut self,
        source: &mut dyn Separation,
        guide: &mut dyn Guide,
        deadline: Deadline,
    ) -> Result<u64> {
        // Among equal bounds, the deepest first.
        let mut open = BinaryHeap::from([(Reverse(0), 0, Vec::new())]);
        let (mut best_leaf, mut nodes, given) = (u64::MAX, 0, self.model.fixings.len());
        while let Some((Reverse(mut bound), _, fixings)) = open.pop() {
            self.model.fixings.splice(given.., fixings);
            while bound < best_leaf.min(guide.cutoff()) {
                if given == 0 {
                    guide.raise_bound(open.peek().map_or(bound, |node| bound.min(node.0.0)));
                }
                nodes += 1;
                let node = match self.tighten(source, ROUNDS_AT_A_NODE, deadline)? {
                    Ending::Finished(node) => node,
                    Ending::Infeasible => break,
                    Ending::OutOfTime => return Ok(nodes),
                };
                bound = bound.max(node.integer_bound());
                if bound >= best_leaf.min(guide.cutoff()) {
                    break;
                }
                let choice = choose(&self.model, &node.values);
                if !guide.visit(&self.model, &node, choice.is_none())? || deadline.passed() {
                    return Ok(nodes);
                }
                let Some(column) = choice else {
                    best_leaf = bound;
                    break;
                };
                let first = node.values[column] >= 0.5 || self.model.columns[column].cost == 0.0;
                let mut other = self.model.fixings[given..].to_vec();
                other.push((column, !first));
                open.push((Reverse(bound), other.len(), other));
                self.model.fixings.push((column, first));
            }
        }
        let bound = best_leaf.min(guide.cutoff());
        if given == 0 && bound < u64::MAX {
            guide.raise_bound(bound);
        }
        Ok(nodes)
    }

    /// The best whole point found near a root that is no vertex, if it costs less than `cutoff`.
    ///
    /// From here on, the relaxations are the simplex's.
    pub fn round(
        &mut self,
        source: &mut dyn Separation,
        root: &Relaxation,
        cutoff: u64,
        simplex: SolverKind,
        deadline: Deadline,
    ) -> Result<Best> {
        let mut best = Best {
            bound: root.integer_bound(),
            leaf: None,
            cutoff,
        };
        let near = |(column, &value): (usize, &f64)| {
            (value.min(1.0 - value) < NEARNESS).then_some((column, value > 0.5))
        };
        self.model.fixings = root.values.iter().enumerate().filter_map(near).collect();
        self.solver = simplex.start();
        self.search(source, &mut best, deadline.share(0.8))?;
        Ok(best)
    }
}
