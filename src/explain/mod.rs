//! Whether LLVM's spills and moves are avoidable. See docs/explain.md.

mod explanation;
mod inquiry;
mod pressure;
mod sides;
mod text;

pub(crate) use inquiry::Inquiry;
