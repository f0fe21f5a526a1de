//! Which spilled values share a stack slot.
//!
//! The model gives each value its own. Two values that are held alike can have the same one if it
//! is never needed for both at once.

use super::lower::Lowered;
use crate::allocate::{
    Allocation, Function, Instruction, LiveSet, Liveness, Location, Move, Operand, Origin,
    Registers, Role, Step, Value,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// Disjoint ranges of points, by their starts. Point 2i is before the moves of instruction i, and
/// point 2i + 1 is those moves and the instruction.
#[derive(Clone, Default)]
struct Points(BTreeMap<usize, usize>);

impl Points {
    fn meets(&self, range: Range<usize>) -> bool {
        let last = self.0.range(..range.end).next_back();
        last.is_some_and(|(_, &end)| end > range.start)
    }

    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|(&start, &end)| start..end)
    }
}

pub(super) struct Slots {
    /// By slot: its values.
    pub members: Vec<Vec<Value>>,
    /// For each spilled value its slot, and the points at which that is needed.
    of_value: FxHashMap<Value, (usize, Points)>,
}

/// What one step does to slots, as an instruction whose operands stand for them.
fn accesses(function: &Function, instruction: &Instruction, step: &Step) -> Instruction {
    let stores = step.moves.iter().filter(|m| matches!(m, Move::Store(..)));
    let loads = step.moves.iter().filter(|m| matches!(m, Move::Load(..)));
    let placed = instruction.operands.iter().zip(&step.operands);
    let folds = placed.filter(|pair| *pair.1 == Location::Memory);
    let in_order = (stores.map(|store| (store.value(), Role::Def)))
        .chain(loads.map(|load| (load.value(), Role::Use)))
        .chain(folds.map(|(operand, _)| (operand.value, operand.role)));
    let mut operands: Vec<Operand> = Vec::new();
    // A slot's first access tells whether its old contents matter.
    for (value, role) in in_order {
        if function.values[value].origin == Origin::Computed
            && operands.iter().all(|first| first.value != value)
        {
            operands.push(Operand::new(value, role, Registers::EMPTY));
        }
    }
    Instruction {
        operands,
        ..Instruction::default()
    }
}

/// For each spilled value, the points at which its slot is needed.
fn needs(function: &Function, allocation: &Allocation) -> BTreeMap<Value, Points> {
    let steps = function.instructions.iter().zip(&allocation.steps);
    let slots = Function {
        values: function.values.clone(),
        blocks: function.blocks.clone(),
        instructions: steps.map(|(i, step)| accesses(function, i, step)).collect(),
        ..Function::default()
    };
    let (liveness, mut live) = (Liveness::new(&slots), LiveSet::new(&slots));
    let mut needs = BTreeMap::<Value, Points>::new();
    let mut add = |value, start, end| needs.entry(value).or_default().0.insert(start, end);
    for (index, block) in slots.blocks.iter().enumerate() {
        liveness.live_out(&slots, index, &mut live);
        let mut ends: FxHashMap<Value, usize> = (live.members().iter())
            .map(|&value| (value, 2 * block.instructions.end))
            .collect();
        for at in block.positions().rev() {
            for operand in &slots.instructions[at].operands {
                let end = *ends.entry(operand.value).or_insert(2 * at + 2);
                if !operand.role.reads() {
                    ends.remove(&operand.value);
                    add(operand.value, 2 * at + 1, end);
                }
            }
        }
        for (value, end) in ends {
            add(value, 2 * block.instructions.start, end);
        }
    }
    needs
}

impl Slots {
    pub fn new(lowered: &Lowered, allocation: &Allocation) -> Self {
        let kind = |value| {
            let width = lowered.width(value);
            (width.resting, lowered.facts.classes[width.class].bytes)
        };
        // After `longjmp` the function reads slots along a path that it does not show.
        let may_share = !lowered.facts.returns_twice;
        let (mut members, mut of_value) = (Vec::<Vec<Value>>::new(), FxHashMap::default());
        let mut taken: Vec<Points> = Vec::new();
        for (value, points) in needs(&lowered.function, allocation) {
            let is_free = |&slot: &usize| {
                may_share
                    && kind(members[slot][0]) == kind(value)
                    && !points.ranges().any(|range| taken[slot].meets(range))
            };
            let slot = (0..members.len()).find(is_free).unwrap_or(members.len());
            if slot == members.len() {
                members.push(Vec::new());
                taken.push(Points::default());
            }
            members[slot].push(value);
            taken[slot].0.extend(&points.0);
            of_value.insert(value, (slot, points));
        }
        Self { members, of_value }
    }

    /// The slot of a computed value that is spilled.
    pub fn of(&self, value: Value) -> usize {
        self.of_value[&value].0
    }

    /// The slot that has a value before the moves of an instruction, and is read later.
    pub fn holding(&self, value: Value, at: usize) -> Option<usize> {
        let (slot, points) = self.of_value.get(&value)?;
        points.meets(2 * at..2 * at + 1).then_some(*slot)
    }
}
