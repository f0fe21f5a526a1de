//! Dual ascent: moves costs between edges and nodes so that the constant, a lower bound, grows.
//!
//! This is Kolmogorov's sequential reweighted message passing. Every step keeps the total cost
//! of every choice, so the bound holds wherever the ascent stops.

use super::{FORBIDDEN, Pbqp, kernels};

/// Shares are rounded down to multiples of one over this, so that no later sum is rounded.
pub(super) const GRAIN: f64 = 256.0;

impl Pbqp {
    /// The present nodes, depth first, so that costs travel along a whole chain in one sweep.
    pub(super) fn sweep_order(&self) -> Vec<usize> {
        let mut seen = vec![false; self.nodes.len()];
        let (mut order, mut stack): (Vec<usize>, Vec<usize>) =
            (Vec::new(), self.present().collect());
        while let Some(node) = stack.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                order.push(node);
                stack.extend(self.neighbors(node));
            }
        }
        order
    }

    /// Visits the nodes in order: each takes what it can from the edges behind it, loses the labels
    /// that reach `limit`, and shares its costs among the edges ahead.
    ///
    /// Each also picks the label that is cheapest given the picks behind it. Returns the picks in
    /// the caller's numbers and their total cost, unless the bound reaches `limit`.
    pub(super) fn sweep(&mut self, order: &[usize], limit: f64) -> Option<(Vec<u32>, f64)> {
        let mut picks: Vec<Option<usize>> = vec![None; self.nodes.len()];
        for &node in order {
            let (behind, ahead): (Vec<usize>, Vec<usize>) = (self.nodes[node].edges.iter())
                .partition(|&&e| picks[self.edge(e).other(node)].is_some());
            for &e in &behind {
                let edge = self.edges[e]
                    .as_mut()
                    .expect("nodes list only present edges");
                edge.pull(node, &mut self.nodes[node].costs);
            }
            self.normalize(node, limit);
            if self.constant >= limit {
                return None;
            }
            let mut given_picks = self.nodes[node].costs.clone();
            for edge in behind.iter().map(|&e| self.edge(e)) {
                let other = edge.other(node);
                edge.add_line(other, picks[other].unwrap_or(0), &mut given_picks);
            }
            picks[node] = Some(kernels::cheapest(&given_picks));
            self.share(node, &ahead, behind.len().max(ahead.len()).max(1) as f64);
        }
        let picks: Vec<usize> = picks.into_iter().map(|pick| pick.unwrap_or(0)).collect();
        let labels = self
            .nodes
            .iter()
            .zip(&picks)
            .map(|(node, &pick)| node.labels[pick]);
        Some((labels.collect(), self.total(&picks)))
    }

    fn share(&mut self, node: usize, edges: &[usize], parts: f64) {
        let costs = &mut self.nodes[node].costs;
        let shares: Vec<f64> = costs
            .iter()
            .map(|cost| (cost * GRAIN / parts).floor() / GRAIN)
            .collect();
        for &e in edges {
            let edge = self.edges[e]
                .as_mut()
                .expect("nodes list only present edges");
            edge.shift(node, &shares);
        }
        for (cost, share) in costs
            .iter_mut()
            .zip(shares)
            .filter(|(cost, _)| **cost < FORBIDDEN)
        {
            *cost -= share * edges.len() as f64;
        }
    }

    fn total(&self, picks: &[usize]) -> f64 {
        let nodes: f64 = self
            .present()
            .map(|node| self.nodes[node].costs[picks[node]])
            .sum();
        let edges: f64 = self
            .edges
            .iter()
            .flatten()
            .map(|edge| edge.cost(edge.ends.map(|node| picks[node])))
            .sum();
        self.constant + nodes + edges
    }
}
