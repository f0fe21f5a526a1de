//! The crate's one error type.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

/// The most names that a message lists.
const MAX_LISTED: usize = 40;

/// Why something could not be done. The variant decides the exit status.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// Bad input or usage: exit status 2.
    #[error("{0}")]
    Input(String),
    /// A failed check, solver or write: exit status 1.
    #[error("{0}")]
    Failure(String),
    /// A process was ended from outside, as a scheduler ends a job: exit status 1.
    #[error("{0}")]
    Killed(String),
    /// A solver, a command or a thread found no memory: exit status 1. What was found before still holds.
    #[error("out of memory")]
    OutOfMemory,
}

/// A result with regopt's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A fault at one line of a user's file.
    pub(crate) fn at_line(file: &str, line: usize, reason: impl Display) -> Self {
        Self::Input(format!("{file}:{line}: {reason}"))
    }

    /// A fault at one byte of a user's file, whose text this is.
    pub(crate) fn at_offset(file: &str, text: &str, offset: usize, reason: impl Display) -> Self {
        let breaks = text.bytes().take(offset).filter(|&byte| byte == b'\n');
        Self::at_line(file, 1 + breaks.count(), reason)
    }

    /// A file that cannot be read or understood.
    pub(crate) fn reading(path: &Path, reason: impl Display) -> Self {
        Self::Input(format!("{}: {reason}", path.display()))
    }

    /// A file that cannot be written.
    pub(crate) fn writing(path: &Path, reason: impl Display) -> Self {
        Self::Failure(format!("cannot write {}: {reason}", path.display()))
    }

    /// A process that ended badly. `describe` puts the manner into a sentence.
    pub(crate) fn ended(status: ExitStatus, describe: impl FnOnce(ExitStatus) -> String) -> Self {
        match status.signal() {
            Some(libc::SIGTERM | libc::SIGKILL) => Self::Killed(describe(status)),
            _ => Self::Failure(describe(status)),
        }
    }

    /// An answer that the checker refuses.
    pub(crate) fn illegal(reason: String) -> Self {
        Self::Failure(format!("the answer failed the check: {reason}"))
    }

    /// A name that is not among the `known` ones, with the nearest as a hint.
    pub(crate) fn unknown(kind: &str, name: &str, known: &[&str]) -> Self {
        let distance = |other: &&str| strsim::damerau_levenshtein(name, other);
        let mut near = known.iter().copied().min_set_by_key(distance);
        near.retain(|other| distance(other) <= 1 + name.len() / 4);
        if near.is_empty() && !name.is_empty() {
            near.extend(known.iter().filter(|other| other.starts_with(name)));
        }
        let hint = if !near.is_empty() {
            format!("did you mean `{}`?", near.iter().take(3).join("` or `"))
        } else if known.is_empty() {
            "there are none".to_owned()
        } else {
            let more = (known.len() > MAX_LISTED).then_some(&"...");
            let mut listed = known.iter().take(MAX_LISTED).chain(more);
            format!("choose from {}", listed.join(", "))
        };
        Self::Input(format!("unknown {kind} `{name}`; {hint}"))
    }

    /// Leaves a plug-in's method that cannot return an error. The run ends with this one.
    pub fn raise(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }

    /// The process's exit status for this error.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Input(_) => 2,
            Self::Failure(_) | Self::Killed(_) | Self::OutOfMemory => 1,
        }
    }
}

/// Runs a plug-in's code, and turns its panic into an error that names it.
pub(crate) fn guarded<T>(culprit: impl Display, work: impl FnOnce() -> T) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|panic| {
        match panic.downcast_ref() {
            Some(Error::OutOfMemory) => return Error::OutOfMemory,
            Some(raised) => return Error::Failure(format!("{culprit} failed: {raised}")),
            None => {}
        }
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        Error::Failure(format!(
            "{culprit} panicked: {}",
            text.unwrap_or("no message")
        ))
    })
}
