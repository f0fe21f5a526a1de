//! A copy of a fractional point, by variable and as arrays.

use crate::expression::no_z;
use crate::graph::Graph;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyBytes;
use regopt::coalesce;

/// Numbers with their shape. NumPy is loaded only if the array is asked for.
struct Table {
    values: Vec<f64>,
    shape: Vec<usize>,
    array: PyOnceLock<Py<PyAny>>,
}

impl Table {
    fn new(values: Vec<f64>, shape: &[usize]) -> Self {
        let (shape, array) = (shape.to_vec(), PyOnceLock::new());
        Self {
            values,
            shape,
            array,
        }
    }

    fn array(&self, py: Python) -> PyResult<Py<PyAny>> {
        let make = || -> PyResult<_> {
            let bytes: Vec<u8> = self.values.iter().flat_map(|x| x.to_ne_bytes()).collect();
            let flat =
                (py.import("numpy")?).call_method1("frombuffer", (PyBytes::new(py, &bytes),))?;
            Ok(flat.call_method1("reshape", (&self.shape,))?.unbind())
        };
        Ok(self.array.get_or_try_init(py, make)?.clone_ref(py))
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        self.values[row * self.shape[1] + column]
    }
}

#[pyclass(module = "regopt", frozen)]
pub struct Point {
    #[pyo3(get)]
    graph: Py<Graph>,
    x: Table,
    y: Table,
    z: Option<Table>,
}

impl Point {
    pub fn new(point: coalesce::Point, graph: Py<Graph>) -> Self {
        let of = &graph.get().graph;
        let (colors, edges) = (of.colors().iter(), of.edges().map(|edge| edge.0));
        let x = of
            .nodes()
            .flat_map(|v| colors.clone().map(move |c| point.x(v, c)));
        let z = edges
            .clone()
            .flat_map(|e| colors.clone().map(move |c| point.z(e, c)));
        let (registers, affinities) = (of.registers(), of.affinities().len());
        let (x, z): (_, Option<_>) = (x.collect(), z.collect());
        Self {
            x: Table::new(x, &[of.node_count(), registers]),
            y: Table::new(edges.map(|e| point.y(e)).collect(), &[affinities]),
            z: z.map(|z| Table::new(z, &[affinities, registers])),
            graph,
        }
    }
}

#[pymethods]
impl Point {
    fn x(&self, v: usize, c: usize) -> PyResult<f64> {
        let graph = self.graph.get();
        Ok(self.x.at(graph.node(v)?.index(), graph.color(c)?.index()))
    }

    fn y(&self, e: usize) -> PyResult<f64> {
        Ok(self.y.values[self.graph.get().edge(e)?])
    }

    fn z(&self, e: usize, c: usize) -> PyResult<f64> {
        let (graph, z) = (self.graph.get(), self.z.as_ref().ok_or_else(no_z)?);
        Ok(z.at(graph.edge(e)?.index(), graph.color(c)?.index()))
    }

    #[getter]
    fn xs(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.x.array(py)
    }

    #[getter]
    fn ys(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.y.array(py)
    }

    #[getter]
    fn zs(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.z.as_ref().ok_or_else(no_z)?.array(py)
    }
}
