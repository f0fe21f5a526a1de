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
    pub fn load(&mut self, before: &State, after: &State, cost: Cost) -> Expression {
        self.charge("load", cost, [after.y() - before.y()])
    }

    /// A load into dearer classes costs the difference.
    pub fn dear_load(&mut self, before: &State, dearer: Expression, cost: Cost) {
        self.charge("dear_load", cost, [dearer - before.y()]);
    }

    /// Where repeating a definition is dearer than a load, a value without a slot pays the difference.
    pub fn repeat(&mut self, before: &State, after: &State, c: usize, cost: Cost) -> Expression {
        self.charge_by_variable("repeat", cost, vec![after.x(c) - before.y() - after.m()])
    }

    /// A copy into a cheaper class costs a difference too, if the value has not come from one.
    pub fn dear_source(&mut self, cheaper: Expression, from_cheaper: Expression, cost: Cost) {
        self.charge("dear_source", cost, [cheaper - from_cheaper]);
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

    /// A value with a constant may be nowhere, and must be in a register to be stored.
    pub fn store_source(&mut self, before: &State, after: &State) {
        (self.model).require(
            "store_source",
            constraint!(after.m() - before.m() <= before.y()),
        );
    }

    /// Its z, which only tightens the LP: a fraction of a register could be stored again and again.
    pub fn made(&mut self, state: &State) -> Variable {
        let made = self
            .model
            .fraction(format!("z_{}", self.model.columns.len()));
        self.raise("made", made, vec![state.y(), state.m()]);
        made
    }

    /// That rises only as far as the value is fetched.
    pub fn making(&mut self, before: &State, after: &State, fetched: Expression) {
        (self.model).require("making", constraint!(after.z() <= before.z() + fetched));
    }

    /// Where no move may stand, a value keeps its register or leaves it.
    pub fn stay(&mut self, before: &State, after: &State) {
        after.classes().for_each(|c| self.stay_in(before, after, c));
    }

    /// The same for one class, such as the register that a value shares with a pinned one.
    pub fn stay_in(&mut self, before: &State, after: &State, c: usize) {
        self.model
            .require("stay", constraint!(after.x(c) <= before.x(c)));
    }

    /// A read finds its value in an allowed register, or a duplicate of it, or is folded.
    pub fn read(&mut self, operand: &Placed, duplicate: Option<&State>) {
        let duplicated = duplicate.map(State::y).unwrap_or_default();
        self.model.require(
            "read",
            constraint!(operand.y() + duplicated + operand.f() >= 1),
        );
    }

    /// A duplicate is a copy of a register.
    pub fn duplicate(&mut self, duplicate: &State, original: &State, cost: Cost) {
        self.model.add_cost(&duplicate.y(), cost);
        (self.model).require("duplicate", constraint!(duplicate.y() <= original.y()));
    }

    /// A value that has no duplicate is read where it is. Only a class of several registers needs to be told.
    pub fn direct(&mut self, original: &State, duplicate: &State, c: usize) -> Variable {
        let name = format!("direct_{}", self.model.columns.len());
        let direct = self.model.fraction(name);
        self.raise("direct", direct, vec![original.x(c) - duplicate.y()]);
        direct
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

    /// A copy is free only if its source was in the result's register, and has left it or may share it.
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

    /// A result that is not over one of its inputs: in a class, as far as they have not left it.
    pub fn apart(&mut self, result: &Placed, left: impl Fn(usize) -> Expression) -> Expression {
        let in_class = |c| self.charge_by_variable("apart", 0, vec![result.x(c) - left(c)]);
        result.classes().map(in_class).sum()
    }

    /// A surcharge is due for any misfit. Cuts can raise it.
    pub fn surcharge(&mut self, misfits: Vec<Expression>, cost: Cost) -> Expression {
        self.charge_by_variable("surcharge", cost, misfits)
    }

    /// A block that does any work keeps its jump. Cuts can raise it.
    pub fn jump(&mut self, work: Vec<Expression>, cost: Cost) -> Expression {
        self.charge_by_variable("jump", cost, work)
    }

    /// The frame stands outside of a region if it has any use there.
    pub fn outside(&mut self, outside: Variable, uses: Vec<Expression>, cost: Cost) {
        self.model.add_cost(&outside.into(), cost);
        self.raise("outside", outside, uses);
    }

    /// What is paid for in the frame is then paid for outside too.
    pub fn outer(&mut self, due: Variable, item: Expression, outside: Variable) {
        self.raise("outer", due, vec![item + outside - 1]);
        self.model.require("outer", constraint!(due <= outside));
    }

    /// What is paid for outside of a region is paid for outside of the next, and at all.
    pub fn nest(&mut self, outer: &[Variable], item: &Expression) {
        let inner = outer.iter().skip(1).map(|&due| Expression::from(due));
        for (&due, next) in outer.iter().zip(inner.chain([item.clone()])) {
            self.model.require("nest", constraint!(due <= next));
        }
    }

    /// The stack pointer moves if anything needs that.
    pub fn setup(&mut self, needs: Vec<Expression>) -> Expression {
        let setup = self.model.fraction("setup".into());
        self.raise("setup", setup, needs);
        self.model.decide_first(&[setup]);
        setup.into()
    }

    /// Saves that come in twos, and one more if they are odd, make whole pairs.
    pub fn pairs(&mut self, saved: &[Variable], forced: usize, odd: Variable, begun: &[Variable]) {
        let [saved, begun]: [Expression; 2] = [saved, begun].map(|all| all.iter().sum());
        let saves = saved + forced as f64 + odd;
        self.model.require("pairs", constraint!(saves == 2 * begun));
    }

    /// A pair is begun by the saves that are forced, and by those of any one class after them.
    pub fn begun(&mut self, begun: &[Variable], forced: usize, classes: &[Vec<Variable>]) {
        for (pair, &is_begun) in begun.iter().enumerate() {
            let Some(first) = (2 * pair).checked_sub(forced) else {
                self.model.require("begun", constraint!(is_begun >= 1));
                continue;
            };
            for &save in classes.iter().filter_map(|saved| saved.get(first)) {
                self.model.require("begun", constraint!(is_begun >= save));
            }
        }
    }

    /// The values that are confined to a set of registers are at most its free ones and those paid for.
    pub fn capacity(&mut self, confined: &[Variable], free: usize, saved: &[Variable]) {
        let [x, saved]: [Expression; 2] = [confined, saved].map(|all| all.iter().sum());
        self.model
            .require("capacity", constraint!(x <= free as f64 + saved));
    }

    /// Equal values count once in those rows, by a variable that is at least each of them.
    pub fn shared(&mut self, each: Vec<Expression>) -> Variable {
        let name = format!("shared_{}", self.model.columns.len());
        let shared = self.model.fraction(name);
        self.raise("shared", shared, each);
        shared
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
        if entry.made.is_some() {
            self.model
                .require("edge", constraint!(entry.z() <= exit.z()));
        }
    }
}

/// The places around one of the function's own copies.
pub(super) struct CopyPlaces<'a> {
    pub result: &'a Placed,
    pub source: &'a Placed,
    /// Nowhere if the source ends here, or may share its register with the result.
    pub source_after: &'a Placed,
}

impl CopyPlaces<'_> {
    pub fn excess(&self, c: usize) -> Expression {
        self.result.x(c) + self.source_after.x(c) - self.source.x(c)
    }
}
