//! What the rest of an allocation relies on at each point: values in registers, and in slots.

use crate::allocate::{
    Allocation, Block, Equalities, Function, Instruction, Location, Move, Register, Step, Value,
};
use rustc_hash::FxHashSet;

/// The places that are read later without being written first.
#[derive(Clone, Default)]
pub(super) struct Needs {
    pub registers: Vec<(Value, Register)>,
    pub slots: FxHashSet<Value>,
}

impl Needs {
    fn add(&mut self, value: Value, register: Register) {
        if !self.registers.contains(&(value, register)) {
            self.registers.push((value, register));
        }
    }

    fn count(&self) -> usize {
        self.registers.len() + self.slots.len()
    }

    fn undo_instruction(&mut self, instruction: &Instruction, step: &Step) {
        for result in instruction.writes() {
            self.registers.retain(|held| held.0 != result.value);
            self.slots.remove(&result.value);
        }
        let placed = instruction.operands.iter().zip(&step.operands);
        for (operand, location) in placed.filter(|pair| pair.0.role.reads()) {
            match location.register() {
                Some(register) => self.add(operand.value, register),
                None => drop(self.slots.insert(operand.value)),
            }
        }
    }

    fn undo_moves(&mut self, moves: &[Move]) {
        let arrives =
            |value| (moves.iter()).any(|m| m.value() == value && m.destination().is_some());
        self.registers.retain(|held| !arrives(held.0));
        let loads = moves.iter().filter(|shift| matches!(shift, Move::Load(..)));
        self.slots.extend(loads.map(|shift| shift.value()));
        for &shift in moves {
            if let Move::Store(value, _) = shift {
                self.slots.remove(&value);
            }
            if let Some(from) = shift.source() {
                self.add(shift.value(), from);
            }
        }
    }
}

/// A checked allocation, with its needs.
pub(super) struct Fixed<'a> {
    pub function: &'a Function,
    pub allocation: Allocation,
    pub predecessors: Vec<Vec<usize>>,
    pub equalities: Equalities,
    /// By block: the needs at its start.
    starts: Vec<Needs>,
}

impl<'a> Fixed<'a> {
    pub fn new(function: &'a Function, allocation: Allocation) -> Self {
        let mut fixed = Self {
            function,
            allocation,
            predecessors: function.predecessors(),
            equalities: Equalities::new(function),
            starts: vec![Needs::default(); function.blocks.len()],
        };
        let mut is_pending = vec![true; function.blocks.len()];
        let order = function.reverse_postorder();
        while is_pending.contains(&true) {
            for &block in order.iter().rev() {
                if !std::mem::take(&mut is_pending[block]) {
                    continue;
                }
                let needs = fixed.before_moves(block, function.blocks[block].instructions.start);
                if needs.count() > fixed.starts[block].count() {
                    fixed.starts[block] = needs;
                    (fixed.predecessors[block].iter()).for_each(|&from| is_pending[from] = true);
                }
            }
        }
        fixed
    }

    /// The needs between the instruction at a position of this block and the moves before it.
    pub fn after_moves(&self, block: usize, at: usize) -> Needs {
        let (function, steps) = (self.function, &self.allocation.steps);
        let mut needs = Needs::default();
        for &next in &function.blocks[block].successors {
            let start = &self.starts[next];
            (start.registers.iter()).for_each(|&(value, register)| needs.add(value, register));
            needs.slots.extend(&start.slots);
        }
        for later in (at + 1..function.blocks[block].instructions.end).rev() {
            needs.undo_instruction(&function.instructions[later], &steps[later]);
            needs.undo_moves(&steps[later].moves);
        }
        needs.undo_instruction(&function.instructions[at], &steps[at]);
        needs
    }

    /// The needs before those moves.
    pub fn before_moves(&self, block: usize, at: usize) -> Needs {
        let mut needs = self.after_moves(block, at);
        needs.undo_moves(&self.allocation.steps[at].moves);
        needs
    }

    /// Each value that shares its register, with the one that it can be a copy of: one that is not
    /// pinned, and if possible one whose slot is needed.
    pub fn sharers(&self, needs: &Needs) -> Vec<[(Value, Register); 2]> {
        let rank = |held: &&(Value, Register)| {
            (
                self.function.values[held.0].pinned,
                !needs.slots.contains(&held.0),
            )
        };
        let source = |held: &(Value, Register)| {
            let beside = needs.registers.iter().filter(|other| other.1 == held.1);
            let first = beside.min_by_key(rank).filter(|&first| first != held)?;
            Some([*held, *first])
        };
        needs.registers.iter().filter_map(source).collect()
    }

    /// Tells of a block and a position in it whether a live value's slot is up to date before the
    /// moves there, whatever becomes of the steps that are open.
    pub fn stays_stored(
        &self,
        value: Value,
        is_open: impl Fn(usize) -> bool,
    ) -> impl Fn(usize, usize) -> bool {
        let (function, steps) = (self.function, &self.allocation.steps);
        // Whether an instruction with its moves leaves the slot up to date, if it changes that.
        let effect = move |at: usize| {
            let mut placed = function.instructions[at]
                .operands
                .iter()
                .zip(&steps[at].operands);
            let is_store =
                |shift: &Move| matches!(*shift, Move::Store(stored, _) if stored == value);
            match placed.find(|pair| pair.0.value == value && pair.0.role.writes()) {
                Some((_, &location)) => Some(location == Location::Memory && !is_open(at)),
                None => (steps[at].moves.iter().any(is_store) && !is_open(at)).then_some(true),
            }
        };
        let last = |block: &Block| block.positions().rev().find_map(&effect);
        let ends: Vec<Option<bool>> = function.blocks.iter().map(last).collect();
        let mut pending: Vec<usize> = (0..ends.len())
            .filter(|&b| ends[b] == Some(false))
            .collect();
        let mut starts_stale = vec![false; ends.len()];
        while let Some(block) = pending.pop() {
            for &next in &function.blocks[block].successors {
                if !std::mem::replace(&mut starts_stale[next], true) && ends[next].is_none() {
                    pending.push(next);
                }
            }
        }
        move |block, at| {
            let earlier = function.blocks[block].instructions.start..at;
            earlier
                .rev()
                .find_map(&effect)
                .unwrap_or(!starts_stale[block])
        }
    }
}
