//! The jump of a block that would vanish if it were idle.
//!
//! The jump is at least each piece of work. The LP would spread one move over several pieces, so
//! each value that the block names is also compared from the block's start to its end.

use super::builder::Builder;
use super::state::{Phase, State};
use crate::allocate::{LiveSet, Value};
use itertools::Itertools;

impl Builder<'_> {
    /// The value at the start of the block at hand whose register this one has at the end, if the
    /// block is idle. There is none if it is defined there.
    fn ancestor(&self, mut value: Value) -> Option<Value> {
        let function = self.vars.function;
        let positions = function.blocks[self.block].positions();
        for instruction in function.instructions[positions].iter().rev() {
            if instruction.writes().any(|result| result.value == value) {
                value = instruction.is_copy.then(|| instruction.operands[1].value)?;
            }
        }
        Some(value)
    }

    /// Ends the block at hand, out of which these values are live.
    pub fn add_jump(&mut self, live: &LiveSet) {
        let (function, cost) = (self.vars.function, self.vars.costs.jump(self.block));
        if cost == 0 {
            return;
        }
        let positions = function.blocks[self.block].positions();
        let entries = self.vars.changes[positions.start][Phase::Entry as usize].clone();
        let operands = function.instructions[positions]
            .iter()
            .flat_map(|each| &each.operands);
        let named = operands.map(|operand| operand.value).unique();
        let mut links = Vec::new();
        for value in named.filter(|&value| live.contains(value) && !function.values[value].pinned) {
            let (last, states) = (self.cursors[value].state, &self.vars.states);
            let end: &State = &states[last];
            let Some(ancestor) = self.ancestor(value) else {
                self.work.push(end.made.map_or(end.y(), Into::into));
                continue;
            };
            if let Some(first) = entries.iter().find(|entry| entry.value == ancestor) {
                let start = &states[first.state];
                self.work
                    .extend(end.classes().map(|class| end.x(class) - start.x(class)));
                self.work.push(end.y() - start.y());
                links.push((first.state, last));
            }
        }
        let jump = self.rows.jump(std::mem::take(&mut self.work), cost);
        for (first, last) in links {
            self.link(first, last, jump.clone());
        }
        self.vars.jumps.insert(self.block, jump);
    }
}
