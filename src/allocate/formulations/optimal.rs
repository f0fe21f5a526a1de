//! The method `optimal` for functions: ever finer relaxations, each realized by optimal coalescing,
//! and the full integer program only where a gap is left. See models/optimal-functions.md.

use super::explorer::Explorer;
use super::goodwin_wilken::{GoodwinWilken, fall_back};
use super::path::COPY_PATH;
use super::program::Program;
use super::shape::{Points, Shape};
use crate::allocate::Task;
use crate::allocate::method::Allocator;
use crate::mip::{Effort, Ending};
use crate::spelling::Spelling;
use crate::{Registry, Result, Status, coalesce};
use std::sync::Arc;

/// Beside `chaitin-briggs`, the quick heuristics that the answer is never worse than.
const HEURISTICS: [&str; 6] = [
    "priority",
    "linear-scan",
    "preference",
    "pbqp",
    "chordal",
    "chaitin-briggs:partial=on",
];

/// From this [size](Shape::size) of the spilling problem, the next relaxation may not finish.
const LARGE: usize = 10_000;

/// The share of the time left that one search may take.
const SEARCH_SHARE: f64 = 0.3;

struct Optimal {
    full: GoodwinWilken,
    coalescer: coalesce::Method,
    heuristics: Vec<Arc<dyn Allocator>>,
}

pub(in crate::allocate) fn configure(
    registry: &Registry,
    spelling: &Spelling,
) -> Result<Arc<dyn Allocator>> {
    spelling.allow_only(&["solver", "root"])?;
    let solver = spelling.get("solver").unwrap_or("highs");
    let heuristics = HEURISTICS
        .iter()
        .map(|name| Ok(registry.allocator(name)?.allocator));
    let with_cuts = spelling.with("cuts", COPY_PATH);
    Ok(Arc::new(Optimal {
        full: GoodwinWilken {
            program: Program::new(registry, &with_cuts, Effort::Lean)?,
            points: Points::Needed,
        },
        coalescer: registry.method(&format!("optimal:solver={solver}"))?,
        heuristics: heuristics.collect::<Result<_>>()?,
    }))
}

fn is_over(task: &Task) -> bool {
    task.is_closed() || task.session.deadline.passed()
}

impl Optimal {
    /// Raises the bound by one relaxation, and realizes its solutions. A value that they park gets
    /// all its points of decision in that block, and the model is solved again.
    ///
    /// Returns whether a finer model is worth trying.
    fn relax(&self, task: &Task, shape: &mut Shape) -> Result<bool> {
        while !is_over(task) {
            let mut solve = self.full.program.start(task, shape.clone(), true)?;
            let deadline = task.session.deadline;
            let parked = match solve.root(deadline, &mut |bound| task.raise_bound(bound))? {
                Ending::Finished(root) if !is_over(task) => Explorer::run(
                    &mut solve,
                    &root,
                    &self.coalescer,
                    deadline.share(SEARCH_SHARE),
                )?,
                Ending::Infeasible => {
                    task.give_up(Status::Infeasible, "");
                    break;
                }
                Ending::Finished(_) => Default::default(),
                Ending::OutOfTime => return Ok(false),
            };
            task.trace(|| {
                let (bound, cost) = (task.bound().unwrap_or(0), task.cost().unwrap_or(0));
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
    fn allocate(&self, task: &Task) -> Result<()> {
        fall_back(task)?;
        for heuristic in self.heuristics.iter().take_while(|_| !is_over(task)) {
            task.borrow_from(heuristic.as_ref())?;
        }
        let mut banks = Shape::banks(task.target);
        if is_over(task) || (banks.size(task.function) > LARGE && !self.relax(task, &mut banks)?) {
            return Ok(());
        }
        let mut shape = Shape::two_classes(task.target);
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
