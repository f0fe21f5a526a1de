//! How a family of cuts fares in `regopt cuts check`.

pub(crate) enum Verdict<Failure> {
    /// No violation, among this many inequalities on this many instances.
    Passed {
        instances: usize,
        inequalities: usize,
    },
    /// The family produced no inequality on any instance with a solution.
    Untested,
    Failed(Failure),
}

impl<Failure> Verdict<Failure> {
    /// Of a family that had these numbers of inequalities tested, all sound.
    pub fn of(counts: &[usize]) -> Self {
        match counts.iter().sum() {
            0 => Self::Untested,
            inequalities => Self::Passed {
                instances: counts.iter().filter(|&&count| count > 0).count(),
                inequalities,
            },
        }
    }
}
