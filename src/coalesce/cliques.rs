//! Maximum cardinality search, and the clique cover that it yields.

use super::{Graph, Node};

/// The values, each next one having the most neighbors among those before it.
///
/// On a chordal graph, the earlier neighbors of every value form a clique. Each component starts
/// at the value with the fewest colors, so that constrained values come early.
pub(crate) fn maximum_cardinality_order(graph: &Graph) -> Vec<Node> {
    maximum_cardinality_order_from(graph, &[])
}

/// The same search, after it has been made to visit `first`.
pub(crate) fn maximum_cardinality_order_from(graph: &Graph, first: &[Node]) -> Vec<Node> {
    let mut first = first.iter().copied();
    const VISITED: usize = usize::MAX;
    let mut starts: Vec<Node> = graph.values().rev().collect();
    starts.sort_by_key(|&node| std::cmp::Reverse(graph.allowed(node).len()));
    let mut order = Vec::with_capacity(starts.len());
    let mut count = vec![0; graph.node_count()];
    // A node stays in its lower buckets, and is skipped there.
    let mut buckets = vec![starts];
    while let Some(bucket) = buckets.last_mut() {
        let Some(node) = first.next().or_else(|| bucket.pop()) else {
            buckets.pop();
            continue;
        };
        if count[node] == VISITED {
            continue;
        }
        count[node] = VISITED;
        order.push(node);
        for &neighbor in graph.neighbors(node) {
            if count[neighbor] != VISITED {
                count[neighbor] += 1;
                if buckets.len() <= count[neighbor] {
                    buckets.resize(count[neighbor] + 1, Vec::new());
                }
                buckets[count[neighbor]].push(neighbor);
            }
        }
    }
    order
}

/// Sorted cliques that together contain every interference between values.
fn cover(graph: &Graph) -> Vec<Vec<Node>> {
    let order = maximum_cardinality_order(graph);
    let mut position = vec![usize::MAX; graph.node_count()];
    // For a value whose earlier neighbors are one clique: that clique's index, with the value.
    let mut closes: Vec<Option<usize>> = vec![None; graph.node_count()];
    let mut cliques: Vec<Vec<Node>> = Vec::new();
    for (index, &node) in order.iter().enumerate() {
        position[node] = index;
        let neighbors = graph.neighbors(node).iter().copied();
        let earlier: Vec<Node> = neighbors.filter(|&n| position[n] < index).collect();
        let Some(&latest) = earlier.iter().max_by_key(|&&n| position[n]) else {
            continue;
        };
        if let Some(open) = closes[latest].filter(|&open| cliques[open] == earlier) {
            cliques[open].push(node);
            cliques[open].sort_unstable();
            closes[node] = Some(open);
            continue;
        }
        let first = cliques.len();
        let mut uncovered = earlier.clone();
        while !uncovered.is_empty() {
            let mut clique = grow(graph, uncovered.iter().chain(&earlier));
            uncovered.retain(|other| !clique.contains(other));
            clique.push(node);
            clique.sort_unstable();
            cliques.push(clique);
        }
        closes[node] = (cliques.len() == first + 1).then_some(first);
    }
    cliques
}

/// The clique that takes each candidate in turn if it fits.
pub(crate) fn grow<'a>(graph: &Graph, candidates: impl Iterator<Item = &'a Node>) -> Vec<Node> {
    let mut clique: Vec<Node> = Vec::new();
    for &candidate in candidates {
        let fits = |&member: &Node| graph.interfere(member, candidate);
        if !clique.contains(&candidate) && clique.iter().all(fits) {
            clique.push(candidate);
        }
    }
    clique
}

impl Graph {
    /// Cliques of values that cover every interference: the maximal ones, on a chordal graph.
    pub fn cliques(&self) -> &[Vec<Node>] {
        self.cliques.get_or_init(|| cover(self))
    }
}
