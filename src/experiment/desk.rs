//! Single files solved one after another, as in a notebook.

use super::executor::{Executor, Outcome};
use super::sitting::Sitting;
use super::{Overrides, Selection};
use crate::results::Record;
use crate::runner::Supervisor;
use crate::{CutLog, Registry, Result, WorkerProgram};
use serde::Serialize;
use std::path::Path;

/// One run on a graph or a function.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Solved {
    /// Its row.
    #[serde(flatten)]
    pub record: Record,
    /// Whether the instance is a function, and not a graph.
    pub is_function: bool,
    /// The text of the checked solution's file.
    pub solution: Option<String>,
    /// What each family of cuts did.
    pub cut_log: CutLog,
    /// The method's steps, if they were asked for.
    pub trace: Vec<String>,
}

/// Solves files under hard limits, in a worker process that it keeps between them.
///
/// The worker dies with the thread that started it, so a desk stays on one thread.
pub struct Desk {
    registry: Registry,
    worker: WorkerProgram,
    supervisor: Supervisor,
}

impl Outcome {
    fn solved(self, is_function: bool) -> Solved {
        Solved {
            record: self.run.record,
            is_function,
            solution: self.run.solution,
            cut_log: self.run.cut_log,
            trace: self.run.trace,
        }
    }
}

impl Desk {
    /// `worker` must have the plug-ins of `registry`.
    pub fn new(registry: Registry, worker: WorkerProgram) -> Self {
        let mut supervisor = Supervisor::default();
        supervisor.keeps_spare = true;
        Self {
            registry,
            worker,
            supervisor,
        }
    }

    /// Asks this question twenty times a second during a run. True ends the run with [`Error::Killed`](crate::Error::Killed).
    pub fn interrupt_when(&mut self, is_interrupted: fn() -> bool) {
        self.supervisor.is_interrupted = Some(is_interrupted);
    }

    /// Runs a method on a graph, or on each selected function of a file. `hear` gets what plug-ins print.
    ///
    /// With the path of a `certificate`, one for the bounds is written there.
    pub fn solve(
        &mut self,
        path: &Path,
        method: &str,
        limits: &Overrides,
        selection: &Selection,
        certificate: Option<&Path>,
        mut hear: impl FnMut(&str),
    ) -> Result<Vec<Solved>> {
        let sitting = Sitting::open(&self.registry, path, method, limits, selection, certificate)?;
        let mut executor = Executor::new(&self.registry, &self.worker);
        std::mem::swap(&mut executor.supervisor, &mut self.supervisor);
        let outcomes = sitting.run(&mut executor, |_, outcome| {
            hear(&outcome.output);
            outcome.check()
        });
        self.supervisor = executor.supervisor;
        let mut outcomes = outcomes?;
        sitting.measure(&mut outcomes);
        sitting.certify(&mut outcomes)?;
        let solved = |(_, outcome): (usize, Outcome)| outcome.solved(sitting.file.is_some());
        Ok(outcomes.into_iter().map(solved).collect())
    }
}
