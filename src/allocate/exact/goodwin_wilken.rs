//! Goodwin and Wilken's integer program: one decision for each value, register and point.

use super::settings::{Root, Settings};
use super::solve::{Purpose, Report, Solve};
use crate::allocate::heuristics::chaitin_briggs::ChaitinBriggs;
use crate::allocate::model::assignment::as_stated;
use crate::allocate::model::cycle::{Cycle, CyclePrices, dear_cycles};
use crate::allocate::model::shape::{Points, Shape};
use crate::allocate::toolbox::Toolbox;
use crate::allocate::{Allocator, Task};
use crate::core::{Bound, Options, Result};
use crate::mip::{Effort, Ending, Model};
use std::collections::BTreeSet;

/// The largest [size](Shape::size) of a full model. HiGHS needs about 1 KiB for each unit.
const MAX_SIZE: usize = 1_000_000;

pub(in crate::allocate) struct GoodwinWilken {
    pub(super) settings: Settings,
    pub(super) points: Points,
}

impl GoodwinWilken {
    pub fn new(options: &mut Options, toolbox: &Toolbox) -> Self {
        Self {
            settings: Settings {
                solver: toolbox.solvers().chosen(options),
                effort: Effort::Standard,
                cuts: toolbox.cuts.listed(options, "cuts", "none"),
                branches: options.switch("branch", true),
                root: Root::chosen(options, Root::Simplex),
            },
            points: options.choice(
                "points",
                &[("needed", Points::Needed), ("all", Points::All)],
            ),
        }
    }

    /// Solves the full model, from the task's best allocation. While the optimum has cycles of copies
    /// that the model underprices, it is solved again with their prices.
    pub fn prove(&self, task: &Task) -> Result<()> {
        let mut cycles = BTreeSet::new();
        loop {
            let points = if cycles.is_empty() {
                self.points
            } else {
                Points::All
            };
            let (shape, known) = (Shape::registers(task.target, points), cycles.len());
            if shape.size(task.function) > MAX_SIZE {
                task.say("the function is too large for the full integer program");
                return Ok(());
            }
            match self.solve(task, shape, &mut cycles)? {
                Ending::Infeasible(evidence) => task.raise_bound(Bound::infeasible(evidence)),
                Ending::Finished(()) if task.is_closed() => {}
                Ending::Finished(()) if cycles.len() > known => continue,
                Ending::Finished(()) => {
                    task.say("the model's optimum is below the cost of its allocation")
                }
                Ending::OutOfTime(_) | Ending::Inconclusive => {}
            }
            return Ok(());
        }
    }

    /// Solves one model with the prices of `cycles`, which gains those of its solutions.
    fn solve(&self, task: &Task, shape: Shape, cycles: &mut BTreeSet<Cycle>) -> Result<Ending<()>> {
        let mut solve = Solve::start(&self.settings, task, shape, Purpose::Proof)?;
        let (separator, model) = (&mut solve.separator, &mut solve.planes.model);
        let mut prices = CyclePrices::default();
        (cycles.iter()).for_each(|cycle| prices.add(cycle, &mut separator.vars, model));
        if !cycles.is_empty() {
            separator.learn(model);
        }
        solve.finish(
            task.session.deadline,
            &mut Report {
                bound: &mut |bound| task.raise_bound(bound),
                solution: &mut |vars, model, values| {
                    let mut allocation = as_stated(vars, model, values)?;
                    prices.apply(model, values, &mut allocation);
                    cycles.extend(dear_cycles(vars, &allocation));
                    task.offer(allocation).map(drop)
                },
            },
        )
    }
}

/// Gives the task a heuristic's allocation to fall back on, and the bound 0.
pub(super) fn fall_back(task: &Task) -> Result<()> {
    task.borrow_from(|own| ChaitinBriggs::default().allocate(own))?;
    task.raise_bound(Bound::ZERO);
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
        let shape = Shape::registers(task.target, self.points);
        let solve = Solve::start(&self.settings, task, shape, Purpose::OwnOptimum);
        Some(solve.map(|solve| solve.planes.model))
    }
}
