//! One instruction's part of the model: the decisions before it, and its operands.

use super::builder::{Builder, Cursor};
use super::shape::Points;
use super::state::{Moment, Occupant, Phase, Placed, Start, State, Stored};
use crate::allocate::ir::surroundings::{Live, Phases, Surroundings};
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
        let demands = operands.clone().filter(|operand| {
            !operand.foldable && (!operand.may_duplicate || self.vars.shape.exclusive)
        });
        let class = function.values[live.value].class - around.barred(live.value).reading;
        let open = demands.fold(class, |open, operand| open & operand.allowed);
        // Only an operand can leave its register between the reads and the writes.
        let can_leave = operands.next().is_some() && !self.vars.shape.exclusive;
        match live.survives && !can_leave {
            true => open - instruction.clobbers - around.barred(live.value).writing,
            false => open,
        }
    }

    /// The moves before `group`: an instruction with those that are glued to it.
    fn add_decisions(&mut self, at: usize, group: &[Instruction], around: &Surroundings) {
        let (function, instruction) = (self.vars.function, &self.vars.function.instructions[at]);
        let ends_block = at + group.len() == function.blocks[self.block].instructions.end;
        let touched = group.iter().map(|member| self.vars.touched(member));
        // The others must be able to make way for a constant that is repeated here.
        let constants = self.vars.equalities[at].reading.constants();
        let classes = constants.map(|(value, _)| function.values[value].class);
        let touched = touched.chain(classes.map(|class| self.vars.target.bank_of(class)));
        let touched = touched.fold(Registers::EMPTY, |all, banks| all | banks);
        for &live in &around.live {
            let value = live.value;
            let (class, points) = (function.values[value].class, self.points(value, at));
            let is_read = instruction.reads().any(|operand| operand.value == value);
            let may_load = ends_block || points == Points::All || is_read;
            let is_touched = !(class & touched).is_empty();
            let is_clobbered = group.iter().any(|next| !(class & next.clobbers).is_empty());
            let decides = may_load || is_clobbered || (is_touched && points == Points::Needed);
            if decides && !instruction.glued {
                let (registers, shared) = (self.readable(at, around, live), around.shared(value));
                self.arrive(value, at, registers, shared.reading, may_load);
            } else if is_touched && !self.cursors[value].is_resting {
                // Leaving a register takes no move, so a glued instruction allows it too.
                self.depart(
                    value,
                    Phase::Read.at(at),
                    class - around.barred(value).reading,
                );
            }
        }
    }

    fn add_instruction(&mut self, at: usize, around: &Surroundings) {
        let (function, instruction) = (self.vars.function, &self.vars.function.instructions[at]);
        let reader = |&live: &Live| {
            self.occupant(
                live.value,
                Phase::Read.at(at),
                self.readable(at, around, live),
            )
        };
        let mut readers = around.live.iter().map(reader).collect_vec();
        let positions = 0..instruction.operands.len();
        readers.extend(
            (positions.clone()).filter_map(|position| self.add_duplicate(at, position, around)),
        );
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
                Role::Def => operand.allowed - around.barred(operand.value).writing,
                Role::Tied => operand.allowed - around.barred(operand.value).union(),
                _ => operand.allowed - around.busy.union(),
            };
            self.add_result(at, operand, registers, place);
            let result = self.occupant(operand.value, Phase::Write.at(at), registers);
            writers.push(result);
            if operand.role == Role::EarlyDef {
                readers.push(Occupant {
                    content: None,
                    ..result
                });
            }
        }
        self.add_capacities(&readers, self.vars.banks_counted_at(at));
        self.narrowed.clear();
        self.add_capacities(&writers, self.vars.touched(instruction));

        self.add_operand_costs(at, &placed, around);
    }

    fn occupant(
        &self,
        value: Value,
        Moment { at, phase }: Moment,
        registers: Registers,
    ) -> Occupant {
        let Phases { reading, writing } = &self.vars.equalities[at];
        let known = if phase == Phase::Write {
            writing
        } else {
            reading
        };
        // A tied operand overwrites its register, so only an equal one that is read too can be in it.
        let mut inputs = self.vars.function.instructions[at].reads();
        let is_displacing = inputs
            .clone()
            .any(|o| (o.value, o.role) == (value, Role::Tied))
            && inputs.all(|o| o.value == value || !known.holds(value, o.value));
        Occupant {
            state: self.cursors[value].state,
            registers,
            content: (known.content(value)).filter(|_| phase == Phase::Write || !is_displacing),
        }
    }

    /// Where a value is now.
    pub fn place_of(&self, value: Value) -> Placed {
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
            self.note_slot(|| f.into());
        }
        if operand.role.reads() && !declaration.pinned {
            let state = &self.vars.states[self.cursors[operand.value].state];
            let duplicate = self.vars.duplicates.get(&(at, position));
            self.rows
                .read(&placed, duplicate.map(|&state| &self.vars.states[state]));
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
                function.values[value].class - instruction.clobbers - around.barred(value).writing;
            let is_read = instruction.reads().any(|operand| operand.value == value);
            if is_read && !self.vars.shape.exclusive {
                let read = self.cursors[value].state;
                self.depart(value, Phase::Write.at(at), registers);
                // If it stays, it has been read from a register that the instruction spares.
                for (class, stays) in self.state(value).held.clone() {
                    let open = self.vars.shape.classes[class] & self.vars.states[read].registers;
                    if !open.is_subset(registers) {
                        self.narrow(read, class, stays, open & registers);
                    }
                }
            }
            self.occupant(value, Phase::Write.at(at), registers)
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
            made: None,
            registers,
            held: self.new_x(value, moment, registers),
            parked: None,
            stored: placed.folded.map_or(unfolded, Stored::If),
            constant: (self.vars.equalities[at].writing.constant(value)).filter(|_| {
                self.vars
                    .function
                    .can_omit(&self.vars.function.instructions[at])
            }),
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
}
