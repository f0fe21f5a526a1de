//! The edges on which regalloc2 would want moves, though the function has no place for them.
//!
//! It is given a block on each of those. In our allocation, all values go over them in memory.

use crate::allocate::{Block, Function, Instruction};

/// Whether a block's jump can be preceded by moves that serve one successor alone.
fn has_plain_jump(function: &Function, block: &Block) -> bool {
    let jump = &function.instructions[block.instructions.end - 1];
    block.successors.len() == 1
        && jump.operands.is_empty()
        && jump.clobbers.is_empty()
        && !jump.glued
}

/// By block: whether paths join there, and one of them cannot bring values into registers.
pub(super) fn rigid_joins(function: &Function) -> Vec<bool> {
    let is_rigid = |&block: &usize| !has_plain_jump(function, &function.blocks[block]);
    let is_rigid_join = |before: Vec<usize>| before.len() > 1 && before.iter().any(is_rigid);
    function
        .predecessors()
        .into_iter()
        .map(is_rigid_join)
        .collect()
}

/// The function with further blocks at its end, one for each such edge.
pub(super) fn split(function: &Function, rigid_joins: &[bool]) -> Function {
    let mut split = function.clone();
    for (index, block) in function.blocks.iter().enumerate() {
        for (position, &next) in block.successors.iter().enumerate() {
            if rigid_joins[next] && !has_plain_jump(function, block) {
                let at = split.instructions.len();
                split.instructions.push(Instruction::default());
                split.blocks[index].successors[position] = split.blocks.len();
                split.blocks.push(Block {
                    instructions: at..at + 1,
                    successors: vec![next],
                    ..block.clone()
                });
            }
        }
    }
    split
}
