//! Families of valid inequalities. models/cuts.md has the argument for each.

mod clique_ray;
mod color_set;
mod cut;
mod explorer;
mod hall;
mod path;
mod separator;
mod symmetry;
mod tree;
mod unsplit;

pub use cut::Cut;
pub(crate) use separator::Separator;

use crate::core::catalog::Catalog;
use std::sync::Arc;

#[rustfmt::skip]
pub(super) fn built_in() -> Catalog<dyn Cut> {
    let mut cuts: Catalog<dyn Cut> = Catalog::new("cut");
    cuts.add_ready("path", "published: an affinity path between interfering nodes has a split", Arc::new(path::Path));
    cuts.add_ready("clique-ray", "published: a value joins at most one member of a clique", Arc::new(clique_ray::AROUND_VALUES));
    cuts.add_ready("register-ray", "a register joins at most one member of a clique", Arc::new(clique_ray::AROUND_REGISTERS));
    cuts.add_ready("shortest-path", "path cuts, separated exactly", Arc::new(path::ShortestPath));
    cuts.add_ready("tree", "an affinity tree over t interfering nodes has t - 1 splits", Arc::new(tree::Tree));
    cuts.add_ready("hall", "interfering unsplit trees need as many colors as there are trees", Arc::new(hall::Hall));
    cuts.add_ready("color-set", "an affinity is split if just one end has a color from a set", Arc::new(color_set::ColorSetCut));
    cuts.add_ready("symmetry", "interchangeable colors appear in order along one clique", Arc::new(symmetry::Symmetry));
    cuts
}
