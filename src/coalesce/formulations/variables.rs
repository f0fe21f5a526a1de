//! A model's variables by what they mean, and their values at one point.

use crate::certificate::Witness;
use crate::coalesce::{Color, ColorSet, Edge, Graph, Node};
use good_lp::{Expression, Variable};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// A variable with its place in the solver's vectors.
pub(super) type Slot = (Variable, usize);

/// When a variable is 1.
pub(super) enum Meaning {
    Split(Edge),
    Has(Node, Color),
    In(Node, ColorSet),
    Agree(Edge, Color),
    Other(Box<Predicate>),
}

type Predicate = dyn Fn(&[Color]) -> bool;

/// The variables of one model of one graph.
pub struct Variables<'g> {
    pub(super) graph: &'g Graph,
    pub(super) splits: Vec<Slot>,
    /// By node and color.
    pub(super) colors: Vec<Option<Slot>>,
    /// By affinity and color; empty if the formulation has none.
    pub(super) agreements: Vec<Option<Slot>>,
    /// By position.
    pub(super) meanings: Vec<Meaning>,
    /// By position.
    pub(super) handles: Vec<Variable>,
    /// The witnesses of the inequalities so far, by their fingerprints, if a certificate is wanted.
    pub(super) witnesses: Option<RefCell<FxHashMap<u64, Witness>>>,
}

impl<'g> Variables<'g> {
    /// The graph as the solver sees it: one part, after the reductions.
    pub fn graph(&self) -> &'g Graph {
        self.graph
    }

    /// `y[e]`: the ends of the affinity have different colors.
    pub fn y(&self, e: Edge) -> Variable {
        self.splits[e].0
    }

    /// The sum of y over some affinities. One that is listed twice counts twice.
    pub fn splits(&self, edges: impl IntoIterator<Item = Edge>) -> Expression {
        edges.into_iter().map(|e| self.y(e)).sum()
    }

    /// `x[v,c]`: the node has this color. It is a constant for a register or a barred color.
    pub fn x(&self, v: Node, c: Color) -> Expression {
        match self.colors[self.cell(v.index(), c)] {
            Some((variable, _)) => variable.into(),
            None => f64::from(v == c.register()).into(),
        }
    }

    /// `z[e,c]`: both ends of the affinity have this color. `None` if the formulation has no z.
    pub fn z(&self, e: Edge, c: Color) -> Option<Expression> {
        let slot = self.agreements.get(self.cell(e.index(), c))?;
        Some(slot.map(|slot| slot.0.into()).unwrap_or_default())
    }

    pub(super) fn cell(&self, index: usize, c: Color) -> usize {
        let registers = self.graph.registers();
        assert!(c.index() < registers, "color {c} is out of range");
        index * registers + c.index()
    }

    pub(crate) fn position_of_y(&self, e: Edge) -> usize {
        self.splits[e].1
    }

    /// The 0/1 vector of a coloring.
    pub(crate) fn encode(&self, coloring: &[Color]) -> Vec<f64> {
        let ends = |e: Edge| {
            let affinity = self.graph.affinities()[e];
            (coloring[affinity.u], coloring[affinity.v])
        };
        let holds = |meaning: &Meaning| match *meaning {
            Meaning::Split(e) => ends(e).0 != ends(e).1,
            Meaning::Has(v, c) => coloring[v] == c,
            Meaning::In(v, colors) => colors.contains(coloring[v]),
            Meaning::Agree(e, c) => ends(e) == (c, c),
            Meaning::Other(ref holds) => holds(coloring),
        };
        self.meanings.iter().map(holds).map(f64::from).collect()
    }

    pub(crate) fn at<'a>(&'a self, values: &'a [f64]) -> Point<'a> {
        Point {
            variables: self,
            values,
        }
    }
}

/// The values of the variables in a solution of the relaxation, each from 0 to 1.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    variables: &'a Variables<'a>,
    values: &'a [f64],
}

impl Point<'_> {
    fn value(&self, slot: Slot) -> f64 {
        self.values[slot.1].clamp(0.0, 1.0)
    }

    /// The value of [`Variables::y`].
    pub fn y(&self, e: Edge) -> f64 {
        self.value(self.variables.splits[e])
    }

    /// The value of [`Variables::x`].
    pub fn x(&self, v: Node, c: Color) -> f64 {
        let slot = self.variables.colors[self.variables.cell(v.index(), c)];
        slot.map_or(f64::from(v == c.register()), |slot| self.value(slot))
    }

    /// The value of [`Variables::z`].
    pub fn z(&self, e: Edge, c: Color) -> Option<f64> {
        let slot = (self.variables.agreements).get(self.variables.cell(e.index(), c))?;
        Some(slot.map_or(0.0, |slot| self.value(slot)))
    }
}
