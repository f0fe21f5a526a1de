//! Heuristics. Each has its page in models/heuristics/.

mod aggressive;
mod brute_force;
mod chordal;
mod conservative;
pub(crate) mod greedy;
pub(crate) mod iterated;
pub(crate) mod merging;
mod moves;
pub(crate) mod optimistic;
mod pbqp;
pub(crate) mod pieces;
pub(crate) mod precedence;
mod preference;
mod recolor;
mod search;
mod select;
pub(crate) mod simplify;

pub(crate) use select::round;

use super::parts::Part;
use super::{Coloring, Graph, Registry};
use crate::Deadline;
use std::sync::OnceLock;

/// A method that looks for a good coloring and proves nothing.
pub trait Heuristic: Send + Sync + 'static {
    /// A legal coloring of all nodes, registers included, or `None` if it finds none.
    fn color(&self, graph: &Graph, context: &Context) -> Option<Coloring>;

    /// Its options, each a key and its values. The first value is the default.
    fn options(&self) -> &'static [(&'static str, &'static [&'static str])] {
        &[]
    }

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
pub struct Context<'a> {
    /// When to stop.
    pub deadline: Deadline,
    /// The seed for random choices.
    pub seed: u64,
    choices: &'a [(&'static str, &'static str)],
    first_cutoff: OnceLock<Deadline>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        deadline: Deadline,
        seed: u64,
        choices: &'a [(&'static str, &'static str)],
    ) -> Self {
        Self {
            deadline,
            seed,
            choices,
            first_cutoff: OnceLock::new(),
        }
    }

    /// When to leave the method's own path, so that there is time to finish a coloring.
    fn cutoff(&self, share: f64) -> Deadline {
        let cutoff = self.deadline.share(share);
        self.first_cutoff.get_or_init(|| cutoff);
        cutoff
    }

    /// Whether the heuristic has run past a [`cutoff`](Self::cutoff).
    pub(crate) fn is_cut_short(&self) -> bool {
        self.first_cutoff.get().is_some_and(|first| first.passed())
    }

    /// Whether one of the heuristic's [options](Heuristic::options) has this value.
    pub fn chose(&self, key: &str, value: &str) -> bool {
        self.choices.contains(&(key, value))
    }
}

#[rustfmt::skip]
pub(super) fn register(registry: &mut Registry) {
    registry.add_heuristic("greedy", "biased coloring, with no merging", greedy::Greedy);
    registry.add_heuristic("aggressive", "Chaitin: merge whatever does not interfere", aggressive::Aggressive);
    registry.add_heuristic("conservative", "Briggs and George: one pass of merges that pass either test", conservative::Conservative);
    registry.add_heuristic("brute-force", "Bouchez, Darte and Rastello: merge if the graph still simplifies", brute_force::BruteForce);
    registry.add_heuristic("chordal", "Pereira and Palsberg: color in search order, then merge", chordal::Chordal);
    registry.add_heuristic("recolor", "Hack and Goos: move chunks of a legal coloring to one color", recolor::Recolor);
    registry.add_heuristic("preference", "Koseki, Komatsu and Nakatani: strongest preference first, in a safe order", preference::Preference);
    registry.add_heuristic("iterated", "George and Appel: conservative merging between simplifications", iterated::Iterated);
    registry.add_heuristic("optimistic", "Park and Moon: merge all, and split what cannot be colored", optimistic::Optimistic);
    registry.add_heuristic("pbqp", "Scholz and Eckstein: PBQP reductions, and a local guess where none applies", pbqp::Reductions);
    registry.add_heuristic("search", "ours: reductions, dual ascent and annealing, for at most a second", search::Search);
}

/// Gives a part a first coloring at once.
pub(super) fn fall_back(part: &Part) {
    greedy::color(&part.graph).map(|coloring| part.offer(coloring));
}

/// Gives a part a coloring that is good enough to start a solver from.
pub(super) fn warm_start(part: &Part) {
    optimistic::color(&part.graph, true).map(|coloring| part.offer(coloring));
}
