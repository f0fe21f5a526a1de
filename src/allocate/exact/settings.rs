//! The options that the integer programs for functions share.

use crate::allocate::model::Cut;
use crate::core::Options;
use crate::core::catalog::Named;
use crate::mip::{Effort, SolverKind};

/// What solves the first relaxation of a model.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Root {
    /// The first-order method on large models, and the simplex on the others.
    Auto,
    Simplex,
    FirstOrder,
}

impl Root {
    /// Reads the option `root`.
    pub fn chosen(options: &mut Options, default: Self) -> Self {
        let mut choices = [
            ("auto", Self::Auto),
            ("simplex", Self::Simplex),
            ("first-order", Self::FirstOrder),
        ];
        choices.sort_by_key(|choice| choice.1 != default);
        options.choice("root", &choices)
    }
}

/// A solver with its cuts.
#[derive(Clone)]
pub(super) struct Settings {
    pub solver: SolverKind,
    pub effort: Effort,
    pub cuts: Vec<Named<dyn Cut>>,
    /// Whether to go on after the root.
    pub branches: bool,
    pub root: Root,
}
