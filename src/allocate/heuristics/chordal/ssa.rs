//! A function's SSA form as a split graph, with a parallel copy before each constrained instruction.
//!
//! A φ is a node that every predecessor copies into before its jump, so once the nodes have
//! registers, those copies are the permutation that replaces it.

use crate::allocate::cost::CostModel;
use crate::allocate::heuristics::{phis, spills};
use crate::allocate::ir::surroundings::Surroundings;
use crate::allocate::model::split::{Site, Split, Use};
use crate::allocate::{Block, Function, Instruction, Registers, Role, Task, Value};
use crate::coalesce::{Affinity, Node};
use itertools::Itertools;

pub(super) struct Ssa {
    pub split: Split,
    /// By node: its value; `None` for a register or spill code.
    pub owners: Vec<Option<Value>>,
    /// The nodes at constrained instructions, which are colored first.
    pub constrained: Vec<Node>,
}

struct Walk<'a> {
    task: &'a Task<'a>,
    costs: CostModel<'a>,
    around: &'a [Surroundings],
    spilled: &'a [bool],
    /// The registers that any value can have.
    general: Registers,
    ssa: Ssa,
    held: Vec<(Value, Node)>,
    /// Each φ with one of its inputs.
    inputs: Vec<(u32, u32)>,
}

impl Walk<'_> {
    fn add_node(&mut self, owner: Option<Value>, allowed: Registers) -> Node {
        self.ssa.owners.push(owner);
        self.ssa.split.add_node(allowed)
    }

    fn restrict(&mut self, node: Node, change: impl Fn(Registers) -> Registers) {
        self.ssa.split.allowed[node] = change(self.ssa.split.allowed[node]);
    }

    fn separate(&mut self, node: Node, others: &[Node]) {
        let Split {
            allowed,
            interferences,
            ..
        } = &mut self.ssa.split;
        let rivals = others
            .iter()
            .filter(|&&other| other != node && !(allowed[other] & allowed[node]).is_empty());
        interferences.extend(rivals.map(|&other| (node, other)));
    }

    fn held_nodes(&self) -> Vec<Node> {
        self.held.iter().map(|pair| pair.1).collect()
    }

    /// The banks in which an instruction tells registers apart.
    fn constrained_banks(&self, instruction: &Instruction) -> Registers {
        let values = &self.task.function.values;
        let constrains = |bank: Registers| {
            let mut operands = instruction
                .operands
                .iter()
                .filter(|o| o.allowed.is_subset(bank));
            !(instruction.clobbers & bank & self.general).is_empty()
                || operands.any(|o| match (values[o.value].pinned, o.role.writes()) {
                    (true, writes) => writes && o.allowed.is_subset(self.general),
                    (false, true) => o.allowed != bank & self.general,
                    (false, false) => o.allowed != values[o.value].class,
                })
        };
        let banks = self
            .task
            .target
            .banks
            .iter()
            .filter(|&&bank| constrains(bank));
        banks.fold(Registers::EMPTY, |all, &bank| all | bank)
    }

    /// Gives new nodes to the held values in `banks`, and as φs to the `leaving` ones.
    fn copy_in_parallel(&mut self, at: usize, banks: Registers, leaving: &[Value]) {
        let mut fresh = Vec::new();
        for index in 0..self.held.len() {
            let (value, u) = self.held[index];
            let class = self.task.function.values[value].class;
            if !class.is_subset(banks) && !leaving.contains(&value) {
                continue;
            }
            let (v, weight) = (
                self.add_node(Some(value), class),
                self.costs.copy(at, value, class, class),
            );
            self.held[index].1 = v;
            self.ssa.split.affinities.push(Affinity { u, v, weight });
            self.ssa.split.uses.push((at, Use::Carry(value, u, v)));
            if !class.is_subset(banks) {
                self.inputs.push((v.0, u.0));
            }
            fresh.push(v);
        }
        let held = self.held_nodes();
        for node in fresh {
            self.separate(
                node,
                &held
                    .iter()
                    .copied()
                    .filter(|&other| other < node)
                    .collect_vec(),
            );
        }
    }

    fn places(&mut self, at: usize) -> Vec<Site> {
        let function = self.task.function;
        let instruction = &function.instructions[at];
        let mut places: Vec<Site> = Vec::new();
        for (position, operand) in instruction.operands.iter().enumerate() {
            let (value, is_spilled) = (operand.value, self.spilled[operand.value]);
            let held = self
                .held
                .iter()
                .find(|pair| pair.0 == value && operand.role.reads());
            let may_fold = !places.contains(&Site::Memory);
            places.push(if function.values[value].pinned {
                (operand.allowed.first()).map_or(Site::Omitted, |own| Site::Node(own.register()))
            } else if let Some(&(_, node)) = held {
                Site::Node(node)
            } else if let Some(twin) = spills::twin(instruction, position) {
                places[twin]
            } else if is_spilled
                && let Some(location) =
                    spills::without_register(function, instruction, position, may_fold)
            {
                Site::fixed(location)
            } else {
                let node = self.add_node((!is_spilled).then_some(value), operand.allowed);
                self.ssa.split.uses.extend(
                    operand
                        .role
                        .reads()
                        .then_some((at, Use::Fetch(value, node))),
                );
                Site::Node(node)
            });
        }
        places
    }

    /// Returns the nodes that are in registers at the instruction.
    fn add_instruction(&mut self, at: usize) -> Vec<Node> {
        let (function, around) = (self.task.function, &self.around[at]);
        let (instruction, places) = (&function.instructions[at], self.places(at));
        let operands = instruction
            .operands
            .iter()
            .zip(&places)
            .filter(|pair| !function.values[pair.0.value].pinned);
        let operands = operands
            .filter_map(|(operand, place)| Some((operand, place.node()?)))
            .collect_vec();
        let mut reading = self.held_nodes();
        for &(operand, node) in &operands {
            self.restrict(node, |set| set & operand.allowed);
            if operand.role != Role::Def && !reading.contains(&node) {
                self.separate(node, &reading);
                reading.push(node);
            }
        }
        reading
            .iter()
            .for_each(|&node| self.restrict(node, |set| set - around.busy.reading));
        self.held.retain(|&(value, _)| around.survives(value));
        let mut writing = self.held_nodes();
        writing.iter().for_each(|&node| {
            self.restrict(node, |set| set - instruction.clobbers - around.busy.writing)
        });
        for &(operand, node) in operands.iter().filter(|pair| pair.0.role.writes()) {
            self.restrict(node, |set| set - around.busy.writing);
            self.separate(node, &writing);
            writing.push(node);
            match self.spilled[operand.value] {
                true => self
                    .ssa
                    .split
                    .uses
                    .push((at + 1, Use::Store(operand.value, node))),
                false => self.held.push((operand.value, node)),
            }
        }
        self.ssa
            .split
            .add_operands(function, &self.costs, at, places);
        reading.extend(writing);
        reading
    }

    /// Returns the held values at the block's entry and at its exit.
    fn add_block(&mut self, block: &Block) -> [Vec<(Value, Node)>; 2] {
        let (function, around): (&Function, _) = (self.task.function, self.around);
        self.held.clear();
        for value in around[block.instructions.start]
            .values()
            .filter(|&value| !self.spilled[value])
        {
            let node = self.add_node(Some(value), function.values[value].class);
            self.held.push((value, node));
        }
        let entry = self.held.clone();
        let mut at = block.instructions.start;
        // Instructions that are glued together share the copy before the first of them.
        for run in function.instructions[block.positions()].chunk_by(|_, next| next.glued) {
            self.held.retain(|&(value, _)| around[at].is_live(value));
            let banks = run.iter().fold(Registers::EMPTY, |all, one| {
                all | self.constrained_banks(one)
            });
            let end = at + run.len();
            let leaving = if end == block.instructions.end {
                around[end - 1].survivors().collect()
            } else {
                Vec::new()
            };
            self.copy_in_parallel(at, banks, &leaving);
            for at in at..end {
                let nodes = self.add_instruction(at);
                let allowed = &self.ssa.split.allowed;
                self.ssa
                    .constrained
                    .extend(nodes.iter().filter(|&&node| allowed[node].is_subset(banks)));
            }
            at = end;
        }
        [entry, self.held.clone()]
    }
}

impl Ssa {
    /// `spilled` is by value.
    pub fn new(task: &Task, around: &[Surroundings], spilled: &[bool]) -> Self {
        let (function, registers) = (task.function, task.target.register_count());
        let ssa = Self {
            split: Split::blank(registers),
            owners: vec![None; registers],
            constrained: Vec::new(),
        };
        let mut walk = Walk {
            task,
            costs: CostModel::new(function, task.target),
            around,
            spilled,
            general: function.general_registers(),
            ssa,
            held: Vec::new(),
            inputs: Vec::new(),
        };
        let ends = function
            .blocks
            .iter()
            .map(|block| walk.add_block(block))
            .collect_vec();
        let joined = &mut walk.ssa.split.joined;
        for (block, [_, exit]) in function.blocks.iter().zip(&ends) {
            for (value, node) in block.successors.iter().flat_map(|&next| &ends[next][0]) {
                exit.iter()
                    .find(|pair| pair.0 == *value)
                    .map(|pair| joined.union(node.0, pair.1.0));
            }
        }
        phis::prune(joined, walk.inputs);
        walk.ssa.split.narrow_roots();
        walk.ssa
    }
}
