//! Parallel moves as a sequence of machine operations. Every writer and the interpreter use this.

use super::{
    Allocation, Function, Instruction, Location, Move, Register, Registers, Role, Step, Target,
    Value,
};
use itertools::Itertools;

/// One operation of the sequence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// A move, done on its own.
    Move(Move),
    /// Two values exchange their registers. Each is given with the register that it leaves.
    Swap([(Value, Register); 2]),
}

/// Orders the moves of one step. A cycle goes through one of the `free` registers if a value's class
/// has one, and through swaps if not.
fn sequence(function: &Function, moves: &[Move], free: Registers) -> Vec<Operation> {
    let of_kind =
        |wanted: fn(&Move) -> bool| moves.iter().copied().filter(wanted).map(Operation::Move);
    let mut operations: Vec<Operation> = of_kind(|shift| shift.destination().is_none()).collect();
    let copy = |shift: &Move| Some((shift.value(), shift.source()?, shift.destination()?));
    // Two values that arrive in one register are equal, so one copy brings both.
    let copies = moves.iter().filter_map(copy).unique_by(|copy| copy.2);
    let mut copies: Vec<(Value, Register, Register)> = copies.collect();
    while let Some(&(value, from, to)) = copies.first() {
        let reader_of = |register| copies.iter().position(|copy| copy.1 == register);
        if let Some(ready) = copies.iter().position(|copy| reader_of(copy.2).is_none()) {
            let (value, from, to) = copies.remove(ready);
            operations.push(Operation::Move(Move::Copy(value, from, to)));
        } else if let Some(spare) = (free & function.values[value].class).first() {
            operations.push(Operation::Move(Move::Copy(value, from, spare)));
            copies[0].1 = spare;
        } else {
            let displaced = reader_of(to).expect("only cycles are left");
            operations.push(Operation::Swap([(value, from), (copies[displaced].0, to)]));
            copies[displaced].1 = from;
            copies.remove(0);
            copies.retain(|copy| copy.1 != copy.2);
        }
    }
    operations.extend(of_kind(|shift| shift.source().is_none()));
    operations
}

impl Allocation {
    /// For each instruction, the registers whose contents are still needed before its moves.
    ///
    /// A writer needs them to mark what is live into a block.
    pub(crate) fn needed_registers(&self, function: &Function) -> Vec<Registers> {
        let mut needed = vec![Registers::EMPTY; self.steps.len()];
        let (predecessors, mut pending) = (function.predecessors(), function.reverse_postorder());
        while let Some(index) = pending.pop() {
            let block = &function.blocks[index];
            let entry = |&next: &usize| needed[function.blocks[next].instructions.start];
            let mut live = block
                .successors
                .iter()
                .map(entry)
                .fold(Registers::EMPTY, |all, more| all | more);
            let before = needed[block.instructions.start];
            for at in block.positions().rev() {
                let (instruction, step) = (&function.instructions[at], &self.steps[at]);
                let registers = |wanted: fn(Role) -> bool| -> Registers {
                    let placed = instruction.operands.iter().zip(&step.operands);
                    placed
                        .filter(|pair| wanted(pair.0.role))
                        .filter_map(|pair| pair.1.register())
                        .collect()
                };
                live = (live - registers(Role::writes) - instruction.clobbers)
                    | registers(Role::reads);
                let arrivals: Registers = step
                    .moves
                    .iter()
                    .filter_map(|shift| shift.destination())
                    .collect();
                live = (live - arrivals)
                    | step
                        .moves
                        .iter()
                        .filter_map(|shift| shift.source())
                        .collect();
                needed[at] = live;
            }
            if live != before {
                pending.extend(&predecessors[index]);
            }
        }
        needed
    }

    /// For each instruction of a checked allocation, the operations that come before it.
    #[doc(hidden)]
    pub fn operations(&self, function: &Function, target: &Target) -> Vec<Vec<Operation>> {
        let of_step = |(instruction, step, needed): (&Instruction, &Step, Registers)| {
            let arrivals: Registers = step.moves.iter().filter_map(|m| m.destination()).collect();
            // A callee-saved register would have to be paid for.
            let free = target.allocatable - target.callee_saved - needed - arrivals;
            let mut operations = sequence(function, &step.moves, free);
            for (operand, &location) in instruction.operands.iter().zip(&step.operands) {
                if let Location::Duplicate { from, to } = location {
                    operations.push(Operation::Move(Move::Copy(operand.value, from, to)));
                }
            }
            operations
        };
        let needed = self.needed_registers(function);
        let steps = itertools::izip!(&function.instructions, &self.steps, needed);
        steps.map(of_step).collect()
    }
}
