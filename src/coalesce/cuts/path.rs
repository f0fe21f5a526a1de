//! Path cuts: along an affinity path whose ends interfere, the y sum to at least 1.

use super::Cut;
use super::explorer::{self, Explorer, REACH};
use crate::coalesce::{Graph, Node, Point, Variables};
use good_lp::Constraint;
use itertools::chain;

/// The published family: for each interfering pair, the path with the fewest affinities.
pub(super) struct Path;

/// Exact separation: for each pair that must differ, the path with the least y.
pub(super) struct ShortestPath;

impl Cut for Path {
    fn enumerate(&self, vars: &Variables) -> Vec<Constraint> {
        let hops = vec![1; vars.graph().affinities().len()];
        cuts(vars, &hops, u64::MAX, Graph::interfere)
    }

    fn separates(&self) -> bool {
        false
    }
}

impl Cut for ShortestPath {
    fn separate(&self, vars: &Variables, point: Point) -> Vec<Constraint> {
        let lengths = explorer::lengths(vars.graph(), point);
        cuts(vars, &lengths, REACH, Graph::must_differ)
    }
}

/// The shortest paths of at most `limit` whose ends `clash`, and that contain no other such path.
fn cuts(
    vars: &Variables,
    lengths: &[u64],
    limit: u64,
    clash: impl Fn(&Graph, Node, Node) -> bool,
) -> Vec<Constraint> {
    let graph = vars.graph();
    let mut explorer = Explorer::new(graph, lengths);
    let mut cuts = Vec::new();
    let mut on_path = vec![false; graph.node_count()];
    for source in graph.nodes() {
        explorer.search([source], limit, |node| !clash(graph, source, node));
        let back = |node| explorer.steps(node).map(|step| step.0);
        let mut keep = |a: Node, b: Node| {
            let nodes: Vec<Node> = chain!([a, b], back(a), back(b)).collect();
            if !has_inner_conflict(graph, &nodes, (a, b), &mut on_path) {
                cuts.push(vars.tree_cut(&[a, b], explorer.path(a).chain(explorer.path(b))));
            }
        };
        for &end in explorer.reached.iter().filter(|&&end| end > source) {
            if clash(graph, source, end) {
                keep(source, end);
            } else if graph.is_register(source) {
                // Two interfering values, joined through this register.
                let distance = |node| explorer.arrival(node).map(|arrival| arrival.distance);
                for &other in graph.neighbors(end).iter().filter(|&&other| other > end) {
                    let length = distance(end).zip(distance(other)).map(|(a, b)| a + b);
                    let apart = || explorer.path(end).last() != explorer.path(other).last();
                    if length.is_some_and(|length| length <= limit) && apart() {
                        keep(end, other);
                    }
                }
            }
        }
    }
    cuts
}

/// Whether two values of a path other than its ends interfere. Their own cut then implies this one.
fn has_inner_conflict(
    graph: &Graph,
    nodes: &[Node],
    ends: (Node, Node),
    on_path: &mut [bool],
) -> bool {
    nodes.iter().for_each(|&node| on_path[node] = true);
    let found = nodes.iter().any(|&u| {
        let mut later = graph.neighbors(u).iter().filter(|&&v| u < v);
        later.any(|&v| on_path[v] && (u, v) != ends)
    });
    nodes.iter().for_each(|&node| on_path[node] = false);
    found
}
