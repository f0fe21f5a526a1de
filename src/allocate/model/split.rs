//! A model's solution as a coalescing problem: Appel and George's second phase.
//!
//! The solution says which values are in registers where. Each of them gets a new node before every
//! instruction, joined to its last one by an affinity: a parallel copy at every point.

use super::state::{Change, Phase, Stored};
use super::variables::Variables;
use crate::allocate::cost::CostModel;
use crate::allocate::ir::surroundings::Surroundings;
use crate::allocate::{
    Allocation, Function, Location, Move, Origin, Register, Registers, Role, Value,
};
use crate::coalesce::{Affinity, Node};
use good_lp::Variable;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use std::collections::BTreeMap;

/// A move or an operand, with nodes for registers.
pub(crate) enum Use {
    Store(Value, Node),
    /// A copy if the two nodes get different registers.
    Carry(Value, Node, Node),
    Fetch(Value, Node),
    Operand(Result<Node, Location>),
}

/// The first nodes are the machine's registers.
pub(crate) struct Split {
    pub allowed: Vec<Registers>,
    /// Groups of nodes that are in registers at the same time.
    pub cliques: Vec<Vec<Node>>,
    /// Further pairs of such nodes.
    pub interferences: Vec<(Node, Node)>,
    pub affinities: Vec<Affinity>,
    /// Nodes that meet on an edge of the control flow, and so must have one register.
    pub joined: UnionFind<u32>,
    /// In order, each with its instruction.
    pub uses: Vec<(usize, Use)>,
}

/// What becomes of a solution's own registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    /// They are kept, so that there is nothing to color.
    AsStated,
    /// They are forgotten.
    Open,
}

struct Walk<'a> {
    vars: &'a Variables<'a>,
    value_of: &'a dyn Fn(Variable) -> f64,
    naming: Naming,
    split: Split,
    /// The values in registers.
    held: BTreeMap<Value, Node>,
    /// By value.
    stored: Vec<bool>,
}

impl Walk<'_> {
    /// The registers that a state leaves the value, none if it is in none; and whether it is stored.
    fn decode(&self, Change { value, state }: Change) -> (Registers, bool) {
        let (state, value_of) = (&self.vars.states[state], self.value_of);
        let registers = if self.naming == Naming::AsStated {
            let class = state.held.iter().find(|&&(_, x)| value_of(x) > 0.5);
            class.map_or(Registers::EMPTY, |&(class, _)| {
                self.vars.shape.classes[class]
            })
        } else if state.variables().map(value_of).sum::<f64>() > 0.5 {
            self.vars.function.values[value].class
        } else {
            Registers::EMPTY
        };
        let stored = match state.stored {
            Stored::If(m) => value_of(m) > 0.5,
            Stored::Unless(x) => value_of(x) < 0.5,
            fixed => fixed == Stored::Yes,
        };
        (registers, stored)
    }

    fn restrict(&mut self, node: Node, registers: Registers) {
        self.split.allowed[node] = self.split.allowed[node] & registers;
    }

    /// Takes on the states of a phase in which no move is made.
    fn settle(&mut self, changes: &[Change]) {
        for &change in changes {
            let (registers, stored) = self.decode(change);
            self.stored[change.value] = stored;
            if registers.is_empty() {
                self.held.remove(&change.value);
            } else if !self.held.contains_key(&change.value) {
                let node = self.split.add_node(registers);
                self.held.insert(change.value, node);
            }
        }
    }

    /// The moves before an instruction, among them the parallel copy of the banks that it touches.
    fn add_moves(&mut self, at: usize) {
        let (function, changes) = (
            self.vars.function,
            &self.vars.changes[at][Phase::Read as usize],
        );
        let instruction = &function.instructions[at];
        if instruction.glued {
            return self.settle(changes);
        }
        let mut next: BTreeMap<Value, Registers> = BTreeMap::new();
        if self.naming == Naming::Open {
            let classes = changes
                .iter()
                .map(|change| function.values[change.value].class);
            let touched = classes.chain(instruction.operands.iter().map(|operand| operand.allowed));
            let banks = touched.fold(Registers::EMPTY, |banks, class| {
                banks | self.vars.target.bank_of(class)
            });
            let classes = self
                .held
                .keys()
                .map(|&value| (value, function.values[value].class));
            next.extend(classes.filter(|pair| pair.1.is_subset(banks)));
        }
        for &change in changes {
            let (value, (registers, stored)) = (change.value, self.decode(change));
            if stored && !std::mem::replace(&mut self.stored[value], stored) {
                self.split.uses.extend(
                    self.held
                        .get(&value)
                        .map(|&node| (at, Use::Store(value, node))),
                );
            }
            self.stored[value] = stored;
            next.insert(value, registers);
        }
        for (value, registers) in next {
            let last = self.held.remove(&value);
            if !registers.is_empty() {
                let (v, weight) = (
                    self.split.add_node(registers),
                    self.vars
                        .costs
                        .copy(at, value, function.values[value].class, registers),
                );
                self.held.insert(value, v);
                self.split
                    .affinities
                    .extend(last.map(|u| Affinity { u, v, weight }));
                self.split.uses.push((
                    at,
                    last.map_or(Use::Fetch(value, v), |u| Use::Carry(value, u, v)),
                ));
            }
        }
    }

    /// Makes the held values and `others` interfere, and keeps the held ones out of `barred`.
    fn add_clique(&mut self, barred: Registers, others: &[Node]) {
        let held = self.held.values().copied().collect_vec();
        for &node in held.iter().filter(|node| !others.contains(node)) {
            self.split.allowed[node] = self.split.allowed[node] - barred;
        }
        self.split.cliques.push(
            held.into_iter()
                .chain(others.iter().copied())
                .unique()
                .collect(),
        );
    }

    fn add_instruction(&mut self, at: usize, around: &Surroundings) {
        let function = self.vars.function;
        let instruction = &function.instructions[at];
        let place = |walk: &Self, position: usize| {
            let value = instruction.operands[position].value;
            let declaration = &function.values[value];
            match walk.vars.folds.get(&(at, position)) {
                Some(&fold) if (walk.value_of)(fold) > 0.5 => Err(Location::Memory),
                _ if declaration.pinned => declaration
                    .class
                    .first()
                    .map(Register::register)
                    .ok_or(Location::Omitted),
                _ => walk.held.get(&value).copied().ok_or(Location::Omitted),
            }
        };
        let mut places = (0..instruction.operands.len())
            .map(|position| place(self, position))
            .collect_vec();
        self.add_clique(around.busy.reading, &[]);
        let reading = self.split.cliques.len() - 1;
        let is_tied = |value| {
            instruction
                .writes()
                .any(|operand| operand.value == value && operand.role == Role::Tied)
        };
        for live in &around.live {
            if !live.survives && !is_tied(live.value) {
                self.held.remove(&live.value);
            }
        }
        self.settle(&self.vars.changes[at][Phase::Write as usize]);
        let mut results = Vec::new();
        for (position, operand) in instruction.operands.iter().enumerate() {
            if !operand.role.reads() {
                places[position] = place(self, position);
            }
            let Some(node) = places[position]
                .ok()
                .filter(|_| !function.values[operand.value].pinned)
            else {
                continue;
            };
            self.restrict(node, operand.allowed);
            if operand.role.writes() {
                self.restrict(node, operand.allowed - around.busy.writing);
                results.push(node);
            }
            if operand.role == Role::EarlyDef {
                self.restrict(node, operand.allowed - around.busy.reading);
                self.split.cliques[reading].push(node);
            }
        }
        if instruction.writes().next().is_some() || !instruction.clobbers.is_empty() {
            self.add_clique(instruction.clobbers | around.busy.writing, &results);
        }
        self.split
            .add_operands(function, &self.vars.costs, at, places);
    }

    fn add_block(&mut self, index: usize) -> [BTreeMap<Value, Node>; 2] {
        let block = &self.vars.function.blocks[index];
        self.held.clear();
        self.settle(&self.vars.changes[block.instructions.start][Phase::Entry as usize]);
        let entry = self.held.clone();
        for at in block.positions() {
            let around = &self.vars.surroundings[at];
            // A result that nothing reads is gone.
            self.held.retain(|value, _| around.is_live(*value));
            self.add_moves(at);
            self.add_instruction(at, around);
        }
        [entry, self.held.clone()]
    }
}

impl Split {
    /// The machine's registers alone.
    pub fn blank(registers: usize) -> Self {
        Self {
            allowed: Registers::all(registers)
                .iter()
                .map(Registers::only)
                .collect(),
            cliques: Vec::new(),
            interferences: Vec::new(),
            affinities: Vec::new(),
            joined: UnionFind::new(registers),
            uses: Vec::new(),
        }
    }

    pub fn add_node(&mut self, allowed: Registers) -> Node {
        self.allowed.push(allowed);
        Node(self.joined.new_set())
    }

    /// Notes where an instruction has its operands. An operand that prefers just one register gets
    /// an affinity to it, and so do those of a copy to each other.
    pub fn add_operands(
        &mut self,
        function: &Function,
        costs: &CostModel,
        at: usize,
        places: Vec<Result<Node, Location>>,
    ) {
        let instruction = &function.instructions[at];
        for (position, operand) in instruction.operands.iter().enumerate() {
            if let (Some(wanted), Ok(v)) = (operand.preferred.single(), places[position])
                && operand.preferred != operand.allowed
                && !function.values[operand.value].pinned
            {
                let (u, weight) = (wanted.register(), costs.missed_preference(at, position));
                self.affinities.push(Affinity { u, v, weight });
            }
        }
        if let (true, &[Ok(u), Ok(v)]) = (instruction.is_copy, places.as_slice()) {
            let weight = costs.kept_copy(at);
            self.affinities.push(Affinity { u, v, weight });
        }
        let uses = places.into_iter().map(|place| (at, Use::Operand(place)));
        self.uses.extend(uses);
    }

    /// The node that stands for all that are joined to this one.
    pub fn root(&self, node: Node) -> Node {
        Node(self.joined.find(node.0))
    }

    /// Leaves each root only the registers that all of its nodes accept.
    pub fn narrow_roots(&mut self) {
        for node in 0..self.allowed.len() {
            let root = self.joined.find_mut(node as u32) as usize;
            self.allowed[root] = self.allowed[root] & self.allowed[node];
        }
    }

    /// The graph of the solution in which `value_of` tells each variable's value.
    pub(crate) fn new(
        vars: &Variables,
        value_of: &dyn Fn(Variable) -> f64,
        naming: Naming,
    ) -> Self {
        let (function, registers) = (vars.function, vars.target.register_count());
        let split = Self::blank(registers);
        let stored = function
            .values
            .iter()
            .map(|value| value.origin == Origin::Argument)
            .collect();
        let mut walk = Walk {
            vars,
            value_of,
            naming,
            split,
            held: BTreeMap::new(),
            stored,
        };
        let ends = (0..function.blocks.len())
            .map(|index| walk.add_block(index))
            .collect_vec();
        for (block, [_, exit]) in function.blocks.iter().zip(&ends) {
            for (value, node) in block.successors.iter().flat_map(|&next| &ends[next][0]) {
                exit.get(value)
                    .map(|other| walk.split.joined.union(node.0, other.0));
            }
        }
        walk.split
    }

    /// The allocation in which each node has this register.
    pub fn allocation(&self, function: &Function, registers: &[Register]) -> Allocation {
        let mut allocation = Allocation::blank(function);
        for (at, used) in &self.uses {
            let step = &mut allocation.steps[*at];
            match *used {
                Use::Store(value, node) => step.moves.push(Move::Store(value, registers[node])),
                Use::Carry(_, from, to) if registers[from] == registers[to] => {}
                Use::Carry(value, from, to) => {
                    step.moves
                        .push(Move::Copy(value, registers[from], registers[to]))
                }
                Use::Fetch(value, node) => {
                    step.moves
                        .push(Move::fetch(function, value, registers[node]))
                }
                Use::Operand(place) => step.operands.push(
                    place.map_or_else(|fixed| fixed, |node| Location::Register(registers[node])),
                ),
            }
        }
        allocation
    }
}
