//! What an allocation adds to a function, weighted by frequency.
//!
//! It reads the target's prices itself, so that a fault in the methods' cost model shows.

use crate::allocate::{
    Allocation, Function, Instruction, Location, Move, Registers, Role, Step, Target,
};
use crate::core::Cost;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// An allocation's cost, by part.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overhead {
    /// Loads from slots.
    pub loads: Cost,
    /// Stores into slots.
    pub stores: Cost,
    /// Moves between registers, and the function's own copies that stay.
    pub copies: Cost,
    /// Moves that are part of a cycle.
    pub swaps: Cost,
    /// Operands in memory.
    pub folds: Cost,
    /// Constants computed again.
    pub rematerializations: Cost,
    /// Saving and restoring callee-saved registers.
    pub saves: Cost,
    /// Preferences and pairs that are not honored.
    pub preferences: Cost,
}

/// Whether following the copies from this one's destination leads back to it.
fn is_in_cycle(copy: Move, moves: &[Move]) -> bool {
    let next = |last: &Move| {
        let mut copies = moves
            .iter()
            .copied()
            .filter(|other| matches!(other, Move::Copy(..)));
        copies.find(|other| other.source() == last.destination())
    };
    let chain = std::iter::successors(Some(copy), next);
    chain
        .skip(1)
        .take(moves.len())
        .any(|reached| reached == copy)
}

/// The total, and the parts that are not 0.
impl std::fmt::Display for Overhead {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let parts = Self::NAMES.iter().zip(self.parts());
        let paid = parts.filter(|part| part.1 > 0);
        match paid
            .map(|(name, cost)| format!("{name} {cost}"))
            .join(" + ")
        {
            sum if sum.is_empty() => write!(out, "0"),
            sum => write!(out, "{} = {sum}", self.total()),
        }
    }
}

impl Overhead {
    /// The names of the parts.
    pub const NAMES: [&str; 8] = [
        "loads",
        "stores",
        "copies",
        "swaps",
        "folds",
        "rematerializations",
        "saves",
        "preferences",
    ];

    /// The parts, in the order of their [names](Self::NAMES).
    pub fn parts(&self) -> [Cost; 8] {
        [
            self.loads,
            self.stores,
            self.copies,
            self.swaps,
            self.folds,
            self.rematerializations,
            self.saves,
            self.preferences,
        ]
    }

    /// The sum of the parts.
    pub fn total(&self) -> Cost {
        self.parts().into_iter().fold(0, Cost::saturating_add)
    }

    /// The cost of an allocation that has the function's shape.
    pub(super) fn of(function: &Function, target: &Target, allocation: &Allocation) -> Self {
        let (mut overhead, mut written) = (Self::default(), Registers::EMPTY);
        for (at, instruction, block) in function.walk() {
            let step = &allocation.steps[at];
            overhead.add_moves(&step.moves, target, block.frequency);
            overhead.add_instruction(instruction, step, target, block.frequency);
            let operands = instruction.operands.iter().zip(&step.operands);
            let results = operands
                .filter(|pair| pair.0.role.writes())
                .filter_map(|pair| pair.1.register());
            let arrivals = step.moves.iter().filter_map(|shift| shift.destination());
            written = written | instruction.clobbers | results.chain(arrivals).collect();
        }
        let saved = (written & target.callee_saved).len() as Cost;
        overhead.saves = saved * target.prices.callee_saved * function.blocks[0].frequency;
        overhead
    }

    fn add_moves(&mut self, moves: &[Move], target: &Target, frequency: Cost) {
        let prices = &target.prices;
        for &shift in moves {
            let (part, price) = match shift {
                Move::Store(..) => (&mut self.stores, prices.store),
                Move::Load(..) => (&mut self.loads, prices.load),
                Move::Rematerialize(..) => (&mut self.rematerializations, prices.rematerialize),
                Move::Copy(..) if is_in_cycle(shift, moves) => (&mut self.swaps, prices.swap),
                Move::Copy(..) => (&mut self.copies, prices.copy),
            };
            *part += price * frequency;
        }
    }

    fn add_instruction(
        &mut self,
        instruction: &Instruction,
        step: &Step,
        target: &Target,
        frequency: Cost,
    ) {
        let prices = &target.prices;
        for (operand, location) in instruction.operands.iter().zip(&step.operands) {
            match *location {
                Location::Memory if operand.role == Role::Tied => {
                    self.folds += 2 * prices.fold * frequency
                }
                Location::Memory => self.folds += prices.fold * frequency,
                Location::Register(register) if !operand.preferred.contains(register) => {
                    self.preferences += prices.preference * frequency;
                }
                _ => {}
            }
        }
        if instruction.is_copy && step.operands[0] != step.operands[1] {
            self.copies += prices.copy * frequency;
        }
        if let Some(pair) = instruction.pair {
            let [first, second] = pair.map(|position| step.operands[position].register());
            if first
                .zip(second)
                .is_none_or(|(first, second)| first.0 + 1 != second.0)
            {
                self.preferences += prices.unpaired * frequency;
            }
        }
    }
}
