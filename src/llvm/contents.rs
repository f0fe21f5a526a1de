//! Which value is in which register.

use crate::allocate::{Allocation, Function, Needed, Register, Value};
use rustc_hash::FxHashMap;

/// For each of these instructions, the values that are needed in registers before its moves.
pub(super) fn contents(
    function: &Function,
    allocation: &Allocation,
    asked: impl Iterator<Item = usize>,
) -> FxHashMap<usize, Vec<(Value, Register)>> {
    let mut answers: FxHashMap<_, _> = asked.map(|at| (at, Vec::new())).collect();
    if answers.is_empty() {
        return answers;
    }
    let entries = Needed::at_entries(function, allocation);
    for (index, block) in function.blocks.iter().enumerate() {
        let mut needed = Needed::at_exit(function, index, &entries);
        for at in block.positions().rev() {
            needed.step_back(&function.instructions[at], &allocation.steps[at]);
            if let Some(answer) = answers.get_mut(&at) {
                answer.extend(needed.0.clone());
            }
        }
    }
    answers
}
