//! A target's registers as regalloc2 numbers them.

use crate::allocate::{Function, Register, Registers, Target};
use itertools::Itertools;
use regalloc2::{MachineEnv, PReg, RegClass};

pub(super) const CLASSES: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];

/// regalloc2 can limit an operand only to the first registers of a bank, so those come first that
/// the most subclasses have.
pub(super) fn number_registers(function: &Function, target: &Target) -> Vec<PReg> {
    let operands = function
        .instructions
        .iter()
        .flat_map(|instruction| &instruction.operands);
    let sets = operands
        .map(|operand| operand.allowed)
        .filter(|set| set.len() > 1)
        .unique()
        .collect_vec();
    let mut numbers = vec![PReg::invalid(); target.register_count()];
    for (bank, class) in target.banks.iter().zip(CLASSES) {
        let refusals =
            |&register: &Register| sets.iter().filter(|set| !set.contains(register)).count();
        for (index, register) in bank.iter().sorted_by_key(refusals).enumerate() {
            numbers[register] = PReg::new(index, class);
        }
    }
    numbers
}

/// The greatest power of two, if any, such that so many first registers are all `allowed`.
pub(super) fn limit(numbers: &[PReg], allowed: Registers) -> usize {
    let numbers = allowed
        .iter()
        .map(|register| numbers[register].hw_enc())
        .sorted();
    let prefix = numbers
        .enumerate()
        .take_while(|(index, number)| index == number)
        .count();
    prefix.checked_ilog2().map_or(0, |log| 1 << log)
}

/// The machine, which prefers the registers that need no save.
pub(super) fn environment(numbers: &[PReg], function: &Function, target: &Target) -> MachineEnv {
    let by_class = |set: Registers| {
        let registers = set.iter().map(|register: Register| numbers[register]);
        CLASSES.map(|class| {
            registers
                .clone()
                .filter(|register| register.class() == class)
                .collect()
        })
    };
    let general = function.general_registers();
    MachineEnv {
        preferred_regs_by_class: by_class(general - target.callee_saved),
        non_preferred_regs_by_class: by_class(general & target.callee_saved),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}
