//! Allocation: give every value of a function a place at every point, at the least overhead.
//!
//! models/allocation.md defines the one set of moves and the one cost model.

mod allocation;
mod allocator;
mod check;
mod cost;
mod formulations;
mod function;
mod heuristics;
mod liveness;
mod method;
mod plugins;
mod sequence;
mod solution;
mod surroundings;
mod target;
mod task;
pub mod text;
mod toolbox;
mod validate;

pub use allocation::{Allocation, Location, Move, Step};
pub use allocator::Allocator;
pub use check::{Overhead, check};
pub(crate) use formulations::soundness;
pub use formulations::{Cut, Point, Variables};
pub(crate) use function::size_limit;
pub use function::{
    Block, Declaration, Function, Instruction, MAX_INSTRUCTIONS, Operand, Origin, Role, Value,
};
pub use liveness::{LiveSet, Liveness};
pub use method::Method;
pub(crate) use plugins::Plugins;
#[doc(hidden)]
pub use sequence::Operation;
pub use solution::Solution;
pub use target::{Prices, Target};
pub use task::{Answer, Reference, Task};

/// A machine register, by its position in the target's file. It is a color, so that allocators
/// can hand their graphs to the coalescing methods.
pub type Register = crate::coalesce::Color;
/// A set of machine registers.
pub type Registers = crate::coalesce::ColorSet;
