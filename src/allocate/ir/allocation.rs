//! The answer to an allocation problem, and the one set of moves that it may use.

use super::{Constant, Function, Origin, Register, Value};
use serde::{Deserialize, Serialize};

/// Where an operand is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Location {
    /// In a register.
    Register(Register),
    /// Folded: in the value's slot.
    Memory,
    /// The instruction is left out. It defines a value that can be had again.
    Omitted,
    /// An input that is in two registers for this instruction, by a copy after all its moves.
    Duplicate {
        /// The register that has the value, and keeps it.
        from: Register,
        /// The register that the instruction reads. It holds nothing afterwards.
        to: Register,
    },
}

impl Location {
    /// The register that has the value, if one does.
    pub fn register(self) -> Option<Register> {
        match self {
            Self::Register(register) | Self::Duplicate { from: register, .. } => Some(register),
            Self::Memory | Self::Omitted => None,
        }
    }

    /// The register that a duplicate takes.
    pub fn duplicate(self) -> Option<Register> {
        match self {
            Self::Duplicate { to, .. } => Some(to),
            _ => None,
        }
    }

    /// The register that the instruction names.
    pub fn named(self) -> Option<Register> {
        self.duplicate().or(self.register())
    }
}

/// A move between two instructions. A value that arrives in a register has left any other, and
/// takes the place of all that are not equal to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Move {
    /// The value, from a register into its slot.
    Store(Value, Register),
    /// The value, from one register into another.
    Copy(Value, Register, Register),
    /// The value, from its slot into a register.
    Load(Value, Register),
    /// A constant, computed again in a register.
    Rematerialize(Value, Register),
    /// The same for a value of several definitions, which has this constant on every path.
    Repeat(Value, Constant, Register),
}

impl Move {
    /// The move that brings a value into a register when it is in none.
    pub fn fetch(function: &Function, value: Value, to: Register) -> Self {
        match function.values[value].origin {
            Origin::Constant => Self::Rematerialize(value, to),
            _ => Self::Load(value, to),
        }
    }

    /// The value that moves.
    pub fn value(self) -> Value {
        match self {
            Self::Store(value, _)
            | Self::Copy(value, ..)
            | Self::Load(value, _)
            | Self::Rematerialize(value, _)
            | Self::Repeat(value, ..) => value,
        }
    }

    /// The register that is read.
    pub fn source(self) -> Option<Register> {
        match self {
            Self::Store(_, from) | Self::Copy(_, from, _) => Some(from),
            Self::Load(..) | Self::Rematerialize(..) | Self::Repeat(..) => None,
        }
    }

    /// The register that is written.
    pub fn destination(self) -> Option<Register> {
        match self {
            Self::Copy(_, _, to)
            | Self::Load(_, to)
            | Self::Rematerialize(_, to)
            | Self::Repeat(.., to) => Some(to),
            Self::Store(..) => None,
        }
    }
}

/// What happens at one instruction.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// The moves before it, in any order. They act in parallel: all stores, then all copies at
    /// once, then the loads and rematerializations.
    pub moves: Vec<Move>,
    /// One location for each operand.
    pub operands: Vec<Location>,
}

/// One [`Step`] for each instruction of a function.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allocation {
    /// By the instruction's position.
    pub steps: Vec<Step>,
}

impl Allocation {
    /// An allocation to fill in, with no moves and no locations.
    pub fn blank(function: &Function) -> Self {
        let steps = vec![Step::default(); function.instructions.len()];
        Self { steps }
    }
}
