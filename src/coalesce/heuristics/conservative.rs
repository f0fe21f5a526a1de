//! Conservative coalescing: one pass that merges what Briggs's or George's test accepts.

use super::merging::Merging;
use super::select::{BIAS, Selection};
use super::simplify::group_order;
use super::{Context, Heuristic};
use crate::coalesce::{Coloring, Graph, Node};

pub(super) struct Conservative;

/// Merges the affinities that pass `test`, heaviest first, then simplifies and selects.
pub(super) fn color_with(
    graph: &Graph,
    context: &Context,
    mut test: impl FnMut(&Merging, Node, Node) -> bool,
) -> Option<Coloring> {
    let deadline = context.cutoff(0.8);
    let mut merging = Merging::new(graph);
    merging.merge_where(|merging, u, v| !deadline.passed() && test(merging, u, v));
    Selection::of_groups(
        &merging,
        &group_order(&merging),
        context.chose("bias", "on"),
    )
}

impl Heuristic for Conservative {
    fn color(&self, graph: &Graph, context: &Context) -> Option<Coloring> {
        color_with(graph, context, |merging, u, v| {
            merging.is_conservative(u, v, true)
        })
    }

    fn options(&self) -> &'static [(&'static str, &'static [&'static str])] {
        &[BIAS]
    }
}
