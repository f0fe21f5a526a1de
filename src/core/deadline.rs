//! The moment at which a method should stop.

use std::time::{Duration, Instant};

/// A point in wall time. Methods look at it and stop by themselves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(Instant);

impl Deadline {
    /// The deadline that is `seconds` from now.
    pub fn after(seconds: f64) -> Self {
        const THIRTY_YEARS: f64 = 1e9;
        Self(Instant::now() + Duration::from_secs_f64(seconds.clamp(0.0, THIRTY_YEARS)))
    }

    /// The time left, zero once the deadline has passed.
    pub fn remaining(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }

    /// Whether the time is up.
    pub fn passed(self) -> bool {
        Instant::now() >= self.0
    }

    /// The earlier deadline that uses this fraction of the time left.
    pub fn share(self, fraction: f64) -> Self {
        Self::after(self.remaining().as_secs_f64() * fraction).min(self)
    }
}
