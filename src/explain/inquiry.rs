//! From a source file to its explanations: price LLVM's allocations, solve, and build both.

use super::explanation::{Explanation, Finding};
use super::pressure::peaks;
use crate::allocate::Allocation;
use crate::experiment::executor::{Executor, Request};
use crate::experiment::functions::{Contents, FunctionFile};
use crate::experiment::{Instance, Machine, Selection};
use crate::llvm::{Builder, Module, Peer, Stopwatch, is_source};
use crate::{Error, Limits, Registry, Result, Status, WorkerProgram};
use anstream::eprint;
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;

/// A question about the functions of one C, C++ or IR file.
pub(crate) struct Inquiry<'a> {
    pub registry: &'a Registry,
    pub path: &'a Path,
    pub machine: Machine,
    /// With none, all functions are explained.
    pub functions: &'a [String],
    /// Those of each function.
    pub limits: Limits,
}

/// A function that is solved, but not yet built.
struct Solved {
    index: usize,
    explanation: Explanation,
    allocation: Option<Allocation>,
}

/// The symbols that a user means by a name: itself, or else the mangled ones that have it as a part.
fn symbols(name: &str, all: &[&str]) -> Result<Vec<String>> {
    if all.contains(&name) {
        return Ok(vec![name.into()]);
    }
    let part: String = (name.split("::").map(|word| format!("{}{word}", word.len()))).collect();
    let mangled = (all.iter()).filter(|symbol| symbol.starts_with('_') && symbol.contains(&part));
    match mangled.map(|&symbol| symbol.into()).collect_vec() {
        none if none.is_empty() => Err(Error::unknown("function", name, all)),
        found => Ok(found),
    }
}

impl Inquiry<'_> {
    fn selection(&self, module: &Module) -> Result<Selection> {
        let all = module.names();
        if all.is_empty() {
            let reason =
                "no function is left to allocate; clang drops unused static and inline ones";
            return Err(Error::reading(self.path, reason));
        }
        let named = self.functions.iter().map(|name| symbols(name, &all));
        Ok(Selection {
            functions: named.flatten_ok().try_collect()?,
            ..Selection::default()
        })
    }

    fn solve(
        &self,
        executor: &mut Executor,
        module: &Module,
        file: &FunctionFile,
        instance: &Instance,
    ) -> Result<Solved> {
        let request = Request {
            instance,
            method: "optimal",
            base: Path::new(""),
            trace: false,
            certify: false,
            limits: self.limits,
        };
        let outcome = executor.allocate(request, file)?;
        eprint!("{}", outcome.output);
        let (record, index) = (outcome.run.record, instance.function.expect("a function"));
        if record.status == Status::Error {
            let failure = Error::Failure(format!("{}: {}", record.instance, record.message));
            return Err(outcome.error.unwrap_or(failure));
        }
        let mut explanation = Explanation {
            function: module.names()[index].into(),
            objective: module.target_of(index).objective,
            cost: record.cost,
            bound: record.bound,
            evidence: record.evidence,
            overhead: record.overhead(),
            size: instance.size,
            message: record.message,
            ..Explanation::default()
        };
        if module.function(index).is_ok() {
            match Peer::named("greedy")?.cost(module, index) {
                Ok(reference) => {
                    explanation.llvm_cost = Some(reference.overhead.total());
                    explanation.llvm_overhead = Some(reference.overhead);
                    explanation.outside = reference.outside;
                }
                Err(why) => explanation.message = why.to_string(),
            }
        }
        Ok(Solved {
            index,
            explanation,
            allocation: outcome.allocation,
        })
    }

    /// One explanation for each function, in the file's order.
    pub fn run(&self) -> Result<Vec<Explanation>> {
        if !is_source(self.path) {
            let reason = "explain takes a C, C++ or IR file; `regopt solve` takes the others";
            return Err(Error::reading(self.path, reason));
        }
        let (started, target) = (Stopwatch::start(), self.machine.target.as_deref());
        let module = Module::compile(self.path, &self.machine.flags, target, None)?;
        let module = Arc::new(module.with_objective(self.machine.objective));
        let selection = self.selection(&module)?;
        let file = FunctionFile::new(Contents::Llvm(module.clone()), &self.machine, started);
        let instances = Instance::alone(self.path).functions(&file, &selection);
        let worker = WorkerProgram::current();
        let mut executor = Executor::new(self.registry, &worker);
        let bar = ProgressBar::new(instances.len() as u64).with_finish(ProgressFinish::AndClear);
        let solved: Vec<Solved> = (instances.iter().progress_with(bar))
            .map(|instance| self.solve(&mut executor, &module, &file, instance))
            .try_collect()?;
        conclude(&module, solved)
    }
}

/// Builds the file with LLVM's allocations and with ours, and gives the verdicts.
fn conclude(module: &Module, solved: Vec<Solved>) -> Result<Vec<Explanation>> {
    let allocations: FxHashMap<_, _> = (solved.iter())
        .filter_map(|each| Some((each.index, each.allocation.as_ref()?)))
        .collect();
    let (theirs, ours) = rayon::join(
        || module.build(Builder::Llvm(Peer::default())),
        || module.build(Builder::Ours(&allocations)),
    );
    let (mut theirs, mut ours) = (theirs?, ours?);
    let judge = |solved: Solved| {
        let (index, mut explanation) = (solved.index, solved.explanation);
        (explanation.llvm_code, explanation.code) = (theirs.remove(&index), ours.remove(&index));
        if let (Ok(function), Some(built)) = (module.function(index), &explanation.llvm_code) {
            let locate = |at| module.provenance(index, at, built);
            explanation.pressure = peaks(function, module.target_of(index), locate);
        }
        let finding = explanation.finding();
        if matches!(finding, Finding::BelowBound { .. }) && explanation.outside.is_empty() {
            let name = explanation.function;
            let reason = "the bound is above the cost of LLVM's checked allocation";
            return Err(Error::Failure(format!("{name}: {reason}")));
        }
        explanation.verdict = finding.verdict();
        explanation.reason = explanation.describe(finding);
        Ok(explanation)
    };
    solved.into_iter().map(judge).collect()
}
