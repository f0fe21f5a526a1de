//! George and Appel's iterated coalescing.
//!
//! Simplify, coalesce, freeze and potential spill take turns, in that order of preference. The
//! heaviest affinity is tried first, and the group with the least weight at stake is frozen first.

use super::merging::Merging;
use super::select::Selection;
use super::simplify::group_order;
use super::{Context, Heuristic};
use crate::coalesce::{Coloring, Cost, Edge, Graph, Node};
use crate::core::Options;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) struct Iterated {
    /// Whether a group takes a color of its partners where it can.
    bias: bool,
    /// Whether George's test is tried between two values too.
    george_everywhere: bool,
}

impl Iterated {
    pub fn new(options: &mut Options) -> Self {
        Self {
            bias: options.switch("bias", false),
            george_everywhere: options.choice("george", &[("registers", false), ("all", true)]),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Move {
    /// In the queue, to be tested.
    Ready,
    /// Failed its test, and waits for a degree to drop.
    Waiting,
    /// Coalesced, constrained or frozen.
    Closed,
}

struct Worklists<'a> {
    merging: Merging<'a>,
    george_for_all: bool,
    moves: Vec<Move>,
    ready: BinaryHeap<(Cost, Reverse<Edge>)>,
    /// By root: its moves, closed ones among them; those that wait; and the weight of the open ones.
    moves_of: Vec<SmallVec<[Edge; 4]>>,
    waiting_at: Vec<SmallVec<[Edge; 4]>>,
    stake: Vec<Cost>,
    /// Groups of low degree by their stake, so those with none, which simplify, come first.
    /// An entry is stale if the group has changed since.
    low: BinaryHeap<Reverse<(Cost, Cost, Node)>>,
    /// By root. Of two groups with equal stakes, the one with less of this is removed first.
    benefits: Vec<Cost>,
    gone: Vec<bool>,
    stack: Vec<Removal>,
}

/// A group on the stack.
#[derive(Clone, Copy)]
pub(crate) struct Removal {
    pub root: Node,
    /// Whether it had a low degree, and so is sure of a color.
    pub is_safe: bool,
}

impl<'a> Worklists<'a> {
    fn new(merging: Merging<'a>, george_for_all: bool, benefits: Vec<Cost>) -> Self {
        let graph = merging.graph;
        let count = graph.node_count();
        let gone = graph
            .nodes()
            .map(|v| graph.is_register(v) || merging.root(v) != v)
            .collect();
        let mut lists = Self {
            merging,
            george_for_all,
            moves: vec![Move::Ready; graph.affinities().len()],
            ready: graph
                .edges()
                .map(|(e, affinity)| (affinity.weight, Reverse(e)))
                .collect(),
            moves_of: vec![SmallVec::new(); count],
            waiting_at: vec![SmallVec::new(); count],
            stake: vec![0; count],
            low: BinaryHeap::new(),
            benefits,
            gone,
            stack: Vec::new(),
        };
        for (e, affinity) in graph.edges() {
            for end in <[Node; 2]>::from(lists.merging.ends(&affinity)) {
                lists.moves_of[end].push(e);
                lists.stake[end] += affinity.weight;
            }
        }
        graph.values().for_each(|node| lists.file(node));
        lists
    }

    fn file(&mut self, root: Node) {
        if !self.gone[root] && !self.merging.is_significant(root) {
            self.low
                .push(Reverse((self.stake[root], self.benefits[root], root)));
        }
    }

    /// The group of low degree with the least at stake.
    fn lowest(&mut self) -> Option<Node> {
        while let Some(&Reverse((stake, _, root))) = self.low.peek() {
            if !self.gone[root] && stake == self.stake[root] && !self.merging.is_significant(root) {
                return Some(root);
            }
            self.low.pop();
        }
        None
    }

    fn close(&mut self, e: Edge) {
        if std::mem::replace(&mut self.moves[e], Move::Closed) != Move::Closed {
            let affinity = self.merging.graph.affinities()[e];
            for end in <[Node; 2]>::from(self.merging.ends(&affinity)) {
                self.stake[end] -= affinity.weight;
                self.file(end);
            }
        }
    }

    fn enable_moves(&mut self, root: Node) {
        for e in std::mem::take(&mut self.waiting_at[root]) {
            if self.moves[e] == Move::Waiting {
                self.moves[e] = Move::Ready;
                self.ready
                    .push((self.merging.graph.affinities()[e].weight, Reverse(e)));
            }
        }
    }

    /// Makes a change that can lower the degrees of `root`'s neighbors, and wakes what waits on them.
    fn around<T>(&mut self, root: Node, change: impl FnOnce(&mut Merging) -> T) -> T {
        let neighbors = self.merging.neighbors(root).iter().copied();
        let registers = self.merging.graph.registers();
        let on_the_edge: SmallVec<[Node; 16]> = neighbors
            .filter(|&n| match self.merging.by_class {
                true => self.merging.is_significant(n),
                false => self.merging.degree(n) == registers,
            })
            .collect();
        let result = change(&mut self.merging);
        for node in on_the_edge {
            if !self.merging.is_significant(node) {
                self.file(node);
                self.enable_moves(node);
                for neighbor in
                    SmallVec::<[Node; 32]>::from_iter(self.merging.neighbors(node).iter().copied())
                {
                    // Under more pressure the tests seldom pass, and a hub would repeat them all.
                    if self.merging.pressure(neighbor) <= 2 * registers {
                        self.enable_moves(neighbor);
                    }
                }
            }
        }
        result
    }

    /// Freezes a group's moves, and pushes it on the stack.
    fn push(&mut self, root: Node) {
        self.gone[root] = true;
        for e in std::mem::take(&mut self.moves_of[root]) {
            self.close(e);
        }
        let is_safe = !self.merging.is_significant(root);
        self.around(root, |merging| merging.remove(root));
        self.stack.push(Removal { root, is_safe });
    }

    fn coalesce(&mut self, e: Edge) {
        let (u, v) = self.merging.ends(&self.merging.graph.affinities()[e]);
        if !self.merging.can_merge(u, v) {
            self.close(e);
        } else if self.merging.is_conservative(u, v, self.george_for_all) {
            self.close(e);
            self.combine(u, v);
        } else {
            self.moves[e] = Move::Waiting;
            self.waiting_at[u].push(e);
            self.waiting_at[v].push(e);
        }
    }

    fn combine(&mut self, u: Node, v: Node) {
        // Only shared neighbors lose degree, so the smaller group has them all.
        let (_, smaller) = self.merging.larger_first(u, v);
        let root = self.around(smaller, |merging| merging.merge(u, v));
        let other = if root == u { v } else { u };
        self.gone[other] = true;
        self.stake[root] += self.stake[other];
        self.benefits[root] += self.benefits[other];
        let mut moves = std::mem::take(&mut self.moves_of[other]);
        if moves.len() > self.moves_of[root].len() {
            std::mem::swap(&mut moves, &mut self.moves_of[root]);
        }
        self.moves_of[root].extend(moves);
        self.enable_moves(other);
        self.file(root);
    }

    fn run(
        &mut self,
        is_over: impl Fn() -> bool,
        mut spill_candidate: impl FnMut(&Merging) -> Option<Node>,
    ) {
        while !is_over() {
            let lowest = self.lowest();
            if let Some(root) = lowest.filter(|&root| self.stake[root] == 0) {
                self.push(root);
            } else if let Some((_, Reverse(e))) = self.ready.pop() {
                if self.moves[e] == Move::Ready {
                    self.coalesce(e);
                }
            } else if let Some(root) = lowest.or_else(|| spill_candidate(&self.merging)) {
                if !self.gone[root] {
                    self.push(root);
                }
            } else {
                return;
            }
        }
    }
}

/// The groups, and the order of their removal, for an allocator with spill costs of its own.
///
/// `spill_candidate` names each group in turn; those that have left the graph are skipped.
/// Where there is a choice, nodes with greater `benefits` leave later, and so are colored earlier.
pub(crate) fn simplify<'a>(
    merging: Merging<'a>,
    benefits: Vec<Cost>,
    spill_candidate: impl FnMut(&Merging) -> Option<Node>,
) -> (Merging<'a>, Vec<Removal>) {
    let mut lists = Worklists::new(merging, true, benefits);
    lists.run(|| false, spill_candidate);
    (lists.merging, lists.stack)
}

impl Heuristic for Iterated {
    fn color(&self, graph: &Graph, context: &Context) -> Option<Coloring> {
        let deadline = context.cutoff(0.8);
        let benefits = vec![0; graph.node_count()];
        let mut lists = Worklists::new(Merging::new(graph), self.george_everywhere, benefits);
        let mut candidates: Vec<Node> = lists.merging.groups().collect();
        candidates.sort_by_key(|&root| {
            (
                lists.merging.allowed(root).len(),
                Reverse(lists.stake[root]),
            )
        });
        lists.run(|| deadline.passed(), |_| candidates.pop());
        // Groups are left only if time ran out.
        let mut order = Vec::new();
        if lists.gone.contains(&false) {
            order = group_order(&lists.merging);
            order.retain(|&root| !lists.gone[root]);
        }
        order.extend(lists.stack.iter().rev().map(|removal| removal.root));
        Selection::of_groups(&lists.merging, &order, self.bias)
    }
}
