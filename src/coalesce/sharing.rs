//! Dividing time and threads among independent parts.

use super::parts::Part;
use crate::{Deadline, Error, Result};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Under [`Sharing::Equal`], a part has one more share for each this many values.
const VALUES_PER_SHARE: usize = 1000;

/// How the time limit is divided among parts.
#[derive(Clone, Copy)]
pub(crate) enum Sharing {
    /// Each part may use all the time left.
    All,
    /// The parts that wait have equal shares of the time left, so that a few hard ones do not leave
    /// the others without a bound. What the small parts do not need goes to the large ones.
    Equal,
    /// By size, for work that uses whatever time it gets.
    Proportional,
}

/// Works on every part that is still open, in order.
pub(crate) fn for_each_open(
    parts: &[Part],
    threads: usize,
    deadline: Deadline,
    sharing: Sharing,
    work: impl Fn(&Part, Deadline) -> Result<()> + Sync,
) -> Result<()> {
    let open: Vec<&Part> = parts.iter().filter(|part| !part.is_closed()).collect();
    let claim = |part: &Part| match sharing {
        Sharing::All => 0,
        Sharing::Equal => 1 + part.graph.values().count() / VALUES_PER_SHARE,
        Sharing::Proportional => part.graph.values().count(),
    };
    let waiting = AtomicUsize::new(open.iter().map(|part| claim(part)).sum());
    // `Err(None)` stops the others once one part is uncolorable.
    let step = |part: &&Part| {
        let share = match waiting.fetch_sub(claim(part), Ordering::Relaxed) {
            0 => 1.0,
            left => (claim(part) * threads) as f64 / left as f64,
        };
        work(part, deadline.share(share)).and_then(|()| part.verify())?;
        if part.is_infeasible() {
            Err(None)
        } else {
            Ok(())
        }
    };
    let ending: Result<(), Option<Error>> = if threads > 1 && open.len() > 1 {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(open.len()));
        // Under the limit on data, a thread fails to start for want of a stack.
        let pool = pool.build().map_err(|_| Error::OutOfMemory)?;
        pool.install(|| open.iter().par_bridge().try_for_each(step))
    } else {
        open.iter().try_for_each(step)
    };
    ending.err().flatten().map_or(Ok(()), Err)
}

/// Runs an exact method on the open parts, in passes that hand the time which easy parts left over
/// to those that ran out.
pub(crate) fn close_all(
    parts: &[Part],
    threads: usize,
    deadline: Deadline,
    exact: impl Fn(&Part, Deadline) -> Result<()> + Sync,
) -> Result<()> {
    for sharing in [Sharing::Equal, Sharing::Equal, Sharing::All] {
        if !parts.iter().any(|part| part.is_infeasible()) {
            for_each_open(parts, threads, deadline, sharing, |part, own| {
                if deadline.passed() || part.note_attempt(own.remaining()) {
                    Ok(())
                } else {
                    exact(part, own)
                }
            })?;
        }
    }
    Ok(())
}
