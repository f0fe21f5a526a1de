//! Hack and Goos's recoloring: improve a legal coloring, one chunk of affine values at a time.
//!
//! The heaviest chunk tries each color. The heaviest connected fragment that reaches one color keeps
//! it for good, and the rest of the chunk returns to the queue.

use super::merging::Merging;
use super::moves::Moves;
use super::pieces::{Piece, Splitter};
use super::{Context, Heuristic, greedy};
use crate::Deadline;
use crate::coalesce::{Color, Coloring, Cost, Graph, MAX_REGISTERS, Node};
use itertools::Itertools;
use std::collections::BinaryHeap;

/// How much a chunk's order of colors heeds what its neighbors need, against its own constraints.
const COURTESY: f64 = 0.1;

pub(crate) struct Recolor;

struct Recoloring<'a> {
    graph: &'a Graph,
    moves: Moves<'a>,
    splitter: Splitter<'a>,
    chunks: BinaryHeap<Piece>,
}

/// For each color, the mean over `nodes` of how much they need it: the fewer they have, the more.
fn need(graph: &Graph, nodes: impl Iterator<Item = Node>) -> [f64; MAX_REGISTERS] {
    let (mut sums, mut count) = ([0.0; MAX_REGISTERS], 0);
    for allowed in nodes.map(|node| graph.allowed(node)) {
        count += 1;
        // A value that may have any color adds the same to all, so it is left out.
        if allowed != graph.colors() {
            let scarcity = (1 + graph.registers() - allowed.len()) as f64;
            allowed.iter().for_each(|c| sums[c.index()] += scarcity);
        }
    }
    sums.map(|sum| sum / f64::from(count.max(1)))
}

/// The weight of the affinities between `nodes` and the register of this color.
fn pull(graph: &Graph, nodes: &[Node], color: Color) -> Cost {
    let edges = nodes
        .iter()
        .filter_map(|&v| graph.edge_between(v, color.register()));
    edges.map(|edge| graph.affinities()[edge].weight).sum()
}

impl Recoloring<'_> {
    /// Queues the pieces of `nodes` that have any weight to keep.
    fn enqueue(&mut self, nodes: &[Node]) {
        for (inner, piece) in self.splitter.pieces(nodes) {
            let pulls = self
                .graph
                .colors()
                .iter()
                .map(|c| pull(self.graph, &piece, c));
            let weight = inner + pulls.max().unwrap_or(0);
            self.chunks.extend((weight > 0).then_some((weight, piece)));
        }
    }

    /// The colors, best liked first.
    fn colors_for(&self, chunk: &[Node]) -> Vec<Color> {
        let graph = self.graph;
        let neighbors = chunk.iter().flat_map(|&v| graph.neighbors(v)).copied();
        let theirs = need(graph, neighbors.filter(|&v| !self.moves.is_held(v)));
        let own = need(graph, chunk.iter().copied());
        let liking = |c: &Color| (1.0 - COURTESY) * own[c.index()] - COURTESY * theirs[c.index()];
        let mut colors = graph.colors().iter().collect_vec();
        colors.sort_by(|a, b| liking(b).total_cmp(&liking(a)));
        colors.sort_by_cached_key(|&color| std::cmp::Reverse(pull(graph, chunk, color)));
        colors
    }

    /// Tentatively brings as many of `nodes` as it can to a color, and returns those.
    fn bring(&mut self, nodes: &[Node], color: Color) -> Vec<Node> {
        let nodes = nodes.iter().copied();
        nodes
            .filter(|&node| self.moves.bring(node, color))
            .collect()
    }

    /// The heaviest connected part of a chunk that can have one color, and that color.
    fn best_fragment(&mut self, chunk: &[Node]) -> Option<(Color, Vec<Node>)> {
        let mut best: Option<(Cost, Color, Vec<Node>)> = None;
        for color in self.colors_for(chunk) {
            let brought = self.bring(chunk, color);
            self.moves.roll_back();
            for (inner, fragment) in self.splitter.pieces(&brought) {
                let weight = inner + pull(self.graph, &fragment, color);
                if best.as_ref().is_none_or(|best| weight > best.0) {
                    best = Some((weight, color, fragment));
                }
            }
            if brought.len() == chunk.len() {
                break;
            }
        }
        let (weight, color, fragment) = best?;
        (weight > 0).then_some((color, fragment))
    }

    fn settle(&mut self, mut chunk: Vec<Node>) {
        if let Some((color, fragment)) = self.best_fragment(&chunk) {
            // The same moves as in the trial, so the whole fragment is sure to arrive.
            self.bring(&chunk, color);
            self.moves.commit(&fragment);
            chunk.retain(|&node| !self.moves.is_held(node));
            self.enqueue(&chunk);
        }
    }
}

/// A legal coloring that costs no more than the given legal one.
pub(super) fn improve(graph: &Graph, coloring: Coloring, deadline: Deadline) -> Coloring {
    let mut recoloring = Recoloring {
        graph,
        moves: Moves::new(graph, coloring.clone()),
        splitter: Splitter::new(graph),
        chunks: BinaryHeap::new(),
    };
    for group in Merging::aggressive(graph).members() {
        recoloring.enqueue(&group);
    }
    while let Some((_, chunk)) = recoloring.chunks.pop().filter(|_| !deadline.passed()) {
        recoloring.settle(chunk);
    }
    std::cmp::min_by_key(coloring, recoloring.moves.colors, |colors| {
        graph.cost(colors)
    })
}

impl Heuristic for Recolor {
    fn color(&self, graph: &Graph, context: &Context) -> Option<Coloring> {
        let start = greedy::color(graph)?;
        Some(improve(graph, start, context.cutoff(0.9)))
    }
}
