//! The worker process: it runs jobs one after another, until its supervisor hangs up.

use super::dispatch;
use super::memory::{self, Footprint};
use super::protocol::{GREETING, Job, Message};
use crate::Registry;
use crate::core::process::{checked, receive, send};
use crate::core::{Error, Result};
use std::backtrace::{Backtrace, BacktraceStatus};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

/// Makes this process a worker, and returns the socket that its supervisor gave as standard output.
fn become_worker() -> io::Result<UnixStream> {
    let channel = UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?);
    // Started through /proc/self/exe, the process would be listed as `exe`.
    let _ = std::fs::write("/proc/self/comm", "regopt");
    // SAFETY: both calls take plain numbers. The first keeps what solvers print out of the
    // channel. The second ends this process with its parent, even one that is killed outright.
    unsafe {
        checked(libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO))?;
        checked(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL))?;
    }
    Ok(channel)
}

/// The supervisor has turned off Rust's own backtraces, since printing one after a failed
/// allocation would overwrite `errno`. This prints those of panics, if the user asked for them.
fn show_panics() {
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        let backtrace = Backtrace::capture();
        if backtrace.status() == BacktraceStatus::Captured {
            eprintln!("{backtrace}");
        }
    }));
}

fn serve_jobs(registry: &Registry) -> io::Result<()> {
    let channel = become_worker()?;
    memory::prepare()?;
    show_panics();
    send(&channel, &GREETING)?;
    let fresh = Footprint::now();
    loop {
        let job: Job = match receive(&channel) {
            Err(end) if end.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            job => job?,
        };
        memory::begin_run(job.source.limits.memory_bytes)?;
        let reply =
            dispatch::work(registry, &job, &channel).unwrap_or_else(|error| job.failure(error));
        drop(job);
        // A fault in the method may have left a solver's globals in any state.
        let is_sound = matches!(reply.error, None | Some(Error::Input(_)));
        let message = match is_sound && fresh.is_regained() {
            true => Message::Done(reply),
            false => Message::Spent(reply),
        };
        memory::with_reserve(|| send(&channel, &message))?;
    }
}

/// Serves the jobs that arrive on standard output's socket.
pub(crate) fn serve(registry: &Registry) -> Result<()> {
    serve_jobs(registry).map_err(|error| Error::Failure(format!("worker: {error}")))
}
