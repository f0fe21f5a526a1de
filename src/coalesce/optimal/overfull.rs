//! A clique with more members than colors shows at once that there is no coloring.

use crate::certificate::{self, Refutation, Row, Witness};
use crate::coalesce::parts::Part;
use crate::coalesce::{ColorSet, Graph, Node};
use crate::core::{Bound, Cost, Evidence};
use itertools::Itertools;

/// The search gives up after this many tests for an interference, which take about a second.
const MAX_TESTS: usize = 1 << 26;

struct Search<'a> {
    graph: &'a Graph,
    clique: Vec<Node>,
    tests: usize,
}

impl Search<'_> {
    /// Whether the clique is overfull, or becomes so with some of the candidates, which interfere with all of it.
    fn grows(&mut self, candidates: &[Node], open: ColorSet) -> bool {
        let graph = self.graph;
        if self.clique.len() > open.len() {
            return true;
        }
        // A clique has at most one member of each class of a coloring (Tomita's bound).
        let mut classes: Vec<Vec<Node>> = Vec::new();
        for &v in candidates {
            match classes
                .iter_mut()
                .find(|class| !class.iter().any(|&u| graph.interfere(u, v)))
            {
                Some(class) => class.push(v),
                None => classes.push(vec![v]),
            }
        }
        self.tests += candidates.len().pow(2) / 2;
        while self.clique.len() + classes.len() > open.len() && self.tests < MAX_TESTS {
            let Some(v) = classes.last_mut().and_then(Vec::pop) else {
                classes.pop();
                continue;
            };
            let rivals = classes
                .iter()
                .flatten()
                .copied()
                .filter(|&u| graph.interfere(u, v));
            self.tests += candidates.len();
            self.clique.push(v);
            if self.grows(&rivals.collect_vec(), open | graph.allowed(v)) {
                return true;
            }
            self.clique.pop();
        }
        false
    }
}

fn overfull_clique(graph: &Graph) -> Option<Vec<Node>> {
    let mut search = Search {
        graph,
        clique: Vec::new(),
        tests: 0,
    };
    let rank = |v: Node| (graph.neighbors(v).len(), v);
    // Each clique is met at its member with the fewest neighbors. The densest corners come first.
    for v in graph.values().sorted_by_key(|&v| rank(v)).rev() {
        let higher = graph
            .neighbors(v)
            .iter()
            .copied()
            .filter(|&u| rank(u) > rank(v));
        search.clique = vec![v];
        if search.tests >= MAX_TESTS {
            break;
        } else if search.grows(
            &higher.sorted_by_key(|&u| rank(u)).rev().collect_vec(),
            graph.allowed(v),
        ) {
            return Some(search.clique);
        }
    }
    None
}

/// Closes the part if an overfull clique is found.
pub(super) fn refute(part: &Part) {
    let Some(clique) = overfull_clique(&part.graph) else {
        return;
    };
    part.raise_bound(Bound::infeasible(Evidence::Exact));
    if part.certifies {
        let values = clique.iter().map(|&v| part.graph.label(v).0).collect_vec();
        let row = Row {
            family: "clique".into(),
            terms: Vec::new(),
            least: 1,
            witness: Witness::Clique(values.clone()),
        };
        let refutation = Refutation {
            bound: None,
            rows: vec![row],
            steps: String::new(),
        };
        part.proof.offer(Cost::MAX, || certificate::Part::Linear {
            values,
            variables: Vec::new(),
            refutation,
        });
    }
}
