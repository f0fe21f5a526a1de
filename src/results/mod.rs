//! A results folder, as docs/formats.md describes it. [`Results::read`] opens one.

pub(crate) mod manifest;
mod merge;
mod record;
pub(crate) mod runs;
mod store;
pub(crate) mod sweep;

pub use manifest::Manifest;
pub use merge::merge;
pub use record::Record;
pub(crate) use record::rounded;
pub(crate) use runs::as_text;
pub use store::Results;
pub(crate) use store::{Finished, Store};
pub use sweep::Axis;
