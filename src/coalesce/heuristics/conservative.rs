//! Conservative coalescing: one pass that merges what Briggs's or George's test accepts.

use super::merging::Merging;
use super::select::Selection;
use super::simplify::group_order;
use super::{Context, Heuristic};
use crate::coalesce::{Coloring, Graph, Node};
use crate::core::Options;

pub(crate) struct Conservative {
    /// Whether a group takes a color of its partners where it can.
    bias: bool,
}

impl Conservative {
    pub fn new(options: &mut Options) -> Self {
        Self {
            bias: options.switch("bias", false),
        }
    }
}

/// Merges the affinities that pass `test`, heaviest first, then simplifies and selects.
pub(super) fn color_with(
    graph: &Graph,
    context: &Context,
    bias: bool,
    mut test: impl FnMut(&Merging, Node, Node) -> bool,
) -> Option<Coloring> {
    let deadline = context.cutoff(0.8);
    let mut merging = Merging::new(graph);
    merging.merge_where(|merging, u, v| !deadline.passed() && test(merging, u, v));
    Selection::of_groups(&merging, &group_order(&merging), bias)
}

impl Heuristic for Conservative {
    fn color(&self, graph: &Graph, context: &Context) -> Option<Coloring> {
        color_with(graph, context, self.bias, |merging, u, v| {
            merging.is_conservative(u, v, true)
        })
    }
}
