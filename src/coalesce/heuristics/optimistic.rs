//! Park and Moon's optimistic coalescing: merge aggressively, and split a group that finds no color.
//!
//! The most valuable subset of its nodes that can share a color gets it. As published, the other
//! nodes are colored last, one by one. Tuning also tries to keep them merged, in two orders of groups.

use super::merging::Merging;
use super::pieces::Splitter;
use super::select::Selection;
use super::simplify::group_order;
use super::{Context, Heuristic};
use crate::coalesce::{Color, ColorSet, Coloring, Cost, Graph, Node};
use crate::core::Options;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) struct Optimistic {
    tuned: bool,
}

impl Optimistic {
    pub fn new(options: &mut Options) -> Self {
        Self {
            tuned: options.switch("tuned", false),
        }
    }
}

/// The color for which the nodes that can take it keep the most weight, and those nodes.
pub(crate) fn best_subset(
    graph: &Graph,
    splitter: &mut Splitter,
    colors: &[Option<Color>],
    free: impl Fn(Node) -> ColorSet,
    nodes: &[Node],
) -> Option<(Color, Vec<Node>)> {
    let free: Vec<_> = nodes.iter().map(|&node| free(node)).collect();
    let subset = |color: Color| {
        let able = nodes
            .iter()
            .zip(&free)
            .filter(|(_, free)| free.contains(color));
        let subset: Vec<Node> = able.map(|(&node, _)| node).collect();
        let links = subset.iter().flat_map(|&node| graph.links(node));
        let outer = links.filter(|link| colors[link.to] == Some(color));
        let outer: Cost = outer.map(|link| link.weight).sum();
        let inner: Cost = splitter.pieces(&subset).iter().map(|piece| piece.0).sum();
        (!subset.is_empty()).then_some((inner + outer, color, subset))
    };
    let subsets = graph.colors().iter().filter_map(subset);
    let best = subsets.min_by_key(|(weight, _, subset)| Reverse((*weight, subset.len())));
    best.map(|(_, color, subset)| (color, subset))
}

/// The order in which the groups choose colors, and what becomes of the rest of a split group.
#[derive(Clone, Copy, PartialEq)]
enum Schedule {
    /// The stack's order. The rest falls apart, and goes last.
    Published,
    /// The stack's order, which keeps most groups whole. The rest goes next.
    Stack,
    /// Heaviest first, which suits graphs where many groups must split. The rest competes again.
    Weight,
}

fn select(merging: &Merging, schedule: Schedule) -> Option<Coloring> {
    let (graph, members) = (merging.graph, merging.members());
    let tuned = schedule != Schedule::Published;
    let mut selection = Selection::precolored(merging);
    let mut splitter = Splitter::new(graph);
    // Entries are (rank, (weight, nodes)). Where all ranks are 0, the weight decides.
    let mut queue = BinaryHeap::new();
    if schedule == Schedule::Weight {
        let pieces = merging
            .groups()
            .flat_map(|root| splitter.pieces(&members[root]));
        queue.extend(pieces.map(|piece| (0, piece)));
    } else {
        let stack = group_order(merging).into_iter().rev();
        queue.extend(stack.map(|root| (0, members[root].clone())).enumerate());
    }
    while let Some((rank, (_, mut group))) = queue.pop() {
        if selection.select(&group, tuned) {
            continue;
        }
        let free = |node| selection.free(node);
        let Some((color, subset)) =
            best_subset(graph, &mut splitter, &selection.colors, free, &group)
        else {
            continue;
        };
        selection.paint(&subset, color);
        if tuned {
            group.retain(|&node| selection.colors[node].is_none());
            queue.extend(splitter.pieces(&group).into_iter().map(|rest| (rank, rest)));
        }
    }
    selection.finish()
}

pub(super) fn color(graph: &Graph, tuned: bool) -> Option<Coloring> {
    let merging = Merging::aggressive(graph);
    let schedules: &[Schedule] = match tuned {
        true => &[Schedule::Published, Schedule::Stack, Schedule::Weight],
        false => &[Schedule::Published],
    };
    let colorings = schedules
        .iter()
        .filter_map(|&schedule| select(&merging, schedule));
    colorings.min_by_key(|coloring| graph.cost(coloring))
}

impl Heuristic for Optimistic {
    fn color(&self, graph: &Graph, _: &Context) -> Option<Coloring> {
        color(graph, self.tuned)
    }
}
