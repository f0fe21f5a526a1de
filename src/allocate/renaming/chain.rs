//! Kempe chains: sets of webs that can exchange two registers.

use super::pricer::Pricer;
use super::webs::Webs;
use crate::allocate::Register;
use crate::coalesce::Node;

/// Longer chains are seldom legal, and take long to price.
const MAX_CHAIN: usize = 48;

/// The webs with which a chain starts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Web,
    /// All that have its register.
    Register,
}

/// The webs' registers, and the last chain that was formed among them.
pub(super) struct Chain<'a> {
    pub webs: &'a Webs,
    pub pricer: Pricer<'a>,
    /// By node: whether it may no longer change.
    pub is_settled: Vec<bool>,
    members: Vec<Node>,
    /// By node.
    is_member: Vec<bool>,
    registers: [Register; 2],
}

impl<'a> Chain<'a> {
    pub fn new(webs: &'a Webs, pricer: Pricer<'a>) -> Self {
        let none = vec![false; pricer.registers.len()];
        Self {
            webs,
            pricer,
            is_settled: none.clone(),
            members: Vec::new(),
            is_member: none,
            registers: [Register::new(0); 2],
        }
    }

    fn add(&mut self, node: Node) {
        if !std::mem::replace(&mut self.is_member[node], true) {
            self.members.push(node);
        }
    }

    /// Forms the chain that gives a web another register. It takes in the webs that are in the way,
    /// and each partner that would be left if it `follows`. Returns whether all can exchange.
    pub fn form(
        &mut self,
        node: Node,
        new: Register,
        reach: Reach,
        mut follows: impl FnMut() -> bool,
    ) -> bool {
        let (webs, [a, b]) = (self.webs, [self.pricer.registers[node], new]);
        self.registers = [a, b];
        (self.members.drain(..)).for_each(|last| self.is_member[last] = false);
        self.add(node);
        for &other in webs.movable.iter().take_while(|_| reach == Reach::Register) {
            if self.pricer.registers[other] == a {
                self.add(other);
            }
        }
        let mut next = 0;
        while let Some(&node) = self.members.get(next) {
            let old = self.pricer.registers[node];
            let new = if old == a { b } else { a };
            let is_too_long = reach == Reach::Web && next == MAX_CHAIN;
            if !webs.allowed(node).contains(new) || self.is_settled[node] || is_too_long {
                return false;
            }
            for &neighbor in &webs.neighbors[node] {
                if self.pricer.registers[neighbor] == new {
                    self.add(neighbor);
                }
            }
            for index in 0..self.pricer.partners[node].len() {
                let partner = self.pricer.partners[node][index];
                let can_follow =
                    self.pricer.registers[partner] == old && webs.allowed(partner).contains(new);
                if can_follow && follows() {
                    self.add(partner);
                }
            }
            next += 1;
        }
        true
    }

    /// Exchanges the chain's registers, unless the change in cost is not `accepted`. Returns that change.
    pub fn exchange(&mut self, accepted: impl FnOnce(i64) -> bool) -> Option<i64> {
        let before = self.pricer.cost_around(&self.members);
        self.pricer.exchange(&self.members, self.registers);
        let change = self.pricer.cost_around(&self.members) as i64 - before as i64;
        if accepted(change) {
            return Some(change);
        }
        self.pricer.exchange(&self.members, self.registers);
        None
    }
}
