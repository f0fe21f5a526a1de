//! The select phase: a partial coloring that grows, and its completion to a legal one.

use super::merging::Merging;
use super::simplify::value_order;
use crate::coalesce::cliques::maximum_cardinality_order;
use crate::coalesce::{Color, ColorSet, Coloring, Cost, Graph, MAX_REGISTERS, Node};
use std::cmp::Reverse;

/// Colors for the registers and some of the values.
#[derive(Clone)]
pub(super) struct Selection<'a> {
    graph: &'a Graph,
    pub colors: Vec<Option<Color>>,
}

impl<'a> Selection<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut colors: Vec<_> = graph.colors().iter().map(Some).collect();
        colors.resize(graph.node_count(), None);
        Self { graph, colors }
    }

    /// The selection in which only the groups that were merged into registers have colors.
    pub fn precolored(merging: &Merging<'a>) -> Self {
        let mut selection = Self::new(merging.graph);
        for node in merging.graph.values() {
            selection.colors[node] = selection.colors[merging.root(node)]
                .filter(|_| merging.graph.is_register(merging.root(node)));
        }
        selection
    }

    /// The colors that no colored neighbor of the node has.
    pub fn free(&self, node: Node) -> ColorSet {
        let taken = self
            .graph
            .neighbors(node)
            .iter()
            .filter_map(|&other| self.colors[other]);
        self.graph.allowed(node) - taken.collect::<ColorSet>()
    }

    /// The colors that are free for all of these nodes.
    pub fn free_for_all(&self, nodes: &[Node]) -> ColorSet {
        (nodes.iter()).fold(self.graph.colors(), |free, &node| free & self.free(node))
    }

    /// The color of `choices` that keeps the most weight between `nodes` and their partners.
    ///
    /// Ties go to the color that the most weight of uncolored partners can still follow.
    pub fn favorite(&self, nodes: &[Node], choices: ColorSet) -> Option<Color> {
        self.favorite_given(nodes, choices, |partner| self.graph.allowed(partner))
    }

    /// The [`favorite`](Self::favorite), for a caller that knows the colors `open` to each partner.
    pub fn favorite_given(
        &self,
        nodes: &[Node],
        choices: ColorSet,
        open: impl Fn(Node) -> ColorSet,
    ) -> Option<Color> {
        if choices.len() < 2 {
            return choices.first();
        }
        let mut pull: [(Cost, Cost); MAX_REGISTERS] = [(0, 0); MAX_REGISTERS];
        for link in nodes.iter().flat_map(|&node| self.graph.links(node)) {
            match self.colors[link.to] {
                Some(color) => pull[color.index()].0 += link.weight,
                None => {
                    let shared = choices & open(link.to);
                    if shared != choices {
                        shared
                            .iter()
                            .for_each(|color| pull[color.index()].1 += link.weight);
                    }
                }
            }
        }
        choices
            .iter()
            .min_by_key(|color| Reverse(pull[color.index()]))
    }

    pub fn paint(&mut self, nodes: &[Node], color: Color) {
        nodes
            .iter()
            .for_each(|&node| self.colors[node] = Some(color));
    }

    /// Gives a group one color, the lowest or the [`favorite`](Self::favorite). False if none is free.
    pub fn select(&mut self, nodes: &[Node], biased: bool) -> bool {
        let free = self.free_for_all(nodes);
        let color = if biased {
            self.favorite(nodes, free)
        } else {
            free.first()
        };
        color.map(|color| self.paint(nodes, color)).is_some()
    }

    /// Selects for each group in turn, and finishes.
    pub fn of_groups(merging: &Merging<'a>, order: &[Node], biased: bool) -> Option<Coloring> {
        let members = merging.members();
        let mut selection = Self::precolored(merging);
        for &root in order {
            selection.select(&members[root], biased);
        }
        selection.finish()
    }

    /// Colors the values that are left, one by one. Where an allocator would spill, others make way.
    pub fn finish(mut self) -> Option<Coloring> {
        let graph = self.graph;
        let mut stuck = false;
        for node in graph.values() {
            stuck |= self.colors[node].is_none() && !self.select(&[node], true);
        }
        if !stuck {
            return self.colors.into_iter().collect();
        }
        let wished = &self.colors;
        in_safe_order(graph, |selection, node, free: ColorSet| {
            let wanted = graph
                .neighbors(node)
                .iter()
                .filter_map(|&other| wished[other]);
            let unwanted = free - wanted.collect::<ColorSet>();
            (wished[node].filter(|&wish| free.contains(wish)))
                .or_else(|| selection.favorite(&[node], unwanted))
                .or_else(|| selection.favorite(&[node], free))
        })
    }
}

/// Colors the values one by one, in an order that leaves each a color if we know of one.
pub(super) fn in_safe_order(
    graph: &Graph,
    choose: impl Fn(&Selection, Node, ColorSet) -> Option<Color>,
) -> Option<Coloring> {
    let attempt = |order: Vec<Node>| -> Option<Coloring> {
        let mut selection = Selection::new(graph);
        for node in order {
            selection.colors[node] = Some(choose(&selection, node, selection.free(node))?);
        }
        selection.colors.into_iter().collect()
    };
    attempt(value_order(graph)).or_else(|| attempt(maximum_cardinality_order(graph)))
}

/// A legal coloring near a fractional one, and equal to one that is integral and legal.
pub(crate) fn round(graph: &Graph, x: impl Fn(Node, Color) -> f64) -> Option<Coloring> {
    let likeliest = |node: Node, colors: ColorSet| -> ColorSet {
        let most = colors.iter().map(|c| x(node, c)).fold(0.0, f64::max);
        colors
            .iter()
            .filter(|&c| x(node, c) >= most - 1e-6)
            .collect()
    };
    let direct = graph
        .nodes()
        .map(|v| likeliest(v, graph.allowed(v)).single());
    let direct: Option<Coloring> = direct.collect();
    direct
        .filter(|coloring| graph.admits(coloring))
        .or_else(|| {
            in_safe_order(graph, |selection, v, free| {
                selection.favorite(&[v], likeliest(v, free))
            })
        })
}
