//! Improves an allocation one window at a time, with the rest fixed. See models/optimal-functions.md.
//!
//! A window's bounds are never the task's, and what it finds passes the checker as a whole.

mod choice;
mod cutout;
mod needs;
#[cfg(test)]
mod tests;

use super::realizer::Realizer;
use super::settings::Settings;
use super::solve::{Purpose, Solve};
use crate::allocate::model::shape::Shape;
use crate::allocate::{Allocation, Task};
use crate::coalesce::Coalescer;
use crate::core::catalog::Named;
use crate::core::{Bound, Deadline, Result, Session};
use crate::mip::Ending;
use choice::Chooser;
use cutout::{Cutout, cut_out};
use needs::Fixed;
use std::time::Instant;

/// The instructions of the first windows, and of the smallest.
const FIRST_SIZE: usize = 100;
const LEAST_SIZE: usize = 10;
/// A window's share of the run's time, and the least and the most seconds that this may be.
const TIME_SHARE: f64 = 0.02;
const LEAST_SECONDS: f64 = 0.05;
const MOST_SECONDS: f64 = 2.0;
/// Coalescing gets a small share of its session's time, so that session is this many times longer.
const SESSION_FACTOR: f64 = 5.0;

/// A relaxation, with the size of the windows that it solves in time.
struct Kind {
    shape: Shape,
    size: usize,
}

pub(super) struct Windows<'a> {
    task: &'a Task<'a>,
    settings: &'a Settings,
    coalescer: &'a Named<dyn Coalescer>,
    chooser: Chooser<'a>,
    /// They take turns. The first is next.
    kinds: [Kind; 2],
    /// The time for one window.
    seconds: f64,
}

impl<'a> Windows<'a> {
    pub fn new(
        task: &'a Task<'a>,
        settings: &'a Settings,
        coalescer: &'a Named<dyn Coalescer>,
    ) -> Self {
        let shapes = [
            Shape::banks(task.target),
            Shape::by_encoding(task.function, task.target),
        ];
        let seconds = task.session.deadline.remaining().as_secs_f64() * TIME_SHARE;
        Self {
            task,
            settings,
            coalescer,
            chooser: Chooser::new(task.function, task.session.seed),
            kinds: shapes.map(|shape| Kind {
                shape,
                size: FIRST_SIZE,
            }),
            seconds: seconds.clamp(LEAST_SECONDS, MOST_SECONDS),
        }
    }

    /// A cheaper allocation of the window, if the next relaxation leads to one.
    fn solve(&self, cutout: &Cutout, deadline: Deadline) -> Result<Option<Allocation>> {
        let left = self.task.session.deadline.remaining().as_secs_f64();
        let session =
            Session::new(left.min(SESSION_FACTOR * self.seconds)).with_seed(self.task.session.seed);
        let own = Task::new(&cutout.function, self.task.target, &session);
        // An entry states that two values are equal only if they are in one register there.
        let Ok(before) = own.offer(cutout.allocation.clone()) else {
            self.task
                .trace(|| "a window relies on what its entries do not state".into());
            return Ok(None);
        };
        own.raise_bound(Bound::ZERO);
        let shape = self.kinds[0].shape.clone();
        let mut solve = Solve::start(self.settings, &own, shape, Purpose::Proof)?;
        if let Ending::Finished(root) = solve.root(deadline, &mut |bound| own.raise_bound(bound))?
            && !own.is_closed()
        {
            Realizer::run(&mut solve, &root, self.coalescer, deadline)?;
        }
        Ok(own.best().filter(|_| own.cost() < Some(before)))
    }

    /// Solves the next window, and offers the task what that gives.
    fn try_next(&mut self, fixed: &Fixed, deadline: Deadline) -> Result<()> {
        let window = self.chooser.next(&fixed.allocation, self.kinds[0].size);
        let cutout = cut_out(
            fixed,
            self.task.target,
            &window.inside,
            window.prohibitive(),
        );
        if let Some(better) = self.solve(&cutout, deadline)? {
            // A move where the boundary has no room for one is dear, but it is not impossible.
            if let Err(why) = self.task.offer(cutout.splice(&fixed.allocation, &better)) {
                self.task.trace(|| format!("a window does not fit: {why}"));
            }
        }
        Ok(())
    }

    /// Goes on until the deadline, or until the task is closed.
    pub fn run(&mut self, deadline: Deadline) -> Result<()> {
        let (task, mut count) = (self.task, 0);
        let is_over = || deadline.passed() || task.is_closed();
        while let Some(best) = task.best().filter(|_| !is_over()) {
            let (fixed, cost) = (Fixed::new(task.function, best), task.cost());
            while task.cost() == cost && !is_over() {
                let started = Instant::now();
                self.try_next(&fixed, Deadline::after(self.seconds).min(deadline))?;
                let size = &mut self.kinds[0].size;
                *size = match started.elapsed().as_secs_f64() / self.seconds {
                    ..0.5 => *size * 5 / 4,
                    1.0.. => *size * 2 / 3,
                    _ => *size,
                };
                // Over half of the function, there would be few different windows.
                *size = (*size)
                    .min(task.function.instructions.len() / 2)
                    .max(LEAST_SIZE);
                self.kinds.rotate_left(1);
                count += 1;
            }
        }
        if count > 0 {
            task.trace(|| format!("{count} windows: cost {}", task.cost().unwrap_or(0)));
        }
        Ok(())
    }
}
