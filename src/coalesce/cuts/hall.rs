//! Contracted-clique (Hall) cuts.
//!
//! Take m affinity trees that interfere pairwise, each of which, if unsplit, can only have a color
//! from a set S. At most |S| of them are unsplit, so their y sum to at least m - |S|.

use super::Cut;
use super::explorer::{self, Explorer, ONE, REACH};
use super::unsplit::Unsplit;
use crate::coalesce::{ColorSet, Graph, Group, Node, Point, Variables};
use good_lp::Constraint;
use itertools::Itertools;

/// Real machines have a handful of different constraints; the commonest are tried.
const MAX_SETS: usize = 32;

pub(super) struct Hall;

impl Cut for Hall {
    fn separate(&self, vars: &Variables, point: Point) -> Vec<Constraint> {
        let lengths = explorer::lengths(vars.graph(), point);
        let mut cuts = around_cliques(vars, &lengths);
        cuts.extend(in_contracted_graph(vars, &lengths));
        cuts
    }
}

/// The sets S worth trying, commonest first.
fn color_sets(sets: impl Iterator<Item = ColorSet>) -> impl Iterator<Item = ColorSet> {
    let counted = sets.sorted().dedup_with_count();
    let commonest = counted.sorted_by_key(|&(count, _)| std::cmp::Reverse(count));
    commonest.map(|(_, set)| set).take(MAX_SETS)
}

/// The trees are paths from the members of one clique to the nearest nodes confined to S.
fn around_cliques(vars: &Variables, lengths: &[u64]) -> Vec<Constraint> {
    let graph = vars.graph();
    let mut explorer = Explorer::new(graph, lengths);
    let mut cuts = Vec::new();
    let constrained = graph.values().map(|v| graph.allowed(v));
    for colors in color_sets(constrained.filter(|&set| set != graph.colors())) {
        let confined = graph
            .nodes()
            .filter(|&v| graph.allowed(v).is_subset(colors));
        explorer.search(confined, REACH, |_| true);
        for clique in graph.cliques().iter().filter(|c| c.len() > colors.len()) {
            let near = |&v: &Node| Some((v, explorer.arrival(v)?.distance));
            let members = clique.iter().filter_map(near).collect_vec();
            let inside: u64 = members.iter().map(|(_, distance)| ONE - distance).sum();
            if inside > (colors.len() as u64 + 1) * ONE - REACH {
                let group = |&(root, _): &(Node, u64)| Group {
                    root,
                    edges: explorer.path(root).collect(),
                };
                cuts.push(vars.hall_cut(colors, &members.iter().map(group).collect_vec()));
            }
        }
    }
    cuts
}

/// The trees are groups of unsplit affinities, which may meet in different places.
fn in_contracted_graph(vars: &Variables, lengths: &[u64]) -> Vec<Constraint> {
    let graph: &Graph = vars.graph();
    let groups = Unsplit::new(graph, lengths, ONE / 16);
    let roots = graph.nodes().filter(|&v| groups.root[v] == v).collect_vec();
    let sets = roots.iter().map(|&root| groups.allowed[root]);
    let mut cuts = Vec::new();
    for colors in color_sets(sets.chain([graph.colors()]).filter(|set| !set.is_empty())) {
        let eligible = |root: Node| {
            groups.rivals[root].len() >= colors.len() && groups.allowed[root].is_subset(colors)
        };
        let mut used = vec![false; graph.node_count()];
        for &seed in &roots {
            if used[seed] || !eligible(seed) {
                continue;
            }
            let rivals = groups.rivals[seed].keys().copied().filter(|&r| eligible(r));
            let mut clique = vec![seed];
            for rival in rivals.sorted_by_key(|&r| (std::cmp::Reverse(groups.rivals[r].len()), r)) {
                if clique
                    .iter()
                    .all(|member| groups.rivals[rival].contains_key(member))
                {
                    clique.push(rival);
                }
            }
            if clique.len() > colors.len() {
                clique.iter().for_each(|&member| used[member] = true);
                let trees = clique
                    .iter()
                    .map(|&root| groups.witness(root, &clique, colors));
                cuts.push(vars.hall_cut(colors, &trees.collect_vec()));
            }
        }
    }
    cuts
}
