//! Bouchez, Darte and Rastello's brute-force test: merge if the graph stays greedy-K-colorable.
//!
//! A merge burdens few groups: the merged one or, when it precolors, the neighbors that lose a color.
//! Once simplification has removed those, what is left was there before the merge. So it is enough
//! to simplify a region around them, which grows until the answer no longer depends on its outside.

use super::conservative::color_with;
use super::merging::Merging;
use super::simplify::cascade;
use super::{Context, Heuristic};
use crate::coalesce::{Coloring, Graph, Node};
use crate::core::Options;

/// How many neighbors the region may have read at each attempt. An undecided merge is refused.
const BUDGETS: [usize; 4] = [128, 512, 2048, 8192];

pub(crate) struct BruteForce {
    /// Whether a group takes a color of its partners where it can.
    bias: bool,
}

impl BruteForce {
    pub fn new(options: &mut Options) -> Self {
        Self {
            bias: options.switch("bias", false),
        }
    }
}

/// Significant groups around a merge, as they would be after it, numbered in breadth-first order.
///
/// Those that have been read are the interior, and the others the frontier.
struct Region {
    roots: Vec<Node>,
    /// By root: its number, if `roots` has it there. Stale entries need no clearing.
    numbers: Vec<Node>,
    /// By interior number: how many colors are open, and where its neighbors are in `adjacent`.
    interior: Vec<(usize, std::ops::Range<usize>)>,
    adjacent: Vec<Node>,
}

impl Region {
    fn new(graph: &Graph) -> Self {
        Self {
            roots: Vec::new(),
            numbers: vec![Node(0); graph.node_count()],
            interior: Vec::new(),
            adjacent: Vec::new(),
        }
    }

    fn number(&mut self, root: Node) -> Node {
        if self.roots.get(self.numbers[root].index()) != Some(&root) {
            self.numbers[root] = Node::new(self.roots.len());
            self.roots.push(root);
        }
        self.numbers[root]
    }

    /// Moves `root` to the interior, as if `v` were merged into `u`.
    fn read(&mut self, merging: &Merging, root: Node, (u, v): (Node, Node)) {
        let (own, start) = (merging.neighbors(root), self.adjacent.len());
        let mut open = merging.allowed(root);
        let mut neighbors: Vec<Node> = Vec::with_capacity(own.len());
        neighbors.extend(own);
        if root == u {
            open = open & merging.allowed(v);
            neighbors.extend(merging.neighbors(v).difference(own));
        } else if own.contains(&v) {
            if merging.graph.is_register(u) {
                open = open - merging.allowed(u);
            } else if !own.contains(&u) {
                neighbors.push(u);
            }
        }
        for neighbor in neighbors {
            if neighbor == u || (neighbor != v && merging.is_significant(neighbor)) {
                let number = self.number(neighbor);
                self.adjacent.push(number);
            }
        }
        self.interior.push((open.len(), start..self.adjacent.len()));
    }

    /// The verdict on the first `burdened` groups, unless it depends on the frontier.
    fn simplify(&self, burdened: usize) -> Option<bool> {
        let neighbors = |number: Node| &self.adjacent[self.interior[number].1.clone()];
        let simplifies = |staying: usize| {
            let (mut excess, mut stack) = (vec![0; self.roots.len()], Vec::new());
            for number in (0..self.interior.len()).map(Node::new) {
                let degree = neighbors(number).iter().filter(|n| n.index() < staying);
                excess[number] = (degree.count() + 1).saturating_sub(self.interior[number].0);
                stack.extend((excess[number] == 0).then_some(number));
            }
            cascade(&mut stack, 0, &mut excess, |n| neighbors(n).iter().copied());
            excess[..burdened].iter().all(|&left| left == 0)
        };
        if self.interior.len() >= burdened && simplifies(self.roots.len()) {
            Some(true)
        } else {
            (!simplifies(self.interior.len())).then_some(false)
        }
    }

    fn accepts(&mut self, merging: &Merging, u: Node, v: Node) -> bool {
        self.roots.clear();
        self.interior.clear();
        self.adjacent.clear();
        let mut work = merging.neighbors(v).len();
        if work > BUDGETS[BUDGETS.len() - 1] {
            return false;
        }
        if merging.graph.is_register(u) {
            for &root in merging.neighbors(v) {
                if merging.is_significant(root) && merging.can_merge(u, root) {
                    self.number(root);
                }
            }
        } else {
            self.number(u);
        }
        let burdened = self.roots.len();
        let verdict = BUDGETS.into_iter().find_map(|budget| {
            while let Some(&root) = self.roots.get(self.interior.len())
                && work + merging.neighbors(root).len() <= budget
            {
                work += merging.neighbors(root).len();
                self.read(merging, root, (u, v));
            }
            self.simplify(burdened)
        });
        verdict == Some(true)
    }
}

impl Heuristic for BruteForce {
    fn color(&self, graph: &Graph, context: &Context) -> Option<Coloring> {
        let mut region = Region::new(graph);
        // After this there is still time for the cheap tests.
        let deadline = context.cutoff(0.6);
        color_with(graph, context, self.bias, |merging, u, v| {
            merging.is_conservative(u, v, true)
                || (!deadline.passed() && region.accepts(merging, u, v))
        })
    }
}
