//! What a family of cuts for graphs is.

use crate::coalesce::{Color, Coloring, Graph, Point, Variables};
use good_lp::Constraint;

/// A family of inequalities that every legal coloring satisfies.
///
/// Implement [`enumerate`](Self::enumerate), [`separate`](Self::separate) or both.
/// `regopt cuts check` tests the family against exhaustive search.
pub trait Cut: Send + Sync + 'static {
    /// The inequalities to add before the first solve.
    fn enumerate(&self, _vars: &Variables) -> Vec<Constraint> {
        Vec::new()
    }

    /// Inequalities that `point` may violate. Satisfied ones and repeats are dropped for you.
    fn separate(&self, _vars: &Variables, _point: Point) -> Vec<Constraint> {
        Vec::new()
    }

    /// Return false to spare a run the LP that is solved only to call `separate`.
    fn separates(&self) -> bool {
        true
    }

    /// Return true if the family keeps only some of the optimal colorings.
    /// It must then implement [`permute`](Self::permute).
    fn breaks_symmetry(&self) -> bool {
        false
    }

    /// A legal coloring that costs no more than `coloring` and satisfies the family.
    fn permute(&self, _graph: &Graph, coloring: &[Color]) -> Coloring {
        coloring.to_vec()
    }
}
