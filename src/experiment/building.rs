//! The columns `built_cost` and `bytes`. A file is built once for each method, after the runs.

use super::executor::Outcome;
use super::functions::{Contents, FunctionFile, holds_functions};
use super::{Experiment, Instance};
use crate::allocate::{Allocation, Solution};
use crate::llvm::{Builder, Measure, Module, Peer, can_build};
use crate::results::{Record, Store};
use crate::{Error, Registry, Result, files};
use anstream::eprintln;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::path::Path;

/// Builds a file with one method's allocations, or with LLVM's allocator if the method is that.
fn measure(
    registry: &Registry,
    method: &str,
    base: &Path,
    module: &Module,
    allocations: &FxHashMap<usize, &Allocation>,
) -> Result<FxHashMap<usize, Measure>> {
    let method = registry.functions.method(&method.parse()?, base)?;
    module.measure(match method.allocator.reference() {
        Some(name) => Builder::Llvm(Peer::named(name)?),
        None => Builder::Ours(allocations),
    })
}

/// The runs' answers stand without a build, so its failure is only told.
fn or_warn<T: Default>(built: Result<T>) -> T {
    built.unwrap_or_else(|why| {
        eprintln!("regopt: built_cost and bytes stay empty: {why}");
        T::default()
    })
}

impl Record {
    fn set_measure(&mut self, measure: &Measure) {
        (self.built_cost, self.bytes) = (Some(measure.cost), measure.bytes);
    }
}

/// Fills the columns of one method's runs on a file's functions, each with its position.
pub(crate) fn measure_outcomes(
    registry: &Registry,
    method: &str,
    file: &FunctionFile,
    outcomes: &mut [(usize, Outcome)],
) {
    let is_answered = |outcome: &Outcome| outcome.run.record.cost.is_some();
    let Contents::Llvm(module) = &file.contents else {
        return;
    };
    if !(outcomes.iter().any(|pair| is_answered(&pair.1)) && can_build()) {
        return;
    }
    let allocations = (outcomes.iter())
        .filter_map(|(index, outcome)| Some((*index, outcome.allocation.as_ref()?)))
        .collect();
    let measures = or_warn(measure(
        registry,
        method,
        Path::new(""),
        module,
        &allocations,
    ));
    for (index, outcome) in outcomes.iter_mut().filter(|pair| is_answered(&pair.1)) {
        if let Some(measure) = measures.get(index) {
            outcome.run.record.set_measure(measure);
        }
    }
}

/// A stored row with an answer that has not been built.
struct Unbuilt<'a> {
    /// Its position among the rows.
    row: usize,
    record: &'a Record,
    instance: &'a Instance,
    /// Its function's position in the file.
    function: usize,
}

/// A batch's store, from which solutions are read back to be built.
pub(super) struct Backlog<'a> {
    pub registry: &'a Registry,
    pub experiment: &'a Experiment,
    pub store: &'a Store,
}

impl<'a> Backlog<'a> {
    fn rows(&self) -> impl Iterator<Item = Unbuilt<'a>> {
        let instances = self.experiment.instances.iter();
        let is_llvms = |path: &Path| holds_functions(path) && files::extension(path) != "fn";
        let by_case: FxHashMap<_, _> = (instances.filter(|each| is_llvms(&each.path)))
            .map(|each| (self.experiment.case(each), each))
            .collect();
        let records = self.store.results.records.iter().enumerate();
        let wanted = records.filter(|pair| pair.1.cost.is_some() && pair.1.built_cost.is_none());
        wanted.filter_map(move |(row, record)| {
            let instance = *by_case.get(&record.case())?;
            Some(Unbuilt {
                row,
                record,
                instance,
                function: instance.function?,
            })
        })
    }

    fn allocation(&self, file: &FunctionFile, row: &Unbuilt) -> Result<(usize, Allocation)> {
        let path = self.store.solution_of(row.record);
        let (name, text) = (path.to_string_lossy(), files::read_result(&path)?);
        let (function, target) = (file.supported(row.function)?, file.target_of(row.function));
        let allocation = Solution::parse(&name, &text)?.of(function, target)?;
        Ok((row.function, allocation))
    }

    /// The measures of rows that share a file, a setting, a method and a seed.
    fn build(&self, file: &FunctionFile, rows: &[&Unbuilt]) -> Result<Vec<(usize, Measure)>> {
        let Contents::Llvm(module) = &file.contents else {
            return Ok(Vec::new());
        };
        let solved = rows.iter().filter(|row| row.record.outside.is_empty());
        let read: Vec<_> = solved.map(|row| self.allocation(file, row)).try_collect()?;
        let allocations = read.iter().map(|pair| (pair.0, &pair.1)).collect();
        let (method, base) = (&rows[0].record.method, &self.experiment.base);
        let measures = measure(self.registry, method, base, module, &allocations)?;
        let found = |row: &&Unbuilt| Some((row.row, *measures.get(&row.function)?));
        Ok(rows.iter().filter_map(found).collect())
    }

    /// The measures of rows that share a file and a setting.
    fn build_file(&self, rows: &[Unbuilt]) -> Result<Vec<(usize, Measure)>> {
        let Instance { path, setting, .. } = rows[0].instance;
        let setting = &self.experiment.settings[*setting];
        let slot = setting.shelf.slot(path);
        setting.shelf.release(path);
        let file = slot.open(&setting.machine)?;
        let (hash, hashes) = (super::provenance::hash(path), &self.store.own.instances);
        let is_same = |row: &Unbuilt| {
            row.function < file.sizes.len()
                && *file.hash(row.function).as_ref().unwrap_or(&hash) == hashes[&row.record.case()]
        };
        if !rows.iter().all(is_same) {
            return Err(Error::reading(path, "the file has changed"));
        }
        let builds = (rows.iter()).into_group_map_by(|row| (&row.record.method, row.record.seed));
        let built =
            (builds.into_par_iter()).flat_map_iter(|(_, rows)| or_warn(self.build(file, &rows)));
        Ok(built.collect())
    }

    /// Builds all that has not been, on the current pool of threads. Returns the rows that it
    /// completes, each with its position.
    pub fn completed(&self) -> Vec<(usize, Record)> {
        let files =
            (self.rows()).into_group_map_by(|row| (&row.instance.path, row.instance.setting));
        if files.is_empty() || !can_build() {
            return Vec::new();
        }
        let complete = |(row, measure): (usize, Measure)| {
            let mut record = self.store.results.records[row].clone();
            record.set_measure(&measure);
            (row, record)
        };
        let built =
            (files.into_par_iter()).flat_map_iter(|(_, rows)| or_warn(self.build_file(&rows)));
        built.map(complete).collect()
    }
}
