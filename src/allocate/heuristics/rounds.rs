//! Build, assign, spill, and build again: the loop around every allocator of whole ranges.

use super::palette::Palette;
use super::ranges::Ranges;
use super::spills::Spills;
use super::{by_weight, regions};
use crate::Result;
use crate::allocate::{Liveness, Register, Task, Value};
use crate::coalesce::Node;
use crate::coalesce::heuristics::greedy;
use itertools::Itertools;
use std::time::Instant;

/// How the rounds treat a range that cannot keep one register throughout.
#[derive(Clone, Copy, Default)]
pub(super) struct Policy {
    /// It may take a register that calls destroy, and is then saved around them.
    pub saves_around_calls: bool,
    /// It is first spilled only where it interferes, if that is cheaper.
    pub partial: bool,
    /// It goes to `assign` even if no register at all is open to it.
    pub assigns_all: bool,
    /// `assign` takes a share of the time left, so a long round says nothing about the next.
    pub divides_time: bool,
}

/// With less time left than for this many more rounds, the quickest assignment finishes the job.
const RESERVE_ROUNDS: u32 = 3;

/// The values to spill after a round that left some ranges without a register.
pub(super) fn victims(ranges: &Ranges, registers: &[Option<Register>]) -> Vec<Value> {
    let graph = &ranges.graph;
    let victim = |node: Node| {
        // Spill code must have a register, so a neighbor makes way, unless one is going already.
        let rivals = graph
            .neighbors(node)
            .iter()
            .filter(|&&other| ranges.ranges[other].value.is_some());
        let useful = |other: Node| {
            registers[other].is_none_or(|register| graph.allowed(node).contains(register))
        };
        let cheapest = rivals.min_by_key(|&&other| {
            (
                !useful(other),
                registers[other].is_some(),
                ranges.ranges[other].spill_cost,
            )
        });
        ranges.ranges[node]
            .value
            .or_else(|| ranges.ranges[*cheapest?].value)
    };
    graph
        .values()
        .filter(|&node| registers[node].is_none())
        .filter_map(victim)
        .collect()
}

/// Ends a task whose spill code alone cannot be given registers.
pub(super) fn give_up(task: &Task) {
    task.give_up("found none: an instruction needs more registers than are free");
}

/// Runs `assign` until it gives every range a register, and offers the result.
pub(super) fn allocate(
    task: &Task,
    policy: Policy,
    mut assign: impl for<'a> FnMut(&'a Ranges, &mut Palette<'a>),
) -> Result<()> {
    let function = task.function;
    let liveness = Liveness::new(function);
    let mut spills = Spills::new(function);
    let mut is_hurried = false;
    loop {
        let started = Instant::now();
        let ranges = Ranges::new(
            function,
            task.target,
            &liveness,
            &spills,
            policy.saves_around_calls,
        );
        let hopeless = ranges
            .graph
            .values()
            .filter(|&node| !policy.assigns_all && ranges.graph.allowed(node).is_empty());
        let mut losers: Vec<Value> = hopeless
            .filter_map(|node| ranges.ranges[node].value)
            .collect();
        let mut palette = Palette::new(task, &ranges);
        if losers.is_empty() {
            if is_hurried {
                task.say("near the time limit, the last rounds were those of `priority`");
                by_weight::assign(&ranges, &mut palette);
            } else {
                assign(&ranges, &mut palette);
            }
            losers = victims(&ranges, &palette.registers);
        }
        if losers.is_empty() {
            let registers: Option<Vec<Register>> = palette.registers.into_iter().collect();
            // Only spill code can be left, whose classes may need a better order than `assign` took.
            let registers = registers.or_else(|| greedy::color(&ranges.graph));
            if let Some(registers) = registers.filter(|found| ranges.graph.admits(found)) {
                task.offer(ranges.allocation(function, &spills, &registers))?;
            } else {
                give_up(task);
            }
            return Ok(());
        }
        let mut regions = match policy.partial {
            true => regions::choose(
                task,
                &liveness,
                (&ranges, &spills),
                &palette.registers,
                &losers,
            ),
            false => Default::default(),
        };
        for value in losers.into_iter().unique() {
            let region = regions.remove(&value);
            let extent = if region.is_some() { " in part" } else { "" };
            task.trace(|| format!("spill {}{extent}", function.values[value].name));
            spills.add(value, region);
        }
        let reserve = RESERVE_ROUNDS * started.elapsed();
        is_hurried |= !policy.divides_time && task.session.deadline.remaining() < reserve;
    }
}
