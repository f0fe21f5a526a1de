//! One row of runs.csv. docs/formats.md describes the columns.

use super::sweep::{Cells, case_name};
use crate::allocate::Overhead;
use crate::core::{Evidence, Status};
use serde::{Deserialize, Serialize};

/// Far above any real cost, and far enough below 2^64 for reports to add them up.
const MAX_COST: u64 = 1 << 50;

/// The result of one method on one instance, with one seed. Columns that a file lacks read as empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The file's name, with as much of its path as keeps it unique; for a function, also its name.
    pub instance: String,
    /// The method's canonical spelling.
    pub method: String,
    /// How the run ended.
    pub status: Status,
    /// The checked solution's cost.
    pub cost: Option<u64>,
    /// A lower bound on the optimum.
    pub bound: Option<u64>,
    /// Wall time from reading the file to the checked answer.
    pub seconds: f64,
    /// Processor time.
    pub cpu_seconds: Option<f64>,
    /// The most memory that the run's data took.
    pub peak_mib: Option<f64>,
    /// Time reading the file; for a function, its share.
    pub read_seconds: Option<f64>,
    /// Time in reductions.
    pub reduce_seconds: Option<f64>,
    /// Time building models.
    pub build_seconds: Option<f64>,
    /// Time solving relaxations at the root.
    pub lp_seconds: Option<f64>,
    /// Time finding cuts.
    pub cut_seconds: Option<f64>,
    /// Time checking colorings.
    pub check_seconds: Option<f64>,
    /// A graph's nodes, or a function's instructions.
    pub size: Option<usize>,
    /// The total weight of a graph's affinities.
    pub weight: Option<u64>,
    /// The values that the reductions leave.
    pub reduced_size: Option<usize>,
    /// The parts that were solved apart.
    pub parts: Option<usize>,
    /// The models' variables.
    pub columns: Option<usize>,
    /// The models' constraints.
    pub rows: Option<usize>,
    /// The bound before branching.
    pub root_bound: Option<f64>,
    /// A lower bound within the method's own restricted model.
    pub model_bound: Option<u64>,
    /// Branch-and-bound nodes.
    pub nodes: Option<u64>,
    /// The cuts that were added.
    pub cuts: Option<usize>,
    /// The run's seed.
    #[serde(default)]
    pub seed: u64,
    /// What else a reader must know.
    #[serde(default)]
    pub message: String,
    /// A function's cost of loads.
    pub loads: Option<u64>,
    /// A function's cost of stores.
    pub stores: Option<u64>,
    /// A function's cost of copies.
    pub copies: Option<u64>,
    /// A function's cost of swaps.
    pub swaps: Option<u64>,
    /// A function's cost of folds.
    pub folds: Option<u64>,
    /// A function's cost of rematerializations.
    pub rematerializations: Option<u64>,
    /// A function's cost of callee-saved registers.
    pub saves: Option<u64>,
    /// A function's cost of preferences that are not honored.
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
    /// The weakest kind of reasoning behind `bound`, or behind `infeasible`.
    pub evidence: Option<Evidence>,
    /// The name of a function's target.
    #[serde(default)]
    pub target: String,
    /// A graph's K, or the registers of each bank that `--registers` left to a function.
    pub registers: Option<usize>,
    /// What a function's cost measures.
    #[serde(default)]
    pub objective: String,
    /// The prices that replace the target's own, as `load=4`, joined by spaces.
    #[serde(default)]
    pub prices: String,
    /// The instructions and data accesses that an LLVM function's final code executes in 100 calls.
    pub built_cost: Option<u64>,
    /// The size of that code.
    pub bytes: Option<u64>,
    /// In a sweep, the swept cells. It is no column.
    #[serde(skip)]
    pub(crate) setting: String,
}

/// Microseconds are as fine as any measurement here, and keep the files readable.
pub(crate) fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

impl Record {
    /// What no two rows of a folder share.
    pub(crate) fn key(&self) -> (&str, &str, &str, u64) {
        (&self.instance, &self.setting, &self.method, self.seed)
    }

    /// Its instance as the manifest lists it: in a sweep, with the setting.
    pub fn case(&self) -> String {
        case_name(&self.instance, &self.setting)
    }

    pub(crate) fn cells(&self) -> Cells {
        Cells {
            target: self.target.clone(),
            registers: self.registers,
            objective: self.objective.clone(),
            prices: self.prices.clone(),
        }
    }

    pub(crate) fn set_cells(&mut self, cells: Cells) {
        self.registers = cells.registers.or(self.registers);
        (self.target, self.objective, self.prices) = (cells.target, cells.objective, cells.prices);
    }

    /// Sets a function's cost, in total and by part.
    pub(crate) fn set_overhead(&mut self, overhead: Option<Overhead>) {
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
    pub(crate) fn fail(&mut self, reason: &str) {
        (self.status, self.bound, self.evidence) = (Status::Error, None, None);
        (self.root_bound, self.model_bound) = (None, None);
        self.set_overhead(None);
        (self.built_cost, self.bytes) = (None, None);
        self.outside.clear();
        self.progress.clear();
        self.message = reason.split_whitespace().collect::<Vec<_>>().join(" ");
    }

    /// Marks the row as stopped by the memory limit. A checked solution stays.
    pub(crate) fn run_out_of_memory(&mut self) {
        if self.cost.is_none() {
            self.status = Status::Memout;
        }
        self.message = "stopped by the memory limit".into();
    }

    /// Why the row cannot be one that regopt wrote, if it cannot.
    pub(crate) fn inconsistency(&self) -> Option<&'static str> {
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
