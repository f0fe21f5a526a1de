//! What the webs' registers cost, as terms that each depend on a few of them.

use super::webs::Webs;
use crate::allocate::cost::CostModel;
use crate::allocate::model::split::{Site, Use};
use crate::allocate::{Constant, Function, Operand, Origin, Register, Registers, Target, Value};
use crate::coalesce::Node;
use crate::core::Cost;
use itertools::Itertools;
use smallvec::SmallVec;

enum Term {
    Instruction(usize, Vec<Site>),
    Carry(usize, Value, [Node; 2]),
    Fetch(usize, Value, Node),
    Repeat(usize, Constant, Node),
    /// A block that is idle if the two nodes of each of its copies have one register.
    Jump(usize, Vec<[Node; 2]>),
}

/// How many webs ask something of the frame.
struct FrameUse {
    /// By node: the least depth at which it is named, if it is.
    depths: Vec<Option<usize>>,
    /// The least depth at which a slot is used, if one is.
    slots: Option<usize>,
    /// By register.
    holders: Vec<usize>,
    /// By depth: the webs in callee-saved registers.
    saved_at: Vec<usize>,
    forced: Registers,
    callee_saved: Registers,
}

/// The cost of the spill code itself is left out, and so is that of cycles.
pub(super) struct Pricer<'a> {
    function: &'a Function,
    costs: CostModel<'a>,
    /// By node.
    pub registers: Vec<Register>,
    /// By node: those with which it would like to have one register.
    pub partners: Vec<Vec<Node>>,
    terms: Vec<Term>,
    /// By node.
    terms_of: Vec<Vec<usize>>,
    /// By term: the last question in which it was counted.
    counted: Vec<u64>,
    questions: u64,
    frame: FrameUse,
}

impl FrameUse {
    fn count(&mut self, node: Node, register: Register, change: isize) {
        if let Some(depth) = self.depths[node].filter(|_| self.callee_saved.contains(register)) {
            for count in [&mut self.holders[register], &mut self.saved_at[depth]] {
                *count = count.wrapping_add_signed(change);
            }
        }
    }

    fn cost(&self, costs: &CostModel) -> Cost {
        let held = self.callee_saved.iter().filter(|&r| self.holders[r] > 0);
        let depths = self.saved_at.iter().position(|&webs| webs > 0);
        let depth = depths.into_iter().chain(self.slots).min();
        let saved = self.forced | held.collect();
        costs.frame(
            saved,
            depth.unwrap_or(costs.innermost()),
            self.slots.is_some(),
        )
    }
}

impl<'a> Pricer<'a> {
    pub fn new(
        function: &'a Function,
        target: &'a Target,
        webs: &Webs,
        registers: Vec<Register>,
    ) -> Self {
        let (nodes, costs) = (registers.len(), CostModel::new(function, target));
        let mut pricer = Self {
            frame: FrameUse {
                depths: vec![None; nodes],
                slots: None,
                holders: vec![0; target.register_count()],
                saved_at: vec![0; costs.innermost() + 1],
                forced: function.always_written() & target.callee_saved,
                callee_saved: target.callee_saved,
            },
            function,
            costs,
            registers,
            partners: vec![Vec::new(); nodes],
            terms: Vec::new(),
            terms_of: vec![Vec::new(); nodes],
            counted: Vec::new(),
            questions: 0,
        };
        for (block, uses) in &webs.uses().chunk_by(|used| function.block_of(used.0)) {
            pricer.add_block(block, &uses.collect_vec());
        }
        pricer.frame.depths[..target.register_count()].fill(None);
        for (node, &register) in pricer.registers.iter().enumerate() {
            pricer.frame.count(Node::new(node), register, 1);
        }
        pricer
    }

    fn add_term(&mut self, nodes: impl IntoIterator<Item = Node>, term: Term) {
        (nodes.into_iter()).for_each(|node| self.terms_of[node].push(self.terms.len()));
        self.terms.push(term);
        self.counted.push(0);
    }

    fn add_partners(&mut self, [u, v]: [Node; 2]) {
        self.partners[u].push(v);
        self.partners[v].push(u);
    }

    fn add_block(&mut self, block: usize, uses: &[(usize, Use)]) {
        let function = self.function;
        let lower = |least: &mut Option<usize>| {
            *least = Some(
                least
                    .unwrap_or(usize::MAX)
                    .min(function.blocks[block].depth),
            );
        };
        let (mut copies, mut can_be_idle) = (Vec::new(), true);
        for step in uses.chunk_by(|a, b| a.0 == b.0) {
            let (at, mut places) = (step[0].0, Vec::new());
            for &(_, used) in step {
                let (named, uses_slot) = match used {
                    Use::Store(_, node) => (Some(node), true),
                    Use::Fetch(value, node) => {
                        self.add_term([node], Term::Fetch(at, value, node));
                        (
                            Some(node),
                            function.values[value].origin != Origin::Constant,
                        )
                    }
                    Use::Repeat(_, constant, node) => {
                        self.add_term([node], Term::Repeat(at, constant, node));
                        (Some(node), false)
                    }
                    Use::Carry(value, from, to) => {
                        self.add_term([from, to], Term::Carry(at, value, [from, to]));
                        copies.push([from, to]);
                        lower(&mut self.frame.depths[from]);
                        (Some(to), false)
                    }
                    Use::Operand(place) => {
                        places.push(place);
                        (place.original().into_iter())
                            .for_each(|from| lower(&mut self.frame.depths[from]));
                        (place.node(), place == Site::Memory)
                    }
                };
                can_be_idle &= !matches!(used, Use::Store(..) | Use::Fetch(..) | Use::Repeat(..));
                named
                    .into_iter()
                    .for_each(|node| lower(&mut self.frame.depths[node]));
                if uses_slot {
                    lower(&mut self.frame.slots);
                }
            }
            match (function.instructions[at].is_copy, &places[..]) {
                (true, &[Site::Node(to), Site::Node(from)]) => copies.push([from, to]),
                _ => can_be_idle &= places.iter().all(|&place| place == Site::Omitted),
            }
            self.add_instruction(at, places);
        }
        copies.iter().for_each(|&copy| self.add_partners(copy));
        if can_be_idle && self.costs.jump(block) > 0 {
            self.add_term(copies.concat(), Term::Jump(block, copies));
        }
    }

    /// Most instructions cost the same in all registers, and get no term.
    fn add_instruction(&mut self, at: usize, places: Vec<Site>) {
        let instruction = &self.function.instructions[at];
        for &input in instruction.surcharges.iter().flat_map(|each| &each.over) {
            if let (Site::Node(result), Site::Node(input)) = (places[0], places[input]) {
                self.add_partners([result, input]);
            }
        }
        for &place in &places {
            if let Site::Duplicate { from, to } = place {
                self.add_partners([from, to]);
            }
        }
        let is_choosy =
            |operand: &Operand| operand.preferred != operand.allowed || operand.may_duplicate;
        if instruction.operands.iter().any(is_choosy)
            || self.costs.definition(at, Registers::EMPTY) > 0
            || instruction.is_copy
            || instruction.pair.is_some()
            || !instruction.surcharges.is_empty()
        {
            let nodes = places
                .iter()
                .flat_map(|place| [place.original(), place.node()]);
            let nodes = nodes.flatten().collect_vec();
            self.add_term(nodes, Term::Instruction(at, places));
        }
    }

    fn cost(&self, term: &Term) -> Cost {
        let set = |node: Node| Registers::only(self.registers[node]);
        let are_apart = |&[u, v]: &[Node; 2]| self.registers[u] != self.registers[v];
        match *term {
            Term::Instruction(at, ref places) => {
                let locations = places.iter().map(|&place| place.locate(&self.registers));
                (self.costs).instruction(at, &locations.collect::<SmallVec<[_; 8]>>())
            }
            Term::Carry(at, value, nodes @ [from, to]) => {
                Cost::from(are_apart(&nodes)) * self.costs.copy(at, value, set(from), set(to))
            }
            Term::Fetch(at, value, node) => self.costs.fetch(at, value, set(node)),
            Term::Repeat(at, constant, node) => self.costs.repeat(at, constant, set(node)),
            Term::Jump(block, ref copies) => {
                Cost::from(copies.iter().any(are_apart)) * self.costs.jump(block)
            }
        }
    }

    pub fn is_callee_saved(&self, register: Register) -> bool {
        self.frame.callee_saved.contains(register)
    }

    /// The median cost of a copy, as a scale for all changes.
    pub fn typical_cost(&self) -> Cost {
        let copies = self
            .function
            .walk()
            .filter(|(_, instruction, _)| instruction.is_copy);
        let costs = copies
            .map(|(at, ..)| self.costs.kept_copy(at))
            .sorted()
            .collect_vec();
        costs
            .get(costs.len() / 2)
            .map_or(1, |&median| median.max(1))
    }

    /// The frame's cost, and that of the terms which depend on these nodes.
    pub fn cost_around(&mut self, nodes: &[Node]) -> Cost {
        self.questions += 1;
        let mut sum = self.frame.cost(&self.costs);
        for &term in nodes.iter().flat_map(|&node| &self.terms_of[node]) {
            if std::mem::replace(&mut self.counted[term], self.questions) != self.questions {
                sum += self.cost(&self.terms[term]);
            }
        }
        sum
    }

    /// Each of these nodes has one of two registers, and gets the other.
    pub fn exchange(&mut self, nodes: &[Node], [a, b]: [Register; 2]) {
        for &node in nodes {
            let (old, new) = if self.registers[node] == a {
                (a, b)
            } else {
                (b, a)
            };
            self.frame.count(node, old, -1);
            self.frame.count(node, new, 1);
            self.registers[node] = new;
        }
    }
}
