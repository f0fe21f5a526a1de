//! Scholz and Eckstein's reductions. R0, R1 and R2 keep the optimum; RN guesses.

use super::network::Edge;
use super::{FORBIDDEN, MAX_STORED, Matrix, Pbqp, kernels};
use crate::certificate::Step;
use crate::core::{Cost, Deadline};
use std::collections::BinaryHeap;
use std::rc::Rc;

/// R2 reads and makes no matrix that is larger, which is 8 MiB.
const MAX_ENTRIES: usize = 1 << 20;

/// How far the reductions go.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    /// The most steps for one R2.
    pub work: usize,
    /// Choices that cost this much or more may be lost.
    pub limit: f64,
    pub deadline: Deadline,
}

/// A node that has left the problem, with what it needs to choose once its neighbors have.
pub(super) struct Removed {
    node: usize,
    costs: Vec<f64>,
    labels: Rc<[u32]>,
    /// Each with the labels that its other end had at the time.
    edges: Vec<(Edge, Rc<[u32]>)>,
}

impl Removed {
    /// The step of a certificate that removes the node.
    pub fn step(&self, limit: Option<Cost>) -> Step {
        let cluster = self.node as u32;
        match self.edges.as_slice() {
            [] => Step::Decide(cluster),
            [_] => Step::Fold(cluster),
            [(edge, _), ..] => Step::Bridge {
                cluster,
                first: edge.other(self.node) as u32,
                limit,
            },
        }
    }
}

/// Completes `choices` for the removed nodes, last removed first.
pub(super) fn substitute(trail: &[Removed], choices: &mut [u32]) {
    for removed in trail.iter().rev() {
        let mut costs = removed.costs.clone();
        for (edge, labels) in &removed.edges {
            let other = edge.other(removed.node);
            edge.add_line(
                other,
                labels.partition_point(|&label| label < choices[other]),
                &mut costs,
            );
        }
        choices[removed.node] = removed.labels[kernels::cheapest(&costs)];
    }
}

impl Pbqp {
    fn take_out(&mut self, node: usize) -> Removed {
        let mut edges = Vec::with_capacity(self.degree(node));
        while let Some(&e) = self.nodes[node].edges.last() {
            let edge = self.remove_edge(e);
            let labels = self.nodes[edge.other(node)].labels.clone();
            edges.push((edge, labels));
        }
        self.nodes[node].present = false;
        Removed {
            node,
            costs: std::mem::take(&mut self.nodes[node].costs),
            labels: self.nodes[node].labels.clone(),
            edges,
        }
    }

    /// Removes a node with this label, and charges its edges to its neighbors.
    pub(super) fn decide(&mut self, node: usize, label: usize) -> Removed {
        let mut removed = self.take_out(node);
        self.constant += removed.costs[label];
        for (edge, _) in removed.edges.drain(..) {
            edge.add_line(node, label, &mut self.nodes[edge.other(node)].costs);
        }
        (removed.costs, removed.labels) = (vec![0.0], Rc::new([removed.labels[label]]));
        removed
    }

    /// R1: folds a leaf into its neighbor's costs.
    fn fold_leaf(&mut self, node: usize) -> Removed {
        let removed = self.take_out(node);
        let edge = &removed.edges[0].0;
        let other = edge.other(node);
        edge.add_least(other, &removed.costs, &mut self.nodes[other].costs);
        removed
    }

    /// R2: replaces a node by an edge between its two neighbors.
    fn bridge(&mut self, node: usize, limit: f64) -> Removed {
        let removed = self.take_out(node);
        let (first, second) = (&removed.edges[0].0, &removed.edges[1].0);
        let (u, v, inner) = (first.other(node), second.other(node), removed.costs.len());
        let slack = if limit < FORBIDDEN {
            limit - self.constant
        } else {
            limit
        };
        let mut left = first.dense(u);
        left.chunks_exact_mut(inner)
            .for_each(|row| kernels::add(row, &removed.costs));
        let entries = kernels::matrix_times_matrix(&left, &second.dense(node), inner, slack);
        let columns = self.nodes[v].costs.len();
        self.stored += entries.len();
        self.add_edge(u, v, Rc::new(Matrix::Dense { columns, entries }));
        removed
    }

    /// The steps of R2's product at a node of degree two; `usize::MAX` if it needs too much memory.
    pub(super) fn bridge_work(&self, node: usize) -> usize {
        let size = |node: usize| self.nodes[node].costs.len();
        let [u, v] = [0, 1].map(|i| size(self.edge(self.nodes[node].edges[i]).other(node)));
        let largest = (u * v).max(u.max(v) * size(node));
        // Half of the memory is left for branching.
        if largest > MAX_ENTRIES || self.stored + u * v > MAX_STORED / 2 {
            usize::MAX
        } else {
            u * v * size(node)
        }
    }

    /// Applies R0, R1 and R2, starting at `pending`.
    pub(super) fn reduce(
        &mut self,
        mut pending: Vec<usize>,
        allowance: Allowance,
        trail: &mut Vec<Removed>,
    ) {
        // R2 is dear, and folding leaves often turns its node into a leaf, so it waits.
        let mut bridges = Vec::new();
        while let Some((node, may_bridge)) =
            (pending.pop().map(|node| (node, false))).or_else(|| Some((bridges.pop()?, true)))
        {
            if allowance.deadline.passed() {
                return;
            }
            if !self.nodes[node].present {
                continue;
            }
            let costs = &self.nodes[node].costs;
            let removed = match self.degree(node) {
                degree if degree == 0 || costs.len() == 1 => {
                    pending.extend(self.neighbors(node));
                    self.decide(node, kernels::cheapest(costs))
                }
                1 => {
                    pending.extend(self.neighbors(node));
                    self.fold_leaf(node)
                }
                2 if !may_bridge => {
                    bridges.push(node);
                    continue;
                }
                2 if self.bridge_work(node) <= allowance.work => {
                    pending.extend(self.neighbors(node));
                    self.bridge(node, allowance.limit)
                }
                _ => continue,
            };
            trail.push(removed);
        }
    }

    pub(super) fn neighbors(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nodes[node]
            .edges
            .iter()
            .map(move |&e| self.edge(e).other(node))
    }

    /// Each label's own cost, plus the least that each edge and its other end then cost.
    pub(super) fn local_costs(&self, node: usize) -> Vec<f64> {
        let mut costs = self.nodes[node].costs.clone();
        for &e in &self.nodes[node].edges {
            let edge = self.edge(e);
            edge.add_least(node, &self.nodes[edge.other(node)].costs, &mut costs);
        }
        costs
    }

    /// The published heuristic: where no exact rule applies, RN gives the node of the highest
    /// degree its locally cheapest label. Returns each node's label, even if some are forbidden.
    ///
    /// The nodes that are left at the deadline take their cheapest labels one after the other.
    pub fn solve_heuristically(mut self, deadline: Deadline) -> Vec<u32> {
        let mut trail = Vec::new();
        let pending: Vec<usize> = self.present().collect();
        let mut by_degree: BinaryHeap<_> = pending
            .iter()
            .map(|&node| (self.degree(node), node))
            .collect();
        let unlimited = Allowance {
            work: usize::MAX,
            limit: FORBIDDEN,
            deadline,
        };
        self.reduce(pending, unlimited, &mut trail);
        while let Some((degree, node)) = by_degree.pop().filter(|_| !deadline.passed()) {
            if !self.nodes[node].present {
                continue;
            }
            // Degrees only fall, so a stale entry is just early.
            if self.degree(node) < degree {
                by_degree.push((self.degree(node), node));
                continue;
            }
            let neighbors = self.neighbors(node).collect();
            trail.push(self.decide(node, kernels::cheapest(&self.local_costs(node))));
            self.reduce(neighbors, unlimited, &mut trail);
        }
        for node in self.present().collect::<Vec<_>>() {
            trail.push(self.decide(node, kernels::cheapest(&self.nodes[node].costs)));
        }
        let mut choices = vec![0; self.nodes.len()];
        substitute(&trail, &mut choices);
        choices
    }
}
