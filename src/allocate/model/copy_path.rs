//! `copy-path`: two rivals cannot have one register, so some link on each path between them breaks.
//!
//! On a path from a state a to a rival, the [losses](super::chains) sum to at least `h[a]`.

use super::chains::{Chains, MIN_VIOLATION, PARTS, Step};
use super::state::{Link, Occupant};
use super::variables::Variables;
use super::{Cut, Point};
use crate::allocate::Registers;
use good_lp::{Constraint, Expression, constraint};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The states that a search from a value may visit. Those from the registers are few, and go on.
const MAX_VISITS: usize = 2000;

pub(crate) struct CopyPath;

/// The chains, with the ends that must differ.
struct Network<'a> {
    chains: Chains<'a>,
    /// By state: some that cannot have its register. Each pair is listed once.
    rivals: Vec<FxHashSet<usize>>,
}

impl<'a> Network<'a> {
    fn new(chains: Chains<'a>) -> Self {
        let Chains { vars, held, steps } = &chains;
        let (registers, mut components) =
            (vars.target.register_count(), UnionFind::new(held.len()));
        for step in steps.iter().flatten() {
            components.union(step.link.from, step.link.to);
        }
        let components = components.into_labeling();
        let mut rivals = vec![FxHashSet::default(); held.len()];
        let mut related: FxHashMap<usize, Registers> = FxHashMap::default();
        for register in Registers::all(registers).iter() {
            rivals[register.index()].extend(0..register.index());
            let set = related.entry(components[register.index()]).or_default();
            *set = *set | Registers::only(register);
        }
        for moment in &vars.moments {
            let mut members = Vec::new();
            for &Occupant {
                state,
                registers,
                content,
            } in moment.iter().filter(|one| !steps[one.state].is_empty())
            {
                members.push((components[state], state, content));
                let barred = related
                    .get(&components[state])
                    .map_or(Registers::EMPTY, |&set| set - registers);
                for register in barred.iter() {
                    rivals[register.index()].insert(state);
                }
            }
            members.sort_unstable();
            for related in members.chunk_by(|a, b| a.0 == b.0) {
                for [&(_, earlier, ours), &(_, later, theirs)] in
                    related.iter().array_combinations()
                {
                    if ours.is_none() || ours != theirs {
                        rivals[later].insert(earlier);
                    }
                }
            }
        }
        Self { chains, rivals }
    }

    /// The violated cuts of the least lossy paths from `start` to its nearest rivals.
    fn search(&self, start: usize) -> Vec<Constraint> {
        let chains = &self.chains;
        let limit = ((chains.held[start] - MIN_VIOLATION) * PARTS) as u64;
        let is_register = start < chains.vars.target.register_count();
        // By state: the least loss so far, and the last step on that path.
        let mut reached = FxHashMap::default();
        reached.insert(start, (0, None::<(usize, &Link)>));
        let (mut queue, mut cuts) = (BinaryHeap::from([Reverse((0, start))]), Vec::new());
        while let Some(Reverse((lost, here))) = queue.pop() {
            if !is_register && (reached.len() > MAX_VISITS || !cuts.is_empty()) {
                break;
            } else if lost > reached[&here].0 {
                continue;
            } else if self.rivals[start].contains(&here) {
                let path = std::iter::successors(reached[&here].1, |step| reached[&step.0].1);
                let losses: Expression = path.map(|(u, link)| chains.loss(u, link)).sum();
                cuts.push(constraint!(losses >= chains.h(start)));
                continue;
            }
            for step @ &Step { link, there, .. } in &chains.steps[here] {
                let lost = lost + chains.lost(here, step);
                if lost < reached.get(&there).map_or(limit, |known| known.0) {
                    reached.insert(there, (lost, Some((here, link))));
                    queue.push(Reverse((lost, there)));
                }
            }
        }
        cuts
    }
}

impl Cut for CopyPath {
    fn separate(&self, vars: &Variables, point: Point) -> Vec<Constraint> {
        let network = Network::new(Chains::new(vars, point));
        let contested = (0..vars.states.len()).filter(|&state| !network.rivals[state].is_empty());
        contested.flat_map(|start| network.search(start)).collect()
    }
}
