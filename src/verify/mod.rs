//! Checks a [`Certificate`](crate::certificate::Certificate) against its problem. See docs/certificates.md.
//!
//! It computes in integers, calls no LP or SAT solver, and uses no code of any method. Read it in
//! this order: `proven`, `graph`, `rows`, `refutation`, `elimination`, `costs`.

mod checker;
mod costs;
mod elimination;
mod graph;
mod proven;
mod refutation;
mod rows;

pub use checker::{Checker, link_checker};
pub use proven::{Proven, digest, verify_files, verify_files_with, verify_function, verify_graph};
