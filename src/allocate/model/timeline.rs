//! What an allocation has in its registers and slots, from one moment to the next.

use super::variables::Variables;
use crate::allocate::ir::equalities::Equal;
use crate::allocate::{
    Allocation, Equalities, Function, Liveness, Location, Move, Origin, Register, Registers, Role,
    Value,
};
use smallvec::SmallVec;

/// The equal values in one register, sorted.
type Holders = SmallVec<[Value; 2]>;

/// What holds on every path into a block.
#[derive(Clone, PartialEq)]
struct Entry {
    /// By register.
    holders: Vec<Holders>,
    /// For each value that is live into the block, whether its slot is up to date.
    stored: Vec<bool>,
}

impl Entry {
    fn meet(mut self, other: &Self) -> Self {
        for (ours, theirs) in self.holders.iter_mut().zip(&other.holders) {
            ours.retain(|value| theirs.contains(value));
        }
        for (ours, theirs) in self.stored.iter_mut().zip(&other.stored) {
            *ours &= theirs;
        }
        self
    }
}

/// Replays a checked allocation, one block at a time.
pub(super) struct Timeline<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    equalities: &'a Equalities,
    allocation: &'a Allocation,
    /// By block.
    entries: Vec<Option<Entry>>,
    /// By register.
    holders: Vec<Holders>,
    /// By value: the register that it last entered, which it may have lost since.
    entered: Vec<Option<Register>>,
    /// By value.
    stored: Vec<bool>,
    /// The registers that the allocation writes.
    pub written: Registers,
}

impl<'a> Timeline<'a> {
    pub fn new(vars: &'a Variables, allocation: &'a Allocation) -> Self {
        let function = vars.function;
        let mut timeline = Self {
            function,
            liveness: &vars.liveness,
            equalities: &vars.equalities,
            allocation,
            entries: vec![None; function.blocks.len()],
            holders: vec![Holders::new(); vars.target.register_count()],
            entered: vec![None; function.values.len()],
            stored: vec![false; function.values.len()],
            written: Registers::EMPTY,
        };
        timeline.entries[0] = Some(timeline.entry_into(0));
        let order = function.reverse_postorder();
        while timeline.narrow_entries(&order) {}
        timeline
    }

    fn entry_into(&self, block: usize) -> Entry {
        let live = self.liveness.live_in(block).iter();
        Entry {
            holders: self.holders.clone(),
            stored: live.map(|&value| self.stored[value]).collect(),
        }
    }

    /// Runs each block once. Returns whether any entry changed.
    fn narrow_entries(&mut self, order: &[usize]) -> bool {
        let mut changed = false;
        for &index in order {
            let block = &self.function.blocks[index];
            self.enter(index);
            for at in block.positions() {
                self.run_moves(at);
                self.run_instruction(at);
            }
            for &next in &block.successors {
                let known = self.entries[next].iter();
                let met = Some(known.fold(self.entry_into(next), Entry::meet));
                changed |= self.entries[next] != met;
                self.entries[next] = met;
            }
        }
        changed
    }

    /// Goes to the start of a block.
    pub fn enter(&mut self, block: usize) {
        let entry = self.entries[block].as_ref();
        let entry = entry.expect("a predecessor comes first in reverse postorder");
        self.holders.clone_from(&entry.holders);
        for (register, holders) in self.holders.iter().enumerate() {
            for &value in holders {
                self.entered[value] = Some(Register::new(register));
            }
        }
        for (&value, &stored) in self.liveness.live_in(block).iter().zip(&entry.stored) {
            self.stored[value] = stored;
        }
    }

    /// Makes the moves before an instruction, and clears the registers of its early results and duplicates.
    pub fn run_moves(&mut self, at: usize) {
        let step = &self.allocation.steps[at];
        for &shift in &step.moves {
            match shift {
                Move::Store(value, _) => self.stored[value] = true,
                _ => self.put(
                    shift.value(),
                    shift.destination(),
                    &self.equalities[at].reading,
                ),
            }
        }
        let operands = self.function.instructions[at].operands.iter();
        for (operand, location) in operands.zip(&step.operands) {
            let early = location
                .register()
                .filter(|_| operand.role == Role::EarlyDef);
            if let Some(register) = early.or(location.duplicate()) {
                self.holders[register].clear();
                self.written.insert(register);
            }
        }
    }

    /// Destroys an instruction's clobbers, and writes its results.
    pub fn run_instruction(&mut self, at: usize) {
        let instruction = &self.function.instructions[at];
        for register in instruction.clobbers.iter() {
            self.holders[register].clear();
        }
        let operands = instruction.operands.iter();
        let placed = operands.zip(&self.allocation.steps[at].operands);
        let source = self.function.pinned_copy(instruction);
        let shared = source.filter(|&(register, value)| self.register(value) == Some(register));
        for (operand, &location) in placed.filter(|(operand, _)| operand.role.writes()) {
            match shared.filter(|_| self.function.values[operand.value].pinned) {
                Some((register, value)) => {
                    self.holders[register].retain(|held| *held == value);
                    self.written.insert(register);
                }
                None => self.put(
                    operand.value,
                    location.register(),
                    &self.equalities[at].writing,
                ),
            }
            self.stored[operand.value] = location == Location::Memory
                || self.function.values[operand.value].origin == Origin::Argument;
        }
    }

    fn put(&mut self, value: Value, register: Option<Register>, equal: &Equal) {
        if let Some(left) = self.register(value) {
            self.holders[left].retain(|held| *held != value);
        }
        if let Some(register) = register {
            self.holders[register].retain(|held| equal.holds(*held, value));
            self.holders[register].push(value);
            self.holders[register].sort_unstable();
            self.written = self.written | Registers::only(register);
        }
        self.entered[value] = register;
    }

    /// The register that holds a value now.
    pub fn register(&self, value: Value) -> Option<Register> {
        self.entered[value].filter(|&register| self.holders[register].contains(&value))
    }

    /// Whether a live value's slot is up to date now.
    pub fn is_stored(&self, value: Value) -> bool {
        self.stored[value]
    }
}
