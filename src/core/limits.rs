//! What one run may use.

use super::{Error, Result};
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

/// A worker needs this much before it reads anything.
const MIN_MEMORY: ByteSize = ByteSize::mib(32);

/// The limits and the seed of each run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// Wall time.
    pub seconds: f64,
    /// Memory.
    pub memory_bytes: u64,
    /// Threads.
    pub threads: usize,
    /// The seed for the solvers and the randomized methods.
    pub seed: u64,
}

/// A minute, 4 GiB, one thread and seed 0.
impl Default for Limits {
    fn default() -> Self {
        Self {
            seconds: 60.0,
            memory_bytes: 4 << 30,
            threads: 1,
            seed: 0,
        }
    }
}

impl Limits {
    /// How long past its limit a method may take to return by itself.
    pub(crate) const GRACE_SECONDS: f64 = 0.1;
    pub(crate) const MAX_THREADS: usize = 1024;

    /// How long a run may take beyond its limit to write a certificate of the bound that it reached.
    pub(crate) fn certifying_seconds(&self) -> f64 {
        10.0 + self.seconds / 2.0
    }

    /// The bytes of a memory limit such as `2GiB`. A bare number is MiB.
    pub(crate) fn parse_memory(text: &str) -> Result<u64> {
        let bare = text.trim().parse::<f64>().is_ok();
        let size = format!("{}{}", text.trim(), if bare { " MiB" } else { "" }).parse::<ByteSize>();
        let fault = match size {
            Ok(size) if size >= MIN_MEMORY => return Ok(size.0),
            Ok(_) => format!("below the least possible, {MIN_MEMORY}"),
            Err(_) => "not a size such as 500MiB or 2GiB".to_owned(),
        };
        Err(Error::Input(format!(
            "the memory limit `{text}` is {fault}"
        )))
    }

    /// The limits, unless no run could have them.
    pub(crate) fn checked(self) -> Result<Self> {
        let fault = if !(self.seconds > 0.0 && self.seconds.is_finite()) {
            "the time limit must be a positive number of seconds".to_owned()
        } else if !(1..=Self::MAX_THREADS).contains(&self.threads) {
            format!("threads must be from 1 to {}", Self::MAX_THREADS)
        } else {
            return Ok(self);
        };
        Err(Error::Input(fault))
    }
}
