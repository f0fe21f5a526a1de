//! The cutting-plane loop: solve the relaxation, separate, add the most violated rows, repeat.

use super::audit::Witness;
use super::gains::Gains;
use super::lemmas::Lemmas;
use super::{Ending, Model, Relaxation, Relaxer, Row, Scope, SolverKind};
use crate::core::{Cost, CutLog, Deadline, Result, Session};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;
use std::time::Instant;

/// Rows that are violated by less are not worth a place in the LP.
const MIN_VIOLATION: f64 = 1e-4;
/// The loop has tailed off when this many rounds together gain less than [`MIN_GAIN`].
const PATIENCE: usize = 8;
/// As a share of the bound, or of the gap if a solution is known.
const MIN_GAIN: f64 = 1e-3;

/// The problem's side of the loop.
pub(crate) trait Separation {
    fn families(&self) -> Vec<&'static str>;

    /// The rows of the family with this index: all of them, or those that `values` may violate.
    fn rows(&mut self, model: &Model, family: usize, values: Option<&[f64]>) -> Result<Vec<Row>>;

    /// The best solution known, which no row may cut off.
    fn witness(&self, model: &Model) -> Result<Option<Witness>>;

    /// Sees each relaxation. Returns the cost of the best solution known, if any.
    fn observe(&mut self, model: &Model, relaxation: &Relaxation) -> Option<Cost>;
}

/// For a model that takes no cuts.
pub(crate) struct NoCuts;

impl Separation for NoCuts {
    fn families(&self) -> Vec<&'static str> {
        Vec::new()
    }

    fn rows(&mut self, _: &Model, _: usize, _: Option<&[f64]>) -> Result<Vec<Row>> {
        Ok(Vec::new())
    }

    fn witness(&self, _: &Model) -> Result<Option<Witness>> {
        Ok(None)
    }

    fn observe(&mut self, _: &Model, _: &Relaxation) -> Option<Cost> {
        None
    }
}

/// A model with its solver, and the cuts that it has gained.
pub(crate) struct CuttingPlanes {
    pub model: Model,
    pub scope: Scope,
    pub relaxer: Relaxer,
    pub log: CutLog,
    /// If it is there, the search learns from it where to branch.
    pub gains: Option<Gains>,
    first_cut: usize,
    /// A collision only loses a cut, so hashes are enough.
    seen: FxHashSet<u64>,
}

impl CuttingPlanes {
    pub fn new(model: Model, solver: &SolverKind, session: &Session) -> Self {
        let relaxer = Relaxer {
            lemmas: session.certifies.then(Lemmas::new),
            ..Relaxer::new(solver)
        };
        Self {
            first_cut: model.rows.len(),
            model,
            scope: Scope::default(),
            relaxer,
            log: CutLog::default(),
            gains: None,
            seen: FxHashSet::default(),
        }
    }

    /// Starts the program's own solver, where another has solved the root.
    pub fn use_simplex(&mut self) {
        self.relaxer.solver = self.relaxer.kind.start();
    }

    /// The model as it came, and the cuts that it has gained.
    pub fn without_cuts(mut self) -> (Model, Vec<Row>) {
        let cuts = self.model.rows.split_off(self.first_cut);
        (self.model, cuts)
    }

    /// Adds a cut unless the model has it. Returns whether it was new.
    pub fn add(&mut self, row: Row) -> bool {
        let terms: Vec<_> = row.terms.iter().map(|&(j, a)| (j, a.to_bits())).collect();
        let hash = FxBuildHasher.hash_one((terms, row.limit.to_bits(), row.equality));
        let new = self.seen.insert(hash);
        if new {
            self.log.family(row.family).added += 1;
            self.model.rows.push(row);
        }
        new
    }

    fn collect(&mut self, source: &mut dyn Separation, at: Option<&[f64]>) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for (index, name) in source.families().into_iter().enumerate() {
            let started = Instant::now();
            let found = source.rows(&self.model, index, at)?;
            let log = self.log.family(name);
            log.found += found.len();
            log.seconds += started.elapsed().as_secs_f64();
            rows.extend(found);
        }
        self.audit_rows(source, &rows)?;
        Ok(rows)
    }

    fn audit_rows(&self, source: &dyn Separation, rows: &[Row]) -> Result<()> {
        if !rows.is_empty()
            && let Some(witness) = source.witness(&self.model)?
        {
            witness.audit(&self.model, rows, &source.families())?;
        }
        Ok(())
    }

    /// Fails if any row cuts off the best solution known. One that was found after a cut can still expose it.
    pub fn audit(&self, source: &dyn Separation) -> Result<()> {
        self.audit_rows(source, &self.model.rows)
    }

    /// Adds the cuts that the families enumerate up front.
    pub fn enumerate(&mut self, source: &mut dyn Separation) -> Result<()> {
        for row in self.collect(source, None)? {
            self.add(row);
        }
        Ok(())
    }

    /// Adds the cuts that `values` violate most. Returns how many.
    pub fn separate(&mut self, source: &mut dyn Separation, values: &[f64]) -> Result<usize> {
        let depth = |row: Row| {
            let violation = row.violation(values);
            let norm: f64 = row.terms.iter().map(|&(_, a)| a * a).sum();
            (violation > MIN_VIOLATION).then(|| (violation / norm.sqrt(), row))
        };
        let found = self.collect(source, Some(values))?;
        let mut violated: Vec<_> = found.into_iter().filter_map(depth).collect();
        violated.sort_by(|a, b| b.0.total_cmp(&a.0));
        let most = 100 + self.model.columns.len();
        let added = violated.into_iter().map(|(_, row)| self.add(row));
        Ok(added.filter(|&new| new).take(most).count())
    }

    /// Runs at most `rounds` rounds of separation, and returns the last relaxation.
    pub fn tighten(
        &mut self,
        source: &mut dyn Separation,
        rounds: usize,
        deadline: Deadline,
    ) -> Result<Ending<Relaxation>> {
        let first = self.log.bounds.len();
        loop {
            let started = Instant::now();
            let ending = self.relaxer.relax(&self.model, &self.scope, deadline)?;
            self.log.lp_seconds += started.elapsed().as_secs_f64();
            let Ending::Finished(relaxation) = ending else {
                return Ok(ending);
            };
            self.log.bounds.push(relaxation.value());
            self.count_binding(&relaxation.values);
            let best = source.observe(&self.model, &relaxation);
            let bounds = &self.log.bounds[first..];
            if best.is_some_and(|cost| relaxation.bound().value >= cost)
                || bounds.len() > rounds
                || has_tailed_off(bounds, best)
                || self.separate(source, &relaxation.values)? == 0
            {
                return Ok(Ending::Finished(relaxation));
            }
        }
    }

    fn count_binding(&mut self, values: &[f64]) {
        for family in &mut self.log.families {
            family.binding = 0;
        }
        for row in &self.model.rows[self.first_cut..] {
            if row.violation(values) > -1e-6 {
                self.log.family(row.family).binding += 1;
            }
        }
    }
}

fn has_tailed_off(bounds: &[f64], best: Option<Cost>) -> bool {
    let Some(&[earlier, .., now]) = bounds.last_chunk::<{ PATIENCE + 1 }>() else {
        return false;
    };
    let scale = best.map_or(now, |cost| now.min(cost as f64 - now));
    now - earlier <= MIN_GAIN * scale
}
