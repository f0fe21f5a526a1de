//! Lueh and Gross's call-cost direction: caller-saved, callee-saved or memory, by what each costs.

use super::palette::Palette;
use super::ranges::Ranges;
use crate::allocate::{Registers, Task};
use crate::coalesce::Node;
use crate::core::Cost;
use itertools::Itertools;
use std::cmp::Reverse;

/// What a range pays around calls in a caller-saved register.
fn caller_cost(task: &Task, ranges: &Ranges, node: Node) -> Cost {
    let class = ranges.graph.allowed(node);
    ranges.ranges[node].call_cost(class - task.target.callee_saved)
}

/// Benefit-driven simplification: by node, what it loses in the worse kind of register, or in
/// memory if that is cheaper.
pub(super) fn benefits(task: &Task, ranges: &Ranges, palette: &Palette) -> Vec<Cost> {
    let key = |node: Node| {
        let spill_cost = ranges.ranges[node].spill_cost;
        let caller = spill_cost.saturating_sub(caller_cost(task, ranges, node));
        caller.abs_diff(spill_cost.saturating_sub(palette.save_cost))
    };
    ranges.graph.nodes().map(key).collect()
}

/// The preference decision: by node, whether it leaves the callee-saved registers to others.
///
/// At each call, the most frequent first, only as many ranges keep their claim as can be served.
pub(super) fn yielding(task: &Task, ranges: &Ranges, palette: &Palette) -> Vec<bool> {
    let (blocks, target) = (&task.function.blocks, task.target);
    let frequency = |at| blocks[task.function.block_of(at)].frequency;
    let mut yields = vec![false; ranges.graph.node_count()];
    let calls = ranges.crossings.chunk_by(|a, b| a.0 == b.0);
    for call in calls.sorted_by_cached_key(|call| Reverse(frequency(call[0].0))) {
        for &bank in &target.banks {
            let nodes = call.iter().filter_map(|crossing| ranges.nodes[crossing.1]);
            let claims = nodes
                .filter(|&node| !yields[node] && ranges.graph.allowed(node).is_subset(bank))
                .map(|node| (caller_cost(task, ranges, node), node))
                .filter(|claim| claim.0 > palette.save_cost)
                .sorted();
            let room = (bank & target.callee_saved & target.allocatable).len();
            claims
                .rev()
                .skip(room)
                .for_each(|claim| yields[claim.1] = true);
        }
    }
    yields
}

/// Storage-class analysis: takes away the registers that cost more than memory would.
///
/// All ranges in one callee-saved register share the cost of saving it. `optional` are those that
/// the function need not write.
pub(super) fn spill_where_cheaper(ranges: &Ranges, palette: &mut Palette, optional: Registers) {
    let mut users = vec![Vec::new(); ranges.graph.registers()];
    for node in ranges.graph.values() {
        let range = &ranges.ranges[node];
        match palette.registers[node] {
            Some(register) if range.call_cost(Registers::only(register)) > range.spill_cost => {
                palette.registers[node] = None
            }
            Some(register) => users[register].push(node),
            None => {}
        }
    }
    for nodes in optional.iter().map(|register| &users[register]) {
        let can_spill = nodes
            .iter()
            .all(|&node| ranges.ranges[node].value.is_some());
        if can_spill && ranges.spill_cost(nodes) < Some(palette.save_cost) {
            nodes
                .iter()
                .for_each(|&node| palette.registers[node] = None);
        }
    }
}
