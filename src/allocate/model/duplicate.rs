//! An input in a second register.

use super::builder::Builder;
use super::state::{Occupant, Start, State};
use crate::allocate::ir::surroundings::Surroundings;
use crate::allocate::{Operand, Registers};

impl Builder<'_> {
    /// The state of an operand's duplicate, if the value can be in a register that the operand refuses.
    pub fn add_duplicate(
        &mut self,
        at: usize,
        position: usize,
        around: &Surroundings,
    ) -> Option<Occupant> {
        let operand = self.vars.function.instructions[at].operands[position];
        (operand.may_duplicate && !self.vars.shape.exclusive).then_some(())?;
        let (value, original) = (operand.value, self.state(operand.value).clone());
        (!original.registers.is_subset(operand.allowed)).then_some(())?;
        let registers = operand.allowed - around.busy.reading;
        let duplicate = State {
            start: Start::Duplicate,
            registers,
            held: self.new_holdings(&format!("d_{at}_{position}"), registers),
            ..State::register()
        };
        let cost = self.vars.costs.copy(at, value, registers, registers);
        self.rows.duplicate(&duplicate, &original, cost);
        if !operand.foldable {
            self.confine_unduplicated(operand, &original, &duplicate);
        }
        let state = self.add_state(value, duplicate);
        self.vars.duplicates.insert((at, position), state);
        Some(Occupant {
            state,
            registers,
            content: None,
        })
    }

    /// Without its duplicate, the value is confined to the operand's part of each class.
    fn confine_unduplicated(&mut self, operand: Operand, original: &State, duplicate: &State) {
        for class in original.classes() {
            let open = self.vars.shape.classes[class] & original.registers;
            let part = open & operand.allowed;
            if part != open && part != Registers::EMPTY {
                let direct = self.rows.direct(original, duplicate, class);
                self.narrow(self.cursors[operand.value].state, class, direct, part);
            }
        }
    }
}
