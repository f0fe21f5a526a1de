//! One instruction's part of the model: the decisions before it, its operands, and what it costs.

use super::builder::{Builder, Cursor};
use super::rows::CopyPlaces;
use super::shape::Points;
use super::state::{Occupant, Phase, Placed, Start, State, Stored};
use crate::allocate::ir::surroundings::{Live, Surroundings};
use crate::allocate::{Instruction, Operand, Origin, Registers, Role, Value};
use good_lp::Expression;
use itertools::Itertools;

impl Builder<'_> {
    /// Adds the instructions of the block at hand. `surroundings` are those of the whole function.
    pub fn add_instructions(&mut self, surroundings: &[Surroundings]) {
        let function = self.vars.function;
        let positions = function.blocks[self.block].positions();
        for at in positions.clone() {
            let later = function.instructions[at + 1..positions.end].iter();
            let glued = later.take_while(|next| next.glued).count();
            self.add_decisions(
                at,
                &function.instructions[at..=at + glued],
                &surroundings[at],
            );
            self.add_instruction(at, &surroundings[at]);
        }
    }

    /// Where a value can be as an instruction reads, given its operands that cannot fold.
    fn readable(&self, at: usize, around: &Surroundings, live: Live) -> Registers {
        let (function, instruction) = (self.vars.function, &self.vars.function.instructions[at]);
        let mut operands = instruction
            .reads()
            .filter(|operand| operand.value == live.value);
        let demands = operands.clone().filter(|operand| !operand.foldable);
        let class = function.values[live.value].class - around.busy.reading;
        let open = demands.fold(class, |open, operand| open & operand.allowed);
        // Only an operand can leave its register between the reads and the writes.
        let can_leave = operands.next().is_some() && !self.vars.shape.exclusive;
        match live.survives && !can_leave {
            true => open - instruction.clobbers - around.busy.writing,
            false => open,
        }
    }

    /// The moves before `group`: an instruction with those that are glued to it.
    fn add_decisions(&mut self, at: usize, group: &[Instruction], around: &Surroundings) {
        let (function, instruction) = (self.vars.function, &self.vars.function.instructions[at]);
        let ends_block = at + group.len() == function.blocks[self.block].instructions.end;
        let touched = group.iter().map(|member| self.vars.touched(member));
        let touched = touched.fold(Registers::EMPTY, |all, banks| all | banks);
        for &live in &around.live {
            let value = live.value;
            let (class, points) = (function.values[value].class, self.points(value));
            let is_read = instruction.reads().any(|operand| operand.value == value);
            let may_load = ends_block || points == Points::All || is_read;
            let is_touched = !(class & touched).is_empty();
            let is_clobbered = group.iter().any(|next| !(class & next.clobbers).is_empty());
            let decides = may_load || is_clobbered || (is_touched && points == Points::Needed);
            if decides && !instruction.glued {
                self.arrive(value, at, self.readable(at, around, live), may_load);
            } else if is_touched && !self.cursors[value].is_resting {
                // Leaving a register takes no move, so a glued instruction allows it too.
                self.depart(value, Phase::Read.at(at), class - around.busy.reading);
            }
        }
    }

    fn add_instruction(&mut self, at: usize, around: &Surroundings) {
        let (function, instruction) = (self.vars.function, &self.vars.function.instructions[at]);
        let reader = |&live: &Live| self.occupant(live.value, self.readable(at, around, live));
        let mut readers = around.live.iter().map(reader).collect_vec();
        let positions = 0..instruction.operands.len();
        let mut placed = positions
            .map(|position| self.add_operand(at, position))
            .collect_vec();
        self.rows.one_fold(&placed);

        let mut writers = self.add_survivors(at, around);
        for (operand, place) in instruction.operands.iter().zip(&mut placed) {
            if !operand.role.writes() || function.values[operand.value].pinned {
                continue;
            }
            let registers = match operand.role {
                Role::Def => operand.allowed - around.busy.writing,
                _ => operand.allowed - around.busy.union(),
            };
            self.add_result(at, operand, registers, place);
            writers.push(self.occupant(operand.value, registers));
            if operand.role == Role::EarlyDef {
                readers.push(self.occupant(operand.value, registers));
            }
        }
        self.add_capacities(&readers, self.vars.banks_counted_at(at));
        self.add_capacities(&writers, self.vars.touched(instruction));

        if let (true, [result, source]) = (instruction.is_copy, placed.as_slice()) {
            self.add_copy(at, result, source, around);
        }
        self.add_preferences(at, &placed);
    }

    fn occupant(&self, value: Value, registers: Registers) -> Occupant {
        let state = self.cursors[value].state;
        Occupant { state, registers }
    }

    /// Where a value is now.
    fn place_of(&self, value: Value) -> Placed {
        let declaration = &self.vars.function.values[value];
        if !declaration.pinned {
            let held = self.state(value).held.iter();
            return Placed {
                held: held.map(|&(class, x)| (class, x.into())).collect(),
                folded: None,
                state: Some(self.cursors[value].state),
            };
        }
        let classes = self.vars.shape.classes.iter();
        let own = classes.positions(|&class| declaration.class.is_subset(class));
        Placed {
            held: own.map(|class| (class, 1.into())).collect(),
            folded: None,
            state: declaration.class.first().map(|register| register.index()),
        }
    }

    /// An operand's f, and the rows of a read. A result gets its registers later.
    fn add_operand(&mut self, at: usize, position: usize) -> Placed {
        let operand = self.vars.function.instructions[at].operands[position];
        let declaration = &self.vars.function.values[operand.value];
        let mut placed = Placed::default();
        if declaration.pinned || operand.role.reads() {
            placed = self.place_of(operand.value);
            let classes = &self.vars.shape.classes;
            placed
                .held
                .retain(|&(class, _)| !(classes[class] & operand.allowed).is_empty());
        }
        let has_slot = operand.role.reads() || declaration.origin == Origin::Computed;
        if operand.foldable && has_slot {
            let cost = self.vars.costs.fold(at, position);
            let f = self.rows.model.binary(format!("f_{at}_{position}"), cost);
            self.vars.folds.insert((at, position), f);
            placed.folded = Some(f);
        }
        if operand.role.reads() && !declaration.pinned {
            let state = &self.vars.states[self.cursors[operand.value].state];
            self.rows.read(&placed);
            self.rows.fold(&placed, state);
        }
        placed
    }

    /// The values that compete with the results. One that was read may leave its register to them.
    fn add_survivors(&mut self, at: usize, around: &Surroundings) -> Vec<Occupant> {
        let (function, instruction) = (self.vars.function, &self.vars.function.instructions[at]);
        if instruction.writes().next().is_none() && instruction.clobbers.is_empty() {
            return Vec::new();
        }
        let survivor = |value: Value| {
            let registers =
                function.values[value].class - instruction.clobbers - around.busy.writing;
            let is_read = instruction.reads().any(|operand| operand.value == value);
            if is_read && !self.vars.shape.exclusive {
                self.depart(value, Phase::Write.at(at), registers);
            }
            self.occupant(value, registers)
        };
        around.survivors().map(survivor).collect()
    }

    /// A result's state, whose m is its f.
    fn add_result(
        &mut self,
        at: usize,
        operand: &Operand,
        registers: Registers,
        placed: &mut Placed,
    ) {
        let (value, moment) = (operand.value, Phase::Write.at(at));
        let unfolded = match self.vars.function.values[value].origin {
            Origin::Argument => Stored::Yes,
            Origin::Computed | Origin::Constant => Stored::No,
        };
        let result = State {
            start: Start::Definition,
            registers,
            held: self.new_x(value, moment, registers),
            parked: None,
            stored: placed.folded.map_or(unfolded, Stored::If),
        };
        if placed.folded.is_some() {
            self.rows.define(placed, &result);
        }
        if operand.role == Role::Tied {
            self.rows.tie(placed, &result);
        }
        let state = self.add_state(value, result);
        if operand.role == Role::Tied {
            self.link(self.cursors[value].state, state, Expression::default());
        }
        self.advance(value, moment, Cursor::fresh(state));
        *placed = Placed {
            folded: placed.folded,
            ..self.place_of(value)
        };
    }

    fn add_copy(&mut self, at: usize, result: &Placed, source: &Placed, around: &Surroundings) {
        let mut reads = self.vars.function.instructions[at].reads();
        let survivor = reads.next().filter(|_| around.source_survives);
        let source_after = survivor.map(|operand| self.place_of(operand.value));
        let copy = CopyPlaces {
            result,
            source,
            source_after: &source_after.unwrap_or_default(),
        };
        let mut paid = Expression::default();
        for class in result.classes() {
            let registers = self.vars.shape.classes[class];
            let cost = self.vars.costs.kept_copy_into(at, registers);
            paid += match self.vars.shape.sees_copies && registers.len() > 1 {
                true => self.rows.hidden_copy(&copy, class, cost),
                false => self.rows.copy(&copy, class, cost),
            };
        }
        if let Some((from, to)) = source.state.zip(result.state) {
            self.link(from, to, paid);
        }
    }

    /// Only a model that names registers sees a pair.
    fn add_preferences(&mut self, at: usize, placed: &[Placed]) {
        let (instruction, costs) = (&self.vars.function.instructions[at], &self.vars.costs);
        let classes = &self.vars.shape.classes;
        for (position, operand) in instruction.operands.iter().enumerate() {
            let is_other = |class: usize| (classes[class] & operand.preferred).is_empty();
            let cost = costs.missed_preference(at, position);
            self.rows.preference(&placed[position], is_other, cost);
        }
        if let Some([first, second]) = instruction.pair.filter(|_| self.vars.shape.is_exact()) {
            self.rows
                .unpaired(&placed[first], &placed[second], costs.unpaired(at));
        }
    }
}
