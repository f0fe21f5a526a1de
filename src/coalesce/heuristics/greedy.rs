//! Biased coloring: no merging, but each value takes its partners' color if it can.

use super::select::in_safe_order;
use super::{Context, Heuristic};
use crate::coalesce::{Coloring, Graph};

pub(crate) struct Greedy;

pub(crate) fn color(graph: &Graph) -> Option<Coloring> {
    in_safe_order(graph, |selection, node, free| {
        selection.favorite(&[node], free)
    })
}

impl Heuristic for Greedy {
    fn color(&self, graph: &Graph, _: &Context) -> Option<Coloring> {
        color(graph)
    }
}
