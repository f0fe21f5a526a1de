//! Inequalities that come with the reason why they hold, and a model's side of a certificate.

use super::variables::{Meaning, Variables};
use crate::certificate::{self, Refutation, Witness};
use crate::coalesce::{ColorSet, Edge, Node};
use crate::mip::Row;
use good_lp::{Constraint, IntoAffineExpression, Variable, constraint};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// A node, and the affinities that join others to it.
#[derive(Debug, Clone)]
pub struct Group {
    /// The node.
    pub root: Node,
    /// The affinities.
    pub edges: Vec<Edge>,
}

/// The same for an inequality and for its row. A collision could only lose a certificate.
fn fingerprint(terms: impl Iterator<Item = (Variable, f64)>, limit: f64) -> u64 {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let each = terms
        .filter(|term| term.1 != 0.0)
        .map(|(x, a)| hasher.hash_one((x, a.to_bits())));
    each.fold(limit.to_bits(), u64::wrapping_add)
}

impl Variables<'_> {
    fn labels(&self, nodes: impl IntoIterator<Item = Node>) -> Vec<u32> {
        nodes.into_iter().map(|v| self.graph.label(v).0).collect()
    }

    fn witnessed(&self, inequality: Constraint, witness: impl FnOnce() -> Witness) -> Constraint {
        if let Some(witnesses) = &self.witnesses {
            let sum = inequality.expression();
            let key = fingerprint(sum.linear_coefficients(), 0.0 - sum.constant());
            witnesses.borrow_mut().entry(key).or_insert_with(witness);
        }
        inequality
    }

    /// These affinities join t terminals that must all differ, so t - 1 of them are split.
    ///
    /// A certificate carries the terminals, so the inequality can be verified at any size.
    pub fn tree_cut(
        &self,
        terminals: &[Node],
        edges: impl IntoIterator<Item = Edge>,
    ) -> Constraint {
        let cut = constraint!(self.splits(edges) >= terminals.len() as f64 - 1.0);
        self.witnessed(cut, || {
            Witness::Tree(self.labels(terminals.iter().copied()))
        })
    }

    /// Unless they are split, these groups must all differ and have one of `colors`. So all but that
    /// many of them have a split.
    ///
    /// A certificate carries the groups, so the inequality can be verified at any size.
    pub fn hall_cut(&self, colors: ColorSet, groups: &[Group]) -> Constraint {
        let splits = self.splits(groups.iter().flat_map(|group| group.edges.iter().copied()));
        let stated = |group: &Group| certificate::Group {
            root: self.graph.label(group.root).0,
            splits: group
                .edges
                .iter()
                .map(|&e| self.position_of_y(e) as u32 + 1)
                .collect(),
        };
        let cut = constraint!(splits >= groups.len() as f64 - colors.len() as f64);
        self.witnessed(cut, || Witness::Hall(groups.iter().map(stated).collect()))
    }

    /// Marks a row that holds because its nodes, and the `others`, all differ.
    pub(crate) fn on_clique(
        &self,
        row: Constraint,
        others: impl Iterator<Item = Node>,
    ) -> Constraint {
        self.witnessed(row, || Witness::Clique(self.labels(others)))
    }

    pub(crate) fn witness(&self, row: &Row) -> Witness {
        let key = fingerprint(
            row.terms.iter().map(|&(j, a)| (self.handles[j], a)),
            row.limit,
        );
        let known = (self.witnesses.as_ref()).and_then(|all| all.borrow().get(&key).cloned());
        known.unwrap_or_default()
    }

    /// What each column stands for.
    pub(crate) fn stated(&self) -> Vec<certificate::Variable> {
        use certificate::Variable::{Agree, In, Split, Unknown};
        let label = |v: Node| self.graph.label(v).0;
        let ends = |e: Edge| self.graph.affinities()[e];
        let stated = |meaning: &Meaning| match *meaning {
            Meaning::Split(e) => Split(label(ends(e).u), label(ends(e).v)),
            Meaning::Has(v, c) => In(label(v), ColorSet::only(c).mask()),
            Meaning::In(v, colors) => In(label(v), colors.mask()),
            Meaning::Agree(e, c) => Agree(label(ends(e).u), label(ends(e).v), c.0),
            Meaning::Other(_) => Unknown,
        };
        self.meanings.iter().map(stated).collect()
    }

    /// A proof over the columns and then `more` variables, as a part of a certificate.
    pub(crate) fn proof(
        &self,
        more: &[certificate::Variable],
        refutation: Refutation,
    ) -> certificate::Part {
        certificate::Part::Linear {
            values: self.labels(self.graph.values()),
            variables: [&self.stated(), more].concat(),
            refutation,
        }
    }
}
