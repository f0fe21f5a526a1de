//! The verifier's own graph, and the reductions on it. None of them raises the optimum.

use crate::certificate::Reduction;
use crate::coalesce::Problem;
use crate::core::Cost;
use std::collections::{BTreeMap, BTreeSet};

/// The colors of a bit mask, lowest first.
pub(super) fn colors(mut mask: u64) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let color = (mask != 0).then(|| mask.trailing_zeros() as u8)?;
        mask &= mask - 1;
        Some(color)
    })
}

#[derive(Default)]
struct Node {
    is_present: bool,
    allowed: u64,
    /// Values only. An interference with a register takes its color from `allowed`.
    rivals: BTreeSet<u32>,
    affinities: BTreeMap<u32, Cost>,
}

/// An affinity whose ends can still have one color.
pub(super) struct Affinity {
    /// The lower end, which may be a register.
    pub u: u32,
    pub v: u32,
    pub weight: Cost,
}

pub(super) struct Graph {
    registers: u32,
    nodes: Vec<Node>,
    /// The weight of the affinities that were lost for sure, and have left the graph.
    paid: Cost,
    /// Whether some node has had no color left.
    is_uncolorable: bool,
}

impl Graph {
    pub fn new(problem: &Problem) -> Self {
        let registers = problem.registers();
        let node = |index: usize| Node {
            is_present: true,
            allowed: if index < registers {
                1 << index
            } else {
                u64::MAX >> (64 - registers)
            },
            ..Node::default()
        };
        let mut graph = Self {
            registers: registers as u32,
            nodes: (0..problem.nodes()).map(node).collect(),
            paid: 0,
            is_uncolorable: false,
        };
        for (u, v) in problem.interferences() {
            graph.separate(u.0, v.0);
        }
        for affinity in problem.affinities() {
            graph.attract(affinity.u.0, affinity.v.0, affinity.weight);
        }
        graph
    }

    fn node(&mut self, v: u32) -> &mut Node {
        &mut self.nodes[v as usize]
    }

    pub fn has(&self, v: u32) -> bool {
        self.nodes
            .get(v as usize)
            .is_some_and(|node| node.is_present)
    }

    pub fn has_value(&self, v: u32) -> bool {
        v >= self.registers && self.has(v)
    }

    pub fn allowed(&self, v: u32) -> u64 {
        self.nodes[v as usize].allowed
    }

    pub fn rivals(&self, v: u32) -> &BTreeSet<u32> {
        &self.nodes[v as usize].rivals
    }

    /// Whether no legal coloring gives the two nodes one color.
    pub fn must_differ(&self, u: u32, v: u32) -> bool {
        self.allowed(u) & self.allowed(v) == 0 || self.rivals(u).contains(&v)
    }

    fn restrict(&mut self, v: u32, colors: u64) {
        self.node(v).allowed &= colors;
        self.is_uncolorable |= self.allowed(v) == 0;
    }

    fn separate(&mut self, u: u32, v: u32) {
        let (u, v) = (u.min(v), u.max(v));
        if u == v {
            self.restrict(v, 0);
        } else if u < self.registers {
            self.restrict(v, !(1 << u));
        } else {
            self.node(u).rivals.insert(v);
            self.node(v).rivals.insert(u);
        }
    }

    fn attract(&mut self, u: u32, v: u32, weight: Cost) {
        if u != v {
            *self.node(u).affinities.entry(v).or_default() += weight;
            *self.node(v).affinities.entry(u).or_default() += weight;
        }
    }

    /// Takes a value out, and returns what it had.
    fn remove(&mut self, v: u32) -> Node {
        let node = std::mem::take(self.node(v));
        for &rival in &node.rivals {
            self.node(rival).rivals.remove(&v);
        }
        for &partner in node.affinities.keys() {
            self.node(partner).affinities.remove(&v);
        }
        node
    }

    fn merge(&mut self, v: u32, into: u32) {
        let node = self.remove(v);
        self.restrict(into, node.allowed);
        node.rivals
            .into_iter()
            .for_each(|rival| self.separate(into, rival));
        for (partner, weight) in node.affinities {
            self.attract(into, partner, weight);
        }
    }

    /// A node's affinities that are lost in every coloring, or else those that are not.
    fn affinities(&self, v: u32, are_lost: bool) -> impl Iterator<Item = Affinity> {
        let all = self.nodes[v as usize].affinities.iter();
        let chosen = all.filter(move |&(&u, _)| self.must_differ(u, v) == are_lost);
        chosen.map(move |(&u, &weight)| Affinity { u, v, weight })
    }

    /// Whether giving each value its partner's color keeps any coloring legal, and makes it no dearer.
    ///
    /// A value that changes color gains the affinity to its partner, which outweighs all that it can lose.
    fn is_dominated(&self, partners: &BTreeMap<u32, u32>) -> bool {
        let partner = |v: &u32| *partners.get(v).unwrap_or(v);
        partners.iter().all(|(&v, &own)| {
            let (gained, others): (Vec<_>, Vec<_>) =
                self.affinities(v, false).partition(|a| a.u == own);
            let weight =
                |affinities: Vec<Affinity>| affinities.iter().map(|a| a.weight).sum::<Cost>();
            weight(gained) >= weight(others)
                && self.allowed(own) & !self.allowed(v) == 0
                && self
                    .rivals(v)
                    .iter()
                    .all(|rival| self.must_differ(own, partner(rival)))
        })
    }

    /// Takes one step. Returns the name of its rule if the step has to be assumed.
    pub fn reduce<'a>(&mut self, step: &'a Reduction) -> Result<Option<&'a str>, String> {
        let absent = |v| {
            Err(format!(
                "node {v} is not in the graph, or cannot take this step"
            ))
        };
        match step {
            // Without a node, the rest can only get cheaper.
            &Reduction::Drop(v) if self.has_value(v) => {
                self.paid += self.affinities(v, true).map(|a| a.weight).sum::<Cost>();
                self.remove(v);
                Ok(None)
            }
            // A rival with one color takes it away.
            Reduction::Restrict(rule, v, kept) if self.has(*v) => {
                let rivals = self.rivals(*v).iter().map(|&rival| self.allowed(rival));
                let taken = rivals
                    .filter(|colors| colors.is_power_of_two())
                    .fold(0, |a, b| a | b);
                let is_sound = self.allowed(*v) & !kept & !taken == 0;
                self.restrict(*v, *kept);
                Ok((!is_sound).then_some(rule))
            }
            Reduction::Drop(v) | Reduction::Restrict(_, v, _) => absent(*v),
            Reduction::Merge(rule, pairs) => {
                let partners: BTreeMap<u32, u32> = pairs.iter().copied().collect();
                for (&v, &into) in &partners {
                    if !self.has_value(v) || !self.has(into) || partners.contains_key(&into) {
                        return absent(v);
                    }
                }
                let is_forced = |(&v, &into): (&u32, &u32)| {
                    into < self.registers && self.allowed(v) & !(1 << into) == 0
                };
                let is_sound = partners.iter().all(is_forced) || self.is_dominated(&partners);
                partners
                    .into_iter()
                    .for_each(|(v, into)| self.merge(v, into));
                Ok((!is_sound).then_some(rule))
            }
        }
    }

    /// What every coloring pays for lost affinities; `None` if there is no coloring.
    pub fn certain_cost(&self) -> Option<Cost> {
        let lost = (0..self.nodes.len() as u32).flat_map(|v| self.affinities(v, true));
        let lost: Cost = lost.filter(|a| a.u < a.v).map(|a| a.weight).sum();
        (!self.is_uncolorable).then_some(self.paid + lost)
    }

    /// The other affinities among these values, and from them to the registers.
    pub fn open_affinities(&self, values: &[u32]) -> Vec<Affinity> {
        let inside: BTreeSet<u32> = values.iter().copied().collect();
        let all = inside.iter().flat_map(|&v| self.affinities(v, false));
        let is_inside = |a: &Affinity| a.u < a.v && (a.u < self.registers || inside.contains(&a.u));
        all.filter(|a| a.weight > 0).filter(is_inside).collect()
    }
}
