//! Pereira and Palsberg's method: color first, in maximum cardinality order, and coalesce afterwards.

use super::merging::{HUB, Merging};
use super::select::Selection;
use super::{Context, Heuristic};
use crate::coalesce::cliques::maximum_cardinality_order;
use crate::coalesce::{Color, ColorSet, Coloring, Graph, Node};

pub(crate) struct Chordal;

/// The colors that a group can take while every other group keeps its own.
fn free(merging: &Merging, colors: &[Color], root: Node) -> ColorSet {
    let neighbors = merging.neighbors(root);
    if neighbors.len() > HUB {
        return ColorSet::only(colors[root]);
    }
    merging.allowed(root) - neighbors.iter().map(|&other| colors[other]).collect()
}

impl Heuristic for Chordal {
    fn color(&self, graph: &Graph, _: &Context) -> Option<Coloring> {
        let mut merging = Merging::new(graph);
        let mut selection = Selection::precolored(&merging);
        for node in maximum_cardinality_order(graph) {
            selection.select(&[node], false);
        }
        // From here on only the colors of roots are kept up to date.
        let mut colors = selection.finish()?;
        merging.merge_where(|merging, u, v| {
            if colors[u] == colors[v] {
                return true;
            }
            let shared = free(merging, &colors, u) & free(merging, &colors, v);
            let present = [colors[u], colors[v]]
                .into_iter()
                .find(|&c| shared.contains(c));
            let color = present.or(shared.first());
            color
                .map(|color| (colors[u], colors[v]) = (color, color))
                .is_some()
        });
        Some(
            graph
                .nodes()
                .map(|node| colors[merging.root(node)])
                .collect(),
        )
    }
}
