//! One measure of a function's final machine code, whoever allocated.
//!
//! The model prices an allocation before LLVM has propagated copies and laid out blocks. This counts
//! what is left after all that.

use super::assembly::AssemblyBlock;
use super::frequency;
use super::tools::{Llvm, output};
use crate::allocate::Objective;
use crate::{Cost, Error, Result};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::process::Command;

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

#[derive(Debug, Clone, Default, Deserialize)]
pub(super) struct Lines {
    name: String,
    pub file: Option<String>,
    /// By the number of an instruction before allocation. 0 is none.
    pub lines: Vec<u32>,
}

#[derive(Deserialize)]
pub(super) struct Counted {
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
    pub lines: FxHashMap<String, Lines>,
    pub counted: FxHashMap<String, Counted>,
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
    /// The label of its first block in assembly.
    pub fn entry(&self) -> Option<&String> {
        self.blocks.first().map(|block| &block.label)
    }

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
    pub fn weigh(&self, assembly: &mut [AssemblyBlock]) {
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
