//! A coalescing problem as its file states it.

use crate::errors::{Error, InputError, exception};
use crate::graph::{Graph, coloring, numbers};
use pyo3::prelude::*;
use regopt::Cost;
use regopt::coalesce;
use std::path::PathBuf;

#[pyclass(module = "regopt", eq)]
#[derive(PartialEq)]
pub struct Problem(pub coalesce::Problem);

#[pymethods]
impl Problem {
    #[new]
    #[pyo3(signature = (nodes, registers, interferences = Vec::new(), affinities = Vec::new()))]
    fn new(
        nodes: usize,
        registers: usize,
        interferences: Vec<(usize, usize)>,
        affinities: Vec<(usize, usize, Cost)>,
    ) -> PyResult<Self> {
        let empty = coalesce::Problem::new(nodes, registers);
        let mut problem = Self(empty.map_err(InputError::new_err)?);
        for (u, v) in interferences {
            problem.add_interference(u, v)?;
        }
        for (u, v, weight) in affinities {
            problem.add_affinity(u, v, weight)?;
        }
        Ok(problem)
    }

    #[staticmethod]
    #[pyo3(signature = (path, registers = None))]
    fn read(path: PathBuf, registers: Option<usize>) -> PyResult<Self> {
        let problem = coalesce::Problem::read_with(path, registers);
        problem.map(Self).map_err(exception)
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        let problem = coalesce::Problem::parse("text", text);
        problem.map(Self).map_err(exception)
    }

    fn add_interference(&mut self, u: usize, v: usize) -> PyResult<()> {
        self.0.add_interference(u, v).map_err(InputError::new_err)
    }

    fn add_affinity(&mut self, u: usize, v: usize, weight: Cost) -> PyResult<()> {
        (self.0.add_affinity(u, v, weight)).map_err(InputError::new_err)
    }

    #[getter]
    fn nodes(&self) -> usize {
        self.0.nodes()
    }

    #[getter]
    fn registers(&self) -> usize {
        self.0.registers()
    }

    #[getter]
    fn interferences(&self) -> Vec<(u32, u32)> {
        let pairs = self.0.interferences().iter();
        pairs.map(|(u, v)| (u.0, v.0)).collect()
    }

    #[getter]
    fn affinities(&self) -> Vec<(u32, u32, Cost)> {
        let all = self.0.affinities().iter();
        all.map(|each| (each.u.0, each.v.0, each.weight)).collect()
    }

    fn graph(&self) -> Graph {
        Graph::new(coalesce::Graph::from(&self.0))
    }

    fn check(&self, colors: Vec<u8>) -> PyResult<Cost> {
        let illegal = |why| Error::new_err(format!("illegal: {why}"));
        coalesce::check(&self.0, &coloring(colors)).map_err(illegal)
    }

    fn read_solution(&self, path: PathBuf) -> PyResult<Vec<u32>> {
        self.0.read_solution(path).map(numbers).map_err(exception)
    }

    fn solution_text(&self, colors: Vec<u8>) -> String {
        self.0.solution_text(&coloring(colors))
    }

    #[allow(clippy::type_complexity)]
    fn __getnewargs__(&self) -> (usize, usize, Vec<(u32, u32)>, Vec<(u32, u32, Cost)>) {
        (
            self.nodes(),
            self.registers(),
            self.interferences(),
            self.affinities(),
        )
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!(
            "<Problem of {} nodes, {} registers, {} interferences, {} affinities>",
            self.nodes(),
            self.registers(),
            self.0.interferences().len(),
            self.0.affinities().len()
        )
    }
}
