//! Inequalities written with Python's operators. They name variables by meaning, so that Python can keep them.

use crate::graph::Graph;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use regopt::coalesce::{self, Color, Edge, Node};
use regopt::good_lp::{self, Constraint};
use std::fmt;

const NO_Z: &str = "this formulation has no variables z; ask `vars.has_z` first";

#[derive(Clone, Copy)]
enum Variable {
    X(Node, Color),
    Y(Edge),
    Z(Edge, Color),
}

#[pyclass(module = "regopt", frozen, from_py_object, str)]
#[derive(Clone, Default)]
pub struct Expression {
    terms: Vec<(Variable, f64)>,
    constant: f64,
}

/// The expression is at most 0, or is 0.
#[pyclass(module = "regopt", frozen, from_py_object)]
#[derive(Clone)]
pub struct Inequality {
    expression: Expression,
    is_equality: bool,
}

#[derive(FromPyObject)]
enum Operand {
    Expression(Expression),
    Number(f64),
}

/// What a cut yields. A comparison of empty sums is one of numbers.
#[derive(FromPyObject)]
pub enum Yielded {
    Inequality(Inequality),
    #[pyo3(annotation = "bool")]
    Constant(bool),
}

impl fmt::Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for &(variable, coefficient) in &self.terms {
            write!(out, "{coefficient:+} ")?;
            match variable {
                Variable::X(v, c) => write!(out, "x({v}, {c}) "),
                Variable::Y(e) => write!(out, "y({e}) "),
                Variable::Z(e, c) => write!(out, "z({e}, {c}) "),
            }?;
        }
        write!(out, "{:+}", self.constant)
    }
}

impl Expression {
    fn of(variables: impl IntoIterator<Item = Variable>) -> Self {
        let terms = variables.into_iter().map(|each| (each, 1.0)).collect();
        Self {
            terms,
            constant: 0.0,
        }
    }

    /// Adds `factor` times the operand.
    fn plus(mut self, factor: f64, operand: Operand) -> Self {
        match operand {
            Operand::Number(number) => self.constant += factor * number,
            Operand::Expression(other) => {
                self.constant += factor * other.constant;
                let terms = other.terms.into_iter();
                (self.terms).extend(terms.map(|(variable, a)| (variable, factor * a)));
            }
        }
        self
    }

    fn at_most_zero(self) -> Inequality {
        Inequality {
            expression: self,
            is_equality: false,
        }
    }
}

#[pymethods]
impl Expression {
    /// Has NumPy's numbers leave the operators to us.
    #[classattr]
    fn __array_ufunc__() -> Option<bool> {
        None
    }

    fn __add__(&self, other: Operand) -> Self {
        self.clone().plus(1.0, other)
    }

    fn __radd__(&self, other: Operand) -> Self {
        self.__add__(other)
    }

    fn __sub__(&self, other: Operand) -> Self {
        self.clone().plus(-1.0, other)
    }

    fn __rsub__(&self, other: Operand) -> Self {
        self.__neg__().plus(1.0, other)
    }

    fn __neg__(&self) -> Self {
        self.__mul__(-1.0)
    }

    fn __mul__(&self, factor: f64) -> Self {
        Self::default().plus(factor, Operand::Expression(self.clone()))
    }

    fn __rmul__(&self, factor: f64) -> Self {
        self.__mul__(factor)
    }

    fn __truediv__(&self, divisor: f64) -> Self {
        self.__mul__(1.0 / divisor)
    }

    fn __le__(&self, other: Operand) -> Inequality {
        self.__sub__(other).at_most_zero()
    }

    fn __ge__(&self, other: Operand) -> Inequality {
        self.__rsub__(other).at_most_zero()
    }

    fn __eq__(&self, other: Operand) -> Inequality {
        Inequality {
            is_equality: true,
            ..self.__le__(other)
        }
    }

    fn __repr__(&self) -> String {
        self.to_string()
    }
}

#[pymethods]
impl Inequality {
    /// Python would keep only one half of `a <= b <= c`.
    fn __bool__(&self) -> PyResult<bool> {
        let reason =
            "an inequality is neither true nor false; yield each half of a chain by itself";
        Err(PyTypeError::new_err(reason))
    }

    fn __repr__(&self) -> String {
        let relation = if self.is_equality { "==" } else { "<=" };
        format!("{} {relation} 0", self.expression)
    }
}

impl Yielded {
    /// The constraint in one model's variables. `graph` is that model's.
    pub fn constraint(self, vars: &coalesce::Variables, graph: &Graph) -> PyResult<Constraint> {
        let Inequality {
            expression,
            is_equality,
        } = match self {
            Self::Inequality(inequality) => inequality,
            Self::Constant(holds) => return Ok(good_lp::Expression::from(f64::from(!holds)).leq(0)),
        };
        // An inequality may have been kept from another graph.
        let (node, edge) = (
            |v: Node| graph.node(v.index()),
            |e: Edge| graph.edge(e.index()),
        );
        let color = |c: Color| graph.color(c.index());
        let mut sum = good_lp::Expression::from(expression.constant);
        for (variable, coefficient) in expression.terms {
            let term = match variable {
                Variable::X(v, c) => vars.x(node(v)?, color(c)?),
                Variable::Y(e) => vars.y(edge(e)?).into(),
                Variable::Z(e, c) => vars.z(edge(e)?, color(c)?).ok_or_else(no_z)?,
            };
            sum += coefficient * term;
        }
        Ok(if is_equality { sum.eq(0) } else { sum.leq(0) })
    }
}

pub fn no_z() -> PyErr {
    PyValueError::new_err(NO_Z)
}

#[pyclass(module = "regopt", frozen, get_all)]
pub struct Variables {
    pub graph: Py<Graph>,
    pub has_z: bool,
}

#[pymethods]
impl Variables {
    fn x(&self, v: usize, c: usize) -> PyResult<Expression> {
        let graph = self.graph.get();
        Ok(Expression::of([Variable::X(
            graph.node(v)?,
            graph.color(c)?,
        )]))
    }

    fn y(&self, e: usize) -> PyResult<Expression> {
        Ok(Expression::of([Variable::Y(self.graph.get().edge(e)?)]))
    }

    fn z(&self, e: usize, c: usize) -> PyResult<Expression> {
        let graph = self.has_z.then(|| self.graph.get()).ok_or_else(no_z)?;
        Ok(Expression::of([Variable::Z(
            graph.edge(e)?,
            graph.color(c)?,
        )]))
    }

    fn splits(&self, edges: &Bound<PyAny>) -> PyResult<Expression> {
        let y = |e: PyResult<Bound<PyAny>>| self.graph.get().edge(e?.extract()?).map(Variable::Y);
        let all: PyResult<Vec<_>> = edges.try_iter()?.map(y).collect();
        all.map(Expression::of)
    }
}
