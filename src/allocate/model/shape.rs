//! How finely a model tells registers and points apart.

use crate::allocate::{Function, Liveness, Registers, Target, Value};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// Where a value can change its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Points {
    /// Any move before any instruction.
    All,
    /// Fu and Wilken's reduction, which keeps the optimum: loads only before uses and at the ends of
    /// blocks, stores only after definitions and at their starts, and copies only before instructions
    /// that touch the value's bank.
    Needed,
    /// Copies too only at the value's own uses, at calls and at the ends of blocks. Between them it
    /// may be *parked*: in no register in particular, for the price of one copy. That is a relaxation.
    Own,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Shape {
    /// A partition of the registers. The model counts the values in each class, and does not see
    /// the copies inside one.
    pub classes: Vec<Registers>,
    pub points: Points,
    /// The values that have the [needed](Points::Needed) points all the same, each in one block.
    pub detailed: FxHashSet<(usize, Value)>,
    /// Whether a value is in a register or in memory but never both, as Appel and George have it.
    pub exclusive: bool,
    /// Whether a copy inside a class has a price too, which only [cuts](super::copy_path) make due.
    pub sees_copies: bool,
}

fn refine(classes: &mut Vec<Registers>, by: Registers) {
    if classes
        .iter()
        .any(|&class| !class.is_subset(by) && !(class & by).is_empty())
    {
        let halves = classes.iter().flat_map(|&class| [class & by, class - by]);
        *classes = halves.filter(|half| !half.is_empty()).collect();
    }
}

impl Shape {
    fn relaxed(classes: Vec<Registers>) -> Self {
        Self {
            classes,
            points: Points::Own,
            detailed: FxHashSet::default(),
            exclusive: false,
            sees_copies: true,
        }
    }

    /// One class for each bank: the spilling problem alone.
    pub fn banks(target: &Target) -> Self {
        Self {
            sees_copies: false,
            ..Self::relaxed(target.banks.clone())
        }
    }

    /// Caller-saved and callee-saved.
    pub fn two_classes(target: &Target) -> Self {
        let mut classes = target.banks.clone();
        refine(&mut classes, target.callee_saved);
        Self::relaxed(classes)
    }

    /// The same, but each class is split by the set that saves most surcharges in its bank.
    pub fn by_encoding(function: &Function, target: &Target) -> Self {
        let mut classes = Self::two_classes(target).classes;
        let surcharges = function.instructions.iter().flat_map(|i| &i.surcharges);
        let sets = surcharges.flat_map(|each| &each.within).map(|pair| pair.1);
        let prices = function.values.iter().filter_map(|value| value.prices);
        let plain = prices.map(|own| Registers::all(target.register_count()) - own.copy.dearer);
        for &bank in &target.banks {
            let parts = sets.clone().chain(plain.clone()).map(|set| set & bank);
            let counts = parts
                .filter(|&part| part != bank && !part.is_empty())
                .counts();
            let commonest = counts
                .into_iter()
                .max_by_key(|&(part, count)| (count, part));
            refine(&mut classes, commonest.map_or(bank, |pair| pair.0));
        }
        (function.frame.save.iter()).for_each(|save| refine(&mut classes, save.dearer));
        Self::relaxed(classes)
    }

    /// Registers share a class only if no price tells them apart.
    pub fn by_price(function: &Function, target: &Target) -> Self {
        let mut classes = Self::two_classes(target).classes;
        (function.frame.paddings.iter()).for_each(|each| refine(&mut classes, each.registers));
        (function.frame.save.iter()).for_each(|save| refine(&mut classes, save.dearer));
        for value in &function.values {
            for price in value.prices.iter().flat_map(|own| [own.copy, own.fetch]) {
                refine(&mut classes, price.dearer);
            }
        }
        (function.constants.iter().flatten()).for_each(|price| refine(&mut classes, price.dearer));
        for instruction in &function.instructions {
            (instruction.copy_price.iter()).for_each(|price| refine(&mut classes, price.dearer));
            for &(_, fitting) in instruction.surcharges.iter().flat_map(|each| &each.within) {
                refine(&mut classes, fitting);
            }
            for operand in &instruction.operands {
                if operand.may_duplicate || operand.preferred != operand.allowed {
                    refine(&mut classes, operand.preferred);
                }
            }
        }
        Self::relaxed(classes)
    }

    /// Registers share a class only if nothing in the function tells them apart.
    pub fn interchangeable(function: &Function, target: &Target) -> Self {
        let mut classes = Self::by_price(function, target).classes;
        (function.values.iter()).for_each(|value| refine(&mut classes, value.class));
        for instruction in &function.instructions {
            refine(&mut classes, instruction.clobbers);
            (instruction.operands.iter()).for_each(|operand| refine(&mut classes, operand.allowed));
        }
        Self::relaxed(classes)
    }

    /// One class for each register.
    pub fn registers(target: &Target, points: Points) -> Self {
        Self {
            classes: Registers::all(target.register_count())
                .iter()
                .map(Registers::only)
                .collect(),
            points,
            detailed: FxHashSet::default(),
            exclusive: false,
            sees_copies: true,
        }
    }

    /// About how many x the model would have with a decision at every point. Only the values that
    /// are live into a block count in it.
    pub fn size(&self, function: &Function) -> usize {
        let liveness = Liveness::new(function);
        let choices = |&value: &Value| {
            let class = function.values[value].class;
            self.classes
                .iter()
                .filter(|&&other| !(other & class).is_empty())
                .count()
        };
        let blocks = function.blocks.iter().enumerate();
        let width = |index| liveness.live_in(index).iter().map(choices).sum::<usize>();
        blocks
            .map(|(index, block)| block.instructions.len() * width(index))
            .sum()
    }

    /// Whether class i is register i.
    pub fn names_registers(&self) -> bool {
        let is_register = |(index, class): (usize, &Registers)| {
            class.single().is_some_and(|r| r.index() == index)
        };
        self.classes.iter().enumerate().all(is_register)
    }

    /// Whether a solution of the model is an allocation as it stands.
    pub fn is_exact(&self) -> bool {
        self.names_registers() && self.points != Points::Own
    }
}
