//! regopt with one more method for functions: `spill-all`, which keeps every value in its slot.

use regopt::allocate::{
    Allocation, Allocator, Function, LiveSet, Liveness, Location, Move, Origin, Registers, Task,
};

struct SpillAll {
    /// How many free registers each choice passes over, to show an option that is a number.
    skip: usize,
}

/// For each instruction, the machine registers that hold arguments or results around it.
fn reserved(function: &Function) -> Vec<Registers> {
    let (liveness, mut live) = (Liveness::new(function), LiveSet::new(function));
    let mut reserved = vec![Registers::EMPTY; function.instructions.len()];
    for (index, block) in function.blocks.iter().enumerate() {
        liveness.live_out(function, index, &mut live);
        for at in block.positions().rev() {
            let instruction = &function.instructions[at];
            let operands = instruction.operands.iter().map(|operand| operand.value);
            let around = live.members().iter().copied().chain(operands);
            let pinned = around
                .map(|value| &function.values[value])
                .filter(|value| value.pinned);
            reserved[at] = pinned.flat_map(|value| value.class.iter()).collect();
            live.step_back(instruction);
        }
    }
    reserved
}

impl SpillAll {
    /// Fetches each input just before its instruction, and stores each result just after.
    fn spill(&self, function: &Function) -> Option<Allocation> {
        let mut allocation = Allocation::blank(function);
        for (at, mut taken) in reserved(function).into_iter().enumerate() {
            let (instruction, mut chosen) = (&function.instructions[at], Vec::new());
            for operand in &instruction.operands {
                let (value, declared) = (operand.value, &function.values[operand.value]);
                let known = chosen.iter().find(|&&(other, _)| other == value);
                let register = match known {
                    _ if declared.pinned => declared.class.first()?,
                    Some(&(_, register)) => register,
                    None => {
                        let uses = || {
                            instruction
                                .operands
                                .iter()
                                .filter(|other| other.value == value)
                        };
                        let free =
                            uses().fold(declared.class - taken, |free, other| free & other.allowed);
                        let register = free.iter().cycle().nth(self.skip % free.len().max(1))?;
                        if uses().any(|other| other.role.reads()) {
                            allocation.steps[at]
                                .moves
                                .push(Move::fetch(function, value, register));
                        }
                        if uses().any(|other| other.role.writes())
                            && declared.origin == Origin::Computed
                        {
                            allocation.steps[at + 1]
                                .moves
                                .push(Move::Store(value, register));
                        }
                        taken.insert(register);
                        chosen.push((value, register));
                        register
                    }
                };
                allocation.steps[at]
                    .operands
                    .push(Location::Register(register));
            }
        }
        Some(allocation)
    }
}

impl Allocator for SpillAll {
    fn allocate(&self, task: &Task) -> regopt::Result<()> {
        match self.spill(task.function) {
            Some(allocation) => task.offer(allocation).map(drop)?,
            None => task.give_up("an instruction needs more registers than are free"),
        }
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    let mut registry = regopt::Registry::default();
    registry.add_allocator_with("spill-all", "every value lives in its slot", |options| {
        SpillAll {
            skip: options.count("skip", 0),
        }
    });
    regopt::cli::main(registry)
}
