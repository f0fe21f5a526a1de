//! The nodes and edges of a problem, as the solver rewrites them without changing any total.

use super::{FORBIDDEN, Matrix, kernels};
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Node {
    pub costs: Vec<f64>,
    /// The caller's number for each label that is left, ascending.
    pub labels: Rc<[u32]>,
    pub edges: Vec<usize>,
    pub present: bool,
}

/// The cost of labels p and q is `matrix(p, q) + shifts[0][p] + shifts[1][q]`, and never negative.
#[derive(Clone)]
pub(super) struct Edge {
    pub ends: [usize; 2],
    pub matrix: Rc<Matrix>,
    /// Shared until they are written, since most edges of a large problem keep their zeros.
    pub shifts: [Rc<[f64]>; 2],
}

impl Edge {
    /// Which end a node is.
    pub fn end(&self, node: usize) -> usize {
        usize::from(self.ends[1] == node)
    }

    pub fn other(&self, node: usize) -> usize {
        self.ends[1 - self.end(node)]
    }

    /// Adds a cost for each label of `node`.
    pub fn shift(&mut self, node: usize, costs: &[f64]) {
        let end = self.end(node);
        kernels::add(Rc::make_mut(&mut self.shifts[end]), costs);
    }

    /// Adds to `sums` the least that each label of `node` pays on the edge and at its other end.
    pub fn add_least(&self, node: usize, other_costs: &[f64], sums: &mut [f64]) {
        let (to, from) = (self.end(node), 1 - self.end(node));
        let mut values = other_costs.to_vec();
        kernels::add(&mut values, &self.shifts[from]);
        kernels::add(sums, &self.matrix.min_plus(from, &values));
        kernels::add(sums, &self.shifts[to]);
    }

    /// Adds the costs from one label of `node` to each label of the other end.
    pub fn add_line(&self, node: usize, label: usize, sums: &mut [f64]) {
        let end = self.end(node);
        self.matrix.add_line(end, label, sums);
        for (sum, shift) in sums.iter_mut().zip(&*self.shifts[1 - end]) {
            *sum += shift + self.shifts[end][label];
        }
    }

    /// The cost of one label at each end.
    pub fn cost(&self, labels: [usize; 2]) -> f64 {
        self.matrix.entry(labels) + self.shifts[0][labels[0]] + self.shifts[1][labels[1]]
    }

    /// All costs, with one row for each label of `node`.
    pub fn dense(&self, node: usize) -> Vec<f64> {
        let columns = self.shifts[1 - self.end(node)].len();
        let mut entries = vec![0.0; self.shifts[self.end(node)].len() * columns];
        for (label, row) in entries.chunks_exact_mut(columns).enumerate() {
            self.add_line(node, label, row);
        }
        entries
    }

    /// Takes out of the edge the least that each label of `node` pays on it, and adds it to `costs`.
    pub fn pull(&mut self, node: usize, costs: &mut [f64]) {
        let (to, from) = (self.end(node), 1 - self.end(node));
        // Without this the two shifts could drift apart until they lose precision.
        let offset = kernels::minimum(&self.shifts[from]);
        if offset == FORBIDDEN {
            return costs.fill(FORBIDDEN);
        }
        Rc::make_mut(&mut self.shifts[from])
            .iter_mut()
            .for_each(|shift| *shift -= offset);
        let least = self.matrix.min_plus(from, &self.shifts[from]);
        let shifts = Rc::make_mut(&mut self.shifts[to]);
        for ((cost, shift), least) in costs.iter_mut().zip(shifts).zip(least) {
            *cost += least + offset + *shift;
            *shift = if *cost < FORBIDDEN { -least } else { FORBIDDEN };
        }
    }
}

/// A PBQP. No cost may be negative.
#[derive(Clone, Default)]
pub(crate) struct Pbqp {
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Option<Edge>>,
    /// What every choice pays. As nothing else is negative, it is a lower bound.
    pub(super) constant: f64,
    /// The numbers that R2 and branching have stored on the way here, and keep until the way back.
    pub(super) stored: usize,
    /// The shifts of new edges, by length.
    pub(super) zeros: FxHashMap<usize, Rc<[f64]>>,
}

impl Pbqp {
    /// Adds a node with one cost for each of its labels, at least one, and returns its index.
    pub fn add_node(&mut self, costs: Vec<f64>) -> usize {
        self.nodes.push(Node {
            labels: (0..costs.len() as u32).collect(),
            costs,
            edges: Vec::new(),
            present: true,
        });
        self.nodes.len() - 1
    }

    /// Adds costs between two different nodes. The rows are `u`'s labels.
    pub fn add_edge(&mut self, u: usize, v: usize, mut matrix: Rc<Matrix>) {
        let fewer = if self.degree(u) < self.degree(v) {
            u
        } else {
            v
        };
        let parallel = self.nodes[fewer]
            .edges
            .iter()
            .find(|&&e| self.edge(e).other(fewer) == u + v - fewer);
        let columns = self.nodes[v].costs.len();
        if let Some(&e) = parallel {
            let mut entries = self.remove_edge(e).dense(u);
            for (label, row) in entries.chunks_exact_mut(columns).enumerate() {
                matrix.add_line(0, label, row);
            }
            matrix = Rc::new(Matrix::Dense { columns, entries });
        }
        let ends = [u, v];
        let shifts = ends.map(|node| {
            let labels = self.nodes[node].costs.len();
            let zeros = self.zeros.entry(labels);
            zeros.or_insert_with(|| vec![0.0; labels].into()).clone()
        });
        ends.iter()
            .for_each(|&node| self.nodes[node].edges.push(self.edges.len()));
        self.edges.push(Some(Edge {
            ends,
            matrix,
            shifts,
        }));
    }

    pub(super) fn degree(&self, node: usize) -> usize {
        self.nodes[node].edges.len()
    }

    pub(super) fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].present)
    }

    /// About how many numbers a copy takes once it has its own matrices.
    pub(super) fn footprint(&self) -> usize {
        // A removed node or edge still has its slot.
        const SLOT: usize = 10;
        let nodes = self.nodes.iter().map(|node| node.costs.len());
        let edges = self.edges.iter().flatten().map(|edge| {
            let shifts = edge.shifts[0].len() + edge.shifts[1].len();
            // Only some of the matrices shrink at each level, and the others stay shared.
            shifts + edge.matrix.footprint() / 8
        });
        nodes.chain(edges).sum::<usize>() + SLOT * (self.nodes.len() + self.edges.len())
    }

    pub(super) fn edge(&self, e: usize) -> &Edge {
        self.edges[e]
            .as_ref()
            .expect("nodes list only present edges")
    }

    pub(super) fn remove_edge(&mut self, e: usize) -> Edge {
        let edge = self.edges[e].take().expect("nodes list only present edges");
        for node in edge.ends {
            let edges = &mut self.nodes[node].edges;
            edges.swap_remove(
                edges
                    .iter()
                    .rposition(|&other| other == e)
                    .expect("both ends list it"),
            );
        }
        edge
    }

    /// Moves a node's least cost into the constant, and forbids the labels that reach `limit`.
    pub(super) fn normalize(&mut self, node: usize, limit: f64) {
        let costs = &mut self.nodes[node].costs;
        let least = kernels::minimum(costs);
        let slack = limit - self.constant;
        self.constant += least;
        for cost in costs {
            *cost = if *cost < slack {
                *cost - least
            } else {
                FORBIDDEN
            };
        }
    }

    /// Drops the forbidden labels of the nodes that have many, and shrinks their edges. Returns those nodes.
    pub(super) fn compact(&mut self) -> Vec<u32> {
        let keep = |node: &Node| {
            let labels = 0..node.costs.len();
            let kept: Vec<usize> = labels
                .clone()
                .filter(|&p| node.costs[p] < FORBIDDEN)
                .collect();
            let worthwhile = !kept.is_empty() && 8 * kept.len() <= 7 * labels.len();
            if worthwhile { kept } else { labels.collect() }
        };
        let kept: Vec<Vec<usize>> = self.nodes.iter().map(keep).collect();
        for edge in self.edges.iter_mut().flatten() {
            let kept = edge.ends.map(|node| kept[node].as_slice());
            if (0..2).any(|end| kept[end].len() < edge.shifts[end].len()) {
                edge.matrix = Rc::new(edge.matrix.select(kept));
                edge.shifts =
                    [0, 1].map(|end| kept[end].iter().map(|&p| edge.shifts[end][p]).collect());
            }
        }
        let mut compacted = Vec::new();
        for (index, (node, kept)) in (0..).zip(self.nodes.iter_mut().zip(kept)) {
            if kept.len() < node.costs.len() {
                compacted.push(index);
                node.costs = kept.iter().map(|&p| node.costs[p]).collect();
                node.labels = kept.iter().map(|&p| node.labels[p]).collect();
            }
        }
        compacted
    }
}
