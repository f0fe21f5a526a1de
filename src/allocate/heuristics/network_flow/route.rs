//! A legal flow from the prices: the values take their cheapest paths in turn, through what the
//! earlier ones left, and never take a register that a later one's operand cannot do without.

use super::multipliers::Multipliers;
use super::network::{Action, Arc, Network};
use super::path::Path;
use super::segment::{ENTRY, EXIT, Segment};
use crate::Deadline;
use crate::allocate::heuristics::spills;
use crate::allocate::ir::surroundings::Phases;
use crate::allocate::{Allocation, Location, Origin, Register, Registers, Value};
use crate::core::Cost;
use itertools::Itertools;
use std::cmp::Reverse;
use std::ops::Range;

/// An operand that still needs a register, as the instruction reads or writes or both.
struct Demand {
    value: Value,
    allowed: Registers,
    phases: Phases<bool>,
}

fn can_serve(demands: &[Demand], taken: Phases<Registers>) -> bool {
    demands.split_first().is_none_or(|(demand, rest)| {
        let mut choices = (demand.allowed - taken.during(demand.phases).union()).iter();
        choices.any(|register| {
            let held = Phases::both(Registers::only(register)).during(demand.phases);
            can_serve(rest, taken | held)
        })
    })
}

struct Router<'a> {
    network: &'a Network<'a>,
    multipliers: &'a Multipliers<'a>,
    /// How much of its own estimates it adds to the tolls.
    caution: f64,
    /// By instruction.
    taken: Vec<Phases<Registers>>,
    demands: Vec<Vec<Demand>>,
    /// By boundary: its state, once a path has reached it.
    states: Vec<Option<usize>>,
    unsaved: Registers,
    allocation: Allocation,
}

fn demands(network: &Network, at: usize) -> Vec<Demand> {
    let (function, mut demands) = (network.function, Vec::<Demand>::new());
    let instruction = &function.instructions[at];
    for (position, operand) in instruction.operands.iter().enumerate() {
        if function.values[operand.value].pinned || spills::is_omitted(function, operand) {
            continue;
        }
        let mut demand = Demand {
            value: operand.value,
            allowed: operand.allowed,
            phases: Phases::of(operand.role),
        };
        if let Some(twin) =
            spills::twin(instruction, position).map(|twin| &instruction.operands[twin])
        {
            demands.retain(|other| {
                other.value != operand.value
                    || other.phases
                        != Phases {
                            reading: true,
                            writing: twin.role.writes(),
                        }
            });
            demand.allowed = demand.allowed & twin.allowed;
            demand.phases.writing |= twin.role.writes();
        }
        demands.push(demand);
    }
    demands
}

impl Router<'_> {
    fn admits(&self, at: usize, arc: &Arc) -> bool {
        let taken = self.taken[at];
        taken.is_disjoint(arc.holds)
            && !(arc.folds()
                && self.allocation.steps[at]
                    .operands
                    .contains(&Location::Memory))
            && can_serve(&self.demands[at], taken | arc.holds)
    }

    /// The save that taking this register starts, if it starts one.
    fn save_cost(&self, register: Register) -> Cost {
        match self.unsaved.contains(register) {
            true => self.network.save_cost(register),
            false => 0,
        }
    }

    /// An arc's price, with the save that it starts and the copy that it leaves to an earlier value.
    fn weigh(&self, at: usize, arc: &Arc) -> f64 {
        let network = self.network;
        let extra = match arc.action {
            Action::Cross(_) if !self.admits(at, arc) => return f64::INFINITY,
            Action::Enter(register) => self.save_cost(register),
            Action::Cross(Phases {
                reading: input,
                writing: output,
            }) => {
                let instruction = &network.function.instructions[at];
                let fresh = output
                    .and_then(Location::register)
                    .filter(|_| output != input);
                let mut partners = instruction
                    .operands
                    .iter()
                    .zip(&self.allocation.steps[at].operands);
                let copies = instruction.is_copy
                    && input.or(output).is_some_and(|ours| {
                        partners.any(|(o, &theirs)| {
                            !network.function.values[o.value].pinned
                                && theirs.register().is_some()
                                && theirs != ours
                        })
                    });
                let copy = if copies {
                    network.costs.kept_copy(at)
                } else {
                    0
                };
                copy + fresh.map_or(0, |register| self.save_cost(register))
            }
            _ => 0,
        };
        self.multipliers.weigh(at, arc) + extra as f64
    }

    /// The registers in which a value can pass the terminators of every block before a boundary.
    fn passable(&self, boundary: usize) -> Registers {
        let network = self.network;
        let mut open = Registers::all(network.target.register_count());
        for &(index, _) in network.boundaries[boundary]
            .iter()
            .filter(|&&(_, end)| end == EXIT)
        {
            let segment = &network.segments[index];
            let points = segment.points.iter().rev();
            for &point in
                points.take_while_inclusive(|point| network.function.instructions[point.at].glued)
            {
                let mut passing = Registers::EMPTY;
                network.arcs(segment, point, &mut |arc| {
                    if !arc.holds.writing.is_empty() && self.admits(point.at, &arc) {
                        passing = passing | arc.holds.writing;
                    }
                });
                open = open & passing;
            }
        }
        open
    }

    /// By register: how much worse than the best it is as the value's home in all its blocks.
    fn regrets(&self, segments: &[Segment]) -> Vec<Cost> {
        let (network, costs) = (self.network, &self.network.costs);
        let class = network.function.values[segments[0].value].class;
        let mut regrets = vec![0; network.target.register_count()];
        self.unsaved
            .iter()
            .for_each(|register| regrets[register] += network.save_cost(register));
        for segment in segments {
            for at in segment.points.iter().map(|point| point.at) {
                let instruction = &network.function.instructions[at];
                if instruction.is_copy
                    && instruction
                        .operands
                        .iter()
                        .any(|o| o.value == segment.value)
                {
                    let partner: Registers = self.allocation.steps[at]
                        .operands
                        .iter()
                        .filter_map(|place| place.register())
                        .collect();
                    (class - partner)
                        .iter()
                        .for_each(|register| regrets[register] += costs.kept_copy(at));
                }
            }
            let mut lost = Registers::EMPTY;
            for point in segment
                .points
                .iter()
                .filter(|point| network.around[point.at].survives(segment.value))
            {
                lost = lost
                    | self.taken[point.at].union()
                    | network.function.instructions[point.at].clobbers;
            }
            let at = segment.points[0].at;
            for register in (lost & class).iter() {
                regrets[register] += costs.fetch(at, segment.value, Registers::only(register));
            }
        }
        let least = class
            .iter()
            .map(|register| regrets[register])
            .min()
            .unwrap_or(0);
        regrets
            .iter()
            .map(|regret| regret.saturating_sub(least))
            .collect()
    }

    /// By state: what an end costs. At an open boundary that is its toll, and an estimate of what
    /// the state asks of the blocks beyond, which stands in until the tolls have learned it.
    fn tolls(&self, index: usize, end: usize, regrets: &[Cost]) -> Vec<f64> {
        let (network, costs) = (self.network, &self.network.costs);
        let segment = &network.segments[index];
        let mut tolls = vec![f64::INFINITY; network.states()];
        let Some(boundary) = segment.ends[end] else {
            return tolls;
        };
        if let Some(state) = self.states[boundary] {
            tolls[state] = 0.0;
            return tolls;
        }
        let (at, value) = (network.boundary_instruction(boundary), segment.value);
        let class = network.function.values[value].class;
        let is_computed = network.function.values[segment.value].origin == Origin::Computed;
        let store = if end == ENTRY {
            costs.spill(at, value)
        } else {
            0
        };
        let load = costs.fetch(at, value, class);
        let mut set = |state, estimate: Cost| {
            tolls[state] = self.multipliers.toll(index, end, state) + self.caution * estimate as f64
        };
        set(network.memory(), if end == ENTRY { store } else { load });
        for register in self.passable(boundary).iter() {
            let regret = regrets[register].min(load + costs.store(at, value));
            set(network.clean(register), regret + store);
            if is_computed {
                set(register.index(), regret);
            }
        }
        tolls
    }

    fn path(&self, index: usize, regrets: &[Cost]) -> Option<Path> {
        let segment = &self.network.segments[index];
        let tolls = [ENTRY, EXIT].map(|end| self.tolls(index, end, regrets));
        self.network.shortest(
            segment,
            |end, state| tolls[end][state],
            |at, arc| self.weigh(at, arc),
        )
    }

    fn route_segment(&mut self, index: usize, regrets: &[Cost]) -> Option<()> {
        let segment = &self.network.segments[index];
        let mut path = self.path(index, regrets)?;
        if let [Some(entry), Some(exit)] = segment.ends
            && entry == exit
            && path.ends[ENTRY] != path.ends[EXIT]
        {
            self.states[entry] = Some(path.ends[ENTRY]);
            path = self.path(index, regrets)?;
        }
        for (boundary, state) in segment.ends.into_iter().zip(path.ends) {
            boundary
                .into_iter()
                .for_each(|boundary| self.states[boundary] = Some(state));
        }
        for &(at, arc) in &path.arcs {
            self.taken[at] = self.taken[at] | arc.holds;
            self.unsaved = self.unsaved - arc.holds.union();
        }
        self.network
            .apply(segment.value, &path.arcs, &mut self.allocation);
        Some(())
    }

    /// Routes one value: the blocks that use it first, by frequency, and then the others in order.
    fn route_value(&mut self, indices: Range<usize>) -> Option<()> {
        let segments = &self.network.segments;
        for segment in &segments[indices.clone()] {
            for point in &segment.points {
                self.demands[point.at].retain(|demand| demand.value != segment.value);
            }
        }
        let regrets = self.regrets(&segments[indices.clone()]);
        let order =
            indices.sorted_by_cached_key(|&index| Reverse(traffic(self.network, &segments[index])));
        order
            .into_iter()
            .try_for_each(|index| self.route_segment(index, &regrets))
    }
}

/// How often a segment's value is an operand.
fn traffic(network: &Network, segment: &Segment) -> Cost {
    let operands = segment
        .points
        .iter()
        .flat_map(|point| &network.function.instructions[point.at].operands);
    operands
        .filter(|operand| operand.value == segment.value)
        .count() as Cost
        * network.frequency(segment)
}

/// `None` if time runs out, or if some value finds no path. Each value's weight in the order is
/// multiplied by a draw from `jitter`.
pub(super) fn route(
    network: &Network,
    multipliers: &Multipliers,
    caution: f64,
    mut jitter: impl FnMut() -> f64,
    deadline: Deadline,
) -> Option<Allocation> {
    let mut router = Router {
        network,
        multipliers,
        caution,
        taken: network.around.iter().map(|around| around.busy).collect(),
        demands: (0..network.around.len())
            .map(|at| demands(network, at))
            .collect(),
        states: vec![None; network.boundaries.len()],
        unsaved: network.dear,
        allocation: network.blank(),
    };
    let (mut values, mut start) = (Vec::new(), 0);
    for segments in network.segments.chunk_by(|a, b| a.value == b.value) {
        let weight: Cost = segments
            .iter()
            .map(|segment| traffic(network, segment))
            .sum();
        values.push((weight as f64 * jitter(), start..start + segments.len()));
        start += segments.len();
    }
    values.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, indices) in values {
        router
            .route_value(indices)
            .filter(|()| !deadline.passed())?;
    }
    Some(router.allocation)
}
