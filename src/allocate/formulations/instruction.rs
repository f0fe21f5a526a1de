//! The rows of one instruction: the decisions before it, its operands, and what it costs.

use super::builder::Builder;
use super::shape::Points;
use super::variables::{Occupant, Phase, Start, State, Stored};
use crate::allocate::surroundings::Surroundings;
use crate::allocate::{Instruction, Operand, Origin, Registers, Role, Value};
use good_lp::{Expression, Variable, constraint};

/// An operand's place: for each class, whether it is there unless folded; and whether it is folded.
struct Placed {
    classes: Vec<(usize, Expression)>,
    fold: Option<Variable>,
    /// Its state, or that of the register which it is pinned to.
    state: Option<usize>,
}

impl Placed {
    fn x(&self, class: usize) -> Expression {
        self.classes
            .iter()
            .filter(|pair| pair.0 == class)
            .map(|pair| &pair.1)
            .sum()
    }
}

impl Builder<'_> {
    /// Adds the instructions of the block at hand. `surroundings` are those of the whole function.
    pub fn add_instructions(&mut self, surroundings: &[Surroundings]) {
        let function = self.vars.function;
        let positions = function.blocks[self.block].positions();
        for at in positions.clone() {
            let glued = function.instructions[at + 1..positions.end]
                .iter()
                .take_while(|next| next.glued);
            let group = &function.instructions[at..=at + glued.count()];
            self.add_decisions(
                at,
                group,
                at + group.len() == positions.end,
                &surroundings[at],
            );
            self.add_instruction(at, &surroundings[at]);
        }
    }

    /// Where a value can be as an instruction reads, given its operands that cannot fold.
    fn readable(
        &self,
        at: usize,
        around: &Surroundings,
        (value, survives): (Value, bool),
    ) -> Registers {
        let (function, instruction) = (self.vars.function, &self.vars.function.instructions[at]);
        let mut operands = instruction.reads().filter(|operand| operand.value == value);
        let demands = operands.clone().filter(|operand| !operand.foldable);
        let open = demands.fold(function.values[value].class, |open, operand| {
            open & operand.allowed
        }) - around.busy[0];
        // Only an operand can leave its register between the reads and the writes.
        let can_leave = operands.next().is_some() && !self.vars.shape.exclusive;
        match survives && !can_leave {
            true => open - instruction.clobbers - around.busy[1],
            false => open,
        }
    }

    /// The moves before `group`: an instruction with those that are glued to it.
    fn add_decisions(
        &mut self,
        at: usize,
        group: &[Instruction],
        ends_block: bool,
        around: &Surroundings,
    ) {
        let function = self.vars.function;
        let touched = group
            .iter()
            .fold(Registers::EMPTY, |all: Registers, next: &Instruction| {
                all | self.vars.touched(next)
            });
        for &(value, survives) in &around.live {
            let (class, points) = (function.values[value].class, self.points(value));
            let is_read = group[0].reads().any(|operand| operand.value == value);
            let is_wanted = ends_block || points == Points::All || is_read;
            let is_touched = !(class & touched).is_empty();
            let is_clobbered = group.iter().any(|next| !(class & next.clobbers).is_empty());
            let decides = is_wanted || is_clobbered || (is_touched && points == Points::Needed);
            if decides && !group[0].glued {
                let registers = self.readable(at, around, (value, survives));
                self.arrive(value, at, registers, is_wanted);
            } else if is_touched && !self.cursors[value].is_resting {
                // Leaving a register takes no move, so a glued instruction allows it too.
                self.depart(value, (at, Phase::Read), class - around.busy[0]);
            }
        }
    }

    fn add_instruction(&mut self, at: usize, around: &Surroundings) {
        let (function, instruction) = (self.vars.function, &self.vars.function.instructions[at]);
        let occupant = |builder: &Self, value: Value, registers| Occupant {
            state: builder.cursors[value].state,
            registers,
        };
        let reading =
            |&live: &(Value, bool)| occupant(self, live.0, self.readable(at, around, live));
        let mut readers: Vec<Occupant> = around.live.iter().map(reading).collect();
        let operands = instruction.operands.iter().enumerate();
        let mut placed: Vec<Placed> = operands
            .clone()
            .map(|(position, _)| self.add_read(at, position))
            .collect();
        let folds: Expression = placed.iter().filter_map(|place| place.fold).sum();
        self.model.require("fold", constraint!(folds <= 1));

        let writes = instruction.writes().next().is_some() || !instruction.clobbers.is_empty();
        let mut writers = Vec::new();
        for &(value, _) in around.live.iter().filter(|pair| pair.1 && writes) {
            let registers = function.values[value].class - instruction.clobbers - around.busy[1];
            if instruction.reads().any(|operand| operand.value == value)
                && !self.vars.shape.exclusive
            {
                self.depart(value, (at, Phase::Write), registers);
            }
            writers.push(occupant(self, value, registers));
        }
        let surviving_source = around
            .source_survives
            .then(|| self.place_of(instruction.operands[1].value));
        for (position, operand) in
            operands.filter(|pair| pair.1.role.writes() && !function.values[pair.1.value].pinned)
        {
            let early = if operand.role == Role::Def {
                Registers::EMPTY
            } else {
                around.busy[0]
            };
            let registers = operand.allowed - around.busy[1] - early;
            self.add_write(at, operand, registers, &mut placed[position]);
            writers.push(occupant(self, operand.value, registers));
            readers.extend(
                (operand.role == Role::EarlyDef).then(|| occupant(self, operand.value, registers)),
            );
        }
        self.add_capacities(&readers, self.vars.banks_counted_at(at));
        self.add_capacities(&writers, self.vars.touched(instruction));
        self.add_costs(instruction, &placed, surviving_source);
    }

    /// Where a value is now.
    fn place_of(&self, value: Value) -> Placed {
        let declaration = &self.vars.function.values[value];
        let classes = match declaration.pinned {
            true => {
                let class = self
                    .vars
                    .shape
                    .classes
                    .iter()
                    .position(|&class| declaration.class.is_subset(class));
                class.map(|class| (class, 1.into())).into_iter().collect()
            }
            false => self
                .state(value)
                .held
                .iter()
                .map(|&(class, x)| (class, x.into()))
                .collect(),
        };
        Placed {
            classes,
            fold: None,
            state: match declaration.pinned {
                true => declaration.class.first().map(|register| register.index()),
                false => Some(self.cursors[value].state),
            },
        }
    }

    /// A read needs its value in an allowed register, or folds: `sum of x[c] + f >= 1` and `f <= m`.
    fn add_read(&mut self, at: usize, position: usize) -> Placed {
        let operand = self.vars.function.instructions[at].operands[position];
        let pinned = self.vars.function.values[operand.value].pinned;
        let mut placed = Placed {
            classes: Vec::new(),
            fold: None,
            state: None,
        };
        if pinned || operand.role.reads() {
            placed = self.place_of(operand.value);
            placed
                .classes
                .retain(|pair| !(self.vars.shape.classes[pair.0] & operand.allowed).is_empty());
        }
        let has_slot = operand.role.reads()
            || self.vars.function.values[operand.value].origin == Origin::Computed;
        if operand.foldable && has_slot {
            let price =
                self.vars.target.prices.fold * if operand.role == Role::Tied { 2 } else { 1 };
            let fold = self
                .model
                .binary(format!("f_{at}_{position}"), price * self.frequency);
            self.vars.folds.insert((at, position), fold);
            placed.fold = Some(fold);
        }
        if operand.role.reads() && !pinned {
            let found: Expression = placed.classes.iter().map(|pair| &pair.1).sum();
            self.model
                .require("use", constraint!(found + placed.fold >= 1));
            let stored = Expression::from(self.state(operand.value).stored);
            self.model.require(
                "fold",
                constraint!(Expression::default() + placed.fold <= stored),
            );
        }
        placed
    }

    /// A result is in one register, or folded into its slot. A tied one stays where it was read.
    fn add_write(
        &mut self,
        at: usize,
        operand: &Operand,
        registers: Registers,
        placed: &mut Placed,
    ) {
        let (value, moment) = (operand.value, (at, Phase::Write));
        let unfolded = match self.vars.function.values[value].origin {
            Origin::Argument => Stored::Yes,
            _ => Stored::No,
        };
        let state = State {
            start: Start::Definition,
            registers,
            held: self.add_holdings(value, moment, registers),
            parked: None,
            stored: placed.fold.map_or(unfolded, Stored::If),
        };
        if placed.fold.is_some() {
            self.model
                .require("define", constraint!(state.y() + placed.fold <= 1));
        }
        if operand.role == Role::Tied {
            for &(class, x) in &state.held {
                self.model.require("tie", constraint!(x <= placed.x(class)));
            }
        }
        let state = self.add_state(value, state);
        if operand.role == Role::Tied {
            self.link(self.cursors[value].state, state, Expression::default());
        }
        self.change(value, moment, state, false, true);
        placed.state = Some(state);
        placed.classes = self.place_of(value).classes;
    }

    fn add_costs(
        &mut self,
        instruction: &Instruction,
        placed: &[Placed],
        surviving_source: Option<Placed>,
    ) {
        let prices = self.vars.target.prices;
        if instruction.is_copy {
            // Free only if the source was in the destination's register, and has left it.
            let mut paid = Expression::default();
            for (class, x) in &placed[0].classes {
                let stays = surviving_source
                    .as_ref()
                    .map(|source| source.x(*class))
                    .unwrap_or_default();
                let (shape, excess) = (&self.vars.shape, x.clone() + stays - placed[1].x(*class));
                // The excess does not show a copy inside a class, so cuts must have a charge to raise.
                let is_hidden = shape.sees_copies && shape.classes[*class].len() > 1;
                let charge = if is_hidden {
                    Self::add_charge
                } else {
                    Self::charge
                };
                paid += charge(self, "copy", prices.copy, vec![excess]);
            }
            if let Some((from, to)) = placed[1].state.zip(placed[0].state) {
                self.link(from, to, paid);
            }
        }
        for (operand, place) in instruction.operands.iter().zip(placed) {
            let classes = &self.vars.shape.classes;
            let outside = place
                .classes
                .iter()
                .filter(|pair| (classes[pair.0] & operand.preferred).is_empty());
            let missed: Expression = outside.map(|pair| &pair.1).sum();
            self.charge("preference", prices.preference, vec![missed - place.fold]);
        }
        if let Some(pair) = instruction.pair.filter(|_| self.vars.shape.is_exact()) {
            let [first, second] = pair.map(|position| &placed[position]);
            let apart = first
                .classes
                .iter()
                .map(|(register, x)| x.clone() - second.x(register + 1));
            let folded = first
                .fold
                .into_iter()
                .chain(second.fold)
                .map(Expression::from);
            self.charge("unpaired", prices.unpaired, apart.chain(folded).collect());
        }
    }
}
