//! Clang with another allocator.
//!
//! One real clang does all the work, so every argument means what it means to clang. Its plug-in
//! surveys each translation unit, and then asks for the edits of one function after another.

use super::channel::{Channel, Message, Work};
use super::edit::Edit;
use super::facts::{Identity, Refusal};
use super::kept::{is_probe, keep};
use super::machine::Machine;
use super::module::{Input, Module};
use super::peer::Peer;
use super::source::CPP;
use super::survey::Survey;
use super::tools::Llvm;
use super::trials::Trials;
use crate::allocate::{Allocation, Objective};
use crate::{Error, Result, files};
use itertools::Itertools;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;

/// For each function of a module its allocation, or why it has none. What is said of a function that
/// the module refuses does not matter.
pub type Allocate<'a> = dyn Fn(&Arc<Module>) -> Result<Vec<Result<Allocation, String>>> + 'a;

/// Who allocates.
#[derive(Clone, Copy)]
pub enum Regalloc<'a> {
    /// We do.
    Ours(&'a Allocate<'a>),
    /// We do, in the functions whose final code is then cheaper than with LLVM's allocator.
    Better(&'a Allocate<'a>),
    /// One of LLVM's own allocators does.
    Llvm(Peer),
}

/// A compiler like clang.
pub struct Driver<'a> {
    /// A bundled target or a target file. By default, the one that clang compiles for.
    pub target: Option<&'a str>,
    /// How many registers of each bank to allocate.
    pub registers: Option<usize>,
    /// By default, each function has its own.
    pub objective: Option<Objective>,
    /// A folder for the unallocated functions.
    pub keep_mir: Option<&'a Path>,
    /// Whether a function that would be left to LLVM is an error.
    pub strict: bool,
    /// Whether the modules are to carry what LLVM's default allocator makes of their functions.
    pub with_results: bool,
    /// Who allocates.
    pub regalloc: Regalloc<'a>,
}

/// How a compilation went.
#[derive(Debug, Default)]
pub struct Outcome {
    /// How clang ended.
    pub status: ExitStatus,
    /// The number of functions that we allocated.
    pub allocated: usize,
    /// The number of those that keep LLVM's allocation, since ours builds no better.
    pub unimproved: usize,
    /// The names of the others, each with the reason.
    pub left: Vec<(String, String)>,
    /// Whether the objects hold IR, so that the linker allocates all of their functions.
    pub is_deferred: bool,
}

impl Outcome {
    /// Clang's exit status, or 1 if a signal has ended it.
    pub fn exit_status(&self) -> u8 {
        self.status.code().map_or(1, |code| code as u8)
    }

    /// A line for each function that is left to LLVM, and one that counts ours.
    pub fn details(&self) -> String {
        let left = self.left.iter();
        let lines = left.map(|(name, why)| format!("regopt: {name} is left to LLVM: {why}\n"));
        let (ours, all) = (self.allocated, self.functions());
        let rest = match self.unimproved {
            0 => String::new(),
            count => format!("; in {count}, LLVM's allocation builds as well or better"),
        };
        lines.collect::<String>() + &format!("regopt: allocated {ours} of {all} functions{rest}\n")
    }

    fn functions(&self) -> usize {
        self.allocated + self.unimproved + self.left.len()
    }

    /// The one line for standard error, unless all functions are ours.
    pub fn warning(&self) -> Option<String> {
        if self.is_deferred {
            return Some(format!("all functions are left to LLVM: {LTO}"));
        }
        let counts = self.left.iter().counts_by(|left| &left.1);
        let reasons = (counts.iter()).sorted_by_key(|&(reason, &n)| (std::cmp::Reverse(n), reason));
        let reasons = reasons.map(|(reason, count)| format!("{reason} ({count})"));
        let (left, all) = (self.left.len(), self.functions());
        let reasons = reasons.format("; ");
        (left > 0).then(|| format!("{left} of {all} functions are left to LLVM: {reasons}"))
    }
}

const LTO: &str = "with -flto the linker allocates";

/// Clang's arguments, with those of response files, as far as we need to understand them.
struct Arguments(Vec<String>);

impl Arguments {
    fn new(arguments: &[OsString]) -> Self {
        let expand = |word: String| {
            let path = word.strip_prefix('@').map(Path::new);
            // A pipe could be read only once.
            let text = path.filter(|path| path.is_file()).map(files::read_text);
            (text.and_then(|text| shlex::split(&text.ok()?))).unwrap_or(vec![word])
        };
        let words = arguments.iter().map(|word| word.to_string_lossy().into());
        Self(words.flat_map(expand).collect())
    }

    fn has_any(&self, options: &[&str]) -> bool {
        self.0.iter().any(|word| options.contains(&word.as_str()))
    }

    fn has_file(&self, extensions: &[&str]) -> bool {
        let mut files = self.0.iter().filter(|word| !word.starts_with('-'));
        files.any(|word| extensions.contains(&&*files::extension(Path::new(word))))
    }

    fn has_lto(&self) -> bool {
        let mut words = self.0.iter().map(|word| word.split('=').next());
        words.rfind(|word| matches!(word, Some("-flto" | "-fno-lto"))) == Some(Some("-flto"))
    }

    /// Whether C++ sources alone are compiled and linked, which takes the C++ library.
    fn links_cpp(&self) -> bool {
        self.has_file(&CPP)
            && !self.has_file(&["c"])
            && !self.has_any(&["-c", "-S", "-E", "-x"])
            && !self.0.iter().any(|word| word.starts_with("--driver-mode"))
    }

    /// The object for a source with this stem. One that is only linked has no lasting name.
    fn object(&self, stem: &str) -> Option<String> {
        let pairs = self.0.iter().tuple_windows();
        let named = pairs.filter(|(option, _)| *option == "-o").last();
        let usual = format!("{stem}.{}", if self.has_any(&["-S"]) { "s" } else { "o" });
        (self.has_any(&["-c", "-S"])).then(|| named.map_or(usual, |pair| pair.1.clone()))
    }
}

/// A translation unit whose functions the compiler is asking for.
struct Solved {
    /// `None` if no target fits.
    module: Option<Arc<Module>>,
    allocations: Vec<Result<Allocation, String>>,
    /// The position of the next function.
    next: usize,
}

impl Solved {
    /// That of the last function that has got edits.
    fn objective(&self) -> Objective {
        let of = |module: &Arc<Module>| module.target_of(self.next - 1).objective;
        self.module.as_ref().map(of).unwrap_or_default()
    }

    /// The edits for the next function, or why LLVM is to allocate it.
    fn edits(&mut self, identity: &Identity) -> Result<Result<Vec<Edit>, Refusal>> {
        let index = self.next;
        self.next += 1;
        let module = match &self.module {
            None => return Ok(Err(Refusal::new("an architecture without a target file"))),
            Some(module) if module.has(index, identity) => module,
            Some(_) => return Ok(Err(Refusal::new("a function that the survey has missed"))),
        };
        match (module.function(index), &self.allocations[index]) {
            (Err(refusal), _) => Ok(Err(refusal)),
            (Ok(_), Ok(allocation)) => module.edits(index, allocation),
            (Ok(_), Err(why)) => Ok(Err(Refusal::new(why))),
        }
    }
}

impl Driver<'_> {
    /// Does what clang does with these arguments.
    pub fn run(&self, arguments: &[OsString]) -> Result<Outcome> {
        let understood = Arguments::new(arguments);
        let mut work = Vec::new();
        if self.keep_mir.is_some() {
            work.extend([Work::Scout, Work::Mir, Work::Result]);
        }
        work.extend(self.with_results.then_some(Work::Result));
        let mut ours = Vec::new();
        match self.regalloc {
            Regalloc::Ours(_) if understood.has_lto() && self.strict => {
                return Err(Error::Input(format!("--strict cannot hold: {LTO}")));
            }
            Regalloc::Ours(_) => work.extend([Work::Scout, Work::Apply]),
            Regalloc::Better(_) => work.extend([Work::Scout, Work::Trials, Work::Apply]),
            Regalloc::Llvm(peer) => ours = peer.clang_arguments(),
        }
        if !ours.is_empty() {
            // A kept file carries the result of LLVM's default allocator, or none.
            work.retain(|&work| work != Work::Result);
        }
        let machine = self.target.map(Machine::load).transpose()?;
        ours.extend(machine.iter().flat_map(Machine::clang_arguments));
        ours.extend(understood.links_cpp().then(|| "--driver-mode=g++".into()));
        let mut clang = match work.is_empty() {
            true => Command::new(Llvm::CURRENT.find("clang")?),
            false => Llvm::CURRENT.clang_with_plugin()?,
        };
        if !ours.is_empty() {
            clang.arg("--start-no-unused-arguments").args(ours);
            clang.arg("--end-no-unused-arguments");
        }
        clang.args(arguments);
        let is_compared = matches!(self.regalloc, Regalloc::Better(_));
        let mut trials = is_compared.then(|| Trials::new(&mut clang)).transpose()?;
        let mut channel = Channel::open(clang, &work)?;
        let outcome = self.serve(&mut channel, &understood, trials.as_mut());
        Ok(Outcome {
            status: channel.close()?,
            is_deferred: work.contains(&Work::Apply) && understood.has_lto(),
            ..outcome?
        })
    }

    fn serve(
        &self,
        channel: &mut Channel,
        arguments: &Arguments,
        mut trials: Option<&mut Trials>,
    ) -> Result<Outcome> {
        let (mut outcome, mut survey, mut solved) = (Outcome::default(), Survey::default(), None);
        while let Some((message, line)) = channel.receive()? {
            match (message, self.regalloc) {
                (Message::Surveyed {}, _) => self.keep(&survey, arguments)?,
                (Message::Built {}, _) => trials.iter_mut().try_for_each(|own| own.add(&line))?,
                (Message::Round {}, _) => {
                    trials.iter_mut().for_each(|own| own.next_round());
                    solved
                        .iter_mut()
                        .for_each(|unit: &mut Solved| unit.next = 0);
                }
                (
                    Message::Wanted(identity),
                    Regalloc::Ours(allocate) | Regalloc::Better(allocate),
                ) => {
                    let unit = match &mut solved {
                        Some(unit) => unit,
                        None => solved.insert(self.solve(std::mem::take(&mut survey), allocate)?),
                    };
                    let edits = unit.edits(&identity)?;
                    let is_trial = trials.as_deref().is_some_and(Trials::is_running);
                    let prefers_llvm =
                        |own: &Trials| own.prefers_llvm(&identity.name, unit.objective());
                    if edits.is_ok() && trials.as_deref().is_some_and(prefers_llvm) {
                        outcome.unimproved += usize::from(!is_trial);
                        channel.send(&[Edit::Leave])?;
                        continue;
                    } else if is_trial {
                        channel.send(&edits.unwrap_or(vec![Edit::Leave]))?;
                        continue;
                    }
                    outcome.allocated += usize::from(edits.is_ok());
                    channel.send(&edits.unwrap_or_else(|refusal| {
                        outcome.left.push((identity.name, refusal.feature.clone()));
                        self.leave(refusal)
                    }))?;
                }
                (message, _) => {
                    solved = None;
                    survey.add(message, line);
                }
            }
        }
        Ok(outcome)
    }

    fn leave(&self, refusal: Refusal) -> Vec<Edit> {
        let reject = self.strict.then(|| Edit::Reject {
            message: format!("regopt would leave this to LLVM: {}", refusal.feature),
            instruction: refusal.instruction,
        });
        reject.into_iter().chain([Edit::Leave]).collect()
    }

    fn solve(&self, mut survey: Survey, allocate: &Allocate) -> Result<Solved> {
        survey.mir = String::new();
        let machine = match survey.entries.is_empty() {
            true => None,
            false => Machine::for_triple(&survey.unit.triple, self.target, self.registers)?,
        };
        let file = survey.unit.source.clone();
        let module = machine.map(|machine| Module::new(file, Input::Compiling, survey, machine));
        let module =
            (module.transpose()?).map(|module| Arc::new(module.with_objective(self.objective)));
        Ok(Solved {
            allocations: module.as_ref().map_or(Ok(Vec::new()), allocate)?,
            module,
            next: 0,
        })
    }

    fn keep(&self, survey: &Survey, arguments: &Arguments) -> Result<()> {
        let source = &survey.unit.source;
        let Some(folder) = self.keep_mir.filter(|_| !is_probe(source)) else {
            return Ok(());
        };
        let stem = Path::new(source).file_stem().unwrap_or_default();
        let stem = stem.to_string_lossy();
        let machine = Machine::for_triple(&survey.unit.triple, self.target, None)?;
        let triple = machine.map_or(survey.unit.triple.clone(), |found| found.section.triple);
        let folder_of_build = std::env::current_dir().ok();
        let origin = (
            folder_of_build,
            Some(source),
            arguments.object(&stem),
            triple,
        );
        keep(folder, &stem, &format!("{origin:?}"), survey)
    }
}
