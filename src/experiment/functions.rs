//! Files of functions, in the text format or in MIR, and the choice among their functions.

use super::supervisor::Supervisor;
use super::worker::{Job, Reply};
use crate::allocate::text::Program;
use crate::allocate::{Allocation, Function, Solution, Target, check};
use crate::llvm::{Module, Refusal};
use crate::{Error, Result, files};
use anstream::eprint;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// What replaces the machine that a file of functions names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[command(next_help_heading = "Functions")]
pub(crate) struct Machine {
    /// A bundled target, or a target's TOML file [default: the one that the file names]
    #[arg(long, value_name = "T")]
    pub target: Option<String>,
    /// Allocate only the first K registers of each bank
    #[arg(long, value_name = "K")]
    pub registers: Option<usize>,
}

/// Which functions to allocate, and for what machine.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[command(next_help_heading = "Functions")]
pub(crate) struct Selection {
    #[command(flatten)]
    pub machine: Machine,
    /// Only the function with this name; repeat it for several
    #[arg(long = "function", value_name = "NAME")]
    pub functions: Vec<String>,
    /// Only functions with at least N instructions
    #[arg(long, value_name = "N")]
    pub min_size: Option<usize>,
    /// Only functions with at most N instructions
    #[arg(long, value_name = "N")]
    pub max_size: Option<usize>,
    /// Have the method explain its steps
    #[arg(long)]
    pub trace: bool,
}

impl Machine {
    /// Refuses a target that no file could use.
    pub fn check(&self) -> Result<()> {
        Target::load_with(self.target.as_deref().unwrap_or("plain"), self.registers).map(drop)
    }

    /// The lines that start a solution file.
    pub fn solution_header(&self) -> String {
        Solution::header(self.target.as_deref(), self.registers)
    }
}

impl Selection {
    /// Whether a function is wanted. One that cannot be read has no size, and gets its row.
    pub fn admits(&self, name: &str, size: Option<usize>) -> bool {
        let sizes = self.min_size.unwrap_or(0)..=self.max_size.unwrap_or(usize::MAX);
        (self.functions.is_empty() || self.functions.iter().any(|wanted| wanted == name))
            && size.is_none_or(|size| sizes.contains(&size))
    }
}

/// Whether the file's name says that it holds functions, and not a graph.
pub(crate) fn holds_functions(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "fn" | "mir")
}

pub(crate) enum Contents {
    Text(Vec<Program>),
    Mir(Box<Module>),
}

/// A file of functions, read for one machine.
pub(crate) struct FunctionFile {
    pub path: PathBuf,
    pub machine: Machine,
    pub contents: Contents,
}

impl FunctionFile {
    pub fn read(path: &Path, machine: &Machine) -> Result<Self> {
        let (target, registers) = (machine.target.as_deref(), machine.registers);
        let contents = match files::extension(path).as_str() {
            "mir" => Contents::Mir(Module::read(path, target, registers)?.into()),
            _ => Contents::Text(Program::read(path, target, registers)?),
        };
        Ok(Self {
            path: path.to_owned(),
            machine: machine.clone(),
            contents,
        })
    }

    pub fn target(&self) -> &Target {
        match &self.contents {
            Contents::Text(programs) => programs[0].target(),
            Contents::Mir(module) => module.target(),
        }
    }

    pub fn names(&self) -> Vec<&str> {
        match &self.contents {
            Contents::Text(programs) => programs.iter().map(|p| &*p.function.name).collect(),
            Contents::Mir(module) => module.names(),
        }
    }

    pub fn function(&self, index: usize) -> Result<&Function, Refusal> {
        match &self.contents {
            Contents::Text(programs) => Ok(&programs[index].function),
            Contents::Mir(module) => module.function(index),
        }
    }

    /// The same, where a refusal is the user's to remove.
    pub fn supported(&self, index: usize) -> Result<&Function> {
        match &self.contents {
            Contents::Text(programs) => Ok(&programs[index].function),
            Contents::Mir(module) => {
                (module.function(index)).map_err(|why| module.error(index, why))
            }
        }
    }

    /// The number of instructions of each function that can be read.
    pub fn sizes(&self) -> Vec<Option<usize>> {
        let size = |index| Some(self.function(index).ok()?.instructions.len());
        (0..self.names().len()).map(size).collect()
    }

    /// Runs a job for one of this file's functions, and reads the worker's allocation back.
    ///
    /// What the worker prints goes to standard error. The worker keeps the file, so a file that is
    /// written again needs a new supervisor.
    pub fn allocate(
        &self,
        supervisor: &mut Supervisor,
        job: &Job,
    ) -> Result<(Reply, Option<Allocation>)> {
        let (reply, output) = supervisor.run(job)?;
        eprint!("{output}");
        let (Some(text), Some(index)) = (&reply.solution, job.function) else {
            return Ok((reply, None));
        };
        let (function, target) = (self.supported(index)?, self.target());
        let allocation = Solution::parse(&job.instance, text)?.allocation(0, function, target)?;
        // The worker read the file by itself, and it may have changed in between.
        let illegal = |why| Error::Failure(format!("{}: illegal: {why}", job.instance));
        check(function, target, &allocation).map_err(illegal)?;
        Ok((reply, Some(allocation)))
    }
}
