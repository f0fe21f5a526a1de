//! The one cost model, which every method asks. See models/allocation.md.
//!
//! Each answer is weighted by frequency. A question names the instruction, by its position `at`,
//! and the registers that may be involved, as narrowly as the caller knows them. The answer is the
//! least cost among those registers, so a model that is built on it gives a lower bound.
//!
//! The checker does not ask here: it costs an allocation on its own.

use super::{Function, Location, Origin, Prices, Registers, Role, Target, Value};
use crate::core::Cost;

/// The block at which a save stands if the caller knows no later one.
pub(crate) const ENTRY: usize = 0;

/// What each kind of overhead costs in one function on one machine.
pub(crate) struct CostModel<'a> {
    function: &'a Function,
    prices: &'a Prices,
    /// By instruction.
    frequencies: Vec<Cost>,
}

impl<'a> CostModel<'a> {
    pub fn new(function: &'a Function, target: &'a Target) -> Self {
        let frequencies = function.walk().map(|(_, _, block)| block.frequency);
        Self {
            function,
            prices: &target.prices,
            frequencies: frequencies.collect(),
        }
    }

    /// A move before an instruction, from one of these registers into the value's slot.
    pub fn store(&self, at: usize, _value: Value, _from: Registers) -> Cost {
        self.prices.store * self.frequencies[at]
    }

    /// A move before an instruction, from the value's slot into one of these registers.
    pub fn load(&self, at: usize, _value: Value, _to: Registers) -> Cost {
        self.prices.load * self.frequencies[at]
    }

    /// What it takes for a value to give up its register: a store, unless it can be had again.
    pub fn spill(&self, at: usize, value: Value, from: Registers) -> Cost {
        match self.function.values[value].origin {
            Origin::Computed => self.store(at, value, from),
            Origin::Constant | Origin::Argument => 0,
        }
    }

    /// What it takes to get a register again: a load, or a constant's definition.
    pub fn fetch(&self, at: usize, value: Value, to: Registers) -> Cost {
        match self.function.values[value].origin {
            Origin::Constant => self.prices.rematerialize * self.frequencies[at],
            Origin::Computed | Origin::Argument => self.load(at, value, to),
        }
    }

    /// A move before an instruction, between two different registers. One in a cycle may cost more.
    pub fn copy(&self, at: usize, _value: Value, _from: Registers, _to: Registers) -> Cost {
        self.prices.copy * self.frequencies[at]
    }

    /// The same move as part of a cycle.
    pub fn swap(&self, at: usize, _value: Value) -> Cost {
        self.prices.swap * self.frequencies[at]
    }

    /// Whether any copy costs anything.
    pub fn charges_copies(&self) -> bool {
        self.prices.copy > 0
    }

    /// One of the function's own copies, if its operands are in different registers.
    pub fn kept_copy(&self, at: usize) -> Cost {
        let result = self.function.instructions[at].operands[0];
        self.kept_copy_into(at, result.allowed)
    }

    /// The same, with its result in one of these registers.
    pub fn kept_copy_into(&self, at: usize, to: Registers) -> Cost {
        let source = self.function.instructions[at].operands[1];
        self.copy(at, source.value, source.allowed, to)
    }

    /// An operand in its slot. A tied one is read and written there, and pays twice.
    pub fn fold(&self, at: usize, operand: usize) -> Cost {
        let accesses = match self.function.instructions[at].operands[operand].role {
            Role::Tied => 2,
            Role::Use | Role::Def | Role::EarlyDef => 1,
        };
        accesses * self.prices.fold * self.frequencies[at]
    }

    /// An operand in a register that it does not prefer.
    pub fn missed_preference(&self, at: usize, _operand: usize) -> Cost {
        self.prices.preference * self.frequencies[at]
    }

    /// An operand in this place, whatever the others do.
    pub fn operand(&self, at: usize, operand: usize, location: Location) -> Cost {
        let preferred = self.function.instructions[at].operands[operand].preferred;
        match location {
            Location::Memory => self.fold(at, operand),
            Location::Register(r) if !preferred.contains(r) => self.missed_preference(at, operand),
            Location::Register(_) | Location::Omitted => 0,
        }
    }

    /// An instruction's pair, if it is not in consecutive registers.
    pub fn unpaired(&self, at: usize) -> Cost {
        self.prices.unpaired * self.frequencies[at]
    }

    /// Saving and restoring one of these callee-saved registers, which no block writes but those
    /// that `block` dominates. Saves stand at the entry all the same.
    pub fn save(&self, _registers: Registers, _block: usize) -> Cost {
        self.prices.callee_saved * self.function.blocks[ENTRY].frequency
    }
}
