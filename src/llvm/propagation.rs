//! The copies in an allocator's result that LLVM deletes later, and that must not count against it.
//!
//! Greedy moves an argument to a callee-saved register at once, and copies it back for the first
//! call. Copy propagation deletes the second copy. In our terms the value stays where it came, and
//! moves when it has been passed on.

use crate::allocate::{
    Allocation, Function, LiveSet, Liveness, Location, Move, Register, Role, Value,
};

/// A value that has left one register for another, and is copied back.
#[derive(Clone, Copy)]
struct Detour {
    value: Value,
    home: Register,
    away: Register,
}

impl Detour {
    /// That which ends with the instruction at this position, if it is a copy into a pinned value.
    fn ending(function: &Function, allocation: &Allocation, at: usize) -> Option<Self> {
        let instruction = &function.instructions[at];
        let (home, value) = function.pinned_copy(instruction)?;
        let away = allocation.steps[at].operands.get(1)?.register()?;
        let is_source = instruction.operands[1].value == value;
        (is_source && away != home).then_some(Self { value, home, away })
    }

    /// The copy from `start` on that defines the value, if it could have stayed at home until `end`.
    fn beginning(
        self,
        function: &Function,
        allocation: &Allocation,
        start: usize,
        end: usize,
    ) -> Option<usize> {
        let [home, away] = [self.home, self.away].map(Location::Register);
        for at in (start..end).rev() {
            let disturbs = |m: &Move| m.value() == self.value || m.destination() == Some(self.home);
            if allocation.steps[at + 1].moves.iter().any(disturbs) {
                return None;
            }
            let (instruction, locations) =
                (&function.instructions[at], &allocation.steps[at].operands);
            if function.pinned_copy(instruction) == Some((self.home, self.value)) {
                return (locations[..] == [away, home]).then_some(at);
            }
            let mut placed = instruction.operands.iter().zip(locations);
            let is_undisturbed =
                placed.all(|(operand, &location)| match operand.value == self.value {
                    true => operand.role == Role::Use && operand.allowed.contains(self.home),
                    false => location != home,
                });
            if !is_undisturbed || instruction.clobbers.contains(self.home) {
                return None;
            }
        }
        None
    }

    /// Leaves the value at home from the one copy to the other.
    fn postpone(self, function: &Function, allocation: &mut Allocation, [first, last]: [usize; 2]) {
        for at in first..=last {
            let operands = function.instructions[at].operands.iter();
            for (operand, location) in operands.zip(&mut allocation.steps[at].operands) {
                if operand.value == self.value {
                    *location = Location::Register(self.home);
                }
            }
        }
    }
}

/// The allocation without the detours that begin at an incoming register. It is yet to be checked.
pub(super) fn without_detours(function: &Function, mut allocation: Allocation) -> Allocation {
    Liveness::new(function).sweep(function, |at, block, live: &LiveSet| {
        let Some(detour @ Detour { value, home, away }) = Detour::ending(function, &allocation, at)
        else {
            return;
        };
        let is_followed = at + 1 < block.instructions.end
            && allocation.steps[at + 1]
                .moves
                .iter()
                .all(|m| m.value() != value);
        let first = detour.beginning(function, &allocation, block.instructions.start, at);
        if let Some(first) = first.filter(|_| is_followed) {
            detour.postpone(function, &mut allocation, [first, at]);
            let leaves = live
                .contains(value)
                .then_some(Move::Copy(value, home, away));
            allocation.steps[at + 1].moves.extend(leaves);
        }
    });
    allocation
}
