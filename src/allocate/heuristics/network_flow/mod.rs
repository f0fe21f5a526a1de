//! Koes and Goldstein's progressive allocator: multicommodity flow under Lagrangian relaxation.
//! See models/allocators/network-flow.md.

mod multipliers;
mod network;
mod path;
mod program;
mod route;
mod segment;

use super::chaitin_briggs::ChaitinBriggs;
use crate::allocate::toolbox::Toolbox;
use crate::allocate::{Allocator, Task};
use crate::core::{Cost, Options};
use crate::mip::{Model, SolverKind};
use crate::{Deadline, Result};
use multipliers::Multipliers;
use network::Network;
use program::FlowProgram;
use std::time::Instant;

/// The step is halved after this many iterations without a better bound.
const PATIENCE: usize = 15;
/// The search ends when a step aims at less than this share of the gap.
const LEAST_SHARE: f64 = 1.0 / 256.0;
/// After this many iterations, routing gives its own estimates half their weight.
const HALF_CAUTION: f64 = 50.0;
/// Values whose weights are within this factor may change places from one routing to the next.
const MAX_JITTER: f64 = 8.0;

pub(in crate::allocate) struct NetworkFlow {
    iterations: usize,
    /// The solver of the integer program, if that is asked for.
    solver: Option<SolverKind>,
}

impl NetworkFlow {
    pub fn new(options: &mut Options, toolbox: &Toolbox) -> Self {
        Self {
            solver: toolbox.solvers().chosen_or(options, Some("lagrangian")),
            iterations: options.count("iterations", usize::MAX),
        }
    }
}

/// Traces the cost and the bound whenever one of them has changed.
fn recorder<'a>(task: &'a Task) -> impl FnMut() + 'a {
    let (start, mut last) = (Instant::now(), None);
    move || {
        let (Some(cost), bound) = (task.cost(), task.model_bound().unwrap_or(0)) else {
            return;
        };
        if last.replace((cost, bound)) != Some((cost, bound)) {
            task.trace(|| {
                format!(
                    "{:.6} s: cost {cost}, bound {bound}",
                    start.elapsed().as_secs_f64()
                )
            });
        }
    }
}

impl NetworkFlow {
    fn improve(
        &self,
        task: &Task,
        network: &Network,
        mut multipliers: Multipliers,
        mut record: impl FnMut(),
    ) -> Result<()> {
        let deadline = task.session.deadline;
        let mut random = fastrand::Rng::with_seed(task.session.seed);
        let (mut share, mut best, mut stalled) = (1.0, f64::NEG_INFINITY, 0);
        for iteration in 0..self.iterations {
            let Some((relaxed, cost)) = multipliers.relax(deadline).zip(task.cost()) else {
                break;
            };
            // The margin covers the rounding in sums of prices.
            task.raise_model_bound((relaxed.bound - 1e-9 * cost as f64 - 1e-6).ceil() as Cost);
            record();
            stalled = if relaxed.bound > best + 1e-4 * cost as f64 {
                0
            } else {
                stalled + 1
            };
            best = best.max(relaxed.bound);
            if stalled == PATIENCE {
                (share, stalled) = (share / 2.0, 0);
            }
            let is_over = task.model_bound() >= Some(cost) || share < LEAST_SHARE;
            if is_over || !multipliers.step(&relaxed, share * (cost as f64 - relaxed.bound)) {
                break;
            }
            let caution = HALF_CAUTION / (HALF_CAUTION + iteration as f64);
            let allocation = route::route(
                network,
                &multipliers,
                caution,
                || MAX_JITTER.powf(random.f64()),
                deadline,
            );
            allocation
                .map(|allocation| task.offer(allocation))
                .transpose()?;
            record();
        }
        Ok(())
    }
}

impl Allocator for NetworkFlow {
    fn allocate(&self, task: &Task) -> Result<()> {
        let mut record = recorder(task);
        let network = Network::new(task);
        let multipliers = Multipliers::new(&network);
        match route::route(
            &network,
            &multipliers,
            1.0,
            || 1.0,
            Deadline::after(f64::INFINITY),
        ) {
            Some(allocation) => drop(task.offer(allocation)?),
            None => {
                task.say(
                    "the first routing found no flow, so it began with chaitin-briggs's answer",
                );
                ChaitinBriggs::default().allocate(task)?;
            }
        }
        record();
        match (self.solver.as_ref()).filter(|_| !network.segments.is_empty()) {
            Some(solver) => FlowProgram::new(&network).solve(task, solver, record),
            None => self.improve(task, &network, multipliers, record),
        }
    }

    fn model(&self, task: &Task) -> Option<Result<Model>> {
        (self.solver.as_ref()).map(|_| Ok(FlowProgram::new(&Network::new(task)).model))
    }
}
