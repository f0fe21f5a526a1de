//! The final machine code of a file's functions, and one measure of it, whoever allocated.
//!
//! The model prices an allocation before LLVM has shrink-wrapped, propagated copies and laid out
//! blocks. This counts what is left after all that.

use super::assembly::{self, AssemblyBlock};
use super::channel::{Channel, Message, Work};
use super::edit::Edit;
use super::frequency;
use super::module::{Input, Module};
use super::peer::Peer;
use super::source::Source;
use super::tools::{Llvm, output};
use crate::allocate::{Allocation, Objective};
use crate::{Cost, Error, Result, files};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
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

/// How long one function's final code runs, and how large it is.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Measure {
    /// The instructions and data accesses that it executes in 100 calls.
    #[serde(rename = "built_cost")]
    pub cost: Cost,
    /// The size of its symbol, where the object's format has one.
    pub bytes: Option<u64>,
}

impl Measure {
    /// What an objective minimizes.
    pub fn under(self, objective: Objective) -> Option<Cost> {
        match objective {
            Objective::Speed => Some(self.cost),
            Objective::Size => self.bytes,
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

#[derive(Debug, Clone, Default, Deserialize)]
struct Lines {
    name: String,
    file: Option<String>,
    /// By the number of an instruction before allocation. 0 is none.
    lines: Vec<u32>,
}

#[derive(Deserialize)]
struct Counted {
    name: String,
    blocks: Vec<CountedBlock>,
}

#[derive(Deserialize)]
struct CountedBlock {
    number: i64,
    label: String,
    instructions: u32,
    accesses: u32,
    successors: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    number: i64,
    weight: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Record {
    Lines(Lines),
    Built(Counted),
}

/// What the plug-in has said of the functions, by their names.
#[derive(Default)]
pub(super) struct Records {
    lines: FxHashMap<String, Lines>,
    counted: FxHashMap<String, Counted>,
}

impl Records {
    /// The measure of a function's final code.
    pub fn measure(&self, name: &str, sizes: &Sizes) -> Option<Measure> {
        Some(Measure {
            cost: self.counted.get(name)?.cost(),
            bytes: sizes.of(name),
        })
    }

    pub fn add(&mut self, line: &str) -> Result<()> {
        let damaged = |why| Error::Failure(format!("cannot follow LLVM's final code: {why}"));
        match serde_json::from_str(line).map_err(damaged)? {
            Record::Lines(lines) => drop(self.lines.insert(lines.name.clone(), lines)),
            Record::Built(counted) => drop(self.counted.insert(counted.name.clone(), counted)),
        }
        Ok(())
    }
}

impl Counted {
    /// By block, from the same equations as before allocation.
    fn frequencies(&self) -> Vec<f64> {
        let numbers = self.blocks.iter().map(|block| block.number);
        let positions: FxHashMap<i64, usize> = numbers.zip(0..).collect();
        let probabilities = |block: &CountedBlock| {
            let weighted = |edge: &Edge| (positions[&edge.number], f64::from(edge.weight.max(1)));
            let edges = block.successors.iter().map(weighted);
            let total: f64 = edges.clone().map(|edge| edge.1).sum();
            let edges = edges.into_grouping_map().sum().into_iter();
            let edges = edges.sorted_by_key(|edge| edge.0);
            edges.map(|(to, weight)| (to, weight / total)).collect_vec()
        };
        frequency::solve(&self.blocks.iter().map(probabilities).collect_vec())
    }

    /// Gives the assembly's blocks their frequencies.
    fn weigh(&self, assembly: &mut [AssemblyBlock]) {
        let weighted = self.blocks.iter().zip(self.frequencies());
        let by_label: FxHashMap<_, _> = weighted.map(|(b, f)| (&b.label, f)).collect();
        for block in assembly {
            let frequency = block.marker.as_ref().and_then(|label| by_label.get(label));
            block.frequency = frequency.map(|exact| (exact * 100.0).round() / 100.0);
        }
    }

    fn cost(&self) -> Cost {
        let weighted = self.blocks.iter().zip(self.frequencies());
        let costs = weighted.map(|(block, f)| f * f64::from(block.instructions + block.accesses));
        costs.sum::<f64>().round() as Cost
    }
}

/// The sizes of the symbols that an object defines.
#[derive(Default)]
pub(super) struct Sizes(FxHashMap<String, u64>);

impl Sizes {
    pub fn read(object: &Path) -> Result<Self> {
        let mut lister = Command::new(Llvm::CURRENT.find("llvm-nm")?);
        let table = output(lister.args(["--portability", "--radix=d"]).arg(object))?;
        let entry = |line: &str| {
            let (size, _address, _kind, name) = line.rsplitn(4, ' ').collect_tuple()?;
            Some((name.into(), size.parse().ok().filter(|&size| size > 0)?))
        };
        Ok(Self(table.lines().filter_map(entry).collect()))
    }

    /// That of the function with this name in IR.
    pub fn of(&self, name: &str) -> Option<u64> {
        self.0.get(name.trim_start_matches('\u{1}')).copied()
    }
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
            let mut blocks = by_entry.remove(&counted.blocks.first()?.label)?;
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
