//! Which values are live where.

use super::{Block, Function, Instruction, Value};

/// The values that are live into each block, in time and space proportional to their number.
pub struct Liveness {
    live_in: Vec<Vec<Value>>,
}

impl Liveness {
    /// Follows each value from its reads back to its writes.
    pub fn new(function: &Function) -> Self {
        Self::within(function, usize::MAX).expect("there is no limit")
    }

    /// The same, unless the values that are live into blocks sum to over `most`.
    pub(super) fn within(function: &Function, mut most: usize) -> Option<Self> {
        // By value: the blocks that read it before any write, and the blocks that write it.
        let mut readers = vec![Vec::new(); function.values.len()];
        let mut writers = vec![Vec::new(); function.values.len()];
        for (index, block) in function.blocks.iter().enumerate() {
            for instruction in &function.instructions[block.positions()] {
                for operand in instruction.reads() {
                    if writers[operand.value].last() != Some(&index) {
                        readers[operand.value].push(index);
                    }
                }
                instruction
                    .writes()
                    .for_each(|operand| writers[operand.value].push(index));
            }
        }
        let predecessors = function.predecessors();
        let mut live_in: Vec<Vec<Value>> = vec![Vec::new(); function.blocks.len()];
        let mut written = vec![None; function.blocks.len()];
        for (value, mut pending) in function.all_values().zip(readers) {
            writers[value]
                .iter()
                .for_each(|&block| written[block] = Some(value));
            while let Some(block) = pending.pop() {
                if live_in[block].last() != Some(&value) {
                    most = most.checked_sub(1)?;
                    live_in[block].push(value);
                    pending.extend(
                        predecessors[block]
                            .iter()
                            .filter(|&&p| written[p] != Some(value)),
                    );
                }
            }
        }
        Some(Self { live_in })
    }

    /// The values that are live into a block, in ascending order.
    pub fn live_in(&self, block: usize) -> &[Value] {
        &self.live_in[block]
    }

    /// Shows `visit` each instruction's position and block, and the values that are live after it.
    pub(crate) fn sweep(
        &self,
        function: &Function,
        mut visit: impl FnMut(usize, &Block, &LiveSet),
    ) {
        let mut live = LiveSet::new(function);
        for (index, block) in function.blocks.iter().enumerate() {
            self.live_out(function, index, &mut live);
            for at in block.positions().rev() {
                visit(at, block, &live);
                live.step_back(&function.instructions[at]);
            }
        }
    }

    /// Sets `live` to the values that are live out of a block.
    pub fn live_out(&self, function: &Function, block: usize, live: &mut LiveSet) {
        live.clear();
        for &successor in &function.blocks[block].successors {
            self.live_in[successor]
                .iter()
                .for_each(|&value| live.insert(value));
        }
    }
}

/// A set of values with constant-time changes, for walking a block backwards.
pub struct LiveSet {
    members: Vec<Value>,
    positions: Vec<usize>,
}

impl LiveSet {
    /// An empty set for this function's values.
    pub fn new(function: &Function) -> Self {
        Self {
            members: Vec::new(),
            positions: vec![0; function.values.len()],
        }
    }

    /// The members, in no particular order.
    pub fn members(&self) -> &[Value] {
        &self.members
    }

    /// Whether the value is a member.
    pub fn contains(&self, value: Value) -> bool {
        self.members.get(self.positions[value]) == Some(&value)
    }

    /// Adds a value.
    pub fn insert(&mut self, value: Value) {
        if !self.contains(value) {
            self.positions[value] = self.members.len();
            self.members.push(value);
        }
    }

    /// Takes a value out.
    pub fn remove(&mut self, value: Value) {
        if self.contains(value) {
            let position = self.positions[value];
            self.members.swap_remove(position);
            if let Some(&moved) = self.members.get(position) {
                self.positions[moved] = position;
            }
        }
    }

    /// Takes all values out.
    pub fn clear(&mut self) {
        self.members.clear();
    }

    /// Turns the values that are live after an instruction into those live before it.
    pub fn step_back(&mut self, instruction: &Instruction) {
        instruction
            .writes()
            .for_each(|operand| self.remove(operand.value));
        instruction
            .reads()
            .for_each(|operand| self.insert(operand.value));
    }
}
