//! The commodities, cut into one segment for each block, and the boundaries at which those meet.

use crate::allocate::ir::surroundings::Surroundings;
use crate::allocate::{Function, Value};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

/// An instruction at which a value is live or written.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub at: usize,
    pub live_before: bool,
    pub live_after: bool,
}

/// The two ends of a segment, as indices.
pub(super) const ENTRY: usize = 0;
pub(super) const EXIT: usize = 1;

/// A value's part of one block.
pub(super) struct Segment {
    pub value: Value,
    pub block: usize,
    pub points: Vec<Visit>,
    /// The boundaries at the block's entry and exit, where the value is live there.
    pub ends: [Option<usize>; 2],
}

/// Sorted by value, and not yet connected.
pub(super) fn segments(function: &Function, around: &[Surroundings]) -> Vec<Segment> {
    let mut by_value: Vec<Vec<Segment>> = function.all_values().map(|_| Vec::new()).collect();
    for (index, block) in function.blocks.iter().enumerate() {
        for at in block.positions() {
            let is_live = |at: usize, value| around[at].is_live(value);
            let results = function.instructions[at]
                .writes()
                .map(|operand| operand.value);
            let results = results
                .filter(|&value| !function.values[value].pinned)
                .collect_vec();
            let others = around[at]
                .live
                .iter()
                .filter(|live| !results.contains(&live.value));
            let through = others.map(|live| {
                let visit = Visit {
                    at,
                    live_before: true,
                    live_after: live.survives,
                };
                (live.value, visit)
            });
            let written = results.iter().map(|&value| {
                let visit = Visit {
                    at,
                    live_before: is_live(at, value),
                    live_after: is_live(at + 1, value),
                };
                (value, visit)
            });
            for (value, point) in through.chain(written) {
                match by_value[value]
                    .last_mut()
                    .filter(|last| last.block == index)
                {
                    Some(segment) => segment.points.push(point),
                    None => by_value[value].push(Segment {
                        value,
                        block: index,
                        points: vec![point],
                        ends: [None; 2],
                    }),
                }
            }
        }
    }
    by_value.into_iter().flatten().collect()
}

/// Sets the ends of the segments, and returns those that meet at each boundary.
pub(super) fn connect(function: &Function, segments: &mut [Segment]) -> Vec<Vec<(usize, usize)>> {
    let mut sides = UnionFind::new(2 * function.blocks.len());
    for (index, block) in function.blocks.iter().enumerate() {
        for &next in &block.successors {
            sides.union(2 * index + 1, 2 * next);
        }
    }
    let (mut boundaries, mut numbers) = (Vec::<Vec<_>>::new(), rustc_hash::FxHashMap::default());
    for (index, segment) in segments.iter_mut().enumerate() {
        let is_live = [
            segment.points[0].live_before,
            segment.points[segment.points.len() - 1].live_after,
        ];
        for end in (0..2).filter(|&end| is_live[end]) {
            let key = (segment.value, sides.find_mut(2 * segment.block + end));
            let boundary = *numbers.entry(key).or_insert(boundaries.len());
            boundaries.resize(boundaries.len().max(boundary + 1), Vec::new());
            boundaries[boundary].push((index, end));
            segment.ends[end] = Some(boundary);
        }
    }
    boundaries
}
