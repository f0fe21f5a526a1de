//! Chaitin's aggressive coalescing: merge every affinity whose ends do not interfere.

use super::merging::Merging;
use super::select::Selection;
use super::simplify::group_order;
use super::{Context, Heuristic};
use crate::coalesce::{Coloring, Graph};

pub(crate) struct Aggressive;

impl Heuristic for Aggressive {
    fn color(&self, graph: &Graph, _: &Context) -> Option<Coloring> {
        let merging = Merging::aggressive(graph);
        Selection::of_groups(&merging, &group_order(&merging), false)
    }
}
