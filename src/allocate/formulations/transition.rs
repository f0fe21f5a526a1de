//! The rows that lead from one state of a value to its next, and the price of the moves between.

use super::builder::Builder;
use super::shape::Points;
use super::variables::{Holdings, Moment, Phase, Start, State, Stored};
use crate::allocate::{Origin, Registers, Value};
use good_lp::{Expression, Variable, constraint};

impl Builder<'_> {
    /// `store >= m' - m`, if the value may be stored here. Otherwise m stays as it is.
    fn next_storage(
        &mut self,
        value: Value,
        moment: Moment,
        held: &Holdings,
        may_store: bool,
    ) -> Stored {
        let before = self.state(value).stored;
        if !may_store {
            return before;
        }
        let after = self.add_storage(value, moment, held);
        let stored = Expression::from(after) - Expression::from(before);
        self.charge("store", self.vars.target.prices.store, vec![stored]);
        after
    }

    fn may_store(&self, value: Value) -> bool {
        self.cursors[value].may_store
            || self.vars.shape.exclusive
            || self.vars.shape.points == Points::All
    }

    /// A point of decision before an instruction: the value may be in any of `registers` next.
    ///
    /// Entering a class costs a copy, `enter[c] >= x'[c] - x[c]`. Coming from no register costs the
    /// rest of a load, `load >= y' - y`.
    pub fn arrive(&mut self, value: Value, at: usize, registers: Registers, may_load: bool) {
        let (moment, before) = ((at, Phase::Read), self.state(value).clone());
        let held = self.add_holdings(value, moment, registers);
        let after = State {
            start: Start::Arrival { may_load },
            registers,
            stored: self.next_storage(value, moment, &held, self.may_store(value)),
            held,
            parked: None,
        };
        let prices = self.vars.target.prices;
        let fetch = match self.vars.function.values[value].origin {
            Origin::Constant => prices.rematerialize,
            _ => prices.load,
        };
        let class = self.vars.function.values[value].class;
        let copy = if self.has_choice(class) {
            prices.copy
        } else {
            0
        };
        let enter =
            |&(class, x): &(usize, Variable)| self.charge("enter", copy, vec![x - before.x(class)]);
        let paid = after.held.iter().map(enter).sum();
        if may_load {
            self.charge("load", fetch - copy, vec![after.y() - before.y()]);
        } else {
            self.model
                .require("stay", constraint!(after.y() <= before.y()));
        }
        let state = self.add_state(value, after);
        self.link(self.cursors[value].state, state, paid);
        self.change(value, moment, state, false, false);
    }

    /// Whether the model prices a copy between these registers.
    fn has_choice(&self, registers: Registers) -> bool {
        let shape = &self.vars.shape;
        shape.sees_copies
            || !shape
                .classes
                .iter()
                .any(|&class| registers.is_subset(class))
    }

    /// The value may leave its register for free, `x'[c] <= x[c]`, and is otherwise kept in `registers`.
    pub fn depart(&mut self, value: Value, moment: Moment, registers: Registers) {
        let (function, before) = (self.vars.function, self.state(value).clone());
        let has_gap = moment.1 == Phase::Read && !function.instructions[moment.0].glued;
        let classes = before
            .held
            .iter()
            .map(|held| self.vars.shape.classes[held.0]);
        let registers = registers & classes.fold(Registers::EMPTY, |all, class| all | class);
        let parks =
            self.points(value) == Points::Own && self.has_choice(function.values[value].class);
        let held = self.add_holdings(value, moment, registers);
        let after = State {
            start: Start::Departure,
            registers,
            parked: parks.then(|| self.model.binary(Self::name("w", value, moment), 0)),
            stored: self.next_storage(value, moment, &held, has_gap && self.may_store(value)),
            held,
        };
        for &(class, x) in &after.held {
            self.model
                .require("stay", constraint!(x <= before.x(class)));
        }
        if parks {
            self.model
                .require("stay", constraint!(after.y() <= before.y()));
        }
        let (state, may_store) = (
            self.add_state(value, after),
            self.cursors[value].may_store && !has_gap,
        );
        self.link(self.cursors[value].state, state, Expression::default());
        self.change(value, moment, state, true, may_store);
    }
}
