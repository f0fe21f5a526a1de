//! Registers as they are handed out to ranges, and the choice of the cheapest free one.

use super::ranges::Ranges;
use crate::allocate::cost::{CostModel, ENTRY};
use crate::allocate::{MAX_REGISTERS, Register, Registers, Task};
use crate::coalesce::Node;
use crate::core::Cost;
use rustc_hash::FxHashMap;

pub(super) type Gains = [Cost; MAX_REGISTERS];

#[derive(Clone)]
pub(super) struct Palette<'a> {
    ranges: &'a Ranges,
    /// By node.
    pub registers: Vec<Option<Register>>,
    /// The callee-saved registers that nothing has written yet, and the price of the first write.
    pub unsaved: Registers,
    pub save_cost: Cost,
    /// By range: the other one of a pair, how far above it this one should be, and the stake.
    mates: FxHashMap<Node, Vec<(Node, i8, Cost)>>,
}

impl<'a> Palette<'a> {
    pub fn new(task: &Task, ranges: &'a Ranges) -> Self {
        let mut registers: Vec<_> = ranges.graph.colors().iter().map(Some).collect();
        registers.resize(ranges.ranges.len(), None);
        let mut mates: FxHashMap<Node, Vec<_>> = FxHashMap::default();
        for &(first, second, cost) in &ranges.pairs {
            mates.entry(first).or_default().push((second, -1, cost));
            mates.entry(second).or_default().push((first, 1, cost));
        }
        let unsaved = task.target.callee_saved - task.function.always_written();
        Self {
            ranges,
            registers,
            unsaved,
            save_cost: CostModel::new(task.function, task.target).save(unsaved, ENTRY),
            mates,
        }
    }

    /// The registers that all of these ranges accept, and that none of their neighbors has.
    pub fn free(&self, nodes: &[Node]) -> Registers {
        let graph = &self.ranges.graph;
        let neighbors = nodes.iter().flat_map(|&node| graph.neighbors(node));
        let taken: Registers = neighbors
            .filter_map(|&other| self.registers[other])
            .collect();
        nodes.iter().fold(graph.colors() - taken, |free, &node| {
            free & graph.allowed(node)
        })
    }

    /// The other ranges of this one's pairs, how far above each it should be, and the stakes.
    pub fn mates(&self, node: Node) -> &[(Node, i8, Cost)] {
        self.mates.get(&node).map_or(&[], Vec::as_slice)
    }

    /// By register of `choices`: twice the cost of the copies, saves and misses that it avoids.
    ///
    /// `open` gives the registers that a partner without one can still take.
    pub fn gains(
        &self,
        nodes: &[Node],
        choices: Registers,
        open: impl Fn(Node) -> Registers,
    ) -> Gains {
        let graph = &self.ranges.graph;
        let mut gains = [0; MAX_REGISTERS];
        let mut favor = |set: Registers, gain: Cost| {
            (set & choices)
                .iter()
                .for_each(|r| gains[r.index()] += gain)
        };
        favor(choices - self.unsaved, 2 * self.save_cost);
        for &node in nodes {
            for link in graph.links(node) {
                // A partner that has no register yet may follow, so it counts half.
                match self.registers[link.to] {
                    Some(register) => favor(Registers::only(register), 2 * link.weight),
                    None => favor(open(link.to), link.weight),
                }
            }
            self.ranges.ranges[node]
                .preferences
                .iter()
                .for_each(|&(set, cost)| favor(set, 2 * cost));
            for &(clobbers, cost) in &self.ranges.ranges[node].calls {
                favor(choices - clobbers, 2 * cost);
            }
            for &(mate, offset, cost) in self.mates(node) {
                let beside =
                    self.registers[mate].and_then(|register| register.0.checked_add_signed(offset));
                favor(
                    choices
                        .iter()
                        .filter(|register| Some(register.0) == beside)
                        .collect(),
                    2 * cost,
                );
            }
        }
        gains
    }

    /// The one of `choices` that leaves the fewest copies, saves and missed preferences.
    pub fn cheapest(&self, nodes: &[Node], choices: Registers) -> Option<Register> {
        if choices.len() < 2 {
            return choices.first();
        }
        let gains = self.gains(nodes, choices, |partner| self.ranges.graph.allowed(partner));
        choices
            .iter()
            .min_by_key(|register| std::cmp::Reverse(gains[register.index()]))
    }

    pub fn assign(&mut self, nodes: &[Node], register: Register) {
        self.unsaved.remove(register);
        nodes
            .iter()
            .for_each(|&node| self.registers[node] = Some(register));
    }

    /// Gives these ranges their cheapest free register, if there is one.
    pub fn select(&mut self, nodes: &[Node]) -> Option<Register> {
        let register = self.cheapest(nodes, self.free(nodes))?;
        self.assign(nodes, register);
        Some(register)
    }
}
