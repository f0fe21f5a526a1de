//! The module `regopt._native`. It converts between Python's values and regopt's, and decides nothing.

mod commands;
mod errors;
mod expression;
mod graph;
mod plugins;
mod point;
mod problem;
mod solver;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        commands::{Desk, Registry, read_results, verify},
        errors::{Error, InputError},
        expression::{Expression, Inequality, Variables},
        graph::Graph,
        point::Point,
        problem::Problem,
        solver::Search,
    };
    #[pymodule_init]
    fn init(_module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        regopt::link_veripb!();
        Ok(())
    }

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
