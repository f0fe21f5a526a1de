//! Other registers for the same spill code, by local search under the exact prices.
//! See models/renaming.md.
//!
//! Coloring and coalescing see neither encodings, nor jumps, nor where the frame stands.

mod annealing;
mod ledger;
mod webs;

use super::{Allocation, Allocator, Objective, Task};
use crate::core::Result;
use crate::mip::Model;
use ledger::Ledger;
use webs::Webs;

/// The share of the time left that one search may take.
const SHARE: f64 = 0.2;

/// How many changes are tried for each web.
#[derive(Clone, Copy)]
pub(super) enum Effort {
    Quick = 40,
    Thorough = 250,
}

/// Offers the task what renaming makes of a checked allocation.
pub(super) fn rename(task: &Task, allocation: &Allocation, effort: Effort) -> Result<()> {
    let (webs, registers) = Webs::new(task.function, task.target, allocation);
    let ledger = Ledger::new(task.function, task.target, &webs, registers);
    let deadline = task.session.deadline.share(SHARE);
    let registers = annealing::search(&webs, ledger, effort as usize, task.session.seed, deadline);
    task.offer(webs.allocation(task.function, &registers))
        .map(drop)
}

/// A heuristic whose answer is renamed under the size objective.
pub(super) struct Renamed<A>(pub A);

impl<A: Allocator> Allocator for Renamed<A> {
    fn allocate(&self, task: &Task) -> Result<()> {
        self.0.allocate(task)?;
        let best = (task.target.objective == Objective::Size).then(|| task.best());
        (best.flatten()).map_or(Ok(()), |best| rename(task, &best, Effort::Quick))
    }

    fn model(&self, task: &Task) -> Option<Result<Model>> {
        self.0.model(task)
    }
}
