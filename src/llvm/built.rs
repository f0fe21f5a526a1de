//! Builds a file to its end with LLVM's allocations or with ours, to [measure](super::measure) it.

use super::assembly::{self, AssemblyBlock};
use super::channel::{Channel, Message, Work};
use super::edit::Edit;
use super::measure::{Lines, Measure, Records, Sizes};
use super::module::{Input, Module};
use super::peer::Peer;
use super::source::Source;
use super::tools::{Llvm, output};
use crate::allocate::Allocation;
use crate::{Error, Result, files};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Asking for remarks, here those of no pass, makes clang track lines without debug information.
const ASSEMBLY_FLAGS: [&str; 3] = ["-Rpass=^$", "-fverbose-asm", "-S"];
/// Outlined code belongs to no one function, and would make each one's size depend on the others.
const NO_OUTLINER: &str = "-enable-machine-outliner=never";

/// Who allocates in a build.
#[derive(Clone, Copy)]
pub(crate) enum Builder<'a> {
    Llvm(Peer),
    /// The allocations go by the function's position.
    Ours(&'a FxHashMap<usize, &'a Allocation>),
}

impl<'a> Builder<'a> {
    fn allocation(self, index: usize) -> Option<&'a Allocation> {
        match self {
            Self::Llvm(_) => None,
            Self::Ours(allocations) => allocations.get(&index).copied(),
        }
    }

    /// Those of LLVM's code generator.
    fn options(self) -> Vec<String> {
        match self {
            Self::Llvm(peer) => [NO_OUTLINER.into()]
                .into_iter()
                .chain(peer.option())
                .collect(),
            Self::Ours(_) => vec![NO_OUTLINER.into()],
        }
    }

    fn work(self) -> Vec<Work> {
        match self {
            Self::Llvm(_) => vec![Work::Built],
            Self::Ours(_) => vec![Work::Built, Work::Apply],
        }
    }
}

/// One function as it was built.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Built {
    #[serde(flatten)]
    pub measure: Measure,
    pub blocks: Vec<AssemblyBlock>,
    #[serde(skip)]
    lines: Lines,
}

/// Where an instruction of the model comes from.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Provenance {
    pub file: Option<String>,
    pub line: Option<u32>,
    /// LLVM's. The entry and implicit jumps have none.
    pub opcode: Option<String>,
}

/// Whether the programs that measure final code are installed.
pub(crate) fn can_build() -> bool {
    let has = |tool| Llvm::CURRENT.find(tool).is_ok();
    ["clang", "llc", "llvm-nm"].into_iter().all(has) && Llvm::CURRENT.plugin().is_ok()
}

impl Source {
    /// Makes an object of this source's assembly, beside it.
    fn assemble(&self, assembly: &Path) -> Result<PathBuf> {
        let object = assembly.with_extension("o");
        let mut clang = Command::new(Llvm::CURRENT.find("clang")?);
        clang.args(&self.arguments);
        clang.args(["-Qunused-arguments", "-w", "-c", "-x", "assembler"]);
        output(clang.arg(assembly).arg("-o").arg(&object))?;
        Ok(object)
    }
}

impl Module {
    /// Answers a compiler until it ends.
    fn serve_build(&self, channel: &mut Channel, builder: Builder) -> Result<Records> {
        let (mut records, mut index) = (Records::default(), 0);
        let mut refused = Vec::new();
        while let Some((message, line)) = channel.receive()? {
            let Message::Wanted(identity) = message else {
                records.add(&line)?;
                continue;
            };
            let edits = match builder.allocation(index) {
                Some(allocation) if self.has(index, &identity) => {
                    self.edits(index, allocation)?.ok()
                }
                _ => None,
            };
            refused.extend(edits.is_none().then_some(identity.name));
            channel.send(&edits.unwrap_or(vec![Edit::Leave]))?;
            index += 1;
        }
        // What LLVM has allocated must not pass for ours.
        (refused.iter()).for_each(|name| drop(records.counted.remove(name)));
        Ok(records)
    }

    /// Compiles the source file to `path`, with further flags that say to what.
    fn run_clang(
        &self,
        source: &Source,
        builder: Builder,
        flags: &[&str],
        path: &Path,
    ) -> Result<Records> {
        let mut clang = Llvm::CURRENT.clang_with_plugin()?;
        clang.args(&source.arguments).args(["-w", "-fno-lto"]);
        clang.args(builder.options().iter().flat_map(|each| ["-mllvm", each]));
        clang.args(flags).arg("-o").arg(path);
        clang.arg("--").arg(&source.path).stdin(Stdio::null());
        let mut channel = Channel::open(clang, &builder.work())?;
        let records = self.serve_build(&mut channel, builder);
        let failure = || Error::Failure(format!("clang cannot build {}", self.file()));
        let (status, records) = (channel.close()?, records?);
        status.success().then_some(records).ok_or_else(failure)
    }

    /// Compiles the file to an object, and measures its functions. The result goes by position,
    /// and lacks those whose allocation could not be applied, and all of LLVM 19's.
    pub(crate) fn measure(&self, builder: Builder) -> Result<FxHashMap<usize, Measure>> {
        let folder = files::temporary_folder()?;
        let object = folder.path().join("built.o");
        let records = match &self.input {
            Input::Source(source) => self.run_clang(source, builder, &["-c"], &object)?,
            Input::Mir(mir) if mir.llvm == Llvm::CURRENT => {
                let serve = |channel: &mut Channel| self.serve_build(channel, builder);
                mir.finish(&builder.options(), &builder.work(), &object, serve)?
            }
            Input::Mir(_) | Input::Compiling => return Ok(FxHashMap::default()),
        };
        let sizes = Sizes::read(&object)?;
        Ok(self.by_position(|name| records.measure(name, &sizes)))
    }

    fn by_position<T>(&self, mut find: impl FnMut(&str) -> Option<T>) -> FxHashMap<usize, T> {
        let entries = self.survey.entries.iter().enumerate();
        let found = entries.filter_map(|(at, entry)| Some((at, find(&entry.identity.name)?)));
        found.collect()
    }

    /// Like [`Module::measure`] for a source file, with the assembly.
    pub(crate) fn build(&self, builder: Builder) -> Result<FxHashMap<usize, Built>> {
        let Input::Source(source) = &self.input else {
            let reason = "only a C, C++ or IR file can be built";
            return Err(Error::reading(Path::new(self.file()), reason));
        };
        let folder = files::temporary_folder()?;
        let path = folder.path().join("built.s");
        let mut records = self.run_clang(source, builder, &ASSEMBLY_FLAGS, &path)?;
        let text = std::fs::read(&path).map_err(|why| Error::reading(&path, why))?;
        let functions = assembly::functions(&String::from_utf8_lossy(&text)).into_iter();
        let mut by_entry: FxHashMap<_, _> = functions
            .filter_map(|blocks| Some((blocks.first()?.marker.clone()?, blocks)))
            .collect();
        let sizes = Sizes::read(&source.assemble(&path)?)?;
        Ok(self.by_position(|name| {
            let counted = records.counted.get(name)?;
            let mut blocks = by_entry.remove(counted.entry()?)?;
            counted.weigh(&mut blocks);
            Some(Built {
                measure: records.measure(name, &sizes)?,
                lines: records.lines.remove(name).unwrap_or_default(),
                blocks,
            })
        }))
    }

    /// Where the instruction at position `at` of a function comes from, as LLVM's build of it says.
    /// One without a line takes the last line before it in its block.
    pub(crate) fn provenance(&self, index: usize, at: usize, built: &Built) -> Provenance {
        let found = self.lowered(index, |lowered| {
            let mut blocks = lowered.function.blocks.iter().map(|b| b.positions());
            let start = blocks.find(|b| b.contains(&at)).map_or(at, |b| b.start);
            let earlier = lowered.sources[start..=at].iter().rev().flatten();
            let mut lines = earlier.filter_map(|source| built.lines.lines.get(source.number));
            Provenance {
                file: built.lines.file.clone(),
                line: lines.find(|&&line| line > 0).copied(),
                opcode: (lowered.sources[at].as_ref()).map(|source| source.line.opcode.clone()),
            }
        });
        found.unwrap_or_default()
    }
}
