//! The integer program for a function: one model at different [`Shape`](shape::Shape)s.
//! See models/goodwin-wilken.md.
//!
//! `rows` is the mathematics, and `blocks` starts the walk that places each row. `encoding` leads
//! from an allocation to a solution of the model, and `assignment` leads back.

pub(super) mod assignment;
mod blocks;
pub(super) mod builder;
mod capacity;
mod chains;
mod copy_path;
mod cut;
pub(super) mod cycle;
mod duplicate;
pub(super) mod encoding;
mod families;
mod frame;
mod full_class;
mod instruction;
mod jump;
mod list_coloring;
mod operand_costs;
mod rows;
pub(super) mod shape;
pub(super) mod split;
mod splitting;
pub(super) mod state;
mod timeline;
mod transition;
mod uncolorable;
mod variables;
mod writer;

pub use cut::{Cut, Point};
pub(super) use families::{FAMILIES, built_in_cuts};
pub use variables::Variables;
