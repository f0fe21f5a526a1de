//! The forms that every part shares: a function, its machine, and an allocation of it.

mod allocation;
pub(crate) mod equalities;
mod function;
mod liveness;
pub(crate) mod needed;
mod prices;
mod regions;
mod register;
mod sequence;
pub(super) mod surroundings;
mod target;
mod validate;
mod widening;

pub use allocation::{Allocation, Location, Move, Step};
pub(crate) use function::size_limit;
pub use function::{
    Block, Constant, Declaration, Function, Instruction, MAX_INSTRUCTIONS, Operand, Origin, Role,
    Value,
};
pub use liveness::{LiveSet, Liveness};
pub(crate) use prices::MAX_EXECUTIONS;
pub use prices::{Frame, Need, Objective, Padding, Price, Prices, Surcharge, ValuePrices};
pub(crate) use register::MAX_REGISTERS;
pub use register::{Register, Registers};
pub use sequence::Operation;
pub use target::Target;
