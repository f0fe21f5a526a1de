//! Integer programs for coalescing. Each has its page in models/.

mod builder;
mod formulation;
mod grund_hack;
mod per_color;
mod variables;
mod witnesses;

pub use builder::Builder;
pub use formulation::{Defaults, Formulation};
pub(super) use grund_hack::GrundHack;
pub(super) use per_color::PerColor;
pub use variables::{Point, Variables};
pub use witnesses::Group;
