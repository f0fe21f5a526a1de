//! Cuts for the function models, written and registered as those for coalescing are.

use super::Variables;
use crate::mip::Model;
use good_lp::{Constraint, Expression};

/// A family of inequalities that every legal allocation satisfies.
///
/// Implement [`enumerate`](Self::enumerate), [`separate`](Self::separate) or both. A row that cuts
/// off the best known allocation ends the run with an error that names the family.
pub trait Cut: Send + Sync + 'static {
    /// The inequalities to add before the first solve.
    fn enumerate(&self, _vars: &Variables) -> Vec<Constraint> {
        Vec::new()
    }

    /// Inequalities that `point` may violate. Satisfied ones and repeats are dropped for you.
    fn separate(&self, _vars: &Variables, _point: Point) -> Vec<Constraint> {
        Vec::new()
    }
}

/// A solution of the relaxation.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub(crate) model: &'a Model,
    pub(crate) values: &'a [f64],
}

impl Point<'_> {
    /// The value of an expression over the model's [`Variables`].
    pub fn value(&self, expression: &Expression) -> f64 {
        self.model.evaluate(expression, self.values)
    }
}
