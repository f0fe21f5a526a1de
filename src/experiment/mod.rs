//! Batches: an [`Experiment`] says what to run, and a [`Batch`] runs it into a results folder.

pub(crate) mod batch;
mod changes;
pub(crate) mod compilation;
pub(crate) mod executor;
pub(crate) mod fetch;
pub(crate) mod functions;
mod grid;
pub(crate) mod instances;
pub(crate) mod plan;
mod provenance;
mod selection;
mod shelf;
pub(crate) mod slurm;
mod spec;
mod verification;

pub use batch::Batch;
pub(crate) use instances::Instance;
pub use plan::Shard;
pub use selection::{Machine, Selection};
pub use spec::{Experiment, Overrides, Specification};
pub use verification::{Verification, verify_folder};
