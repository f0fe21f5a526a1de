//! The functions of a file that `regopt cc` compiles, allocated side by side.

use super::executor::{Executor, Outcome, Request};
use super::functions::{Contents, FunctionFile};
use super::{Instance, Machine, Selection};
use crate::allocate::Allocation;
use crate::core::session::lock;
use crate::llvm::{Module, Stopwatch};
use crate::{Error, Limits, Registry, Result, WorkerProgram};
use anstream::eprint;
use itertools::Itertools;
use std::path::Path;
use std::sync::{Arc, Mutex};

pub(crate) struct Compilation<'a> {
    pub registry: &'a Registry,
    pub method: &'a str,
    pub machine: Machine,
    /// Those of each function.
    pub limits: Limits,
    pub jobs: usize,
}

impl Compilation<'_> {
    /// A run's allocation, or why it has none. Bad input, or a signal, ends the compilation.
    fn verdict(&self, outcome: Outcome) -> Result<Result<Allocation, String>> {
        eprint!("{}", outcome.output);
        if let Some(fatal @ (Error::Input(_) | Error::Killed(_))) = outcome.error {
            return Err(fatal);
        }
        let record = outcome.run.record;
        let reason = match record.message.as_str() {
            "" => format!("no allocation ({})", record.status),
            message => format!("no allocation ({}: {message})", record.status),
        };
        Ok(outcome.allocation.ok_or(reason))
    }

    /// Allocates each function in a worker, which holds the method to its limits.
    pub fn allocate(&self, module: &Arc<Module>) -> Result<Vec<Result<Allocation, String>>> {
        let contents = Contents::Llvm(module.clone());
        let file = FunctionFile::new(contents, &self.machine, Stopwatch::start());
        let mut waiting =
            Instance::alone(Path::new(module.file())).functions(&file, &Selection::default());
        // The largest go first, so that the workers finish together.
        waiting.sort_by_key(|instance| instance.size);
        let (count, waiting, worker) =
            (waiting.len(), Mutex::new(waiting), WorkerProgram::current());
        let next = || lock(&waiting).pop();
        let work = || {
            let (mut executor, mut found) = (Executor::new(self.registry, &worker), Vec::new());
            while let Some(instance) = next() {
                let request = Request {
                    instance: &instance,
                    method: self.method,
                    base: Path::new(""),
                    trace: false,
                    certify: false,
                    limits: self.limits,
                };
                let verdict = executor
                    .allocate(request, &file)
                    .and_then(|run| self.verdict(run));
                found.push((
                    instance.function,
                    verdict.inspect_err(|_| lock(&waiting).clear())?,
                ));
            }
            Ok(found)
        };
        let found: Result<Vec<_>> = std::thread::scope(|scope| {
            let threads = (0..self.jobs.min(count))
                .map(|_| scope.spawn(work))
                .collect_vec();
            let ended = threads.into_iter().map(|thread| thread.join());
            ended
                .map(|found| found.expect("no thread panics"))
                .collect()
        });
        let in_order = found?.into_iter().flatten().sorted_by_key(|pair| pair.0);
        Ok(in_order.map(|pair| pair.1).collect())
    }
}
