//! A worker's memory: its limit, its peak, and what happens when an allocation fails.
//!
//! Rust and C++ both abort then. The handler knows that case by `errno`, and holds the thread while
//! the watchdog reports the best answer.

use super::protocol::OUT_OF_MEMORY_STATUS;
use crate::core::process::{set_limit, status_mib};
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

/// The code and stack that a worker touches, which the data limit does not count.
const UNCOUNTED_BYTES: u64 = 12 << 20;
/// What reporting an answer may take beyond the limit, with a quarter of the limit.
const RESERVE_BYTES: u64 = 64 << 20;
/// How long a thread that found no memory waits, if there is a watchdog.
const PATIENCE_SECONDS: u32 = 2;
/// What earlier runs may leave in a worker that is used again: resident, and mapped.
const MAX_LEFT_MIB: f64 = 2.0;
const MAX_MAPPED_MIB: f64 = 10.0;

static LIMIT: AtomicU64 = AtomicU64::new(libc::RLIM_INFINITY);
static IS_WATCHED: AtomicBool = AtomicBool::new(false);
static IS_EXHAUSTED: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    /// C++'s `std::set_new_handler`.
    #[link_name = "_ZSt15set_new_handlerPFvvE"]
    fn set_new_handler(handler: extern "C" fn()) -> Option<extern "C" fn()>;
}

fn open_reserve() {
    let limit = LIMIT.load(SeqCst);
    let _ = set_limit(
        libc::RLIMIT_DATA,
        limit.saturating_add(limit / 4 + RESERVE_BYTES),
    );
}

/// Never returns. In C++, HiGHS would catch the exception and hide the cause.
extern "C" fn on_exhaustion() {
    IS_EXHAUSTED.store(true, SeqCst);
    open_reserve();
    // SAFETY: both calls take plain numbers, and a signal handler may make them.
    unsafe {
        libc::sleep(PATIENCE_SECONDS * u32::from(IS_WATCHED.load(SeqCst)));
        libc::_exit(OUT_OF_MEMORY_STATUS);
    }
}

/// Any other abort goes on when this returns.
extern "C" fn on_abort(_: libc::c_int) {
    if io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM) {
        on_exhaustion();
    }
}

/// Installs the handlers, and turns off core dumps.
pub(super) fn prepare() -> io::Result<()> {
    // SAFETY: a new-handler need not return, and `on_abort` does only what a signal handler may.
    unsafe {
        set_new_handler(on_exhaustion);
        libc::signal(libc::SIGABRT, on_abort as *const () as libc::sighandler_t);
    }
    set_limit(libc::RLIMIT_CORE, 0)
}

/// Makes allocation fail past `bytes`, and starts the peak afresh.
pub(super) fn begin_run(bytes: u64) -> io::Result<()> {
    LIMIT.store(bytes.saturating_sub(UNCOUNTED_BYTES), SeqCst);
    // Where the kernel refuses, the peak spans earlier runs.
    let _ = std::fs::write("/proc/self/clear_refs", "5");
    set_limit(libc::RLIMIT_DATA, LIMIT.load(SeqCst))
}

/// Says whether there is a watchdog to wait for.
pub(super) fn set_watched(is_watched: bool) {
    IS_WATCHED.store(is_watched, SeqCst);
}

/// Whether a thread is waiting to end the process.
pub(super) fn is_exhausted() -> bool {
    IS_EXHAUSTED.load(SeqCst)
}

/// Does work that must not fail because the method has taken all the memory.
pub(super) fn with_reserve<T>(work: impl FnOnce() -> T) -> T {
    open_reserve();
    let result = work();
    if !is_exhausted() {
        let _ = set_limit(libc::RLIMIT_DATA, LIMIT.load(SeqCst));
    }
    result
}

fn status() -> String {
    std::fs::read_to_string("/proc/self/status").unwrap_or_default()
}

/// The peak of resident memory without the program's code, which earlier runs may have paged in.
pub(super) fn peak_mib() -> Option<f64> {
    let status = status();
    let data = status_mib(&status, "VmHWM")? - status_mib(&status, "RssFile").unwrap_or(0.0);
    Some((10.0 * data.max(0.0)).round() / 10.0)
}

/// The memory that a worker holds between runs.
pub(super) struct Footprint {
    resident: f64,
    mapped: f64,
}

impl Footprint {
    pub fn now() -> Self {
        let status = status();
        let [resident, mapped] =
            ["RssAnon", "VmData"].map(|key| status_mib(&status, key).unwrap_or(0.0));
        Self { resident, mapped }
    }

    /// Whether the process has come back to this, so that no run is charged for an earlier one.
    pub fn is_regained(&self) -> bool {
        let is_near = || {
            let now = Self::now();
            now.resident <= self.resident + MAX_LEFT_MIB
                && now.mapped <= self.mapped + MAX_MAPPED_MIB
        };
        // SAFETY: the call takes a plain number. It returns freed memory to the kernel.
        is_near() || (unsafe { libc::malloc_trim(0) } >= 0 && is_near())
    }
}
