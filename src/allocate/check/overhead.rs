//! What an allocation adds to a function, weighted by frequency.
//!
//! It reads the target's prices itself, so that a fault in the methods' cost model shows.

use crate::allocate::{
    Allocation, Block, Function, Instruction, Location, Move, Need, Objective, Origin, Padding,
    Price, Register, Registers, Role, Step, Surcharge, Target,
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
    /// Moves between registers, the function's own copies that stay, and the jumps of blocks that do.
    pub copies: Cost,
    /// Moves that are part of a cycle.
    pub swaps: Cost,
    /// Operands in memory.
    pub folds: Cost,
    /// Constants computed again.
    pub rematerializations: Cost,
    /// Saving and restoring callee-saved registers, and setting up the frame.
    pub saves: Cost,
    /// Preferences and pairs that are not honored, and longer encodings.
    pub preferences: Cost,
}

/// Whether copies lead from a copy's destination back to its source.
fn is_in_cycle([from, to]: [Register; 2], moves: &[Move]) -> bool {
    let (mut reached, mut last) = (Registers::only(to), Registers::EMPTY);
    while reached != std::mem::replace(&mut last, reached) {
        let onward = moves
            .iter()
            .filter(|m| m.source().is_some_and(|r| last.contains(r)));
        reached = reached | onward.filter_map(|shift| shift.destination()).collect();
    }
    reached.contains(from)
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

impl std::ops::Add for Overhead {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            loads: self.loads + other.loads,
            stores: self.stores + other.stores,
            copies: self.copies + other.copies,
            swaps: self.swaps + other.swaps,
            folds: self.folds + other.folds,
            rematerializations: self.rematerializations + other.rematerializations,
            saves: self.saves + other.saves,
            preferences: self.preferences + other.preferences,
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

    /// The cost of an allocation that has one step for each instruction.
    pub(crate) fn of(function: &Function, target: &Target, allocation: &Allocation) -> Self {
        let (mut overhead, mut usage) = (Self::default(), Usage::new(function));
        for block in &function.blocks {
            let place = Place {
                function,
                target,
                frequency: block.frequency,
            };
            let mut is_idle = true;
            for at in block.positions() {
                let (instruction, step) = (&function.instructions[at], &allocation.steps[at]);
                overhead.add_moves(&step.moves, &place);
                overhead.add_operands(instruction, &step.operands, &place);
                overhead.add_instruction(instruction, &step.operands, &place);
                usage.add(instruction, step, block, &place);
                let is_trivial = instruction.is_copy && step.operands.iter().all_equal();
                let is_omitted = step.operands.iter().all(|&l| l == Location::Omitted);
                is_idle &= step.moves.is_empty() && (is_trivial || is_omitted);
            }
            if block.may_vanish && !is_idle {
                overhead.copies += target.prices.jump * block.frequency;
            }
        }
        overhead.saves = usage.cost(function, target);
        overhead
    }

    fn add_moves(&mut self, moves: &[Move], place: &Place) {
        let prices = &place.target.prices;
        for &shift in moves {
            let own = place.function.values[shift.value()].prices;
            let fetch = |usual, to| own.map_or(usual, |own| price_in(own.fetch, &[to]));
            let (part, price) = match shift {
                Move::Store(..) => (&mut self.stores, own.map_or(prices.store, |own| own.store)),
                Move::Load(_, to) => (&mut self.loads, fetch(prices.load, to)),
                Move::Rematerialize(_, to) => (
                    &mut self.rematerializations,
                    fetch(prices.rematerialize, to),
                ),
                Move::Repeat(_, constant, to) => {
                    let own = place.function.constants[constant];
                    let price = own.map_or(prices.rematerialize, |own| price_in(own, &[to]));
                    (&mut self.rematerializations, price)
                }
                Move::Copy(_, from, to) => {
                    let copy = own.map_or(prices.copy, |own| price_in(own.copy, &[from, to]));
                    match is_in_cycle([from, to], moves) {
                        true => (&mut self.swaps, copy + prices.swap - prices.copy),
                        false => (&mut self.copies, copy),
                    }
                }
            };
            *part += price * place.frequency;
        }
    }

    fn add_operands(&mut self, instruction: &Instruction, locations: &[Location], place: &Place) {
        let (prices, frequency) = (&place.target.prices, place.frequency);
        for (operand, location) in instruction.operands.iter().zip(locations) {
            if *location == Location::Memory {
                let is_twice =
                    operand.role == Role::Tied && place.target.objective == Objective::Speed;
                self.folds += (1 + Cost::from(is_twice)) * prices.fold * frequency;
            }
            let (declaration, named) = (&place.function.values[operand.value], location.named());
            if named.is_some_and(|register| !operand.preferred.contains(register)) {
                self.preferences += prices.preference * frequency;
            }
            if location.duplicate().is_some() {
                let price = declaration.prices.map_or(prices.copy, |own| own.copy.base);
                self.copies += price * frequency;
            }
            if operand.role.writes() && locations.len() == 1 && *location != Location::Omitted {
                let fetch = declaration.prices.map(|own| own.fetch);
                let constant = (operand.constant).and_then(|own| place.function.constants[own]);
                let (part, price) = match declaration.origin {
                    Origin::Constant => (&mut self.rematerializations, fetch),
                    Origin::Argument => (&mut self.loads, fetch),
                    Origin::Computed => (&mut self.rematerializations, constant),
                };
                *part += price.map_or(0, |price| price_in(price, named.as_slice())) * frequency;
            }
        }
    }

    fn add_instruction(
        &mut self,
        instruction: &Instruction,
        locations: &[Location],
        place: &Place,
    ) {
        let (prices, frequency) = (&place.target.prices, place.frequency);
        let register = |position: usize| locations.get(position)?.register();
        if let (true, Some(to), Some(from)) = (instruction.is_copy, register(0), register(1))
            && to != from
        {
            let own = instruction.copy_price.map(|own| price_in(own, &[from, to]));
            self.copies += own.unwrap_or(prices.copy) * frequency;
        }
        if let Some([first, second]) = instruction.pair.map(|pair| pair.map(register))
            && first.zip(second).is_none_or(|(a, b)| a.0 + 1 != b.0)
        {
            self.preferences += prices.unpaired * frequency;
        }
        for Surcharge {
            price,
            within,
            over,
        } in &instruction.surcharges
        {
            let strays = |&(position, set): &(usize, Registers)| {
                register(position).is_some_and(|register| !set.contains(register))
            };
            let is_apart = !over.is_empty() && over.iter().all(|&i| register(i) != register(0));
            if within.iter().any(strays) || is_apart {
                self.preferences += price * frequency;
            }
        }
    }
}

/// A block, as far as prices care.
struct Place<'a> {
    function: &'a Function,
    target: &'a Target,
    frequency: Cost,
}

fn price_in(price: Price, registers: &[Register]) -> Cost {
    match registers.iter().any(|&named| price.dearer.contains(named)) {
        true => price.base + price.extra,
        false => price.base,
    }
}

/// What an allocation asks of the frame.
struct Usage {
    written: Registers,
    has_slots: bool,
    /// The least depth of a block that uses a slot, or has a value in a callee-saved register.
    depth: usize,
}

impl Usage {
    fn new(function: &Function) -> Self {
        Self {
            written: function.always_written(),
            has_slots: false,
            depth: function.frame.regions.len(),
        }
    }

    fn add(&mut self, instruction: &Instruction, step: &Step, block: &Block, place: &Place) {
        let placed = instruction.operands.iter().zip(&step.operands);
        let free = placed.filter(|pair| !place.function.values[pair.0.value].pinned);
        let moved = step
            .moves
            .iter()
            .flat_map(|m| [m.source(), m.destination()]);
        let named: Registers = (free
            .flat_map(|pair| [pair.1.register(), pair.1.named()])
            .chain(moved)
            .flatten())
        .collect();
        let uses_slot = step.operands.contains(&Location::Memory)
            || (step.moves.iter()).any(|shift| matches!(shift, Move::Load(..) | Move::Store(..)));
        self.written = self.written | named;
        self.has_slots |= uses_slot;
        if uses_slot || !(named & place.target.callee_saved).is_empty() {
            self.depth = self.depth.min(block.depth);
        }
    }

    fn cost(&self, function: &Function, target: &Target) -> Cost {
        let (frame, saved) = (&function.frame, self.written & target.callee_saved);
        let save = (frame.save).unwrap_or(Price::flat(target.prices.callee_saved));
        let each: Cost = saved
            .iter()
            .map(|register| price_in(save, &[register]))
            .sum();
        let count = |padding: &Padding| (saved & padding.registers).len() + padding.others;
        let odd = frame
            .paddings
            .iter()
            .filter(|padding| count(padding) % 2 == 1);
        let runs = function.frame_frequency(self.depth);
        let setups = match frame.need {
            Need::Fixed => runs - function.frame_frequency(frame.regions.len()),
            _ if self.has_slots => runs,
            Need::SlotsOrSaves if !saved.is_empty() => runs,
            Need::Slots | Need::SlotsOrSaves => 0,
        };
        (each + odd.map(|padding| padding.price).sum::<Cost>()) * runs + frame.setup * setups
    }
}
