//! Simulated annealing over legal colorings. A move swaps two colors on a cluster of values.
//!
//! The cluster starts as the Kempe chain of one value, which keeps the coloring legal. It then
//! grows across the heaviest affinity that the swap would split, again and again, and the best of
//! these stages is the move. So a whole live range changes color at once, and the split slides to
//! its cheapest place.

use super::{Affinity, Color, ColorSet, Coloring, Cost, Graph, Node};
use crate::Deadline;
use fastrand::Rng;
use std::collections::BinaryHeap;

/// The temperature at the start and at the end, as a share of the weight that a move sets out to
/// gain. Weights differ by orders of magnitude within one graph, so no single temperature fits.
const HOT: f64 = 0.4;
const COLD: f64 = 0.035;
/// How often an unsplit affinity's end tries a random color, which makes room for later moves.
const WANDER: f64 = 0.1;
/// The most values in a cluster. Most moves stop far sooner.
const MAX_REACH: f64 = 300.0;
/// For this share of the time left, the clock has no say in the temperature.
const UNHURRIED_SHARE: f64 = 0.2;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Outside,
    /// In the Kempe chain that is being collected.
    Joining,
    Inside,
    /// Its Kempe chain cannot swap.
    Frozen,
}

struct Annealer<'a> {
    graph: &'a Graph,
    colors: Coloring,
    rng: Rng,
    states: Vec<State>,
    cluster: Vec<Node>,
    frozen: Vec<Node>,
    /// The affinities that the swap would split, by weight, with their outer ends.
    frontier: BinaryHeap<(Cost, u32, Node)>,
    /// Nodes visited, as a measure of time that repeats.
    work: u64,
}

impl Annealer<'_> {
    fn freeze(&mut self, node: Node) {
        self.states[node] = State::Frozen;
        self.frozen.push(node);
    }

    /// Adds a value's Kempe chain to the cluster, and returns the change in cost, if it can swap.
    fn absorb(&mut self, start: Node, pair: ColorSet) -> Option<i64> {
        let (graph, first) = (self.graph, self.cluster.len());
        self.cluster.push(start);
        self.states[start] = State::Joining;
        let mut next = first;
        while let Some(&node) = self.cluster.get(next) {
            next += 1;
            self.work += 1;
            let mut blocked = !pair.is_subset(graph.allowed(node));
            if !blocked {
                for &neighbor in graph
                    .neighbors(node)
                    .iter()
                    .filter(|&&n| pair.contains(self.colors[n]))
                {
                    blocked |= self.states[neighbor] == State::Frozen;
                    if self.states[neighbor] == State::Outside {
                        self.states[neighbor] = State::Joining;
                        self.cluster.push(neighbor);
                    }
                }
            }
            if blocked {
                while self.cluster.len() > first {
                    let node = self.cluster.pop().expect("it is longer");
                    self.freeze(node);
                }
                return None;
            }
        }
        let mut change = 0;
        for index in first..self.cluster.len() {
            let node = self.cluster[index];
            self.states[node] = State::Inside;
            for link in graph
                .links(node)
                .iter()
                .filter(|link| pair.contains(self.colors[link.to]))
            {
                let whole = self.colors[link.to] == self.colors[node];
                let outer = self.states[link.to] != State::Inside;
                change += if whole == outer {
                    link.weight as i64
                } else {
                    -(link.weight as i64)
                };
                if whole && outer {
                    self.frontier.push((link.weight, self.rng.u32(..), link.to));
                }
            }
        }
        Some(change)
    }

    /// Draws a move at one end of the affinity, and makes it if it is cheap enough.
    /// Returns the change in cost.
    fn step(&mut self, affinity: &Affinity, temperature: f64) -> i64 {
        self.work += 1;
        let Affinity { u, v, weight } = *affinity;
        let (start, partner) = if self.graph.is_register(u) || self.rng.bool() {
            (v, u)
        } else {
            (u, v)
        };
        let is_split = self.colors[start] != self.colors[partner];
        let to = match is_split || self.rng.f64() >= WANDER {
            true => self.colors[partner],
            false => Color::new(self.rng.usize(..self.graph.registers())),
        };
        if to == self.colors[start] || !self.graph.allowed(start).contains(to) {
            return 0;
        }
        if is_split {
            self.freeze(partner);
        }
        let tolerance = -temperature * weight as f64 * (1.0 - self.rng.f64()).ln();
        self.try_swap(start, to, weight as i64, tolerance as i64)
    }

    /// Tries to give `start` the color `to`, for a likely `gain` and a loss of at most `tolerance`.
    fn try_swap(&mut self, start: Node, to: Color, gain: i64, tolerance: i64) -> i64 {
        let reach = MAX_REACH.powf(self.rng.f64().sqrt()) as usize;
        let pair = ColorSet::only(self.colors[start]) | ColorSet::only(to);
        // `best` is a change and a cluster size; `lost` the weight that no growth can win back.
        let (mut best, mut change, mut lost) = ((tolerance, 0), 0, 0);
        self.frontier.push((0, 0, start));
        while let Some((weight, _, node)) = self.frontier.pop() {
            let absorbed = match self.states[node] {
                State::Inside => continue,
                State::Frozen => None,
                _ => self.absorb(node, pair),
            };
            match absorbed {
                Some(more) => change += more,
                None => lost += weight as i64,
            }
            // Ties go either way, so that a split can drift along equal weights.
            let ties = change == best.0 && (best.1 == 0 || self.rng.u8(..4) == 0);
            if absorbed.is_some() && (change < best.0 || ties) {
                best = (change, self.cluster.len());
            }
            if self.cluster.len() > reach || lost > gain + best.0.max(0) {
                break;
            }
        }
        for &node in &self.cluster[..best.1] {
            self.colors[node] = (pair - ColorSet::only(self.colors[node]))
                .first()
                .unwrap_or(to);
        }
        for node in self.cluster.drain(..).chain(self.frozen.drain(..)) {
            self.states[node] = State::Outside;
        }
        self.frontier.clear();
        if best.1 > 0 { best.0 } else { 0 }
    }
}

/// How long to anneal.
#[derive(Clone, Copy)]
pub(super) struct Schedule {
    /// Steps for each affinity. With time to spare, the result depends on the seed alone.
    pub effort: u64,
    /// A cost that cannot be beaten.
    pub goal: Cost,
    pub deadline: Deadline,
    pub seed: u64,
}

/// The best coloring that annealing reaches from a legal one.
pub(super) fn anneal(graph: &Graph, start: Coloring, schedule: Schedule) -> Coloring {
    let (mut cost, affinities) = (graph.cost(&start) as i64, graph.affinities());
    let mut best = (cost, start.clone());
    let mut annealer = Annealer {
        graph,
        colors: start,
        rng: Rng::with_seed(schedule.seed),
        states: vec![State::Outside; graph.node_count()],
        cluster: Vec::new(),
        frozen: Vec::new(),
        frontier: BinaryHeap::new(),
        work: 0,
    };
    // Heavy affinities are drawn more often.
    let pull = |affinity: &Affinity| (affinity.weight as f64).sqrt();
    let unit = affinities.iter().map(pull).sum::<f64>() / (4 * affinities.len()) as f64;
    let tickets = |affinity| std::iter::repeat_n(affinity, (pull(affinity) / unit).ceil() as usize);
    let urn: Vec<&Affinity> = affinities.iter().flat_map(tickets).collect();
    let (budget, time) = (
        schedule.effort.saturating_mul(affinities.len() as u64),
        schedule.deadline.remaining(),
    );
    while best.0 > schedule.goal as i64 {
        let by_time =
            1.0 - schedule.deadline.remaining().as_secs_f64() / time.as_secs_f64().max(1e-9);
        let hurried = (by_time - UNHURRIED_SHARE) / (1.0 - UNHURRIED_SHARE);
        let progress = (annealer.work as f64 / budget as f64).max(hurried);
        if progress >= 1.0 {
            break;
        }
        let temperature = HOT * (COLD / HOT).powf(progress);
        // Saving the best coloring takes time in proportion to the graph, and so must a batch.
        for _ in 0..256 + graph.node_count() / 64 {
            let affinity = urn[annealer.rng.usize(..urn.len())];
            cost += annealer.step(affinity, temperature);
        }
        if cost < best.0 {
            best.0 = cost;
            best.1.clone_from(&annealer.colors);
        }
    }
    best.1
}
