//! The functions of one translation unit, wherever its survey has come from.

use super::edit::Edit;
use super::facts::{Identity, Refusal};
use super::lower::Lowered;
use super::machine::Machine;
use super::mir::Mir;
use super::registers::RegisterFile;
use super::source::{Source, is_source};
use super::survey::Survey;
use super::tools::Llvm;
use super::{kept, released, write};
use crate::allocate::{Allocation, Function, Objective, Target, check};
use crate::{Error, Result, files};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

/// What LLVM can be run on again.
pub(super) enum Input {
    Mir(Mir),
    Source(Source),
    /// Nothing: a compiler is at work on it.
    Compiling,
}

/// The functions of a `.mir`, C, C++ or IR file. Each is lowered when it is first asked for.
pub struct Module {
    file: String,
    pub(super) input: Input,
    pub(super) survey: Survey,
    /// The surveys that have the results of LLVM's allocators, by their names.
    pub(super) peers: Mutex<FxHashMap<&'static str, Result<Arc<Survey>>>>,
    machine: Machine,
    /// By default each function has its own.
    objective: Option<Objective>,
    registers: RegisterFile,
    names: Vec<String>,
    functions: Vec<OnceLock<Result<Read, Refusal>>>,
}

struct Read {
    function: Function,
    /// If the function's objective or convention is not the target's usual one.
    own_target: Option<Target>,
}

/// A name that a solution file can hold. IR allows any, or none.
fn plain_name(position: usize, name: &str) -> String {
    let name = name.trim_start_matches('\u{1}').trim();
    match name.replace(|c: char| c.is_control() || c == '#', "_") {
        none if none.is_empty() => format!("unnamed.{position}"),
        name => name,
    }
}

impl Module {
    /// Reads a `.mir` file, or compiles a C, C++ or IR file with `-O2`. `target` is a bundled target
    /// or a target file, and by default the one that the file's triple names. `registers` keeps that
    /// many of each bank.
    pub fn read(
        path: impl AsRef<Path>,
        target: Option<&str>,
        registers: Option<usize>,
    ) -> Result<Self> {
        let path = path.as_ref();
        if is_source(path) {
            return Self::compile(path, &[], target, registers);
        }
        let text = files::read_text(path)?;
        Self::parse(&path.display().to_string(), &text, target, registers)
    }

    /// Like [`Module::read`] for a C, C++ or IR file, with further flags for clang.
    pub fn compile(
        path: impl AsRef<Path>,
        flags: &[String],
        target: Option<&str>,
        registers: Option<usize>,
    ) -> Result<Self> {
        let named = target.map(Machine::load).transpose()?;
        let source = Source::new(path.as_ref(), flags, named.as_ref())?;
        let (file, survey) = (path.as_ref().display().to_string(), source.survey(&[])?);
        Self::for_target(file, Input::Source(source), survey, target, registers)
    }

    /// Like [`Module::read`], from the text of a `.mir` file. `file` names it in messages.
    pub fn parse(
        file: &str,
        text: &str,
        target: Option<&str>,
        registers: Option<usize>,
    ) -> Result<Self> {
        let unix = (text.contains('\r')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"));
        let (text, survey) = kept::split(unix.as_deref().unwrap_or(text));
        let named = target.map(Machine::load).transpose()?;
        let mir = Mir::new(file, text, named.map(|machine| machine.section.triple));
        let survey = survey.map_or_else(|| mir.survey(None), Ok)?;
        Self::for_target(file.into(), Input::Mir(mir), survey, target, registers)
    }

    fn for_target(
        file: String,
        input: Input,
        survey: Survey,
        target: Option<&str>,
        registers: Option<usize>,
    ) -> Result<Self> {
        let triple = &survey.unit.triple;
        let unknown = || Error::Input(format!("no bundled target is for {triple}"));
        let machine = Machine::for_triple(triple, target, registers)
            .and_then(|found| found.ok_or_else(unknown))
            .map_err(|error| Error::reading(Path::new(&file), error))?;
        Self::new(file, input, survey, machine)
    }

    pub(super) fn new(
        file: String,
        input: Input,
        mut survey: Survey,
        machine: Machine,
    ) -> Result<Self> {
        let entries = survey.entries.iter().enumerate();
        Ok(Self {
            names: (entries.map(|(at, entry)| plain_name(at, &entry.identity.name))).collect(),
            functions: survey.entries.iter().map(|_| OnceLock::new()).collect(),
            registers: RegisterFile::new(&machine, std::mem::take(&mut survey.architecture))?,
            peers: Mutex::default(),
            objective: None,
            file,
            input,
            survey,
            machine,
        })
    }

    /// The same with one objective for all functions. With `None`, those that are compiled with
    /// `-Os` or `-Oz` have size, and the others speed.
    pub fn with_objective(mut self, objective: Option<Objective>) -> Self {
        self.objective = objective;
        self.machine.target = (self.machine.target).for_objective(objective.unwrap_or_default());
        self.functions.fill_with(OnceLock::new);
        self
    }

    /// The file's name in messages.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The machine.
    pub fn target(&self) -> &Target {
        &self.machine.target
    }

    /// The functions' names, in the file's order.
    pub fn names(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }

    /// The function at this position of [`Module::names`]. It has passed [`Function::validate`].
    pub fn function(&self, index: usize) -> Result<&Function, Refusal> {
        self.cached(index).map(|read| &read.function)
    }

    /// The machine for one function. It differs from [`Module::target`] if the function has its own
    /// objective, or another calling convention, such as `preserve_most`.
    pub fn target_of(&self, index: usize) -> &Target {
        let own = self.cached(index).ok().and_then(|r| r.own_target.as_ref());
        own.unwrap_or(self.target())
    }

    fn cached(&self, index: usize) -> Result<&Read, Refusal> {
        let read = |lowered: Lowered| Read {
            function: lowered.function,
            own_target: match lowered.target {
                Cow::Owned(target) => Some(target),
                Cow::Borrowed(_) => None,
            },
        };
        let cached = self.functions[index].get_or_init(|| self.lowered(index, read));
        cached.as_ref().map_err(Refusal::clone)
    }

    /// For a function that clang has compiled, a hash of what it has become. That of its file would
    /// miss the headers, the flags and the compiler.
    pub(crate) fn hash(&self, index: usize) -> Option<String> {
        matches!(self.input, Input::Source(_)).then(|| self.survey.entries[index].hash())
    }

    /// A refusal as an error that names the file and the function.
    pub(crate) fn error(&self, index: usize, refusal: Refusal) -> Error {
        Error::Input(format!("{}: {}: {refusal}", self.file, self.names[index]))
    }

    /// Lends `work` a function with its way back to LLVM's.
    pub(super) fn lowered<T>(
        &self,
        index: usize,
        work: impl FnOnce(Lowered) -> T,
    ) -> Result<T, Refusal> {
        let damaged = || Refusal::new("a damaged survey");
        let mut facts = self.survey.entries[index].facts().ok_or_else(damaged)?;
        let is_released = Llvm(self.survey.unit.llvm) == Llvm::RELEASED;
        if is_released {
            released::narrow(&mut facts, &self.survey.unit.triple);
        }
        let own = facts.optimizes_size.then_some(Objective::Size);
        let objective = self.objective.or(own).unwrap_or_default();
        let name = &self.names[index];
        let mut lowered = Lowered::new(&self.machine, &self.registers, &facts, name, objective)?;
        // Stored solutions state their costs under flat prices.
        if !is_released || objective == Objective::Size {
            lowered.add_prices();
        }
        lowered.widen_moves();
        debug_assert_eq!(lowered.function.validate(), Ok(()));
        Ok(work(lowered))
    }

    /// Whether LLVM's function is the one at this position.
    pub(super) fn has(&self, index: usize, identity: &Identity) -> bool {
        (self.survey.entries.get(index)).is_some_and(|entry| entry.identity == *identity)
    }

    /// The edits for an allocation, which is checked here. An illegal one is an error.
    pub(super) fn edits(
        &self,
        index: usize,
        allocation: &Allocation,
    ) -> Result<Result<Vec<Edit>, Refusal>> {
        let written = self.lowered(index, |lowered| {
            let illegal = |why| Error::Failure(format!("{}: {why}", self.names[index]));
            check(&lowered.function, &lowered.target, allocation).map_err(illegal)?;
            Ok(write::edits(&lowered, allocation))
        });
        written.unwrap_or_else(|refusal| Ok(Err(refusal)))
    }

    /// A `.mir` file with each function allocated, ready for `llc` to finish. The allocations are in
    /// the order of [`Module::names`], and are checked here. This needs LLVM.
    pub fn write(&self, allocations: &[Allocation]) -> Result<String> {
        let fail = |reason: &str| Error::Failure(format!("{}: {reason}", self.file));
        let Input::Mir(mir) = &self.input else {
            return Err(fail("only a .mir file gives allocated MIR"));
        };
        let (found, wanted) = (allocations.len(), self.names.len());
        if found != wanted {
            return Err(fail(&format!("{found} allocations for {wanted} functions")));
        }
        mir.edited(|index, identity| match self.has(index, identity) {
            true => (self.edits(index, &allocations[index])?).map_err(|why| self.error(index, why)),
            false => Err(fail("llc reads other functions from it than were kept")),
        })
    }
}
