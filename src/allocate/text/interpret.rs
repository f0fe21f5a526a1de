//! Runs a function as it is written, and again as it is allocated. It shares nothing with the checker.

use super::emit::Input;
use super::opcode::Opcode;
use super::program::Program;
use super::statement::Term;
use crate::allocate::{
    Allocation, Constant, Location, Move, Operand, Operation, Origin, Role, Value,
};
use crate::{Error, Result};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

/// The distance between the two words of a paired load.
const WORD: i64 = 4;

/// Something that a function does to its surroundings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// A word goes to an address, which comes first.
    Store(i64, i64),
    /// A call, with its arguments.
    Call(String, Vec<i64>),
}

/// All that can be seen of a run. A right allocation does not change it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outcome {
    /// What `ret` gave.
    pub result: Option<i64>,
    /// In order.
    pub effects: Vec<Effect>,
}

/// A number that looks random, and is the same in every run.
fn noise(key: impl Hash) -> i64 {
    fastrand::Rng::with_seed(FxBuildHasher.hash_one(key)).i64(..)
}

/// The memory and the callees.
#[derive(Default)]
struct World {
    memory: FxHashMap<i64, i64>,
    outcome: Outcome,
    steps: usize,
    /// How often a block has begun.
    blocks: usize,
}

impl World {
    fn load(&self, address: i64) -> i64 {
        let stored = self.memory.get(&address).copied();
        stored.unwrap_or_else(|| noise(address))
    }

    /// The results of one instruction. A branch's is its condition.
    fn execute(&mut self, opcode: Opcode, callee: Option<&String>, inputs: Vec<i64>) -> Vec<i64> {
        self.steps += 1;
        let [a, b, c] = [0, 1, 2].map(|index| inputs.get(index).copied().unwrap_or(0));
        let sum = a.wrapping_add(b);
        let result = match opcode {
            Opcode::Neg => a.wrapping_neg(),
            Opcode::Add => sum,
            Opcode::Sub => a.wrapping_sub(b),
            Opcode::Mul => a.wrapping_mul(b),
            Opcode::Div => a.checked_div(b).unwrap_or(0),
            Opcode::Rem => a.checked_rem(b).unwrap_or(0),
            Opcode::And => a & b,
            Opcode::Or => a | b,
            Opcode::Xor => a ^ b,
            Opcode::Shl => a.wrapping_shl(b as u32),
            Opcode::Shr => a.wrapping_shr(b as u32),
            Opcode::Lt => (a < b).into(),
            Opcode::Eq => (a == b).into(),
            Opcode::Load => self.load(sum),
            Opcode::LoadPair => return vec![self.load(sum), self.load(sum.wrapping_add(WORD))],
            Opcode::Store => {
                let address = b.wrapping_add(c);
                self.memory.insert(address, a);
                self.outcome.effects.push(Effect::Store(address, a));
                return Vec::new();
            }
            Opcode::Call => {
                let result = noise((callee, &inputs));
                let call = Effect::Call(callee.cloned().unwrap_or_default(), inputs);
                self.outcome.effects.push(call);
                result
            }
            Opcode::Return => {
                self.outcome.result = inputs.first().copied();
                return Vec::new();
            }
            Opcode::Const | Opcode::Copy | Opcode::Phi | Opcode::Receive | Opcode::Push => {
                return inputs;
            }
            Opcode::Jump | Opcode::Branch => return inputs,
        };
        vec![result]
    }
}

/// The block that follows, given the results of the last instruction.
fn successor(successors: &[usize], results: &[i64]) -> Option<usize> {
    match results {
        [0] => successors.last().copied(),
        _ => successors.first().copied(),
    }
}

/// The registers and slots of an allocated function.
struct Processor<'a> {
    program: &'a Program,
    arguments: &'a [i64],
    world: World,
    registers: Vec<i64>,
    /// One for each value.
    slots: Vec<i64>,
    /// What each constant's definition gives.
    constants: FxHashMap<Value, i64>,
    /// The same for the values that have several definitions.
    repeated: FxHashMap<Constant, i64>,
    pushed: VecDeque<i64>,
}

impl<'a> Processor<'a> {
    fn new(program: &'a Program, arguments: &'a [i64]) -> Self {
        let function = &program.function;
        let junk = |kind: &str, count| (0..count).map(|i: usize| noise((kind, i))).collect_vec();
        let mut slots = junk("slot", function.values.len());
        let (mut constants, mut repeated) = (FxHashMap::default(), FxHashMap::default());
        for (instruction, code) in function.instructions.iter().zip(&program.code) {
            for &Operand {
                value, constant, ..
            } in instruction.writes()
            {
                match (function.values[value].origin, code.inputs.first()) {
                    (Origin::Argument, Some(&Input::Argument(i))) => slots[value] = arguments[i],
                    (Origin::Constant, Some(&Input::Number(n))) => _ = constants.insert(value, n),
                    (_, Some(&Input::Number(n))) => repeated.extend(constant.map(|own| (own, n))),
                    _ => {}
                }
            }
        }
        Self {
            program,
            arguments,
            world: World::default(),
            registers: junk("register", program.target().register_count()),
            slots,
            constants,
            repeated,
            pushed: VecDeque::new(),
        }
    }

    fn junk(&self) -> i64 {
        noise(("junk", self.world.steps))
    }

    fn operate(&mut self, operation: Operation) {
        match operation {
            Operation::Move(Move::Store(value, from)) => self.slots[value] = self.registers[from],
            Operation::Move(Move::Copy(_, from, to)) => self.registers[to] = self.registers[from],
            Operation::Move(Move::Load(value, to)) => self.registers[to] = self.slots[value],
            Operation::Move(Move::Rematerialize(value, to)) => {
                self.registers[to] = self.constants.get(&value).copied().unwrap_or(self.junk());
            }
            Operation::Move(Move::Repeat(_, constant, to)) => {
                self.registers[to] = self.repeated.get(&constant).copied().unwrap_or(self.junk());
            }
            Operation::Swap([(_, a), (_, b)]) => self.registers.swap(a.index(), b.index()),
        }
    }

    fn cell(&mut self, value: Value, location: Location) -> &mut i64 {
        match location.named() {
            Some(register) => &mut self.registers[register],
            None => &mut self.slots[value],
        }
    }

    fn execute(&mut self, at: usize, locations: &[Location]) -> Vec<i64> {
        if locations.contains(&Location::Omitted) {
            self.world.steps += 1;
            return Vec::new();
        }
        let (program, junk) = (self.program, self.junk());
        let (instruction, code) = (&program.function.instructions[at], &program.code[at]);
        let placed = || instruction.operands.iter().zip(locations.iter().copied());
        for (operand, location) in placed().filter(|pair| pair.0.role == Role::EarlyDef) {
            if location != Location::Memory {
                *self.cell(operand.value, location) = junk;
            }
        }
        let read = |input: &Input| match *input {
            Input::Operand(i) => *self.cell(instruction.operands[i].value, locations[i]),
            Input::Number(number) => number,
            Input::Argument(i) => self.arguments[i],
            Input::Pushed => self.pushed.pop_front().unwrap_or(junk),
        };
        let inputs = code.inputs.iter().map(read).collect();
        let results = (self.world).execute(code.opcode, code.callee.as_ref(), inputs);
        if code.opcode == Opcode::Push {
            self.pushed.extend(&results);
        }
        for register in instruction.clobbers.iter() {
            self.registers[register] = junk;
        }
        let written = placed().filter(|pair| pair.0.role.writes());
        for ((operand, location), &result) in written.zip(&results) {
            *self.cell(operand.value, location) = result;
        }
        results
    }
}

impl Program {
    fn check_arguments(&self, arguments: &[i64]) -> Result<()> {
        let (name, wanted) = (&self.function.name, self.parameters());
        match arguments.len() {
            given if given == wanted => Ok(()),
            given => Err(Error::Input(format!(
                "{name} takes {wanted} arguments, not {given}"
            ))),
        }
    }

    fn check_steps(&self, world: &World) -> Result<()> {
        let limit = 100_000 + 200 * self.code.len();
        match world.steps > limit {
            true => Err(Error::Failure(format!("no `ret` in {limit} steps"))),
            false => Ok(()),
        }
    }

    /// Runs the function as it is written. It fails after 100,000 steps and 200 for each instruction.
    pub fn run(&self, arguments: &[i64]) -> Result<Outcome> {
        Ok(self.run_source(arguments)?.outcome)
    }

    fn run_source(&self, arguments: &[i64]) -> Result<World> {
        self.check_arguments(arguments)?;
        let names = self.source.parameters.iter().map(|p| p.0.as_str());
        let mut values: FxHashMap<&str, i64> = names.zip(arguments.iter().copied()).collect();
        let read = |values: &FxHashMap<&str, i64>, term: &Term| match term {
            Term::Name(name) => values[name.as_str()],
            Term::Number(number) => *number,
        };
        let (mut world, mut next, mut last) = (World::default(), Some(0), "");
        while let Some(block) = next.map(|index| &self.source.blocks[index]) {
            self.check_steps(&world)?;
            world.blocks += 1;
            let phis = block.phis();
            let chosen = phis.map(|phi| (&*phi.results[0].0, read(&values, phi.input_from(last))));
            let chosen = chosen.collect_vec();
            let mut results = Vec::new();
            values.extend(chosen.iter().copied());
            for statement in &block.statements[chosen.len()..] {
                let inputs = statement.inputs.iter().map(|input| read(&values, &input.0));
                results =
                    world.execute(statement.opcode, statement.labels.first(), inputs.collect());
                let names = statement.results.iter().map(|result| result.0.as_str());
                values.extend(names.zip(results.iter().copied()));
            }
            (next, last) = (successor(&block.successors, &results), &block.name);
        }
        Ok(world)
    }

    /// Runs the function on registers and slots, where clobbered and unwritten places hold junk.
    ///
    /// The allocation may be wrong, but must have a location for each operand, and name only the
    /// function's values and the target's registers. It fails where [`run`](Self::run) does, and
    /// where it goes on for longer than a right allocation can.
    pub fn run_allocated(&self, allocation: &Allocation, arguments: &[i64]) -> Result<Outcome> {
        // Lowering adds one block at most on each edge, and one at the entry.
        let limit = 2 * self.run_source(arguments)?.blocks;
        let operations = allocation.operations(&self.function, self.target());
        let (mut processor, mut next) = (Processor::new(self, arguments), Some(0));
        while let Some(block) = next.map(|index| &self.function.blocks[index]) {
            processor.world.blocks += 1;
            if processor.world.blocks > limit {
                let reason = "the allocated function runs on where the written one has returned";
                return Err(Error::Failure(reason.into()));
            }
            let mut results = Vec::new();
            for at in block.positions() {
                (operations[at].iter()).for_each(|&operation| processor.operate(operation));
                results = processor.execute(at, &allocation.steps[at].operands);
            }
            next = successor(&block.successors, &results);
        }
        Ok(processor.world.outcome)
    }
}
