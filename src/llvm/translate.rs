//! From a [`Trace`] to an allocation, which the checker can then judge.
//!
//! LLVM's moves name places, not values. Walking backwards from the uses finds which value each
//! place is wanted for. Copies between equal registers have been deleted, and are put back here.

use super::propagation::without_detours;
use super::trace::{Event, Trace, UNKNOWN_FOLD};
use crate::allocate::{
    Allocation, Declaration, Equalities, Function, Location, Move, Origin, Overhead, Prices,
    Reference, Register, Target, Value, check,
};
use crate::core::Cost;
use itertools::Itertools;
use std::collections::BTreeSet;

/// Passes over the function. Each carries the wishes around one more level of loops.
const MAX_PASSES: usize = 64;
const SHARED: &str = "two values in one register, where the model keeps them apart";
const DUPLICATED: &str = "one value in two registers, where the model has it in one";
const REPEATED: &str = "repeating or folding a definition that the model cannot";
const STORED: &str = "storing a constant or a stack argument";
const UNUSED: &str = "a move whose result is never used";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Register(Register),
    /// A register as the place of the value that stands for it, which an equal one can share.
    Pin(Register),
    Slot(usize),
}

/// The values that each place must hold.
type Wanted = BTreeSet<(Place, Value)>;

struct Walk<'a> {
    function: &'a Function,
    prices: &'a Prices,
    equalities: &'a Equalities,
    allocation: Allocation,
    /// The cost of the events that are no moves of the allocation.
    untranslated: Overhead,
    /// That of the block at hand.
    frequency: Cost,
    outside: Vec<&'static str>,
    wanted: Wanted,
}

impl Walk<'_> {
    fn register_of(&self, value: Value) -> Option<Register> {
        let registers = self.wanted.iter().map_while(|&(place, held)| match place {
            Place::Register(register) => Some((register, held)),
            Place::Pin(_) | Place::Slot(_) => None,
        });
        registers
            .filter(|pair| pair.1 == value)
            .map(|pair| pair.0)
            .next()
    }

    fn wanted_in(&self, place: Place) -> impl Iterator<Item = Value> {
        let from_here = self.wanted.range((place, Value::new(0))..);
        from_here.map_while(move |&(own, value)| (own == place).then_some(value))
    }

    fn want(&mut self, place: Place, value: Value) {
        match place {
            Place::Register(own) if self.register_of(value).is_some_and(|other| other != own) => {
                self.outside.push(DUPLICATED);
            }
            Place::Slot(_) if self.wanted_in(place).any(|other| other != value) => {
                self.outside.push("two values in one slot");
            }
            _ => {}
        }
        self.wanted.insert((place, value));
    }

    /// A place is written for one value. No other that is wanted there can have been there.
    fn overwrite(&mut self, place: Place, value: Value) {
        for lost in self.wanted_in(place).collect_vec() {
            self.wanted.remove(&(place, lost));
            self.outside.extend((lost != value).then_some(SHARED));
        }
    }

    fn instruction(&mut self, at: usize, locations: Vec<Location>, slot: Option<usize>) {
        let operands = self.function.instructions[at]
            .operands
            .iter()
            .zip(&locations);
        let placed = operands.filter_map(|(operand, location)| match location {
            Location::Register(r) if self.function.values[operand.value].pinned => {
                Some((operand, Place::Pin(*r)))
            }
            Location::Register(register) => Some((operand, Place::Register(*register))),
            Location::Memory => Some((operand, Place::Slot(slot?))),
            Location::Omitted | Location::Duplicate { .. } => None,
        });
        let instruction = &self.function.instructions[at];
        let is_trivial = instruction.is_copy && locations[0] == locations[1];
        let may_share = is_trivial && self.function.pinned_copy(instruction).is_some();
        for (operand, place) in placed.clone().filter(|pair| pair.0.role.writes()) {
            match place {
                Place::Register(r) if !may_share => self.overwrite(Place::Pin(r), operand.value),
                Place::Pin(r) if !may_share => self.overwrite(Place::Register(r), operand.value),
                _ => {}
            }
            match is_trivial && instruction.equates {
                true => drop(self.wanted.remove(&(place, operand.value))),
                false => self.overwrite(place, operand.value),
            }
        }
        for (operand, place) in placed.filter(|pair| pair.0.role.reads()) {
            self.want(place, operand.value);
        }
        for (operand, &location) in self.function.instructions[at]
            .operands
            .iter()
            .zip(&locations)
        {
            let Declaration { class, origin, .. } = self.function.values[operand.value];
            self.outside.extend(match (location, origin, slot) {
                (Location::Register(r), ..) if !class.contains(r) => {
                    Some("registers that --registers takes away")
                }
                (Location::Memory, Origin::Computed, None) => Some(REPEATED),
                (Location::Memory, Origin::Constant, None) => {
                    Some("a constant folded from the constant pool")
                }
                (Location::Memory, Origin::Constant | Origin::Argument, Some(_)) => Some(STORED),
                (Location::Memory, ..) if !operand.foldable => Some(UNKNOWN_FOLD),
                _ => None,
            });
        }
        self.allocation.steps[at].operands = locations;
    }

    /// An instruction that the result lacks.
    fn deleted(&mut self, at: usize) {
        let instruction = &self.function.instructions[at];
        let declaration = |value: Value| &self.function.values[value];
        let pinned = |value| Some(declaration(value)).filter(|d| d.pinned)?.class.first();
        let location = |value| {
            pinned(value)
                .or(self.register_of(value))
                .map(Location::Register)
        };
        let locations = match &instruction.operands[..] {
            [to, from] if instruction.is_copy => {
                let found = location(to.value).or(location(from.value));
                found.map(|location| vec![location; 2]).ok_or(UNUSED)
            }
            _ if self.function.can_omit(instruction) => Ok(vec![Location::Omitted]),
            operands => {
                let all_pinned = operands
                    .iter()
                    .map(|operand| pinned(operand.value).map(Location::Register));
                all_pinned.collect::<Option<_>>().ok_or(REPEATED)
            }
        };
        match locations {
            Ok(locations) => self.instruction(at, locations, None),
            Err(reason) => self.outside.push(reason),
        }
    }

    /// The value that a move delivers.
    fn value_of(&self, event: &Event) -> Option<(Place, Value)> {
        let place = match *event {
            Event::Copy(_, to) | Event::Load(_, to) | Event::Repeat(to) => Place::Register(to),
            Event::Store(_, slot) => Place::Slot(slot),
            Event::Own(..) => return None,
        };
        Some((place, self.wanted_in(place).next()?))
    }

    fn leave_out(&mut self, event: &Event, reason: &'static str) {
        let (overhead, prices) = (&mut self.untranslated, self.prices);
        let (part, price) = match event {
            Event::Copy(..) | Event::Own(..) => (&mut overhead.copies, prices.copy),
            Event::Store(..) => (&mut overhead.stores, prices.store),
            Event::Load(..) => (&mut overhead.loads, prices.load),
            Event::Repeat(_) => (&mut overhead.rematerializations, prices.rematerialize),
        };
        *part += price * self.frequency;
        self.outside.push(reason);
    }

    /// A move before the instruction at this position.
    fn shift(&mut self, at: usize, event: &Event) {
        let Some((place, value)) = self.value_of(event) else {
            return self.leave_out(event, UNUSED);
        };
        self.overwrite(place, value);
        let constant = self.equalities[at].reading.constant(value);
        let (shift, source) = match (event, self.function.values[value].origin) {
            (&Event::Copy(from, to), _) => {
                (Move::Copy(value, from, to), Some(Place::Register(from)))
            }
            (Event::Store(..), Origin::Constant | Origin::Argument) => {
                return self.leave_out(event, STORED);
            }
            (&Event::Store(from, _), _) => (Move::Store(value, from), Some(Place::Register(from))),
            (&Event::Load(slot, to), _) => (Move::Load(value, to), Some(Place::Slot(slot))),
            (&Event::Repeat(to), Origin::Argument) => (Move::Load(value, to), None),
            (&Event::Repeat(to), Origin::Constant) => (Move::Rematerialize(value, to), None),
            (&Event::Repeat(to), Origin::Computed) => match constant {
                Some(constant) => (Move::Repeat(value, constant, to), None),
                None => return self.leave_out(event, REPEATED),
            },
            (Event::Own(..), _) => unreachable!("an instruction delivers no value"),
        };
        source.into_iter().for_each(|place| self.want(place, value));
        self.allocation.steps[at].moves.push(shift);
    }

    /// Whether a deleted instruction can stand after all these moves.
    fn can_follow(&self, at: usize, moves: &[Event]) -> bool {
        let instruction = &self.function.instructions[at];
        let is_stored_here = |value| {
            let mut stores = moves
                .iter()
                .filter(|event| matches!(event, Event::Store(..)));
            stores.any(|event| self.value_of(event).is_some_and(|found| found.1 == value))
        };
        match &instruction.operands[..] {
            _ if at == 0 => moves.is_empty(),
            [to, from] if instruction.is_copy => {
                let are_apart = self.register_of(from.value).is_some();
                moves.is_empty() || !(are_apart || is_stored_here(to.value))
            }
            [only] => moves.is_empty() || self.register_of(only.value).is_none(),
            _ => true,
        }
    }

    fn block(&mut self, index: usize, mut events: &[Event]) {
        self.frequency = self.function.blocks[index].frequency;
        for at in self.function.blocks[index].positions().rev() {
            loop {
                let own = events
                    .iter()
                    .rposition(|event| matches!(event, Event::Own(..)));
                let moves = &events[own.map_or(0, |position| position + 1)..];
                match own.map(|position| &events[position]) {
                    Some(Event::Own(own, ..)) if *own == at && !moves.is_empty() => {}
                    Some(Event::Own(own, locations, slot)) if *own == at => {
                        events = &events[..events.len() - 1];
                        break self.instruction(at, locations.clone(), *slot);
                    }
                    _ if self.can_follow(at, moves) => break self.deleted(at),
                    _ => {}
                }
                self.shift(at + 1, &events[events.len() - 1]);
                events = &events[..events.len() - 1];
            }
        }
        let first = self.function.blocks[index].instructions.start;
        events
            .iter()
            .rev()
            .for_each(|event| self.shift(first, event));
    }

    fn conclude(self, target: &Target) -> Reference {
        let function = self.function;
        let mut outside = self.outside.into_iter().sorted().dedup().collect_vec();
        // Any other fault loses track of a value, so that its moves only seem unused.
        if outside.len() > 1 {
            outside.retain(|&reason| reason != UNUSED);
        }
        if outside.is_empty() && check(function, target, &self.allocation).is_err() {
            outside.push("moves in an order or a place that the checker refuses");
        }
        let direct = Some(without_detours(function, self.allocation.clone()));
        let direct =
            direct.filter(|own| !outside.is_empty() || check(function, target, own).is_ok());
        let candidates = [self.allocation].into_iter().chain(direct);
        let priced = candidates.map(|own| (Overhead::of(function, target, &own), own));
        let (overhead, allocation) = priced
            .min_by_key(|pair| pair.0.total())
            .expect("there is one");
        Reference {
            overhead: overhead + self.untranslated,
            allocation: outside.is_empty().then_some(allocation),
            outside: outside.into_iter().map(String::from).collect(),
        }
    }
}

/// What a trace amounts to: an allocation that has passed the checker, or the reasons why not.
pub(super) fn translate(function: &Function, target: &Target, trace: &Trace) -> Reference {
    let mut entries = vec![Wanted::new(); function.blocks.len()];
    let (order, equalities) = (function.reverse_postorder(), &Equalities::new(function));
    let mut passes = 0;
    loop {
        let mut walk = Walk {
            function,
            prices: &target.prices,
            equalities,
            untranslated: trace.overhead,
            frequency: 0,
            allocation: Allocation::blank(function),
            outside: trace.outside.clone(),
            wanted: Wanted::new(),
        };
        let mut has_changed = false;
        for &index in order.iter().rev() {
            let successors = function.blocks[index].successors.iter();
            for &(place, value) in successors.flat_map(|&next| &entries[next]) {
                walk.want(place, value);
            }
            walk.block(index, &trace.events[index]);
            has_changed |= entries[index] != walk.wanted;
            entries[index] = std::mem::take(&mut walk.wanted);
        }
        passes += 1;
        if !has_changed || passes == MAX_PASSES {
            return walk.conclude(target);
        }
    }
}
