//! The primitive changes that the plug-in makes to a function, as it is told and in that order.

use super::facts::Physical;
use serde::Serialize;

/// Instructions and blocks go by their numbers in the [facts](super::facts). Slots are numbered as
/// they are made, and so are new blocks, after the old ones.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "do", rename_all = "kebab-case")]
pub(super) enum Edit {
    /// Makes a slot for this class.
    Slot { class: String },
    /// Numbers the slot from which this instruction loads an argument.
    Argument { instruction: usize },
    /// Puts a new block on an edge, also in these jump tables.
    Split {
        from: usize,
        to: usize,
        falls_through: bool,
        tables: Vec<usize>,
    },
    /// The moves that follow go before this instruction.
    Before { instruction: usize },
    /// The moves that follow go at the end of this block, before any jump.
    End { block: usize },
    /// A move between registers.
    Copy { from: Physical, to: Physical },
    /// A move into a slot.
    Store {
        register: Physical,
        slot: usize,
        class: String,
    },
    /// A move from a slot.
    Load {
        register: Physical,
        slot: usize,
        class: String,
    },
    /// A move that repeats a definition, which must not have been assigned yet.
    Repeat {
        instruction: usize,
        register: Physical,
    },
    /// A move that is any instruction on registers.
    Build {
        opcode: String,
        results: Vec<Physical>,
        inputs: Vec<Physical>,
    },
    /// After moves: a copy of one of the debugger's uses, with another place or none.
    Describe {
        r#use: usize,
        register: Option<Physical>,
        slot: Option<usize>,
    },
    /// Gives each virtual operand the whole register at its position. A copy onto itself goes.
    Assign {
        instruction: usize,
        registers: Vec<Physical>,
    },
    /// The same, with a slot for the operands `at` these positions.
    Fold {
        instruction: usize,
        registers: Vec<Physical>,
        at: Vec<usize>,
        slot: usize,
    },
    /// Leaves an instruction out.
    Erase { instruction: usize },
    /// Marks registers as read by an instruction, so that later passes keep them up to there, and
    /// keeps the copies after it in their block.
    Keep {
        instruction: usize,
        registers: Vec<Physical>,
    },
    /// Tells the debugger the register or the slot for one of its uses. The others get none.
    Locate {
        r#use: usize,
        register: Option<Physical>,
        slot: Option<usize>,
    },
    /// Keeps the prologue at the entry.
    PinPrologue,
    /// Reports an error, at the source line of the instruction or else of the function.
    Reject {
        message: String,
        instruction: Option<usize>,
    },
    /// The last edit of an allocation.
    Finish,
    /// The last edit of a function that LLVM is to allocate.
    Leave,
}
