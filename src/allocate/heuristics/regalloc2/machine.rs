//! A target's registers as regalloc2 numbers them.

use crate::allocate::{Function, Register, Registers, Target};
use itertools::Itertools;
use regalloc2::{MachineEnv, PReg, RegClass};

const CLASSES: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];

/// regalloc2 can limit an operand only to the first registers of a bank, so those come first that
/// the most subclasses have. `None` if the function uses more banks than regalloc2 has.
pub(super) fn number_registers(function: &Function, target: &Target) -> Option<Vec<PReg>> {
    let used: Registers = function
        .values
        .iter()
        .flat_map(|v| v.class.iter())
        .collect();
    let banks = target
        .banks
        .iter()
        .filter(|&&bank| !(bank & used).is_empty());
    if banks.clone().count() > CLASSES.len() {
        return None;
    }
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
    for (bank, class) in banks.zip(CLASSES) {
        let refusals =
            |&register: &Register| sets.iter().filter(|set| !set.contains(register)).count();
        for (index, register) in bank.iter().sorted_by_key(refusals).enumerate() {
            numbers[register] = PReg::new(index, class);
        }
    }
    Some(numbers)
}

/// The first registers of a bank, as many as the greatest power of two for which all are `allowed`.
pub(super) fn limit(numbers: &[PReg], allowed: Registers) -> Registers {
    let number = |register: Register| numbers[register].hw_enc();
    let in_order = allowed.iter().map(number).sorted().enumerate();
    let prefix = in_order
        .take_while(|(index, number)| index == number)
        .count();
    let count = prefix.checked_ilog2().map_or(0, |log| 1 << log);
    allowed.iter().filter(|&r| number(r) < count).collect()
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
