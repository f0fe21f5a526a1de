//! The symbolic checker. It shares no logic with any allocator, not even liveness.
//!
//! It tracks which values each register holds. Where paths join, only what holds on all of them is
//! kept. Once that has settled, every read must find its value in the register that the allocation
//! names, or in a slot that is up to date, and every move and location must be a permitted one.

mod equality;
mod overhead;
mod slots;

pub use overhead::Overhead;

use super::{
    Allocation, Function, Instruction, Location, Move, Origin, Register, Role, Target, Value,
};
use equality::{Prover, Term, When};
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// What one register holds.
#[derive(Clone, Default, PartialEq)]
struct Contents {
    /// The value that stands for it.
    pinned: Option<Value>,
    /// They are all equal.
    others: SmallVec<[Value; 2]>,
}

#[derive(Clone, PartialEq)]
struct State {
    registers: Vec<Contents>,
}

impl State {
    /// Keeps what `other` also knows. Returns whether anything was lost.
    fn meet(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (ours, theirs) in self.registers.iter_mut().zip(&other.registers) {
            changed |= ours.pinned != theirs.pinned && ours.pinned.take().is_some();
            let count = ours.others.len();
            ours.others.retain(|value| theirs.others.contains(value));
            changed |= ours.others.len() < count;
        }
        changed
    }
}

struct Checker<'a> {
    function: &'a Function,
    target: &'a Target,
    allocation: &'a Allocation,
    prover: Prover<'a>,
}

impl Checker<'_> {
    fn name(&self, value: Value) -> &str {
        &self.function.values[value].name
    }

    fn is_pinned(&self, value: Value) -> bool {
        self.function.values[value].pinned
    }

    fn are_equal(&self, values: [Value; 2], when: When) -> bool {
        self.prover.are_equal(values.map(Term::Value), when)
    }

    /// The value is now in this register, if any, and in no other. Only equal ones stay beside it.
    fn place(&self, state: &mut State, value: Value, register: Option<Register>, when: When) {
        for contents in &mut state.registers {
            if contents.others.contains(&value) {
                contents.others.retain(|held| *held != value);
            }
        }
        if let Some(contents) = register.map(|register| &mut state.registers[register]) {
            // One proof does for all. But until a loop has settled, some may be there that are not equal.
            let is_equal = |held: &Value| self.are_equal([*held, value], when);
            if !contents.others.last().is_some_and(is_equal) {
                contents.others.retain(|held| is_equal(held));
            }
            contents.pinned = self.is_pinned(value).then_some(value);
            (contents.others).extend(contents.pinned.is_none().then_some(value));
        }
    }

    fn permit_moves(&self, at: usize, moves: &[Move]) -> Result<(), String> {
        let (instruction, when) = (&self.function.instructions[at], When::Before(at));
        if instruction.glued && !moves.is_empty() {
            return Err("no move may come before this instruction".into());
        }
        for (index, &shift) in moves.iter().enumerate() {
            let declaration = self
                .function
                .values
                .get(shift.value().index())
                .ok_or("a move of no value")?;
            let in_class =
                |register: Register| register.index() < 64 && declaration.class.contains(register);
            let collides = |other: &Move| {
                let arrivals = shift.destination().zip(other.destination());
                let values = [shift.value(), other.value()];
                arrivals.is_some_and(|(ours, theirs)| {
                    values[0] == values[1] || (ours == theirs && !self.are_equal(values, when))
                })
            };
            let fault = match shift {
                _ if declaration.pinned => "is pinned, and cannot move",
                _ if !shift
                    .source()
                    .into_iter()
                    .chain(shift.destination())
                    .all(in_class) =>
                {
                    "moves outside its class"
                }
                _ if moves[..index].iter().any(collides) => "collides with another move",
                Move::Copy(_, from, to) if from == to => "is copied onto itself",
                Move::Store(..) if declaration.origin != Origin::Computed => {
                    "can be had again, and is never stored"
                }
                Move::Rematerialize(..) if declaration.origin != Origin::Constant => {
                    "is not a constant"
                }
                Move::Repeat(value, constant, _)
                    if !(self.prover)
                        .are_equal([Term::Value(value), Term::Constant(constant)], when) =>
                {
                    "does not have that constant on every path"
                }
                _ => continue,
            };
            return Err(format!("{} {fault}", declaration.name));
        }
        Ok(())
    }

    fn permit_operands(
        &self,
        instruction: &Instruction,
        locations: &[Location],
    ) -> Result<(), String> {
        if locations.len() != instruction.operands.len() {
            return Err("the number of locations is not the number of operands".into());
        }
        let placed = || instruction.operands.iter().zip(locations.iter().copied());
        for (operand, location) in placed() {
            let origin = self.function.values[operand.value].origin;
            let others = |role: fn(Role) -> bool| {
                let all = placed()
                    .filter(move |(other, _)| !std::ptr::eq(*other, operand) && role(other.role));
                all.map(|(_, place)| place)
            };
            let is_taken = |register, role| {
                others(role)
                    .any(|place| [place.register(), place.named()].contains(&Some(register)))
            };
            let is_allowed = |r: Register| r.index() < 64 && operand.allowed.contains(r);
            let fault = match location {
                _ if location.named().is_some_and(|r| !is_allowed(r)) => {
                    "is in a register that is not allowed"
                }
                Location::Register(r) if operand.role.writes() && is_taken(r, Role::writes) => {
                    "is written to another result's register"
                }
                Location::Register(r)
                    if operand.role == Role::EarlyDef && is_taken(r, Role::reads) =>
                {
                    "is written early over an input"
                }
                Location::Duplicate { from, .. }
                    if !operand.may_duplicate || from.index() >= self.target.register_count() =>
                {
                    "cannot be duplicated"
                }
                Location::Duplicate { from, to } if from == to || is_taken(to, Role::reads) => {
                    "is duplicated over an input"
                }
                Location::Memory if !operand.foldable => "cannot be folded",
                Location::Memory if operand.role.writes() && origin != Origin::Computed => {
                    "can be had again, and is never stored"
                }
                Location::Memory if others(|_| true).any(|place| place == location) => {
                    "is a second folded operand"
                }
                Location::Omitted
                    if operand.role.reads()
                        || locations.len() > 1
                        || (origin == Origin::Computed && operand.constant.is_none()) =>
                {
                    "cannot be left out"
                }
                _ => continue,
            };
            return Err(format!("{} {fault}", self.name(operand.value)));
        }
        Ok(())
    }

    /// Runs one step, and tells `read` of each value that it expects in a register.
    fn run(&self, state: &mut State, at: usize, read: &mut impl FnMut(&State, Value, Register)) {
        let (instruction, step) = (&self.function.instructions[at], &self.allocation.steps[at]);
        for &shift in &step.moves {
            if let Some(from) = shift.source() {
                read(state, shift.value(), from);
            }
        }
        for &shift in &step.moves {
            if let Some(to) = shift.destination() {
                self.place(state, shift.value(), Some(to), When::Before(at));
            }
        }
        for register in step.operands.iter().filter_map(|place| place.duplicate()) {
            state.registers[register] = Contents::default();
        }
        let placed = || {
            instruction
                .operands
                .iter()
                .zip(step.operands.iter().copied())
        };
        for (operand, location) in placed().filter(|(operand, _)| operand.role.reads()) {
            if let Some(register) = location.register() {
                read(state, operand.value, register);
            }
        }
        instruction
            .clobbers
            .iter()
            .for_each(|register| state.registers[register] = Contents::default());
        if instruction.is_copy
            && step.operands[0] == step.operands[1]
            && instruction.clobbers.is_empty()
        {
            let [to, from] = [0, 1].map(|position| instruction.operands[position].value);
            let pinned = [to, from].into_iter().find(|&value| self.is_pinned(value));
            let other = [to, from].into_iter().find(|&value| !self.is_pinned(value));
            if let (Some(_), Some(other), Some(register)) =
                (pinned, other, step.operands[0].register())
            {
                // Both stay, and no third.
                self.place(state, other, None, When::After(at));
                let others = SmallVec::from_slice(&[other]);
                state.registers[register] = Contents { pinned, others };
                return;
            }
        }
        for (result, location) in placed().filter(|(operand, _)| operand.role.writes()) {
            self.place(state, result.value, location.register(), When::After(at));
        }
    }

    /// What is known on entry to each block, on all paths.
    fn settle(&self) -> Vec<Option<State>> {
        let (function, order) = (self.function, self.function.reverse_postorder());
        let mut ranks = vec![0; function.blocks.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(rank, &block)| ranks[block] = rank);
        let mut entries = vec![None; function.blocks.len()];
        entries[0] = Some(State {
            registers: vec![Contents::default(); self.target.register_count()],
        });
        let mut pending = BTreeSet::from([0]);
        while let Some(rank) = pending.pop_first() {
            let block = &function.blocks[order[rank]];
            let mut state = entries[order[rank]]
                .clone()
                .expect("a pending block has been reached");
            for at in block.positions() {
                self.run(&mut state, at, &mut |_, _, _| ());
            }
            for &successor in &block.successors {
                let first_visit = entries[successor].is_none();
                if entries[successor]
                    .get_or_insert_with(|| state.clone())
                    .meet(&state)
                    || first_visit
                {
                    pending.insert(ranks[successor]);
                }
            }
        }
        entries
    }

    fn verify(&self) -> Result<(), (usize, String)> {
        let (function, steps) = (self.function, &self.allocation.steps);
        for (at, (instruction, step)) in function.instructions.iter().zip(steps).enumerate() {
            let moves = self.permit_moves(at, &step.moves);
            moves
                .and_then(|()| self.permit_operands(instruction, &step.operands))
                .map_err(|why| (at, why))?;
        }
        let absent = |at, value, place: &str| {
            Err((
                at,
                format!("{} is not in {place} on every path", self.name(value)),
            ))
        };
        for (block, entry) in function.blocks.iter().zip(self.settle()) {
            let Some(mut state) = entry else { continue };
            for at in block.positions() {
                let mut missing = None;
                self.run(&mut state, at, &mut |state, value, register| {
                    let Contents { pinned, others } = &state.registers[register];
                    let found = *pinned == Some(value) || others.contains(&value);
                    missing = missing.or((!found).then_some((value, register)));
                });
                if let Some((value, register)) = missing {
                    return absent(at, value, self.target.register_name(register));
                }
            }
        }
        let stale = slots::stale_read(function, self.allocation);
        stale.map_or(Ok(()), |(at, value)| absent(at, value, "its slot"))
    }
}

/// The cost of a legal allocation of a valid function, or the first rule that an illegal one breaks.
pub fn check(
    function: &Function,
    target: &Target,
    allocation: &Allocation,
) -> Result<Overhead, String> {
    if allocation.steps.len() != function.instructions.len() {
        let (steps, instructions) = (allocation.steps.len(), function.instructions.len());
        return Err(format!(
            "there are {steps} steps for {instructions} instructions"
        ));
    }
    let checker = Checker {
        function,
        target,
        allocation,
        prover: Prover::new(function),
    };
    checker.verify().map_err(|(at, why)| {
        let block = &function.blocks[function.block_of(at)];
        format!(
            "block {}, instruction {}: {why}",
            block.name,
            at - block.instructions.start
        )
    })?;
    Ok(Overhead::of(function, target, allocation))
}
