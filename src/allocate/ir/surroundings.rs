//! What is live around each instruction, in the form that allocators ask for.

use super::{Function, Instruction, LiveSet, Liveness, Operand, Registers, Role, Value};
use rustc_hash::FxHashMap;

/// One thing for each of the two times at which an instruction needs registers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Phases<T> {
    pub reading: T,
    pub writing: T,
}

impl<T: Copy> Phases<T> {
    pub fn both(thing: T) -> Self {
        Self {
            reading: thing,
            writing: thing,
        }
    }

    pub fn in_order(self) -> [T; 2] {
        [self.reading, self.writing]
    }
}

impl Phases<bool> {
    /// When an operand needs its register.
    pub fn of(role: Role) -> Self {
        Self {
            reading: role != Role::Def,
            writing: role.writes(),
        }
    }
}

impl Phases<Registers> {
    /// The registers of either phase.
    pub fn union(self) -> Registers {
        self.reading | self.writing
    }

    /// The registers of the chosen phases alone.
    pub fn during(self, chosen: Phases<bool>) -> Self {
        let keep = |registers, is_chosen| {
            if is_chosen {
                registers
            } else {
                Registers::EMPTY
            }
        };
        Self {
            reading: keep(self.reading, chosen.reading),
            writing: keep(self.writing, chosen.writing),
        }
    }

    /// Whether no register is in both at one time.
    pub fn is_disjoint(self, other: Self) -> bool {
        ((self.reading & other.reading) | (self.writing & other.writing)).is_empty()
    }
}

impl std::ops::BitOr for Phases<Registers> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            reading: self.reading | other.reading,
            writing: self.writing | other.writing,
        }
    }
}

/// A value that is live into an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Live {
    pub value: Value,
    /// Whether it outlives the instruction unchanged.
    pub survives: bool,
}

/// What liveness and the pinned values mean for one instruction.
pub(crate) struct Surroundings {
    /// The values that are live into it, but for pinned ones.
    pub live: Vec<Live>,
    /// The registers that pinned values hold.
    pub busy: Phases<Registers>,
    /// Whether the source of a copy is still live after it.
    pub source_survives: bool,
    /// The values that a copy may have left in a busy register, each with those registers.
    shared: Vec<(Value, Phases<Registers>)>,
}

impl Surroundings {
    /// The busy registers in which a value can be all the same, beside an equal pinned one. It can
    /// stay in them, but not enter.
    pub fn shared(&self, value: Value) -> Phases<Registers> {
        let found = self.shared.iter().find(|pair| pair.0 == value);
        found.map_or(Phases::default(), |pair| pair.1)
    }

    /// The other busy registers.
    pub fn barred(&self, value: Value) -> Phases<Registers> {
        let shared = self.shared(value);
        Phases {
            reading: self.busy.reading - shared.reading,
            writing: self.busy.writing - shared.writing,
        }
    }

    /// Whether a value that is not pinned is live into the instruction.
    pub fn is_live(&self, value: Value) -> bool {
        self.live.iter().any(|live| live.value == value)
    }

    /// Whether it also outlives the instruction unchanged.
    pub fn survives(&self, value: Value) -> bool {
        self.survivors().any(|survivor| survivor == value)
    }

    /// The values that are live into the instruction.
    pub fn values(&self) -> impl Iterator<Item = Value> + Clone {
        self.live.iter().map(|live| live.value)
    }

    /// Those of them that outlive it unchanged.
    pub fn survivors(&self) -> impl Iterator<Item = Value> + Clone {
        let survivors = self.live.iter().filter(|live| live.survives);
        survivors.map(|live| live.value)
    }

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
        let mut all: Vec<Self> = (0..function.blocks.len()).flat_map(of_block).collect();
        let copies = function.instructions.iter();
        let copies = copies.filter_map(|instruction| function.pinned_copy(instruction));
        let mut partners: FxHashMap<Value, Registers> = FxHashMap::default();
        copies.for_each(|(register, value)| partners.entry(value).or_default().insert(register));
        for block in &function.blocks {
            // Pinned values seldom pass between blocks, so a guess on the safe side will do.
            let live = all[block.instructions.start].values();
            let mut shares = (live.filter_map(|v| Some((v, *partners.get(&v)?)))).collect();
            for at in block.positions() {
                all[at].follow_shares(function, &function.instructions[at], &mut shares);
            }
        }
        all
    }

    /// Takes note of the registers that values may share before the instruction, and updates them.
    fn follow_shares(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        shares: &mut Vec<(Value, Registers)>,
    ) {
        let pinned = |is_chosen: fn(Role) -> bool| -> Registers {
            let operands = instruction.operands.iter();
            let chosen = operands.filter(|o| is_chosen(o.role) && function.values[o.value].pinned);
            chosen.flat_map(|operand| operand.allowed.iter()).collect()
        };
        let copy = function.pinned_copy(instruction);
        if let Some((_, value)) = copy.filter(|copy| shares.iter().all(|s| s.0 != copy.1)) {
            shares.push((value, Registers::EMPTY));
        }
        shares.retain_mut(|(value, registers)| {
            let reading = (*registers & self.busy.reading) - pinned(|role| role == Role::EarlyDef);
            let mut writing = match instruction.writes().any(|result| result.value == *value) {
                true => Registers::EMPTY,
                false => reading - pinned(Role::writes) - instruction.clobbers,
            };
            if let Some((register, _)) = copy.filter(|copy| copy.1 == *value) {
                writing.insert(register);
            }
            *registers = writing & self.busy.writing;
            let writing = *registers;
            if !(reading | writing).is_empty() {
                self.shared.push((*value, Phases { reading, writing }));
            }
            !writing.is_empty()
        });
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
                    .map(|(index, &value)| Live {
                        value,
                        survives: index < survivors,
                    })
                    .collect(),
                busy: Phases {
                    reading: busy(live, &mut early),
                    writing,
                },
                source_survives,
                shared: Vec::new(),
            });
        }
        all.reverse();
        all
    }
}
