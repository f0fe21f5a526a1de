//! Machine registers. They are colors, so that allocators can hand their graphs to the coalescing methods.

/// The most registers that a machine may have.
pub(crate) const MAX_REGISTERS: usize = crate::coalesce::MAX_REGISTERS;

/// A machine register, by its position in the target's file.
pub type Register = crate::coalesce::Color;
/// A set of machine registers.
pub type Registers = crate::coalesce::ColorSet;
