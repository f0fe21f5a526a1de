//! Batches: an [`Experiment`] says what to run, and a [`Batch`] runs it into a results folder.

pub(crate) mod batch;
pub(crate) mod building;
mod changes;
pub(crate) mod checking;
pub(crate) mod compilation;
mod desk;
pub(crate) mod executor;
pub(crate) mod fetch;
pub(crate) mod functions;
mod grid;
pub(crate) mod instances;
pub(crate) mod plan;
mod provenance;
mod selection;
mod shelf;
pub(crate) mod sitting;
pub(crate) mod slurm;
mod spec;
mod sweep;
mod verification;

pub use batch::Batch;
pub use checking::{Checked, check_files};
pub use desk::{Desk, Solved};
pub(crate) use instances::Instance;
pub use plan::Shard;
pub use selection::{Machine, Selection};
pub use spec::{Experiment, Overrides, Specification};
pub use sweep::Sweep;
pub use verification::{Verification, verify_folder};
