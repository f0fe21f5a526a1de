//! What `optimal` does at the nodes of a model's search: realize their spill code, and note where they park.

use super::separator::Separator;
use super::solve::Solve;
use crate::allocate::Value;
use crate::allocate::model::Variables;
use crate::allocate::model::assignment::{Assigned, Assignment};
use crate::allocate::model::state::Stored;
use crate::allocate::renaming::{Sweeps, rename};
use crate::coalesce::Coalescer;
use crate::core::catalog::Named;
use crate::core::{Bound, Cost};
use crate::mip::cutting::CuttingPlanes;
use crate::mip::tree::Guide;
use crate::mip::{Model, Relaxation};
use crate::{Deadline, Result};
use rustc_hash::FxHashSet;
use std::time::{Duration, Instant};

/// The share of the time left that realizing one solution may take.
const COALESCING_SHARE: f64 = 0.05;
/// The share of the time left for rounding a root of the first-order method.
const ROUNDING_SHARE: f64 = 0.7;
/// The share of the time left for searching a model that is too coarse.
const PATIENCE_SHARE: f64 = 0.15;
/// A root is quick if it took less than this share of the time left.
const QUICK_SHARE: f64 = 0.15;

pub(super) struct Realizer<'a> {
    separator: &'a Separator<'a>,
    coalescer: &'a Named<dyn Coalescer>,
    /// The model's.
    constant: Cost,
    /// The spill codes that have been realized.
    tried: FxHashSet<Vec<bool>>,
    /// The values that the root or a leaf parks, each with its block.
    parked: FxHashSet<(usize, Value)>,
    /// The least cost of a leaf. Unless an allocation meets it, this model can prove none optimal.
    cheapest_leaf: Cost,
    /// Until then the search goes on in spite of such a leaf, unless a value is parked.
    patience: Deadline,
    /// Whether the root took so little of the time that parking there is best refined at once.
    is_quick: bool,
    started: Instant,
    /// The time spent realizing.
    coalescing: Duration,
}

/// The y, m and f, and the frame's variables, if all are integral. Coalescing finds the registers, so the classes may stay mixed.
fn spill_code(vars: &Variables, model: &Model, values: &[f64]) -> Option<Vec<bool>> {
    let value = |variable| values[model.position(variable)];
    let held = vars
        .states
        .iter()
        .map(|state| state.variables().map(value).sum());
    let slots = vars.states.iter().filter_map(|state| match state.stored {
        Stored::If(m) => Some(m),
        _ => None,
    });
    let saves = vars
        .saves
        .iter()
        .flat_map(|class| class.saved.iter().copied());
    let frame = saves.chain(vars.outside.iter().copied());
    let single = slots.chain(vars.folds.values().copied()).chain(frame);
    let integral = |value: f64| ((value - value.round()).abs() < 1e-5).then_some(value > 0.5);
    held.chain(single.map(value)).map(integral).collect()
}

impl Realizer<'_> {
    /// Searches until the model turns out to be too coarse, and returns the parked values with their blocks.
    pub fn run(
        solve: &mut Solve,
        root: &Relaxation,
        coalescer: &Named<dyn Coalescer>,
        deadline: Deadline,
    ) -> Result<FxHashSet<(usize, Value)>> {
        let Solve {
            planes, separator, ..
        } = solve;
        let mut realizer = Realizer {
            separator,
            coalescer,
            constant: planes.model.constant,
            tried: FxHashSet::default(),
            parked: FxHashSet::default(),
            cheapest_leaf: Cost::MAX,
            patience: separator.task.session.deadline.share(PATIENCE_SHARE),
            is_quick: planes.log.lp_seconds < QUICK_SHARE * deadline.remaining().as_secs_f64(),
            started: Instant::now(),
            coalescing: Duration::ZERO,
        };
        if !solve.is_first_order || realizer.round(planes, root)? {
            planes.search(
                &mut &*separator,
                &mut realizer,
                separator.task.session,
                deadline,
            )?;
        }
        Ok(realizer.parked)
    }

    /// Realizes an integral point near the first-order method's root. Returns whether a search can add
    /// anything, which it cannot if that point parks a value or meets the root's bound.
    fn round(&mut self, planes: &mut CuttingPlanes, root: &Relaxation) -> Result<bool> {
        let (mut separator, session) = (self.separator, self.separator.task.session);
        let deadline = session.deadline.share(ROUNDING_SHARE);
        let best = planes.round(&mut separator, root, self.cutoff(), session, deadline)?;
        let Some(leaf) = best.leaf else {
            return Ok(true);
        };
        Ok(self.visit(&planes.model, &leaf, true)? && leaf.bound() > root.bound())
    }

    fn note_parked(&mut self, model: &Model, values: &[f64]) {
        let vars = &self.separator.vars;
        for (index, block) in vars.function.blocks.iter().enumerate() {
            let changes = vars.changes[block.positions()].iter().flatten().flatten();
            let parked = changes.filter(|change| {
                let w = vars.states[change.state].parked;
                w.is_some_and(|w| values[model.position(w)] > 1e-3)
            });
            self.parked
                .extend(parked.map(|change| (index, change.value)));
        }
    }
}

impl Guide for Realizer<'_> {
    fn visit(&mut self, model: &Model, node: &Relaxation, is_leaf: bool) -> Result<bool> {
        let values = &node.values;
        if node.is_root {
            self.note_parked(model, values);
        }
        let (vars, task) = (&self.separator.vars, self.separator.task);
        let has_time = is_leaf || self.coalescing <= self.started.elapsed() / 3;
        if has_time && spill_code(vars, model, values).is_some_and(|code| self.tried.insert(code)) {
            let started = Instant::now();
            let deadline = task.session.deadline.share(COALESCING_SHARE);
            let assigned = Assignment::new(vars, model, values).solve(
                self.coalescer,
                deadline,
                task.session.seed,
            )?;
            if let Some(Assigned { allocation, .. }) = assigned
                && task.offer(allocation.clone())? > node.bound().value + self.constant
            {
                rename(task, &allocation, Sweeps::Thorough)?;
            }
            self.coalescing += started.elapsed();
        }
        // Only a leaf that no allocation meets shows the model to be too coarse.
        if is_leaf && model.cost_of(values) < self.cutoff() {
            self.cheapest_leaf = self.cheapest_leaf.min(model.cost_of(values));
            self.note_parked(model, values);
        }
        let (is_coarse, is_patient) = (self.cheapest_leaf < self.cutoff(), !self.patience.passed());
        Ok(match self.parked.is_empty() {
            true => !is_coarse || is_patient,
            false => !(is_coarse || (node.is_root && self.is_quick)),
        })
    }

    fn cutoff(&self) -> u64 {
        self.separator.goal(self.constant).unwrap_or(u64::MAX)
    }

    fn raise_bound(&mut self, bound: Bound) -> Result<()> {
        self.separator.task.raise_bound(bound.plus(self.constant));
        Ok(())
    }
}
