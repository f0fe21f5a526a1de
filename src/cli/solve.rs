use super::io::{expect_output, print, protect};
use crate::allocate::{Allocation, Solution};
use crate::core::process::cores;
use crate::experiment::building::measure_outcomes;
use crate::experiment::executor::{Executor, Outcome, Request, write_certificates};
use crate::experiment::functions::{Contents, FunctionFile, kind_of};
use crate::experiment::instances::check_found;
use crate::experiment::{Instance, Overrides, Selection};
use crate::registry::Kind;
use crate::results::{Finished, Record};
use crate::{CutLog, Error, Registry, Result, Status, WorkerProgram, files};
use anstream::{eprint, eprintln};
use std::path::{Path, PathBuf};

/// Solve one graph or the functions of one file, and check the answers
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt solve instances/generated/challenge-1 -o best.sol
  regopt solve instances/generated/challenge-1 --method grund-hack:cuts=none --json
  regopt solve instances/functions/loops.fn -o loops.sol
  regopt solve instances/functions/koseki.fn --method chaitin-briggs --trace --listing
  regopt solve instances/kernels/c/bits.c --method priority --target aarch64 -- -O3")]
pub struct Solve {
    /// A graph in the challenge's format, or functions: a .fn, .mir, C, C++ or IR file
    file: PathBuf,
    /// NAME[:key=value]...; `regopt list` shows them
    #[arg(long, short, default_value = "optimal")]
    method: String,
    #[command(flatten)]
    limits: Overrides,
    /// Write the solution to this file; a .mir name gets allocated MIR
    #[arg(long, short)]
    out: Option<PathBuf>,
    /// Write a certificate of the bound to this file, for `regopt verify`
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    /// Print one JSON object a line, with the fields of runs.csv
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
    /// Print the allocated code of each function
    #[arg(long, conflicts_with = "json")]
    listing: bool,
}

#[derive(serde::Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    record: &'a Record,
    cut_log: &'a CutLog,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    trace: &'a [String],
}

fn describe(record: &Record) -> String {
    let mut text = format!("{}: {}", record.instance, record.status);
    text.extend(record.cost.map(|cost| match record.overhead() {
        Some(overhead) => format!(", cost {overhead}"),
        None => format!(", cost {cost}"),
    }));
    text.extend(record.bound.map(|bound| format!(", bound {bound}")));
    text.extend(
        record
            .model_bound
            .map(|bound| format!(", model bound {bound}")),
    );
    text += &format!(", {:.3} s with {}", record.seconds, record.method);
    if !record.message.is_empty() {
        text += &format!(" ({})", record.message);
    }
    text + "\n"
}

fn nothing_to_write(path: &Path) -> Result<()> {
    eprintln!(
        "regopt: there is no solution to write to {}",
        path.display()
    );
    Ok(())
}

/// Writes the allocations, each with its function's position in the file.
fn write(path: &Path, file: &FunctionFile, found: Vec<(usize, Allocation)>) -> Result<()> {
    if let (Contents::Llvm(module), "mir") = (&file.contents, &*files::extension(path)) {
        let names = file.names();
        let is_missing = |&index: &usize| found.get(index).is_none_or(|each| each.0 != index);
        if let Some(index) = (0..names.len()).find(is_missing) {
            let reason = format!(
                "MIR needs every function, and {} has no allocation",
                names[index]
            );
            return Err(Error::writing(path, reason));
        }
        let allocations: Vec<_> = found.into_iter().map(|each| each.1).collect();
        return files::write(path, module.write(&allocations)?);
    } else if found.is_empty() {
        return nothing_to_write(path);
    }
    let mut text = file.machine.solution_header();
    for (index, allocation) in found {
        text += &Solution::section(file.supported(index)?, file.target(), &allocation);
    }
    files::write(path, text)
}

impl Solve {
    /// Prints a run, and fails if it did.
    fn show(&self, outcome: &Outcome) -> Result<()> {
        eprint!("{}", outcome.output);
        let Finished {
            record,
            cut_log,
            trace,
            ..
        } = &outcome.run;
        if let Some(bad_input @ Error::Input(_)) = &outcome.error {
            return Err(bad_input.clone());
        } else if self.json {
            let json = serde_json::to_string(&Json {
                record,
                cut_log,
                trace,
            });
            print(json.expect("plain data") + "\n")?;
        } else if record.status != Status::Error {
            (trace.iter()).try_for_each(|line| print(format!("{line}\n")))?;
            print(describe(record))?;
        }
        match record.status {
            Status::Error => Err(Error::Failure(format!(
                "{}: {}",
                record.instance, record.message
            ))),
            _ => Ok(()),
        }
    }

    fn graph(&self, executor: &mut Executor, request: Request) -> Result<()> {
        check_found(std::slice::from_ref(request.instance), &[], &self.selection)?;
        let outcome = executor.color(request)?;
        self.show(&outcome)?;
        match (&self.out, &outcome.run.solution) {
            (Some(path), Some(solution)) => files::write(path, solution),
            (Some(path), None) => nothing_to_write(path),
            _ => Ok(()),
        }?;
        write_certificates(
            self.certificate.as_deref(),
            outcome.run.certificate.unwrap_or_default(),
        )
    }

    fn functions(
        &self,
        registry: &Registry,
        executor: &mut Executor,
        whole: Request,
    ) -> Result<()> {
        let file = FunctionFile::read(&self.file, &self.selection.machine)?;
        let instances = whole.instance.functions(&file, &self.selection);
        check_found(&instances, &file.names(), &self.selection)?;
        // A whole row has the measure of the final code, which takes all allocations.
        let waits = self.json && matches!(file.contents, Contents::Llvm(_));
        let mut outcomes = Vec::new();
        for instance in &instances {
            let outcome = executor.allocate(Request { instance, ..whole }, &file)?;
            let index = instance.function.expect("it is a function");
            if !waits {
                self.show(&outcome)?;
            }
            if let (true, Some(allocation)) = (self.listing, &outcome.allocation) {
                print(file.listing(index, allocation)? + "\n")?;
            }
            let has_failed = outcome.run.record.status == Status::Error;
            outcomes.push((index, outcome));
            if has_failed {
                break;
            }
        }
        if waits {
            measure_outcomes(registry, whole.method, &file, &mut outcomes);
            outcomes.iter().try_for_each(|pair| self.show(&pair.1))?;
        }
        let (mut found, mut certificates) = (Vec::new(), Vec::new());
        for (index, outcome) in outcomes {
            certificates.extend(outcome.run.certificate.unwrap_or_default());
            found.extend(outcome.allocation.map(|allocation| (index, allocation)));
        }
        (self.out.as_deref()).map_or(Ok(()), |path| write(path, &file, found))?;
        write_certificates(self.certificate.as_deref(), certificates)
    }

    pub fn run(self, registry: &Registry) -> Result<()> {
        protect(&self.file, self.out.as_deref())?;
        protect(&self.file, self.certificate.as_deref())?;
        if self.out.is_some() && self.out == self.certificate {
            return Err(Error::Input(
                "the solution and the certificate need a file each".into(),
            ));
        }
        let written = "a solution, or allocated MIR; `regopt cc` writes assembly and objects";
        expect_output(self.out.as_deref(), written, &["sol", "mir"])?;
        if self.listing && kind_of(&self.file) == Kind::Graph {
            return Err(Error::Input("--listing is for files of functions".into()));
        }
        let is_mir = |path: &Path| files::extension(path) == "mir";
        if self.out.as_deref().is_some_and(is_mir) && !is_mir(&self.file) {
            return Err(Error::Input("only a .mir file gives allocated MIR".into()));
        }
        let (base, kind, worker) = (Path::new(""), kind_of(&self.file), WorkerProgram::current());
        let request = Request {
            instance: &Instance::alone(&self.file).on(&self.selection.machine.cells(None)?),
            method: &registry
                .read(&self.method.parse()?, base, kind)?
                .spelling
                .to_string(),
            base,
            trace: self.selection.trace,
            certify: self.certificate.is_some(),
            limits: self.limits.resolve(cores())?,
        };
        let mut executor = Executor::new(registry, &worker);
        match kind {
            Kind::Graph => self.graph(&mut executor, request),
            Kind::Function => self.functions(registry, &mut executor, request),
        }
    }
}
