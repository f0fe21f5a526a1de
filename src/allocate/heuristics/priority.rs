//! Priority-based allocation, as in LLVM's basic allocator: the heaviest range chooses first.

use super::palette::Palette;
use super::ranges::Ranges;
use super::rounds::{self, Policy};
use crate::allocate::Task;
use crate::allocate::method::Allocator;
use crate::coalesce::Node;
use crate::spelling::Spelling;
use crate::{Registry, Result};
use itertools::Itertools;
use std::cmp::Reverse;
use std::sync::Arc;

/// Added to each length, in instructions, so that short ranges are ranked by their cost alone.
const LENGTH_BIAS: usize = 25;

struct Priority;

pub(in crate::allocate) fn configure(
    _: &Registry,
    spelling: &Spelling,
) -> Result<Arc<dyn Allocator>> {
    spelling.allow_only(&[])?;
    Ok(Arc::new(Priority))
}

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

impl Allocator for Priority {
    fn allocate(&self, task: &Task) -> Result<()> {
        rounds::allocate(task, Policy::default(), |ranges, palette| {
            assign(ranges, palette)
        })
    }
}
