//! Functions in a readable text format, with an interpreter and a generator. See docs/functions.md.
//!
//! ```
//! use regopt::allocate::text::Program;
//!
//! let text = "function square(x) \n y = mul x, x \n ret y";
//! let programs = Program::parse("example.fn", text, Some("m68k"), Some(4))?;
//! assert_eq!(programs[0].run(&[7])?.result, Some(49));
//! # Ok::<(), regopt::Error>(())
//! ```

mod conventions;
mod emit;
mod generate;
mod interpret;
pub(crate) mod listing;
mod lower;
mod opcode;
pub(crate) mod parse;
mod program;
pub(super) mod solution;
mod statement;

pub use interpret::{Effect, Outcome};
pub use program::Program;
