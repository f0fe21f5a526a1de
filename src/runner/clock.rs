//! A run's wall time and processor time.

use std::time::Instant;

pub(super) struct Clock {
    started: Instant,
    cpu_before: f64,
    /// What was spent for this run before the start.
    earlier_seconds: f64,
}

/// The processor time of all this process's threads.
fn process_seconds() -> f64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is a valid structure to fill.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

impl Clock {
    pub fn after(earlier_seconds: f64) -> Self {
        Self {
            started: Instant::now(),
            cpu_before: process_seconds(),
            earlier_seconds,
        }
    }

    pub fn seconds(&self) -> f64 {
        self.earlier_seconds + self.started.elapsed().as_secs_f64()
    }

    pub fn cpu_seconds(&self) -> f64 {
        self.earlier_seconds + process_seconds() - self.cpu_before
    }
}
