//! The two ways from one state of a value to its next, with the moves between.

use super::builder::{Builder, Cursor};
use super::shape::Points;
use super::state::{Moment, Phase, Start, State};
use crate::allocate::{Registers, Value};
use good_lp::Expression;

impl Builder<'_> {
    /// A point of decision before an instruction: the value may be in any of `registers` next.
    pub fn arrive(&mut self, value: Value, at: usize, registers: Registers, may_load: bool) {
        let (moment, before) = (Phase::Read.at(at), self.state(value).clone());
        let mut after = State {
            start: Start::Arrival { may_load },
            registers,
            held: self.new_x(value, moment, registers),
            parked: None,
            stored: before.stored,
        };
        self.offer_store(value, moment, &before, &mut after);
        let (mut paid, mut dearest_copy) = (Expression::default(), 0);
        for class in after.classes() {
            let to = self.vars.shape.classes[class] & registers;
            let copy = match self.has_choice(value) {
                true => self
                    .vars
                    .costs
                    .copy(at, value, self.vars.function.values[value].class, to),
                false => 0,
            };
            paid += self.rows.enter(&before, &after, class, copy);
            dearest_copy = dearest_copy.max(copy);
        }
        if may_load {
            // A load enters a class too, and has paid for that.
            let rest = self.vars.costs.fetch(at, value, registers) - dearest_copy;
            self.rows.load(&before, &after, rest);
        } else {
            self.rows.no_load(&before, &after);
        }
        let state = self.add_state(value, after);
        self.link(self.cursors[value].state, state, paid);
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

    /// The value may leave its register for free, and is otherwise kept in `registers`.
    pub fn depart(&mut self, value: Value, moment: Moment, registers: Registers) {
        let before = self.state(value).clone();
        let classes = before.classes().map(|class| self.vars.shape.classes[class]);
        let registers = registers & classes.fold(Registers::EMPTY, |all, class| all | class);
        let parks = self.points(value) == Points::Own && self.has_choice(value);
        let mut after = State {
            start: Start::Departure,
            registers,
            held: self.new_x(value, moment, registers),
            parked: parks.then(|| self.new_w(value, moment)),
            stored: before.stored,
        };
        let has_gap =
            moment.phase == Phase::Read && !self.vars.function.instructions[moment.at].glued;
        if has_gap {
            self.offer_store(value, moment, &before, &mut after);
        }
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
        let shape = &self.vars.shape;
        if self.cursors[value].may_store || shape.exclusive || shape.points == Points::All {
            after.stored = self.new_m(value, moment, &after.held);
            let cost =
                self.vars
                    .costs
                    .store(moment.at, value, self.vars.function.values[value].class);
            self.rows.store(before, after, cost);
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
