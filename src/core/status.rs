//! How a run ended.

use serde::{Deserialize, Serialize};

/// The `status` column of the results.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// A checked solution whose cost equals the bound.
    Optimal,
    /// A checked solution with no proof.
    Feasible,
    /// Proven to have no solution.
    Infeasible,
    /// Out of time with no solution.
    Timeout,
    /// Out of memory with no solution.
    Memout,
    /// The method cannot handle the instance; a heuristic that finds no coloring ends so.
    Unsupported,
    /// A crash, bad input, or an answer that failed the check.
    #[default]
    Error,
}

impl std::fmt::Display for Status {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}
