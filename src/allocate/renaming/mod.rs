//! Other registers for the same spill code, by local search under the exact prices.
//! See models/renaming.md.
//!
//! Coloring and coalescing see neither encodings, nor jumps, nor where the frame stands.

mod annealing;
mod chain;
mod ledger;
mod tidying;
mod webs;

use super::{Allocation, Allocator, Objective, Register, Task, check};
use crate::core::Result;
use crate::mip::Model;
use chain::Chain;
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

/// A checked allocation with the registers that `choose` gives its webs.
fn renamed(
    task: &Task,
    allocation: &Allocation,
    choose: impl FnOnce(Chain) -> Vec<Register>,
) -> Allocation {
    let (webs, registers) = Webs::new(task.function, task.target, allocation);
    let ledger = Ledger::new(task.function, task.target, &webs, registers);
    webs.allocation(task.function, &choose(Chain::new(&webs, ledger)))
}

/// Offers the task what renaming makes of a checked allocation.
pub(super) fn rename(task: &Task, allocation: &Allocation, effort: Effort) -> Result<()> {
    let (seed, deadline) = (task.session.seed, task.session.deadline.share(SHARE));
    let search = |chain: Chain| annealing::search(chain, effort as usize, seed, deadline);
    task.offer(renamed(task, allocation, search)).map(drop)
}

/// Gives the task's answer the registers that its compiler would prefer, where that costs nothing.
pub(super) fn tidy(task: &Task) -> Result<()> {
    let order = &task.function.order;
    let Some(best) = task.best().filter(|_| !order.is_empty()) else {
        return Ok(());
    };
    let tidied = renamed(task, &best, |chain| tidying::tidy(chain, order));
    // The ledger does not see cycles of copies.
    match check(task.function, task.target, &tidied) {
        Ok(overhead) if Some(overhead.total()) > task.cost() => Ok(()),
        _ => task.replace(tidied),
    }
}

/// A heuristic whose answer is renamed under the size objective.
pub(super) struct Renamed<A>(pub A);

impl<A: Allocator> Allocator for Renamed<A> {
    fn allocate(&self, task: &Task) -> Result<()> {
        self.0.allocate(task)?;
        let best = (task.target.objective == Objective::Size).then(|| task.best());
        (best.flatten()).map_or(Ok(()), |best| {
            rename(task, &best, Effort::Quick)?;
            tidy(task)
        })
    }

    fn model(&self, task: &Task) -> Option<Result<Model>> {
        self.0.model(task)
    }
}
