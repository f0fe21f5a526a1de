//! What every solver offers: a relaxation that grows by rows, and branch and bound.

use super::Model;
use crate::{Deadline, Result};

/// An optimal point of the linear relaxation.
#[derive(Debug, Clone)]
pub(crate) struct Relaxation {
    pub values: Vec<f64>,
    /// One for each row; at most 0 for an inequality.
    pub duals: Vec<f64>,
    /// From [`Model::dual_bound`], so it holds without the solver's tolerances.
    pub bound: f64,
}

/// How a solve ended.
#[derive(Debug, Clone)]
pub(crate) enum Ending<T> {
    Finished(T),
    Infeasible,
    OutOfTime,
}

/// What branch and bound reports while it runs, and once more at its end.
pub(crate) enum Event<'a> {
    /// A vector that the solver takes for a solution. The receiver checks it.
    Incumbent(&'a [f64]),
    Bound(u64),
}

/// How much of its own machinery the solver should spend.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// The solver's defaults, as a published method would meet them.
    Standard,
    /// No restarts, symmetry detection or sub-MIPs: for models with a nearly integral root.
    Lean,
}

/// The settings of one branch and bound.
pub(crate) struct Branching<'a> {
    pub start: Option<&'a [f64]>,
    pub deadline: Deadline,
    pub seed: u64,
    pub effort: Effort,
    pub observer: &'a mut dyn FnMut(Event),
}

/// A solver serves one model, to which rows may be added between calls.
pub(crate) trait Solver {
    /// Solves the relaxation, from the previous call's basis.
    fn relax(&mut self, model: &Model, deadline: Deadline) -> Result<Ending<Relaxation>>;

    /// The bound that the last relaxation had reached when its time was up.
    fn unfinished_bound(&self, _model: &Model) -> u64 {
        0
    }

    /// Solves the integer program. Returns the ending and the number of nodes searched.
    fn branch(&mut self, model: &Model, branching: Branching) -> Result<(Ending<()>, u64)>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SolverKind {
    Highs,
    #[cfg(feature = "cbc")]
    Cbc,
}

impl SolverKind {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "highs" => Ok(Self::Highs),
            #[cfg(feature = "cbc")]
            "cbc" => Ok(Self::Cbc),
            #[cfg(not(feature = "cbc"))]
            "cbc" => Err(crate::Error::Input(
                "this program was built without the Cargo feature `cbc`".into(),
            )),
            _ => Err(crate::Error::unknown("solver", name, &["highs", "cbc"])),
        }
    }

    pub fn start(self) -> Box<dyn Solver> {
        match self {
            Self::Highs => Box::<super::highs::Highs>::default(),
            #[cfg(feature = "cbc")]
            Self::Cbc => Box::<super::cbc::Cbc>::default(),
        }
    }

    /// Whether two threads of one process can solve at once. CBC holds a global lock.
    pub fn is_reentrant(self) -> bool {
        self == Self::Highs
    }

    /// The name and version of every solver in this build.
    pub fn versions() -> Vec<(&'static str, String)> {
        vec![
            ("highs", super::highs::version()),
            #[cfg(feature = "cbc")]
            ("cbc", coin_cbc::raw::Model::version().to_owned()),
        ]
    }
}

/// The integer bound that a solver's own dual bound justifies.
///
/// Solvers overshoot by their tolerances, and more so in a search that they did not finish.
pub(super) fn trusted_bound(reported: f64, finished: bool) -> u64 {
    let relative = if finished { 0.0 } else { 1e-7 * reported };
    if reported.is_finite() {
        (reported - relative.max(0.25)).ceil() as u64
    } else {
        0
    }
}

impl Relaxation {
    pub(super) fn new(model: &Model, values: &[f64], duals: &[f64]) -> Self {
        Self {
            values: values.to_vec(),
            duals: duals.to_vec(),
            bound: model.dual_bound(duals),
        }
    }

    /// The bound on integer costs.
    pub fn integer_bound(&self) -> u64 {
        (self.bound - 1e-6).ceil() as u64
    }
}

/// Rows in the compressed form that both solvers' C interfaces take.
#[derive(Default)]
pub(super) struct PackedRows {
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub starts: Vec<i32>,
    pub columns: Vec<i32>,
    pub coefficients: Vec<f64>,
}

impl PackedRows {
    pub fn new(rows: &[super::Row]) -> Self {
        let mut packed = Self::default();
        packed.starts.push(0);
        for row in rows {
            packed.lower.push(row.lower());
            packed.upper.push(row.limit);
            for &(column, coefficient) in &row.terms {
                packed.columns.push(column as i32);
                packed.coefficients.push(coefficient);
            }
            let end = i32::try_from(packed.columns.len());
            packed.starts.push(end.expect("under 2^31 coefficients"));
        }
        packed
    }
}
