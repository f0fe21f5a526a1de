//! An allocation as a graph. A web is a stretch over which one value stays in one register.

use crate::allocate::model::split::{Split, Use};
use crate::allocate::{
    Allocation, Function, Location, Move, Register, Registers, Role, Step, Target, Value,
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

/// By block: the values that are needed in registers at its start, with those registers.
fn needed(function: &Function, allocation: &Allocation) -> Vec<BTreeMap<Value, Register>> {
    let mut entries = vec![BTreeMap::new(); function.blocks.len()];
    let (predecessors, mut pending) = (function.predecessors(), function.reverse_postorder());
    while let Some(index) = pending.pop() {
        let block = &function.blocks[index];
        let after = block.successors.iter().flat_map(|&next| &entries[next]);
        let mut held: BTreeMap<Value, Register> = after.map(|(&v, &r)| (v, r)).collect();
        for at in block.positions().rev() {
            let (instruction, step) = (&function.instructions[at], &allocation.steps[at]);
            instruction
                .writes()
                .for_each(|result| _ = held.remove(&result.value));
            let placed = instruction.operands.iter().zip(&step.operands);
            let reads = placed.filter(|pair| pair.0.role.reads());
            held.extend(reads.filter_map(|(input, from)| Some((input.value, from.register()?))));
            let is_of_use =
                |m: &&Move| m.destination().is_none() || held.remove(&m.value()).is_some();
            let moves = step.moves.iter().filter(is_of_use).collect_vec();
            held.extend(moves.iter().filter_map(|m| Some((m.value(), m.source()?))));
        }
        if entries[index] != held {
            entries[index] = held;
            pending.extend(&predecessors[index]);
        }
    }
    entries
}

/// Goes through a block backwards.
struct Walk<'a> {
    function: &'a Function,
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

    /// Keeps nodes that are written together apart, and apart from all that live on but `source`.
    fn write(&mut self, nodes: &[Node], source: Option<Value>) {
        let others = self.held.iter().filter(|pair| Some(*pair.0) != source);
        for (index, &node) in nodes.iter().enumerate() {
            let rivals = others.clone().map(|pair| pair.1).chain(&nodes[..index]);
            (self.split.interferences).extend(rivals.map(|&rival| (node, rival)));
        }
    }

    fn add_instruction(&mut self, at: usize, step: &Step) {
        let instruction = &self.function.instructions[at];
        let mut places = step
            .operands
            .iter()
            .map(|&location| Err(location))
            .collect_vec();
        let in_registers = |does: fn(Role) -> bool| {
            let placed = instruction.operands.iter().zip(&step.operands).enumerate();
            let chosen = placed.filter(move |(_, pair)| does(pair.0.role));
            chosen.filter_map(|(position, (operand, l))| Some((position, operand, l.register()?)))
        };
        for (position, result, register) in in_registers(Role::writes) {
            let node = self.held.remove(&result.value);
            places[position] = Ok(node.unwrap_or_else(|| self.new_node(result.value, register)));
        }
        let may_share = self.function.pinned_copy(instruction).is_some();
        let results = places.iter().flatten().copied().collect_vec();
        self.write(&results, may_share.then(|| instruction.operands[1].value));
        for &node in self.held.values() {
            self.split.allowed[node] = self.split.allowed[node] - instruction.clobbers;
        }
        for (position, tied, _) in in_registers(|role| role == Role::Tied) {
            self.held
                .extend(places[position].map(|node| (tied.value, node)));
        }
        for (position, input, register) in in_registers(Role::reads) {
            places[position] = Ok(self.read(input.value, register));
        }
        for (position, ..) in in_registers(|role| role == Role::EarlyDef) {
            self.write(places[position].ok().as_slice(), None);
        }
        for (operand, place) in instruction.operands.iter().zip(places) {
            if let Ok(node) = place {
                self.split.allowed[node] = self.split.allowed[node] & operand.allowed;
            }
            self.split.uses.push((at, Use::Operand(place)));
        }
    }

    /// A move into a register that nothing reads is left out.
    fn add_moves(&mut self, at: usize, moves: &[Move]) {
        let arriving = moves.iter().filter(|shift| shift.destination().is_some());
        let arriving =
            arriving.filter_map(|shift| Some((shift, self.held.remove(&shift.value())?)));
        let (shifts, nodes): (Vec<&Move>, Vec<Node>) = arriving.unzip();
        self.write(&nodes, None);
        for (shift, to) in shifts.into_iter().zip(nodes) {
            let used = match (shift.value(), shift.source()) {
                (value, Some(from)) => Use::Carry(value, self.read(value, from), to),
                (value, None) => Use::Fetch(value, to),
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
            split: Split::blank(machine.len()),
            registers: machine.iter().collect(),
            held: BTreeMap::new(),
        };
        let nodes = |held: BTreeMap<Value, Register>| -> BTreeMap<Value, Node> {
            (held.into_iter().map(|(v, r)| (v, walk.new_node(v, r)))).collect()
        };
        let entries = needed(function, allocation)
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
            Use::Operand(place) => (at, Use::Operand(place.map(root))),
        })
    }

    /// The first instruction that has each web as an operand.
    pub fn first_operands(&self) -> HashMap<Node, usize> {
        let operands = self.uses().filter_map(|(at, used)| match used {
            Use::Operand(Ok(node)) => Some((node, at)),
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

/// An operand's location, if each node has this register.
pub(super) fn locate(place: Result<Node, Location>, registers: &[Register]) -> Location {
    place.map_or_else(|fixed| fixed, |node| Location::Register(registers[node]))
}
