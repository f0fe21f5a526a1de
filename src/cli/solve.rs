use super::io::{expect_output, print, protect};
use crate::allocate::{Allocation, Solution};
use crate::experiment::executor::{Executor, Outcome};
use crate::experiment::functions::{Contents, FunctionFile, kind_of};
use crate::experiment::sitting::{Outcomes, Sitting};
use crate::experiment::{Overrides, Selection};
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
fn write_allocations(
    path: &Path,
    file: &FunctionFile,
    found: Vec<(usize, Allocation)>,
) -> Result<()> {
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
        outcome.check()
    }

    fn write(&self, file: Option<&FunctionFile>, outcomes: &mut Outcomes) -> Result<()> {
        let Some(path) = &self.out else {
            return Ok(());
        };
        let Some(file) = file else {
            let solution = outcomes
                .iter()
                .find_map(|pair| pair.1.run.solution.as_ref());
            return solution
                .map_or_else(|| nothing_to_write(path), |text| files::write(path, text));
        };
        let found = (outcomes.iter_mut())
            .filter_map(|(index, outcome)| Some((*index, outcome.allocation.take()?)));
        write_allocations(path, file, found.collect())
    }

    pub fn run(self, registry: &Registry) -> Result<()> {
        protect(&self.file, self.out.as_deref())?;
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
        let (method, certificate) = (&self.method, self.certificate.as_deref());
        let (limits, selection) = (&self.limits, &self.selection);
        let sitting = Sitting::open(registry, &self.file, method, limits, selection, certificate)?;
        let (file, worker) = (sitting.file.as_ref(), WorkerProgram::current());
        // A whole row has the measure of the final code, which takes all allocations.
        let waits = self.json && file.is_some_and(|f| matches!(f.contents, Contents::Llvm(_)));
        let mut outcomes =
            sitting.run(&mut Executor::new(registry, &worker), |index, outcome| {
                if !waits {
                    self.show(outcome)?;
                }
                match file
                    .zip(outcome.allocation.as_ref())
                    .filter(|_| self.listing)
                {
                    Some((file, allocation)) => print(file.listing(index, allocation)? + "\n"),
                    None => Ok(()),
                }
            })?;
        if waits {
            sitting.measure(&mut outcomes);
            outcomes.iter().try_for_each(|pair| self.show(&pair.1))?;
        }
        self.write(file, &mut outcomes)?;
        sitting.certify(&mut outcomes)
    }
}
