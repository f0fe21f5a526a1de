//! The cuts, reductions, formulations and heuristics that methods can name.

use super::{Cut, Formulation, Heuristic, Reduction, cuts, formulations, heuristics, reductions};
use crate::catalog::Catalog;
use std::sync::Arc;

/// The plug-ins of a program. The default has regopt's own; add yours, then call
/// [`cli::main`](crate::cli::main).
///
/// A name is lower-case letters, digits and dashes. Adding a malformed or taken name panics.
pub struct Registry {
    pub(crate) cuts: Catalog<dyn Cut>,
    pub(crate) reductions: Catalog<dyn Reduction>,
    pub(crate) formulations: Catalog<dyn Formulation>,
    pub(crate) heuristics: Catalog<dyn Heuristic>,
    /// Their type belongs to a layer above this one.
    pub(crate) function_cuts: Catalog<dyn std::any::Any + Send + Sync>,
}

/// The methods that are neither a formulation nor a heuristic.
pub(crate) const OTHER_METHODS: [(&str, &str); 2] = [
    (
        "optimal",
        "the default: the fastest exact route for each independent part",
    ),
    (
        "solutions",
        "reads and checks the solution files in the folder `dir`",
    ),
];

/// Splitting into independent parts is selected like a reduction.
pub(crate) const PARTS: (&str, &str) = ("parts", "solve the connected components one by one");

impl Default for Registry {
    fn default() -> Self {
        let mut registry = Self {
            cuts: Catalog::new("cut"),
            reductions: Catalog::new("reduction"),
            formulations: Catalog::new("formulation"),
            heuristics: Catalog::new("heuristic"),
            function_cuts: Catalog::new("cut for functions"),
        };
        cuts::register(&mut registry);
        reductions::register(&mut registry);
        formulations::register(&mut registry);
        heuristics::register(&mut registry);
        registry
    }
}

impl Registry {
    /// Adds a family for `cuts=NAME`.
    pub fn add_cut(&mut self, name: &'static str, summary: &'static str, cut: impl Cut) {
        self.cuts.add(name, summary, Arc::new(cut));
    }

    /// Adds a rule for `reduce=NAME`.
    pub fn add_reduction(
        &mut self,
        name: &'static str,
        summary: &'static str,
        rule: impl Reduction,
    ) {
        assert_ne!(name, PARTS.0, "the name is taken");
        self.reductions.add(name, summary, Arc::new(rule));
    }

    /// Adds an exact method.
    pub fn add_formulation(
        &mut self,
        name: &'static str,
        summary: &'static str,
        model: impl Formulation,
    ) {
        self.reserve_method(name);
        self.formulations.add(name, summary, Arc::new(model));
    }

    /// Adds a heuristic method.
    pub fn add_heuristic(
        &mut self,
        name: &'static str,
        summary: &'static str,
        method: impl Heuristic,
    ) {
        self.reserve_method(name);
        self.heuristics.add(name, summary, Arc::new(method));
    }

    fn reserve_method(&self, name: &str) {
        assert!(
            !self.method_names().contains(&name),
            "`{name}` is registered twice"
        );
    }

    /// The names of the methods for graphs.
    pub fn method_names(&self) -> Vec<&'static str> {
        let others = OTHER_METHODS.map(|(name, _)| name).to_vec();
        [others, self.formulations.names(), self.heuristics.names()].concat()
    }
}
