//! What graphs and functions share: costs and bounds, a run's session, options and errors.

mod bound;
pub(crate) mod catalog;
mod deadline;
pub(crate) mod error;
pub(crate) mod files;
pub(crate) mod incumbent;
mod index;
pub(crate) mod kinds;
mod limits;
mod options;
pub(crate) mod process;
pub(crate) mod session;
pub(crate) mod spelling;
mod statistics;
mod status;
pub(crate) mod verdict;

pub use bound::{Bound, Cost, Evidence};
pub use deadline::Deadline;
pub use error::{Error, Result};
pub(crate) use index::typed_index;
pub use limits::Limits;
pub use options::Options;
pub(crate) use options::{Declaration, Reading};
pub use process::WorkerProgram;
pub use session::Session;
pub use statistics::{CutLog, FamilyLog, Statistics, Usage};
pub use status::Status;
