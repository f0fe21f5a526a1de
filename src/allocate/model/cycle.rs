//! The family `cycle`, for targets on which a swap is dearer than a copy.
//!
//! The other rows charge each value of a cycle one copy. There are too many cycles to list, so the
//! rest of the price is added for each cycle that a solution has shown. With k values,
//! `cycle + sum of break[v] >= sum of (x[v, from] + x'[v, to]) - (2k - 1)`, where `break[v]` fetches
//! the value in place of copying it. This is valid only with [all points](super::shape::Points::All).

use super::Variables;
use super::state::{Phase, State};
use crate::allocate::{Allocation, Move, Origin, Register, Registers, Value};
use crate::mip::Model;
use good_lp::{Expression, Variable, constraint};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shift {
    from: Register,
    to: Register,
    value: Value,
}

/// Values that take each other's registers before one instruction.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cycle {
    at: usize,
    /// From the lowest register on.
    shifts: Vec<Shift>,
}

/// A variable `break[v]`.
pub(crate) struct Break {
    at: usize,
    value: Value,
    variable: Variable,
}

/// The cycles of an allocation that cost more than their copies.
pub(crate) fn dear_cycles(vars: &Variables, allocation: &Allocation) -> Vec<Cycle> {
    let mut cycles = Vec::new();
    for (at, step) in allocation.steps.iter().enumerate() {
        let copy = |&shift: &Move| match shift {
            Move::Copy(value, from, to) => Some((from, Shift { from, to, value })),
            _ => None,
        };
        let mut by_source: BTreeMap<_, _> = step.moves.iter().filter_map(copy).collect();
        while let Some((_, first)) = by_source.pop_first() {
            let chain = std::iter::successors(Some(first), |last| by_source.remove(&last.to));
            let cycle = Cycle {
                at,
                shifts: chain.collect(),
            };
            if cycle
                .shifts
                .last()
                .is_some_and(|last| last.to == first.from)
                && cycle.surcharge(vars) > 0
            {
                cycles.push(cycle);
            }
        }
    }
    cycles
}

/// A live value's states before and after the moves of an instruction.
fn states<'a>(vars: &'a Variables, value: Value, at: usize) -> [&'a State; 2] {
    [Phase::Entry, Phase::Read].map(|phase| vars.state_in(value, phase.at(at)))
}

impl Cycle {
    fn copy_cost(&self, vars: &Variables, shift: Shift) -> u64 {
        let [from, to] = [shift.from, shift.to].map(Registers::only);
        vars.costs.copy(self.at, shift.value, from, to)
    }

    fn surcharge(&self, vars: &Variables) -> u64 {
        vars.costs.cycle(self.at) * self.shifts.len() as u64
    }

    /// Adds the cycle's variables and rows to a model of single registers.
    pub fn charge(&self, vars: &Variables, model: &mut Model) -> Vec<Break> {
        let (at, number) = (self.at, model.columns.len());
        let mut paid =
            Expression::from(model.binary(format!("cycle_{number}"), self.surcharge(vars)));
        let (mut happens, mut breaks) = (Expression::from(1), Vec::new());
        for &shift in &self.shifts {
            let Shift { from, to, value } = shift;
            let [before, after] = states(vars, value, at);
            happens += before.x(from.index()) + after.x(to.index()) - 2;
            let rest =
                vars.costs.fetch(at, value, Registers::only(to)) - self.copy_cost(vars, shift);
            let variable = model.binary(format!("break_{number}_{value}"), rest);
            if vars.function.values[value].origin == Origin::Computed {
                model.require("break", constraint!(variable <= after.m()));
            }
            paid += variable;
            breaks.push(Break {
                at,
                value,
                variable,
            });
        }
        model.require("cycle", constraint!(paid >= happens));
        breaks
    }
}

impl Break {
    /// Turns the value's copy into a load or a rematerialization, if the solution says so.
    pub fn apply(
        &self,
        vars: &Variables,
        model: &Model,
        values: &[f64],
        allocation: &mut Allocation,
    ) {
        for shift in &mut allocation.steps[self.at].moves {
            if let Move::Copy(value, _, to) = *shift
                && value == self.value
                && values[model.position(self.variable)] > 0.5
            {
                *shift = Move::fetch(vars.function, value, to);
            }
        }
    }
}
