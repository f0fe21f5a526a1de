//! One row of runs.csv. docs/formats.md describes the columns.

use crate::Status;
use crate::allocate::Overhead;
use serde::{Deserialize, Serialize};

/// Far above any real cost, and far enough below 2^64 for reports to add them up.
const MAX_COST: u64 = 1 << 50;

/// The result of one method on one instance, with one seed. Columns that a file lacks read as empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub instance: String,
    pub method: String,
    pub status: Status,
    pub cost: Option<u64>,
    pub bound: Option<u64>,
    pub seconds: f64,
    pub cpu_seconds: Option<f64>,
    pub peak_mib: Option<f64>,
    pub read_seconds: Option<f64>,
    pub reduce_seconds: Option<f64>,
    pub build_seconds: Option<f64>,
    pub lp_seconds: Option<f64>,
    pub cut_seconds: Option<f64>,
    pub check_seconds: Option<f64>,
    pub size: Option<usize>,
    pub weight: Option<u64>,
    pub reduced_size: Option<usize>,
    pub parts: Option<usize>,
    pub columns: Option<usize>,
    pub rows: Option<usize>,
    pub root_bound: Option<f64>,
    pub model_bound: Option<u64>,
    pub nodes: Option<u64>,
    pub cuts: Option<usize>,
    #[serde(default)]
    pub seed: u64,
    #[serde(default)]
    pub message: String,
    pub loads: Option<u64>,
    pub stores: Option<u64>,
    pub copies: Option<u64>,
    pub swaps: Option<u64>,
    pub folds: Option<u64>,
    pub rematerializations: Option<u64>,
    pub saves: Option<u64>,
    pub preferences: Option<u64>,
    /// The moves of an outside allocator that the model does not have.
    #[serde(default)]
    pub outside: String,
    /// The name of the instance's folder.
    #[serde(default)]
    pub group: String,
    /// `seconds:cost:bound` points, joined by spaces.
    #[serde(default)]
    pub progress: String,
}

/// Microseconds are as fine as any measurement here, and keep the files readable.
pub(super) fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

impl Record {
    /// What no two rows of a folder share.
    pub(super) fn key(&self) -> (&str, &str, u64) {
        (&self.instance, &self.method, self.seed)
    }

    /// Sets a function's cost, in total and by part.
    pub fn set_overhead(&mut self, overhead: Option<Overhead>) {
        self.cost = overhead.map(|overhead| overhead.total());
        [
            self.loads,
            self.stores,
            self.copies,
            self.swaps,
            self.folds,
            self.rematerializations,
            self.saves,
            self.preferences,
        ] = overhead.map_or([None; 8], |overhead| overhead.parts().map(Some));
    }

    /// The cost by part, which only functions have.
    pub fn overhead(&self) -> Option<Overhead> {
        Some(Overhead {
            loads: self.loads?,
            stores: self.stores?,
            copies: self.copies?,
            swaps: self.swaps?,
            folds: self.folds?,
            rematerializations: self.rematerializations?,
            saves: self.saves?,
            preferences: self.preferences?,
        })
    }

    /// Withdraws the row's claims, and says why.
    pub fn fail(&mut self, reason: &str) {
        (self.status, self.bound) = (Status::Error, None);
        (self.root_bound, self.model_bound) = (None, None);
        self.set_overhead(None);
        self.outside.clear();
        self.progress.clear();
        self.message = reason.split_whitespace().collect::<Vec<_>>().join(" ");
    }

    /// Marks the row as stopped by the memory limit. A checked solution stays.
    pub fn run_out_of_memory(&mut self) {
        if self.cost.is_none() {
            self.status = Status::Memout;
        }
        self.message = "stopped by the memory limit".into();
    }

    /// Why the row cannot be one that regopt wrote, if it cannot.
    pub(super) fn inconsistency(&self) -> Option<&'static str> {
        let answered = matches!(self.status, Status::Optimal | Status::Feasible);
        if answered != self.cost.is_some() {
            Some("the status and the cost do not fit together")
        } else if self.status == Status::Optimal && self.cost != self.bound {
            Some("the status is optimal, but the bound is not the cost")
        } else if self
            .overhead()
            .is_some_and(|parts| Some(parts.total()) != self.cost)
        {
            Some("the parts do not add up to the cost")
        } else if [self.cost, self.bound, self.weight].into_iter().max() > Some(Some(MAX_COST)) {
            Some("a cost, bound or weight is larger than any run gives")
        } else if !(self.seconds >= 0.0 && self.seconds.is_finite()) {
            Some("the seconds are not a time")
        } else {
            None
        }
    }
}
