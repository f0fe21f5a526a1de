//! One solver-neutral 0/1 model, the [`Solver`] trait, and regopt's own branch and cut.
//!
//! No bound rests on a solver's linear programs: it is recomputed from their duals, in integers.

pub(crate) mod audit;
mod branching;
#[cfg(feature = "cbc")]
mod cbc;
pub(crate) mod cutting;
mod duality;
pub(crate) mod export;
pub(crate) mod first_order;
pub(crate) mod gains;
mod highs;
mod lemmas;
mod model;
mod packed;
pub(crate) mod refutation;
mod relaxation;
mod solver;
pub(crate) mod solvers;
pub(crate) mod tree;

pub(crate) use branching::{Progress, Search};
pub use model::{Column, Model, Row};
pub(crate) use relaxation::{Ending, Relaxation, Relaxer};
pub use solver::{Branching, Effort, Event, Relaxed, Scope, Searched, Solver};
pub(crate) use solvers::SolverKind;
