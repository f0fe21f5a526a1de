//! One run from the parent's side: what its worker is given, and what is kept of the reply.

use super::Instance;
use super::functions::FunctionFile;
use super::instances::group;
use super::verification::machine_name;
use crate::Registry;
use crate::allocate::{Allocation, Solution};
use crate::certificate::Certificate;
use crate::core::session::Source;
use crate::core::{Error, Limits, Result, WorkerProgram, files};
use crate::results::Finished;
use crate::runner::{Job, Reply, Solved, Supervisor};
use crate::verify;
use std::path::{Path, PathBuf};

/// One method on one instance.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub instance: &'a Instance,
    pub method: &'a str,
    /// The folder that paths inside the method are relative to.
    pub base: &'a Path,
    pub trace: bool,
    pub certify: bool,
    pub limits: Limits,
}

pub(crate) struct Outcome {
    pub run: Finished,
    pub allocation: Option<Allocation>,
    /// What ended the run, if not the method or the clock.
    pub error: Option<Error>,
    /// What the worker printed.
    pub output: String,
}

/// Drives one worker at a time, from one thread.
pub(crate) struct Executor<'a> {
    registry: &'a Registry,
    program: &'a WorkerProgram,
    pub supervisor: Supervisor,
    /// The last file of functions that a certificate named, with its digest.
    digest: (PathBuf, String),
}

impl Outcome {
    fn new(request: Request, mut reply: Reply, output: String) -> Self {
        reply.record.group = group(&request.instance.path);
        reply.record.set_cells(request.instance.cells.clone());
        let (solution, allocation) = match reply.solved {
            Some(Solved::Coloring(text)) => (Some(text), None),
            Some(Solved::Allocation(allocation)) => (None, Some(allocation)),
            None => (None, None),
        };
        Self {
            run: Finished {
                record: reply.record,
                solution,
                cut_log: reply.cut_log,
                trace: reply.trace,
                certificate: reply.certificate.map(|certificate| certificate.to_bytes()),
            },
            allocation,
            error: reply.error,
            output,
        }
    }
}

impl<'a> Executor<'a> {
    pub fn new(registry: &'a Registry, program: &'a WorkerProgram) -> Self {
        Self {
            registry,
            program,
            supervisor: Supervisor::default(),
            digest: Default::default(),
        }
    }

    fn job<'b>(&self, request: Request) -> Job<'b> {
        Job {
            source: Source {
                instance: request.instance.name.clone(),
                path: request.instance.path.clone().into(),
                registers: request.instance.cells.registers,
                limits: request.limits,
                worker: self.program.clone(),
            },
            method: request.method.to_owned(),
            base: request.base.into(),
            trace: request.trace,
            certify: request.certify,
            subject: None,
        }
    }

    /// The row of a run that could not start.
    pub fn failure(&self, request: Request, error: Error) -> Outcome {
        Outcome::new(request, self.job(request).failure(error), String::new())
    }

    pub fn color(&mut self, request: Request) -> Result<Outcome> {
        let (reply, output) = self.supervisor.run(&self.job(request))?;
        Ok(Outcome::new(request, reply, output))
    }

    /// Allocates the instance's function, which is one of the file's.
    pub fn allocate(&mut self, request: Request, file: &FunctionFile) -> Result<Outcome> {
        let (instance, mut job) = (request.instance, self.job(request));
        let Some(index) = instance.function.filter(|&index| index < file.sizes.len()) else {
            return Ok(self.failure(
                request,
                Error::reading(&instance.path, "the file has changed"),
            ));
        };
        if let Err(refusal) = file.function(index) {
            return Ok(Outcome::new(
                request,
                job.refusal(refusal.to_string()),
                String::new(),
            ));
        }
        let method = (self.registry.functions).method(&request.method.parse()?, request.base);
        let allocator = method.as_ref().ok().map(|method| &*method.allocator);
        job.subject = match file.subject(index, allocator) {
            Ok(subject) => Some(subject),
            Err(error) => return Ok(self.failure(request, error)),
        };
        let (mut reply, output) = self.supervisor.run(&job)?;
        if let Some(Certificate::Function {
            file: digest,
            machine,
            ..
        }) = &mut reply.certificate
        {
            if self.digest.0 != instance.path {
                self.digest = (instance.path.clone(), verify::digest(&instance.path)?);
            }
            *digest = self.digest.1.clone();
            *machine = machine_name(&instance.cells, file.target().allocatable.len());
        }
        let mut outcome = Outcome::new(request, reply, output);
        if let Some(allocation) = &outcome.allocation {
            let section = Solution::section(file.supported(index)?, file.target(), allocation);
            outcome.run.solution = Some(file.machine.solution_header() + &section);
        }
        Ok(outcome)
    }
}

/// Writes the certificates of one file's runs, if they were asked for.
pub(crate) fn write_certificates(path: Option<&Path>, bytes: Vec<u8>) -> Result<()> {
    match path {
        Some(path) if bytes.is_empty() => Err(Error::writing(
            path,
            "the run has no bound that it can certify",
        )),
        Some(path) => files::write(path, bytes),
        None => Ok(()),
    }
}
