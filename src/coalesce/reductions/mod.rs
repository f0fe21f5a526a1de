//! Reductions shrink a graph and keep its optimum. See models/reductions.md.

mod core;
mod dominance;
mod fix;
mod reduction;
mod shrinking;
mod split;

pub use reduction::Reduction;
pub use shrinking::Shrinking;
pub(crate) use split::{Reduced, Rules, reduce};

use crate::core::catalog::Catalog;
use std::sync::Arc;

/// Splitting into independent parts is selected like a reduction.
pub(crate) struct Splitting {
    pub name: &'static str,
    pub summary: &'static str,
}

pub(crate) const PARTS: Splitting = Splitting {
    name: "parts",
    summary: "solve the connected components one by one",
};

/// The list that leaves least.
pub(super) const STRONGEST: &str = "core+fix+dominance+parts";

#[rustfmt::skip]
pub(super) fn built_in() -> Catalog<dyn Reduction> {
    let mut rules: Catalog<dyn Reduction> = Catalog::new("reduction");
    rules.add_ready("core", "remove values with no affinity that can be colored last", Arc::new(core::Core));
    rules.add_ready("fix", "merge a value with one open color into that register", Arc::new(fix::Fix));
    rules.add_ready("unsplit", "merge a whole interference component into its partners", Arc::new(dominance::UNSPLIT));
    rules.add_ready("dominance", "merge any set of values that loses nothing by following its partners", Arc::new(dominance::DOMINANCE));
    rules
}
