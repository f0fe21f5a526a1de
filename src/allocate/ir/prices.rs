//! What overhead costs: on a machine in general, and for one value or instruction in particular.
//! See models/allocation.md.

use super::Registers;
use crate::Error;
use crate::core::Cost;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Frequencies are clamped to sum to this over all instructions, and stored solutions rely on that.
pub(crate) const MAX_EXECUTIONS: f64 = 1e9;
/// With that clamp, this keeps costs below 1e12.
const MAX_PRICE: Cost = 100;

/// What an allocation minimizes.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Objective {
    /// Executed instructions plus data accesses, by a target's `[prices]`.
    #[default]
    Speed,
    /// Bytes of code, by its `[size]`.
    Size,
}

impl Objective {
    /// The names, in the order of the variants.
    pub const NAMES: [&str; 2] = ["speed", "size"];
}

impl std::fmt::Display for Objective {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(Self::NAMES[*self as usize])
    }
}

impl std::str::FromStr for Objective {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self, Error> {
        let is_named = |known: &Self| known.to_string().eq_ignore_ascii_case(word.trim());
        let found = [Self::Speed, Self::Size].into_iter().find(is_named);
        found.ok_or_else(|| Error::unknown("objective", word, &Self::NAMES))
    }
}

/// What each kind of overhead costs, each time that it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Prices {
    /// Whether costs count by frequency. If not, they measure code size.
    pub weighted: bool,
    /// A value from its slot into a register.
    pub load: Cost,
    /// A value from a register into its slot.
    pub store: Cost,
    /// A value into another register, by a move or by a copy that stays.
    pub copy: Cost,
    /// The same for each value in a cycle of moves.
    pub swap: Cost,
    /// A constant's definition, repeated.
    pub rematerialize: Cost,
    /// An operand that is read or written in its slot. For speed, a tied one pays twice.
    pub fold: Cost,
    /// Saving and restoring one callee-saved register, each time that the frame is built.
    pub callee_saved: Cost,
    /// An operand outside its preferred registers.
    pub preference: Cost,
    /// A pair of operands that are not in consecutive registers.
    pub unpaired: Cost,
    /// The jump of a block that would [vanish](super::Block::may_vanish) if it were idle.
    #[serde(default)]
    pub jump: Cost,
    /// Moving the stack pointer there and back, for a [frame](super::Frame).
    #[serde(default)]
    pub frame: Cost,
}

impl Prices {
    /// The same but for each `price=N`.
    pub(super) fn with(self, changes: &[&str]) -> Result<Self, String> {
        let mut table = toml::Table::try_from(self).expect("prices are plain data");
        for (key, value) in changes.iter().filter_map(|change| change.split_once('=')) {
            let numbers = table.iter().filter(|entry| entry.1.is_integer());
            let known = numbers.map(|entry| entry.0.as_str()).collect_vec();
            if !known.contains(&key) {
                return Err(Error::unknown("price", key, &known).to_string());
            }
            let number: u32 =
                (value.parse()).map_err(|_| format!("`{value}` is not a whole number"))?;
            table[key] = number.into();
        }
        let changed: Self = table.try_into().expect("only numbers have changed");
        changed.fault().map_or(Ok(changed), Err)
    }

    /// As many executions of instructions as keep costs below 1e12 at these prices.
    pub(crate) fn most_executions(&self) -> f64 {
        MAX_EXECUTIONS * MAX_PRICE as f64 / self.dearest().max(1) as f64
    }

    fn dearest(&self) -> Cost {
        let moves = [self.load, self.store, self.swap, self.fold, self.jump];
        let others = [
            self.callee_saved,
            self.preference,
            self.unpaired,
            self.frame,
        ];
        moves.into_iter().chain(others).fold(0, Cost::max)
    }

    pub(super) fn fault(&self) -> Option<String> {
        let Self {
            load,
            copy,
            swap,
            rematerialize,
            ..
        } = *self;
        if self.dearest() > MAX_PRICE {
            Some(format!("a price may be {MAX_PRICE} at most"))
        } else if copy > swap || copy > rematerialize || rematerialize > load {
            // The exact models take a copy for the cheapest way into a register.
            Some("prices must keep copy <= swap and copy <= rematerialize <= load".into())
        } else {
            None
        }
    }
}

/// A price that depends on the registers which are named, as when some need a prefix.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    /// What is always paid.
    pub base: Cost,
    /// What is paid once more if any of the registers is among the dearer ones.
    pub extra: Cost,
    /// Those.
    pub dearer: Registers,
}

impl Price {
    /// The same price in all registers.
    pub fn flat(base: Cost) -> Self {
        Self {
            base,
            ..Self::default()
        }
    }

    /// The least price, with one register from each of these sets.
    pub fn among<const N: usize>(self, sets: [Registers; N]) -> Cost {
        let is_dear = |set: &Registers| !set.is_empty() && set.is_subset(self.dearer);
        self.base + self.extra * Cost::from(sets.iter().any(is_dear))
    }
}

/// One value's prices, in place of the target's.
///
/// A constant or stack argument that has them also pays `fetch` for its definition, unless that is
/// omitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValuePrices {
    /// A move into another register.
    pub copy: Price,
    /// A load, or a constant's rematerialization.
    pub fetch: Price,
    /// A store.
    pub store: Cost,
}

impl ValuePrices {
    /// Whether no copy is dearer than a fetch, and no fetch is dearer than one elsewhere and a
    /// copy. The exact models rely on both.
    pub fn are_in_order(&self) -> bool {
        self.copy.base + self.copy.extra <= self.fetch.base && self.fetch.extra <= self.copy.base
    }
}

/// What an instruction pays unless its registers fit a shorter encoding. Operands go by position.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Surcharge {
    /// What it pays.
    pub price: Cost,
    /// Operands, each with the registers that fit. One that is in no register fits too.
    pub within: Vec<(usize, Registers)>,
    /// If there are any, operand 0 must be in the register of one of these inputs.
    pub over: Vec<usize>,
}

/// What makes a function move the stack pointer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    /// Nothing that the allocation decides.
    #[default]
    Fixed,
    /// Any use of a slot.
    Slots,
    /// That, or any save.
    SlotsOrSaves,
}

/// A function's stack frame. By default it stands at the entry, and only saves cost anything.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// How often each of some nested regions is entered, outermost first. The frame is built in the
    /// innermost one that has all uses of slots and callee-saved registers, or else at the entry.
    pub regions: Vec<Cost>,
    /// The price of moving the stack pointer. If the need is fixed, only its runs beyond those of
    /// the innermost region count.
    pub setup: Cost,
    /// When that is paid.
    pub need: Need,
    /// The price of a save, in place of the target's.
    pub save: Option<Price>,
    /// What an odd number of saves costs.
    pub paddings: Vec<Padding>,
}

/// Registers whose saves come in twos, for an instruction's sake or for the stack's alignment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Padding {
    /// The registers.
    pub registers: Registers,
    /// How many other words count with them, such as a return address.
    pub others: usize,
    /// What an odd sum pays.
    pub price: Cost,
}
