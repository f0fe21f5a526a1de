//! The quickest assignment: the heaviest range chooses first.

use super::palette::Palette;
use super::ranges::Ranges;
use crate::coalesce::Node;
use itertools::Itertools;
use std::cmp::Reverse;

/// Added to each length, in instructions, so that short ranges are ranked by their cost alone.
const LENGTH_BIAS: usize = 25;

/// The spill cost for each instruction that the range spans. Spill code is the heaviest.
fn weight(ranges: &Ranges, node: Node) -> f64 {
    let range = &ranges.ranges[node];
    let length = range.extent.1.saturating_sub(range.extent.0) / 2 + LENGTH_BIAS;
    range
        .value
        .map_or(f64::INFINITY, |_| range.spill_cost as f64 / length as f64)
}

/// One round: each range in turn takes a free register, if there is one.
pub(super) fn assign(ranges: &Ranges, palette: &mut Palette) {
    let rank = |&node: &Node| {
        (
            Reverse(weight(ranges, node).to_bits()),
            ranges.graph.allowed(node).len(),
        )
    };
    for node in ranges.graph.values().sorted_by_cached_key(rank) {
        palette.select(&[node]);
    }
}
