//! Integer programs for whole functions. All are one model at different [`Shape`](shape::Shape)s:
//! see models/goodwin-wilken.md, models/appel-george.md and models/optimal-functions.md.

pub(super) mod appel_george;
mod assignment;
mod blocks;
mod builder;
mod capacity;
mod cut;
mod encoding;
mod explorer;
pub(super) mod goodwin_wilken;
mod instruction;
pub(super) mod optimal;
mod path;
mod program;
mod rows;
mod separator;
mod shape;
mod solve;
pub(crate) mod soundness;
mod split;
mod state;
#[cfg(test)]
mod tests;
mod timeline;
mod transition;
mod variables;
mod writer;

pub(super) use assignment::{Assignment, coalescer};
pub use cut::{Cut, Point};
pub(super) use split::{Split, Use};
pub use variables::Variables;
