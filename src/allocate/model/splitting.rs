//! A model's solution as a coalescing problem: Appel and George's second phase.
//!
//! The solution says which values are in registers where. Each of them gets a new node before every
//! instruction, joined to its last one by an affinity: a parallel copy at every point.

use super::split::{Member, Site, Split, Use};
use super::state::{Change, Phase, State, Stored};
use super::variables::Variables;
use crate::allocate::ir::equalities::{Content, Equal};
use crate::allocate::ir::surroundings::{Phases, Surroundings};
use crate::allocate::{Origin, Registers, Role, Value};
use crate::coalesce::{Affinity, Node};
use crate::core::Cost;
use good_lp::{Expression, IntoAffineExpression, Variable};
use itertools::Itertools;
use std::collections::BTreeMap;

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
    /// Whether the block at hand is inside the solution's frame.
    is_framed: bool,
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
        Some(class - self.vars.target.callee_saved)
            .filter(|rest| !self.is_framed && !rest.is_empty())
            .unwrap_or(class)
    }

    /// The registers that a state leaves the value, none if it is in none.
    fn registers(&self, value: Value, state: &State) -> Registers {
        let value_of = self.value_of;
        if self.naming == Naming::AsStated {
            let class = state.held.iter().find(|&&(_, x)| value_of(x) > 0.5);
            class.map_or(Registers::EMPTY, |&(class, _)| {
                self.vars.shape.classes[class]
            })
        } else if state.variables().map(value_of).sum::<f64>() > 0.5 {
            self.open(value)
        } else {
            Registers::EMPTY
        }
    }

    /// The same, and whether it is stored.
    fn decode(&self, Change { value, state }: Change) -> (Registers, bool) {
        let (state, value_of) = (&self.vars.states[state], self.value_of);
        let stored = match state.stored {
            Stored::If(m) => value_of(m) > 0.5,
            Stored::Unless(x) => value_of(x) < 0.5,
            fixed => fixed == Stored::Yes,
        };
        (self.registers(value, state), stored)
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
                let fetch = || self.fetch(at, value, v);
                let arrival = last.map_or_else(fetch, |u| Use::Carry(value, u, v));
                self.split.uses.push((at, arrival));
            }
        }
    }

    /// The cheaper way into a node, for a value that is in no register.
    fn fetch(&self, at: usize, value: Value, node: Node) -> Use {
        let (costs, to) = (&self.vars.costs, self.split.allowed[node]);
        let can_load = self.stored[value] && self.is_framed;
        let is_dearer = |own| can_load && costs.repeat(at, own, to) > costs.fetch(at, value, to);
        match self.vars.equalities[at].reading.constant(value) {
            Some(constant) if !is_dearer(constant) => Use::Repeat(value, constant, node),
            _ => Use::Fetch(value, node),
        }
    }

    /// The held values as a clique. All but the `results` are kept out of `barred`.
    fn clique(
        &mut self,
        equal: &Equal,
        barred: impl Fn(Value) -> Registers,
        results: &[Node],
    ) -> Vec<Member> {
        for (&value, &node) in self.held.iter().filter(|pair| !results.contains(pair.1)) {
            self.split.allowed[node] = self.split.allowed[node] - barred(value);
        }
        let member = |(&value, &node)| Member {
            node,
            content: equal.content(value),
        };
        self.held.iter().map(member).collect()
    }

    /// Where an operand is, as things stand.
    fn site(&self, at: usize, position: usize) -> Site {
        let value = self.vars.function.instructions[at].operands[position].value;
        let declaration = &self.vars.function.values[value];
        let node = match self.vars.folds.get(&(at, position)) {
            Some(&fold) if (self.value_of)(fold) > 0.5 => return Site::Memory,
            _ if declaration.pinned => declaration.class.first().map(|own| own.register()),
            _ => self.held.get(&value).copied(),
        };
        node.map_or(Site::Omitted, Site::Node)
    }

    /// Gives an input a node of its own where the solution has a duplicate. Coalescing may make one
    /// too, of a value that shares its register with nothing.
    fn duplicate(
        &mut self,
        at: usize,
        position: usize,
        from: Node,
        readers: &mut Vec<Member>,
    ) -> Option<Site> {
        let (vars, around) = (self.vars, &self.vars.surroundings[at]);
        let operand = vars.function.instructions[at].operands[position];
        let value =
            Some(operand.value).filter(|_| operand.may_duplicate && !vars.shape.exclusive)?;
        let stated = vars.duplicates.get(&(at, position));
        let stated = stated.map(|&state| self.registers(value, &vars.states[state]));
        let original = readers.iter_mut().find(|member| member.node == from)?;
        let is_alone = original.content.is_none() && around.shared(value).reading.is_empty();
        let is_open = is_alone && self.naming == Naming::Open;
        let registers = if is_open { self.open(value) } else { stated? };
        let registers = (registers & operand.allowed) - around.busy.reading;
        let to = (!registers.is_empty()).then(|| self.split.add_node(registers))?;
        let content = is_open.then_some(Content::Like(value));
        original.content = original.content.or(content);
        readers.push(Member { node: to, content });
        let weight = vars.costs.copy(at, value, registers, registers);
        self.split.affinities.push(Affinity {
            u: from,
            v: to,
            weight,
        });
        Some(Site::Duplicate { from, to })
    }

    fn add_instruction(&mut self, at: usize, around: &Surroundings) {
        let function = self.vars.function;
        let instruction = &function.instructions[at];
        let Phases { reading, writing } = &self.vars.equalities[at];
        let mut readers = self.clique(reading, |value| around.barred(value).reading, &[]);
        let site = |position| match self.site(at, position) {
            own @ Site::Node(node) => self
                .duplicate(at, position, node, &mut readers)
                .unwrap_or(own),
            other => other,
        };
        let mut places = (0..instruction.operands.len()).map(site).collect_vec();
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
                places[position] = self.site(at, position);
            }
            let Some(node) = places[position]
                .node()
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
                readers.push(Member {
                    node,
                    content: None,
                });
            }
        }
        self.split.cliques.push(readers);
        if instruction.writes().next().is_some() || !instruction.clobbers.is_empty() {
            let barred = |value| instruction.clobbers | around.barred(value).writing;
            let writers = self.clique(writing, barred, &results);
            self.split.cliques.push(writers);
        }
        if self.naming == Naming::Open {
            self.add_short_forms(at, &places, around);
        }
        self.split
            .add_operands(function, &self.vars.costs, at, places);
    }

    /// Affinities for the surcharges that the solution avoids, and for the jump that a copy would keep.
    /// A node that has only the fitting registers stands for them all.
    fn add_short_forms(&mut self, at: usize, places: &[Site], around: &Surroundings) {
        let instruction = &self.vars.function.instructions[at];
        if let (true, &[Site::Node(u), Site::Node(v)], weight @ 1..) =
            (instruction.is_copy, places, self.jump)
        {
            self.split.affinities.push(Affinity { u, v, weight });
        }
        for (index, surcharge) in instruction.surcharges.iter().enumerate() {
            if self.is_paid(&self.vars.surcharges[&(at, index)]) {
                continue;
            }
            let weight = self.vars.costs.surcharge(at, index);
            for &(position, fitting) in &surcharge.within {
                let fitting = fitting & instruction.operands[position].allowed;
                if let (Site::Node(v), false) = (
                    places[position],
                    fitting.is_subset(self.vars.target.callee_saved),
                ) {
                    let u = self.split.add_node(fitting);
                    self.split.affinities.push(Affinity { u, v, weight });
                }
            }
            let is_ending = |&&input: &&usize| !around.survives(instruction.operands[input].value);
            let ending = surcharge.over.iter().filter(is_ending);
            let pairs = ending.filter_map(|&input| places[0].node().zip(places[input].node()));
            (self.split.affinities).extend(pairs.map(|(u, v)| Affinity { u, v, weight }));
        }
    }

    fn add_block(&mut self, index: usize) -> [BTreeMap<Value, Node>; 2] {
        let block = &self.vars.function.blocks[index];
        let outside = self.vars.outside.get(block.depth);
        self.is_framed = outside.is_none_or(|&outside| (self.value_of)(outside) >= 0.5);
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
            is_framed: true,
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
}
