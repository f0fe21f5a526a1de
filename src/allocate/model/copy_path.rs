//! `copy-path`: two rivals cannot have one register, so some link on each path between them breaks.
//!
//! Let h be a state's sum of x. A link keeps its register as far as `h[to] - paid`, so a walk that
//! crosses it from u loses `h[u] - h[to] + paid`. On a path from a to a rival, the losses sum to at
//! least `h[a]`. See models/goodwin-wilken.md.

use super::state::{Link, Occupant};
use super::variables::Variables;
use super::{Cut, Point};
use crate::allocate::Registers;
use crate::core::catalog::Catalog;
use good_lp::{Constraint, Expression, Variable, constraint};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

/// Losses are counted in these parts.
const PARTS: f64 = 1e9;
/// Each step loses this many more, so that ties go to short paths.
const STEP: u64 = 1000;
const MIN_VIOLATION: f64 = 0.01;
/// The states that a search from a value may visit. Those from the registers are few, and go on.
const MAX_VISITS: usize = 2000;

pub(crate) const COPY_PATH: &str = "copy-path";

pub(crate) struct CopyPath;

/// The families for functions that regopt has itself.
pub(crate) fn built_in_cuts() -> Catalog<dyn Cut> {
    let mut cuts: Catalog<dyn Cut> = Catalog::new("cut for functions");
    let summary = "values that cannot share a register pay for a copy on each chain between them";
    cuts.add_ready(COPY_PATH, summary, Arc::new(CopyPath));
    cuts
}

/// `h`: a state stays in one register throughout.
fn h(vars: &Variables, state: usize) -> Expression {
    let sum: Expression = vars.states[state].held.iter().map(|&(_, x)| x).sum();
    sum + f64::from(state < vars.target.register_count())
}

/// The links, weighed at one point of the relaxation.
struct Network<'a> {
    vars: &'a Variables<'a>,
    /// By state.
    held: Vec<f64>,
    /// By state: its links, each with the state at the other end and the loss of crossing it.
    steps: Vec<Vec<(&'a Link, usize, f64)>>,
    /// By state: some that cannot have its register. Each pair is listed once.
    rivals: Vec<FxHashSet<usize>>,
}

impl<'a> Network<'a> {
    fn new(vars: &'a Variables<'a>, point: Point) -> Self {
        let registers = vars.target.register_count();
        let mut held = vec![1.0; registers];
        let value = |&(_, x): &(usize, Variable)| point.values[point.model.position(x)];
        held.extend(
            vars.states[registers..]
                .iter()
                .map(|state| state.held.iter().map(value).sum::<f64>()),
        );
        let mut steps = vec![Vec::new(); held.len()];
        let mut components = UnionFind::new(held.len());
        for link in vars
            .links
            .iter()
            .filter(|link| held[link.to] > MIN_VIOLATION)
        {
            let kept = held[link.to] - point.value(&link.paid);
            if kept > MIN_VIOLATION {
                components.union(link.from, link.to);
                for (here, there) in [(link.from, link.to), (link.to, link.from)] {
                    steps[here].push((link, there, (held[here] - kept).max(0.0)));
                }
            }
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
        Self {
            vars,
            held,
            steps,
            rivals,
        }
    }

    /// The violated cuts of the least lossy paths from `start` to its nearest rivals.
    fn search(&self, start: usize) -> Vec<Constraint> {
        let limit = ((self.held[start] - MIN_VIOLATION) * PARTS) as u64;
        let is_register = start < self.vars.target.register_count();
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
                let h = |state| h(self.vars, state);
                let losses: Expression = path.map(|(u, link)| h(u) - h(link.to) + &link.paid).sum();
                cuts.push(constraint!(losses >= h(start)));
                continue;
            }
            for &(link, there, loss) in &self.steps[here] {
                let lost = lost + (loss * PARTS) as u64 + STEP;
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
        let network = Network::new(vars, point);
        let contested = (0..vars.states.len()).filter(|&state| !network.rivals[state].is_empty());
        contested.flat_map(|start| network.search(start)).collect()
    }
}
