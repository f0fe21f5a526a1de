//! The answer to an allocation problem, and the one set of moves that it may use.

use super::{Function, Origin, Register, Value};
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
}

impl Location {
    /// The register, if it is one.
    pub fn register(self) -> Option<Register> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }
}

/// A move between two instructions. A value is in one register at most, so one that arrives in a
/// register has left any other.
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
            | Self::Rematerialize(value, _) => value,
        }
    }

    /// The register that is read.
    pub fn source(self) -> Option<Register> {
        match self {
            Self::Store(_, from) | Self::Copy(_, from, _) => Some(from),
            Self::Load(..) | Self::Rematerialize(..) => None,
        }
    }

    /// The register that is written.
    pub fn destination(self) -> Option<Register> {
        match self {
            Self::Copy(_, _, to) | Self::Load(_, to) | Self::Rematerialize(_, to) => Some(to),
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
