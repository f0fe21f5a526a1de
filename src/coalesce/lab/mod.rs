//! The laboratory for cuts: their soundness, the models that they join, and pictures of both.

pub(crate) mod picture;
pub(crate) mod relaxed;
mod shrink;
pub(crate) mod soundness;

pub use crate::core::verdict::Verdict;
pub use soundness::{Counterexample, Trial};
