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
use crate::core::Cost;
use good_lp::{Expression, IntoAffineExpression, Variable};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use std::collections::BTreeMap;

/// A move or an operand, with nodes for registers.
#[derive(Clone, Copy)]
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
    /// The callee-saved registers, if the block at hand is outside of the solution's frame.
    unframed: Registers,
    /// What a copy in that block costs beyond its price.
    jump: Cost,
}

impl Walk<'_> {
    fn is_paid(&self, charge: &Expression) -> bool {
        let terms = charge.linear_coefficients();
        terms.fold(charge.constant(), |sum, (x, a)| {
            sum + a * (self.value_of)(x)
        }) > 0.5
    }

    /// The registers that coalescing may give a value in the block at hand.
    fn open(&self, value: Value) -> Registers {
        let class = self.vars.function.values[value].class;
        Some(class - self.unframed)
            .filter(|rest| !rest.is_empty())
            .unwrap_or(class)
    }

    /// The registers that a state leaves the value, none if it is in none; and whether it is stored.
    fn decode(&self, Change { value, state }: Change) -> (Registers, bool) {
        let (state, value_of) = (&self.vars.states[state], self.value_of);
        let registers = if self.naming == Naming::AsStated {
            let class = state.held.iter().find(|&&(_, x)| value_of(x) > 0.5);
            class.map_or(Registers::EMPTY, |&(class, _)| {
                self.vars.shape.classes[class]
            })
        } else if state.variables().map(value_of).sum::<f64>() > 0.5 {
            self.open(value)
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
    fn add_moves(&mut self, at: usize, around: &Surroundings) {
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
            let classes = self.held.keys().map(|&value| (value, self.open(value)));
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
        for (value, mut registers) in next {
            let shared = around.shared(value).reading;
            if self.naming == Naming::Open && !(shared & registers).is_empty() {
                // No move may enter a shared register, so the node goes on while it could be there.
                let readable = self.vars.state_in(value, Phase::Read.at(at)).registers;
                let is_evicted = around.survives(value) && shared.is_subset(instruction.clobbers);
                if self.held.contains_key(&value) && !(shared & readable).is_empty() && !is_evicted
                {
                    continue;
                }
                registers = registers - shared;
            }
            let last = self.held.remove(&value);
            if !registers.is_empty() {
                let (v, class) = (self.split.add_node(registers), function.values[value].class);
                let weight = self.vars.costs.copy(at, value, class, registers) + self.jump;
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
    fn add_clique(&mut self, barred: impl Fn(Value) -> Registers, others: &[Node]) {
        let held = self.held.values().copied().collect_vec();
        for (&value, &node) in self.held.iter().filter(|pair| !others.contains(pair.1)) {
            self.split.allowed[node] = self.split.allowed[node] - barred(value);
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
        self.add_clique(|value| around.barred(value).reading, &[]);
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
                self.restrict(node, operand.allowed - around.barred(operand.value).writing);
                results.push(node);
            }
            if operand.role == Role::EarlyDef {
                self.restrict(node, operand.allowed - around.busy.reading);
                self.split.cliques[reading].push(node);
            }
        }
        if instruction.writes().next().is_some() || !instruction.clobbers.is_empty() {
            self.add_clique(
                |value| instruction.clobbers | around.barred(value).writing,
                &results,
            );
        }
        if self.naming == Naming::Open {
            self.add_short_forms(at, &places, around);
        }
        self.split
            .add_operands(function, &self.vars.costs, at, places);
    }

    /// Affinities for the surcharges that the solution avoids, and for the jump that a copy would keep.
    /// A node that has only the fitting registers stands for them all.
    fn add_short_forms(
        &mut self,
        at: usize,
        places: &[Result<Node, Location>],
        around: &Surroundings,
    ) {
        let instruction = &self.vars.function.instructions[at];
        if let (true, &[Ok(u), Ok(v)], weight @ 1..) = (instruction.is_copy, places, self.jump) {
            self.split.affinities.push(Affinity { u, v, weight });
        }
        for (index, surcharge) in instruction.surcharges.iter().enumerate() {
            if self.is_paid(&self.vars.surcharges[&(at, index)]) {
                continue;
            }
            let weight = self.vars.costs.surcharge(at, index);
            for &(position, fitting) in &surcharge.within {
                let fitting = fitting & instruction.operands[position].allowed;
                if let (Ok(v), false) = (
                    places[position],
                    fitting.is_subset(self.vars.target.callee_saved),
                ) {
                    let u = self.split.add_node(fitting);
                    self.split.affinities.push(Affinity { u, v, weight });
                }
            }
            let is_ending = |&&input: &&usize| !around.survives(instruction.operands[input].value);
            let ending = surcharge.over.iter().filter(is_ending);
            let pairs = ending.filter_map(|&input| places[0].ok().zip(places[input].ok()));
            (self.split.affinities).extend(pairs.map(|(u, v)| Affinity { u, v, weight }));
        }
    }

    fn add_block(&mut self, index: usize) -> [BTreeMap<Value, Node>; 2] {
        let block = &self.vars.function.blocks[index];
        let outside = self.vars.outside.get(block.depth);
        self.unframed = match outside.is_some_and(|&outside| (self.value_of)(outside) < 0.5) {
            true => self.vars.target.callee_saved,
            false => Registers::EMPTY,
        };
        let is_idle = (self.vars.jumps.get(&index)).is_some_and(|jump| !self.is_paid(jump));
        self.jump = Cost::from(is_idle) * self.vars.costs.jump(index);
        self.held.clear();
        self.settle(&self.vars.changes[block.instructions.start][Phase::Entry as usize]);
        let entry = self.held.clone();
        for at in block.positions() {
            let around = &self.vars.surroundings[at];
            // A result that nothing reads is gone.
            self.held.retain(|value, _| around.is_live(*value));
            self.add_moves(at, around);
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
                let (u, weight) = (wanted.register(), costs.missed_preference(at));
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
            unframed: Registers::EMPTY,
            jump: 0,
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
