//! One solver-neutral 0/1 model, with HiGHS and CBC behind one trait.

#[cfg(feature = "cbc")]
mod cbc;
pub(crate) mod cutting;
pub(crate) mod export;
pub(crate) mod first_order;
mod highs;
mod model;
mod solver;
pub(crate) mod tree;

pub use cutting::{CutLog, FamilyLog};
pub(crate) use model::{Model, Row};
pub(crate) use solver::{Branching, Effort, Ending, Event, Relaxation, Solver, SolverKind};
