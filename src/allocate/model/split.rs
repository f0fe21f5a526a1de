//! An allocation with nodes for its registers, as a graph to be colored.

use crate::allocate::cost::CostModel;
use crate::allocate::ir::equalities::Content;
use crate::allocate::{Allocation, Constant, Function, Location, Move, Register, Registers, Value};
use crate::coalesce::{Affinity, Node};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

/// An operand's [`Location`], with nodes for registers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Site {
    Node(Node),
    /// A duplicate if the two nodes get different registers.
    Duplicate {
        from: Node,
        to: Node,
    },
    Memory,
    Omitted,
}

impl Site {
    /// Each register has its own node.
    pub fn fixed(location: Location) -> Self {
        match location {
            Location::Register(register) => Self::Node(register.register()),
            Location::Duplicate { from, to } => Self::Duplicate {
                from: from.register(),
                to: to.register(),
            },
            Location::Memory => Self::Memory,
            Location::Omitted => Self::Omitted,
        }
    }

    /// The node that the instruction names.
    pub fn node(self) -> Option<Node> {
        match self {
            Self::Node(node) | Self::Duplicate { to: node, .. } => Some(node),
            Self::Memory | Self::Omitted => None,
        }
    }

    /// The node that a duplicate is taken from.
    pub fn original(self) -> Option<Node> {
        match self {
            Self::Duplicate { from, .. } => Some(from),
            _ => None,
        }
    }

    /// Its location, if each node has this register.
    pub fn locate(self, registers: &[Register]) -> Location {
        match self {
            Self::Duplicate { from, to } if registers[from] != registers[to] => {
                Location::Duplicate {
                    from: registers[from],
                    to: registers[to],
                }
            }
            Self::Node(node) | Self::Duplicate { from: node, .. } => {
                Location::Register(registers[node])
            }
            Self::Memory => Location::Memory,
            Self::Omitted => Location::Omitted,
        }
    }
}

/// A node in a clique. Those with the same content do not interfere there.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub node: Node,
    pub content: Option<Content>,
}

/// A move or an operand, with nodes for registers.
#[derive(Clone, Copy)]
pub(crate) enum Use {
    Store(Value, Node),
    /// A copy if the two nodes get different registers.
    Carry(Value, Node, Node),
    Fetch(Value, Node),
    Repeat(Value, Constant, Node),
    Operand(Site),
}

/// The first nodes are the machine's registers.
pub(crate) struct Split {
    pub allowed: Vec<Registers>,
    /// Groups of nodes that are in registers at the same time.
    pub cliques: Vec<Vec<Member>>,
    /// Further pairs of such nodes.
    pub interferences: Vec<(Node, Node)>,
    pub affinities: Vec<Affinity>,
    /// Nodes that meet on an edge of the control flow, and so must have one register.
    pub joined: UnionFind<u32>,
    /// In order, each with its instruction.
    pub uses: Vec<(usize, Use)>,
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
        places: Vec<Site>,
    ) {
        let instruction = &function.instructions[at];
        for (position, operand) in instruction.operands.iter().enumerate() {
            if let (Some(wanted), Site::Node(v)) = (operand.preferred.single(), places[position])
                && operand.preferred != operand.allowed
                && !function.values[operand.value].pinned
            {
                let (u, weight) = (wanted.register(), costs.missed_preference(at));
                self.affinities.push(Affinity { u, v, weight });
            }
        }
        if let (true, &[Site::Node(u), Site::Node(v)]) = (instruction.is_copy, places.as_slice()) {
            let weight = costs.kept_copy(at);
            self.affinities.push(Affinity { u, v, weight });
        }
        let uses = places.into_iter().map(|place| (at, Use::Operand(place)));
        self.uses.extend(uses);
    }

    /// All pairs that must have different registers, some of them twice.
    pub fn rivals(&self) -> impl Iterator<Item = (Node, Node)> {
        let pairs = self
            .cliques
            .iter()
            .flat_map(|clique| clique.iter().array_combinations());
        let differ = |[u, v]: &[&Member; 2]| u.content.is_none() || u.content != v.content;
        let pairs = pairs.filter(differ).map(|[u, v]| (u.node, v.node));
        pairs.chain(self.interferences.iter().copied())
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
                Use::Repeat(value, constant, node) => {
                    step.moves
                        .push(Move::Repeat(value, constant, registers[node]))
                }
                Use::Operand(site) => step.operands.push(site.locate(registers)),
            }
        }
        allocation
    }
}
