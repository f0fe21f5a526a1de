//! The network: each value is a commodity that flows through its states, instruction by instruction.
//!
//! A state is a register with a stale slot (*dirty*), a register with a valid one (*clean*), or
//! memory, which also stands for a value that is not live. An instruction has three layers of
//! states, before its moves, as it reads and after it, with two hubs for the moves between the first two.

use super::segment::{ENTRY, Segment, Visit, connect, segments};
use crate::allocate::cost::CostModel;
use crate::allocate::heuristics::spills;
use crate::allocate::ir::surroundings::{Phases, Surroundings};
use crate::allocate::{
    Allocation, Function, Location, Move, Operand, Origin, Register, Registers, Role, Target, Task,
    Value,
};
use crate::core::Cost;
use itertools::Itertools;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(super) enum Action {
    None,
    Store(Register),
    /// From a register into a hub.
    Leave(Register),
    /// From a hub into a register: a copy after `Leave`, and otherwise a fetch.
    Enter(Register),
    /// Through the instruction, from where the value is read and to where it is written.
    Cross(Phases<Option<Location>>),
}

#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub from: usize,
    pub to: usize,
    pub cost: Cost,
    pub action: Action,
    /// The registers that it takes.
    pub holds: Phases<Registers>,
}

impl Arc {
    pub fn folds(&self) -> bool {
        matches!(self.action, Action::Cross(places) if places.in_order().contains(&Some(Location::Memory)))
    }
}

pub(super) struct Network<'a> {
    pub function: &'a Function,
    pub target: &'a Target,
    pub costs: CostModel<'a>,
    pub around: Vec<Surroundings>,
    /// Sorted by value.
    pub segments: Vec<Segment>,
    /// By boundary: the segments' ends that meet there, and so must be in one state.
    pub boundaries: Vec<Vec<(usize, usize)>>,
    /// The registers that cost a save if any value takes them.
    pub dear: Registers,
}

impl<'a> Network<'a> {
    pub fn new(task: &Task<'a>) -> Self {
        let (function, target) = (task.function, task.target);
        let around = Surroundings::of_function(function);
        let mut segments = segments(function, &around);
        Self {
            function,
            target,
            around,
            boundaries: connect(function, &mut segments),
            segments,
            dear: target.callee_saved - function.always_written(),
            costs: CostModel::new(function, target),
        }
    }

    /// A dirty register's state is its own index.
    pub fn clean(&self, register: Register) -> usize {
        self.target.register_count() + register.index()
    }

    pub fn memory(&self) -> usize {
        2 * self.target.register_count()
    }

    pub fn states(&self) -> usize {
        self.memory() + 1
    }

    /// The first vertex of the layer as the instruction reads. The hubs come just before it.
    fn reading(&self) -> usize {
        self.states() + 2
    }

    /// The first vertex of the layer after the instruction.
    pub fn after(&self) -> usize {
        self.reading() + self.states()
    }

    pub fn frequency(&self, segment: &Segment) -> Cost {
        self.function.blocks[segment.block].frequency
    }

    /// The lowest frequency among the blocks that meet at a boundary.
    pub fn boundary_frequency(&self, boundary: usize) -> Cost {
        let ends = self.boundaries[boundary].iter();
        ends.map(|end| self.frequency(&self.segments[end.0]))
            .min()
            .unwrap_or(1)
    }

    /// The instruction next to a boundary in the first of its blocks with that frequency.
    pub fn boundary_instruction(&self, boundary: usize) -> usize {
        let ends = self.boundaries[boundary].iter();
        let rarest = ends.min_by_key(|&&(segment, _)| self.frequency(&self.segments[segment]));
        let &(segment, end) = rarest.expect("a boundary has an end");
        let positions = self.function.blocks[self.segments[segment].block].positions();
        if end == ENTRY {
            positions.start
        } else {
            positions.end - 1
        }
    }

    /// What the first value in a dear register pays.
    pub fn save_cost(&self, register: Register) -> Cost {
        self.costs
            .save(Registers::only(register), self.costs.innermost())
    }

    /// The arcs of one point, each after all that lead to it.
    pub fn arcs(&self, segment: &Segment, point: Visit, visit: &mut impl FnMut(Arc)) {
        let declaration = &self.function.values[segment.value];
        let (costs, at, value) = (&self.costs, point.at, segment.value);
        let (memory, reading, after) = (self.memory(), self.reading(), self.after());
        let class = if point.live_before {
            declaration.class
        } else {
            Registers::EMPTY
        };
        let dirty = if declaration.origin == Origin::Computed {
            class
        } else {
            Registers::EMPTY
        };
        let may_move = point.live_before && !self.function.instructions[point.at].glued;
        let mut add = |from, to, cost, action| {
            visit(Arc {
                from,
                to,
                cost,
                action,
                holds: Phases::default(),
            })
        };
        for register in dirty.iter().filter(|_| may_move) {
            add(
                register.index(),
                self.clean(register),
                costs.store(at, value),
                Action::Store(register),
            );
        }
        class
            .iter()
            .for_each(|register| add(self.clean(register), memory, 0, Action::None));
        add(memory, reading + memory, 0, Action::None);
        if may_move {
            add(
                memory,
                reading - 1,
                costs.fetch(at, value, class),
                Action::None,
            );
        }
        for (registers, first, hub) in [
            (dirty, 0, reading - 2),
            (class, self.clean(Register::new(0)), reading - 1),
        ] {
            let states = registers
                .iter()
                .map(|register| (register, first + register.index()));
            states
                .clone()
                .for_each(|(_, state)| add(state, reading + state, 0, Action::None));
            if may_move {
                for (r, state) in states.clone() {
                    let copy = costs.copy(at, value, Registers::only(r), class);
                    add(state, hub, copy, Action::Leave(r));
                }
                states.for_each(|(r, state)| add(hub, reading + state, 0, Action::Enter(r)));
            }
        }
        self.crossings(segment, point, [dirty, class], visit);
        if point.at + 1 == self.function.blocks[segment.block].instructions.end {
            // A successor that another path enters with a stale slot cannot use this one.
            for r in dirty.iter() {
                visit(Arc {
                    from: after + self.clean(r),
                    to: after + r.index(),
                    cost: 0,
                    action: Action::None,
                    holds: Phases::default(),
                });
            }
        }
    }

    /// What an operand pays in a place, with the copy to or from a pinned value.
    fn operand_cost(&self, at: usize, position: usize, location: Location) -> Cost {
        let instruction = &self.function.instructions[at];
        let is_elsewhere = |other: &Operand| {
            self.function.values[other.value].pinned
                && location
                    .register()
                    .is_some_and(|r| !other.allowed.contains(r))
        };
        let copy = match instruction.is_copy && instruction.operands.iter().any(is_elsewhere) {
            true => self.costs.kept_copy(at),
            false => 0,
        };
        copy + self.costs.operand(at, position, location)
    }

    /// The arcs through the instruction itself, from the `[dirty, clean]` registers and from memory.
    fn crossings(
        &self,
        segment: &Segment,
        point: Visit,
        [dirty, clean]: [Registers; 2],
        visit: &mut impl FnMut(Arc),
    ) {
        let (function, at) = (self.function, point.at);
        let (instruction, busy) = (&function.instructions[at], self.around[at].busy);
        let own: SmallVec<[usize; 2]> = instruction
            .operands
            .iter()
            .positions(|o| o.value == segment.value)
            .collect();
        let own = own
            .iter()
            .map(|&position| (position, &instruction.operands[position]));
        let (reads, write) = (
            own.clone().filter(|o| o.1.role.reads()),
            own.clone().find(|o| o.1.role.writes()),
        );
        let readable = reads
            .clone()
            .fold(clean - busy.reading, |set, o| set & o.1.allowed);
        let is_read = reads.clone().next().is_some();
        let memory = self.memory();
        let from_memory = reads
            .clone()
            .all(|(position, _)| spills::can_fold(function, instruction, position))
            .then_some((memory, None));
        let from_dirty = (dirty & readable).iter().map(|r| (r.index(), Some(r)));
        let from_clean = readable.iter().map(|r| (self.clean(r), Some(r)));
        for (state, register) in from_dirty.chain(from_clean).chain(from_memory) {
            let (place, held): (_, Registers) = (
                register.map_or(Location::Memory, Location::Register),
                register.into_iter().collect(),
            );
            let only_read = Phases {
                reading: held,
                writing: Registers::EMPTY,
            };
            let input = is_read.then_some(place);
            let read_cost: Cost = reads
                .clone()
                .map(|(position, _)| self.operand_cost(at, position, place))
                .sum();
            let mut add = |next: usize, output, write_cost: Cost, holds| {
                let to = self.after() + if point.live_after { next } else { memory };
                let (cost, action) = (
                    read_cost + write_cost,
                    Action::Cross(Phases {
                        reading: input,
                        writing: output,
                    }),
                );
                visit(Arc {
                    from: self.reading() + state,
                    to,
                    cost,
                    action,
                    holds,
                });
            };
            match write {
                None => {
                    if point.live_after
                        && register
                            .is_some_and(|r| !(instruction.clobbers | busy.writing).contains(r))
                    {
                        add(state, None, 0, Phases::both(held));
                    }
                    let is_stale = register.is_some_and(|r| r.index() == state);
                    if register.is_none() || !point.live_after || (is_read && !is_stale) {
                        add(memory, None, 0, only_read);
                    }
                }
                Some((_, operand)) if operand.role == Role::Tied => {
                    if (held & busy.writing).is_empty() {
                        add(
                            register.map_or(memory, Register::index),
                            input,
                            0,
                            Phases::both(held),
                        );
                    }
                }
                Some((position, operand)) => {
                    let is_early = operand.role == Role::EarlyDef;
                    let barred = if is_early {
                        busy.reading | busy.writing | held
                    } else {
                        busy.writing
                    };
                    for r in (operand.allowed - barred).iter() {
                        let is_computed = function.values[segment.value].origin == Origin::Computed;
                        let (output, taken) = (Location::Register(r), Registers::only(r));
                        let holds = Phases {
                            reading: if is_early { held | taken } else { held },
                            writing: taken,
                        };
                        add(
                            if is_computed {
                                r.index()
                            } else {
                                self.clean(r)
                            },
                            Some(output),
                            self.operand_cost(at, position, output),
                            holds,
                        );
                    }
                    let may_fold = input != Some(Location::Memory);
                    if let Some(output) =
                        spills::without_register(function, instruction, position, may_fold)
                    {
                        add(
                            memory,
                            Some(output),
                            self.operand_cost(at, position, output),
                            only_read,
                        );
                    }
                }
            }
        }
    }

    /// An allocation in which only the pinned operands have their places.
    pub fn blank(&self) -> Allocation {
        let mut allocation = Allocation::blank(self.function);
        for (step, instruction) in allocation.steps.iter_mut().zip(&self.function.instructions) {
            let pinned = |o: &Operand| {
                o.allowed
                    .first()
                    .filter(|_| self.function.values[o.value].pinned)
            };
            let places = instruction.operands.iter().map(pinned);
            step.operands = places
                .map(|register| register.map_or(Location::Omitted, Location::Register))
                .collect();
        }
        allocation
    }

    /// Adds the moves and the locations of one value's path, whose arcs come in order.
    pub fn apply(&self, value: Value, path: &[(usize, Arc)], allocation: &mut Allocation) {
        let mut left = None;
        for &(at, arc) in path {
            let step = &mut allocation.steps[at];
            match arc.action {
                Action::None => {}
                Action::Store(register) => step.moves.push(Move::Store(value, register)),
                Action::Leave(register) => left = Some(register),
                Action::Enter(to) => match left.take() {
                    Some(from) => step
                        .moves
                        .extend((from != to).then_some(Move::Copy(value, from, to))),
                    None => step.moves.push(Move::fetch(self.function, value, to)),
                },
                Action::Cross(places) => {
                    let operands = self.function.instructions[at]
                        .operands
                        .iter()
                        .zip(&mut step.operands);
                    for (operand, location) in operands.filter(|pair| pair.0.value == value) {
                        let place = if operand.role.writes() {
                            places.writing
                        } else {
                            places.reading
                        };
                        *location = place.unwrap_or(*location);
                    }
                }
            }
        }
    }
}
