//! An allocation as a solution of a model: the warm start, and the test of every cut.
//!
//! This is the proof of models/optimal-functions.md, carried out. Stores move up and loads move down
//! to the model's points, a value is parked where it changes register between two of them, and each
//! copy is charged, inside a class too.

use super::state::{Change, Phase, Start, Stored};
use super::timeline::Timeline;
use super::variables::{Pairs, Saves, Variables};
use crate::allocate::{Allocation, Location, Move, Register, Registers, Step, Value};
use crate::mip::Model;
use good_lp::{IntoAffineExpression, Variable};
use rustc_hash::FxHashSet;

/// What the allocation does with a value while it is in one state.
#[derive(Clone, Copy, Default)]
struct Stay {
    /// The value's state before.
    before: usize,
    /// Its register at the start, if it is in some register throughout.
    register: Option<Register>,
    changes_register: bool,
    /// Whether its slot is up to date, or will be before its next definition or the block's end.
    stored: bool,
    /// That of its block.
    depth: usize,
}

/// Where a state has its value.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Register(Register),
    Parked,
    Nowhere,
}

/// Follows an allocation through the states of a model.
struct Observer<'a> {
    vars: &'a Variables<'a>,
    timeline: Timeline<'a>,
    /// By state.
    stays: Vec<Stay>,
    /// By value: its state.
    current: Vec<usize>,
    /// By value: the states that a store would move up through.
    since_definition: Vec<Vec<usize>>,
    /// That of the block at hand.
    depth: usize,
}

impl Observer<'_> {
    fn begin(&mut self, Change { value, state }: Change) {
        self.stays[state] = Stay {
            before: std::mem::replace(&mut self.current[value], state),
            register: self.timeline.register(value),
            changes_register: false,
            stored: self.timeline.is_stored(value),
            depth: self.depth,
        };
        // One that has a constant need not have been in a register before its store.
        if self.vars.states[state].constant.is_none() {
            self.since_definition[value].push(state);
        }
    }

    /// Looks at a value where a capacity row may count it.
    fn observe(&mut self, value: Value) {
        let (stay, now) = (
            &mut self.stays[self.current[value]],
            self.timeline.register(value),
        );
        stay.changes_register |= stay.register != now;
        stay.register = now.and(stay.register);
    }

    fn follow_block(&mut self, index: usize) {
        let positions = self.vars.function.blocks[index].positions();
        self.timeline.enter(index);
        self.depth = self.vars.function.blocks[index].depth;
        for &change in &self.vars.changes[positions.start][Phase::Entry as usize] {
            // After a single predecessor, its last state goes on.
            if self.vars.states[change.state].start == Start::Join {
                self.begin(change);
            }
            self.current[change.value] = change.state;
            self.since_definition[change.value].clear();
        }
        positions.for_each(|at| self.follow_instruction(at));
    }

    fn follow_instruction(&mut self, at: usize) {
        let (vars, function) = (self.vars, self.vars.function);
        let banks = vars.banks_counted_at(at);
        let live = vars.surroundings[at].live.iter();
        let counted = live.filter(|live| function.values[live.value].class.is_subset(banks));

        self.timeline.run_moves(at);
        for &change in &vars.changes[at][Phase::Read as usize] {
            self.begin(change);
        }
        for value in counted.clone().map(|live| live.value) {
            self.observe(value);
            if self.timeline.is_stored(value) {
                for state in self.since_definition[value].drain(..) {
                    self.stays[state].stored = true;
                }
            }
        }

        self.timeline.run_instruction(at);
        for result in function.instructions[at].writes() {
            self.since_definition[result.value].clear();
        }
        for &change in &vars.changes[at][Phase::Write as usize] {
            self.begin(change);
        }
        for live in counted.filter(|live| live.survives) {
            self.observe(live.value);
        }
    }
}

/// What the allocation does in each state, and the registers that it writes.
fn follow(vars: &Variables, allocation: &Allocation) -> (Vec<Stay>, Registers) {
    let function = vars.function;
    let mut observer = Observer {
        vars,
        timeline: Timeline::new(vars, allocation),
        stays: vec![Stay::default(); vars.states.len()],
        current: vec![0; function.values.len()],
        since_definition: vec![Vec::new(); function.values.len()],
        depth: 0,
    };
    (0..function.blocks.len()).for_each(|block| observer.follow_block(block));
    for (&(at, position), &state) in &vars.duplicates {
        observer.stays[state].register = allocation.steps[at].operands[position].duplicate();
        observer.stays[state].depth = function.blocks[function.block_of(at)].depth;
    }
    // A constant can linger in a callee-saved register beyond the frame, but is not read there.
    let frame = frame_depth(vars, allocation);
    for stay in observer.stays.iter_mut().filter(|stay| stay.depth < frame) {
        stay.register
            .take_if(|held| vars.target.callee_saved.contains(*held));
    }
    (observer.stays, observer.timeline.written)
}

/// The least depth at which the allocation uses a slot, or a callee-saved register for a value.
fn frame_depth(vars: &Variables, allocation: &Allocation) -> usize {
    let is_saved = |r: Option<Register>| r.is_some_and(|r| vars.target.callee_saved.contains(r));
    let uses = vars.function.walk().filter(|&(at, instruction, _)| {
        let Step { moves, operands } = &allocation.steps[at];
        let placed = instruction.operands.iter().zip(operands);
        let mut free = placed.filter(|pair| !vars.function.values[pair.0.value].pinned);
        free.any(|(_, &place)| {
            place == Location::Memory || is_saved(place.register()) || is_saved(place.named())
        }) || moves.iter().any(|shift| match shift {
            Move::Load(..) | Move::Store(..) => true,
            _ => is_saved(shift.source()) || is_saved(shift.destination()),
        })
    });
    uses.fold(vars.costs.innermost(), |least, (.., block)| {
        least.min(block.depth)
    })
}

/// By state. Each comes after the state before it.
fn places(vars: &Variables, stays: &[Stay]) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::with_capacity(stays.len());
    for (index, (state, stay)) in vars.states.iter().zip(stays).enumerate() {
        let before = || places[stay.before];
        let place = match (state.start, stay.register) {
            (Start::Machine, _) => Place::Register(Register::new(index)),
            (_, None) => Place::Nowhere,
            // The load waits for a point that permits one.
            (Start::Departure | Start::Arrival { may_load: false }, _)
                if before() == Place::Nowhere =>
            {
                Place::Nowhere
            }
            (_, Some(register))
                if state.parked.is_some()
                    && (stay.changes_register || before() != Place::Register(register)) =>
            {
                Place::Parked
            }
            (_, Some(register)) if state.registers.contains(register) => Place::Register(register),
            _ => Place::Nowhere,
        };
        places.push(place);
    }
    places
}

/// By register: its new name, so that the written ones come first where the model pays in order.
fn renaming(vars: &Variables, written: Registers) -> Vec<Register> {
    let mut names: Vec<Register> = Registers::all(vars.target.register_count())
        .iter()
        .collect();
    for &alike in &vars.paid_in_order {
        let written_first = (alike & written).iter().chain((alike - written).iter());
        for (old, new) in written_first.zip(alike.iter()) {
            names[old] = new;
        }
    }
    names
}

/// The vector of a checked allocation. It solves the model at no more than the allocation's cost,
/// unless the shape is [exclusive](super::shape::Shape::exclusive), which forbids some allocations.
pub(crate) fn encode(vars: &Variables, model: &Model, allocation: &Allocation) -> Vec<f64> {
    let (stays, written) = follow(vars, allocation);
    let (places, names) = (places(vars, &stays), renaming(vars, written));
    let mut vector = vec![0.0; model.columns.len()];
    let mut set = |variable: Variable, on: bool| vector[model.position(variable)] = on.into();

    for ((state, stay), &place) in vars.states.iter().zip(&stays).zip(&places) {
        for &(class, x) in &state.held {
            let class = vars.shape.classes[class];
            set(
                x,
                matches!(place, Place::Register(r) if class.contains(names[r])),
            );
        }
        if let Some(w) = state.parked {
            set(w, place == Place::Parked);
        }
        let has_own_slot =
            state.start == Start::Join || state.stored != vars.states[stay.before].stored;
        if let (Stored::If(m), true) = (state.stored, has_own_slot) {
            set(m, stay.stored);
        }
    }
    // A result's m is its f, so this comes second.
    for (&(at, operand), &f) in &vars.folds {
        set(
            f,
            allocation.steps[at].operands[operand] == Location::Memory,
        );
    }
    let frame = frame_depth(vars, allocation);
    (vars.outside.iter().enumerate()).for_each(|(depth, &outside)| set(outside, frame <= depth));
    let written: Registers = written.iter().map(|register| names[register]).collect();
    for Saves {
        optional, saved, ..
    } in &vars.saves
    {
        for (earlier, &saved) in saved.iter().enumerate() {
            set(saved, (written & *optional).len() > earlier);
        }
    }
    for Pairs {
        padding,
        begun,
        odd,
    } in &vars.pairs
    {
        let saved = (written | vars.function.always_written()) & vars.target.callee_saved;
        let count = (saved & padding.registers).len() + padding.others;
        set(*odd, count % 2 == 1);
        (begun.iter().enumerate()).for_each(|(earlier, &pair)| set(pair, count > 2 * earlier));
    }
    raise_charges(vars, model, &mut vector);
    charge_hidden_copies(vars, model, &places, &mut vector);
    // A hidden copy keeps a jump.
    raise_charges(vars, model, &mut vector);
    vector
}

/// Each charge depends only on those before it.
fn raise_charges(vars: &Variables, model: &Model, vector: &mut [f64]) {
    for (due, excesses) in &vars.charges {
        let (column, excesses) = (model.position(*due), excesses.iter());
        let excesses = excesses.map(|excess| model.evaluate(excess, vector));
        vector[column] = excesses.fold(vector[column], f64::max);
    }
}

/// No row makes a copy inside a class due, but cuts may.
fn charge_hidden_copies(vars: &Variables, model: &Model, places: &[Place], vector: &mut [f64]) {
    let charges: FxHashSet<Variable> = vars.charges.iter().map(|(due, _)| *due).collect();
    for link in &vars.links {
        let moves =
            matches!(places[link.to], Place::Register(_)) && places[link.from] != places[link.to];
        if moves && model.evaluate(&link.paid, vector) == 0.0 {
            let terms = (&link.paid).linear_coefficients().map(|(due, _)| due);
            let columns = terms.filter(|due| charges.contains(due));
            let price = |&column: &usize| (model.columns[column].cost as u64, column);
            if let Some(column) = columns.map(|due| model.position(due)).min_by_key(price) {
                vector[column] = 1.0;
            }
        }
    }
}
