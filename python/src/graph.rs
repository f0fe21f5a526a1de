//! The graph that a plug-in sees. A number that is out of range is an `IndexError`.

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFrozenSet, PyRange, PyTuple};
use regopt::Cost;
use regopt::coalesce::{self, Color, Coloring, Edge, Node};

#[pyclass(module = "regopt", frozen)]
pub struct Graph {
    pub graph: coalesce::Graph,
    /// Made once, since a loop may index it.
    affinities: PyOnceLock<Py<PyTuple>>,
}

pub fn coloring(colors: Vec<u8>) -> Coloring {
    colors.into_iter().map(Color).collect()
}

/// Not bytes, which Python would get as `bytes`.
pub fn numbers(colors: impl IntoIterator<Item = Color>) -> Vec<u32> {
    colors.into_iter().map(|color| color.0.into()).collect()
}

fn below(kind: &str, index: usize, count: usize) -> PyResult<usize> {
    let beyond = || PyIndexError::new_err(format!("there is no {kind} {index}, only {count}"));
    (index < count).then_some(index).ok_or_else(beyond)
}

impl Graph {
    pub fn new(graph: coalesce::Graph) -> Self {
        let affinities = PyOnceLock::new();
        Self { graph, affinities }
    }

    pub fn node(&self, index: usize) -> PyResult<Node> {
        below("node", index, self.graph.node_count()).map(Node::new)
    }

    pub fn color(&self, index: usize) -> PyResult<Color> {
        below("color", index, self.graph.registers()).map(Color::new)
    }

    pub fn edge(&self, index: usize) -> PyResult<Edge> {
        below("affinity", index, self.graph.affinities().len()).map(Edge::new)
    }
}

#[pymethods]
impl Graph {
    #[getter]
    fn registers(&self) -> usize {
        self.graph.registers()
    }

    #[getter]
    fn colors<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyRange>> {
        PyRange::new(py, 0, self.registers() as isize)
    }

    #[getter]
    fn nodes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyRange>> {
        PyRange::new(py, 0, self.graph.node_count() as isize)
    }

    #[getter]
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyRange>> {
        PyRange::new(
            py,
            self.registers() as isize,
            self.graph.node_count() as isize,
        )
    }

    #[getter]
    fn affinities(&self, py: Python) -> PyResult<Py<PyTuple>> {
        let all = self.graph.affinities().iter();
        let all = all.map(|each| (each.u.0, each.v.0, each.weight));
        let made =
            (self.affinities).get_or_try_init(py, || PyTuple::new(py, all).map(Bound::unbind));
        Ok(made?.clone_ref(py))
    }

    #[getter]
    fn interferences(&self) -> Vec<(u32, u32)> {
        self.graph
            .interferences()
            .map(|(u, v)| (u.0, v.0))
            .collect()
    }

    #[getter]
    fn cliques(&self) -> Vec<Vec<u32>> {
        let members = |clique: &Vec<Node>| clique.iter().map(|node| node.0).collect();
        self.graph.cliques().iter().map(members).collect()
    }

    fn allowed<'py>(&self, py: Python<'py>, v: usize) -> PyResult<Bound<'py, PyFrozenSet>> {
        PyFrozenSet::new(py, numbers(self.graph.allowed(self.node(v)?).iter()))
    }

    fn neighbors(&self, v: usize) -> PyResult<Vec<u32>> {
        let neighbors = self.graph.neighbors(self.node(v)?);
        Ok(neighbors.iter().map(|node| node.0).collect())
    }

    fn links(&self, v: usize) -> PyResult<Vec<(u32, u32, Cost)>> {
        let links = self.graph.links(self.node(v)?).iter();
        Ok(links
            .map(|link| (link.to.0, link.edge.0, link.weight))
            .collect())
    }

    fn must_differ(&self, u: usize, v: usize) -> PyResult<bool> {
        Ok(self.graph.must_differ(self.node(u)?, self.node(v)?))
    }

    fn edge_between(&self, u: usize, v: usize) -> PyResult<Option<u32>> {
        let edge = self.graph.edge_between(self.node(u)?, self.node(v)?);
        Ok(edge.map(|edge| edge.0))
    }

    fn label(&self, v: usize) -> PyResult<u32> {
        Ok(self.graph.label(self.node(v)?).0)
    }

    fn blank_coloring(&self) -> Vec<u32> {
        numbers(self.graph.blank_coloring())
    }

    fn cost(&self, colors: Vec<u8>) -> Option<Cost> {
        let coloring = coloring(colors);
        (self.graph.admits(&coloring)).then(|| self.graph.cost(&coloring))
    }
}
