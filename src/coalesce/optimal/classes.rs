//! The two-class relaxation: the splits y, and in place of colors one bit s[v] for each value.
//!
//! s[v] says that v's color is in one scarce class, such as the callee-saved registers. An unsplit
//! affinity keeps the bit, and a clique has only so much room on either side of the class.

use crate::coalesce::{Builder, ColorSet, Graph, Node, Variables};
use crate::mip::Model;
use good_lp::{Expression, constraint};
use itertools::Itertools;

/// The family of the rows that limit a clique.
pub(super) const CAPACITY: &str = "capacity";

/// The model's columns are the y in order, then the s of `undecided` in order.
pub(super) struct TwoClasses<'g> {
    pub class: ColorSet,
    /// The values that can have a color on either side.
    pub undecided: Vec<Node>,
    pub variables: Variables<'g>,
}

/// The commonest set of allowed colors that is small.
fn scarce_class(graph: &Graph) -> ColorSet {
    let sets = graph.values().map(|v| graph.allowed(v));
    let small = sets.filter(|set| 3 * set.len() <= 2 * graph.registers());
    let commonest = small.sorted().dedup_with_count().max();
    commonest.map_or(graph.colors(), |(_, set)| set)
}

impl<'g> TwoClasses<'g> {
    pub fn new(graph: &'g Graph, certifies: bool) -> (Self, Model) {
        let (mut builder, class) = (Builder::with_splits(graph, certifies), scarce_class(graph));
        let mut undecided = Vec::new();
        let membership = |v: Node| -> Expression {
            let allowed = graph.allowed(v);
            if allowed.is_subset(class) || (allowed & class).is_empty() {
                return f64::from(allowed.is_subset(class)).into();
            }
            undecided.push(v);
            (builder.add_membership(format!("s_{}", graph.label(v)), v, class)).into()
        };
        let s: Vec<Expression> = graph.nodes().map(membership).collect();
        for (e, affinity) in graph.edges() {
            let difference = s[affinity.u].clone() - s[affinity.v].clone();
            builder.require("class", constraint!(builder.y(e) >= difference.clone()));
            builder.require("class", constraint!(builder.y(e) >= -difference));
        }
        for clique in graph.cliques() {
            let open = (clique.iter()).fold(ColorSet::EMPTY, |open, &v| open | graph.allowed(v));
            let inside: Expression = clique.iter().map(|&v| &s[v]).sum();
            let outside = clique.len() as f64 - inside.clone();
            for (count, side) in [(inside, open & class), (outside, open - class)] {
                let confined = clique
                    .iter()
                    .copied()
                    .filter(|&v| graph.allowed(v).is_subset(side));
                let row = builder.on_clique(constraint!(count <= side.len() as f64), confined);
                builder.require(CAPACITY, row);
            }
        }
        let (model, variables) = builder.finish();
        let classes = Self {
            class,
            undecided,
            variables,
        };
        (classes, model)
    }
}
