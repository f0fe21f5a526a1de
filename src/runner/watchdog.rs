//! A worker's second thread: it reports the best answer so far, and ends a run that passes a limit.

use super::memory;
use super::protocol::{Message, Reply};
use crate::core::process::send;
use crate::core::{Deadline, Error, Limits, Result, Session, Status};
use std::io;
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How often it looks, and the least time between two reports.
const INTERVAL: Duration = Duration::from_millis(25);
/// After a report, it pauses this many times as long as that took.
const PAUSE_FACTOR: u32 = 50;
const STACK_BYTES: usize = 1 << 20;

/// Ends the process without running destructors, under which a solver may still be working.
fn exit_at_once() -> ! {
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(0) }
}

/// Watches until `finished` closes.
fn watch(
    session: &Session,
    overtime: f64,
    finished: &Receiver<()>,
    channel: &UnixStream,
    so_far: impl Fn() -> Reply,
) -> io::Result<()> {
    let end = Deadline::after(
        session.deadline.remaining().as_secs_f64() + overtime + Limits::GRACE_SECONDS,
    );
    let (mut reported, mut next_report) = (0, Instant::now());
    let wait = || match end.passed() {
        true => INTERVAL,
        false => INTERVAL.min(end.remaining()),
    };
    while finished.recv_timeout(wait()) == Err(RecvTimeoutError::Timeout) {
        let is_late = end.passed() && !session.has_keeper.load(Ordering::Relaxed);
        let (news, is_exhausted, began) =
            (session.news.count(), memory::is_exhausted(), Instant::now());
        if !(is_late || is_exhausted || (news != reported && began >= next_report)) {
            continue;
        }
        memory::with_reserve(|| {
            let mut reply = so_far();
            if is_exhausted {
                reply.end_with(Error::OutOfMemory);
            }
            if is_late || is_exhausted || reply.record.status == Status::Error {
                send(channel, &Message::Spent(reply))?;
                exit_at_once();
            }
            send(channel, &Message::Interim(reply))
        })?;
        (reported, next_report) = (news, began + began.elapsed() * PAUSE_FACTOR);
    }
    Ok(())
}

/// Does the work while a second thread reports the answer so far. The work may take
/// `overtime` seconds beyond the deadline.
pub(super) fn watched<T>(
    session: &Session,
    overtime: f64,
    channel: &UnixStream,
    so_far: impl Fn() -> Reply + Send,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let (finish, finished) = mpsc::channel();
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let started = thread.spawn_scoped(scope, move || {
            watch(session, overtime, &finished, channel, so_far)
        });
        // Under the limit on data, a thread fails to start for want of a stack.
        started.map_err(|_| Error::OutOfMemory)?;
        memory::set_watched(true);
        let result = work();
        memory::set_watched(false);
        drop(finish);
        result
    })
}
