//! Goodwin and Wilken's integer program: one decision for each value, register and point.

use super::assignment::as_stated;
use super::program::Program;
use super::shape::{Points, Shape};
use super::solve::Report;
use crate::allocate::Task;
use crate::allocate::heuristics::chaitin_briggs::ChaitinBriggs;
use crate::allocate::method::Allocator;
use crate::mip::{Effort, Ending, Model};
use crate::spelling::Spelling;
use crate::{Registry, Result, Status};
use std::sync::Arc;

/// The largest [size](Shape::size) of a full model. HiGHS needs about 1 KiB for each unit.
const MAX_SIZE: usize = 1_000_000;

pub(super) struct GoodwinWilken {
    pub program: Program,
    pub points: Points,
}

pub(in crate::allocate) fn configure(
    registry: &Registry,
    spelling: &Spelling,
) -> Result<Arc<dyn Allocator>> {
    spelling.allow_only(&["solver", "cuts", "points", "branch", "root"])?;
    let points = spelling.choice("points", &["needed", "all"])?;
    Ok(Arc::new(GoodwinWilken {
        program: Program::new(
            registry,
            &spelling.with("root", spelling.get("root").unwrap_or("simplex")),
            Effort::Standard,
        )?,
        points: if points == Some("all") {
            Points::All
        } else {
            Points::Needed
        },
    }))
}

impl GoodwinWilken {
    /// Solves the full model, from the task's best allocation.
    pub fn prove(&self, task: &Task) -> Result<()> {
        let (shape, deadline) = (
            Shape::registers(task.target, self.points),
            task.session.deadline,
        );
        if shape.size(task.function) > MAX_SIZE {
            task.say("the function is too large for the full integer program");
            return Ok(());
        }

        let ending = self.program.start(task, shape, true)?.finish(
            deadline,
            &mut Report {
                bound: &mut |bound| task.raise_bound(bound),
                solution: &mut |vars, model, values| {
                    task.offer(as_stated(vars, model, values)?).map(drop)
                },
            },
        )?;
        if matches!(ending, Ending::Infeasible) {
            task.give_up(Status::Infeasible, "");
        }
        Ok(())
    }
}

/// Gives the task a heuristic's allocation to fall back on, and the bound 0.
pub(super) fn fall_back(task: &Task) -> Result<()> {
    task.borrow_from(&ChaitinBriggs::default())?;
    task.raise_bound(0);
    task.give_up(Status::Timeout, "");
    Ok(())
}

impl Allocator for GoodwinWilken {
    fn allocate(&self, task: &Task) -> Result<()> {
        fall_back(task)?;
        if task.is_closed() {
            task.raise_root_bound(0.0);
            Ok(())
        } else {
            self.prove(task)
        }
    }

    fn model(&self, task: &Task) -> Option<Result<Model>> {
        let solve = self
            .program
            .start(task, Shape::registers(task.target, self.points), false);
        Some(solve.map(|solve| solve.planes.model))
    }
}
