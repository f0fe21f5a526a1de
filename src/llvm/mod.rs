//! Functions from LLVM, and allocation inside it. See docs/llvm.md.
//!
//! A plug-in for clang and llc (plugin/) surveys each function, and we lower its [facts] to the
//! machine-independent form. The writer turns an allocation into [edits](edit), which the plug-in
//! carries out.

mod assembly;
mod built;
mod channel;
mod contents;
mod debug;
mod driver;
mod edit;
mod encoding;
mod facts;
mod frequency;
mod kept;
mod labels;
mod layout;
mod listing;
mod lower;
mod machine;
mod measure;
mod mir;
mod module;
mod operands;
mod peer;
mod pricing;
mod propagation;
mod registers;
mod released;
mod slots;
mod source;
mod survey;
mod tools;
mod trace;
mod translate;
mod trials;
mod write;

pub(crate) use assembly::AssemblyBlock;
pub(crate) use built::{Builder, Built, Provenance, can_build};
#[doc(hidden)]
pub use driver::{Allocate, Driver, Outcome, Regalloc};
pub use facts::Refusal;
pub(crate) use measure::Measure;
pub use module::Module;
#[doc(hidden)]
pub use peer::Peer;
pub(crate) use source::is_source;
pub(crate) use tools::Stopwatch;
