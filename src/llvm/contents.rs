//! Which value is in which register.

use crate::allocate::{Allocation, Function, Register, Value};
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
    let needed = allocation.needed_registers(function);
    // A register that is needed holds the same on all paths, so the first path tells.
    let mut entries: Vec<Option<FxHashMap<Register, Value>>> = vec![None; function.blocks.len()];
    for index in function.reverse_postorder() {
        let mut held = entries[index].take().unwrap_or_default();
        for at in function.blocks[index].positions() {
            if let Some(answer) = answers.get_mut(&at) {
                answer.extend(needed[at].iter().filter_map(|r| Some((*held.get(&r)?, r))));
            }
            let step = &allocation.steps[at];
            held.extend((step.moves.iter()).filter_map(|m| Some((m.destination()?, m.value()))));
            let placed = (function.instructions[at].operands.iter()).zip(&step.operands);
            // A copy into a pinned value can leave its source in the register.
            let is_shared = function.pinned_copy(&function.instructions[at]).is_some()
                && step.operands[0] == step.operands[1];
            let hides = |value: Value| is_shared && function.values[value].pinned;
            let results = placed.filter(|pair| pair.0.role.writes() && !hides(pair.0.value));
            held.extend(results.filter_map(|(result, to)| Some((to.register()?, result.value))));
        }
        for &next in &function.blocks[index].successors {
            entries[next].get_or_insert_with(|| held.clone());
        }
    }
    answers
}
