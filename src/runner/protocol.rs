//! What a supervisor and its worker say to each other.

use crate::allocate::{Allocation, Function, Reference, Target};
use crate::certificate::Certificate;
use crate::core::session::Source;
use crate::core::{CutLog, Error, Status};
use crate::results::Record;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ffi::OsString;

/// A worker's first message. Both sides must be the same release.
pub(super) const GREETING: &str = concat!("regopt ", env!("CARGO_PKG_VERSION"));
/// The exit status of a worker that had no memory left even to say so.
pub(super) const OUT_OF_MEMORY_STATUS: i32 = 86;

/// One method on one instance.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job<'a> {
    pub source: Source,
    pub method: String,
    /// The folder that paths inside the method are relative to.
    pub base: OsString,
    pub trace: bool,
    pub certify: bool,
    /// Without one, the worker reads the source's file as a graph.
    pub subject: Option<Subject<'a>>,
}

/// One function. The parent has done the work for its whole file, once.
#[derive(Serialize, Deserialize)]
pub(crate) struct Subject<'a> {
    pub function: Cow<'a, Function>,
    pub target: Cow<'a, Target>,
    pub reference: Option<Reference>,
    /// The function's share of the time that reading its file took.
    pub read_seconds: f64,
    /// The same for getting the reference.
    pub reference_seconds: f64,
}

/// A checked solution.
#[derive(Serialize, Deserialize)]
pub(crate) enum Solved {
    /// The text of its file.
    Coloring(String),
    Allocation(Allocation),
}

/// A run as it stands.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub record: Record,
    pub solved: Option<Solved>,
    pub cut_log: CutLog,
    pub trace: Vec<String>,
    /// That of a function lacks its file and its machine, which the parent knows.
    pub certificate: Option<Certificate>,
    /// What ended the run, if not the method or the clock.
    pub error: Option<Error>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Interim(Reply),
    /// The worker waits for another job.
    Done(Reply),
    /// The worker is not fit for another job.
    Spent(Reply),
}

impl Job<'_> {
    /// How long past the time limit the run may go on.
    pub fn overtime(&self) -> f64 {
        if self.certify {
            self.source.limits.certifying_seconds()
        } else {
            0.0
        }
    }

    /// The reply for a run that has nothing to show yet.
    pub fn blank_reply(&self) -> Reply {
        let record = Record {
            instance: self.source.instance.clone(),
            method: self.method.clone(),
            status: Status::Timeout,
            seed: self.source.limits.seed,
            ..Record::default()
        };
        Reply {
            record,
            ..Reply::default()
        }
    }

    /// The reply for a run that could not start.
    pub fn failure(&self, error: Error) -> Reply {
        let mut reply = self.blank_reply();
        reply.end_with(error);
        reply
    }

    /// The reply for an instance that the method cannot handle.
    pub fn refusal(&self, reason: String) -> Reply {
        let mut reply = self.blank_reply();
        (reply.record.status, reply.record.message) = (Status::Unsupported, reason);
        reply
    }
}

impl Reply {
    /// What was found before the memory ran out still holds. Any other error withdraws it.
    pub fn end_with(&mut self, error: Error) {
        if error != Error::OutOfMemory {
            self.record.fail(&error.to_string());
            (self.solved, self.certificate) = (None, None);
        } else if self.record.status != Status::Error {
            self.record.run_out_of_memory();
        }
        self.error = Some(error);
    }
}
