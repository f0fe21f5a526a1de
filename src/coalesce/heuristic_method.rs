//! A [`Heuristic`] as a method: reduce, then color each part.

use super::parts::Preparation;
use super::sharing::{Sharing, for_each_open};
use super::toolbox::Toolbox;
use super::{Coalescer, Context, Heuristic, Task};
use crate::core::catalog::Named;
use crate::core::error::guarded;
use crate::core::{Deadline, Error, Options, Result};

/// An anytime method leaves the rest of a run's time for lifting and checking.
const ANYTIME_SHARE: f64 = 0.95;

pub(super) struct HeuristicMethod {
    heuristic: Named<dyn Heuristic>,
    preparation: Preparation,
}

impl HeuristicMethod {
    pub fn new(heuristic: Named<dyn Heuristic>, options: &mut Options, toolbox: &Toolbox) -> Self {
        Self {
            preparation: Preparation::new(options, &toolbox.reductions, heuristic.reductions()),
            heuristic,
        }
    }
}

impl Coalescer for HeuristicMethod {
    fn coalesce(&self, task: &Task) -> Result<()> {
        let (heuristic, session) = (&self.heuristic, task.session);
        // The reductions count towards an anytime method's time.
        let own_deadline = heuristic.time_limit().map(Deadline::after);
        let parts = task.reduce(&self.preparation)?;
        let (deadline, sharing) = match own_deadline {
            Some(own) => (
                own.min(session.deadline.share(ANYTIME_SHARE)),
                Sharing::Proportional,
            ),
            None => (session.deadline, Sharing::All),
        };
        for_each_open(
            parts,
            session.threads,
            deadline,
            sharing,
            |part, deadline| {
                let context = Context::new(deadline, session.seed);
                let culprit = format!("heuristic `{}`", heuristic.name);
                let found = guarded(&culprit, || heuristic.color(&part.graph, &context))?;
                if context.is_cut_short() {
                    session.note_cut_short();
                }
                match found.map(|coloring| part.offer(coloring)) {
                    Some(false) => Err(Error::Failure(format!(
                        "{culprit} gave an illegal coloring"
                    ))),
                    _ => Ok(()),
                }
            },
        )
    }
}
