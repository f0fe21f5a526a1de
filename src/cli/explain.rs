use super::io::print;
use crate::allocate::Objective;
use crate::core::process::cores;
use crate::experiment::{Machine, Overrides};
use crate::explain::Inquiry;
use crate::{Registry, Result};
use itertools::Itertools;
use std::path::PathBuf;

/// Say whether LLVM's spills and moves are avoidable, and show a better allocation
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt explain instances/kernels/c/bits.c
  regopt explain instances/kernels/c/bits.c --json --target aarch64 -- -O3

Costs are for 100 calls, as [frequencies] are, or for size in bytes. Between the two assemblies,
~ marks other registers or labels, | another instruction, and < or > one that only that side has.")]
pub struct Explain {
    /// A C, C++ or IR file
    file: PathBuf,
    /// Only the function with this name, mangled or not; repeat it for several
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// Print one JSON object for each function, one a line
    #[arg(long)]
    json: bool,
    /// A bundled target, or a target's TOML file [default: the one that clang compiles for]
    #[arg(long, value_name = "T")]
    target: Option<String>,
    /// What to minimize: speed or size [default: size under -Os and -Oz, else speed]
    #[arg(long, value_name = "WHAT")]
    objective: Option<Objective>,
    /// Wall time for each function
    #[arg(long, value_name = "SECONDS", default_value_t = 10.0)]
    time_limit: f64,
    /// Memory for each function, such as 500MiB or 2GiB [default: 4GiB]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<String>,
    /// Clang's flags, after -O2
    #[arg(last = true, value_name = "CLANG_ARGUMENTS")]
    flags: Vec<String>,
}

impl Explain {
    pub fn run(self, registry: &Registry) -> Result<()> {
        let limits = Overrides {
            time_limit: Some(self.time_limit),
            memory_limit: self.memory_limit,
            ..Overrides::default()
        };
        let inquiry = Inquiry {
            registry,
            path: &self.file,
            machine: Machine {
                target: self.target,
                registers: None,
                objective: self.objective,
                flags: self.flags,
            },
            functions: &self.functions,
            limits: limits.resolve(cores())?,
        };
        let explanations = inquiry.run()?;
        let json = |each| serde_json::to_string(each).expect("plain data") + "\n";
        print(match self.json {
            true => explanations.iter().map(json).collect(),
            false => explanations.iter().join("\n"),
        })
    }
}
