//! From a checked allocation to the edits that make LLVM's function allocated.

use super::contents::contents;
use super::debug::Debugger;
use super::edit::Edit;
use super::facts::{Physical, Refusal};
use super::layout::Place;
use super::lower::{Lowered, Source};
use super::machine::Swap;
use super::operands::{Binding, fold_of};
use super::slots::Slots;
use crate::allocate::{
    Allocation, Function, Location, Move, Needed, Operation, Origin, Register, Role, Value,
};
use itertools::Itertools;

/// More than the saved registers and the padding of any frame take.
const FRAME_SLACK_BYTES: u64 = 1024;

struct Writer<'a> {
    lowered: &'a Lowered<'a>,
    allocation: Allocation,
    slots: Slots,
    /// The edits that make slots. Those of `slots` come first.
    made: Vec<Edit>,
    edits: Vec<Edit>,
}

/// The allocation without the moves into registers that nothing reads. LLVM would delete those
/// later and leave their sources marked live, which overflows the x87 stack.
fn without_idle_moves(function: &Function, mut allocation: Allocation) -> Allocation {
    let entries = Needed::at_entries(function, &allocation);
    for (index, block) in function.blocks.iter().enumerate() {
        let mut needed = Needed::at_exit(function, index, &entries);
        for at in block.positions().rev() {
            let step = &mut allocation.steps[at];
            step.moves = needed.step_back(&function.instructions[at], step);
        }
    }
    allocation
}

impl Writer<'_> {
    fn view(&self, value: Value, register: Register) -> Result<Physical, Refusal> {
        let stuck = || Refusal::new("a cycle of copies, with no swap in the target file");
        self.lowered.view(value, register).ok_or_else(stuck)
    }

    /// The class whose loads, stores and slots a value has.
    fn class(&self, value: Value) -> String {
        let Lowered { facts, machine, .. } = self.lowered;
        let own = &facts.classes[self.lowered.width(value).class].name;
        machine.section.spill_as.get(own).unwrap_or(own).clone()
    }

    /// LLVM's number for the definition at this position.
    fn number(&self, at: usize) -> usize {
        let source = self.lowered.sources[at].as_ref();
        source.expect("LLVM defines all but pinned values").number
    }

    fn definition(&self, value: Value) -> usize {
        self.number(self.lowered.definitions[value])
    }

    /// The slot that this edit makes, apart from those of the spilled values.
    fn special_slot(&mut self, edit: Edit) -> usize {
        let first = self.slots.members.len();
        let known = self.made[first..].iter().position(|made| *made == edit);
        known.map(|position| first + position).unwrap_or_else(|| {
            self.made.push(edit);
            self.made.len() - 1
        })
    }

    fn slot(&mut self, value: Value) -> usize {
        match self.lowered.function.values[value].origin {
            Origin::Computed => self.slots.of(value),
            _ => self.special_slot(Edit::Argument {
                instruction: self.definition(value),
            }),
        }
    }

    fn store(&self, value: Value, from: Register, slot: usize) -> Result<Edit, Refusal> {
        Ok(Edit::Store {
            register: self.view(value, from)?,
            slot,
            class: self.class(value),
        })
    }

    fn load(&self, value: Value, to: Register, slot: usize) -> Result<Edit, Refusal> {
        Ok(Edit::Load {
            register: self.view(value, to)?,
            slot,
            class: self.class(value),
        })
    }

    fn swap_instruction(&self, register: Register) -> Option<&Swap> {
        let machine = self.lowered.machine;
        let mut swaps = machine.section.swaps.iter();
        let own = swaps.find(|(bank, _)| machine.target.classes[*bank].contains(register));
        own.map(|pair| pair.1)
    }

    fn copy(&self, value: Value, from: Register, to: Register) -> Result<Edit, Refusal> {
        let named = &self.lowered.file.named;
        let (from, to) = match self.view(value, from) {
            // After a swap, a byte can be in a register that has no name for it.
            Err(_) if self.swap_instruction(from).is_some() => (named[from], named[to]),
            view => (view?, self.view(value, to)?),
        };
        Ok(Edit::Copy { from, to })
    }

    fn swap(&mut self, [(value, a), (other, b)]: [(Value, Register); 2]) -> Result<(), Refusal> {
        let build = |opcode: &String, results: &[Register], inputs: [Register; 2]| {
            let named = |&register: &Register| self.lowered.file.named[register];
            Edit::Build {
                opcode: opcode.clone(),
                results: results.iter().map(named).collect(),
                inputs: inputs.iter().map(named).collect(),
            }
        };
        let edits = match self.swap_instruction(a) {
            Some(Swap::Exchange(opcode)) => vec![build(opcode, &[a, b], [a, b])],
            Some(Swap::Xor(opcode)) => [[a, b], [b, a], [a, b]]
                .map(|pair| build(opcode, &pair[..1], pair))
                .into(),
            None => {
                let class = self.class(value);
                let slot = self.special_slot(Edit::Slot { class });
                let aside = self.store(value, a, slot)?;
                vec![aside, self.copy(other, b, a)?, self.load(value, b, slot)?]
            }
        };
        self.edits.extend(edits);
        Ok(())
    }

    fn operation(&mut self, operation: Operation) -> Result<(), Refusal> {
        let is_computed = |v: Value| self.lowered.function.values[v].origin == Origin::Computed;
        let edit = match operation {
            Operation::Swap(pair) => return self.swap(pair),
            Operation::Move(Move::Copy(value, from, to)) => self.copy(value, from, to)?,
            Operation::Move(Move::Store(value, from)) => {
                self.store(value, from, self.slots.of(value))?
            }
            Operation::Move(Move::Load(value, to)) if is_computed(value) => {
                self.load(value, to, self.slots.of(value))?
            }
            Operation::Move(Move::Load(value, to) | Move::Rematerialize(value, to)) => {
                Edit::Repeat {
                    instruction: self.definition(value),
                    register: self.view(value, to)?,
                }
            }
            Operation::Move(Move::Repeat(value, constant, to)) => Edit::Repeat {
                instruction: self.number(self.lowered.constants[constant]),
                register: self.view(value, to)?,
            },
        };
        self.edits.push(edit);
        Ok(())
    }

    /// The moves, and a block for each edge that has any. `descriptions` follow the moves of the
    /// instruction at their position.
    fn moves(&mut self, mut descriptions: Vec<Vec<Edit>>) -> Result<(), Refusal> {
        let Lowered {
            function,
            places,
            sources,
            target,
            facts,
            ..
        } = self.lowered;
        let operations = self.allocation.operations(function, target);
        let mut new_blocks = facts.blocks.len()..;
        for (ours, place) in function.blocks.iter().zip(places) {
            for at in ours.positions() {
                if operations[at].is_empty() && descriptions[at].is_empty() {
                    continue;
                }
                let cursor = match (&sources[at], place) {
                    (Some(source), _) => Edit::Before {
                        instruction: source.number,
                    },
                    (None, &Place::Code { block, .. }) => Edit::End { block },
                    (None, Place::Edge(edge)) => {
                        self.edits.push(Edit::Split {
                            from: edge.from,
                            to: edge.to,
                            falls_through: edge.falls_through,
                            tables: edge.table.into_iter().collect(),
                        });
                        let block = new_blocks.next().expect("the range has no end");
                        Edit::End { block }
                    }
                };
                self.edits.push(cursor);
                (operations[at].iter()).try_for_each(|&each| self.operation(each))?;
                self.edits.append(&mut descriptions[at]);
            }
        }
        Ok(())
    }

    /// A register for an input whose contents do not matter. All such inputs of a value get the
    /// same one, which is that of its result if it has one.
    fn arbitrary(&self, at: usize, source: &Source, value: Value) -> Result<Register, Refusal> {
        let mut allowed = self.lowered.function.values[value].class;
        for binding in &source.bindings {
            if let &Binding::Arbitrary(other, registers) = binding
                && other == value
            {
                allowed = allowed & registers;
            }
        }
        let operands = self.lowered.function.instructions[at].operands.iter();
        for (operand, location) in operands.zip(&self.allocation.steps[at].operands) {
            match location.named().filter(|&r| allowed.contains(r)) {
                Some(register) if operand.value == value => return Ok(register),
                Some(register) if operand.role == Role::EarlyDef => allowed.remove(register),
                _ => {}
            }
        }
        let none = || Refusal::new("an operand for which no register is left").at(source.number);
        allowed.first().ok_or_else(none)
    }

    fn assignment(&mut self, at: usize, source: &Source) -> Result<Option<Edit>, Refusal> {
        let (line, instruction) = (source.line, source.number);
        let operands = &self.lowered.function.instructions[at].operands;
        let locations = &self.allocation.steps[at].operands;
        if locations.contains(&Location::Omitted) {
            return Ok(Some(Edit::Erase { instruction }));
        }
        let mut registers = Vec::new();
        let bound = line.mentions.iter().zip(&source.bindings);
        for (mention, &binding) in bound.filter(|pair| pair.0.r#virtual.is_some()) {
            registers.resize(mention.at + 1, 0);
            registers[mention.at] = match binding {
                Binding::Arbitrary(value, _) => {
                    self.view(value, self.arbitrary(at, source, value)?)?
                }
                Binding::Operand(position) => match locations[position].named() {
                    Some(register) => self.view(operands[position].value, register)?,
                    None => continue,
                },
                Binding::Verbatim => unreachable!("every virtual register is bound"),
            };
        }
        let Some(folded) = locations.iter().position(|&l| l == Location::Memory) else {
            return Ok((!registers.is_empty()).then_some(Edit::Assign {
                instruction,
                registers,
            }));
        };
        let fold = fold_of(line, &source.bindings, folded).expect("the checker permits the fold");
        Ok(Some(Edit::Fold {
            instruction,
            registers,
            at: fold.at.clone(),
            slot: self.slot(operands[folded].value),
        }))
    }

    /// LLVM takes every edge to leave from the end of its block. So the registers that a side exit
    /// needs are marked as read there, lest they seem dead when the rest of the block reuses them.
    /// Nor may a later copy into one of them pass for its definition, and sink into a landing pad.
    fn keep_for_side_exits(&mut self) {
        let Lowered {
            function,
            places,
            sources,
            ..
        } = self.lowered;
        let mut exits = Vec::new();
        for (block, place) in function.blocks.iter().zip(places) {
            if let (Place::Code { has_side_exit, .. }, Some(exit), [sides @ .., _]) = (
                place,
                &sources[block.instructions.end - 1],
                &block.successors[..],
            ) && *has_side_exit
            {
                let start = |&side: &usize| function.blocks[side].instructions.start;
                exits.push((exit.number, sides.iter().map(start).collect_vec()));
            }
        }
        let starts = exits.iter().flat_map(|exit| exit.1.iter().copied());
        let contents = contents(function, &self.allocation, starts);
        for (instruction, starts) in exits {
            let held = starts.iter().flat_map(|start| &contents[start]);
            let views = held.filter_map(|&(value, register)| self.lowered.view(value, register));
            self.edits.push(Edit::Keep {
                instruction,
                registers: views.unique().collect(),
            });
        }
    }

    /// The loop that probes a large frame takes a register, whatever it holds. That is safe only
    /// at the entry.
    fn may_probe_stack(&self) -> bool {
        let facts = self.lowered.facts;
        let bytes = |values: &Vec<Value>| facts.classes[self.lowered.width(values[0]).class].bytes;
        let spills: u64 = self.slots.members.iter().map(bytes).sum();
        // Padding, and spilling as a wider class, at most quadruple a slot.
        let most = facts.frame_bytes + 4 * spills + FRAME_SLACK_BYTES;
        facts.probe_bytes.is_some_and(|least| most >= least)
    }
}

/// The edits for an allocation that has passed the checker.
pub(super) fn edits(lowered: &Lowered, allocation: &Allocation) -> Result<Vec<Edit>, Refusal> {
    let allocation = without_idle_moves(&lowered.function, allocation.clone());
    let mut writer = Writer {
        lowered,
        slots: Slots::new(lowered, &allocation),
        allocation,
        made: Vec::new(),
        edits: Vec::new(),
    };
    let classes = writer.slots.members.iter().map(|all| writer.class(all[0]));
    writer.made = classes.map(|class| Edit::Slot { class }).collect();
    let (locations, descriptions) = Debugger::edits(lowered, &writer.allocation, &writer.slots);
    writer.moves(descriptions)?;
    for (at, source) in lowered.sources.iter().enumerate() {
        if let Some(source) = source {
            let edit = writer.assignment(at, source)?;
            writer.edits.extend(edit);
        }
    }
    let absorbed = lowered.absorbed.iter();
    (writer.edits).extend(absorbed.map(|&instruction| Edit::Erase { instruction }));
    writer.keep_for_side_exits();
    writer.edits.extend(locations);
    let pin = writer.may_probe_stack().then_some(Edit::PinPrologue);
    let all = writer.made.into_iter().chain(writer.edits).chain(pin);
    Ok(all.chain([Edit::Finish]).collect())
}
