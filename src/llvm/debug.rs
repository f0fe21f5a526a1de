//! Telling the debugger where the values of variables are.
//!
//! On x86-64, LLVM follows values through moves by itself, and needs only the places of its φs.
//! Elsewhere a variable names a virtual register, and is described again whenever that moves.

use super::contents::contents;
use super::edit::Edit;
use super::facts::Physical;
use super::layout::Place;
use super::lower::Lowered;
use super::slots::Slots;
use crate::allocate::{Allocation, Liveness, Move, Register, Value};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// For each variable, the debugger's use that has last given it a value.
type Bindings = BTreeMap<usize, usize>;

#[derive(Clone, Copy, PartialEq, Default)]
struct Whereabouts {
    register: Option<Physical>,
    slot: Option<usize>,
}

pub(super) struct Debugger<'a> {
    lowered: &'a Lowered<'a>,
    allocation: &'a Allocation,
    slots: &'a Slots,
    /// By instruction: the values in registers before its moves.
    contents: FxHashMap<usize, Vec<(Value, Register)>>,
    /// By instruction: the variables that are assigned before it, each with its use if it has one.
    assigned: FxHashMap<usize, Vec<(usize, Option<usize>)>>,
}

impl<'a> Debugger<'a> {
    /// The edits for the debugger's own uses, and by instruction those that follow its moves.
    pub fn edits(
        lowered: &'a Lowered<'a>,
        allocation: &'a Allocation,
        slots: &'a Slots,
    ) -> (Vec<Edit>, Vec<Vec<Edit>>) {
        let (function, facts) = (&lowered.function, lowered.facts);
        let mut code = vec![Vec::new(); facts.blocks.len()];
        for (ours, place) in function.blocks.iter().zip(&lowered.places) {
            if let Place::Code { block, .. } = *place {
                code[block].extend(ours.positions().filter(|&at| at > 0));
            }
        }
        let position = |block: usize, before: usize| {
            let is_earlier = |&at: &usize| (lowered.sources[at].iter()).any(|s| s.number < before);
            let code = &code[block];
            code[code.partition_point(is_earlier).min(code.len() - 1)]
        };
        let asked = match facts.debug_uses.is_empty() {
            true => 0..0,
            false => 0..function.instructions.len(),
        };
        let debugger = Self {
            lowered,
            allocation,
            slots,
            contents: contents(function, allocation, asked),
            assigned: (facts.assignments.iter())
                .map(|a| (position(a.block, a.before), (a.variable, a.r#use)))
                .into_group_map()
                .into_iter()
                .collect(),
        };
        let locate = |(r#use, at)| {
            let Whereabouts { register, slot } = debugger.find(r#use, at, &[]);
            register.or(slot).map(|_| Edit::Locate {
                r#use,
                register,
                slot,
            })
        };
        let positions = (facts.debug_uses.iter()).map(|each| position(each.block, each.before));
        let locations = positions.enumerate().filter_map(locate).collect();
        (locations, debugger.descriptions())
    }

    fn value(&self, r#use: usize) -> Option<Value> {
        let number = self.lowered.facts.debug_uses[r#use].r#virtual;
        self.lowered.virtuals.get(&number).copied()
    }

    /// Where a use's value is before an instruction, once these of its moves are made. A slot comes
    /// first, since it outlasts calls.
    fn find(&self, r#use: usize, at: usize, moves: &[Move]) -> Whereabouts {
        let (lowered, Some(value)) = (self.lowered, self.value(r#use)) else {
            return Whereabouts::default();
        };
        let mut own = moves.iter().filter(|shift| shift.value() == value);
        let is_stored = own.clone().any(|shift| matches!(shift, Move::Store(..)));
        // A slot of another class has the value in another format.
        let is_plain = |_: &usize| {
            let class = &lowered.facts.classes[lowered.width(value).class].name;
            lowered.file.is_low(lowered.facts.debug_uses[r#use].part)
                && !lowered.machine.section.spill_as.contains_key(class)
        };
        let slot = (self.slots.holding(value, at))
            .or_else(|| is_stored.then(|| self.slots.of(value)))
            .filter(is_plain);
        let is_overwritten = |&r: &Register| moves.iter().any(|m| m.destination() == Some(r));
        let held = self.contents[&at].iter().find(|held| held.0 == value);
        let stays = held.map(|held| held.1).filter(|r| !is_overwritten(r));
        let register = own.find_map(|shift| shift.destination()).or(stays);
        Whereabouts {
            register: (register.filter(|_| slot.is_none())).and_then(|r| lowered.view(value, r)),
            slot,
        }
    }

    /// Takes the bindings through one block, and shows `visit` those that hold at each instruction.
    fn walk(&self, block: usize, bound: &mut Bindings, mut visit: impl FnMut(usize, &Bindings)) {
        let function = &self.lowered.function;
        for at in function.blocks[block].positions() {
            for &(variable, r#use) in self.assigned.get(&at).into_iter().flatten() {
                bound.remove(&variable);
                bound.extend(r#use.map(|r#use| (variable, r#use)));
            }
            visit(at, bound);
            for result in function.instructions[at].writes() {
                bound.retain(|_, r#use| self.value(*r#use) != Some(result.value));
            }
        }
    }

    /// For each block, the bindings that hold on all paths to it, of the values that are live there.
    fn entries(&self) -> Vec<Option<Bindings>> {
        let function = &self.lowered.function;
        let (liveness, order) = (Liveness::new(function), function.reverse_postorder());
        let mut entries: Vec<Option<Bindings>> = vec![None; function.blocks.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in &order {
                let mut bound = entries[block].clone().unwrap_or_default();
                self.walk(block, &mut bound, |_, _| ());
                let is_edge = matches!(self.lowered.places[block], Place::Edge(_));
                let last = function.blocks[block].instructions.end - 1;
                for &next in &function.blocks[block].successors {
                    // A variable in a slot goes on, to be told that the slot is no longer its own.
                    let is_live = |value| {
                        is_edge
                            || liveness.live_in(next).binary_search(&value).is_ok()
                            || self.slots.holding(value, last).is_some()
                    };
                    let entry = entries[next].get_or_insert_with(|| bound.clone());
                    let count = entry.len();
                    entry.retain(|variable, r#use| {
                        bound.get(variable) == Some(r#use)
                            && self.value(*r#use).is_some_and(is_live)
                    });
                    has_changed |= entry.len() < count;
                }
            }
        }
        entries
    }

    fn descriptions(&self) -> Vec<Vec<Edit>> {
        let Lowered {
            function, places, ..
        } = self.lowered;
        let mut edits = vec![Vec::new(); function.instructions.len()];
        if self.assigned.is_empty() || self.contents.is_empty() {
            return edits;
        }
        for (block, entry) in self.entries().into_iter().enumerate() {
            // What the debugger has been told in this block, by variable.
            let mut told = BTreeMap::<usize, (usize, Whereabouts)>::new();
            let describe = |at: usize, bound: &Bindings| {
                for &(variable, r#use) in self.assigned.get(&at).into_iter().flatten() {
                    told.remove(&variable);
                    told.extend(r#use.map(|r#use| (variable, (r#use, self.find(r#use, at, &[])))));
                }
                // A variable whose value has been overwritten must not stay in the slot.
                let known = told.iter().map(|(&variable, told)| (variable, told.0));
                let all: Bindings = known.chain(bound.clone()).collect();
                for (variable, r#use) in all {
                    let place = match bound.contains_key(&variable) {
                        true => self.find(r#use, at, &self.allocation.steps[at].moves),
                        false => Whereabouts::default(),
                    };
                    let old = told.insert(variable, (r#use, place)).map(|old| old.1);
                    // LLVM sees by itself when a register is overwritten.
                    let is_needed =
                        place != Whereabouts::default() || old.is_none_or(|old| old.slot.is_some());
                    if old != Some(place) && is_needed && !function.instructions[at].glued {
                        let Whereabouts { register, slot } = place;
                        edits[at].push(Edit::Describe {
                            r#use,
                            register,
                            slot,
                        });
                    }
                }
            };
            // An edge gets a block for its moves alone.
            if matches!(places[block], Place::Code { .. }) {
                self.walk(block, &mut entry.unwrap_or_default(), describe);
            }
        }
        edits
    }
}
