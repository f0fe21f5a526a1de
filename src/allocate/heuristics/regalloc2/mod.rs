//! Cranelift's allocator, from the crate `regalloc2`. See models/allocators/regalloc2.md.
//!
//! Its own moves name no values and share slots, so we take where it keeps each value at each
//! instruction, and derive our moves from that.

mod edges;
mod input;
mod machine;

use crate::Result;
use crate::allocate::ir::surroundings::{Live, Surroundings};
use crate::allocate::{
    Allocation, Allocator, Function, Liveness, Location, Move, Origin, Register, Registers, Role,
    Step, Task, Value,
};
use crate::core::error::guarded;
use input::{Input, TOO_FEW};
use itertools::Itertools;
use regalloc2::{Inst, InstPosition, Output, ProgPoint, RegAllocError, RegallocOptions};
use std::collections::BTreeMap;

pub(in crate::allocate) struct Regalloc2;

/// A value in a register.
#[derive(Clone, Copy)]
struct Resident {
    register: Register,
    /// Whether its slot is up to date.
    stored: bool,
}

impl Resident {
    fn unstored(register: Register) -> Self {
        Self {
            register,
            stored: false,
        }
    }
}

/// The values in registers. Other live ones are in memory.
type Held = BTreeMap<Value, Resident>;

struct Reader<'a> {
    function: &'a Function,
    around: &'a [Surroundings],
    /// By block: whether it finds all values in memory.
    rigid_joins: &'a [bool],
    input: &'a Input,
    output: &'a Output,
    /// By instruction: the values that regalloc2 has in registers as it starts.
    homes: Vec<Vec<(Value, Register)>>,
}

impl Reader<'_> {
    fn register(&self, place: regalloc2::Allocation) -> Option<Register> {
        let register = place.as_reg()?;
        self.input
            .registers
            .iter()
            .position(|&known| known == register)
            .map(Register::new)
    }

    fn find_homes(&mut self) {
        let first = |point: ProgPoint| {
            point.inst().index() + usize::from(point.pos() == InstPosition::After)
        };
        for &(name, from, to, place) in &self.output.debug_locations {
            let value = self.input.values[name as usize];
            // regalloc2 knows no classes to rest in. A value that it keeps outside its own is in memory.
            let class = self.function.values[value].class;
            let Some(register) = self.register(place).filter(|&r| class.contains(r)) else {
                continue;
            };
            // A result can have its register before the instruction, which is not where it is read.
            let is_defined_at = |at: usize| {
                let mut operands =
                    regalloc2::Function::inst_operands(self.input, Inst::new(at)).iter();
                operands.any(|o| {
                    o.vreg().vreg() == name as usize && o.kind() == regalloc2::OperandKind::Def
                })
            };
            for at in first(from)..first(to) {
                let is_free = !self.around[at].busy.reading.contains(register);
                if self.around[at].is_live(value) && is_free && !is_defined_at(at) {
                    self.homes[at].push((value, register));
                }
            }
        }
    }

    /// Brings the held values to where `wanted` has them, and places the instruction's operands.
    /// The `flushed` values, in ascending order, go into their slots too.
    fn step(
        &self,
        at: usize,
        wanted: &[(Value, Register)],
        flushed: &[Value],
        held: &mut Held,
    ) -> Step {
        let (function, instruction) = (self.function, &self.function.instructions[at]);
        let mut wanted: BTreeMap<Value, Register> = wanted.iter().copied().collect();
        let places = self
            .output
            .inst_allocs(Inst::new(at))
            .iter()
            .map(|&place| self.register(place));
        let operands = instruction.operands.iter().zip(places);
        let unpinned = operands
            .clone()
            .filter(|pair| !function.values[pair.0.value].pinned);
        for (operand, register) in unpinned.clone().filter(|pair| pair.0.role.reads()) {
            // regalloc2 may read a duplicate, but we read the value itself where that will do.
            let will_do = operand.role != Role::Tied
                && wanted
                    .get(&operand.value)
                    .is_some_and(|&home| operand.allowed.contains(home));
            if let Some(register) = register.filter(|_| !will_do) {
                wanted.insert(operand.value, register);
            }
        }
        let mut step = Step::default();
        for (operand, register) in operands.clone() {
            let is_held = operand.role.reads() && !function.values[operand.value].pinned;
            let register = if is_held {
                wanted.get(&operand.value).copied()
            } else {
                register
            };
            step.operands
                .push(register.map_or(Location::Memory, Location::Register));
        }
        let written: Registers = operands
            .filter(|pair| pair.0.role.writes())
            .filter_map(|pair| pair.1)
            .collect();
        let before = std::mem::take(held);
        for &Live { value, survives } in &self.around[at].live {
            let (last, next) = (before.get(&value).copied(), wanted.get(&value).copied());
            let lasting =
                next.filter(|&r| survives && !(written | instruction.clobbers).contains(r));
            let is_flushed = flushed.binary_search(&value).is_ok();
            let needs_slot = next.is_none() || (survives && lasting.is_none()) || is_flushed;
            if let Some(last) = last
                && !last.stored
                && needs_slot
                && function.values[value].origin == Origin::Computed
            {
                step.moves.push(Move::Store(value, last.register));
            }
            step.moves.extend(next.and_then(|to| match last {
                Some(Resident { register: from, .. }) => {
                    (from != to).then_some(Move::Copy(value, from, to))
                }
                None => Some(Move::fetch(function, value, to)),
            }));
            let stored = is_flushed || last.is_none_or(|last| last.stored);
            held.extend(lasting.map(|register| (value, Resident { register, stored })));
        }
        let results = unpinned.filter(|pair| pair.0.role.writes());
        held.extend(results.filter_map(|(operand, register)| {
            Some((operand.value, Resident::unstored(register?)))
        }));
        step
    }

    fn allocation(&self) -> Result<Allocation, String> {
        let function = self.function;
        let (predecessors, liveness) = (function.predecessors(), Liveness::new(function));
        let homes_into = |block: usize| &self.homes[function.blocks[block].instructions.start];
        let mut allocation = Allocation::blank(function);
        let mut exits = vec![Held::new(); function.blocks.len()];
        for index in function.reverse_postorder() {
            let block = &function.blocks[index];
            let mut held = match predecessors[index][..] {
                [only] => exits[only].clone(),
                _ if self.rigid_joins[index] => Held::new(),
                _ => homes_into(index)
                    .iter()
                    .map(|&(value, register)| (value, Resident::unstored(register)))
                    .collect(),
            };
            let rigid = block
                .successors
                .iter()
                .filter(|&&next| self.rigid_joins[next]);
            let leaving = rigid.flat_map(|&next| liveness.live_in(next)).copied();
            let leaving = leaving.sorted().dedup().collect_vec();
            let last_chance = block
                .positions()
                .rfind(|&at| !function.instructions[at].glued);
            let is_soft_join =
                |next: usize| predecessors[next].len() > 1 && !self.rigid_joins[next];
            for at in block.positions() {
                let instruction = &function.instructions[at];
                let flushed = if last_chance == Some(at) {
                    &leaving[..]
                } else {
                    &[]
                };
                let wanted = match block.successors[..] {
                    [next] if at + 1 == block.instructions.end && is_soft_join(next) => {
                        homes_into(next).clone()
                    }
                    // What it moves between two branches is moved in the successors instead.
                    _ if instruction.glued => held
                        .iter()
                        .map(|(&value, place)| (value, place.register))
                        .collect(),
                    _ => self.homes[at].clone(),
                };
                allocation.steps[at] = self.step(at, &wanted, flushed, &mut held);
                if instruction.glued && !allocation.steps[at].moves.is_empty() {
                    return Err(format!(
                        "it moves a value between the terminators of {}",
                        block.name
                    ));
                }
            }
            exits[index] = held;
        }
        Ok(allocation)
    }
}

/// Fails with what regalloc2 cannot express.
fn run(task: &Task, fixes_ties: bool) -> Result<Result<Allocation, String>> {
    let (function, target) = (task.function, task.target);
    let rigid_joins = edges::rigid_joins(function);
    let split = edges::split(function, &rigid_joins);
    let around = Surroundings::of_function(&split);
    let input = match Input::new(&split, target, &around, fixes_ties) {
        Ok(input) => input,
        Err(reason) => return Ok(Err(reason)),
    };
    let machine = machine::environment(&input.registers, function, target);
    let result = match guarded("regalloc2", || {
        regalloc2::run(&input, &machine, &RegallocOptions::default())
    }) {
        // It does not always notice in time that the registers are too few.
        Err(panic)
            if panic
                .to_string()
                .contains("Could not allocate minimal bundle") =>
        {
            Err(RegAllocError::TooManyLiveRegs)
        }
        other => other?,
    };
    let output = match result {
        Ok(output) => output,
        Err(RegAllocError::TooManyLiveRegs | RegAllocError::TooManyOperands) => {
            return Ok(Err(TOO_FEW.into()));
        }
        Err(other) => {
            return Err(crate::Error::Failure(format!(
                "regalloc2 refused its input: {other}"
            )));
        }
    };
    let homes = vec![Vec::new(); split.instructions.len()];
    let mut reader = Reader {
        function,
        around: &around,
        rigid_joins: &rigid_joins,
        input: &input,
        output: &output,
        homes,
    };
    reader.find_homes();
    Ok(reader.allocation())
}

impl Allocator for Regalloc2 {
    fn allocate(&self, task: &Task) -> Result<()> {
        let found = match run(task, false)? {
            Err(reason) if reason == TOO_FEW => run(task, true)?,
            found => found,
        };
        match found {
            Ok(allocation) => drop(task.offer(allocation)?),
            Err(reason) => task.give_up(format!("regalloc2: {reason}")),
        }
        Ok(())
    }
}
