//! Other registers for the same spill code, by local search under the exact prices.
//! See models/renaming.md.
//!
//! Coloring and coalescing see neither encodings, nor jumps, nor where the frame stands.

mod annealing;
mod chain;
mod pricer;
mod tidying;
mod webs;

use super::{Allocation, Allocator, Objective, Register, Task};
use crate::core::{Options, Result};
use crate::mip::Model;
use chain::Chain;
use pricer::Pricer;
use std::sync::Arc;
use webs::Webs;

/// The share of the time left that one search may take.
const SHARE: f64 = 0.2;

/// How many changes are tried for each web.
#[derive(Clone, Copy)]
pub(super) enum Sweeps {
    Quick = 40,
    Thorough = 250,
}

/// A checked allocation with the registers that `choose` gives its webs.
fn renamed(
    task: &Task,
    allocation: &Allocation,
    choose: impl FnOnce(Chain) -> Vec<Register>,
) -> Allocation {
    let (webs, registers) = Webs::new(task.function, task.target, allocation);
    let pricer = Pricer::new(task.function, task.target, &webs, registers);
    webs.allocation(task.function, &choose(Chain::new(&webs, pricer)))
}

/// Offers the task what renaming makes of a checked allocation.
pub(super) fn rename(task: &Task, allocation: &Allocation, sweeps: Sweeps) -> Result<()> {
    let (seed, deadline) = (task.session.seed, task.session.deadline.share(SHARE));
    let search = |chain: Chain| annealing::search(chain, sweeps as usize, seed, deadline);
    task.offer(renamed(task, allocation, search)).map(drop)
}

/// Gives the task's answer the registers that its compiler would prefer, where that costs nothing.
pub(super) fn tidy(task: &Task) -> Result<()> {
    let order = &task.function.order;
    let Some(best) = task.best().filter(|_| !order.is_empty()) else {
        return Ok(());
    };
    let tidied = renamed(task, &best, |chain| tidying::tidy(chain, order));
    // The pricer does not see cycles of copies.
    match Some(task.offer(tidied.clone())?) == task.cost() {
        true => task.replace(tidied),
        false => Ok(()),
    }
}

/// A heuristic whose answer is renamed under the size objective.
pub(super) struct Renamed<A> {
    heuristic: A,
    renames: bool,
}

impl<A: Allocator> Renamed<A> {
    pub fn new(heuristic: A, options: &mut Options) -> Arc<Self> {
        let renames = options.switch("rename", true);
        Arc::new(Self { heuristic, renames })
    }
}

impl<A: Allocator> Allocator for Renamed<A> {
    fn allocate(&self, task: &Task) -> Result<()> {
        self.heuristic.allocate(task)?;
        let renames = self.renames && task.target.objective == Objective::Size;
        if let Some(best) = renames.then(|| task.best()).flatten() {
            task.leave_model();
            rename(task, &best, Sweeps::Quick)?;
            tidy(task)?;
        }
        Ok(())
    }

    fn model(&self, task: &Task) -> Option<Result<Model>> {
        self.heuristic.model(task)
    }
}
