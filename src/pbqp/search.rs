//! The exact solver: reductions and dual ascent in turn, and branch and bound where they stall.

use super::ascent::GRAIN;
use super::reduce::{Allowance, Removed, substitute};
use super::{FORBIDDEN, MAX_STORED, Pbqp};
use crate::certificate::Step;
use crate::core::{Cost, Deadline};
use std::cell::Cell;

/// What the search reports as it goes. The observer answers with the least cost that it knows.
pub(crate) enum Progress<'a> {
    /// Each node's label in a choice that beats all earlier ones.
    Choice(&'a [u32]),
    /// No choice costs less. Infinite if every choice is forbidden.
    Bound(f64),
    /// Dear reductions come next. A better choice from elsewhere would make them cheaper.
    Stalled,
    /// The root is done, and branching begins.
    Branching,
}

/// R2 is applied at once up to this many steps. Dearer ones wait until the ascent stalls.
const CHEAP_WORK: usize = 1 << 21;
const MAX_WORK: usize = 1 << 29;
/// The ascent has stalled when a sweep there and back closes less than this share of the gap.
/// It is more patient while R2 waits, since every label that it prunes makes R2 cheaper.
const MIN_GAIN: f64 = 0.05;

struct Search<'a> {
    /// The best cost so far.
    best: f64,
    trail: Vec<Removed>,
    /// Every step so far, if a certificate is wanted.
    steps: Option<&'a mut Vec<Step>>,
    deadline: &'a Cell<Deadline>,
    observer: &'a mut dyn FnMut(Progress) -> f64,
}

impl Search<'_> {
    /// Costs are integers, so only what stays below this can lead to a better choice.
    fn limit(&self) -> f64 {
        self.best - 1.0 + 1.0 / GRAIN
    }

    /// The same limit as a certificate states it.
    fn stated_limit(&self) -> Option<Cost> {
        (self.best < FORBIDDEN).then_some(self.best as Cost)
    }

    fn log(&mut self, step: impl FnOnce() -> Step) {
        if let Some(steps) = &mut self.steps {
            steps.push(step());
        }
    }

    fn record(&mut self, mut choices: Vec<u32>, cost: f64) {
        if cost < self.best {
            self.best = cost;
            substitute(&self.trail, &mut choices);
            (self.observer)(Progress::Choice(&choices));
        }
    }

    /// Reduces and ascends until that stalls. Returns whether a better choice may be left.
    fn tighten(&mut self, problem: &mut Pbqp, is_root: bool) -> bool {
        let mut max_work = CHEAP_WORK;
        while !self.deadline.get().passed() {
            let compacted = problem.compact();
            self.log(|| Step::Compact(compacted));
            let pending = problem.present().collect();
            let allowance = Allowance {
                work: max_work,
                limit: self.limit(),
                deadline: self.deadline.get(),
            };
            let (depth, limit) = (self.trail.len(), self.stated_limit());
            problem.reduce(pending, allowance, &mut self.trail);
            if let Some(steps) = &mut self.steps {
                steps.extend(
                    self.trail[depth..]
                        .iter()
                        .map(|removed| removed.step(limit)),
                );
            }
            let (mut order, before) = (problem.sweep_order(), problem.constant);
            for _ in (0..2).take_while(|_| !allowance.deadline.passed()) {
                let limit = self.stated_limit();
                self.log(|| Step::Sweep {
                    order: order.iter().map(|&node| node as u32).collect(),
                    limit,
                });
                let Some((choices, cost)) = problem.sweep(&order, self.limit()) else {
                    return false;
                };
                self.record(choices, cost);
                order.reverse();
            }
            if problem.constant >= self.limit() {
                return false;
            }
            if is_root {
                (self.observer)(Progress::Bound(problem.constant.ceil()));
            }
            let bridges = order.iter().filter(|&&node| problem.degree(node) == 2);
            let next_work = bridges
                .map(|&node| problem.bridge_work(node))
                .min()
                .filter(|&work| work <= MAX_WORK);
            let min_gain = if next_work.is_some() {
                MIN_GAIN / 10.0
            } else {
                MIN_GAIN
            };
            let (gain, gap) = (
                problem.constant - before,
                (self.best - before).min(problem.constant),
            );
            if gain <= min_gain * gap {
                let Some(work) = next_work else { break };
                max_work = (2 * work.max(max_work)).min(MAX_WORK);
                if is_root {
                    self.best = self.best.min((self.observer)(Progress::Stalled));
                }
            }
        }
        true
    }

    /// Searches all of a problem. Returns false if time or memory ran out first.
    fn explore(&mut self, mut problem: Pbqp, is_root: bool) -> bool {
        let depth = self.trail.len();
        let (mut finished, mut is_first) = (true, is_root);
        while finished && self.tighten(&mut problem, is_root) {
            if std::mem::take(&mut is_first) {
                (self.observer)(Progress::Branching);
            }
            finished = !self.deadline.get().passed() && self.branch(&mut problem);
        }
        self.trail.truncate(depth);
        finished
    }

    /// Searches the more promising half of one node's labels, and leaves the other in `problem`.
    fn branch(&mut self, problem: &mut Pbqp) -> bool {
        let open = |node: usize| {
            problem.nodes[node]
                .costs
                .iter()
                .filter(|&&cost| cost < FORBIDDEN)
                .count()
        };
        let undecided = problem.present().filter(|&node| open(node) > 1);
        let urgency = |&node: &usize| (problem.degree(node), std::cmp::Reverse(open(node)));
        let Some(node) = undecided.max_by_key(urgency) else {
            // Each node has one label left, so the next sweep's picks are the only choice.
            return true;
        };
        let costs = problem.local_costs(node);
        let mut labels: Vec<usize> = (0..costs.len())
            .filter(|&p| problem.nodes[node].costs[p] < FORBIDDEN)
            .collect();
        labels.sort_by(|&p, &q| costs[p].total_cmp(&costs[q]));
        let (first, second) = labels.split_at(labels.len() / 2);
        let stored = problem.stored + problem.footprint();
        if stored > MAX_STORED {
            return false;
        }
        let mut child = Pbqp {
            stored,
            ..problem.clone()
        };
        second
            .iter()
            .for_each(|&p| child.nodes[node].costs[p] = FORBIDDEN);
        first
            .iter()
            .for_each(|&p| problem.nodes[node].costs[p] = FORBIDDEN);
        let before = self.steps.as_ref().map_or(0, |steps| steps.len());
        self.log(|| Step::Assume(node as u32, first.iter().map(|&p| p as u32).collect()));
        let is_finished = self.explore(child, false);
        self.log(|| Step::Close);
        // A case that is left open shows nothing.
        if let (false, Some(steps)) = (is_finished, &mut self.steps) {
            steps.truncate(before);
        }
        is_finished
    }
}

impl Pbqp {
    /// Looks for choices that cost less than `known`, until the best is proven, or time or
    /// memory is up. The observer may move the deadline. `steps` receives the proof of the last bound.
    pub fn solve(
        self,
        known: f64,
        deadline: &Cell<Deadline>,
        steps: Option<&mut Vec<Step>>,
        observer: &mut dyn FnMut(Progress) -> f64,
    ) {
        let mut search = Search {
            best: known,
            trail: Vec::new(),
            steps,
            deadline,
            observer,
        };
        if search.explore(self, true) {
            (search.observer)(Progress::Bound(search.best));
        }
    }
}
