//! Cuts for the function models, written and registered as those for coalescing are.

use super::Variables;
use super::path::{COPY_PATH, CopyPath};
use crate::Registry;
use crate::catalog::Catalog;
use crate::mip::Model;
use good_lp::{Constraint, Expression};
use std::sync::Arc;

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
    pub(super) model: &'a Model,
    pub(super) values: &'a [f64],
}

impl Point<'_> {
    /// The value of an expression over the model's [`Variables`].
    pub fn value(&self, expression: &Expression) -> f64 {
        self.model.evaluate(expression, self.values)
    }
}

impl Registry {
    /// Adds a family for `cuts=NAME` in `goodwin-wilken` and `appel-george`.
    pub fn add_function_cut(&mut self, name: &'static str, summary: &'static str, cut: impl Cut) {
        let cut: Arc<dyn Cut> = Arc::new(cut);
        assert_ne!(name, COPY_PATH, "the name is taken");
        self.function_cuts.add(name, summary, Arc::new(cut));
    }

    /// Our own family, and those that were added.
    pub(crate) fn cuts_for_functions(&self) -> Catalog<dyn Cut> {
        let mut cuts: Catalog<dyn Cut> = Catalog::new("cut for functions");
        let summary =
            "values that cannot share a register pay for a copy on each chain between them";
        cuts.add(COPY_PATH, summary, Arc::new(CopyPath));
        for added in &self.function_cuts.entries {
            let cut = added
                .downcast_ref::<Arc<dyn Cut>>()
                .expect("it was added as one");
            cuts.add(added.name, added.summary, cut.clone());
        }
        cuts
    }
}
