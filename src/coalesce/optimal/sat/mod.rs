//! The legal colorings as a formula, a SAT solver for it, and the proof of what it finds.
//!
//! The solver is our own because a search by cores asks thousands of small questions of one large
//! formula, and needs the premises of each answer.

mod facts;
mod formula;
mod learning;
mod ledger;
mod literal;
mod order;
mod propagation;
mod solver;

pub(super) use facts::{Fact, Reason};
pub(super) use formula::{Counter, Formula};
pub(super) use literal::Literal;
pub(super) use solver::{Core, Outcome};
