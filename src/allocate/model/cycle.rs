//! The family `cycle`, for targets on which a swap is dearer than a copy.
//!
//! The other rows charge each value of a cycle one copy. There are too many cycles to list, so the
//! rest of the price is added for each cycle that a solution has shown. With k values, each has
//! `swapped[v] + sum of break >= sum of (x[v, from] + x'[v, to]) - (2k - 1)`, where a `break` fetches
//! a value in place of copying it. This is valid only with [all points](super::shape::Points::All).

use super::Variables;
use super::state::{Phase, State};
use crate::allocate::{Allocation, Move, Origin, Register, Registers, Value};
use crate::mip::Model;
use good_lp::{Expression, Variable, constraint};
use itertools::Itertools;
use std::collections::{BTreeMap, VecDeque};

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
    /// Sorted.
    shifts: Vec<Shift>,
}

/// The variables of a model's cycles. Where equal values share registers, a copy can be in several.
#[derive(Default)]
pub(crate) struct CyclePrices {
    /// By instruction and value.
    swapped: BTreeMap<(usize, Value), Variable>,
    /// By instruction and copy: each way to fetch it.
    breaks: BTreeMap<(usize, Shift), Vec<(Move, Variable)>>,
}

/// A shortest cycle through a copy.
fn cycle_through(first: Shift, all: &[Shift]) -> Option<Vec<Shift>> {
    let (mut paths, mut reached) = (VecDeque::from([vec![first]]), Registers::EMPTY);
    while let Some(path) = paths.pop_front() {
        let end = path[path.len() - 1].to;
        if end == first.from {
            return Some(path.into_iter().sorted().collect());
        } else if !reached.contains(end) {
            reached.insert(end);
            let onward = all.iter().filter(|next| next.from == end);
            paths.extend(onward.map(|&next| [&path[..], &[next]].concat()));
        }
    }
    None
}

/// The cycles of an allocation that cost more than their copies.
pub(crate) fn dear_cycles(vars: &Variables, allocation: &Allocation) -> Vec<Cycle> {
    let mut cycles = Vec::new();
    for (at, step) in allocation.steps.iter().enumerate() {
        let copy = |&shift: &Move| match shift {
            Move::Copy(value, from, to) if vars.costs.cycle(at) > 0 => {
                Some(Shift { from, to, value })
            }
            _ => None,
        };
        let all = step.moves.iter().filter_map(copy).collect_vec();
        let found = all.iter().filter_map(|&first| cycle_through(first, &all));
        cycles.extend(found.map(|shifts| Cycle { at, shifts }));
    }
    cycles
}

/// A live value's states before and after the moves of an instruction.
fn states<'a>(vars: &'a Variables, value: Value, at: usize) -> [&'a State; 2] {
    [Phase::Entry, Phase::Read].map(|phase| vars.state_in(value, phase.at(at)))
}

/// The ways to fetch a value in place of a copy, each with a new variable.
fn add_breaks(
    vars: &Variables,
    model: &mut Model,
    at: usize,
    shift: Shift,
) -> Vec<(Move, Variable)> {
    let (Shift { from, to, value }, costs) = (shift, &vars.costs);
    let ([_, after], into) = (states(vars, value, at), Registers::only(to));
    let fetch = (
        Move::fetch(vars.function, value, to),
        costs.fetch(at, value, into),
    );
    let repeat = |own| (Move::Repeat(value, own, to), costs.repeat(at, own, into));
    let add = |(way, cost): (Move, u64)| {
        let rest = cost - costs.copy(at, value, Registers::only(from), into);
        let variable = model.binary(format!("break_{}", model.columns.len()), rest);
        if way == fetch.0 && vars.function.values[value].origin == Origin::Computed {
            model.require("break", constraint!(variable <= after.m()));
        }
        (way, variable)
    };
    [fetch]
        .into_iter()
        .chain(after.constant.map(repeat))
        .map(add)
        .collect()
}

impl CyclePrices {
    /// Adds a cycle's variables and rows to a model of single registers.
    pub fn add(
        &mut self,
        &Cycle { at, ref shifts }: &Cycle,
        vars: &mut Variables,
        model: &mut Model,
    ) {
        let mut unbroken = Expression::from(1);
        for &shift in shifts {
            let Shift { from, to, value } = shift;
            let [before, after] = states(vars, value, at);
            let breaks = self.breaks.entry((at, shift));
            let breaks = breaks.or_insert_with(|| add_breaks(vars, model, at, shift));
            let broken: Expression = breaks.iter().map(|way| way.1).sum();
            unbroken += before.x(from.index()) + after.x(to.index()) - 2 - broken;
        }
        for &Shift { value, .. } in shifts {
            let add = || model.binary(format!("swapped_{value}_{at}"), vars.costs.cycle(at));
            let swapped = *self.swapped.entry((at, value)).or_insert_with(add);
            model.require("cycle", constraint!(swapped >= unbroken.clone()));
            vars.charges.push((swapped, vec![unbroken.clone()]));
        }
    }

    /// Turns copies into loads and rematerializations, where the solution says so.
    pub fn apply(&self, model: &Model, values: &[f64], allocation: &mut Allocation) {
        for (&(at, Shift { from, to, value }), ways) in &self.breaks {
            let mut moves = allocation.steps[at].moves.iter_mut();
            let copy = moves.find(|shift| **shift == Move::Copy(value, from, to));
            let chosen = ways.iter().find(|way| values[model.position(way.1)] > 0.5);
            if let Some((copy, &(fetch, _))) = copy.zip(chosen) {
                *copy = fetch;
            }
        }
    }
}
