//! Functions from LLVM 19: its machine IR (MIR) in and out. See docs/llvm.md.

mod body;
mod code;
mod driver;
mod frequency;
mod kept;
mod lower;
mod machine;
mod module;
mod operands;
mod peer;
mod syntax;
mod tools;
mod trace;
mod translate;
mod write;

#[doc(hidden)]
pub use driver::Driver;
pub use module::{Module, Refusal};
#[doc(hidden)]
pub use peer::Peer;

/// The one version of LLVM whose MIR the target files describe.
const VERSION: u32 = 19;

/// Why a function cannot be read, before the file's name is known.
#[derive(Debug)]
enum Fault {
    Unsupported(String),
    /// With the line's number.
    Malformed(usize, String),
}
