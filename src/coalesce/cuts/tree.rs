//! Tree cuts: an affinity tree that joins t pairwise interfering nodes has at least t - 1 splits.
//!
//! The most violated one is a Steiner tree. We search from all terminals at once and join their
//! regions by Kruskal's algorithm, which is Mehlhorn's approximation.

use super::Cut;
use super::explorer::{self, Explorer, ONE, REACH};
use crate::coalesce::{ColorSet, Edge, Graph, Node, Point, Variables};
use good_lp::Constraint;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

pub(super) struct Tree;

impl Cut for Tree {
    fn separate(&self, vars: &Variables, point: Point) -> Vec<Constraint> {
        let graph = vars.graph();
        let lengths = explorer::lengths(graph, point);
        let mut explorer = Explorer::new(graph, &lengths);
        let (webs, has_register) = webs(graph, &lengths);
        let mut cuts = Vec::new();
        let mut add_trees = |terminals: &[Node]| {
            explorer.search(terminals.iter().copied(), REACH, |_| true);
            for (joined, edges) in trees(graph, &explorer, &lengths, terminals) {
                let length: u64 = edges.iter().map(|&e| lengths[e]).sum();
                if length <= (joined.len() as u64 - 2) * ONE + REACH {
                    cuts.push(vars.tree_cut(&joined, edges));
                }
            }
        };
        let registers = |colors: ColorSet| colors.iter().map(|color| color.register());
        add_trees(&registers(graph.colors()).collect_vec());
        for clique in graph.cliques() {
            // A terminal is of use only if it can reach another one or a register.
            let in_reach = |&v: &Node| {
                let shared = |&other: &Node| other != v && webs[other] == webs[v];
                has_register[Node(webs[v])] || clique.iter().any(shared)
            };
            let mut terminals = clique.iter().copied().filter(in_reach).collect_vec();
            if terminals.len() > 1 {
                let closed = |closed, &v: &Node| closed - graph.allowed(v);
                terminals.extend(registers(terminals.iter().fold(graph.colors(), closed)));
                add_trees(&terminals);
            }
        }
        cuts
    }
}

/// The components of the values under affinities that are not fully split, and which of them have
/// such an affinity to a register.
fn webs(graph: &Graph, lengths: &[u64]) -> (Vec<u32>, Vec<bool>) {
    let short = graph
        .edges()
        .filter(|&(e, _)| lengths[e] <= REACH)
        .map(|edge| edge.1);
    let (to_registers, inner): (Vec<_>, Vec<_>) = short.partition(|edge| graph.is_register(edge.u));
    let mut webs = UnionFind::new(graph.node_count());
    for edge in inner {
        webs.union(edge.u.0, edge.v.0);
    }
    let (webs, mut has_register) = (webs.into_labeling(), vec![false; graph.node_count()]);
    for edge in to_registers {
        has_register[Node(webs[edge.v])] = true;
    }
    (webs, has_register)
}

/// Trees over the terminals that `explorer` searched from, each with its own terminals.
fn trees(
    graph: &Graph,
    explorer: &Explorer,
    lengths: &[u64],
    terminals: &[Node],
) -> Vec<(Vec<Node>, Vec<Edge>)> {
    let region = |source: Node| {
        terminals
            .iter()
            .position(|&t| t == source)
            .expect("a terminal")
    };
    let mut bridges = Vec::new();
    for &u in explorer.reached.iter().filter(|&&u| !graph.is_register(u)) {
        let here = explorer.arrival(u).expect("it was reached");
        for link in graph.links(u) {
            let Some(there) = explorer
                .arrival(link.to)
                .filter(|a| a.source != here.source)
            else {
                continue;
            };
            let length = here.distance + lengths[link.edge] + there.distance;
            bridges.push((length, u, link.to, link.edge, here.source, there.source));
        }
    }
    bridges.sort_unstable();
    let mut joined = UnionFind::new(terminals.len());
    let mut forest: Vec<_> = terminals
        .iter()
        .map(|&t| (vec![t], Vec::<Edge>::new()))
        .collect();
    for (_, u, v, edge, from, to) in bridges {
        let (a, b) = (joined.find(region(from)), joined.find(region(to)));
        if a == b {
            continue;
        }
        let path = explorer.path(u).chain([edge]).chain(explorer.path(v));
        let is_new = |e: &Edge| !forest[a].1.contains(e) && !forest[b].1.contains(e);
        let new = path.filter(is_new).collect_vec();
        if new.iter().map(|&e| lengths[e]).sum::<u64>() <= REACH {
            joined.union(a, b);
            let (first, second) = (
                std::mem::take(&mut forest[a]),
                std::mem::take(&mut forest[b]),
            );
            forest[joined.find(a)] = (
                [first.0, second.0].concat(),
                [first.1, second.1, new].concat(),
            );
        }
    }
    forest.retain(|(joined, _)| joined.len() > 1);
    forest
}
