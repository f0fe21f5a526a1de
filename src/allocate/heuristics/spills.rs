//! Which values are spilled where, and what a spilled value needs at each of its operands.

use crate::allocate::cost::CostModel;
use crate::allocate::{Function, Instruction, Location, Operand, Origin, Value};
use crate::core::Cost;
use rustc_hash::{FxHashMap, FxHashSet};

/// Where a value that is spilled in part is. Every write also goes to its slot.
#[derive(Default)]
pub(super) struct Region {
    /// The instructions at which it is in memory.
    pub inside: FxHashSet<usize>,
    /// The instructions before which it returns to its register.
    pub reloads: Vec<usize>,
    /// The instructions after which it is needed in its register.
    pub held_after: FxHashSet<usize>,
}

pub(super) struct Spills {
    /// By value.
    pub everywhere: Vec<bool>,
    pub regions: FxHashMap<Value, Region>,
    reloads: FxHashMap<usize, Vec<Value>>,
}

impl Spills {
    pub fn new(function: &Function) -> Self {
        Self {
            everywhere: vec![false; function.values.len()],
            regions: FxHashMap::default(),
            reloads: FxHashMap::default(),
        }
    }

    /// Spills a value in a region, or else everywhere.
    pub fn add(&mut self, value: Value, region: Option<Region>) {
        let Some(region) = region else {
            self.everywhere[value] = true;
            self.regions.remove(&value);
            return;
        };
        for &at in &region.reloads {
            self.reloads.entry(at).or_default().push(value);
        }
        self.regions.insert(value, region);
    }

    pub fn covers_in_part(&self, value: Value, at: usize) -> bool {
        self.regions
            .get(&value)
            .is_some_and(|region| region.inside.contains(&at))
    }

    /// Whether a value that is live after an instruction is in its register there.
    pub fn is_held_after(&self, value: Value, at: usize) -> bool {
        !self.everywhere[value]
            && self
                .regions
                .get(&value)
                .is_none_or(|region| region.held_after.contains(&at))
    }

    /// The values whose regions end before an instruction, even if spilled everywhere since.
    pub fn reloads(&self, at: usize) -> &[Value] {
        self.reloads.get(&at).map_or(&[], Vec::as_slice)
    }
}

fn are_twins(a: &Operand, b: &Operand) -> bool {
    a.value == b.value && a.role.reads() == b.role.reads()
}

/// An earlier operand that reads the same value, and so shares this one's place.
pub(super) fn twin(instruction: &Instruction, position: usize) -> Option<usize> {
    let operands = &instruction.operands;
    operands[..position]
        .iter()
        .position(|other| are_twins(other, &operands[position]))
}

/// Whether an operand of a spilled value is left out, with its instruction.
pub(super) fn is_omitted(function: &Function, operand: &Operand) -> bool {
    operand.role.writes() && function.values[operand.value].origin != Origin::Computed
}

/// Whether an operand of a spilled value can work on its slot, if no other operand does.
pub(super) fn can_fold(function: &Function, instruction: &Instruction, position: usize) -> bool {
    let operand = &instruction.operands[position];
    let twins = instruction
        .operands
        .iter()
        .filter(|other| are_twins(other, operand));
    operand.foldable
        && function.values[operand.value].origin != Origin::Constant
        && !is_omitted(function, operand)
        && twins.count() == 1
}

/// Where an operand of a spilled value is, if it can do without a register.
pub(super) fn without_register(
    function: &Function,
    instruction: &Instruction,
    position: usize,
    may_fold: bool,
) -> Option<Location> {
    if is_omitted(function, &instruction.operands[position]) {
        return Some(Location::Omitted);
    }
    (may_fold && can_fold(function, instruction, position)).then_some(Location::Memory)
}

/// What it costs at one operand that its value is spilled.
pub(super) fn cost(function: &Function, costs: &CostModel, at: usize, position: usize) -> Cost {
    let instruction = &function.instructions[at];
    let Operand {
        value,
        role,
        allowed,
        ..
    } = instruction.operands[position];
    let mut through_register = 0;
    if role.reads() && twin(instruction, position).is_none() {
        through_register += costs.fetch(at, value, allowed);
    }
    if role.writes() {
        through_register += costs.spill(at, value);
    }
    match can_fold(function, instruction, position) {
        // Only one operand is folded, so a dearer fold would be no lower bound for the others.
        true => through_register.min(costs.fold(at, position)),
        false => through_register,
    }
}
