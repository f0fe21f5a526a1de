//! Scholz and Eckstein's heuristic: one PBQP node for each value, with one label for each color.

use super::select::Selection;
use super::{Context, Heuristic};
use crate::coalesce::{Color, Coloring, Graph, Node};
use crate::pbqp::{FORBIDDEN, Matrix, Pbqp};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub(crate) struct Reductions;

fn matrix(graph: &Graph, same: f64, different: f64) -> Rc<Matrix> {
    let columns = graph.registers();
    let cells = itertools::iproduct!(0..columns, 0..columns);
    let entries = cells
        .map(|(p, q)| if p == q { same } else { different })
        .collect();
    Rc::new(Matrix::Dense { columns, entries })
}

fn encode(graph: &Graph) -> Pbqp {
    let (mut pbqp, index) = (Pbqp::default(), |v: Node| v.index() - graph.registers());
    for v in graph.values() {
        let cost = |color: Color| {
            let links = graph
                .links(v)
                .iter()
                .take_while(|link| graph.is_register(link.to));
            let split = links.filter(|link| link.to != color.register());
            let barred = if graph.allowed(v).contains(color) {
                0.0
            } else {
                FORBIDDEN
            };
            split.fold(barred, |sum, link| sum + link.weight as f64)
        };
        pbqp.add_node(graph.colors().iter().map(cost).collect());
    }
    let interference = matrix(graph, FORBIDDEN, 0.0);
    for (u, v) in graph.interferences() {
        pbqp.add_edge(index(u), index(v), interference.clone());
    }
    let mut by_weight = FxHashMap::default();
    for affinity in graph
        .affinities()
        .iter()
        .filter(|affinity| !graph.is_register(affinity.u))
    {
        let costs = (by_weight.entry(affinity.weight))
            .or_insert_with(|| matrix(graph, 0.0, affinity.weight as f64));
        pbqp.add_edge(index(affinity.u), index(affinity.v), costs.clone());
    }
    pbqp
}

impl Heuristic for Reductions {
    fn color(&self, graph: &Graph, context: &Context) -> Option<Coloring> {
        // Charging the edges of the nodes that are left takes about as long as adding them did.
        let deadline = context.cutoff(0.6);
        let mut selection = Selection::new(graph);
        for (v, label) in graph
            .values()
            .zip(encode(graph).solve_heuristically(deadline))
        {
            // After a wrong guess some value has no legal label, where an allocator would spill.
            let color = Color::new(label as usize);
            if selection.free(v).contains(color) {
                selection.paint(&[v], color);
            }
        }
        selection.finish()
    }
}
