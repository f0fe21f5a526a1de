//! What is known of LLVM's allocation of one function, and the verdict that follows from it.

use super::pressure::Peak;
use crate::allocate::{Objective, Overhead};
use crate::llvm::Built;
use crate::{Cost, Evidence};
use serde::Serialize;

/// Said of LLVM's allocation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Optimal,
    Improvable,
    #[default]
    Unknown,
}

/// Why the verdict is what it is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Finding {
    /// LLVM's cost is the bound.
    AtBound,
    /// Ours is cheaper by so much in the model, and by so much in the final code.
    Beaten { saving: Cost, built_saving: Cost },
    /// Ours is cheaper by so much, but no final code bears that out.
    BeatenInModel { saving: Cost },
    /// LLVM's cost is below the bound, which only a move outside the model allows.
    BelowBound { bound: Cost },
    /// Nothing cheaper was found, and this much is not ruled out.
    Open { gap: Cost },
    /// A cost or the bound is missing.
    Unsolved,
}

impl Finding {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::AtBound => Verdict::Optimal,
            Self::Beaten { .. } => Verdict::Improvable,
            _ => Verdict::Unknown,
        }
    }
}

/// One object of `--json`. docs/explain.md describes the fields.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Explanation {
    pub(super) function: String,
    pub(super) objective: Objective,
    pub(super) verdict: Verdict,
    pub(super) reason: String,
    pub(super) llvm_cost: Option<Cost>,
    pub(super) cost: Option<Cost>,
    pub(super) bound: Option<Cost>,
    pub(super) evidence: Option<Evidence>,
    pub(super) llvm_overhead: Option<Overhead>,
    pub(super) overhead: Option<Overhead>,
    pub(super) outside: Vec<String>,
    pub(super) message: String,
    pub(super) size: Option<usize>,
    pub(super) pressure: Vec<Peak>,
    pub(super) llvm_code: Option<Built>,
    pub(super) code: Option<Built>,
}

impl Explanation {
    pub(super) fn finding(&self) -> Finding {
        let measure = |code: &Option<Built>| code.as_ref()?.measure.under(self.objective);
        let measures = measure(&self.code).zip(measure(&self.llvm_code));
        let built_saving = measures.map_or(0, |(ours, theirs)| theirs.saturating_sub(ours));
        match (self.llvm_cost, self.cost, self.bound) {
            (Some(theirs), Some(ours), _) if ours < theirs => {
                let saving = theirs - ours;
                match built_saving {
                    0 => Finding::BeatenInModel { saving },
                    _ => Finding::Beaten {
                        saving,
                        built_saving,
                    },
                }
            }
            (Some(theirs), _, Some(bound)) => match theirs.checked_sub(bound) {
                None => Finding::BelowBound { bound },
                Some(0) => Finding::AtBound,
                Some(gap) => Finding::Open { gap },
            },
            _ => Finding::Unsolved,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_cost_that_equals_the_bound_is_optimal() {
        let finding = |llvm_cost, cost, bound| {
            let explanation = Explanation {
                llvm_cost,
                cost,
                bound,
                ..Explanation::default()
            };
            explanation.finding()
        };
        assert_eq!(finding(Some(7), Some(9), Some(7)), Finding::AtBound);
        for (other, expected) in [
            (finding(Some(7), Some(7), Some(5)), Finding::Open { gap: 2 }),
            (finding(Some(7), Some(7), None), Finding::Unsolved),
            (finding(None, None, None), Finding::Unsolved),
            (
                finding(Some(7), Some(9), Some(9)),
                Finding::BelowBound { bound: 9 },
            ),
            (
                finding(Some(7), Some(4), Some(4)),
                Finding::BeatenInModel { saving: 3 },
            ),
        ] {
            assert_eq!((other, other.verdict()), (expected, Verdict::Unknown));
        }
    }
}
