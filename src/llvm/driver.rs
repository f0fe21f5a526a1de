//! Compiles like clang, with another allocator in the middle.
//!
//! Clang itself plans the work (`-###`), so every argument means what it means to clang. Only the
//! jobs that generate machine code are replaced.

use super::kept::keep;
use super::machine::Machine;
use super::module::Module;
use super::tools::{find, llc, run};
use crate::{Error, Result, files};
use anstream::eprintln;
use itertools::Itertools;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

/// A compiler like clang, whose register allocator is a function of ours.
pub struct Driver<'a> {
    /// A bundled target or a target file. By default, the one that clang compiles for.
    pub target: Option<&'a str>,
    /// How many registers of each bank to allocate.
    pub registers: Option<usize>,
    /// A folder for the unallocated MIR.
    pub keep_mir: Option<&'a Path>,
    /// Turns a module, which is also in the file at this path, into allocated MIR.
    /// All its functions have been read without a refusal.
    pub allocate: &'a dyn Fn(Module, &Path) -> Result<String>,
}

/// The values that follow each `option` of a job.
fn values<'a>(job: &'a [String], option: &'a str) -> impl Iterator<Item = &'a str> {
    let pairs = job.iter().tuple_windows();
    pairs.filter_map(move |(key, value)| (key == option).then_some(value.as_str()))
}

/// The position of the option that makes a job generate machine code.
fn action(job: &[String]) -> Option<usize> {
    let is_compiler = job.get(1).is_some_and(|mode| mode == "-cc1");
    let position = job
        .iter()
        .position(|word| word == "-emit-obj" || word == "-S");
    position.filter(|_| is_compiler)
}

fn command(job: &[String]) -> Command {
    let mut command = Command::new(&job[0]);
    command.args(&job[1..]).stdin(Stdio::inherit());
    command
}

/// The options of a job that IR does not record, as llc spells them.
fn llc_options(job: &[String]) -> Vec<String> {
    let mut options = values(job, "-mllvm").map(String::from).collect_vec();
    for (ours, theirs) in [
        ("-mrelocation-model", "-relocation-model"),
        ("-target-cpu", "-mcpu"),
        ("-target-feature", "-mattr"),
    ] {
        options.extend(values(job, ours).map(|value| format!("{theirs}={value}")));
    }
    for name in ["function-sections", "data-sections", "emulated-tls"] {
        options.extend(
            job.contains(&format!("-f{name}"))
                .then(|| format!("-{name}")),
        );
    }
    options
}

impl Driver<'_> {
    /// Does what clang does with these arguments.
    pub fn run(&self, arguments: &[OsString]) -> Result<()> {
        let triple = self.target.map(Machine::load).transpose()?;
        let triple = triple.map(|machine| format!("--target={}", machine.facts.triple));
        let folder = files::temporary_folder()?;
        let mut clang = find("clang")?;
        clang.args(&triple).args(arguments);
        let plan = (find("clang")?.arg("-###").args(clang.get_args()))
            .env("TMPDIR", folder.path())
            .output()
            .map_err(|error| Error::Failure(format!("cannot run clang: {error}")))?;
        let text = String::from_utf8(plan.stderr)
            .map_err(|_| Error::Input("clang's arguments must be UTF-8".into()))?;
        let jobs = text.lines().filter(|line| line.starts_with(" \""));
        let jobs: Option<Vec<Vec<String>>> = jobs.map(shlex::split).collect();
        let jobs = jobs.ok_or(Error::Input("an argument has a line break".into()))?;
        if (jobs.iter().flatten()).any(|word| word.starts_with("-flto=")) {
            let reason = "regopt cannot handle -flto, which leaves allocation to the linker";
            return Err(Error::Input(reason.into()));
        }
        let messages = text
            .lines()
            .filter(|line| line.starts_with("clang") && line.contains(": "));
        if !plan.status.success() || messages.clone().any(|line| line.contains(": error: ")) {
            messages.for_each(|line| eprintln!("{line}"));
            return Err(Error::Failure("clang refused its arguments".into()));
        } else if jobs.iter().all(|job| action(job).is_none()) {
            return run(clang.stdin(Stdio::inherit()).stdout(Stdio::inherit())).map(drop);
        }
        messages.for_each(|line| eprintln!("{line}"));
        jobs.into_iter().try_for_each(|job| match action(&job) {
            Some(action) => self.compile(job, action, folder.path()),
            None => run(command(&job).stdout(Stdio::inherit())).map(drop),
        })
    }

    fn compile(&self, mut job: Vec<String>, action: usize, folder: &Path) -> Result<()> {
        let triple = values(&job, "-triple").next().unwrap_or_default();
        let machine = Machine::for_triple(triple, self.target)?;
        let source = values(&job, "-main-file-name")
            .next()
            .unwrap_or("-")
            .to_owned();
        let kind = if job[action] == "-S" { "asm" } else { "obj" };
        job[action] = "-emit-llvm".into();
        let output = job.iter().rposition(|word| word == "-o");
        let output = output.and_then(|at| job.get_mut(at + 1));
        let output = output.map_or("-".into(), |path| std::mem::replace(path, "-".into()));
        let ir = run(&mut command(&job))?;

        let mut options = llc_options(&job);
        // A shrink-wrapped stack probe destroys a register that may be live.
        if String::from_utf8_lossy(&ir).contains("\"probe-stack\"") {
            options.push("-enable-shrink-wrap=false".into());
        }
        let with = |more: &[String]| [&options, more].concat();
        let stop = format!("-stop-after={}", machine.facts.stop_after);
        let mir = if machine.facts.triple.starts_with("riscv") {
            // MIR does not record that this pass gives locals a shared base register, so it is skipped.
            let early = llc(
                &machine,
                &with(&["-stop-before=localstackalloc".into()]),
                &ir,
            )?;
            let resume = ["-x=mir".into(), "-start-after=localstackalloc".into(), stop];
            llc(&machine, &with(&resume), &early)?
        } else {
            llc(&machine, &with(&[stop]), &ir)?
        };
        let stem = Path::new(&source)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        if let Some(kept) = self.keep_mir {
            // An object that is only linked has another name each time.
            let object = Some(&output).filter(|output| !Path::new(output).starts_with(folder));
            let origin = (
                std::env::current_dir().ok(),
                job.last(),
                object,
                &machine.facts.triple,
            );
            keep(kept, &stem, &format!("{origin:?}"), &mir)?;
        }
        let path = folder.join(format!("{stem}.mir"));
        files::write(&path, &mir)?;
        let text = String::from_utf8_lossy(&mir);
        let module = Module::parse(&source, &text, self.target, self.registers)?;
        module.require_all()?;
        let allocated = (self.allocate)(module, &path)?;

        let finish = [
            "-x=mir".into(),
            "-verify-machineinstrs".into(),
            format!("-start-after={}", machine.facts.start_after),
            format!("-filetype={kind}"),
        ];
        let code = llc(&machine, &with(&finish), allocated.as_bytes())?;
        let path = if output == "-" {
            "/dev/stdout"
        } else {
            &output
        };
        files::write(Path::new(path), code)
    }
}
