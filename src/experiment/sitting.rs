//! One method on one file, outside a batch: what `regopt solve` and a [desk](super::Desk) both do.

use super::building::measure_outcomes;
use super::executor::{Executor, Outcome, Request, write_certificates};
use super::functions::{FunctionFile, kind_of};
use super::instances::check_found;
use super::{Instance, Overrides, Selection};
use crate::core::process::cores;
use crate::registry::Kind;
use crate::{Error, Limits, Registry, Result, Status, files};
use std::path::Path;

/// The runs so far, each with its function's position in the file, or with 0 for a graph.
pub(crate) type Outcomes = Vec<(usize, Outcome)>;

pub(crate) struct Sitting<'a> {
    registry: &'a Registry,
    /// `None` for a graph.
    pub file: Option<FunctionFile>,
    instances: Vec<Instance>,
    method: String,
    limits: Limits,
    trace: bool,
    certificate: Option<&'a Path>,
}

impl Outcome {
    /// Fails if the run has ended in an error.
    pub(crate) fn check(&self) -> Result<()> {
        let record = &self.run.record;
        match &self.error {
            Some(bad_input @ Error::Input(_)) => Err(bad_input.clone()),
            _ if record.status == Status::Error => Err(Error::Failure(format!(
                "{}: {}",
                record.instance, record.message
            ))),
            _ => Ok(()),
        }
    }
}

impl<'a> Sitting<'a> {
    /// Reads a file of functions, and selects its instances.
    pub fn open(
        registry: &'a Registry,
        path: &Path,
        method: &str,
        limits: &Overrides,
        selection: &Selection,
        certificate: Option<&'a Path>,
    ) -> Result<Self> {
        files::protect(path, certificate)?;
        let kind = kind_of(path);
        let whole = Instance::alone(path).on(&selection.machine.cells(None)?);
        let reading = registry.read(&method.parse()?, Path::new(""), kind)?;
        let limits = limits.resolve(cores())?;
        let file = (kind == Kind::Function).then(|| FunctionFile::read(path, &selection.machine));
        let file = file.transpose()?;
        let (instances, names) = match &file {
            Some(file) => (whole.functions(file, selection), file.names()),
            None => (vec![whole], Vec::new()),
        };
        check_found(&instances, &names, selection)?;
        Ok(Self {
            registry,
            file,
            instances,
            method: reading.spelling.to_string(),
            limits,
            trace: selection.trace,
            certificate,
        })
    }

    /// Runs the instances in turn, up to the first that ends in an error. `hear` gets each at once.
    pub fn run(
        &self,
        executor: &mut Executor,
        mut hear: impl FnMut(usize, &Outcome) -> Result<()>,
    ) -> Result<Outcomes> {
        let mut outcomes = Outcomes::new();
        for instance in &self.instances {
            let request = Request {
                instance,
                method: &self.method,
                base: Path::new(""),
                trace: self.trace,
                certify: self.certificate.is_some(),
                limits: self.limits,
            };
            let outcome = match &self.file {
                Some(file) => executor.allocate(request, file)?,
                None => executor.color(request)?,
            };
            let (index, has_failed) = (instance.function.unwrap_or(0), outcome.check().is_err());
            hear(index, &outcome)?;
            outcomes.push((index, outcome));
            if has_failed {
                break;
            }
        }
        Ok(outcomes)
    }

    /// Gives the rows of LLVM's functions the measure of their final code.
    pub fn measure(&self, outcomes: &mut Outcomes) {
        if let Some(file) = &self.file {
            measure_outcomes(self.registry, &self.method, file, outcomes);
        }
    }

    /// Writes their certificates into one file, if one was asked for.
    pub fn certify(&self, outcomes: &mut Outcomes) -> Result<()> {
        let all = (outcomes.iter_mut()).filter_map(|(_, outcome)| outcome.run.certificate.take());
        write_certificates(self.certificate, all.flatten().collect())
    }
}
