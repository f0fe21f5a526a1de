//! Batches on a Slurm cluster. See docs/clusters.md.

mod array;
mod cluster;
mod scheduler;

pub(crate) use array::task;
pub(crate) use cluster::Cluster;
