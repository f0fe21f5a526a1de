//! A function as regalloc2 wants it: SSA with block parameters, and constraints on operands alone.

use super::machine::{limit, number_registers};
use crate::allocate::heuristics::{phis, spills};
use crate::allocate::ir::surroundings::{Phases, Surroundings};
use crate::allocate::{self, Function, Liveness, Register, Registers, Role, Target, Value};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use regalloc2::{
    Block, Inst, InstRange, Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet,
    RegClass, VReg,
};

pub(super) const TOO_FEW: &str = "it found too few registers for an instruction";

#[derive(Default)]
pub(super) struct Input {
    /// By register.
    pub registers: Vec<PReg>,
    /// By virtual register: the value that it is a name of.
    pub values: Vec<Value>,
    /// By instruction. An operand of ours keeps its position; a tied one's result comes later.
    operands: Vec<Vec<Operand>>,
    clobbers: Vec<PRegSet>,
    /// By instruction: for the last of a block, whether it has successors.
    endings: Vec<Option<bool>>,
    /// By block.
    instructions: Vec<InstRange>,
    successors: Vec<Vec<Block>>,
    predecessors: Vec<Vec<Block>>,
    parameters: Vec<Vec<VReg>>,
    /// By block and successor.
    arguments: Vec<Vec<Vec<VReg>>>,
    /// Each name as its own debug label, which is how regalloc2 tells where a name is.
    labels: Vec<(VReg, Inst, Inst, u32)>,
}

struct Builder<'a> {
    function: &'a Function,
    target: &'a Target,
    fixes_ties: bool,
    input: Input,
    general: Registers,
    /// By value: its latest name.
    names: Vec<VReg>,
}

impl Builder<'_> {
    fn register(&self, set: Registers) -> PReg {
        self.input.registers[set.first().unwrap_or_default()]
    }

    fn define(&mut self, value: Value) -> VReg {
        let class = self.register(self.function.values[value].class).class();
        self.names[value] = VReg::new(self.input.values.len(), class);
        self.input.values.push(value);
        self.names[value]
    }

    /// For each operand, its register if we choose that. regalloc2 can limit an operand only to the
    /// first registers, and a result that reuses an input inherits no limit. Such a result also
    /// makes all other inputs last to the end of the instruction, where their registers may be taken.
    fn fixed(&self, at: usize, busy: Phases<Registers>) -> Vec<Option<Register>> {
        let instruction = &self.function.instructions[at];
        let given = |operand: &allocate::Operand| operand.allowed.single();
        let inputs: Registers = instruction.reads().filter_map(given).collect();
        let results: Registers = instruction.writes().filter_map(given).collect();
        let is_input_lost = !(inputs & (results | instruction.clobbers)).is_empty();
        let mut taken = inputs | results | busy.union();
        let mut chosen: Vec<(Value, Register)> = Vec::new();
        let choose = |operand: &allocate::Operand| {
            let is_tied = operand.role == Role::Tied;
            let room = (limit(&self.input.registers, operand.allowed) - taken).len();
            let needs_help = match self.is_limited(operand) {
                true => is_tied || room < instruction.operands.len(),
                false => is_tied && (is_input_lost || self.fixes_ties),
            };
            if !needs_help || given(operand).is_some() {
                return given(operand);
            }
            let twin = chosen.iter().find(|(value, register)| {
                *value == operand.value && operand.allowed.contains(*register)
            });
            let free = operand.allowed - taken;
            let spared = (free - instruction.clobbers).first().or(free.first());
            let register = twin.map(|twin| twin.1).or(spared)?;
            taken.insert(register);
            chosen.push((operand.value, register));
            Some(register)
        };
        instruction.operands.iter().map(choose).collect()
    }

    /// Whether an operand refuses some register that regalloc2 could give it.
    fn is_limited(&self, operand: &allocate::Operand) -> bool {
        operand.allowed != self.target.bank_of(operand.allowed) & self.general
    }

    /// regalloc2 has no copies. Their two ends are asked to share a register, which it makes true
    /// with a move of its own where it must.
    fn constraint(
        &self,
        at: usize,
        position: usize,
        busy: Phases<Registers>,
        may_fold: &mut bool,
    ) -> Result<OperandConstraint, String> {
        let (instruction, values) = (&self.function.instructions[at], &self.function.values);
        let operand = &instruction.operands[position];
        if self.is_limited(operand) {
            return match limit(&self.input.registers, operand.allowed).len() {
                count if count > 1 && operand.role != Role::Tied => {
                    Ok(OperandConstraint::Limit(count))
                }
                _ => Err(TOO_FEW.into()),
            };
        }
        let busy_for_operand = if operand.role.writes() {
            busy.writing
        } else {
            busy.reading
        };
        let partner = instruction
            .is_copy
            .then(|| &instruction.operands[1 - position]);
        if let Some(partner) = partner.filter(|partner| partner.allowed.is_subset(operand.allowed))
        {
            if !values[partner.value].pinned && position == 0 {
                return Ok(OperandConstraint::Reuse(1));
            } else if values[partner.value].pinned
                && (partner.allowed & busy_for_operand).is_empty()
            {
                return Ok(OperandConstraint::FixedReg(self.register(partner.allowed)));
            }
        }
        let folds = operand.role != Role::Tied
            && *may_fold
            && spills::can_fold(self.function, instruction, position);
        *may_fold &= !folds;
        Ok(match folds {
            true => OperandConstraint::Any,
            false => OperandConstraint::Reg,
        })
    }

    /// `pinned` are the pinned values that outlive the instruction.
    fn add_instruction(
        &mut self,
        at: usize,
        around: &Surroundings,
        pinned: &[Value],
    ) -> Result<(), String> {
        let (function, mut may_fold) = (self.function, true);
        let instruction = &function.instructions[at];
        let read =
            |name, constraint| Operand::new(name, constraint, OperandKind::Use, OperandPos::Early);
        let write =
            |name, constraint, position| Operand::new(name, constraint, OperandKind::Def, position);
        let continue_in =
            |name, constraint| Operand::new(name, constraint, OperandKind::Use, OperandPos::Late);
        let inputs = instruction
            .operands
            .iter()
            .map(|o| self.names[o.value])
            .collect_vec();
        let (mut operands, mut later) = (Vec::new(), Vec::new());
        let fixed = self.fixed(at, around.busy);
        for (position, operand) in instruction.operands.iter().enumerate() {
            let constraint = match fixed[position] {
                Some(register) => OperandConstraint::FixedReg(self.input.registers[register]),
                None => self.constraint(at, position, around.busy, &mut may_fold)?,
            };
            operands.push(match operand.role {
                Role::Use if pinned.contains(&operand.value) => {
                    continue_in(inputs[position], constraint)
                }
                Role::Use | Role::Tied => read(inputs[position], constraint),
                Role::Def => write(self.define(operand.value), constraint, OperandPos::Late),
                Role::EarlyDef => write(self.define(operand.value), constraint, OperandPos::Early),
            });
            if operand.role == Role::Tied {
                let tie = if matches!(constraint, OperandConstraint::FixedReg(_)) {
                    constraint
                } else {
                    OperandConstraint::Reuse(position)
                };
                later.push(write(self.define(operand.value), tie, OperandPos::Late));
            }
        }
        // A pinned value is read late at every instruction that it outlives, so that it cannot move.
        for &value in pinned
            .iter()
            .filter(|&&value| instruction.reads().all(|o| o.value != value))
        {
            let fixed = OperandConstraint::FixedReg(self.register(function.values[value].class));
            later.push(continue_in(self.names[value], fixed));
        }
        operands.extend(later);
        self.input.operands[at] = operands;
        let results = instruction.operands.iter().zip(fixed);
        let results =
            results.filter_map(|(operand, fixed)| fixed.filter(|_| operand.role.writes()));
        let clobbers =
            (instruction.clobbers & self.general) - around.busy.writing - results.collect();
        self.input.clobbers[at] = clobbers
            .iter()
            .map(|register| self.input.registers[register])
            .collect();
        Ok(())
    }

    /// Returns the names of the values that are live into each block.
    fn add_blocks(
        &mut self,
        around: &[Surroundings],
        liveness: &Liveness,
    ) -> Result<Vec<Vec<VReg>>, String> {
        let function = self.function;
        let mut pinned = vec![Vec::new(); function.instructions.len()];
        liveness.sweep(function, |at, block, live| {
            let is_kept = |&&value: &&Value| {
                function.values[value].pinned
                    && function.instructions[at].writes().all(|o| o.value != value)
            };
            // A jump to a join may have no operands.
            if at + 1 < block.instructions.end || !function.instructions[at].operands.is_empty() {
                pinned[at].extend(live.members().iter().filter(is_kept));
            }
        });
        let mut entries = Vec::new();
        for (index, block) in function.blocks.iter().enumerate() {
            entries.push(
                liveness
                    .live_in(index)
                    .iter()
                    .map(|&value| self.define(value))
                    .collect(),
            );
            block
                .positions()
                .try_for_each(|at| self.add_instruction(at, &around[at], &pinned[at]))?;
            let names = |&next: &usize| {
                liveness
                    .live_in(next)
                    .iter()
                    .map(|&value| self.names[value])
                    .collect()
            };
            self.input
                .arguments
                .push(block.successors.iter().map(names).collect());
            self.input.endings[block.instructions.end - 1] = Some(!block.successors.is_empty());
            let (start, end) = (
                Inst::new(block.instructions.start),
                Inst::new(block.instructions.end),
            );
            self.input.instructions.push(InstRange::new(start, end));
        }
        Ok(entries)
    }
}

impl Input {
    /// Fails with what regalloc2 cannot express. With `fixes_ties`, no result reuses an input, and
    /// each tied operand is in a register that we choose.
    pub fn new(
        function: &Function,
        target: &Target,
        around: &[Surroundings],
        fixes_ties: bool,
    ) -> Result<Self, String> {
        let general = function.general_registers();
        let registers = number_registers(function, target);
        let registers = registers.ok_or("it has three banks of registers at most")?;
        let blocks = |indices: &Vec<usize>| indices.iter().copied().map(Block::new).collect();
        let count = function.instructions.len();
        let input = Self {
            registers,
            operands: vec![Vec::new(); count],
            clobbers: vec![PRegSet::empty(); count],
            endings: vec![None; count],
            successors: function
                .blocks
                .iter()
                .map(|block| blocks(&block.successors))
                .collect(),
            predecessors: function.predecessors().iter().map(blocks).collect(),
            ..Self::default()
        };
        let mut builder = Builder {
            function,
            target,
            fixes_ties,
            input,
            general,
            names: vec![VReg::invalid(); function.values.len()],
        };
        let entries = builder.add_blocks(around, &Liveness::new(function))?;
        builder.input.minimize(&entries);
        Ok(builder.input)
    }

    /// Keeps as parameters only those of the `entries` that choose between names.
    fn minimize(&mut self, entries: &[Vec<VReg>]) {
        let number = |name: &VReg| name.vreg() as u32;
        let edges = self
            .successors
            .iter()
            .flatten()
            .zip(self.arguments.iter().flatten());
        let inputs = edges.flat_map(|(next, arguments)| {
            entries[next.index()]
                .iter()
                .map(number)
                .zip(arguments.iter().map(number))
        });
        let mut joined = UnionFind::new(self.values.len());
        let kept = phis::prune(&mut joined, inputs.collect());
        let is_kept = |name: &VReg| kept.binary_search(&number(name)).is_ok();
        let root = |name: &VReg| VReg::new(joined.find(number(name)) as usize, name.class());
        self.parameters = entries
            .iter()
            .map(|names| {
                names
                    .iter()
                    .filter(|name| is_kept(name))
                    .map(root)
                    .collect()
            })
            .collect();
        for (next, arguments) in self
            .successors
            .iter()
            .flatten()
            .zip(self.arguments.iter_mut().flatten())
        {
            let passed = arguments
                .iter()
                .zip(&entries[next.index()])
                .filter(|pair| is_kept(pair.1));
            *arguments = passed.map(|pair| root(pair.0)).collect();
        }
        for operand in self.operands.iter_mut().flatten() {
            *operand = Operand::new(
                root(&operand.vreg()),
                operand.constraint(),
                operand.kind(),
                operand.pos(),
            );
        }
        let names = self
            .operands
            .iter()
            .flatten()
            .map(|operand| operand.vreg())
            .chain(self.parameters.concat());
        let label = |name: VReg| {
            (
                name,
                Inst::new(0),
                Inst::new(self.operands.len()),
                number(&name),
            )
        };
        self.labels = names.sorted_by_key(number).dedup().map(label).collect();
    }
}

impl regalloc2::Function for Input {
    fn num_insts(&self) -> usize {
        self.operands.len()
    }

    fn num_blocks(&self) -> usize {
        self.instructions.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.instructions[block.index()]
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.successors[block.index()]
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.parameters[block.index()]
    }

    fn is_ret(&self, at: Inst) -> bool {
        self.endings[at.index()] == Some(false)
    }

    fn is_branch(&self, at: Inst) -> bool {
        self.endings[at.index()] == Some(true)
    }

    fn branch_blockparams(&self, block: Block, _: Inst, successor: usize) -> &[VReg] {
        &self.arguments[block.index()][successor]
    }

    fn inst_operands(&self, at: Inst) -> &[Operand] {
        &self.operands[at.index()]
    }

    fn inst_clobbers(&self, at: Inst) -> PRegSet {
        self.clobbers[at.index()]
    }

    fn num_vregs(&self) -> usize {
        self.values.len()
    }

    fn debug_value_labels(&self) -> &[(VReg, Inst, Inst, u32)] {
        &self.labels
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
