//! The machine-independent form of a function. See models/allocation.md.
//!
//! Readers lower what they can into it: a φ becomes copies, a two-address instruction a copy and a
//! tied operand, and a fixed register a pinned value with a copy to or from it.

use super::{Frame, Price, Register, Registers, Surcharge, Target, ValuePrices};
use crate::core::{Cost, typed_index};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The most instructions that a function may have.
pub const MAX_INSTRUCTIONS: usize = 1_000_000;

/// Why a function of another size is refused. Readers say so as soon as they can tell.
pub(crate) fn size_limit() -> String {
    format!("a function has from 1 to {MAX_INSTRUCTIONS} instructions")
}

typed_index! {
    /// A value: a virtual register, which may be defined more than once.
    Value(u32)
}

typed_index! {
    /// What one definition gives a value that has several, if it can be repeated anywhere.
    Constant(u32)
}

/// Where a value can be had again without having been stored. Such a value has one definition,
/// which has no other operand.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// Nowhere.
    #[default]
    Computed,
    /// Its definition can be repeated anywhere, as for a constant or an address.
    Constant,
    /// Its definition loads an incoming argument's slot, which serves as its own slot.
    Argument,
}

/// What is known about a value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    /// The name in messages and solutions, unique in its function.
    pub name: String,
    /// The registers that can hold it, all of one bank.
    pub class: Registers,
    /// Whether it stands for a machine register: its class is that one, and it never moves.
    pub pinned: bool,
    /// Where it can be had again.
    pub origin: Origin,
    /// Its prices, if they are not the target's.
    pub prices: Option<ValuePrices>,
}

/// What an instruction does with an operand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Reads it.
    Use,
    /// Writes it, after all reads and clobbers.
    Def,
    /// Writes it before the reads are done, so it shares no register with them.
    EarlyDef,
    /// Reads it and writes it in the same place.
    Tied,
}

impl Role {
    /// Whether the old value is read.
    pub fn reads(self) -> bool {
        matches!(self, Self::Use | Self::Tied)
    }

    /// Whether a new value is written.
    pub fn writes(self) -> bool {
        self != Self::Use
    }
}

/// One appearance of a value in an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operand {
    /// The value.
    pub value: Value,
    /// Whether it is read or written.
    pub role: Role,
    /// The registers that the instruction accepts here: a subset of the value's class.
    pub allowed: Registers,
    /// The registers that cost nothing extra. Equal to `allowed` where there is no preference.
    pub preferred: Registers,
    /// Whether the instruction can work on the value's slot instead. One operand at most does.
    pub foldable: bool,
    /// Whether the instruction can read a [duplicate](super::Location::Duplicate) of the value.
    pub may_duplicate: bool,
    /// For a result that is computed from nothing, its constant. The value can be had again until
    /// it is written anew.
    pub constant: Option<Constant>,
}

impl Operand {
    /// An operand in a register, with no preference.
    pub fn new(value: Value, role: Role, allowed: Registers) -> Self {
        Self {
            value,
            role,
            allowed,
            preferred: allowed,
            foldable: false,
            may_duplicate: false,
            constant: None,
        }
    }
}

/// What an allocator must know of an instruction. What it computes stays with the reader.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instruction {
    /// A value may be read by several operands, but is written by one at most.
    pub operands: Vec<Operand>,
    /// The registers that it destroys after its reads and before its writes, as a call does.
    pub clobbers: Registers,
    /// Whether it is a copy, which disappears if its operands, a `Def` then a `Use`, share a register.
    pub is_copy: bool,
    /// Whether it is a copy whose values, neither pinned, are equal until one is written. Equal values
    /// can share a register.
    pub equates: bool,
    /// Whether no move may come before it, as between two terminators. It then reads only pinned
    /// values, and begins no block but the entry.
    pub glued: bool,
    /// Two operands, by position, that are cheaper in consecutive registers, as in a paired load.
    pub pair: Option<[usize; 2]>,
    /// A copy's price if it stays, in place of the target's.
    pub copy_price: Option<Price>,
    /// What it pays for longer encodings.
    pub surcharges: Vec<Surcharge>,
}

impl Instruction {
    /// The operands that are read.
    pub fn reads(&self) -> impl Iterator<Item = &Operand> + Clone {
        self.operands.iter().filter(|operand| operand.role.reads())
    }

    /// The operands that are written.
    pub fn writes(&self) -> impl Iterator<Item = &Operand> + Clone {
        self.operands.iter().filter(|operand| operand.role.writes())
    }
}

/// A basic block. Its last instruction stands for the jump, and writes only pinned values.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// The name in messages.
    pub name: String,
    /// Its part of [`Function::instructions`], never empty.
    pub instructions: Range<usize>,
    /// The blocks that can follow, by position.
    pub successors: Vec<usize>,
    /// How often it runs, at least 1.
    pub frequency: Cost,
    /// Whether it vanishes with its jump if it is idle: if it has no move, and each instruction
    /// with operands is a copy within one register or an omitted definition.
    pub may_vanish: bool,
    /// How many of the frame's [regions](Frame::regions) it is in.
    pub depth: usize,
}

/// A function to allocate. The first block is the entry: it has no predecessor, and no value is
/// live into it, so parameters are written by an instruction.
///
/// Moves stand only inside blocks. Readers put a block on each critical edge that can be split.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Its name.
    pub name: String,
    /// Indexed by [`Value`].
    pub values: Vec<Declaration>,
    /// Indexed by [`Constant`]: the price of its definition and of each repetition, if that is not
    /// the target's. At the target's prices a definition is free.
    pub constants: Vec<Option<Price>>,
    /// In the order of their instructions.
    pub blocks: Vec<Block>,
    /// The instructions of all blocks.
    pub instructions: Vec<Instruction>,
    /// Its prologue and epilogue.
    pub frame: Frame,
    /// The order in which its compiler would take the registers, if that is known.
    pub order: Vec<Register>,
}

impl Function {
    /// Declares a value.
    pub fn add_value(&mut self, name: String, class: Registers) -> Value {
        self.values.push(Declaration {
            name,
            class,
            pinned: false,
            origin: Origin::Computed,
            prices: None,
        });
        Value::new(self.values.len() - 1)
    }

    /// Declares the constant that the only operand of the instruction at this position is given.
    pub(crate) fn add_constant(&mut self, at: usize) {
        self.instructions[at].operands[0].constant = Some(Constant::new(self.constants.len()));
        self.constants.push(None);
    }

    /// Declares the value that stands for a machine register.
    pub(crate) fn add_pinned(&mut self, register: Register, target: &Target) -> Value {
        let name = format!("${}", target.register_name(register));
        let value = self.add_value(name, Registers::only(register));
        self.values[value].pinned = true;
        value
    }

    /// All values.
    pub fn all_values(&self) -> impl Iterator<Item = Value> + Clone + use<> {
        (0..self.values.len()).map(Value::new)
    }

    /// Each instruction with its position and its block.
    pub fn walk(&self) -> impl Iterator<Item = (usize, &Instruction, &Block)> {
        let of = |block| Iterator::zip(Block::positions(block), std::iter::repeat(block));
        (self.blocks.iter().flat_map(of)).map(|(at, block)| (at, &self.instructions[at], block))
    }

    /// The block that has the instruction at this position.
    pub fn block_of(&self, at: usize) -> usize {
        (self.blocks).partition_point(|block| block.instructions.end <= at)
    }

    /// Whether an instruction only defines what can be had again, so that it can be omitted.
    pub fn can_omit(&self, instruction: &Instruction) -> bool {
        let recurs = |only: &Operand| {
            only.constant.is_some() || self.values[only.value].origin != Origin::Computed
        };
        matches!(&instruction.operands[..], [only] if only.role.writes() && recurs(only))
    }

    /// For a copy between a pinned value and another one, the pinned register and the other value.
    /// If both are in that register, both stay there.
    pub(crate) fn pinned_copy(&self, instruction: &Instruction) -> Option<(Register, Value)> {
        let ([to, from], true) = (&instruction.operands[..], instruction.is_copy) else {
            return None;
        };
        match [to, from].map(|operand| self.values[operand.value].pinned) {
            [true, false] => Some((to.allowed.first()?, from.value)),
            [false, true] => Some((from.allowed.first()?, to.value)),
            _ => None,
        }
    }

    /// The registers that every allocation writes: the clobbered and the pinned ones.
    pub fn always_written(&self) -> Registers {
        let results = self.instructions.iter().flat_map(Instruction::writes);
        let pinned = results
            .map(|operand| &self.values[operand.value])
            .filter(|value| value.pinned);
        let clobbers = self
            .instructions
            .iter()
            .map(|instruction| instruction.clobbers);
        (pinned.map(|value| value.class).chain(clobbers))
            .fold(Registers::EMPTY, |all, more| all | more)
    }

    /// The registers that some value can have, other than a pinned one.
    pub(crate) fn general_registers(&self) -> Registers {
        let values = self.values.iter().filter(|value| !value.pinned);
        values.fold(Registers::EMPTY, |all, value| all | value.class)
    }

    /// For each block, the blocks that it can follow.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            block
                .successors
                .iter()
                .for_each(|&next| predecessors[next].push(index));
        }
        predecessors
    }

    /// The blocks that the entry reaches, each before its successors but for back edges.
    pub fn reverse_postorder(&self) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.blocks.len()]);
        let mut stack = vec![(0, 0)];
        seen[0] = true;
        while let Some((block, next)) = stack.pop() {
            let Some(&successor) = self.blocks[block].successors.get(next) else {
                order.push(block);
                continue;
            };
            stack.push((block, next + 1));
            if !std::mem::replace(&mut seen[successor], true) {
                stack.push((successor, 0));
            }
        }
        order.reverse();
        order
    }

    /// Rounds one frequency for each block to an integer of at least 1, and lowers the highest ones
    /// until they sum to `most` over all instructions. On a target that counts code size, all are 1.
    pub(crate) fn set_frequencies(&mut self, frequencies: &[f64], target: &Target, most: f64) {
        let executions = |ceiling: f64| -> f64 {
            let each = self.blocks.iter().zip(frequencies);
            each.map(|(block, f)| f.min(ceiling) * block.instructions.len() as f64)
                .sum()
        };
        let mut ceiling = if target.prices.weighted { most } else { 1.0 };
        while executions(ceiling) > most {
            ceiling *= 0.9;
        }
        for (block, frequency) in self.blocks.iter_mut().zip(frequencies) {
            block.frequency = (frequency.min(ceiling).round() as Cost).max(1);
        }
    }
}

impl Block {
    /// The positions of its instructions.
    pub fn positions(&self) -> Range<usize> {
        self.instructions.clone()
    }
}
