//! A file of functions, in the text format or for LLVM. All work for a whole file happens here, once.

use super::Machine;
use crate::allocate::text::Program;
use crate::allocate::{Allocation, Allocator, Function, Target};
use crate::core::session::lock;
use crate::core::{Result, files};
use crate::llvm::{Module, Peer, Refusal, Stopwatch, is_source};
use crate::registry::Kind;
use crate::runner::Subject;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

/// Whether the file's name says that it holds functions, and not a graph.
pub(crate) fn holds_functions(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "fn" | "mir") || is_source(path)
}

/// The same as a [`Kind`].
pub(crate) fn kind_of(path: &Path) -> Kind {
    if holds_functions(path) {
        Kind::Function
    } else {
        Kind::Graph
    }
}

pub(crate) enum Contents {
    Text(Vec<Program>),
    Llvm(Arc<Module>),
}

/// A file of functions, read for one machine.
pub(crate) struct FunctionFile {
    pub machine: Machine,
    pub contents: Contents,
    /// The number of instructions of each function that can be read.
    pub sizes: Vec<Option<usize>>,
    instructions: usize,
    read_seconds: f64,
    /// What each of the compiler's own allocators took, once it has run on the file.
    reference_seconds: Mutex<BTreeMap<String, f64>>,
}

impl FunctionFile {
    pub fn read(path: &Path, machine: &Machine) -> Result<Self> {
        let started = Stopwatch::start();
        let (target, registers) = (machine.target.as_deref(), machine.registers);
        let of = |module: Module| Contents::Llvm(module.with_objective(machine.objective).into());
        let priced = |program: Program| match machine.objective {
            Some(objective) => program.with_objective(objective),
            None => program,
        };
        let contents = match files::extension(path).as_str() {
            "mir" => of(Module::read(path, target, registers)?),
            _ if is_source(path) => of(Module::compile(path, &machine.flags, target, registers)?),
            _ => Contents::Text(
                Program::read(path, target, registers)?
                    .into_iter()
                    .map(priced)
                    .collect(),
            ),
        };
        Ok(Self::new(contents, machine, started))
    }

    /// Lowers every function of contents whose reading began at `started`.
    pub fn new(contents: Contents, machine: &Machine, started: Stopwatch) -> Self {
        let mut file = Self {
            machine: machine.clone(),
            contents,
            sizes: Vec::new(),
            instructions: 0,
            read_seconds: 0.0,
            reference_seconds: Mutex::default(),
        };
        let size = |index| Some(file.function(index).ok()?.instructions.len());
        file.sizes = (0..file.names().len()).map(size).collect();
        file.instructions = file.sizes.iter().flatten().sum();
        file.read_seconds = started.seconds();
        file
    }

    pub fn target(&self) -> &Target {
        match &self.contents {
            Contents::Text(programs) => programs[0].target(),
            Contents::Llvm(module) => module.target(),
        }
    }

    /// The same, with the objective and the calling convention of one function.
    pub fn target_of(&self, index: usize) -> &Target {
        match &self.contents {
            Contents::Text(_) => self.target(),
            Contents::Llvm(module) => module.target_of(index),
        }
    }

    /// What identifies a function, if its file's hash does not.
    pub fn hash(&self, index: usize) -> Option<String> {
        match &self.contents {
            Contents::Text(_) => None,
            Contents::Llvm(module) => module.hash(index),
        }
    }

    pub fn names(&self) -> Vec<&str> {
        match &self.contents {
            Contents::Text(programs) => programs.iter().map(|p| &*p.function.name).collect(),
            Contents::Llvm(module) => module.names(),
        }
    }

    pub fn function(&self, index: usize) -> Result<&Function, Refusal> {
        match &self.contents {
            Contents::Text(programs) => Ok(&programs[index].function),
            Contents::Llvm(module) => module.function(index),
        }
    }

    /// The same, where a refusal is the user's to remove.
    pub fn supported(&self, index: usize) -> Result<&Function> {
        match &self.contents {
            Contents::Text(programs) => Ok(&programs[index].function),
            Contents::Llvm(module) => {
                (module.function(index)).map_err(|why| module.error(index, why))
            }
        }
    }

    /// The code that a checked allocation gives.
    pub fn listing(&self, index: usize, allocation: &Allocation) -> Result<String> {
        match &self.contents {
            Contents::Text(programs) => Ok(programs[index].listing(allocation)),
            Contents::Llvm(module) => module.listing(index, allocation),
        }
    }

    pub fn position(&self, name: &str) -> Result<usize> {
        let names = self.names();
        let index = names.iter().position(|known| *known == name);
        index.ok_or_else(|| crate::Error::unknown("function", name, &names))
    }

    /// What a worker needs to allocate a function, with the compiler's result that the method wants.
    pub fn subject(&self, index: usize, method: Option<&dyn Allocator>) -> Result<Subject<'_>> {
        let function = self.supported(index)?;
        // So that no row depends on its turn.
        let share = function.instructions.len() as f64 / self.instructions as f64;
        let mut subject = Subject {
            function: Cow::Borrowed(function),
            target: Cow::Borrowed(self.target_of(index)),
            reference: None,
            read_seconds: share * self.read_seconds,
            reference_seconds: 0.0,
        };
        let (Some(method), Contents::Llvm(module), None) =
            (method, &self.contents, self.machine.registers)
        else {
            return Ok(subject);
        };
        if let Some(name) = method.reference() {
            let peer = Peer::named(name)?;
            // The first answer may run LLVM on the whole file. A failure is kept, and shows below.
            let run = || {
                let started = Stopwatch::start();
                let _ = peer.cost(module, index);
                started.seconds()
            };
            let whole = *lock(&self.reference_seconds)
                .entry(name.into())
                .or_insert_with(run);
            let started = Stopwatch::start();
            subject.reference = Some(peer.cost(module, index)?);
            subject.reference_seconds = share * whole + started.seconds();
        } else if method.takes_start() {
            let started = Stopwatch::start();
            subject.reference = Peer::surveyed(module, index);
            subject.reference_seconds = started.seconds();
        }
        Ok(subject)
    }
}
