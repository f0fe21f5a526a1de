//! Single files solved one after another, as in a notebook.

use super::building::measure_outcomes;
use super::executor::{Executor, Outcome, Request, write_certificates};
use super::functions::{FunctionFile, kind_of};
use super::instances::check_found;
use super::{Instance, Overrides, Selection};
use crate::core::process::cores;
use crate::registry::Kind;
use crate::results::Record;
use crate::runner::Supervisor;
use crate::{CutLog, Error, Registry, Result, Status, WorkerProgram, files};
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
    /// Itself, unless it ended in an error.
    fn checked(self) -> Result<Self> {
        let record = &self.run.record;
        match &self.error {
            Some(bad_input @ Error::Input(_)) => Err(bad_input.clone()),
            _ if record.status == Status::Error => Err(Error::Failure(format!(
                "{}: {}",
                record.instance, record.message
            ))),
            _ => Ok(self),
        }
    }

    fn solved(self, kind: Kind) -> Solved {
        Solved {
            record: self.run.record,
            is_function: kind == Kind::Function,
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

    /// Asks this question twenty times a second during a run. True ends the run with [`Error::Killed`].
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
        files::protect(path, certificate)?;
        let (base, kind) = (Path::new(""), kind_of(path));
        let reading = self.registry.read(&method.parse()?, base, kind)?;
        let whole = Instance::alone(path).on(&selection.machine.cells(None)?);
        let file = (kind == Kind::Function).then(|| FunctionFile::read(path, &selection.machine));
        let file = file.transpose()?;
        let (instances, names) = match &file {
            Some(file) => (whole.functions(file, selection), file.names()),
            None => (vec![whole], Vec::new()),
        };
        check_found(&instances, &names, selection)?;
        let (method, limits) = (reading.spelling.to_string(), limits.resolve(cores())?);
        let mut executor = Executor::new(&self.registry, &self.worker);
        std::mem::swap(&mut executor.supervisor, &mut self.supervisor);
        let mut certificates = Vec::new();
        let solve = |instance| {
            let request = Request {
                instance,
                method: &method,
                base,
                trace: selection.trace,
                certify: certificate.is_some(),
                limits,
            };
            let mut outcome = match &file {
                Some(file) => executor.allocate(request, file)?,
                None => executor.color(request)?,
            };
            hear(&outcome.output);
            certificates.extend(outcome.run.certificate.take().unwrap_or_default());
            Ok((request.instance.function.unwrap_or(0), outcome.checked()?))
        };
        let outcomes: Result<Vec<_>> = instances.iter().map(solve).collect();
        self.supervisor = executor.supervisor;
        let mut outcomes = outcomes?;
        if let Some(file) = &file {
            measure_outcomes(&self.registry, &method, file, &mut outcomes);
        }
        write_certificates(certificate, certificates)?;
        Ok((outcomes.into_iter().map(|pair| pair.1.solved(kind))).collect())
    }
}
