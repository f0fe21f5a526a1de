//! The graph in which the affinities that a point leaves unsplit are contracted.

use crate::coalesce::{ColorSet, Edge, Graph, Group, Node};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

/// Groups of nodes, each spanned by a tree of short affinities and named by its root.
pub(super) struct Unsplit<'a> {
    graph: &'a Graph,
    pub root: Vec<Node>,
    parent: Vec<Option<(Node, Edge)>>,
    depth: Vec<usize>,
    /// By root: the members, and the colors open to all of them.
    members: Vec<Vec<Node>>,
    pub allowed: Vec<ColorSet>,
    /// By root: the groups that it interferes with, each with one interfering pair of members.
    pub rivals: Vec<FxHashMap<Node, (Node, Node)>>,
}

impl<'a> Unsplit<'a> {
    /// Contracts the affinities of length at most `limit`, shortest first.
    pub fn new(graph: &'a Graph, lengths: &[u64], limit: u64) -> Self {
        let count = graph.node_count();
        let mut short: Vec<_> = graph
            .edges()
            .filter(|&(e, _)| lengths[e] <= limit)
            .collect();
        short.sort_by_key(|&(e, _)| lengths[e]);
        let mut joined = UnionFind::new(count);
        let mut in_forest = vec![false; lengths.len()];
        for (e, affinity) in short {
            in_forest[e] = joined.union(affinity.u.0, affinity.v.0);
        }
        let mut unsplit = Self {
            graph,
            root: graph.nodes().collect(),
            parent: vec![None; count],
            depth: vec![0; count],
            members: vec![Vec::new(); count],
            allowed: vec![graph.colors(); count],
            rivals: vec![FxHashMap::default(); count],
        };
        for root in graph.nodes() {
            if unsplit.parent[root].is_none() {
                unsplit.span(root, &in_forest);
            }
        }
        for (u, v) in graph.interferences() {
            let (a, b) = (unsplit.root[u], unsplit.root[v]);
            if a != b {
                unsplit.rivals[a].entry(b).or_insert((u, v));
                unsplit.rivals[b].entry(a).or_insert((v, u));
            }
        }
        unsplit
    }

    fn span(&mut self, root: Node, in_forest: &[bool]) {
        let mut members = vec![root];
        let mut next = 0;
        while let Some(&node) = members.get(next) {
            next += 1;
            self.root[node] = root;
            self.allowed[root] = self.allowed[root] & self.graph.allowed(node);
            for link in self.graph.links(node) {
                if in_forest[link.edge] && link.to != root && self.parent[link.to].is_none() {
                    self.parent[link.to] = Some((node, link.edge));
                    self.depth[link.to] = self.depth[node] + 1;
                    members.push(link.to);
                }
            }
        }
        self.members[root] = members;
    }

    /// The affinities on the way between two members of a group.
    fn path(&self, mut u: Node, mut v: Node) -> impl Iterator<Item = Edge> {
        std::iter::from_fn(move || {
            if self.depth[u] < self.depth[v] {
                std::mem::swap(&mut u, &mut v);
            }
            let (parent, edge) = self.parent[u].filter(|_| u != v)?;
            u = parent;
            Some(edge)
        })
    }

    /// The affinities that keep one group of a clique interfering with the others and in `colors`.
    pub fn witness(&self, root: Node, clique: &[Node], colors: ColorSet) -> Group {
        let mut anchors: Vec<Node> = Vec::new();
        for &other in clique.iter().filter(|&&other| other != root) {
            anchors.push(self.rivals[root][&other].0);
        }
        let first = anchors[0];
        let open = |open, &anchor: &Node| open & self.graph.allowed(anchor);
        let mut excess = anchors.iter().fold(self.graph.colors(), open) - colors;
        while !excess.is_empty() {
            let left = |member: Node| (excess & self.graph.allowed(member)).len();
            let helpful = self.members[root]
                .iter()
                .filter(|&&m| left(m) < excess.len());
            let best = helpful.min_by_key(|&&m| (left(m), self.path(first, m).count()));
            let best = *best.expect("the group lies within the colors");
            excess = excess & self.graph.allowed(best);
            anchors.push(best);
        }
        let mut edges: Vec<Edge> = anchors.iter().flat_map(|&a| self.path(first, a)).collect();
        edges.sort_unstable();
        edges.dedup();
        Group { root: first, edges }
    }
}
