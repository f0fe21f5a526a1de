#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]

pub mod allocate;
mod bundle;
pub mod certificate;
pub mod cli;
pub mod coalesce;
mod core;
pub mod experiment;
mod explain;
mod external;
pub mod llvm;
pub mod mip;
mod pbqp;
mod registry;
mod report;
pub mod results;
mod runner;
pub mod verify;

pub use crate::core::{
    Bound, Cost, CutLog, Deadline, Error, Evidence, FamilyLog, Limits, Options, Result, Session,
    Statistics, Status, Usage, WorkerProgram,
};
pub use registry::Registry;
pub use {good_lp, petgraph};

use crate::core::catalog::Named;
use crate::core::files;
