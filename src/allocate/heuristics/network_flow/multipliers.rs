//! The Lagrangian relaxation: prices stand for the registers' capacities and for agreement at
//! boundaries, so that each segment finds its path alone. Subgradient steps improve them.

use super::network::{Arc, Network};
use crate::Deadline;
use crate::allocate::{Register, Registers};

pub(super) struct Multipliers<'a> {
    network: &'a Network<'a>,
    /// By instruction, phase and register. None is negative.
    rents: Vec<f64>,
    /// By segment, end and state. Those of one state sum to 0 around each boundary.
    tolls: Vec<f64>,
}

/// The relaxation's optimum, with the direction in which each price should move.
pub(super) struct Relaxed {
    pub bound: f64,
    rents: Vec<f64>,
    tolls: Vec<f64>,
    /// The direction's squared length, weighted as it is by frequency.
    norm: f64,
}

impl<'a> Multipliers<'a> {
    pub fn new(network: &'a Network<'a>) -> Self {
        Self {
            network,
            rents: vec![
                0.0;
                network.function.instructions.len() * 2 * network.target.register_count()
            ],
            tolls: vec![0.0; network.segments.len() * 2 * network.states()],
        }
    }

    fn rent_index(&self, at: usize, phase: usize, register: Register) -> usize {
        (2 * at + phase) * self.network.target.register_count() + register.index()
    }

    fn toll_index(&self, segment: usize, end: usize, state: usize) -> usize {
        (2 * segment + end) * self.network.states() + state
    }

    fn rented(&self, at: usize, arc: &Arc, mut visit: impl FnMut(usize)) {
        for (phase, held) in arc.holds.in_order().into_iter().enumerate() {
            held.iter()
                .for_each(|register| visit(self.rent_index(at, phase, register)));
        }
    }

    /// An arc's cost with the rent of its registers.
    pub fn weigh(&self, at: usize, arc: &Arc) -> f64 {
        let mut weight = arc.cost as f64;
        self.rented(at, arc, |index| weight += self.rents[index]);
        weight
    }

    pub fn toll(&self, segment: usize, end: usize, state: usize) -> f64 {
        self.tolls[self.toll_index(segment, end, state)]
    }

    /// Credits each register's capacity. A dear one has any only if its rents pay for its save.
    fn offer_registers(&self, relaxed: &mut Relaxed) {
        let (network, count) = (self.network, self.network.target.register_count());
        for register in Registers::all(count).iter() {
            let income: f64 = self.rents[register.index()..].iter().step_by(count).sum();
            let outlay = if network.dear.contains(register) {
                network.save_cost(register) as f64
            } else {
                0.0
            };
            let capacity = f64::from(income >= outlay);
            relaxed.bound += capacity * (outlay - income);
            for (at, _, block) in network.function.walk() {
                for index in [0, 1].map(|phase| self.rent_index(at, phase, register)) {
                    let excess = relaxed.rents[index] - capacity;
                    let excess = if self.rents[index] > 0.0 {
                        excess
                    } else {
                        excess.max(0.0)
                    };
                    relaxed.rents[index] = excess * block.frequency as f64;
                    relaxed.norm += excess * relaxed.rents[index];
                }
            }
        }
    }

    /// Turns the states that the ends chose into their distance from their boundary's mean.
    fn compare_ends(&self, relaxed: &mut Relaxed) {
        for (boundary, ends) in self.network.boundaries.iter().enumerate() {
            let frequency = self.network.boundary_frequency(boundary) as f64;
            for state in 0..self.network.states() {
                let indices = ends
                    .iter()
                    .map(|&(segment, end)| self.toll_index(segment, end, state));
                let mean = indices
                    .clone()
                    .map(|index| relaxed.tolls[index])
                    .sum::<f64>()
                    / ends.len() as f64;
                for index in indices {
                    let excess = relaxed.tolls[index] - mean;
                    relaxed.tolls[index] = excess * frequency;
                    relaxed.norm += excess * excess * frequency;
                }
            }
        }
    }

    /// `None` if time runs out, or if some value has no path even alone.
    pub fn relax(&self, deadline: Deadline) -> Option<Relaxed> {
        let mut relaxed = Relaxed {
            bound: 0.0,
            rents: vec![0.0; self.rents.len()],
            tolls: vec![0.0; self.tolls.len()],
            norm: 0.0,
        };
        for (index, segment) in self.network.segments.iter().enumerate() {
            let toll = |end, state| self.toll(index, end, state);
            let path = self
                .network
                .shortest(segment, toll, |at, arc| self.weigh(at, arc));
            let path = path.filter(|_| !deadline.passed())?;
            relaxed.bound += path.length;
            for (at, arc) in &path.arcs {
                self.rented(*at, arc, |index| relaxed.rents[index] += 1.0);
            }
            for end in (0..2).filter(|&end| segment.ends[end].is_some()) {
                relaxed.tolls[self.toll_index(index, end, path.ends[end])] = 1.0;
            }
        }
        self.offer_registers(&mut relaxed);
        self.compare_ends(&mut relaxed);
        Some(relaxed)
    }

    /// Polyak's step: as far as would raise the bound by `rise`, were it linear.
    /// Returns false if the prices are optimal already.
    pub fn step(&mut self, relaxed: &Relaxed, rise: f64) -> bool {
        if relaxed.norm == 0.0 {
            return false;
        }
        let size = rise / relaxed.norm;
        for (rent, direction) in self.rents.iter_mut().zip(&relaxed.rents) {
            *rent = (*rent + size * direction).max(0.0);
        }
        for (toll, direction) in self.tolls.iter_mut().zip(&relaxed.tolls) {
            *toll += size * direction;
        }
        true
    }
}
