//! Simulated annealing over Kempe chains: sets of webs that can exchange two registers.

use super::ledger::Ledger;
use super::webs::Webs;
use crate::Deadline;
use crate::allocate::Register;
use crate::coalesce::Node;
use fastrand::Rng;

/// The first and the last temperature, in copies.
const TEMPERATURES: [f64; 2] = [0.35, 0.06];
/// Longer chains are seldom legal, and take long to price.
const MAX_CHAIN: usize = 48;

struct Search<'a> {
    webs: &'a Webs,
    ledger: Ledger<'a>,
    random: Rng,
    chain: Vec<Node>,
    /// By node.
    is_in_chain: Vec<bool>,
}

impl Search<'_> {
    fn add(&mut self, node: Node) {
        if !std::mem::replace(&mut self.is_in_chain[node], true) {
            self.chain.push(node);
        }
    }

    /// Extends the chain by the webs that are in its way, and by a share of the partners that it
    /// would leave. Returns whether all can exchange their registers.
    fn close(&mut self, [a, b]: [Register; 2], loyalty: f32, most: usize) -> bool {
        let mut next = 0;
        while let Some(&node) = self.chain.get(next) {
            let old = self.ledger.registers[node];
            let new = if old == a { b } else { a };
            if !self.webs.allowed(node).contains(new) || next == most {
                return false;
            }
            for &neighbor in &self.webs.neighbors[node] {
                if self.ledger.registers[neighbor] == new {
                    self.add(neighbor);
                }
            }
            for index in 0..self.ledger.partners[node].len() {
                let partner = self.ledger.partners[node][index];
                let can_follow = self.ledger.registers[partner] == old
                    && self.webs.allowed(partner).contains(new);
                if can_follow && self.random.f32() < loyalty {
                    self.add(partner);
                }
            }
            next += 1;
        }
        true
    }

    /// A partner's register half of the time, and otherwise any.
    fn aim(&mut self, node: Node) -> Option<Register> {
        let allowed = self.webs.allowed(node);
        match self.random.choice(&self.ledger.partners[node]) {
            Some(&partner) if self.random.bool() => Some(self.ledger.registers[partner]),
            _ => allowed.iter().nth(self.random.usize(..allowed.len())),
        }
    }

    /// Tries to give a web another register, or with `is_whole` all webs that have its register.
    /// Returns what that has changed in the cost.
    fn step(&mut self, node: Node, is_whole: bool, temperature: f64) -> i64 {
        let old = self.ledger.registers[node];
        let Some(new) = self.aim(node).filter(|&new| new != old) else {
            return 0;
        };
        (self.chain.drain(..)).for_each(|last| self.is_in_chain[last] = false);
        self.add(node);
        for &other in self.webs.movable.iter().take_while(|_| is_whole) {
            if self.ledger.registers[other] == old {
                self.add(other);
            }
        }
        let loyalty = [0.0, 0.7, 1.0][self.random.usize(..3)];
        if !self.close(
            [old, new],
            loyalty,
            if is_whole { usize::MAX } else { MAX_CHAIN },
        ) {
            return 0;
        }
        let before = self.ledger.cost_around(&self.chain);
        self.ledger.exchange(&self.chain, [old, new]);
        let change = self.ledger.cost_around(&self.chain) as i64 - before as i64;
        if change > 0 && self.random.f64() >= (-change as f64 / temperature).exp() {
            self.ledger.exchange(&self.chain, [old, new]);
            return 0;
        }
        change
    }
}

/// By node: the best registers at the end of any of this many sweeps over the webs.
pub(super) fn search(
    webs: &Webs,
    ledger: Ledger,
    sweeps: usize,
    seed: u64,
    deadline: Deadline,
) -> Vec<Register> {
    let [first, last] = TEMPERATURES.map(|copies| copies * ledger.typical_cost() as f64);
    let mut best = (0, ledger.registers.clone());
    let mut search = Search {
        webs,
        is_in_chain: vec![false; ledger.registers.len()],
        ledger,
        random: Rng::with_seed(seed),
        chain: Vec::new(),
    };
    let mut change = 0;
    for sweep in (0..sweeps).take_while(|_| !deadline.passed()) {
        // The first and last sweeps only descend, so that a short search gains too.
        let temperature = match sweep < 2 || sweep + 2 >= sweeps {
            true => 0.0,
            false => first * (last / first).powf(sweep as f64 / sweeps as f64),
        };
        for &node in &webs.movable {
            change += search.step(node, false, temperature);
        }
        if let Some(&node) = search.random.choice(&webs.movable) {
            change += search.step(node, true, temperature);
        }
        if change < best.0 {
            best = (change, search.ledger.registers.clone());
        }
    }
    best.1
}
