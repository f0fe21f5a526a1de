//! Where a function permits equal values in one register, and one value in two.
//!
//! Readers mark only the places where those moves can gain, since each makes the models larger.

use super::equalities::Equalities;
use super::{Function, Instruction, Liveness, Operand, Origin, Role};
use rustc_hash::FxHashSet;

impl Function {
    /// Whether a copy can [equate](Instruction::equates) its values: each could take the other's place.
    pub(super) fn can_equate(&self, instruction: &Instruction) -> bool {
        let ([to, from], true) = (&instruction.operands[..], instruction.is_copy) else {
            return false;
        };
        let [to, from] = [to, from].map(|operand| &self.values[operand.value]);
        let is_computed = [to, from].map(|value| !value.pinned && value.origin == Origin::Computed);
        let [ours, theirs] = [to, from].map(|value| value.prices.map(|own| own.copy));
        is_computed == [true; 2] && ours == theirs
    }

    /// Whether an operand can have a duplicate: neither its price nor a copy's depends on the registers.
    pub(super) fn can_duplicate(&self, instruction: &Instruction, operand: &Operand) -> bool {
        let declaration = &self.values[operand.value];
        (operand.role, operand.preferred) == (Role::Use, operand.allowed)
            && !(declaration.pinned || instruction.is_copy)
            && (instruction.pair.is_none() && instruction.surcharges.is_empty())
            && declaration.prices.is_none_or(|own| own.copy.extra == 0)
    }

    /// Whether some path from a copy, in whose block neither value is written again, never needs
    /// the two apart: one of them ends while they are equal.
    fn can_end_equal(&self, at: usize, liveness: &Liveness, equalities: &Equalities) -> bool {
        let pair = [0, 1].map(|position| self.instructions[at].operands[position].value);
        let are_live = |block| {
            pair.iter()
                .all(|v| liveness.live_in(block).binary_search(v).is_ok())
        };
        let (mut pending, mut seen) = (vec![(self.block_of(at), at + 1)], FxHashSet::default());
        while let Some((index, start)) = pending.pop() {
            let block = &self.blocks[index];
            let is_lost = |&at: &usize| !equalities[at].reading.holds(pair[0], pair[1]);
            match (start..block.instructions.end).find(is_lost) {
                // A join has brought in another path.
                Some(lost) if lost == block.instructions.start => {}
                Some(lost) if equalities[lost - 1].writing.holds(pair[0], pair[1]) => return true,
                Some(_) => {}
                None if block.successors.is_empty() => return true,
                None if !block.successors.iter().all(|&next| are_live(next)) => return true,
                None => {
                    let new = block.successors.iter().filter(|&&next| seen.insert(next));
                    pending.extend(new.map(|&next| (next, self.blocks[next].instructions.start)));
                }
            }
        }
        false
    }

    /// Marks the copies that equate and the operands that may be duplicated, once the prices are known.
    /// `is_whole` tells of a copy's position whether its two values are held alike.
    ///
    /// A copy gains little by waiting unless some path can do without it. A
    /// duplicate gains nothing over a move unless the value is wanted elsewhere too.
    pub fn widen_moves(&mut self, is_whole: impl Fn(usize) -> bool) {
        let (mut copies, mut operands) = (Vec::new(), Vec::new());
        let mut next_write = vec![usize::MAX; self.values.len()];
        let liveness = Liveness::new(self);
        liveness.sweep(self, |at, block, live| {
            let instruction = &self.instructions[at];
            let lasts = |operand: &Operand| {
                live.contains(operand.value)
                    && !block.instructions.contains(&next_write[operand.value])
            };
            if self.can_equate(instruction) && instruction.operands.iter().all(lasts) {
                copies.extend(is_whole(at).then_some(at));
            }
            for (position, operand) in instruction.operands.iter().enumerate() {
                let is_own = |other: &&Operand| other.value == operand.value;
                let survives =
                    live.contains(operand.value) && instruction.writes().all(|w| !is_own(&w));
                if operand.allowed != self.values[operand.value].class
                    && self.can_duplicate(instruction, operand)
                    && (survives || instruction.reads().filter(is_own).count() > 1)
                {
                    operands.push((at, position));
                }
            }
            (instruction.writes()).for_each(|result| next_write[result.value] = at);
        });
        (copies.iter()).for_each(|&at| self.instructions[at].equates = true);
        let equalities = Equalities::new(self);
        for at in copies {
            self.instructions[at].equates = self.can_end_equal(at, &liveness, &equalities);
        }
        for (at, position) in operands {
            self.instructions[at].operands[position].may_duplicate = true;
        }
    }
}
