//! The two ways from one state of a value to its next, with the moves between.

use super::builder::{Builder, Cursor};
use super::shape::Points;
use super::state::{Moment, Phase, Start, State};
use super::variables::Variables;
use crate::allocate::{Origin, Registers, Value};
use crate::core::Cost;
use good_lp::{Expression, IntoAffineExpression};
use itertools::Itertools;
use smallvec::SmallVec;

impl Builder<'_> {
    /// A point of decision before an instruction: the value may be in any of `registers` next.
    /// It can only stay in the `shared` ones among them.
    pub fn arrive(
        &mut self,
        value: Value,
        at: usize,
        registers: Registers,
        shared: Registers,
        may_load: bool,
    ) {
        let (moment, before) = (Phase::Read.at(at), self.state(value).clone());
        let mut after = State {
            start: Start::Arrival { may_load },
            registers,
            held: self.new_x(value, moment, registers),
            parked: None,
            stored: before.stored,
            constant: self.constant(value, at),
            made: None,
        };
        self.offer_store(value, moment, &before, &mut after);
        let paid = self.charge_entry(value, at, &before, &after);
        if may_load {
            let loaded = self.charge_load(value, at, &before, &after);
            if after.constant.is_some() {
                self.note_making(&before, &mut after, [loaded, paid.clone()]);
            }
        } else {
            self.rows.no_load(&before, &after);
        }
        self.charge_dear_source(value, at, &before, &after);
        if self.vars.shape.names_registers() {
            for register in (shared & registers).iter() {
                self.rows.stay_in(&before, &after, register.index());
            }
        }
        let state = self.add_state(value, after);
        if self
            .vars
            .costs
            .copy(at, value, Registers::EMPTY, Registers::EMPTY)
            > 0
        {
            self.link(self.cursors[value].state, state, paid);
        }
        self.advance(
            value,
            moment,
            Cursor {
                state,
                is_resting: false,
                may_store: false,
            },
        );
    }

    /// Bounds the z of a value with a constant by the first of two charges that exists. A fetch
    /// raises each that does.
    fn note_making(&mut self, before: &State, after: &mut State, charges: [Expression; 2]) {
        let exists = |charge: &Expression| charge.linear_coefficients().next().is_some();
        after.made = Some(self.rows.made(after));
        if let Some(fetched) = charges.into_iter().find(exists) {
            self.rows.making(before, after, fetched);
        }
    }

    /// The least that a copy costs which brings the value into this class of a state.
    fn copy_into(&self, value: Value, at: usize, state: &State, class: usize) -> Cost {
        let from = self.vars.function.values[value].class;
        let to = self.vars.shape.classes[class] & state.registers;
        Cost::from(self.has_choice(value)) * self.vars.costs.copy(at, value, from, to)
    }

    /// Returns the charges for entering any class.
    fn charge_entry(
        &mut self,
        value: Value,
        at: usize,
        before: &State,
        after: &State,
    ) -> Expression {
        let mut paid = Expression::default();
        for class in after.classes() {
            match self.copy_into(value, at, after, class) {
                0 => self.note_work(|| after.x(class) - before.x(class)),
                cost => paid += self.rows.enter(before, after, class, cost),
            }
        }
        self.note_work(|| paid.clone());
        paid
    }

    /// A load enters a class too, and has paid for that.
    fn charge_load(
        &mut self,
        value: Value,
        at: usize,
        before: &State,
        after: &State,
    ) -> Expression {
        let prices = |builder: &Self, class: usize| {
            let Variables { costs, shape, .. } = &builder.vars;
            let to = shape.classes[class] & after.registers;
            let load = costs.fetch(at, value, to);
            (
                load,
                after.constant.map_or(load, |own| costs.repeat(at, own, to)),
            )
        };
        let rest = |class: usize| {
            let (load, repeat) = prices(self, class);
            (
                load.min(repeat) - self.copy_into(value, at, after, class),
                class,
            )
        };
        let rests: SmallVec<[_; 4]> = after.classes().map(rest).sorted().collect();
        let least = rests.first().map_or(0, |first| first.0);
        for alike in rests.chunk_by(|a, b| a.0 == b.0).skip(1) {
            let dearer = alike.iter().map(|&(_, class)| after.x(class)).sum();
            self.rows.dear_load(before, dearer, alike[0].0 - least);
        }
        if after.constant.is_some() {
            for class in after.classes() {
                let (load, repeat) = prices(self, class);
                if repeat > load {
                    let repeated = self.rows.repeat(before, after, class, repeat - load);
                    self.note_slot(|| after.x(class) - before.y() - &repeated);
                }
            }
        } else if self.vars.function.values[value].origin != Origin::Constant {
            self.note_slot(|| after.y() - before.y());
        }
        self.rows.load(before, after, least)
    }

    /// A copy's price can depend on the register that it leaves.
    fn charge_dear_source(&mut self, value: Value, at: usize, before: &State, after: &State) {
        let (costs, declaration) = (&self.vars.costs, &self.vars.function.values[value]);
        if declaration.prices.is_none_or(|own| own.copy.extra == 0) || !self.has_choice(value) {
            return;
        }
        let (all, classes) = (declaration.class, &self.vars.shape.classes);
        let from = |class: usize| costs.copy(at, value, classes[class] & all, all);
        let (least, most) = (
            costs.copy(at, value, all, all),
            before.classes().map(from).max(),
        );
        if let Some(most) = most.filter(|&most| most > least) {
            let cheaper = after.x_in(|class| self.copy_into(value, at, after, class) == least);
            let from_cheaper = 1 - before.x_in(|class| from(class) == most);
            self.rows.dear_source(cheaper, from_cheaper, most - least);
        }
    }

    /// The value may leave its register for free, and is otherwise kept in `registers`.
    pub fn depart(&mut self, value: Value, moment: Moment, registers: Registers) {
        let before = self.state(value).clone();
        let classes = before.classes().map(|class| self.vars.shape.classes[class]);
        let registers = registers & classes.fold(Registers::EMPTY, |all, class| all | class);
        let parks = self.points(value, moment.at) == Points::Own && self.has_choice(value);
        let mut after = State {
            start: Start::Departure,
            registers,
            held: self.new_x(value, moment, registers),
            parked: parks.then(|| self.new_w(value, moment)),
            stored: before.stored,
            constant: self.constant(value, moment.at),
            made: None,
        };
        let has_gap =
            moment.phase == Phase::Read && !self.vars.function.instructions[moment.at].glued;
        if has_gap {
            self.offer_store(value, moment, &before, &mut after);
        }
        after.made = before.made;
        self.rows.stay(&before, &after);
        if parks {
            self.rows.no_load(&before, &after);
        }
        let state = self.add_state(value, after);
        let may_store = self.cursors[value].may_store && !has_gap;
        self.link(self.cursors[value].state, state, Expression::default());
        self.advance(
            value,
            moment,
            Cursor {
                state,
                is_resting: true,
                may_store,
            },
        );
    }

    /// Gives the next state an m of its own, if the value may be stored here.
    fn offer_store(&mut self, value: Value, moment: Moment, before: &State, after: &mut State) {
        let is_anywhere = self.vars.shape.exclusive || self.points(value, moment.at) == Points::All;
        if self.cursors[value].may_store || is_anywhere {
            after.stored = self.new_m(value, moment, &after.held);
            let cost = self.vars.costs.store(moment.at, value);
            self.rows.store(before, after, cost);
            if after.constant.is_some() {
                self.rows.store_source(before, after);
            }
            self.note_slot(|| after.m() - before.m());
            self.note_work(|| after.m() - before.m());
        }
    }

    /// Whether the model prices a copy between the value's registers.
    fn has_choice(&self, value: Value) -> bool {
        let (shape, registers) = (&self.vars.shape, self.vars.function.values[value].class);
        shape.sees_copies
            || !shape
                .classes
                .iter()
                .any(|&class| registers.is_subset(class))
    }
}
