//! The colorings that exact methods start from.

use super::{greedy, optimistic};
use crate::coalesce::parts::Part;

/// Gives a part a first coloring at once.
pub(crate) fn fall_back(part: &Part) {
    greedy::color(&part.graph).map(|coloring| part.offer(coloring));
}

/// Gives a part a coloring that is good enough to start a solver from.
pub(crate) fn warm_start(part: &Part) {
    optimistic::color(&part.graph, true).map(|coloring| part.offer(coloring));
}
