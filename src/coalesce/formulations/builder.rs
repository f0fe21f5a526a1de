//! What all formulations share: the objective, and the rows of a legal coloring.

use super::Variables;
use super::variables::{Meaning, Slot};
use crate::coalesce::{Color, ColorSet, Edge, Graph, Node};
use crate::mip::Model;
use good_lp::{Constraint, Expression, Variable, constraint};
use std::ops::Deref;

/// A model of one graph while it is written. It gives access to its [`Variables`].
pub struct Builder<'g> {
    model: Model,
    variables: Variables<'g>,
}

impl<'g> Deref for Builder<'g> {
    type Target = Variables<'g>;

    fn deref(&self) -> &Self::Target {
        &self.variables
    }
}

impl<'g> Builder<'g> {
    /// Minimize the weighted sum of y, under no constraint yet.
    pub(crate) fn with_splits(graph: &'g Graph, certifies: bool) -> Self {
        let variables = Variables {
            graph,
            splits: Vec::new(),
            colors: Vec::new(),
            agreements: Vec::new(),
            meanings: Vec::new(),
            handles: Vec::new(),
            witnesses: certifies.then(Default::default),
        };
        let model = Model::default();
        let mut builder = Self { model, variables };
        for (e, affinity) in graph.edges() {
            let name = format!("y_{}", builder.ends(e));
            let y = builder.model.binary(name, affinity.weight);
            let slot = builder.slot(y, Meaning::Split(e));
            builder.variables.splits.push(slot);
        }
        builder
    }

    /// Adds x: one color for each value, and each color at most once in each clique or edge.
    pub(crate) fn add_coloring(&mut self, cliques: bool) {
        let graph = self.graph();
        self.variables.colors = vec![None; graph.node_count() * graph.registers()];
        // A register that interferes with itself has no color, and gets the row 0 = 1.
        let is_open = |&v: &Node| !graph.is_register(v) || graph.allowed(v).is_empty();
        for v in graph.nodes().filter(is_open) {
            let mut colors = Expression::default();
            for c in graph.allowed(v).iter() {
                let x = self.model.binary(format!("x_{}_{c}", graph.label(v)), 0);
                let cell = self.cell(v.index(), c);
                self.variables.colors[cell] = Some(self.slot(x, Meaning::Has(v, c)));
                colors += x;
            }
            self.require("color", constraint!(colors == 1));
        }
        if cliques {
            graph
                .cliques()
                .iter()
                .for_each(|clique| self.keep_apart(clique));
        } else {
            graph
                .interferences()
                .for_each(|(u, v)| self.keep_apart(&[u, v]));
        }
    }

    fn keep_apart(&mut self, clique: &[Node]) {
        for c in self.graph().colors().iter() {
            let slots = clique
                .iter()
                .filter_map(|v| self.colors[self.cell(v.index(), c)]);
            let holders: Expression = slots.map(|slot| slot.0).sum();
            let row = self.on_clique(constraint!(holders <= 1), std::iter::empty());
            self.require("interference", row);
        }
    }

    /// Adds the variable [`z[e,c]`](Variables::z), in [0, 1] and bound by no row yet.
    pub fn add_agreement(&mut self, e: Edge, c: Color) -> Variable {
        let cells = self.graph().affinities().len() * self.graph().registers();
        self.variables.agreements.resize(cells, None);
        let z = self.model.fraction(format!("z_{}_{c}", self.ends(e)));
        let cell = self.cell(e.index(), c);
        self.variables.agreements[cell] = Some(self.slot(z, Meaning::Agree(e, c)));
        z
    }

    /// Adds a 0/1 variable of the formulation's own. `holds` says for which colorings it is 1.
    ///
    /// The name, in letters, digits and `_`, is the variable's in exported files. A certificate has
    /// to assume the rows with such a variable.
    pub fn add_variable(
        &mut self,
        name: String,
        holds: impl Fn(&[Color]) -> bool + 'static,
    ) -> Variable {
        let variable = self.model.binary(name, 0);
        self.slot(variable, Meaning::Other(Box::new(holds))).0
    }

    /// Adds a 0/1 variable that says whether a node has one of some colors.
    pub fn add_membership(&mut self, name: String, v: Node, colors: ColorSet) -> Variable {
        let variable = self.model.binary(name, 0);
        self.slot(variable, Meaning::In(v, colors)).0
    }

    /// Adds a constraint. `family` names its row in exported files.
    pub fn require(&mut self, family: &'static str, constraint: Constraint) {
        self.model.require(family, constraint);
    }

    pub(crate) fn finish(self) -> (Model, Variables<'g>) {
        (self.model, self.variables)
    }

    fn slot(&mut self, variable: Variable, meaning: Meaning) -> Slot {
        self.variables.meanings.push(meaning);
        self.variables.handles.push(variable);
        (variable, self.variables.meanings.len() - 1)
    }

    fn ends(&self, e: Edge) -> String {
        let (graph, affinity) = (self.graph(), self.graph().affinities()[e]);
        format!("{}_{}", graph.label(affinity.u), graph.label(affinity.v))
    }
}
