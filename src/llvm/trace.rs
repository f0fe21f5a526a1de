//! What one of LLVM's allocators did to a function, instruction by instruction.

use super::facts::{self, Mention};
use super::layout::Place;
use super::lower::{Lowered, Source};
use super::operands::{Binding, fold_of};
use crate::allocate::{Block, Location, Operand, Overhead, Register};
use crate::core::Cost;
use rustc_hash::FxHashMap;

pub(super) const UNKNOWN_FOLD: &str = "a fold that the model lacks";

/// One line of the allocator's result. Slots go by their ids.
pub(super) enum Event {
    /// The function's own instruction at this position, with its operands and any slot among them.
    Own(usize, Vec<Location>, Option<usize>),
    Copy(Register, Register),
    Store(Register, usize),
    Load(usize, Register),
    /// A constant's or an argument's definition, once more.
    Repeat(Register),
}

/// The allocator's result in our terms.
#[derive(Default)]
pub(super) struct Trace {
    /// By our block.
    pub events: Vec<Vec<Event>>,
    /// The cost of the lines that are no events, at the target's prices.
    pub overhead: Overhead,
    /// What shows, line by line, to be outside our set of moves.
    pub outside: Vec<&'static str>,
}

struct Tracer<'a> {
    lowered: &'a Lowered<'a>,
    /// By the number of one of LLVM's instructions: the position of ours.
    positions: FxHashMap<usize, usize>,
    trace: Trace,
}

impl Tracer<'_> {
    fn tracked(&self, mention: &Mention) -> Option<Register> {
        (self.lowered.file.covers(mention.physical) - self.lowered.reserved).first()
    }

    /// The registers that a line mentions, and whether it writes each.
    fn registers(&self, line: &facts::Instruction) -> Vec<(Register, bool)> {
        let tracked = |mention| Some((self.tracked(mention)?, mention.def));
        line.mentions.iter().filter_map(tracked).collect()
    }

    fn position(&self, line: &facts::Instruction) -> Option<usize> {
        self.positions.get(&line.tag?).copied()
    }

    /// The operand whose folding gives this opcode. Of two that commute, LLVM may have folded either.
    fn folded_operand(&self, at: usize, opcode: &str) -> Option<usize> {
        let source = self.lowered.sources[at].as_ref()?;
        let mut positions = 0..self.lowered.function.instructions[at].operands.len();
        positions.rfind(|&position| {
            fold_of(source.line, &source.bindings, position).is_some_and(|f| f.opcode == opcode)
        })
    }

    fn own(
        &mut self,
        at: usize,
        source: &Source,
        line: &facts::Instruction,
        frequency: Cost,
    ) -> Event {
        let function = &self.lowered.function;
        let instruction = &function.instructions[at];
        let usual = |operand: &Operand| match &function.values[operand.value] {
            value if value.pinned => value.class.first(),
            _ => None,
        };
        let mut registers: Vec<_> = instruction.operands.iter().map(usual).collect();
        let is_folded = line.opcode != source.line.opcode && line.opcode != "KILL";
        let folded = self.folded_operand(at, &line.opcode).filter(|_| is_folded);
        (self.trace.outside).extend((is_folded && folded.is_none()).then_some(UNKNOWN_FOLD));
        // A fold shifts the positions, but keeps the order of the other registers.
        let mut in_order = line.mentions.iter().filter(|m| self.tracked(m).is_some());
        let mut is_strange = false;
        for (mention, &binding) in source.line.mentions.iter().zip(&source.bindings) {
            let theirs = match binding {
                _ if !is_folded => line.mentions.iter().find(|other| other.at == mention.at),
                Binding::Operand(position) if folded == Some(position) => continue,
                Binding::Verbatim => continue,
                _ => in_order.next(),
            };
            if let (Binding::Operand(position), Some(theirs), Some(_)) =
                (binding, theirs, mention.r#virtual)
            {
                registers[position] = self.tracked(theirs);
                let value = instruction.operands[position].value;
                let view = registers[position].and_then(|r| self.lowered.view(value, r));
                let part = view.and_then(|view| self.lowered.file.part(view, mention.part));
                is_strange |= part != Some(theirs.physical);
            } else if let (Binding::Operand(position), Some(theirs)) = (binding, theirs) {
                registers[position] = registers[position].or(self.tracked(theirs));
            }
        }
        if is_strange && (!is_folded || folded.is_some()) {
            (self.trace.outside).push("a value in a register that the model lacks, such as ah");
        }
        if is_folded && registers.iter().all(Option::is_some) {
            self.trace.overhead.folds += self.lowered.target.prices.fold * frequency;
        }
        let location = |r: Option<Register>| r.map_or(Location::Memory, Location::Register);
        Event::Own(at, registers.into_iter().map(location).collect(), line.slot)
    }

    /// A line that the allocator added, or one that repeats a definition.
    fn added(&mut self, line: &facts::Instruction, frequency: Cost) -> Option<Event> {
        let (prices, registers) = (&self.lowered.target.prices, self.registers(line));
        let is_repeat = self.position(line).is_some() || line.rematerializable;
        let overhead = &mut self.trace.overhead;
        Some(match (&registers[..], line.slot) {
            _ if ["KILL", "EH_LABEL"].contains(&line.opcode.as_str()) => return None,
            (&[(to, true), ..], _) if line.opcode == "IMPLICIT_DEF" => Event::Repeat(to),
            (&[(to, true), (from, false), ..], _) if line.opcode == "COPY" => Event::Copy(from, to),
            (&[(to, true), ..], Some(slot)) => Event::Load(slot, to),
            (&[(from, false), ..], Some(slot)) => Event::Store(from, slot),
            (&[], Some(_)) if line.tag.is_none() || line.mentions.len() == 1 => {
                overhead.stores += prices.store * frequency;
                self.trace.outside.push("storing the zero register");
                return None;
            }
            (&[(to, true), ..], None) if is_repeat => Event::Repeat(to),
            _ => {
                overhead.folds += prices.fold * frequency;
                self.trace.outside.push(UNKNOWN_FOLD);
                return None;
            }
        })
    }

    fn block(&mut self, block: &Block, lines: &[facts::Instruction]) {
        let (mut events, mut next) = (Vec::new(), block.instructions.start);
        let Lowered {
            function, sources, ..
        } = self.lowered;
        for line in lines {
            // Folding an argument's or a constant's load drops the tag.
            let untagged_fold = || {
                let can_vanish = |at: usize| {
                    let instruction = &function.instructions[at];
                    instruction.is_copy
                        || (instruction.operands.len() == 1 && instruction.reads().count() == 0)
                };
                let at = (next..block.instructions.end).find(|&at| at > 0 && !can_vanish(at))?;
                let is_folded = self.folded_operand(at, &line.opcode).is_some();
                (is_folded && line.slot.is_none()).then_some(at)
            };
            let own = (self.position(line).or_else(untagged_fold))
                .filter(|at| (next..block.instructions.end).contains(at));
            match own.and_then(|at| Some((at, sources[at].as_ref()?))) {
                // A copy to or from a slot is a store or a load, even if it has kept its tag.
                Some((at, source)) if !source.line.is_copy() || line.slot.is_none() => {
                    events.push(self.own(at, source, line, block.frequency));
                    next = at + 1;
                }
                _ => events.extend(self.added(line, block.frequency)),
            }
        }
        self.trace.events.push(events);
    }
}

impl Trace {
    /// Compares a function with its allocated form.
    pub fn new(lowered: &Lowered, result: &facts::Function) -> Option<Self> {
        if result.blocks.len() != lowered.facts.blocks.len() {
            return None;
        }
        let sources = lowered.sources.iter().enumerate();
        let mut tracer = Tracer {
            lowered,
            positions: (sources.filter_map(|(at, s)| Some((s.as_ref()?.number, at)))).collect(),
            trace: Self::default(),
        };
        let mut taken = 0;
        for (ours, place) in lowered.function.blocks.iter().zip(&lowered.places) {
            let Place::Code {
                block,
                has_side_exit,
                ..
            } = *place
            else {
                tracer.block(ours, &[]);
                continue;
            };
            let lines = &result.blocks[block].instructions[std::mem::take(&mut taken)..];
            if has_side_exit {
                let is_exit = |line| tracer.position(line) == Some(ours.instructions.end - 1);
                let last_call = || lines.iter().rposition(|line| line.call);
                taken = lines.iter().position(is_exit).or_else(last_call)? + 1;
            }
            tracer.block(
                ours,
                if has_side_exit {
                    &lines[..taken]
                } else {
                    lines
                },
            );
        }
        Some(tracer.trace)
    }
}
