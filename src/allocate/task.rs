//! One function under one method: the best that is known so far, which another thread can watch.

use super::method::Allocator;
use super::{Allocation, Function, Overhead, Target, check};
use crate::coalesce::session::lock;
use crate::coalesce::{Cost, Session};
use crate::{Error, Result, Status, files};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

/// What a run found. The allocation has passed the checker.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    /// How the run ended.
    pub status: Status,
    /// The best allocation.
    pub allocation: Option<Allocation>,
    /// Its cost, as the checker computed it.
    pub overhead: Option<Overhead>,
    /// A lower bound on the cost of every legal allocation.
    pub bound: Option<Cost>,
    /// The best bound of a linear relaxation, after cuts and before branching.
    pub root_bound: Option<f64>,
    /// A lower bound within the method's own restricted model.
    pub model_bound: Option<Cost>,
    /// What else the method has to say, in one line.
    pub message: String,
    /// The lines that `--trace` shows.
    pub trace: Vec<String>,
}

/// A function to allocate. Methods hand it what they find, as they find it.
pub struct Task<'a> {
    /// A function that has passed [`Function::validate`].
    pub function: &'a Function,
    /// The machine.
    pub target: &'a Target,
    /// The limits and the statistics.
    pub session: &'a Session,
    tracing: bool,
    /// What the folders in the method's options are relative to.
    pub(crate) base: &'a Path,
    progress: Mutex<Answer>,
}

impl<'a> Task<'a> {
    /// A task with nothing found yet.
    pub fn new(function: &'a Function, target: &'a Target, session: &'a Session) -> Self {
        let status = Status::Timeout;
        Self {
            function,
            target,
            session,
            tracing: false,
            base: Path::new(""),
            progress: Mutex::new(Answer {
                status,
                ..Answer::default()
            }),
        }
    }

    /// Asks methods to explain their steps.
    pub fn with_trace(mut self, tracing: bool) -> Self {
        self.tracing = tracing;
        self
    }

    fn update(&self, change: impl FnOnce(&mut Answer) -> bool) {
        if change(&mut lock(&self.progress)) {
            self.session.news.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Checks an allocation, and keeps it if it is the best so far. Returns its cost.
    pub fn offer(&self, allocation: Allocation) -> Result<Cost> {
        let illegal = |why| Error::Failure(format!("the answer failed the check: {why}"));
        let overhead = check(self.function, self.target, &allocation).map_err(illegal)?;
        self.update(|best| {
            let is_better = best
                .overhead
                .is_none_or(|known| overhead.total() < known.total());
            if is_better {
                (best.allocation, best.overhead) = (Some(allocation), Some(overhead));
            }
            is_better
        });
        Ok(overhead.total())
    }

    /// Checks an allocation, and keeps it in place of a fallback, even a cheaper one.
    pub(crate) fn replace(&self, allocation: Allocation) -> Result<()> {
        let fresh = Self::new(self.function, self.target, self.session);
        fresh.offer(allocation)?;
        let Answer {
            allocation,
            overhead,
            ..
        } = fresh.answer()?;
        self.update(|best| {
            (best.allocation, best.overhead) = (allocation, overhead);
            true
        });
        Ok(())
    }

    /// States that no legal allocation costs less.
    pub(crate) fn raise_bound(&self, bound: Cost) {
        self.update(|best| best.bound < Some(bound) && best.bound.replace(bound) != Some(bound));
    }

    /// Notes the bound of a relaxation of the whole problem.
    pub(super) fn raise_root_bound(&self, bound: f64) {
        let known = &mut lock(&self.progress).root_bound;
        *known = Some(known.map_or(bound, |known| known.max(bound)));
    }

    /// Offers what another method finds. Its messages, its trace and its bounds stay its own.
    pub(super) fn borrow_from(&self, method: &dyn Allocator) -> Result<()> {
        let own = Self::new(self.function, self.target, self.session);
        method.allocate(&own)?;
        own.best()
            .map_or(Ok(()), |found| self.offer(found).map(drop))
    }

    /// States that no allocation within the method's restricted model costs less.
    pub(crate) fn raise_model_bound(&self, bound: Cost) {
        self.update(|best| {
            best.model_bound < Some(bound) && best.model_bound.replace(bound) != Some(bound)
        });
    }

    /// Ends without an allocation, as [`Status::Infeasible`] or [`Status::Unsupported`].
    pub(crate) fn give_up(&self, status: Status, reason: impl Into<String>) {
        lock(&self.progress).status = status;
        self.say(reason);
    }

    /// Sets the row's message.
    pub(crate) fn say(&self, message: impl Into<String>) {
        lock(&self.progress).message = message.into();
    }

    /// Adds a line to the trace, if one was asked for.
    pub(crate) fn trace(&self, line: impl FnOnce() -> String) {
        if self.tracing {
            let line = line();
            lock(&self.progress).trace.push(line);
        }
    }

    /// Writes a file about the function, named by it, by `kind` and by what the file holds.
    pub(super) fn write(
        &self,
        folder: &Path,
        kind: &str,
        extension: &str,
        text: String,
    ) -> Result<()> {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let name: String = self.function.name.chars().map(plain).take(100).collect();
        // Static functions of different files can share a name.
        let hash = files::sha256(text.as_bytes());
        let folder = self.base.join(folder);
        files::write(
            &folder.join(format!("{name}-{kind}-{}{extension}", &hash[..6])),
            text,
        )
    }

    /// The best allocation so far.
    pub(crate) fn best(&self) -> Option<Allocation> {
        lock(&self.progress).allocation.clone()
    }

    /// The best cost so far.
    pub(crate) fn cost(&self) -> Option<Cost> {
        lock(&self.progress)
            .overhead
            .map(|overhead| overhead.total())
    }

    /// The best bound so far.
    pub(crate) fn bound(&self) -> Option<Cost> {
        lock(&self.progress).bound
    }

    /// The best bound so far within the method's own model.
    pub(crate) fn model_bound(&self) -> Option<Cost> {
        lock(&self.progress).model_bound
    }

    /// Whether there is nothing left to find or prove.
    pub(crate) fn is_closed(&self) -> bool {
        let infeasible = lock(&self.progress).status == Status::Infeasible;
        infeasible || self.cost().is_some_and(|cost| Some(cost) <= self.bound())
    }

    /// The answer as it stands, unless its claims contradict each other.
    pub fn answer(&self) -> Result<Answer> {
        let mut answer = lock(&self.progress).clone();
        if let Some(cost) = answer.overhead.map(|overhead| overhead.total()) {
            if answer.status == Status::Infeasible || answer.bound > Some(cost) {
                let claim = answer
                    .bound
                    .filter(|&bound| bound > cost)
                    .map_or("that none exists".into(), |b| format!("a bound of {b}"));
                return Err(Error::Failure(format!(
                    "false proof: an allocation costs {cost}, but the method claims {claim}"
                )));
            }
            answer.status = if answer.bound == Some(cost) {
                Status::Optimal
            } else {
                Status::Feasible
            };
        } else if answer.status == Status::Infeasible {
            answer.bound = None;
        }
        Ok(answer)
    }
}
