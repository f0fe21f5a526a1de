//! A graph that reductions edit, and the log that undoes their edits.

use crate::coalesce::{Color, ColorSet, Cost, Graph, Node};
use smallvec::SmallVec;

type Neighbors = SmallVec<[Node; 6]>;
type Links = SmallVec<[(Node, Cost); 3]>;

/// An edit, with what a value that left the graph needs to get its color.
#[derive(Debug)]
pub(super) enum Step {
    Merged(Node, Node),
    Postponed(Node, ColorSet, Neighbors),
    Restricted(Node, ColorSet),
}

impl Step {
    /// Colors the step's value, given the colors of all that left later or stayed.
    pub fn undo(&self, coloring: &mut [Color]) {
        match self {
            Self::Merged(node, into) => coloring[*node] = coloring[*into],
            Self::Restricted(..) => {}
            Self::Postponed(node, allowed, neighbors) => {
                let taken: ColorSet = neighbors.iter().map(|&other| coloring[other]).collect();
                // Only an unsound reduction leaves no color, and then the checker objects.
                coloring[*node] = (*allowed - taken).first().unwrap_or_default();
            }
        }
    }
}

/// The graph while it is being reduced. Every edit is undone when a coloring is lifted.
pub struct Shrinking {
    registers: usize,
    allowed: Vec<ColorSet>,
    neighbors: Vec<Neighbors>,
    /// Registers have thousands of affinities, so only the value at the other end lists them.
    links: Vec<Links>,
    present: Vec<bool>,
    queued: Vec<bool>,
    queue: Vec<Node>,
    pub(super) constant: Cost,
    pub(super) steps: Vec<Step>,
    /// Whether a value has run out of colors.
    pub(super) dead_end: bool,
}

impl Shrinking {
    pub(super) fn new(graph: &Graph) -> Self {
        let links = |node| match graph.is_register(node) {
            true => Links::new(),
            false => (graph.links(node).iter().map(|link| (link.to, link.weight))).collect(),
        };
        Self {
            registers: graph.registers(),
            allowed: graph.nodes().map(|node| graph.allowed(node)).collect(),
            neighbors: (graph.nodes().map(|node| graph.neighbors(node).into())).collect(),
            links: graph.nodes().map(links).collect(),
            present: graph.nodes().map(|node| !graph.is_register(node)).collect(),
            queued: vec![false; graph.node_count()],
            queue: Vec::new(),
            constant: graph.constant(),
            steps: Vec::new(),
            dead_end: graph.has_dead_end(),
        }
    }

    /// Whether the node is a machine register.
    pub fn is_register(&self, node: Node) -> bool {
        node.index() < self.registers
    }

    /// Whether the node is a value that is still in the graph.
    pub fn contains(&self, node: Node) -> bool {
        self.present[node]
    }

    /// The colors open to a node.
    pub fn allowed(&self, node: Node) -> ColorSet {
        self.allowed[node]
    }

    /// The values that interfere with a value, in ascending order.
    pub fn neighbors(&self, node: Node) -> &[Node] {
        &self.neighbors[node]
    }

    /// A value's affinities, as the other end and the weight.
    pub fn links(&self, node: Node) -> &[(Node, Cost)] {
        &self.links[node]
    }

    /// Whether two nodes interfere or have no allowed color in common.
    pub fn must_differ(&self, u: Node, v: Node) -> bool {
        (self.allowed[u] & self.allowed[v]).is_empty()
            || self.neighbors[u].binary_search(&v).is_ok()
    }

    /// Removes a value with no affinity, to be colored after the rest.
    ///
    /// The caller vouches that its neighbors will leave it a color.
    pub fn postpone(&mut self, node: Node) {
        assert!(self.links[node].is_empty(), "node {node} has an affinity");
        let neighbors = self.detach(node);
        (self.steps).push(Step::Postponed(node, self.allowed[node], neighbors));
    }

    /// Gives the value `node` the color of `into`, which takes over its edges.
    pub fn merge(&mut self, node: Node, into: Node) {
        let is_there = self.contains(into) || self.is_register(into);
        assert!(
            is_there && node != into && !self.must_differ(node, into),
            "node {node} cannot be merged into node {into}"
        );
        for neighbor in self.detach(node) {
            if self.is_register(into) {
                self.narrow(neighbor, self.allowed[neighbor] - self.allowed[into]);
            } else if !self.must_differ(into, neighbor) {
                self.add_interference(into, neighbor);
            }
        }
        for (other, weight) in std::mem::take(&mut self.links[node]) {
            self.links[other].retain(|link| link.0 != node);
            self.touch(other);
            if other != into {
                self.add_affinity(into, other, weight);
            }
        }
        self.narrow(into, self.allowed[node]);
        self.touch(into);
        self.steps.push(Step::Merged(node, into));
    }

    /// Takes from a node the colors that are not in `colors`.
    pub fn restrict(&mut self, node: Node, colors: ColorSet) {
        if !self.allowed[node].is_subset(colors) {
            self.narrow(node, colors);
            self.steps.push(Step::Restricted(node, colors));
        }
    }

    fn narrow(&mut self, node: Node, colors: ColorSet) {
        if !self.allowed[node].is_subset(colors) {
            self.allowed[node] = self.allowed[node] & colors;
            self.dead_end |= self.allowed[node].is_empty();
            self.drop_lost_affinities(node);
            self.touch(node);
        }
    }

    fn detach(&mut self, node: Node) -> Neighbors {
        assert!(
            self.contains(node),
            "node {node} is not a value of the graph"
        );
        self.present[node] = false;
        let neighbors = std::mem::take(&mut self.neighbors[node]);
        for &neighbor in &neighbors {
            if let Ok(position) = self.neighbors[neighbor].binary_search(&node) {
                self.neighbors[neighbor].remove(position);
            }
            self.touch(neighbor);
        }
        neighbors
    }

    fn add_interference(&mut self, u: Node, v: Node) {
        for (from, to) in [(u, v), (v, u)] {
            let position = self.neighbors[from].partition_point(|&other| other < to);
            self.neighbors[from].insert(position, to);
        }
        if self.links[v].iter().any(|link| link.0 == u) {
            self.drop_lost_affinities(v);
        }
    }

    fn add_affinity(&mut self, u: Node, v: Node, weight: Cost) {
        if self.must_differ(u, v) {
            self.constant += weight;
            return;
        }
        for (from, to) in [(u, v), (v, u)] {
            if !self.is_register(from) {
                match self.links[from].iter_mut().find(|link| link.0 == to) {
                    Some(link) => link.1 += weight,
                    None => self.links[from].push((to, weight)),
                }
            }
        }
    }

    fn drop_lost_affinities(&mut self, node: Node) {
        for (other, weight) in self.links[node].clone() {
            if self.must_differ(node, other) {
                self.constant += weight;
                self.links[node].retain(|link| link.0 != other);
                self.links[other].retain(|link| link.0 != node);
                self.touch(other);
            }
        }
    }

    /// Queues a value for another look.
    pub(super) fn touch(&mut self, node: Node) {
        if self.present[node] && !std::mem::replace(&mut self.queued[node], true) {
            self.queue.push(node);
        }
    }

    pub(super) fn next_touched(&mut self) -> Option<Node> {
        let node = self.queue.pop().filter(|_| !self.dead_end)?;
        self.queued[node] = false;
        Some(node)
    }
}
