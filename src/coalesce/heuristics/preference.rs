//! Koseki, Komatsu and Nakatani's preference-directed coloring, with affinities as the preferences.
//!
//! Of the values that the precedence graph lets go next, the one whose choice of color matters most
//! chooses first.

use super::precedence::{Chooser, Precedence};
use super::select::Selection;
use super::simplify::value_order;
use super::{Context, Heuristic};
use crate::coalesce::{Color, ColorSet, Coloring, Cost, Graph, Node};
use smallvec::SmallVec;

pub(crate) struct Preference;

/// What the colored nodes leave to each value, and what they ask of it.
struct Preferences<'a> {
    graph: &'a Graph,
    selection: Selection<'a>,
    free: Vec<ColorSet>,
    /// The weight of a value's affinities to each color that its partners have.
    strengths: Vec<SmallVec<[(Color, Cost); 2]>>,
}

impl<'a> Preferences<'a> {
    fn new(graph: &'a Graph) -> Self {
        let mut preferences = Self {
            graph,
            selection: Selection::new(graph),
            free: graph.nodes().map(|node| graph.allowed(node)).collect(),
            strengths: vec![SmallVec::new(); graph.node_count()],
        };
        for color in graph.colors().iter() {
            preferences.note(color.register(), color);
        }
        preferences
    }

    fn note(&mut self, node: Node, color: Color) {
        for &neighbor in self.graph.neighbors(node) {
            self.free[neighbor].remove(color);
        }
        for link in self.graph.links(node) {
            let strengths = &mut self.strengths[link.to];
            match strengths.iter_mut().find(|entry| entry.0 == color) {
                Some(entry) => entry.1 += link.weight,
                None => strengths.push((color, link.weight)),
            }
        }
    }
}

impl Chooser for Preferences<'_> {
    /// The weight between a value's best free color and its worst. With no choice it loses nothing
    /// by going first, and its partners learn its color.
    fn urgency(&self, node: Node) -> Cost {
        let free = self.free[node];
        if free.len() < 2 {
            return Cost::MAX;
        }
        let open = self.strengths[node]
            .iter()
            .filter(|entry| free.contains(entry.0));
        let weights = open.map(|entry| entry.1);
        let worst = weights
            .clone()
            .min()
            .filter(|_| weights.clone().count() == free.len());
        weights.max().unwrap_or(0) - worst.unwrap_or(0)
    }

    fn choose(&mut self, node: Node, touched: &mut Vec<Node>) {
        let free = &self.free;
        if let Some(color) = self
            .selection
            .favorite_given(&[node], free[node], |v| free[v])
        {
            self.selection.paint(&[node], color);
            self.note(node, color);
        }
        touched.extend(self.graph.neighbors(node));
        touched.extend(self.graph.links(node).iter().map(|link| link.to));
    }
}

impl Heuristic for Preference {
    fn color(&self, graph: &Graph, _: &Context) -> Option<Coloring> {
        let mut preferences = Preferences::new(graph);
        Precedence::new(graph, &value_order(graph)).select(graph, &mut preferences);
        preferences.selection.finish()
    }
}
