//! Lower bounds, each with what it rests on.

use serde::{Deserialize, Serialize};

/// A weight, a price, or a sum of them.
pub type Cost = u64;

/// What a bound rests on, from the weakest kind to the strongest. This is the column `evidence`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The word of a floating-point solver's own search, or of an outside program.
    Solver,
    /// A SAT solver's refutations, whose weights were summed in integers.
    Sat,
    /// Dual values of linear programs, from which the bound was recomputed in integers.
    Duals,
    /// Exact arithmetic alone.
    Exact,
    /// A certificate that `regopt verify` has accepted.
    Certified,
}

impl std::fmt::Display for Evidence {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The claim that no solution costs less than `value`.
///
/// Of two bounds, the higher is the greater, and of equal ones that with the stronger evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bound {
    /// [`Cost::MAX`] says that there is no solution.
    pub value: Cost,
    /// What the claim rests on.
    pub evidence: Evidence,
}

impl Bound {
    /// What holds before any work, as no cost is negative.
    pub const ZERO: Self = Self::new(0, Evidence::Exact);

    /// A bound of this value.
    pub const fn new(value: Cost, evidence: Evidence) -> Self {
        Self { value, evidence }
    }

    /// The claim that there is no solution.
    pub const fn infeasible(evidence: Evidence) -> Self {
        Self::new(Cost::MAX, evidence)
    }

    /// Whether it claims that there is no solution.
    pub fn is_infeasible(self) -> bool {
        self.value == Cost::MAX
    }

    /// Its value, unless it claims that there is no solution.
    pub fn finite(self) -> Option<Cost> {
        (!self.is_infeasible()).then_some(self.value)
    }

    /// The bound on a problem that also pays `constant`.
    pub fn plus(self, constant: Cost) -> Self {
        Self::new(self.value.saturating_add(constant), self.evidence)
    }

    /// The bound on two independent problems together.
    pub(crate) fn and(self, other: Self) -> Self {
        match self.max(other) {
            refutation if refutation.is_infeasible() => refutation,
            _ => Self::new(self.value + other.value, self.evidence.min(other.evidence)),
        }
    }
}
