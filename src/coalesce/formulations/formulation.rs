//! What a formulation is.

use super::Builder;

/// An integer program whose solutions are the legal colorings.
pub trait Formulation: Send + Sync + 'static {
    /// Adds the rows that tie the splits y to the colors x.
    ///
    /// The builder already has x and y, the objective, and the rows that make x a legal coloring.
    fn build(&self, program: &mut Builder);

    /// The options that hold where the user gives none.
    fn defaults(&self) -> Defaults {
        Defaults {
            reduce: "core+unsplit+parts",
            cuts: "clique-ray",
            warm_start: true,
        }
    }
}

/// A formulation's default options, spelled as users spell them.
#[derive(Debug, Clone, Copy)]
pub struct Defaults {
    /// The reductions, such as `core+unsplit+parts`.
    pub reduce: &'static str,
    /// The cut families, such as `path+clique-ray`.
    pub cuts: &'static str,
    /// Whether the solver is given a heuristic's coloring.
    pub warm_start: bool,
}
