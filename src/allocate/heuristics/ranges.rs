//! A function's live ranges when some of its values are spilled.
//!
//! A value that is not spilled is one range. A spilled value has a tiny range at each instruction
//! that cannot fold it. Ranges are the nodes of a coalescing graph, after the registers.

use super::spills::{self, Spills};
use crate::allocate::cost::CostModel;
use crate::allocate::{
    Allocation, Block, Function, LiveSet, Liveness, Location, Move, Operand, Origin, Register,
    Registers, Role, Target, Value,
};
use crate::coalesce::graph::Draft;
use crate::coalesce::{Affinity, Graph, Node};
use crate::core::Cost;
use smallvec::SmallVec;

/// What an allocator may want to know about a range.
#[derive(Debug, Clone)]
pub(super) struct Range {
    /// `None` for a register, and for a range that spilling made and so cannot shorten.
    pub value: Option<Value>,
    /// What spilling it would add.
    pub spill_cost: Cost,
    /// The first and the last point in the order of the instructions. Instruction i reads at point
    /// 2i and writes at 2i + 1.
    pub extent: (usize, usize),
    /// The sets that its operands prefer, each with the cost of missing it.
    pub preferences: SmallVec<[(Registers, Cost); 1]>,
    /// The sets that calls destroy while it lives, each with the cost of saving it around them.
    pub calls: Vec<(Registers, Cost)>,
}

/// Where an operand is, before its range has a register.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    Range(Node),
    Fixed(Location),
}

pub(super) struct Ranges {
    /// By value; `None` if it is spilled everywhere.
    pub nodes: Vec<Option<Node>>,
    /// The calls around which a range is saved if they destroy its register, by position.
    pub crossings: Vec<(usize, Value)>,
    pub graph: Graph,
    /// By node.
    pub ranges: Vec<Range>,
    /// Pairs of ranges that are cheaper in consecutive registers, with the cost of being apart.
    pub pairs: Vec<(Node, Node, Cost)>,
    /// By instruction and operand.
    places: Vec<SmallVec<[Place; 4]>>,
}

struct Builder<'a> {
    function: &'a Function,
    costs: CostModel<'a>,
    spills: &'a Spills,
    saves_around_calls: bool,
    crossings: Vec<(usize, Value)>,
    draft: Draft,
    ranges: Vec<Range>,
    pairs: Vec<(Node, Node, Cost)>,
    /// By value; `None` if it is spilled.
    nodes: Vec<Option<Node>>,
}

impl Range {
    fn new(value: Option<Value>) -> Self {
        Self {
            value,
            spill_cost: 0,
            extent: (usize::MAX, 0),
            preferences: SmallVec::new(),
            calls: Vec::new(),
        }
    }

    /// What saving it around calls costs in any of these registers, at most.
    pub fn call_cost(&self, registers: Registers) -> Cost {
        let hits = self
            .calls
            .iter()
            .filter(|call| !(call.0 & registers).is_empty());
        hits.map(|call| call.1).sum()
    }
}

impl Builder<'_> {
    fn add_range(&mut self, value: Option<Value>, allowed: Registers) -> Node {
        self.ranges.push(Range::new(value));
        self.draft
            .add_value(Node::new(self.ranges.len() - 1), allowed)
    }

    fn extend(&mut self, node: Node, point: usize) {
        let (first, last) = self.ranges[node].extent;
        self.ranges[node].extent = (first.min(point), last.max(point));
    }

    fn separate(&mut self, u: Node, v: Node) {
        let allowed = &mut self.draft.allowed;
        if u.min(v).index() < self.draft.registers {
            // Barring at once keeps the many edges to registers out of the list.
            let (register, value) = (u.min(v), u.max(v));
            allowed[value] = allowed[value] - allowed[register];
        } else if !(allowed[u] & allowed[v]).is_empty() {
            self.draft.interferences.push((u, v));
        }
    }

    fn separate_from(&mut self, node: Node, live: &LiveSet) {
        for &value in live.members() {
            self.nodes[value]
                .into_iter()
                .for_each(|other| self.separate(node, other));
        }
    }

    /// The value's own range, unless it is in memory at this instruction.
    fn node_at(&self, value: Value, at: usize) -> Option<Node> {
        self.nodes[value].filter(|_| !self.spills.covers_in_part(value, at))
    }

    fn places(&mut self, at: usize) -> SmallVec<[Place; 4]> {
        let instruction = &self.function.instructions[at];
        let mut places: SmallVec<[Place; 4]> = SmallVec::new();
        for (position, operand) in instruction.operands.iter().enumerate() {
            let may_fold = !places.contains(&Place::Fixed(Location::Memory));
            places.push(if let Some(node) = self.node_at(operand.value, at) {
                Place::Range(node)
            } else if let Some(twin) = spills::twin(instruction, position) {
                places[twin]
            } else if let Some(location) =
                spills::without_register(self.function, instruction, position, may_fold)
            {
                Place::Fixed(location)
            } else {
                Place::Range(self.add_range(None, operand.allowed))
            });
        }
        places
    }

    /// Keeps the values that outlive an instruction out of what it destroys, or prices their saves.
    fn cross(&mut self, at: usize, block: &Block, live: &LiveSet) {
        let function = self.function;
        let clobbers = function.instructions[at].clobbers;
        let has_room = |at: usize| at < block.instructions.end && !function.instructions[at].glued;
        let can_save = self.saves_around_calls && has_room(at) && has_room(at + 1);
        for &value in live.members() {
            let Some(node) = self.nodes[value] else {
                continue;
            };
            if !can_save
                || function.values[value].pinned
                || self.spills.regions.contains_key(&value)
            {
                self.draft.allowed[node] = self.draft.allowed[node] - clobbers;
                continue;
            }
            let lost = function.values[value].class & clobbers;
            let cost = self.costs.spill(at, value) + self.costs.fetch(at + 1, value, lost);
            let calls = &mut self.ranges[node].calls;
            match calls.iter_mut().find(|call| call.0 == clobbers) {
                Some(call) => call.1 += cost,
                None => calls.push((clobbers, cost)),
            }
            self.crossings.push((at, value));
        }
    }

    /// Adds an instruction's constraints, and turns the values live after it into those live before.
    fn visit(&mut self, at: usize, block: &Block, live: &mut LiveSet) -> SmallVec<[Place; 4]> {
        let instruction = &self.function.instructions[at];
        let places = self.places(at);
        let node_at = |position: usize| match places[position] {
            Place::Range(node) => Some(node),
            Place::Fixed(_) => None,
        };
        let operands = instruction.operands.iter().enumerate();
        let held: SmallVec<[_; 4]> = operands
            .filter_map(|(position, operand)| Some((node_at(position)?, operand)))
            .collect();
        instruction
            .writes()
            .for_each(|operand| live.remove(operand.value));
        if !instruction.clobbers.is_empty() {
            self.cross(at, block, live);
        }
        for (position, operand) in instruction.operands.iter().enumerate() {
            if let Some(range) = node_at(position).map(|node| &mut self.ranges[node]) {
                range.spill_cost += spills::cost(self.function, &self.costs, at, position);
                if operand.preferred != operand.allowed {
                    let cost = self.costs.missed_preference(at);
                    range.preferences.push((operand.preferred, cost));
                }
            }
        }
        for &(node, operand) in &held {
            self.draft.allowed[node] = self.draft.allowed[node] & operand.allowed;
            self.extend(node, 2 * at + usize::from(operand.role == Role::Def));
            self.extend(node, 2 * at + usize::from(operand.role.writes()));
            if operand.role.writes() {
                self.separate_from(node, live);
            }
            for &(other, theirs) in held
                .iter()
                .filter(|pair| pair.0 != node || operand.role == Role::EarlyDef)
            {
                let is_early = operand.role == Role::EarlyDef && theirs.role.reads();
                let both = |does: fn(Role) -> bool| {
                    does(operand.role) && does(theirs.role) && other < node
                };
                if is_early || both(Role::writes) || both(Role::reads) {
                    self.separate(node, other);
                }
            }
        }
        for &(node, operand) in held.iter().filter(|pair| pair.1.role.reads()) {
            if self.node_at(operand.value, at).is_none() {
                self.separate_from(node, live);
            }
        }
        let unspilled = instruction
            .reads()
            .filter(|operand| self.node_at(operand.value, at).is_some());
        unspilled.for_each(|operand| live.insert(operand.value));
        for &value in self.spills.reloads(at) {
            if let Some(node) = self.nodes[value] {
                live.remove(value);
                self.separate_from(node, live);
            }
        }
        if instruction.is_copy
            && let Some((u, v)) = node_at(0).zip(node_at(1))
        {
            let weight = self.costs.kept_copy(at);
            self.draft.affinities.push(Affinity { u, v, weight });
        }
        let pair = instruction
            .pair
            .and_then(|[first, second]| node_at(first).zip(node_at(second)));
        self.pairs
            .extend(pair.map(|(first, second)| (first, second, self.costs.unpaired(at))));
        places
    }

    fn extend_all(&mut self, live: &LiveSet, point: usize) {
        for &value in live.members() {
            self.nodes[value]
                .into_iter()
                .for_each(|node| self.extend(node, point));
        }
    }
}

impl Ranges {
    /// With `saves_around_calls`, a range may outlive a call in a register that the call destroys.
    pub fn new(
        function: &Function,
        target: &Target,
        liveness: &Liveness,
        spills: &Spills,
        saves_around_calls: bool,
    ) -> Self {
        let mut builder = Builder {
            function,
            costs: CostModel::new(function, target),
            spills,
            saves_around_calls,
            crossings: Vec::new(),
            draft: Draft::new(target.register_count()),
            ranges: vec![Range::new(None); target.register_count()],
            pairs: Vec::new(),
            nodes: Vec::with_capacity(function.values.len()),
        };
        for (value, declaration) in function.all_values().zip(&function.values) {
            let node = match declaration.pinned {
                true => declaration.class.first().map(Register::register),
                false => (!spills.everywhere[value])
                    .then(|| builder.add_range(Some(value), declaration.class)),
            };
            builder.nodes.push(node);
        }
        let mut places = vec![SmallVec::new(); function.instructions.len()];
        let mut live = LiveSet::new(function);
        for block in &function.blocks {
            live.clear();
            let live_out = block
                .successors
                .iter()
                .flat_map(|&next| liveness.live_in(next));
            live_out
                .filter(|&&value| spills.is_held_after(value, block.instructions.end - 1))
                .for_each(|&value| live.insert(value));
            builder.extend_all(&live, 2 * block.instructions.end - 1);
            for at in block.positions().rev() {
                places[at] = builder.visit(at, block, &mut live);
            }
            builder.extend_all(&live, 2 * block.instructions.start);
        }
        builder.crossings.sort_unstable();
        Self {
            nodes: builder.nodes,
            crossings: builder.crossings,
            graph: builder.draft.finish(),
            ranges: builder.ranges,
            pairs: builder.pairs,
            places,
        }
    }

    /// The ranges of an instruction's operands.
    pub fn operands(&self, at: usize) -> impl Iterator<Item = Node> {
        self.places[at].iter().filter_map(|place| match *place {
            Place::Range(node) => Some(node),
            Place::Fixed(_) => None,
        })
    }

    /// What spilling these ranges would add; `None` if all of them are spill code.
    pub fn spill_cost(&self, nodes: &[Node]) -> Option<Cost> {
        let ranges = nodes.iter().map(|&node| &self.ranges[node]);
        let costs = ranges
            .filter(|range| range.value.is_some())
            .map(|range| range.spill_cost);
        costs.reduce(|sum, cost| sum + cost)
    }

    /// A range's name in a trace.
    pub fn name(&self, function: &Function, node: Node) -> String {
        let range = &self.ranges[node];
        let temporary = || format!("(spill code at {})", range.extent.0 / 2);
        range
            .value
            .map_or_else(temporary, |value| function.values[value].name.clone())
    }

    /// The allocation in which each range has its register, and the spill code is in place.
    pub fn allocation(
        &self,
        function: &Function,
        spills: &Spills,
        registers: &[Register],
    ) -> Allocation {
        let mut allocation = Allocation::blank(function);
        for (at, instruction) in function.instructions.iter().enumerate() {
            for (&Operand { value, role, .. }, &place) in
                instruction.operands.iter().zip(&self.places[at])
            {
                let node = match place {
                    Place::Range(node) => node,
                    Place::Fixed(location) => {
                        allocation.steps[at].operands.push(location);
                        continue;
                    }
                };
                let register = registers[node];
                allocation.steps[at]
                    .operands
                    .push(Location::Register(register));
                let is_spill_code = self.nodes[value] != Some(node);
                if !is_spill_code && !spills.regions.contains_key(&value) {
                    continue;
                }
                let arrival = Move::fetch(function, value, register);
                if is_spill_code && role.reads() && !allocation.steps[at].moves.contains(&arrival) {
                    allocation.steps[at].moves.push(arrival);
                }
                if role.writes() && function.values[value].origin == Origin::Computed {
                    allocation.steps[at + 1]
                        .moves
                        .push(Move::Store(value, register));
                }
            }
            for &value in spills.reloads(at) {
                let reload =
                    self.nodes[value].map(|node| Move::fetch(function, value, registers[node]));
                allocation.steps[at].moves.extend(reload);
            }
        }
        self.add_saves(function, registers, &mut allocation);
        allocation
    }

    fn add_saves(&self, function: &Function, registers: &[Register], allocation: &mut Allocation) {
        for &(at, value) in &self.crossings {
            let home = self.nodes[value].map(|node| registers[node]);
            let Some(register) = home.filter(|&r| function.instructions[at].clobbers.contains(r))
            else {
                continue;
            };
            let restore = Move::fetch(function, value, register);
            let moves = &mut allocation.steps[at].moves;
            // Right after another call the value is still in its slot, and not yet in its register.
            if function.values[value].origin == Origin::Computed && !moves.contains(&restore) {
                moves.push(Move::Store(value, register));
            }
            allocation.steps[at + 1].moves.push(restore);
        }
    }
}
