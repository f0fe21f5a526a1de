//! How a family of cuts fares in `regopt cuts check`.

/// The outcome of a trial of one family of cuts.
pub enum Verdict<Failure> {
    /// No violation.
    Passed {
        /// The instances on which the family produced an inequality.
        instances: usize,
        /// The inequalities that were tested.
        inequalities: usize,
    },
    /// The family produced no inequality on any instance with a solution.
    Untested,
    /// It cuts off a legal solution, or its code fails.
    Failed(Failure),
}

impl<Failure> Verdict<Failure> {
    /// Of a family that had these numbers of inequalities tested, all sound.
    pub(crate) fn of(counts: &[usize]) -> Self {
        match counts.iter().sum() {
            0 => Self::Untested,
            inequalities => Self::Passed {
                instances: counts.iter().filter(|&&count| count > 0).count(),
                inequalities,
            },
        }
    }

    /// What to tell the user. `kind` names the instances, and `explain` describes a failure.
    pub fn describe(
        &self,
        name: &str,
        kind: &str,
        explain: impl FnOnce(&Failure) -> String,
    ) -> String {
        match self {
            Self::Passed {
                instances,
                inequalities,
            } => {
                format!("{name}: passed, {inequalities} inequalities on {instances} {kind}\n")
            }
            Self::Untested => format!("{name}: UNTESTED, it never produced an inequality\n"),
            Self::Failed(failure) => format!("{name}: FAILED\n{}", explain(failure)),
        }
    }
}
