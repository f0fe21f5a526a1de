//! A variable or its negation.

/// Twice the variable's number, and one more for its negation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Literal(pub(super) u32);

impl Literal {
    pub fn of(variable: usize) -> Self {
        Self(2 * variable as u32)
    }

    pub fn variable(self) -> usize {
        self.index() / 2
    }

    pub fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }

    /// Its place in a table of all literals.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::ops::Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}
