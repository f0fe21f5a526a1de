//! Poletto and Sarkar's linear scan: one interval without holes for each range, in order of start.

use super::palette::Palette;
use super::ranges::Ranges;
use super::rounds::{self, Policy};
use crate::Result;
use crate::allocate::{Allocator, Register, Task};
use crate::coalesce::Node;
use itertools::Itertools;

pub(in crate::allocate) struct LinearScan;

fn scan(ranges: &Ranges, palette: &mut Palette) {
    let graph = &ranges.graph;
    let (start, end) = (
        |node: Node| ranges.ranges[node].extent.0,
        |node: Node| ranges.ranges[node].extent.1,
    );
    let is_spillable = |node: Node| ranges.ranges[node].value.is_some();
    // By register: the interval that took it last.
    let mut holders: Vec<Option<Node>> = vec![None; graph.registers()];
    for node in graph
        .values()
        .sorted_by_key(|&node| (start(node), graph.allowed(node).len()))
    {
        let active =
            |register: Register| holders[register].filter(|&holder| end(holder) >= start(node));
        let allowed = graph.allowed(node).iter();
        let free = allowed
            .clone()
            .filter(|&register| active(register).is_none());
        let register = palette.cheapest(&[node], free.collect()).or_else(|| {
            // The interval that ends last is spilled.
            let rivals = allowed.filter_map(|register| Some((active(register)?, register)));
            let (rival, register) = rivals
                .filter(|pair| is_spillable(pair.0))
                .max_by_key(|pair| end(pair.0))?;
            let loses = !is_spillable(node) || end(rival) > end(node);
            loses
                .then(|| palette.registers[rival] = None)
                .map(|()| register)
        });
        if let Some(register) = register {
            palette.assign(&[node], register);
            holders[register] = Some(node);
        }
    }
}

impl Allocator for LinearScan {
    fn allocate(&self, task: &Task) -> Result<()> {
        rounds::allocate(task, Policy::default(), scan)
    }
}
