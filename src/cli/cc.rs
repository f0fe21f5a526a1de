use crate::experiment::executor::{Executor, Request};
use crate::experiment::functions::{Contents, FunctionFile};
use crate::experiment::{Instance, Machine, Overrides, Selection};
use crate::llvm::{Driver, Module, Peer};
use crate::{Error, Limits, Registry, Result, WorkerProgram};
use anstream::eprint;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Compile and link like clang, with one of our allocators in the middle
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt cc -- -O2 hello.c -o hello
  make CC=\"regopt cc --method linear-scan --keep-mir $PWD/mir --\"")]
pub struct Cc {
    /// NAME[:key=value]...; `regopt list` shows them
    #[arg(long, short, default_value = "chaitin-briggs")]
    method: String,
    /// Wall time for each function
    #[arg(long, value_name = "SECONDS", default_value_t = 10.0)]
    time_limit: f64,
    /// Memory for each function, such as 500MiB or 2GiB [default: 4GiB]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<String>,
    /// Keep the unallocated MIR in this folder, as instances
    #[arg(long, value_name = "DIR")]
    keep_mir: Option<PathBuf>,
    /// Clang's arguments
    #[arg(last = true, required = true, value_name = "CLANG_ARGUMENTS")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    machine: Machine,
}

impl Cc {
    /// Allocates in a worker, which holds the method to its limits.
    fn allocate(
        &self,
        registry: &Registry,
        module: Module,
        path: &Path,
        limits: Limits,
    ) -> Result<String> {
        let file = FunctionFile::new(Contents::Mir(module.into()), &self.machine, Instant::now());
        let worker = WorkerProgram::current();
        let (mut executor, mut allocations) = (Executor::new(registry, &worker), Vec::new());
        for instance in &Instance::alone(path).functions(&file, &Selection::default()) {
            let request = Request {
                instance,
                method: &self.method,
                base: Path::new(""),
                trace: false,
                limits,
            };
            let outcome = executor.allocate(request, &file)?;
            eprint!("{}", outcome.output);
            let (record, allocation) = (outcome.run.record, outcome.allocation);
            let (status, message) = (record.status, record.message);
            let reason = format!("{} has no allocation: {status} {message}", instance.name);
            allocations.push(allocation.ok_or_else(|| Error::Failure(reason.trim_end().into()))?);
        }
        let Contents::Mir(module) = file.contents else {
            unreachable!("the contents are the module");
        };
        module.write(&allocations)
    }

    pub fn run(self, registry: &Registry) -> Result<()> {
        let reference = registry.allocator(&self.method)?.allocator.reference();
        let peer = reference.map(Peer::named).transpose()?;
        if let (Some(peer), Some(_)) = (peer, self.machine.registers) {
            return Err(Error::Input(format!("{peer} cannot obey --registers")));
        }
        let limits = Overrides {
            time_limit: Some(self.time_limit),
            memory_limit: self.memory_limit.clone(),
            ..Overrides::default()
        };
        // `make -j` supplies the parallelism.
        let limits = limits.resolve(1)?;
        let driver = Driver {
            target: self.machine.target.as_deref(),
            registers: self.machine.registers,
            keep_mir: self.keep_mir.as_deref(),
            allocate: &|module, path| match peer {
                Some(peer) => peer.write(&module),
                None => self.allocate(registry, module, path, limits),
            },
        };
        driver.run(&self.arguments)
    }
}
