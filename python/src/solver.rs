//! A Python class as a MIP solver. regopt/solver.py has the other side.

use crate::plugins::Object;
use pyo3::prelude::*;
use regopt::mip::{self, Branching, Event, Model, Relaxed, Scope, Searched};
use regopt::{Deadline, Error, Result};
use std::sync::mpsc::{self, Sender};

/// Solvers recurse deeply.
const STACK_BYTES: usize = 8 << 20;

enum News {
    Solution(Vec<f64>),
    Bound(f64),
    End(Result<(String, f64, u64)>),
}

/// The settings of a solver's own search, and its line to regopt.
#[pyclass(module = "regopt", frozen)]
pub struct Search {
    #[pyo3(get)]
    start: Option<Vec<f64>>,
    #[pyo3(get)]
    seed: u64,
    deadline: Deadline,
    news: Sender<News>,
}

#[pymethods]
impl Search {
    #[getter]
    fn seconds(&self) -> f64 {
        self.deadline.remaining().as_secs_f64()
    }

    fn offer(&self, values: Vec<f64>) {
        let _ = self.news.send(News::Solution(values));
    }

    fn raise_bound(&self, bound: f64) {
        let _ = self.news.send(News::Bound(bound));
    }
}

pub struct Solver {
    object: Object,
    /// The rows that it has been told, once it has been told the columns.
    rows: Option<usize>,
}

impl Solver {
    pub fn new(object: Object) -> Self {
        Self { object, rows: None }
    }

    /// Tells it what the model has gained.
    fn update(&mut self, model: &Model) -> Result<()> {
        let known = self.rows.replace(model.rows().len());
        self.object.call(|solver| {
            if known.is_none() {
                let columns = model.columns().iter().map(|each| (each.cost, each.integer));
                let columns: (Vec<_>, Vec<_>) = columns.unzip();
                solver.call_method1("add_columns", columns)?;
            }
            let rows = model.rows()[known.unwrap_or(0)..].iter();
            let rows: Vec<_> = rows
                .map(|row| (&row.terms, row.lower(), row.limit))
                .collect();
            if !rows.is_empty() {
                solver.call_method1("add_rows", (rows,))?;
            }
            Ok(())
        })
    }
}

fn unknown(status: &str) -> Error {
    Error::Failure(format!("the solver gave the unknown status `{status}`"))
}

impl mip::Solver for Solver {
    fn relax(&mut self, model: &Model, scope: &Scope, deadline: Deadline) -> Result<Relaxed> {
        self.update(model)?;
        let [lower, upper] = scope.bounds(model);
        let arguments = (lower, upper, deadline.remaining().as_secs_f64());
        let (status, values, duals): (String, _, _) =
            (self.object).call(|solver| solver.call_method1("relax", arguments)?.extract())?;
        Ok(match status.as_str() {
            "optimal" => Relaxed::Optimal { values, duals },
            "infeasible" => Relaxed::Infeasible { ray: duals },
            "timeout" => Relaxed::OutOfTime { duals },
            "failed" => Relaxed::Failed,
            other => return Err(unknown(other)),
        })
    }

    /// Python runs on a second thread, since it cannot hold the observer that this one borrows.
    fn branch(&mut self, model: &Model, branching: Branching) -> Result<Searched> {
        self.update(model)?;
        let ((news, heard), object) = (mpsc::channel(), self.object.clone());
        let search = Search {
            start: branching.start.map(<[f64]>::to_vec),
            seed: branching.seed,
            deadline: branching.deadline,
            news: news.clone(),
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let started = thread.spawn(move || {
            let end = object.call(|solver| solver.call_method1("branch", (search,))?.extract());
            drop(object);
            news.send(News::End(end))
        });
        started.map_err(|_| Error::OutOfMemory)?;
        let (status, bound, nodes) = loop {
            match heard.recv().expect("the search says how it ends") {
                News::Solution(values) => (branching.observer)(Event::Incumbent(&values)),
                News::Bound(bound) => (branching.observer)(Event::Bound(bound)),
                News::End(end) => break end?,
            }
        };
        Ok(match status.as_str() {
            "optimal" => Searched::Optimal { bound, nodes },
            "infeasible" => Searched::Infeasible { nodes },
            "timeout" => Searched::OutOfTime { nodes },
            "failed" => Searched::Declined,
            other => return Err(unknown(other)),
        })
    }

    /// The interpreter runs one thread at a time, so the others would only wait out their limits.
    fn is_reentrant(&self) -> bool {
        false
    }

    fn version(&self) -> Option<String> {
        let version = self
            .object
            .call(|solver| solver.call_method0("version")?.extract());
        version.unwrap_or_default()
    }
}
