//! An allocation as a graph. A web is a stretch over which one value stays in one register.

use crate::allocate::ir::equalities::Equal;
use crate::allocate::model::split::{Site, Split, Use};
use crate::allocate::{
    Allocation, Equalities, Function, Location, Move, Needed, Register, Registers, Role, Step,
    Target, Value,
};
use crate::coalesce::Node;
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap};

/// The first nodes are the machine's registers. A node that is joined to another is in no use.
pub(super) struct Webs {
    split: Split,
    /// By node, without the machine's registers: those are taken from what it allows.
    pub neighbors: Vec<Vec<Node>>,
    /// The nodes that have a choice.
    pub movable: Vec<Node>,
}

/// Goes through a block backwards.
struct Walk<'a> {
    function: &'a Function,
    equalities: &'a Equalities,
    split: Split,
    /// By node.
    registers: Vec<Register>,
    /// The values that are needed in registers from here on.
    held: BTreeMap<Value, Node>,
}

impl Walk<'_> {
    fn new_node(&mut self, value: Value, register: Register) -> Node {
        let declaration = &self.function.values[value];
        if declaration.pinned {
            return register.register();
        }
        self.registers.push(register);
        self.split.add_node(declaration.class)
    }

    fn read(&mut self, value: Value, register: Register) -> Node {
        let known = self.held.get(&value).copied();
        let node = known.unwrap_or_else(|| self.new_node(value, register));
        self.held.insert(value, node);
        node
    }

    /// Keeps values that are written together apart, and apart from all that live on, unless they `may_share`.
    fn write(&mut self, written: &[(Value, Node)], may_share: impl Fn(Value, Value) -> bool) {
        let others = self.held.iter().map(|(&value, &node)| (value, node));
        for (index, &(value, node)) in written.iter().enumerate() {
            let all = others.clone().chain(written[..index].iter().copied());
            let rivals = all.filter(|other| !may_share(value, other.0));
            (self.split.interferences).extend(rivals.map(|rival| (node, rival.1)));
        }
    }

    fn add_instruction(&mut self, at: usize, step: &Step) {
        let (instruction, equal) = (
            &self.function.instructions[at],
            &self.equalities[at].writing,
        );
        let mut sites = step.operands.iter().copied().map(Site::fixed).collect_vec();
        let in_registers = |does: fn(Role) -> bool| {
            let placed = instruction.operands.iter().zip(&step.operands).enumerate();
            let chosen = placed.filter(move |(_, pair)| does(pair.0.role));
            chosen.filter_map(|(position, (o, l))| Some((position, o.value, l.register()?)))
        };
        let mut results = Vec::new();
        for (position, value, register) in in_registers(Role::writes) {
            let node = self.held.remove(&value);
            let node = node.unwrap_or_else(|| self.new_node(value, register));
            sites[position] = Site::Node(node);
            results.push((value, node));
        }
        let source =
            (self.function.pinned_copy(instruction)).map(|_| instruction.operands[1].value);
        self.write(&results, |result, other| {
            Some(other) == source || equal.holds(result, other)
        });
        for &node in self.held.values() {
            self.split.allowed[node] = self.split.allowed[node] - instruction.clobbers;
        }
        for (position, tied, _) in in_registers(|role| role == Role::Tied) {
            self.held
                .extend(sites[position].node().map(|node| (tied, node)));
        }
        for (position, input, register) in in_registers(Role::reads) {
            sites[position] = Site::Node(self.read(input, register));
        }
        // What else takes a register while the inputs are read.
        let mut early: Vec<Node> = Vec::new();
        for (position, operand) in instruction.operands.iter().enumerate() {
            let (node, original) = match (step.operands[position], sites[position]) {
                (Location::Duplicate { to, .. }, Site::Node(from)) => {
                    let to = self.new_node(operand.value, to);
                    sites[position] = Site::Duplicate { from, to };
                    (to, Some(from))
                }
                (_, Site::Node(node)) if operand.role == Role::EarlyDef => (node, None),
                _ => continue,
            };
            let rivals = self
                .held
                .values()
                .chain(&early)
                .filter(|&&r| Some(r) != original);
            (self.split.interferences).extend(rivals.map(|&rival| (node, rival)));
            early.push(node);
        }
        for (operand, site) in instruction.operands.iter().zip(sites) {
            if let Some(node) = site.node() {
                self.split.allowed[node] = self.split.allowed[node] & operand.allowed;
            }
            self.split.uses.push((at, Use::Operand(site)));
        }
    }

    /// A move into a register that nothing reads is left out.
    fn add_moves(&mut self, at: usize, moves: &[Move]) {
        let equal: &Equal = &self.equalities[at].reading;
        let arriving = moves.iter().filter(|shift| shift.destination().is_some());
        let arriving =
            arriving.filter_map(|shift| Some((shift, self.held.remove_entry(&shift.value())?)));
        let (shifts, arrivals): (Vec<&Move>, Vec<_>) = arriving.unzip();
        self.write(&arrivals, |one, other| equal.holds(one, other));
        for (&shift, (value, to)) in shifts.into_iter().zip(arrivals) {
            let used = match shift {
                Move::Copy(_, from, _) => Use::Carry(value, self.read(value, from), to),
                Move::Repeat(_, constant, _) => Use::Repeat(value, constant, to),
                _ => Use::Fetch(value, to),
            };
            self.split.uses.push((at, used));
        }
        for &shift in moves {
            if let Move::Store(value, from) = shift {
                let used = Use::Store(value, self.read(value, from));
                self.split.uses.push((at, used));
            }
        }
    }

    /// Makes these nodes one with those that their values have now.
    fn join(&mut self, nodes: &BTreeMap<Value, Node>) {
        for (&value, &node) in nodes {
            let own = *self.held.entry(value).or_insert(node);
            self.split.joined.union(own.0, node.0);
        }
    }
}

impl Webs {
    /// The webs of a checked allocation, and by node its register.
    pub fn new(
        function: &Function,
        target: &Target,
        allocation: &Allocation,
    ) -> (Self, Vec<Register>) {
        let machine = Registers::all(target.register_count());
        let mut walk = Walk {
            function,
            equalities: &Equalities::new(function),
            split: Split::blank(machine.len()),
            registers: machine.iter().collect(),
            held: BTreeMap::new(),
        };
        let nodes = |Needed(held)| -> BTreeMap<Value, Node> {
            (held.into_iter().map(|(v, r)| (v, walk.new_node(v, r)))).collect()
        };
        let entries = Needed::at_entries(function, allocation)
            .into_iter()
            .map(nodes)
            .collect_vec();
        for (block, entry) in function.blocks.iter().zip(&entries) {
            walk.held.clear();
            (block.successors.iter()).for_each(|&next| walk.join(&entries[next]));
            for at in block.positions().rev() {
                walk.add_instruction(at, &allocation.steps[at]);
                walk.add_moves(at, &allocation.steps[at].moves);
            }
            walk.join(entry);
        }
        (Self::of(walk.split, machine.len()), walk.registers)
    }

    fn of(mut split: Split, registers: usize) -> Self {
        split.narrow_roots();
        let mut neighbors = vec![Vec::new(); split.allowed.len()];
        for (u, v) in std::mem::take(&mut split.interferences) {
            let (u, v) = (split.root(u), split.root(v));
            for (here, there) in [(u, v), (v, u)] {
                match there.index() < registers {
                    true => split.allowed[here].remove(Register::new(there.index())),
                    false => neighbors[here].push(there),
                }
            }
        }
        for list in &mut neighbors {
            list.sort_unstable();
            list.dedup();
        }
        let nodes = (registers..split.allowed.len()).map(Node::new);
        let movable =
            nodes.filter(|&node| split.root(node) == node && split.allowed[node].len() > 1);
        Self {
            movable: movable.collect(),
            neighbors,
            split,
        }
    }

    pub fn allowed(&self, node: Node) -> Registers {
        self.split.allowed[node]
    }

    /// The moves and operands, each with its instruction. Those of one instruction are together.
    pub fn uses(&self) -> impl Iterator<Item = (usize, Use)> {
        let root = |node| self.split.root(node);
        self.split.uses.iter().map(move |&(at, used)| match used {
            Use::Store(value, node) => (at, Use::Store(value, root(node))),
            Use::Carry(value, from, to) => (at, Use::Carry(value, root(from), root(to))),
            Use::Fetch(value, node) => (at, Use::Fetch(value, root(node))),
            Use::Repeat(value, constant, node) => (at, Use::Repeat(value, constant, root(node))),
            Use::Operand(Site::Node(node)) => (at, Use::Operand(Site::Node(root(node)))),
            Use::Operand(Site::Duplicate { from, to }) => {
                let [from, to] = [from, to].map(root);
                (at, Use::Operand(Site::Duplicate { from, to }))
            }
            Use::Operand(Site::Memory | Site::Omitted) => (at, used),
        })
    }

    /// The first instruction that has each web as an operand.
    pub fn first_operands(&self) -> HashMap<Node, usize> {
        let operands = self.uses().filter_map(|(at, used)| match used {
            Use::Operand(site) => Some((site.node()?, at)),
            _ => None,
        });
        operands.into_grouping_map().min()
    }

    /// The allocation in which each web has this register.
    pub fn allocation(&self, function: &Function, registers: &[Register]) -> Allocation {
        let nodes = (0..registers.len()).map(|node| self.split.root(Node::new(node)));
        (self.split).allocation(function, &nodes.map(|root| registers[root]).collect_vec())
    }
}
