//! Integer programs for whole functions. All are one model at different [`Shape`](shape::Shape)s:
//! see models/goodwin-wilken.md, models/appel-george.md and models/optimal-functions.md.

mod appel_george;
mod assignment;
mod blocks;
mod builder;
mod capacity;
mod cut;
mod encoding;
mod explorer;
mod goodwin_wilken;
mod instruction;
mod optimal;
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

pub(super) use appel_george::AppelGeorge;
pub(super) use assignment::Assignment;
pub use cut::{Cut, Point};
pub(super) use goodwin_wilken::GoodwinWilken;
pub(super) use optimal::Optimal;
pub(super) use path::built_in_cuts;
pub(super) use split::{Split, Use};
pub use variables::Variables;
