//! Branch and cut on the solver's simplex. Unlike the solvers' own searches, it separates cuts at
//! every node, starts from the root's basis, and takes each bound from [`Model::dual_bound`].

use super::cutting::{CuttingPlanes, Separation};
use super::{Ending, Model};
use crate::{Deadline, Result};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const ROUNDS_AT_A_NODE: usize = 10;
const TOLERANCE: f64 = 1e-5;

/// The problem's side of the search.
pub(crate) trait Search: Separation {
    /// Sees a node's optimum, which `is_leaf` if it is whole. Returns whether to go on.
    fn visit(&mut self, model: &Model, values: &[f64], is_leaf: bool) -> Result<bool>;

    /// The cost of the best solution that is known outside the search.
    fn cutoff(&self) -> u64;

    /// Hears that no solution costs less.
    fn raise_bound(&mut self, bound: u64);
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
    /// Searches a model in whose solutions every column is whole. It plunges from the best open node.
    ///
    /// Returns the number of nodes. The model keeps the last one's fixings.
    pub fn search(&mut self, source: &mut dyn Search, deadline: Deadline) -> Result<u64> {
        // Among equal bounds, the deepest first.
        let mut open = BinaryHeap::from([(Reverse(0), 0, Vec::new())]);
        let (mut best_leaf, mut nodes) = (u64::MAX, 0);
        while let Some((Reverse(mut bound), _, fixings)) = open.pop() {
            self.model.fixings = fixings;
            while bound < best_leaf.min(source.cutoff()) {
                let lowest = open.peek().map_or(bound, |node| bound.min(node.0.0));
                source.raise_bound(lowest);
                nodes += 1;
                let node = match self.tighten(source, ROUNDS_AT_A_NODE, deadline)? {
                    Ending::Finished(node) => node,
                    Ending::Infeasible => break,
                    Ending::OutOfTime => return Ok(nodes),
                };
                bound = bound.max(node.integer_bound());
                if bound >= best_leaf.min(source.cutoff()) {
                    break;
                }
                let choice = choose(&self.model, &node.values);
                if !source.visit(&self.model, &node.values, choice.is_none())? || deadline.passed()
                {
                    return Ok(nodes);
                }
                let Some(column) = choice else {
                    best_leaf = bound;
                    break;
                };
                let first = node.values[column] >= 0.5 || self.model.columns[column].cost == 0.0;
                let mut other = self.model.fixings.clone();
                other.push((column, !first));
                open.push((Reverse(bound), other.len(), other));
                self.model.fixings.push((column, first));
            }
        }
        let bound = best_leaf.min(source.cutoff());
        if bound < u64::MAX {
            source.raise_bound(bound);
        }
        Ok(nodes)
    }
}
