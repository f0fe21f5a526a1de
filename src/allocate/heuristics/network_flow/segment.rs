//! The commodities, cut into one segment for each block, and the boundaries at which those meet.

use crate::allocate::surroundings::Surroundings;
use crate::allocate::{Function, Value};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

/// An instruction at which a value is live or written.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub at: usize,
    pub live_before: bool,
    pub live_after: bool,
}

/// A value's part of one block.
pub(super) struct Segment {
    pub value: Value,
    pub block: usize,
    pub points: Vec<Point>,
    /// The boundaries at the block's entry and exit, where the value is live there.
    pub ends: [Option<usize>; 2],
}

/// Sorted by value, and not yet connected.
pub(super) fn segments(function: &Function, around: &[Surroundings]) -> Vec<Segment> {
    let mut by_value: Vec<Vec<Segment>> = function.all_values().map(|_| Vec::new()).collect();
    for (index, block) in function.blocks.iter().enumerate() {
        for at in block.positions() {
            let is_live = |at: usize, value| around[at].live.iter().any(|pair| pair.0 == value);
            let results = function.instructions[at]
                .writes()
                .map(|operand| operand.value);
            let results = results
                .filter(|&value| !function.values[value].pinned)
                .collect_vec();
            let others = around[at]
                .live
                .iter()
                .filter(|pair| !results.contains(&pair.0));
            let written = results
                .iter()
                .map(|&value| (value, is_live(at, value), is_live(at + 1, value)));
            for (value, live_before, live_after) in others
                .map(|&(value, survives)| (value, true, survives))
                .chain(written)
            {
                let point = Point {
                    at,
                    live_before,
                    live_after,
                };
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
