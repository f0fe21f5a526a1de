//! Heuristic allocators. Each has its page in models/allocators/.

mod by_weight;
mod call_cost;
mod candidates;
pub(super) mod chaitin_briggs;
pub(super) mod chordal;
pub(super) mod linear_scan;
pub(super) mod network_flow;
mod palette;
pub(super) mod pbqp;
mod phis;
pub(super) mod preference;
pub(super) mod priority;
mod ranges;
pub(super) mod regalloc2;
mod regions;
mod rounds;
mod spills;
