//! regopt's commands, with a program's plug-ins. Options cross as flags, and records as JSON.

use crate::errors::{exception, is_interrupted, outside};
use crate::graph::{Graph, numbers};
use crate::plugins::{self, Entry};
use crate::point::Point;
use crate::problem::Problem;
use pyo3::prelude::*;
use regopt::coalesce::lab::Verdict;
use regopt::experiment::{self, Machine, Overrides, Selection};
use regopt::results::Results;
use regopt::{Cost, Session, WorkerProgram, cli};
use serde_json::json;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

/// How to start this program again, as `regopt._program.Program` says.
#[derive(FromPyObject)]
struct Program {
    interpreter: PathBuf,
    arguments: Vec<OsString>,
    /// The file of the pickled plug-ins, if there are any.
    plugins: Option<PathBuf>,
    sources: Vec<OsString>,
    fingerprint: String,
}

impl From<Program> for WorkerProgram {
    fn from(program: Program) -> Self {
        let arguments = program.arguments.into_iter();
        let bare = arguments.fold(Self::at(program.interpreter), Self::with_argument);
        (program
            .plugins
            .into_iter()
            .fold(bare, Self::with_attachment))
        .with_identity(program.sources, program.fingerprint)
    }
}

#[derive(clap::Parser)]
#[command(no_binary_name = true)]
struct SolveFlags {
    #[command(flatten)]
    limits: Overrides,
    #[command(flatten)]
    selection: Selection,
    #[arg(long)]
    certificate: Option<PathBuf>,
}

#[derive(clap::Parser)]
#[command(no_binary_name = true)]
struct CheckFlags {
    #[command(flatten)]
    machine: Machine,
}

/// Whether a cut passed, the report, and a counterexample with its coloring.
type Trial = (bool, String, Option<Problem>, Option<Vec<u32>>);

#[pyclass(module = "regopt._native", frozen)]
pub struct Registry {
    entries: Vec<Arc<Entry>>,
    registry: regopt::Registry,
}

#[pymethods]
impl Registry {
    #[new]
    fn new(entries: Vec<Entry>) -> PyResult<Self> {
        let entries: Vec<_> = entries.into_iter().map(Arc::new).collect();
        let registry = plugins::registry(&entries)?;
        Ok(Self { entries, registry })
    }

    #[staticmethod]
    fn become_program(program: Program) {
        WorkerProgram::from(program).make_current();
    }

    fn main(&self, py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| cli::main_with(&self.registry, arguments))
    }

    fn run(&self, py: Python, arguments: Vec<OsString>) -> PyResult<()> {
        outside(py, || cli::run(&self.registry, arguments))
    }

    fn desk(&self, program: Program) -> PyResult<Desk> {
        let mut desk = experiment::Desk::new(plugins::registry(&self.entries)?, program.into());
        desk.interrupt_when(is_interrupted);
        Ok(Desk(desk))
    }

    #[staticmethod]
    fn check(
        py: Python,
        problem: PathBuf,
        solution: PathBuf,
        flags: Vec<OsString>,
    ) -> PyResult<Vec<Cost>> {
        outside(py, || {
            let (CheckFlags { machine }, mut costs) = (cli::parse(flags)?, Vec::new());
            experiment::check_files(&problem, &solution, &machine, |checked| {
                costs.push(checked.cost());
                Ok(())
            })?;
            Ok(costs)
        })
    }

    fn check_cut(
        &self,
        py: Python,
        name: &str,
        graphs: u64,
        seed: u64,
        on: Option<PyRef<Problem>>,
    ) -> PyResult<Trial> {
        let on = on.as_ref().map(|problem| &problem.0);
        let verdict = outside(py, || {
            let trial = self.registry.cut_trial(name, seed)?.on_this_thread();
            on.map_or_else(
                || Ok(trial.on_random_graphs(graphs)),
                |problem| trial.on(problem),
            )
        })?;
        let text = verdict.describe(name, "graphs", ToString::to_string);
        Ok(match verdict {
            Verdict::Failed(found) => (
                false,
                text,
                Some(Problem(found.problem)),
                found.coloring.map(numbers),
            ),
            other => (matches!(other, Verdict::Passed { .. }), text, None, None),
        })
    }

    fn relax(&self, py: Python, problem: &Problem, method: &str, seconds: f64) -> PyResult<Point> {
        let point = outside(py, || {
            let (method, session) = (self.registry.method(method)?, Session::new(seconds));
            method.with_relaxation(&problem.0, &session, |graph, point| {
                let graph = Python::attach(|py| Py::new(py, Graph::new(graph.clone())));
                Ok(graph.map(|graph| Point::new(point, graph)))
            })
        });
        point?
    }
}

#[pyclass(module = "regopt._native")]
pub struct Desk(experiment::Desk);

#[pymethods]
impl Desk {
    /// The runs, as JSON.
    fn solve(
        &mut self,
        py: Python,
        path: PathBuf,
        method: &str,
        flags: Vec<OsString>,
    ) -> PyResult<String> {
        let show = |printed: &str| {
            let write = |py: Python| {
                py.import("sys")?
                    .getattr("stderr")?
                    .call_method1("write", (printed,))
                    .map(drop)
            };
            let _ = Python::attach(write);
        };
        outside(py, || {
            let SolveFlags {
                limits,
                selection,
                certificate,
            } = cli::parse(flags)?;
            let runs = self.0.solve(
                &path,
                method,
                &limits,
                &selection,
                certificate.as_deref(),
                show,
            )?;
            Ok(json!(runs).to_string())
        })
    }
}

/// A folder's manifest, the names of its columns, and its records, as JSON.
#[pyfunction]
pub fn read_results(folder: PathBuf) -> PyResult<String> {
    let Results { manifest, records } = Results::read(&folder).map_err(exception)?;
    let columns = regopt::results::Record::columns();
    Ok(json!([manifest, columns, records]).to_string())
}

/// For each certificate of a file: whether it rests on no assumption, its bound, and that in words.
#[pyfunction]
pub fn verify(
    py: Python,
    problem: PathBuf,
    certificate: PathBuf,
    registers: Option<usize>,
) -> PyResult<Vec<(bool, Option<Cost>, String)>> {
    let proven = outside(py, || {
        regopt::verify::verify_files_with(problem, certificate, registers)
    })?;
    let each = proven.iter();
    Ok(each
        .map(|it| (it.assumptions.is_empty(), it.bound, it.to_string()))
        .collect())
}
