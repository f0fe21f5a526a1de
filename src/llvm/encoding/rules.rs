//! The questions that each instruction set answers.

use crate::allocate::{Frame, Price, Registers, Surcharge, Target, ValuePrices};
use crate::llvm::facts::{self, Instruction};
use crate::llvm::registers::RegisterFile;

/// One function on its machine.
#[derive(Clone, Copy)]
pub(in crate::llvm) struct Setting<'a> {
    pub file: &'a RegisterFile,
    pub facts: &'a facts::Function,
    /// Its prices hold for a plain integer.
    pub target: &'a Target,
    /// The registers that no value may have.
    pub reserved: Registers,
    pub has_calls: bool,
}

/// An explicit operand of LLVM's that is a register.
#[derive(Clone, Copy)]
pub(in crate::llvm) struct RegisterOperand<'a> {
    /// Its position among LLVM's operands.
    pub at: usize,
    /// That among ours, unless no allocation concerns it.
    pub operand: Option<usize>,
    /// A register that it could be, which tells its width.
    pub sample: &'a str,
}

/// Sizes are in bytes. A register goes by a name in LLVM, of which only the kind matters.
pub(in crate::llvm) trait Encoding {
    /// The sizes of the moves of a value in such a register, with a slot of this size.
    fn moves(&self, register: &str, slot_bytes: u64) -> ValuePrices;

    /// The size of the definition of a constant or a stack argument, unless it is that of a load.
    fn definition(&self, line: &Instruction, register: &str) -> Option<Price>;

    /// How many instructions that definition becomes.
    fn length(&self, _line: &Instruction) -> u64 {
        1
    }

    /// What an instruction pays for its registers, by the positions of our operands.
    fn surcharges(&self, _line: &Instruction, _operands: &[RegisterOperand]) -> Vec<Surcharge> {
        Vec::new()
    }

    /// The size of a save with its restore, if it is not the target's.
    fn save(&self) -> Option<Price> {
        None
    }

    /// Says what the frame needs, under either objective.
    fn describe(&self, frame: &mut Frame);
}

/// The number in a register's name after this prefix, as 12 in `r12d`.
pub(super) fn number(name: &str, prefix: &str) -> Option<u32> {
    let rest = name.strip_prefix(prefix)?;
    rest.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
