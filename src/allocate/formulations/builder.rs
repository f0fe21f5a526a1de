//! Writes a function's model block by block. The rows are in `transition`, `instruction` and `capacity`.

use super::shape::{Points, Shape};
use super::variables::{Change, Holdings, Link, Moment, Phase, Start, State, Stored, Variables};
use crate::allocate::surroundings::Surroundings;
use crate::allocate::{Function, LiveSet, Liveness, Origin, Registers, Target, Value};
use crate::coalesce::Cost;
use crate::mip::Model;
use good_lp::{Expression, IntoAffineExpression, Variable, constraint};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// A live value as the walk passes it.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub state: usize,
    /// Whether its state already lets it leave its register, until the next point of decision.
    pub is_resting: bool,
    /// Whether it has been defined, or the block has begun, since its last chance to be stored.
    pub may_store: bool,
}

pub(super) struct Builder<'a> {
    pub model: Model,
    pub vars: Variables<'a>,
    /// By value.
    pub cursors: Vec<Cursor>,
    /// The block at hand, and its frequency.
    pub block: usize,
    pub frequency: Cost,
    /// The capacity rows so far, since neighboring instructions repeat many.
    pub capacities: FxHashSet<(Vec<usize>, usize)>,
}

impl<'a> Builder<'a> {
    pub fn build(
        function: &'a Function,
        target: &'a Target,
        shape: Shape,
    ) -> (Model, Variables<'a>) {
        let vars = Variables {
            function,
            target,
            shape,
            liveness: Liveness::new(function),
            surroundings: Vec::new(),
            states: vec![State::register(); target.register_count()],
            changes: vec![Default::default(); function.instructions.len()],
            folds: FxHashMap::default(),
            saves: Vec::new(),
            links: Vec::new(),
            moments: Vec::new(),
            paid_in_order: Vec::new(),
            charges: Vec::new(),
        };
        let mut builder = Self {
            model: Model::default(),
            vars,
            cursors: vec![Cursor::default(); function.values.len()],
            block: 0,
            frequency: function.blocks[0].frequency,
            capacities: FxHashSet::default(),
        };
        builder.add_saves();
        let surroundings = Surroundings::from_liveness(function, &builder.vars.liveness);
        builder.add_blocks(&surroundings);
        builder.vars.surroundings = surroundings;
        (builder.model, builder.vars)
    }

    /// A callee-saved register is paid for once, and the registers of a class in order.
    fn add_saves(&mut self) {
        let (target, written) = (self.vars.target, self.vars.function.always_written());
        let cost = self.frequency * target.prices.callee_saved;
        self.model.constant += cost * (target.callee_saved & written).len() as Cost;
        for class in self.vars.shape.classes.clone() {
            let optional = (class & target.callee_saved & target.allocatable) - written;
            let mut saves: Vec<Variable> = Vec::new();
            for register in optional.iter() {
                let name = format!("saved_{register}");
                let save = self.model.binary(name, cost);
                saves
                    .last()
                    .into_iter()
                    .for_each(|&last| self.model.require("order", constraint!(save <= last)));
                saves.push(save);
            }
            self.vars.saves.push((optional, saves));
        }
        // Pairs tell all registers apart.
        let function = self.vars.function;
        if self.vars.shape.names_registers()
            && function.instructions.iter().all(|i| i.pair.is_none())
        {
            for alike in Shape::interchangeable(function, target).classes {
                let saves = alike
                    .iter()
                    .flat_map(|register| &self.vars.saves[register].1);
                for (&earlier, &later) in saves.tuple_windows() {
                    self.model.require("order", constraint!(later <= earlier));
                }
                let optional = (alike & target.callee_saved & target.allocatable) - written;
                self.vars.paid_in_order.push(optional);
            }
        }
    }

    /// On every edge, the successor's first state is at most the predecessor's last.
    fn add_blocks(&mut self, surroundings: &[Surroundings]) {
        let function = self.vars.function;
        let predecessors = function.predecessors();
        let mut exits: Vec<FxHashMap<Value, usize>> =
            vec![FxHashMap::default(); function.blocks.len()];
        let mut live = LiveSet::new(function);
        for index in function.reverse_postorder() {
            let block = &function.blocks[index];
            let moment = (block.instructions.start, Phase::Entry);
            (self.block, self.frequency) = (index, block.frequency);
            for value in self.vars.liveness.live_in(index).to_vec() {
                if !function.values[value].pinned {
                    let state = match predecessors[index][..] {
                        [only] => exits[only][&value],
                        _ => self.add_joined_state(value, moment),
                    };
                    self.change(value, moment, state, false, true);
                }
            }
            self.add_instructions(surroundings);
            self.vars.liveness.live_out(function, index, &mut live);
            exits[index] = live
                .members()
                .iter()
                .map(|&value| (value, self.cursors[value].state))
                .collect();
        }
        let mut edges = Vec::new();
        for (block, predecessors) in function
            .blocks
            .iter()
            .zip(predecessors)
            .filter(|pair| pair.1.len() > 1)
        {
            for &Change { value, state } in &self.vars.changes[block.instructions.start][0] {
                let entry = &self.vars.states[state];
                for exit in predecessors.iter().map(|&from| exits[from][&value]) {
                    edges.push((exit, state));
                    let exit = &self.vars.states[exit];
                    for &(class, x) in &entry.held {
                        self.model.require("edge", constraint!(x <= exit.x(class)));
                    }
                    let [m, earlier] = [entry.stored, exit.stored].map(Expression::from);
                    self.model.require("edge", constraint!(m <= earlier));
                }
            }
        }
        for (exit, entry) in edges {
            self.link(exit, entry, Expression::default());
        }
    }

    /// Notes that state `to` has the register of `from`, unless `paid` for a move.
    pub fn link(&mut self, from: usize, to: usize, paid: Expression) {
        if self.vars.shape.sees_copies && self.vars.target.prices.copy > 0 {
            self.vars.links.push(Link { from, to, paid });
        }
    }

    fn add_joined_state(&mut self, value: Value, moment: Moment) -> usize {
        let declaration = &self.vars.function.values[value];
        let held = self.add_holdings(value, moment, declaration.class);
        let state = State {
            start: Start::Join,
            registers: declaration.class,
            stored: self.add_storage(value, moment, &held),
            held,
            parked: None,
        };
        self.add_state(value, state)
    }

    /// The name of a variable: its letter, the value's number, the instruction's and the phase.
    pub fn name(letter: &str, value: Value, (at, phase): Moment) -> String {
        format!("{letter}_{value}_{at}{}", ["e", "r", "w"][phase as usize])
    }

    /// One x for each class that has one of `registers`.
    pub fn add_holdings(&mut self, value: Value, moment: Moment, registers: Registers) -> Holdings {
        let classes = 0..self.vars.shape.classes.len();
        let holding = |index: usize| {
            let class = self.vars.shape.classes[index] & registers;
            let name = || format!("{}_{index}", Self::name("x", value, moment));
            (!class.is_empty()).then(|| (index, self.model.binary(name(), 0)))
        };
        classes.filter_map(holding).collect()
    }

    /// A new m, for a value whose slot is not always or never up to date.
    pub fn add_storage(&mut self, value: Value, moment: Moment, held: &Holdings) -> Stored {
        match self.vars.function.values[value].origin {
            Origin::Constant => Stored::No,
            Origin::Argument => Stored::Yes,
            // Such a model has one class to a bank.
            Origin::Computed if self.vars.shape.exclusive => {
                held.first().map_or(Stored::Yes, |x| Stored::Unless(x.1))
            }
            Origin::Computed => Stored::If(self.model.binary(Self::name("m", value, moment), 0)),
        }
    }

    /// A value is in one register at most, and somewhere unless it can be had again.
    pub fn add_state(&mut self, value: Value, state: State) -> usize {
        let somewhere = state.y() + Expression::from(state.stored);
        match self.vars.function.values[value].origin {
            Origin::Computed if self.vars.shape.exclusive || state.stored == Stored::No => {
                self.model.require("somewhere", constraint!(somewhere == 1));
            }
            origin => {
                self.model.require("once", constraint!(state.y() <= 1));
                if origin == Origin::Computed {
                    self.model.require("somewhere", constraint!(somewhere >= 1));
                }
            }
        }
        self.vars.states.push(state);
        self.vars.states.len() - 1
    }

    pub fn change(
        &mut self,
        value: Value,
        (at, phase): Moment,
        state: usize,
        is_resting: bool,
        may_store: bool,
    ) {
        self.vars.changes[at][phase as usize].push(Change { value, state });
        self.cursors[value] = Cursor {
            state,
            is_resting,
            may_store,
        };
    }

    /// The value's points of decision in the block at hand.
    pub fn points(&self, value: Value) -> Points {
        match self.vars.shape.detailed.contains(&(self.block, value)) {
            true => Points::Needed,
            false => self.vars.shape.points,
        }
    }

    pub fn state(&self, value: Value) -> &State {
        &self.vars.states[self.cursors[value].state]
    }

    /// Charges `price`, at this block's frequency, as far as the largest of `excesses` is above 0.
    /// Returns how far that is.
    pub fn charge(
        &mut self,
        family: &'static str,
        price: Cost,
        mut excesses: Vec<Expression>,
    ) -> Expression {
        let coefficients = |excess: &Expression| {
            excess
                .linear_coefficients()
                .map(|term| term.1)
                .collect::<Vec<_>>()
        };
        excesses.retain(|excess| {
            excess.constant() + coefficients(excess).iter().map(|a| a.max(0.0)).sum::<f64>() > 0.0
        });
        let cost = price * self.frequency;
        match excesses.as_slice() {
            _ if cost == 0 => Expression::default(),
            [] => Expression::default(),
            // What cannot be negative needs no variable of its own.
            [excess]
                if excess.constant() >= 0.0 && coefficients(excess).iter().all(|&a| a >= 0.0) =>
            {
                self.model.add_cost(excess, cost);
                excess.clone()
            }
            _ => self.add_charge(family, price, excesses),
        }
    }

    /// As [`charge`](Self::charge), but always by a variable, which cuts can raise.
    pub fn add_charge(
        &mut self,
        family: &'static str,
        price: Cost,
        excesses: Vec<Expression>,
    ) -> Expression {
        let cost = price * self.frequency;
        let due = self
            .model
            .fraction(format!("{family}_{}", self.model.columns.len()));
        self.model.add_cost(&due.into(), cost);

        for excess in &excesses {
            self.model
                .require(family, constraint!(due >= excess.clone()));
        }
        self.vars.charges.push((due, excesses));
        due.into()
    }
}
