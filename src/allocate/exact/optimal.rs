//! The method `optimal` for functions: ever finer relaxations, each realized by optimal coalescing,
//! and the full integer program only where a gap is left. See models/optimal-functions.md.

use super::goodwin_wilken::{GoodwinWilken, fall_back};
use super::realizer::Realizer;
use super::settings::{Root, Settings};
use super::solve::{Purpose, Solve};
use crate::allocate::heuristics::chaitin_briggs::ChaitinBriggs;
use crate::allocate::heuristics::{chordal, linear_scan, pbqp, preference, priority};
use crate::allocate::model::copy_path::COPY_PATH;
use crate::allocate::model::shape::{Points, Shape};
use crate::allocate::renaming::{self, rename};
use crate::allocate::toolbox::Toolbox;
use crate::allocate::{Allocator, Task};
use crate::coalesce::{self, Coalescer};
use crate::core::catalog::Named;
use crate::core::{Bound, Options, Result};
use crate::mip::{Effort, Ending};
use std::sync::Arc;

/// From this [size](Shape::size) of the spilling problem, the next relaxation may not finish.
const LARGE: usize = 10_000;

/// The share of the time left that one search may take.
const SEARCH_SHARE: f64 = 0.3;

pub(in crate::allocate) struct Optimal {
    full: GoodwinWilken,
    coalescer: Named<dyn Coalescer>,
    /// Beside `chaitin-briggs`, the quick heuristics that the answer is never worse than.
    heuristics: [Box<dyn Allocator>; 6],
}

fn is_over(task: &Task) -> bool {
    task.is_closed() || task.session.deadline.passed()
}

impl Optimal {
    pub fn new(options: &mut Options, toolbox: &Toolbox) -> Self {
        let solver = toolbox.solvers().chosen(options);
        let coalescer = coalesce::Optimal::on(solver.clone(), &toolbox.graphs.toolbox);
        let settings = Settings {
            solver,
            effort: Effort::Lean,
            cuts: vec![toolbox.cuts.own(COPY_PATH)],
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
    /// Returns whether a finer model is worth trying.
    fn relax(&self, task: &Task, shape: &mut Shape) -> Result<bool> {
        while !is_over(task) {
            let mut solve = Solve::start(&self.full.settings, task, shape.clone(), Purpose::Proof)?;
            let deadline = task.session.deadline;
            let root = solve.root(deadline, &mut |bound| task.raise_bound(bound))?;
            let parked = match &root {
                Ending::Finished(root) if !is_over(task) => Realizer::run(
                    &mut solve,
                    root,
                    &self.coalescer,
                    deadline.share(SEARCH_SHARE),
                )?,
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
                format!(
                    "relaxation with {classes} classes: bound {bound}, cost {cost}, {parked} parked"
                )
            });
            if parked.is_empty() {
                break;
            }
            shape.detailed.extend(parked);
        }
        Ok(!is_over(task))
    }
}

impl Allocator for Optimal {
    fn takes_start(&self) -> bool {
        true
    }

    fn allocate(&self, task: &Task) -> Result<()> {
        if let Some(start) = task.reference.and_then(|theirs| theirs.allocation.clone()) {
            let cost = task.offer(start)?;
            task.trace(|| format!("start from the compiler's allocation: cost {cost}"));
        }
        fall_back(task)?;
        for heuristic in self.heuristics.iter().take_while(|_| !is_over(task)) {
            task.borrow_from(|own| heuristic.allocate(own))?;
        }
        if let Some(best) = task.best().filter(|_| !is_over(task)) {
            rename(task, &best, renaming::Effort::Thorough)?;
        }
        let mut banks = Shape::banks(task.target);
        if is_over(task) || (banks.size(task.function) > LARGE && !self.relax(task, &mut banks)?) {
            return Ok(());
        }
        let mut shape = Shape::by_encoding(task.function, task.target);
        if !self.relax(task, &mut shape)? {
            return Ok(());
        }
        let finer = Shape::interchangeable(task.function, task.target).classes;
        if finer != shape.classes {
            shape.classes = finer;
            if !self.relax(task, &mut shape)? {
                return Ok(());
            }
        }
        self.full.prove(task)
    }
}
