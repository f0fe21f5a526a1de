//! The method `optimal` for functions: ever finer relaxations, each realized by optimal coalescing,
//! and the full integer program only where a gap is left. See models/optimal-functions.md.

use super::goodwin_wilken::{GoodwinWilken, fall_back};
use super::realizer::Realizer;
use super::settings::{Root, Settings};
use super::solve::{Purpose, Solve};
use super::window::Windows;
use crate::allocate::heuristics::chaitin_briggs::ChaitinBriggs;
use crate::allocate::heuristics::{chordal, linear_scan, pbqp, preference, priority};
use crate::allocate::model::FAMILIES;
use crate::allocate::model::shape::{Points, Shape};
use crate::allocate::renaming::{Sweeps, rename, tidy};
use crate::allocate::toolbox::Toolbox;
use crate::allocate::{Allocator, Task};
use crate::coalesce::{self, Coalescer};
use crate::core::catalog::Named;
use crate::core::{Bound, Deadline, Options, Result};
use crate::mip::{Effort, Ending};
use std::sync::Arc;
use std::time::Instant;

/// From this [size](Shape::size) of the spilling problem, the next relaxation may not finish.
const LARGE: usize = 10_000;

/// The share of the time left that windows may take before the finer models.
const INTERLUDE_SHARE: f64 = 0.3;

/// The share of the time left for searching the spilling problem.
const SPILLING_SHARE: f64 = 0.1;

/// From this many instructions, a function is also improved by windows.
const WINDOWED: usize = 200;
/// The share of the time after which the coarse relaxations give way to windows.
const RELAXING_SHARE: f64 = 0.85;
/// The same for a first relaxation that is unlikely to finish: one with more columns than this for
/// each second left.
const HOPELESS_SHARE: f64 = 0.5;
const COLUMNS_A_SECOND: f64 = 25_000.0;
/// Below this gap, as a share of the cost, the time goes to the proof alone.
const NARROW_GAP: f64 = 0.005;

pub(in crate::allocate) struct Optimal {
    full: GoodwinWilken,
    coalescer: Named<dyn Coalescer>,
    /// Beside `chaitin-briggs`, the quick heuristics that the answer is never worse than.
    heuristics: [Box<dyn Allocator>; 6],
}

fn is_over(task: &Task) -> bool {
    task.is_closed() || task.session.deadline.passed()
}

/// Whether windows can gain enough to be worth time that the proof could have.
fn wants_windows(task: &Task) -> bool {
    let is_wide = |cost| (task.bound() as f64) < (1.0 - NARROW_GAP) * cost as f64;
    task.function.instructions.len() >= WINDOWED && task.cost().is_some_and(is_wide)
}

impl Optimal {
    pub fn new(options: &mut Options, toolbox: &Toolbox) -> Self {
        let solver = toolbox.solvers().chosen(options);
        let coalescer = coalesce::Optimal::on(solver.clone(), &toolbox.graphs.toolbox);
        let settings = Settings {
            solver,
            effort: Effort::Lean,
            cuts: FAMILIES.map(|name| toolbox.cuts.own(name)).into(),
            branches: true,
            root: Root::chosen(options, Root::Auto),
        };
        Self {
            full: GoodwinWilken {
                settings,
                points: Points::Needed,
            },
            coalescer: Named::new("optimal", Arc::new(coalescer)),
            heuristics: [
                Box::new(priority::Priority),
                Box::new(linear_scan::LinearScan),
                Box::<preference::Preference>::default(),
                Box::<pbqp::ScholzEckstein>::default(),
                Box::new(chordal::Chordal::by_default(toolbox)),
                Box::new(ChaitinBriggs::spilling_partially()),
            ],
        }
    }

    /// Raises the bound by one relaxation, and realizes its solutions. A value that they park gets
    /// all its points of decision in that block, and the model is solved again.
    ///
    /// It stops `early` while windows are wanted. Returns whether a finer model is worth trying.
    fn relax(&self, task: &Task, shape: &mut Shape, early: Deadline) -> Result<bool> {
        while !is_over(task) {
            if early.passed() && wants_windows(task) {
                return Ok(false);
            }
            let started = Instant::now();
            let mut solve = Solve::start(&self.full.settings, task, shape.clone(), Purpose::Proof)?;
            let deadline = task.session.deadline;
            let columns = solve.planes.model.columns.len() as f64;
            let is_hopeless = task.bound() == 0
                && columns > COLUMNS_A_SECOND * deadline.remaining().as_secs_f64();
            let stop = match wants_windows(task) {
                true if is_hopeless => deadline.share(HOPELESS_SHARE),
                true => early,
                false => deadline,
            };
            let root = solve.root(stop, &mut |bound| task.raise_bound(bound))?;
            // The spilling problem alone is too coarse for most proofs.
            let end = if shape.sees_copies {
                stop
            } else {
                deadline.share(SPILLING_SHARE)
            };
            let parked = match &root {
                Ending::Finished(root) if !is_over(task) => {
                    Realizer::run(&mut solve, root, &self.coalescer, end)?
                }
                _ => Default::default(),
            };
            solve.certify();
            match root {
                Ending::Infeasible(evidence) => task.raise_bound(Bound::infeasible(evidence)),
                Ending::OutOfTime(_) => return Ok(false),
                Ending::Finished(_) | Ending::Inconclusive => {}
            }
            task.trace(|| {
                let (bound, cost) = (task.bound(), task.cost().unwrap_or(0));
                let (classes, parked) = (shape.classes.len(), parked.len());
                let seconds = started.elapsed().as_secs_f64();
                format!(
                    "relaxation with {classes} classes and {columns} columns in {seconds:.2} s: \
                    bound {bound}, cost {cost}, {parked} parked"
                )
            });
            if parked.is_empty() {
                break;
            }
            shape.detailed.extend(parked);
        }
        Ok(!is_over(task))
    }

    /// Goes through the models, from the coarsest, until one closes the task or runs out of time.
    fn prove(&self, task: &Task, windows: &mut Windows) -> Result<()> {
        let (started, deadline) = (Instant::now(), task.session.deadline);
        let early = deadline.share(RELAXING_SHARE);
        let mut banks = Shape::banks(task.target);
        if banks.size(task.function) > LARGE && !self.relax(task, &mut banks, early)? {
            return Ok(());
        }
        let mut shape = Shape::by_encoding(task.function, task.target);
        if !self.relax(task, &mut shape, early)? {
            return Ok(());
        }
        // The models that follow are slow, and take all the time. So windows come first, for so
        // short a while that they delay no proof by much.
        if wants_windows(task) {
            let briefly = Deadline::after(started.elapsed().as_secs_f64() / 2.0);
            windows.run(briefly.min(deadline.share(INTERLUDE_SHARE)))?;
        }
        for finer in [Shape::by_price, Shape::interchangeable] {
            let classes = finer(task.function, task.target).classes;
            if classes.len() > shape.classes.len() {
                shape.classes = classes;
                if !self.relax(task, &mut shape, deadline)? {
                    return Ok(());
                }
            }
        }
        match is_over(task) {
            true => Ok(()),
            false => self.full.prove(task),
        }
    }

    fn search(&self, task: &Task) -> Result<()> {
        if let Some(start) = task.reference.and_then(|theirs| theirs.allocation.clone()) {
            let cost = task.offer(start)?;
            task.trace(|| format!("start from the compiler's allocation: cost {cost}"));
        }
        fall_back(task)?;
        for heuristic in self.heuristics.iter().take_while(|_| !is_over(task)) {
            task.borrow_from(|own| heuristic.allocate(own))?;
        }
        if let Some(best) = task.best().filter(|_| !is_over(task)) {
            rename(task, &best, Sweeps::Thorough)?;
        }
        if is_over(task) {
            return Ok(());
        }
        let mut windows = Windows::new(task, &self.full.settings, &self.coalescer);
        self.prove(task, &mut windows)?;
        match task.function.instructions.len() >= WINDOWED {
            true => windows.run(task.session.deadline),
            false => Ok(()),
        }
    }
}

impl Allocator for Optimal {
    fn takes_start(&self) -> bool {
        true
    }

    fn allocate(&self, task: &Task) -> Result<()> {
        self.search(task)?;
        tidy(task)
    }
}
