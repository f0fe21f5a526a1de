//! Heuristics. Each has its page in models/heuristics/.

pub(super) mod aggressive;
pub(super) mod brute_force;
pub(super) mod chordal;
pub(super) mod conservative;
pub(crate) mod greedy;
mod heuristic;
pub(crate) mod iterated;
pub(crate) mod merging;
mod moves;
pub(crate) mod optimistic;
pub(super) mod pbqp;
pub(crate) mod pieces;
pub(crate) mod precedence;
pub(super) mod preference;
pub(super) mod recolor;
pub(super) mod search;
mod select;
pub(crate) mod simplify;
mod start;

pub use heuristic::{Context, Heuristic};
pub(crate) use select::round;
pub(super) use start::{fall_back, warm_start};
