//! The normal form in which methods see a problem.

use super::{Affinity, Color, ColorSet, Cost, Edge, Node, Problem};
use petgraph::graph::{NodeIndex, UnGraph};
use std::sync::OnceLock;

/// An affinity as one of its ends sees it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Link {
    /// The other end.
    pub to: Node,
    /// The affinity.
    pub edge: Edge,
    /// Its weight.
    pub weight: Cost,
}

/// One list for each node, in one allocation.
#[derive(Debug, Clone)]
struct Lists<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    fn new(nodes: usize, entries: impl Iterator<Item = (Node, T)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 2];
        for (node, _) in entries.clone() {
            starts[node.index() + 2] += 1;
        }
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items = vec![T::default(); starts[nodes + 1]];
        for (node, item) in entries {
            items[starts[node.index() + 1]] = item;
            starts[node.index() + 1] += 1;
        }
        Self { starts, items }
    }

    fn of(&self, node: Node) -> &[T] {
        &self.items[self.starts[node.index()]..self.starts[node.index() + 1]]
    }
}

/// A problem without repeats, loops and affinities whose fate is certain.
///
/// Interferences with registers are each value's set of [`allowed`](Self::allowed) colors, so
/// [`neighbors`](Self::neighbors) are values only. Affinities may end at registers.
#[derive(Debug, Clone)]
pub struct Graph {
    registers: usize,
    allowed: Vec<ColorSet>,
    labels: Vec<Node>,
    neighbors: Lists<Node>,
    links: Lists<Link>,
    affinities: Vec<Affinity>,
    constant: Cost,
    pub(super) cliques: OnceLock<Vec<Vec<Node>>>,
}

/// A graph before it is normalized.
pub(crate) struct Draft {
    pub registers: usize,
    pub allowed: Vec<ColorSet>,
    pub labels: Vec<Node>,
    pub interferences: Vec<(Node, Node)>,
    pub affinities: Vec<Affinity>,
    pub constant: Cost,
}

impl Draft {
    /// A draft with the registers and no values.
    pub fn new(registers: usize) -> Self {
        Self {
            registers,
            allowed: ColorSet::all(registers)
                .iter()
                .map(ColorSet::only)
                .collect(),
            labels: (0..registers).map(Node::new).collect(),
            interferences: Vec::new(),
            affinities: Vec::new(),
            constant: 0,
        }
    }

    pub fn add_value(&mut self, label: Node, allowed: ColorSet) -> Node {
        self.labels.push(label);
        self.allowed.push(allowed);
        Node::new(self.labels.len() - 1)
    }

    pub fn finish(mut self) -> Graph {
        let nodes = self.allowed.len();
        self.interferences.retain_mut(|(u, v)| {
            (*u, *v) = (*u.min(v), *u.max(v));
            if u == v {
                self.allowed[*u] = ColorSet::EMPTY;
            } else if u.index() < self.registers {
                self.allowed[*v].remove(Color::new(u.index()));
            }
            u != v && u.index() >= self.registers
        });
        self.interferences.sort_unstable();
        self.interferences.dedup();
        // Sorted pairs leave every node's list sorted.
        let both_ways = self
            .interferences
            .iter()
            .flat_map(|&(u, v)| [(u, v), (v, u)]);
        let mut graph = Graph {
            registers: self.registers,
            allowed: self.allowed,
            labels: self.labels,
            neighbors: Lists::new(nodes, both_ways),
            links: Lists::new(0, std::iter::empty()),
            affinities: Vec::new(),
            constant: self.constant,
            cliques: OnceLock::new(),
        };
        graph.set_affinities(self.affinities);
        graph
    }
}

impl From<&Problem> for Graph {
    fn from(problem: &Problem) -> Self {
        let mut draft = Draft::new(problem.registers());
        for index in problem.registers()..problem.nodes() {
            draft.add_value(Node::new(index), ColorSet::all(problem.registers()));
        }
        draft.interferences = problem.interferences().to_vec();
        draft.affinities = problem.affinities().to_vec();
        draft.finish()
    }
}

impl Graph {
    fn set_affinities(&mut self, mut affinities: Vec<Affinity>) {
        affinities.retain_mut(|Affinity { u, v, weight }| {
            (*u, *v) = (*u.min(v), *u.max(v));
            let lost = u != v && self.must_differ(*u, *v);
            self.constant += if lost { *weight } else { 0 };
            u != v && !lost && *weight > 0
        });
        affinities.sort_unstable();
        affinities.dedup_by(|repeat, first| {
            let same = (repeat.u, repeat.v) == (first.u, first.v);
            first.weight += if same { repeat.weight } else { 0 };
            same
        });
        let ends = affinities.iter().enumerate().flat_map(|(index, affinity)| {
            let (edge, Affinity { u, v, weight }) = (Edge::new(index), *affinity);
            [(u, v), (v, u)].map(|(from, to)| (from, Link { to, edge, weight }))
        });
        self.links = Lists::new(self.node_count(), ends);
        self.affinities = affinities;
    }

    /// The same graph with other weights. An affinity whose weight becomes 0 is left out.
    pub(crate) fn reweighted(&self, new: impl Fn(Edge, Cost) -> Cost) -> Self {
        let mut graph = self.clone();
        let affinities = self.edges().map(|(e, old)| Affinity {
            weight: new(e, old.weight),
            ..old
        });
        graph.set_affinities(affinities.collect());
        graph
    }

    /// The number of nodes, registers included.
    pub fn node_count(&self) -> usize {
        self.allowed.len()
    }

    /// K, the number of registers.
    pub fn registers(&self) -> usize {
        self.registers
    }

    /// All K colors.
    pub fn colors(&self) -> ColorSet {
        ColorSet::all(self.registers)
    }

    /// The registers, then the values.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + Clone + use<> {
        (0..self.node_count()).map(Node::new)
    }

    /// The nodes that are not registers.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Node> + Clone + use<> {
        (self.registers..self.node_count()).map(Node::new)
    }

    /// Whether the node is a machine register.
    pub fn is_register(&self, node: Node) -> bool {
        node.index() < self.registers
    }

    /// The node's number in the problem's file.
    pub fn label(&self, node: Node) -> Node {
        self.labels[node]
    }

    /// The colors open to a node. A register has its own alone.
    pub fn allowed(&self, node: Node) -> ColorSet {
        self.allowed[node]
    }

    /// The values that interfere with a value, in ascending order.
    pub fn neighbors(&self, node: Node) -> &[Node] {
        self.neighbors.of(node)
    }

    /// Every pair of interfering values, once.
    pub fn interferences(&self) -> impl Iterator<Item = (Node, Node)> + '_ {
        self.values().flat_map(move |u| {
            let later = self.neighbors(u).iter().filter(move |&&v| u < v);
            later.map(move |&v| (u, v))
        })
    }

    /// Whether an edge forbids two nodes to share a color. Different registers interfere.
    pub fn interfere(&self, u: Node, v: Node) -> bool {
        if self.is_register(u.min(v)) {
            (self.allowed[u] & self.allowed[v]).is_empty()
        } else {
            self.neighbors(u).binary_search(&v).is_ok()
        }
    }

    /// Whether two nodes interfere or have no allowed color in common.
    pub fn must_differ(&self, u: Node, v: Node) -> bool {
        (self.allowed[u] & self.allowed[v]).is_empty() || self.interfere(u, v)
    }

    /// The affinities, indexed by [`Edge`]. In each, `u < v`.
    pub fn affinities(&self) -> &[Affinity] {
        &self.affinities
    }

    /// The affinities with their indices.
    pub fn edges(&self) -> impl Iterator<Item = (Edge, Affinity)> + Clone + '_ {
        (0..).map(Edge).zip(self.affinities.iter().copied())
    }

    /// The affinities of one node, in ascending order of their other ends.
    pub fn links(&self, node: Node) -> &[Link] {
        self.links.of(node)
    }

    /// The affinity between two nodes, if they have one.
    pub fn edge_between(&self, u: Node, v: Node) -> Option<Edge> {
        let found = self.links(u).binary_search_by_key(&v, |link| link.to);
        found.ok().map(|index| self.links(u)[index].edge)
    }

    /// The weight of the affinities that every coloring splits, and that the graph leaves out.
    pub fn constant(&self) -> Cost {
        self.constant
    }

    /// The weight of the affinities that a coloring splits, without the constant.
    pub fn cost(&self, coloring: &[Color]) -> Cost {
        let affinities = self.affinities.iter();
        let split = affinities.filter(|edge| coloring[edge.u] != coloring[edge.v]);
        split.map(|edge| edge.weight).sum()
    }

    /// Whether a coloring respects the allowed colors and the interferences.
    pub fn admits(&self, coloring: &[Color]) -> bool {
        let fits = |node: Node| {
            let color = coloring[node];
            color.index() < self.registers && self.allowed[node].contains(color)
        };
        coloring.len() == self.node_count()
            && self.nodes().all(fits)
            && (self.interferences()).all(|(u, v)| coloring[u] != coloring[v])
    }

    /// Whether some node has no color at all, so that no coloring exists.
    pub(crate) fn has_dead_end(&self) -> bool {
        self.allowed.iter().any(|colors| colors.is_empty())
    }

    /// A coloring to fill in: the registers have their colors, and the values color 0.
    pub fn blank_coloring(&self) -> Vec<Color> {
        let mut coloring: Vec<Color> = self.colors().iter().collect();
        coloring.resize(self.node_count(), Color(0));
        coloring
    }

    /// The interferences between values, for petgraph. Node i has `NodeIndex` i.
    pub fn interference_view(&self) -> UnGraph<Node, ()> {
        self.view(self.interferences().map(|(u, v)| (u, v, ())))
    }

    /// The affinities, for petgraph. Node i has `NodeIndex` i, and each edge carries its [`Edge`].
    pub fn affinity_view(&self) -> UnGraph<Node, Edge> {
        self.view(self.edges().map(|(edge, ends)| (ends.u, ends.v, edge)))
    }

    fn view<E>(&self, edges: impl Iterator<Item = (Node, Node, E)>) -> UnGraph<Node, E> {
        let mut view = UnGraph::<Node, E>::default();
        for node in self.nodes() {
            view.add_node(node);
        }
        for (u, v, data) in edges {
            view.add_edge(NodeIndex::new(u.index()), NodeIndex::new(v.index()), data);
        }
        view
    }
}
