//! What a heuristic for graphs is.

use crate::coalesce::{Coloring, Graph};
use crate::core::Deadline;
use std::sync::OnceLock;

/// A method that looks for a good coloring and proves nothing.
///
/// For options, register it with [`add_heuristic_with`](crate::Registry::add_heuristic_with).
pub trait Heuristic: Send + Sync + 'static {
    /// A legal coloring of all nodes, registers included, or `None` if it finds none.
    fn color(&self, graph: &Graph, context: &Context) -> Option<Coloring>;

    /// The reductions that run first, unless the user says otherwise.
    fn reductions(&self) -> &'static str {
        "none"
    }

    /// For an anytime method, the seconds that it takes unless the run's limit is lower.
    /// They are divided among the parts by size.
    fn time_limit(&self) -> Option<f64> {
        None
    }
}

/// What a heuristic knows about its run.
pub struct Context {
    /// When to stop.
    pub deadline: Deadline,
    /// The seed for random choices.
    pub seed: u64,
    first_cutoff: OnceLock<Deadline>,
}

impl Context {
    pub(crate) fn new(deadline: Deadline, seed: u64) -> Self {
        Self {
            deadline,
            seed,
            first_cutoff: OnceLock::new(),
        }
    }

    /// When to leave the method's own path, so that there is time to finish a coloring.
    pub(super) fn cutoff(&self, share: f64) -> Deadline {
        let cutoff = self.deadline.share(share);
        self.first_cutoff.get_or_init(|| cutoff);
        cutoff
    }

    /// Whether the heuristic has run past a [`cutoff`](Self::cutoff).
    pub(crate) fn is_cut_short(&self) -> bool {
        self.first_cutoff.get().is_some_and(|first| first.passed())
    }
}
