//! Allocation: give every value of a function a place at every point, at the least overhead.
//!
//! models/allocation.md defines the one set of moves and the one cost model.

mod allocator;
mod check;
mod cost;
mod exact;
mod heuristics;
mod ir;
pub mod json;
mod method;
mod model;
mod plugins;
mod renaming;
mod task;
pub mod text;
mod toolbox;

pub use allocator::Allocator;
pub use check::{Overhead, check};
pub(crate) use exact::soundness;
#[doc(hidden)]
pub use ir::Operation;
pub(crate) use ir::equalities::Equalities;
pub(crate) use ir::needed::Needed;
pub use ir::{
    Allocation, Block, Constant, Declaration, Frame, Function, Instruction, LiveSet, Liveness,
    Location, MAX_INSTRUCTIONS, Move, Need, Objective, Operand, Origin, Padding, Price, Prices,
    Register, Registers, Role, Step, Surcharge, Target, Value, ValuePrices,
};
pub(crate) use ir::{MAX_EXECUTIONS, MAX_REGISTERS, size_limit};
pub use method::Method;
pub use model::{Cut, Point, Variables};
pub(crate) use plugins::Plugins;
pub use task::{Answer, Reference, Task};
pub use text::solution::Solution;
