//! What is live around each instruction, in the form that allocators ask for.

use super::{Function, LiveSet, Liveness, Operand, Registers, Role, Value};

/// What liveness and the pinned values mean for one instruction.
pub(super) struct Surroundings {
    /// The values that are live into it, but for pinned ones; and whether each outlives it unchanged.
    pub live: Vec<(Value, bool)>,
    /// The registers that pinned values hold as it reads, and as it writes.
    pub busy: [Registers; 2],
    /// Whether the source of a copy is still live after it.
    pub source_survives: bool,
}

impl Surroundings {
    /// Of each instruction of a function, in order.
    pub fn of_function(function: &Function) -> Vec<Self> {
        Self::from_liveness(function, &Liveness::new(function))
    }

    /// The same, for a caller that has the liveness already.
    pub fn from_liveness(function: &Function, liveness: &Liveness) -> Vec<Self> {
        let mut live = LiveSet::new(function);
        let of_block = |block| {
            liveness.live_out(function, block, &mut live);
            Self::of_block(function, block, &mut live)
        };
        (0..function.blocks.len()).flat_map(of_block).collect()
    }

    /// Of each instruction of a block, in order. `live` starts as what is live out of it.
    fn of_block(function: &Function, block: usize, live: &mut LiveSet) -> Vec<Self> {
        let pinned = |value: Value| {
            let declaration = &function.values[value];
            if declaration.pinned {
                declaration.class
            } else {
                Registers::EMPTY
            }
        };
        let busy = |live: &LiveSet, written: &mut dyn Iterator<Item = &Operand>| {
            let values = live
                .members()
                .iter()
                .copied()
                .chain(written.map(|operand| operand.value));
            values.fold(Registers::EMPTY, |busy, value| busy | pinned(value))
        };
        let mut all = Vec::new();
        for instruction in function.instructions[function.blocks[block].positions()]
            .iter()
            .rev()
        {
            let writing = busy(live, &mut instruction.writes());
            instruction
                .writes()
                .for_each(|operand| live.remove(operand.value));
            let source_survives =
                instruction.is_copy && live.contains(instruction.operands[1].value);
            // Values that are added now come last, and end here.
            let survivors = live.members().len();
            instruction
                .reads()
                .for_each(|operand| live.insert(operand.value));
            let members = live
                .members()
                .iter()
                .enumerate()
                .filter(|pair| pinned(*pair.1).is_empty());
            let mut early = instruction
                .operands
                .iter()
                .filter(|operand| operand.role == Role::EarlyDef);
            all.push(Self {
                live: members
                    .map(|(index, &value)| (value, index < survivors))
                    .collect(),
                busy: [busy(live, &mut early), writing],
                source_survives,
            });
        }
        all.reverse();
        all
    }
}
