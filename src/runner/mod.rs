//! Runs one method on one instance in a worker process, under hard limits.
//!
//! Solvers overrun their time limits, abort, and hold global locks, so no run of a batch happens in
//! the user's process.

mod clock;
mod dispatch;
mod memory;
mod progress;
mod protocol;
mod supervisor;
mod watchdog;
mod worker;

pub(crate) use protocol::{Job, Reply, Solved, Subject};
pub(crate) use supervisor::Supervisor;
pub(crate) use worker::serve;
