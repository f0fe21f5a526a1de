//! A function as regalloc2 wants it: SSA with block parameters, and constraints on operands alone.

use super::machine::{CLASSES, limit, number_registers};
use crate::allocate::heuristics::{phis, spills};
use crate::allocate::ir::surroundings::{Phases, Surroundings};
use crate::allocate::{Function, Liveness, Registers, Role, Target, Value};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use regalloc2::{
    Block, Inst, InstRange, Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet,
    RegClass, VReg,
};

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

    /// regalloc2 has no copies. Their two ends are asked to share a register, which it makes true
    /// with a move of its own where it must.
    fn constraint(
        &self,
        at: usize,
        position: usize,
        busy: Phases<Registers>,
        may_fold: &mut bool,
    ) -> OperandConstraint {
        let (instruction, values) = (&self.function.instructions[at], &self.function.values);
        let operand = &instruction.operands[position];
        if values[operand.value].pinned || operand.allowed.len() == 1 {
            return OperandConstraint::FixedReg(self.register(operand.allowed));
        } else if operand.allowed != values[operand.value].class {
            return OperandConstraint::Limit(limit(&self.input.registers, operand.allowed));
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
                return OperandConstraint::Reuse(1);
            } else if values[partner.value].pinned
                && (partner.allowed & busy_for_operand).is_empty()
            {
                return OperandConstraint::FixedReg(self.register(partner.allowed));
            }
        }
        let folds = operand.role != Role::Tied
            && *may_fold
            && spills::can_fold(self.function, instruction, position);
        *may_fold &= !folds;
        if folds {
            OperandConstraint::Any
        } else {
            OperandConstraint::Reg
        }
    }

    /// `pinned` are the pinned values that outlive the instruction.
    fn add_instruction(&mut self, at: usize, around: &Surroundings, pinned: &[Value]) {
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
        for (position, operand) in instruction.operands.iter().enumerate() {
            let constraint = self.constraint(at, position, around.busy, &mut may_fold);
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
        let clobbers = (instruction.clobbers & self.general) - around.busy.writing;
        self.input.clobbers[at] = clobbers
            .iter()
            .map(|register| self.input.registers[register])
            .collect();
    }

    /// Returns the names of the values that are live into each block.
    fn add_blocks(&mut self, around: &[Surroundings], liveness: &Liveness) -> Vec<Vec<VReg>> {
        let function = self.function;
        let mut pinned = vec![Vec::new(); function.instructions.len()];
        liveness.sweep(function, |at, block, live| {
            let is_kept = |&&value: &&Value| {
                function.values[value].pinned
                    && function.instructions[at].writes().all(|o| o.value != value)
            };
            // A jump may have no operands.
            if at + 1 < block.instructions.end {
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
                .for_each(|at| self.add_instruction(at, &around[at], &pinned[at]));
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
        entries
    }
}

impl Input {
    /// Fails with what regalloc2 cannot express.
    pub fn new(
        function: &Function,
        target: &Target,
        around: &[Surroundings],
    ) -> Result<Self, String> {
        let general = function.general_registers();
        if target.banks.len() > CLASSES.len() {
            return Err("it has three banks of registers at most".into());
        }
        let clobbers_on_edge = |block: &crate::allocate::Block| {
            let last = &function.instructions[block.instructions.end - 1];
            block.successors.len() == 1 && !(last.clobbers & general).is_empty()
        };
        if function.blocks.iter().any(clobbers_on_edge) {
            return Err("it takes no clobbers on a jump".into());
        }
        let blocks = |indices: &Vec<usize>| indices.iter().copied().map(Block::new).collect();
        let count = function.instructions.len();
        let input = Self {
            registers: number_registers(function, target),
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
        for operand in function
            .instructions
            .iter()
            .flat_map(|instruction| &instruction.operands)
        {
            let value = &function.values[operand.value];
            let can_rest_anywhere = value.class == target.bank_of(value.class) & general;
            // A result that reuses an input does not inherit its limit.
            let can_be_limited =
                operand.role != Role::Tied && limit(&input.registers, operand.allowed) > 1;
            let can_be_asked =
                operand.allowed == value.class || operand.allowed.len() == 1 || can_be_limited;
            if !(value.pinned || (can_rest_anywhere && can_be_asked)) {
                return Err(format!("it cannot keep {} to its class", value.name));
            }
        }
        let mut builder = Builder {
            function,
            input,
            general,
            names: vec![VReg::invalid(); function.values.len()],
        };
        let entries = builder.add_blocks(around, &Liveness::new(function));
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
