//! The integer program for a function: one model at different [`Shape`](shape::Shape)s.
//! See models/goodwin-wilken.md.
//!
//! `rows` is the mathematics, and `blocks` starts the walk that places each row. `encoding` leads
//! from an allocation to a solution of the model, and `assignment` leads back.

pub(super) mod assignment;
mod blocks;
pub(super) mod builder;
mod capacity;
pub(super) mod copy_path;
mod cut;
pub(super) mod cycle;
pub(super) mod encoding;
mod frame;
mod instruction;
mod operand_costs;
mod rows;
pub(super) mod shape;
pub(super) mod split;
mod splitting;
pub(super) mod state;
mod timeline;
mod transition;
mod variables;
mod writer;

pub use cut::{Cut, Point};
pub use variables::Variables;
