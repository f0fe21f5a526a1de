//! The families of rows, named as in models/goodwin-wilken.md and in exported files.
//!
//! A state of a value has `x[c]`, for a register of class c, with the sum `y`, and `m` for a slot
//! that is up to date. An operand has `f` if it is folded. A *charge* is a variable of the objective
//! that is at least each of its expressions. The other files decide where each row stands.

use super::state::{Placed, State};
use super::writer::Writer;
use crate::core::Cost;
use good_lp::{Expression, Variable, constraint};

impl Writer {
    /// A value is in one register at most.
    pub fn once(&mut self, state: &State) {
        self.model.require("once", constraint!(state.y() <= 1));
    }

    /// A computed value is in a register or in its slot.
    pub fn somewhere(&mut self, state: &State) {
        self.model
            .require("somewhere", constraint!(state.y() + state.m() >= 1));
    }

    /// The last two in one, where it cannot be in both.
    pub fn one_place(&mut self, state: &State) {
        self.model
            .require("one_place", constraint!(state.y() + state.m() == 1));
    }

    /// Entering a class costs a copy.
    pub fn enter(&mut self, before: &State, after: &State, c: usize, cost: Cost) -> Expression {
        self.charge("enter", cost, [after.x(c) - before.x(c)])
    }

    /// Coming from no register costs the rest of a load.
    pub fn load(&mut self, before: &State, after: &State, cost: Cost) {
        self.charge("load", cost, [after.y() - before.y()]);
    }

    /// Where no load may stand, a value in no register stays so.
    pub fn no_load(&mut self, before: &State, after: &State) {
        self.model
            .require("no_load", constraint!(after.y() <= before.y()));
    }

    /// Bringing the slot up to date costs a store.
    pub fn store(&mut self, before: &State, after: &State, cost: Cost) {
        self.charge("store", cost, [after.m() - before.m()]);
    }

    /// Where no move may stand, a value keeps its register or leaves it.
    pub fn stay(&mut self, before: &State, after: &State) {
        for c in after.classes() {
            self.model
                .require("stay", constraint!(after.x(c) <= before.x(c)));
        }
    }

    /// A read finds its value in an allowed register, or is folded.
    pub fn read(&mut self, operand: &Placed) {
        self.model
            .require("read", constraint!(operand.y() + operand.f() >= 1));
    }

    /// A folded read needs the slot.
    pub fn fold(&mut self, operand: &Placed, state: &State) {
        self.model
            .require("fold", constraint!(operand.f() <= state.m()));
    }

    /// An instruction folds one operand at most.
    pub fn one_fold(&mut self, operands: &[Placed]) {
        let folds: Expression = operands.iter().map(Placed::f).sum();
        self.model.require("one_fold", constraint!(folds <= 1));
    }

    /// A folded result is in no register.
    pub fn define(&mut self, operand: &Placed, result: &State) {
        self.model
            .require("define", constraint!(result.y() + operand.f() <= 1));
    }

    /// A tied result is where its input was.
    pub fn tie(&mut self, input: &Placed, result: &State) {
        for c in result.classes() {
            self.model
                .require("tie", constraint!(result.x(c) <= input.x(c)));
        }
    }

    /// A copy is free only if its source was in the result's register, and has left it.
    pub fn copy(&mut self, copy: &CopyPlaces, c: usize, cost: Cost) -> Expression {
        self.charge("copy", cost, [copy.excess(c)])
    }

    /// The same in a class of several registers. The excess does not show a copy inside it, so cuts
    /// must have a variable to raise.
    pub fn hidden_copy(&mut self, copy: &CopyPlaces, c: usize, cost: Cost) -> Expression {
        self.charge_by_variable("copy", cost, vec![copy.excess(c)])
    }

    /// An operand pays in a class that has none of its preferred registers.
    pub fn preference(&mut self, operand: &Placed, is_other: impl Fn(usize) -> bool, cost: Cost) {
        self.charge("preference", cost, [operand.x_in(is_other) - operand.f()]);
    }

    /// A pair pays unless the second is in the register after the first's.
    pub fn unpaired(&mut self, first: &Placed, second: &Placed, cost: Cost) {
        let apart = first.classes().map(|r| first.x(r) - second.x(r + 1));
        self.charge("unpaired", cost, apart.chain([first.f(), second.f()]));
    }

    /// The values that are confined to a set of registers are at most its free ones and those paid for.
    pub fn capacity(&mut self, confined: &[Variable], free: usize, saved: &[Variable]) {
        let [x, saved]: [Expression; 2] = [confined, saved].map(|all| all.iter().sum());
        self.model
            .require("capacity", constraint!(x <= free as f64 + saved));
    }

    /// Callee-saved registers that are alike are paid for in order, which only breaks symmetry.
    pub fn order(&mut self, saved: &[Variable]) {
        for (&earlier, &later) in saved.iter().zip(saved.iter().skip(1)) {
            self.model.require("order", constraint!(later <= earlier));
        }
    }

    /// A join starts with no more than each predecessor ends with.
    pub fn edge(&mut self, exit: &State, entry: &State) {
        for c in entry.classes() {
            self.model
                .require("edge", constraint!(entry.x(c) <= exit.x(c)));
        }
        self.model
            .require("edge", constraint!(entry.m() <= exit.m()));
    }
}

/// The places around one of the function's own copies.
pub(super) struct CopyPlaces<'a> {
    pub result: &'a Placed,
    pub source: &'a Placed,
    /// Nowhere if the source ends here.
    pub source_after: &'a Placed,
}

impl CopyPlaces<'_> {
    fn excess(&self, c: usize) -> Expression {
        self.result.x(c) + self.source_after.x(c) - self.source.x(c)
    }
}
