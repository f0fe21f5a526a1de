#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]

pub mod allocate;
mod bundle;
mod catalog;
pub mod cli;
pub mod coalesce;
mod deadline;
mod error;
mod experiment;
mod files;
pub mod llvm;
mod mip;
mod pbqp;
mod report;
mod spelling;
mod status;

pub use coalesce::Registry;
pub use deadline::Deadline;
pub use error::{Error, Result};
pub use mip::{CutLog, FamilyLog};
pub use status::Status;
pub use {good_lp, petgraph};

use catalog::Named;
