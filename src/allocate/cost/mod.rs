//! The one cost model, which every method asks. See models/allocation.md.
//!
//! Each answer is weighted by frequency. A question names the instruction, by its position `at`,
//! and the registers that may be involved, as narrowly as the caller knows them. The answer is the
//! least cost among those registers, so a model that is built on it gives a lower bound.
//!
//! The checker does not ask here: it costs an allocation on its own.

use super::{
    Constant, Function, Location, Need, Objective, Origin, Padding, Price, Prices, Registers, Role,
    Target, Value, ValuePrices,
};
use crate::core::Cost;

/// The [depth](super::Block::depth) of a frame that stands at the entry.
pub(crate) const ENTRY: usize = 0;

/// What each kind of overhead costs in one function on one machine.
pub(crate) struct CostModel<'a> {
    function: &'a Function,
    target: &'a Target,
    prices: &'a Prices,
    /// By instruction.
    frequencies: Vec<Cost>,
}

impl<'a> CostModel<'a> {
    pub fn new(function: &'a Function, target: &'a Target) -> Self {
        let frequencies = function.walk().map(|(_, _, block)| block.frequency);
        Self {
            function,
            target,
            prices: &target.prices,
            frequencies: frequencies.collect(),
        }
    }

    fn prices_of(&self, value: Value) -> ValuePrices {
        let declaration = &self.function.values[value];
        declaration.prices.unwrap_or(ValuePrices {
            copy: Price::flat(self.prices.copy),
            fetch: Price::flat(match declaration.origin {
                Origin::Constant => self.prices.rematerialize,
                Origin::Computed | Origin::Argument => self.prices.load,
            }),
            store: self.prices.store,
        })
    }

    /// A move before an instruction, from a register into the value's slot.
    pub fn store(&self, at: usize, value: Value) -> Cost {
        self.prices_of(value).store * self.frequencies[at]
    }

    /// What it takes for a value to give up its register: a store, unless it can be had again.
    pub fn spill(&self, at: usize, value: Value) -> Cost {
        match self.function.values[value].origin {
            Origin::Computed => self.store(at, value),
            Origin::Constant | Origin::Argument => 0,
        }
    }

    /// What it takes to get one of these registers again: a load, or a constant's definition.
    pub fn fetch(&self, at: usize, value: Value, to: Registers) -> Cost {
        self.prices_of(value).fetch.among([to]) * self.frequencies[at]
    }

    /// The same by repeating one of a value's definitions.
    pub fn repeat(&self, at: usize, constant: Constant, to: Registers) -> Cost {
        let price = self.function.constants[constant];
        price.map_or(self.prices.rematerialize, |own| own.among([to])) * self.frequencies[at]
    }

    /// An instruction that could be omitted, with its result in one of these registers or in none.
    pub fn definition(&self, at: usize, to: Registers) -> Cost {
        let instruction = &self.function.instructions[at];
        let only = instruction.operands.first();
        let only = only.filter(|_| self.function.can_omit(instruction));
        let price = only.and_then(|only| match only.constant {
            Some(constant) => self.function.constants[constant],
            None => self.function.values[only.value].prices.map(|own| own.fetch),
        });
        price.map_or(0, |price| price.among([to]) * self.frequencies[at])
    }

    /// A move before an instruction, between two different registers. One in a cycle may cost more.
    pub fn copy(&self, at: usize, value: Value, from: Registers, to: Registers) -> Cost {
        self.prices_of(value).copy.among([from, to]) * self.frequencies[at]
    }

    /// What the same move costs more as part of a cycle.
    pub fn cycle(&self, at: usize) -> Cost {
        (self.prices.swap - self.prices.copy) * self.frequencies[at]
    }

    /// One of the function's own copies, if its operands are in different registers.
    pub fn kept_copy(&self, at: usize) -> Cost {
        self.kept_copy_between(at, Registers::EMPTY, Registers::EMPTY)
    }

    /// The same, from one of these registers to one of those.
    pub fn kept_copy_between(&self, at: usize, from: Registers, to: Registers) -> Cost {
        let instruction = &self.function.instructions[at];
        let [result, source] = [0, 1].map(|position| instruction.operands[position].allowed);
        let price = (instruction.copy_price).unwrap_or(Price::flat(self.prices.copy));
        price.among([result, source, to & result, from & source]) * self.frequencies[at]
    }

    /// An operand in its slot. A tied one is read and written there, which takes twice the time.
    pub fn fold(&self, at: usize, operand: usize) -> Cost {
        let role = self.function.instructions[at].operands[operand].role;
        let accesses = match (role, self.target.objective) {
            (Role::Tied, Objective::Speed) => 2,
            _ => 1,
        };
        accesses * self.prices.fold * self.frequencies[at]
    }

    /// An operand in a register that it does not prefer.
    pub fn missed_preference(&self, at: usize) -> Cost {
        self.prices.preference * self.frequencies[at]
    }

    /// An operand in this place, whatever the others do.
    pub fn operand(&self, at: usize, position: usize, location: Location) -> Cost {
        let operand = self.function.instructions[at].operands[position];
        match location {
            Location::Register(register) => {
                let misses = !operand.preferred.contains(register);
                self.definition(at, Registers::only(register))
                    + Cost::from(misses) * self.missed_preference(at)
            }
            Location::Memory => self.definition(at, Registers::EMPTY) + self.fold(at, position),
            Location::Omitted => 0,
            Location::Duplicate { from, to } => self.copy(
                at,
                operand.value,
                Registers::only(from),
                Registers::only(to),
            ),
        }
    }

    /// An instruction's pair, if it is not in consecutive registers.
    pub fn unpaired(&self, at: usize) -> Cost {
        self.prices.unpaired * self.frequencies[at]
    }

    /// The instruction's surcharge with this index, if it is due.
    pub fn surcharge(&self, at: usize, index: usize) -> Cost {
        self.function.instructions[at].surcharges[index].price * self.frequencies[at]
    }

    /// All that an instruction costs with its operands in these places.
    pub fn instruction(&self, at: usize, locations: &[Location]) -> Cost {
        let instruction = &self.function.instructions[at];
        let set = |position: usize| Registers::from_iter(locations[position].register());
        let each = locations.iter().enumerate();
        let mut cost: Cost = each
            .map(|(position, &l)| self.operand(at, position, l))
            .sum();
        if instruction.is_copy && locations[0] != locations[1] {
            cost += self.kept_copy_between(at, set(1), set(0));
        }
        if let Some([first, second]) = instruction.pair {
            let next = set(first).first().map(|register| register.0 + 1);
            let is_apart = next.is_none() || next != set(second).first().map(|register| register.0);
            cost += Cost::from(is_apart) * self.unpaired(at);
        }
        for (index, surcharge) in instruction.surcharges.iter().enumerate() {
            let (mut within, over) = (surcharge.within.iter(), &surcharge.over);
            let is_short = within.all(|&(position, fitting)| set(position).is_subset(fitting))
                && (over.is_empty() || over.iter().any(|&input| locations[input] == locations[0]));
            cost += Cost::from(!is_short) * self.surcharge(at, index);
        }
        cost
    }

    /// The jump of a block that is not idle. Most blocks have theirs anyway.
    pub fn jump(&self, block: usize) -> Cost {
        let block = &self.function.blocks[block];
        Cost::from(block.may_vanish) * self.prices.jump * block.frequency
    }

    /// The depth at which the frame costs least.
    pub fn innermost(&self) -> usize {
        self.function.frame.regions.len()
    }

    /// Saving and restoring one of these callee-saved registers, in a frame at this depth.
    pub fn save(&self, registers: Registers, depth: usize) -> Cost {
        let price = (self.function.frame.save).unwrap_or(Price::flat(self.prices.callee_saved));
        price.among([registers]) * self.function.frame_frequency(depth)
    }

    /// An odd number of saves, in a frame at this depth.
    pub fn padding(&self, padding: Padding, depth: usize) -> Cost {
        padding.price * self.function.frame_frequency(depth)
    }

    /// Moving the stack pointer for a frame at this depth, if that is needed.
    pub fn setup(&self, depth: usize) -> Cost {
        let (frame, runs) = (&self.function.frame, |d| self.function.frame_frequency(d));
        let anyway = Cost::from(frame.need == Need::Fixed) * runs(self.innermost());
        frame.setup * (runs(depth) - anyway)
    }

    /// All that a frame at this depth costs with these saves.
    pub fn frame(&self, saved: Registers, depth: usize, has_slots: bool) -> Cost {
        let frame = &self.function.frame;
        let saves = saved.iter().map(|r| self.save(Registers::only(r), depth));
        let is_odd = |each: &&Padding| ((saved & each.registers).len() + each.others) % 2 == 1;
        let paddings = frame
            .paddings
            .iter()
            .filter(is_odd)
            .map(|&each| self.padding(each, depth));
        let is_set_up = match frame.need {
            Need::Fixed => true,
            Need::Slots => has_slots,
            Need::SlotsOrSaves => has_slots || !saved.is_empty(),
        };
        saves.chain(paddings).sum::<Cost>() + Cost::from(is_set_up) * self.setup(depth)
    }
}
