//! Batch runs: what to run, the worker processes that run it, and the folder that keeps the results.

pub(crate) mod batch;
mod changes;
pub(crate) mod command;
pub(crate) mod fetch;
mod function_run;
pub(crate) mod functions;
mod graph_run;
mod grid;
pub(crate) mod instances;
pub(crate) mod keeper;
mod manifest;
pub(crate) mod merge;
pub(crate) mod methods;
pub(crate) mod plan;
mod process;
mod progress;
mod record;
mod runs;
pub(crate) mod slurm;
mod spec;
mod store;
pub(crate) mod supervisor;
pub(crate) mod worker;

pub(crate) use instances::Instance;
pub(crate) use manifest::Manifest;
pub(crate) use record::Record;
pub(crate) use runs::as_text;
pub(crate) use spec::{Experiment, Limits, Overrides};
pub(crate) use store::Results;
