//! Which values an allocation is yet to read from which registers.

use super::{Allocation, Function, Instruction, Move, Register, Step, Value};
use itertools::Itertools;
use std::collections::BTreeMap;

/// The values that are needed in registers at one point. A move that fills none of them needs nothing.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Needed(pub BTreeMap<Value, Register>);

impl Needed {
    /// By block: at its start.
    pub fn at_entries(function: &Function, allocation: &Allocation) -> Vec<Self> {
        let mut entries = vec![Self::default(); function.blocks.len()];
        let (predecessors, mut pending) = (function.predecessors(), function.reverse_postorder());
        while let Some(index) = pending.pop() {
            let mut needed = Self::at_exit(function, index, &entries);
            for at in function.blocks[index].positions().rev() {
                needed.step_back(&function.instructions[at], &allocation.steps[at]);
            }
            if entries[index] != needed {
                entries[index] = needed;
                pending.extend(&predecessors[index]);
            }
        }
        entries
    }

    /// At the end of a block.
    pub fn at_exit(function: &Function, block: usize, entries: &[Self]) -> Self {
        let successors = function.blocks[block].successors.iter();
        let all = successors.flat_map(|&next| &entries[next].0);
        Self(all.map(|(&value, &register)| (value, register)).collect())
    }

    /// Turns what is needed after an instruction into what is needed before its moves.
    /// Returns the moves that are of use.
    pub fn step_back(&mut self, instruction: &Instruction, step: &Step) -> Vec<Move> {
        let held = &mut self.0;
        (instruction.writes()).for_each(|result| _ = held.remove(&result.value));
        let placed = instruction.operands.iter().zip(&step.operands);
        let reads = placed.filter(|pair| pair.0.role.reads());
        held.extend(reads.filter_map(|(input, from)| Some((input.value, from.register()?))));
        let is_of_use = |m: &&Move| m.destination().is_none() || held.remove(&m.value()).is_some();
        let moves = step.moves.iter().filter(is_of_use).copied().collect_vec();
        held.extend(moves.iter().filter_map(|m| Some((m.value(), m.source()?))));
        moves
    }
}
