use crate::allocate::{Objective, Target};
use crate::core::process::cores;
use crate::experiment::compilation::Compilation;
use crate::experiment::{Machine, Overrides};
use crate::llvm::{Driver, Peer, Regalloc};
use crate::{Error, Registry, Result};
use anstream::{eprint, eprintln};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Compile and link as clang, with one of our allocators in it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt cc -- -O2 hello.c -o hello
  make CC=\"regopt cc --method linear-scan --keep-mir $PWD/mir --\"")]
pub struct Cc {
    /// NAME[:key=value]...; `regopt list` shows them
    #[arg(long, short, default_value = "chaitin-briggs")]
    method: String,
    /// A bundled target, or a target's TOML file [default: the one that clang compiles for]
    #[arg(long, value_name = "T")]
    target: Option<String>,
    /// Allocate only the first K registers of each bank
    #[arg(long, value_name = "K")]
    registers: Option<usize>,
    /// What to minimize: speed or size [default: size under -Os and -Oz, else speed]
    #[arg(long, value_name = "WHAT")]
    objective: Option<Objective>,
    /// Wall time for each function
    #[arg(long, value_name = "SECONDS", default_value_t = 10.0)]
    time_limit: f64,
    /// Memory for each function, such as 500MiB or 2GiB [default: 4GiB]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<String>,
    /// Functions at a time [default: the cores; 1 under `make -j`]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Keep the unallocated functions in this folder, as instances
    #[arg(long, value_name = "DIR")]
    keep_mir: Option<PathBuf>,
    /// Make it an error that a function would be left to LLVM; with `optimal`, apply every allocation
    #[arg(long)]
    strict: bool,
    /// Name each function that is left to LLVM, and count the others
    #[arg(long, short)]
    verbose: bool,
    /// Clang's arguments
    #[arg(last = true, required = true, value_name = "CLANG_ARGUMENTS")]
    arguments: Vec<OsString>,
}

/// The cores, unless `make -j` is using them already.
fn default_jobs() -> usize {
    let flags = std::env::var("MAKEFLAGS").unwrap_or_default();
    let is_parallel = flags.split(' ').any(|flag| flag.starts_with("-j"));
    if is_parallel { 1 } else { cores() }
}

impl Cc {
    pub fn run(self, registry: &Registry) -> Result<()> {
        let allocator = registry.allocator(&self.method)?.allocator;
        let peer = allocator.reference().map(Peer::named).transpose()?;
        if let (Some(peer), Some(_)) = (peer, self.registers) {
            return Err(Error::Input(format!("{peer} cannot obey --registers")));
        }
        let limits = Overrides {
            time_limit: Some(self.time_limit),
            memory_limit: self.memory_limit,
            ..Overrides::default()
        };
        let compilation = Compilation {
            registry,
            method: &self.method,
            machine: Machine {
                target: self.target.clone(),
                registers: self.registers,
                objective: self.objective,
                flags: Vec::new(),
            },
            limits: limits.resolve(1)?,
            jobs: self.jobs.map_or_else(default_jobs, usize::from),
        };
        compilation.machine.check()?;
        let allocate = |module: &_| compilation.allocate(module);
        // LLVM's allocator obeys neither `--registers` nor a target file.
        let is_bundled =
            |name: &str| Target::bundled().any(|known| known.eq_ignore_ascii_case(name));
        let is_comparable =
            self.registers.is_none() && self.target.as_deref().is_none_or(is_bundled);
        let is_optimal = self
            .method
            .split(':')
            .next()
            .is_some_and(|name| name.trim().eq_ignore_ascii_case("optimal"));
        let ours = match is_optimal && is_comparable && !self.strict {
            true => Regalloc::Better(&allocate),
            false => Regalloc::Ours(&allocate),
        };
        let driver = Driver {
            target: self.target.as_deref(),
            registers: self.registers,
            objective: self.objective,
            keep_mir: self.keep_mir.as_deref(),
            strict: self.strict,
            with_results: allocator.takes_start() && self.registers.is_none(),
            regalloc: peer.map_or(ours, Regalloc::Llvm),
        };
        let outcome = driver.run(&self.arguments)?;
        if !outcome.status.success() {
            // Clang has said why.
            std::process::exit(outcome.exit_status().into());
        } else if self.verbose && !outcome.is_deferred {
            eprint!("{}", outcome.details());
        } else if let Some(warning) = outcome.warning() {
            eprintln!("regopt: {warning}");
        }
        Ok(())
    }
}
