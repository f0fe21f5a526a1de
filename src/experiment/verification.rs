//! Verifies all certificates of a results folder, and marks the rows that they certify.

use crate::certificate::Certificate;
use crate::coalesce::{Problem, check};
use crate::core::session::lock;
use crate::core::{Error, Evidence, Result, Status, files};
use crate::results::sweep::Cells;
use crate::results::{Manifest, Record, Store};
use crate::verify::{Proven, digest, verify_function, verify_graph};
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// How one row with a bound has fared.
pub struct Verification {
    /// The row, with `evidence` as it now stands.
    pub record: Record,
    /// What its certificate proves, or why that does not certify the row.
    pub outcome: Result<Proven>,
}

/// What a row's cells say of its machine, with which the name in its certificate starts.
fn machine_prefix(cells: &Cells) -> String {
    let registers = cells.registers.map(|count| format!("registers={count}"));
    let words = [
        &cells.target,
        &registers.unwrap_or_default(),
        &cells.objective,
        &cells.prices,
    ];
    format!(
        "{}, with ",
        words.iter().filter(|word| !word.is_empty()).join(" ")
    )
}

/// A machine as a certificate names it, such as `x86-64 registers=4 load=2, with 8 registers in all`.
pub(super) fn machine_name(cells: &Cells, allocatable: usize) -> String {
    format!("{}{allocatable} registers in all", machine_prefix(cells))
}

struct Verifier<'a> {
    store: &'a Store,
    /// The files of functions that have been found intact, with their digests.
    digests: Mutex<BTreeMap<PathBuf, Result<String>>>,
}

impl Verifier<'_> {
    fn check_intact(&self, record: &Record, problem: &Path) -> Result<()> {
        match files::sha256(&files::read_bytes(problem)?)
            == self.store.results.manifest.instances[&record.case()]
        {
            true => Ok(()),
            false => Err(Error::reading(
                problem,
                "it is not the file that the manifest names",
            )),
        }
    }

    fn graph(&self, record: &Record, path: &Path, certificate: &Certificate) -> Result<Proven> {
        self.check_intact(record, path)?;
        let problem = Problem::read_with(path, record.registers)?;
        if let Some(cost) = record.cost {
            let coloring = problem.read_solution(self.store.solution_of(record))?;
            if check(&problem, &coloring).map_err(Error::illegal)? != cost {
                return Err(Error::Failure(
                    "the stored solution has another cost".into(),
                ));
            }
        }
        verify_graph(&problem, certificate)
    }

    fn row(&self, record: &Record) -> Result<Proven> {
        let (path, problem) = (
            self.store.certificate_of(record),
            self.store.problem_of(record),
        );
        if !path.exists() {
            return Err(Error::Failure("it has no certificate".into()));
        }
        let proven = match &Certificate::read(&path)?[0] {
            certificate @ Certificate::Graph { .. } => self.graph(record, &problem, certificate)?,
            Certificate::Function { name, .. }
                if !record
                    .instance
                    .ends_with(&format!(":{}", name.replace('/', "%2F"))) =>
            {
                return Err(Error::Failure(format!("the certificate is for `{name}`")));
            }
            Certificate::Function { machine, .. }
                if !machine.starts_with(&machine_prefix(&record.cells())) =>
            {
                return Err(Error::Failure(format!(
                    "the certificate is for another machine: {}",
                    machine.escape_debug()
                )));
            }
            certificate => {
                let read = || {
                    self.check_intact(record, &problem)
                        .and_then(|()| digest(&problem))
                };
                let digest = lock(&self.digests)
                    .entry(problem.clone())
                    .or_insert_with(read)
                    .clone()?;
                verify_function(&digest, certificate)?
            }
        };
        let suffices = match (proven.bound, record.status) {
            (None, status) => status == Status::Infeasible,
            (Some(_), Status::Infeasible) => false,
            (Some(bound), _) => {
                record.bound.is_some_and(|claimed| claimed <= bound)
                    && record.cost.is_none_or(|cost| bound <= cost)
            }
        };
        match (proven.assumptions.is_empty(), suffices) {
            (true, true) => Ok(proven),
            (true, false) => Err(Error::Failure(format!(
                "the row claims other than what is {proven}"
            ))),
            (false, _) => Err(Error::Failure(proven.to_string())),
        }
    }
}

/// Checks the rows that have a bound, side by side. Just those that pass have the evidence `certified` afterwards.
pub fn verify_folder(folder: impl AsRef<Path>) -> Result<Vec<Verification>> {
    let (folder, manifest) = (folder.as_ref(), Manifest::read(folder.as_ref())?);
    if !manifest.certify {
        return Err(Error::reading(
            folder,
            "it has no certificates; run the experiment with --certify",
        ));
    }
    let mut store = Store::open(folder, manifest)?;
    let verifier = Verifier {
        store: &store,
        digests: Mutex::default(),
    };
    let verify = |record: &Record| {
        (record.bound.is_some() || record.status == Status::Infeasible)
            .then(|| verifier.row(record))
    };
    let outcomes: Vec<_> = store
        .results
        .records
        .par_iter()
        .with_max_len(1)
        .map(verify)
        .collect();
    let mut verifications = Vec::new();
    for (record, outcome) in store.results.records.iter_mut().zip(outcomes) {
        record.evidence = match outcome {
            Some(Ok(_)) => Some(Evidence::Certified),
            _ => record
                .evidence
                .filter(|&evidence| evidence != Evidence::Certified),
        };
        let record = record.clone();
        verifications.extend(outcome.map(|outcome| Verification { record, outcome }));
    }
    store.rewrite()?;
    Ok(verifications)
}
