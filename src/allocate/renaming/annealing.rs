//! Simulated annealing over chains.

use super::chain::{Chain, Reach};
use crate::Deadline;
use crate::allocate::Register;
use crate::coalesce::Node;
use fastrand::Rng;

/// The first and the last temperature, in copies.
const TEMPERATURES: [f64; 2] = [0.35, 0.06];
/// The shares of its partners that a chain can take along.
const LOYALTIES: [f32; 3] = [0.0, 0.7, 1.0];

struct Search<'a> {
    chain: Chain<'a>,
    random: Rng,
}

impl Search<'_> {
    /// A partner's register half of the time, and otherwise any.
    fn aim(&mut self, node: Node) -> Option<Register> {
        let (allowed, pricer) = (self.chain.webs.allowed(node), &self.chain.pricer);
        match self.random.choice(&pricer.partners[node]) {
            Some(&partner) if self.random.bool() => Some(pricer.registers[partner]),
            _ => allowed.iter().nth(self.random.usize(..allowed.len())),
        }
    }

    /// Tries to give a web another register. Returns what that has changed in the cost.
    fn step(&mut self, node: Node, reach: Reach, temperature: f64) -> Option<i64> {
        let old = self.chain.pricer.registers[node];
        let new = self.aim(node).filter(|&new| new != old)?;
        let Self { chain, random } = self;
        let loyalty = random.choice(LOYALTIES)?;
        (chain.form(node, new, reach, || random.f32() < loyalty)).then_some(())?;
        chain.exchange(|change| change <= 0 || random.f64() < (-change as f64 / temperature).exp())
    }
}

/// By node: the best registers at the end of any of this many sweeps over the webs.
pub(super) fn search(chain: Chain, sweeps: usize, seed: u64, deadline: Deadline) -> Vec<Register> {
    let [first, last] = TEMPERATURES.map(|copies| copies * chain.pricer.typical_cost() as f64);
    let (movable, mut best) = (&chain.webs.movable, (0, chain.pricer.registers.clone()));
    let mut search = Search {
        chain,
        random: Rng::with_seed(seed),
    };
    let mut change = 0;
    for sweep in (0..sweeps).take_while(|_| !deadline.passed()) {
        // The first and last sweeps only descend, so that a short search gains too.
        let temperature = match sweep < 2 || sweep + 2 >= sweeps {
            true => 0.0,
            false => first * (last / first).powf(sweep as f64 / sweeps as f64),
        };
        for &node in movable {
            change += search.step(node, Reach::Web, temperature).unwrap_or(0);
        }
        if let Some(&node) = search.random.choice(movable) {
            change += search.step(node, Reach::Register, temperature).unwrap_or(0);
        }
        if change < best.0 {
            best = (change, search.chain.pricer.registers.clone());
        }
    }
    best.1
}
