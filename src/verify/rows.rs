//! Why every legal coloring satisfies a row: the four kinds of [`Witness`].

use super::graph::{Affinity, Graph, colors};
use crate::certificate::{Group, Row, Variable, Witness};
use crate::core::Cost;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

/// The partial colorings that the search for a counterexample to one row may try.
const MAX_LOCAL_STEPS: u32 = 1 << 20;
const MAX_LOCAL_NODES: usize = 200;

impl Variable {
    fn nodes(self) -> impl Iterator<Item = u32> {
        let nodes = match self {
            Self::Split(u, v) | Self::Agree(u, v, _) => [Some(u), Some(v)],
            Self::In(v, _) => [Some(v), None],
            Self::Unknown => [None, None],
        };
        nodes.into_iter().flatten()
    }
}

/// The cost of each variable. An affinity that has no variable counts for nothing.
pub(super) fn costs(
    graph: &Graph,
    variables: &[Variable],
    affinities: &[Affinity],
) -> Result<Vec<Cost>, String> {
    if let Some(v) = variables
        .iter()
        .flat_map(|x| x.nodes())
        .find(|&v| !graph.has(v))
    {
        return Err(format!("node {v} is not in the graph"));
    }
    let mut weights: BTreeMap<_, _> = affinities.iter().map(|a| ((a.u, a.v), a.weight)).collect();
    let cost = |variable: &Variable| match *variable {
        Variable::Split(u, v) => weights.remove(&(u.min(v), u.max(v))).unwrap_or(0),
        _ => 0,
    };
    Ok(variables.iter().map(cost).collect())
}

/// A row whose variables are looked up.
struct Inequality<'a> {
    graph: &'a Graph,
    /// By the variable's number.
    terms: BTreeMap<u32, (i128, Variable)>,
    least: i128,
}

/// Whether the witness shows that every legal coloring satisfies the row. Its variables exist.
pub(super) fn is_valid(graph: &Graph, variables: &[Variable], row: &Row) -> bool {
    let (mut terms, least) = (BTreeMap::new(), row.least.into());
    for &(coefficient, x) in &row.terms {
        terms.entry(x).or_insert((0, variables[x as usize - 1])).0 += i128::from(coefficient);
    }
    let inequality = Inequality {
        graph,
        terms,
        least,
    };
    match &row.witness {
        Witness::Local => inequality.holds_locally(),
        Witness::Clique(others) => inequality.fits_clique(others).unwrap_or(false),
        Witness::Tree(terminals) => inequality.fits_tree(terminals).unwrap_or(false),
        Witness::Hall(groups) => inequality.fits_hall(groups).unwrap_or(false),
    }
}

/// The nodes that these edges join to `root`, with it.
fn reached(root: u32, edges: &[(u32, u32)]) -> BTreeSet<u32> {
    let ends = edges
        .iter()
        .flat_map(|&(u, v)| [(u, v), (v, u)])
        .into_group_map();
    let (mut reached, mut pending) = (BTreeSet::new(), vec![root]);
    while let Some(node) = pending.pop() {
        if reached.insert(node) {
            pending.extend(ends.get(&node).into_iter().flatten());
        }
    }
    reached
}

impl Inequality<'_> {
    fn all_differ(&self, nodes: &[u32]) -> bool {
        nodes.iter().all(|&v| self.graph.has(v))
            && nodes
                .iter()
                .array_combinations()
                .all(|[&u, &v]| self.graph.must_differ(u, v))
    }

    /// The ends of each variable, if the row is a sum of splits.
    fn splits(&self) -> Option<BTreeMap<u32, (u32, u32)>> {
        let ends = |(&x, &(coefficient, variable))| match variable {
            Variable::Split(u, v) if coefficient > 0 => Some((x, (u, v))),
            _ => None,
        };
        self.terms.iter().map(ends).collect()
    }

    /// Each term is at its lower value just if its node has a color from some set. The nodes differ,
    /// so those sets, and the colors of the `others`, have room for only so many.
    fn fits_clique(&self, others: &[u32]) -> Option<bool> {
        let (mut nodes, mut room, mut highest) = (others.to_vec(), 0, 0);
        for &(coefficient, variable) in self.terms.values() {
            let (v, lowering) = match (coefficient, variable) {
                (-1, Variable::In(v, set)) => (v, set),
                (1, Variable::In(v, set)) => (v, !set),
                _ => return None,
            };
            nodes.push(v);
            room |= lowering & self.graph.allowed(v);
            highest += coefficient.max(0);
        }
        if !self.all_differ(&nodes) {
            return None;
        }
        let room = others
            .iter()
            .fold(room, |room, &v| room | self.graph.allowed(v));
        Some(highest - (i128::from(room.count_ones()) - others.len() as i128) >= self.least)
    }

    /// The unsplit affinities leave each terminal in a component of its own, and a split adds one component at most.
    fn fits_tree(&self, terminals: &[u32]) -> Option<bool> {
        let edges = self.splits()?.into_values().collect_vec();
        let joined = reached(*terminals.first()?, &edges);
        let are_joined = terminals.iter().all(|v| joined.contains(v));
        Some(are_joined && self.all_differ(terminals) && terminals.len() as i128 > self.least)
    }

    /// The groups with no split have different colors, and each other group adds at least 1 to the sum.
    fn fits_hall(&self, groups: &[Group]) -> Option<bool> {
        let (splits, graph) = (self.splits()?, self.graph);
        let uses = groups.iter().flat_map(|group| &group.splits).counts();
        let mut members = Vec::new();
        for group in groups {
            let edges: Option<Vec<_>> = group
                .splits
                .iter()
                .map(|x| splits.get(x).copied())
                .collect();
            let nodes = reached(Some(group.root).filter(|&v| graph.has(v))?, &edges?);
            let colors = nodes
                .iter()
                .fold(u64::MAX, |colors, &v| colors & graph.allowed(v));
            members.push((nodes, colors));
        }
        let all_differ = members
            .iter()
            .array_combinations()
            .all(|[(ours, a), (theirs, b)]| {
                a & b == 0 || ours.iter().any(|&v| !graph.rivals(v).is_disjoint(theirs))
            });
        let room = members
            .iter()
            .fold(0, |room, (_, colors)| room | colors)
            .count_ones();
        Some(
            all_differ
                && uses
                    .iter()
                    .all(|(x, &count)| count as i128 <= self.terms[x].0)
                && groups.len() as i128 - i128::from(room) >= self.least,
        )
    }

    /// Tries the colorings of the row's nodes. If that is not enough, their rivals are colored too.
    fn holds_locally(&self) -> bool {
        if self.terms.values().any(|term| term.1 == Variable::Unknown) {
            return false;
        }
        // Each node comes as soon as a term ties it to an earlier one, so that terms are decided early.
        let (mut nodes, mut waiting) = (
            Vec::new(),
            self.terms.values().map(|term| term.1).collect_vec(),
        );
        while !waiting.is_empty() && nodes.len() <= MAX_LOCAL_NODES {
            let next = waiting
                .iter()
                .position(|x| x.nodes().any(|v| nodes.contains(&v)));
            for v in waiting.swap_remove(next.unwrap_or(0)).nodes() {
                nodes.extend((!nodes.contains(&v)).then_some(v));
            }
        }
        let rivals = nodes.iter().flat_map(|&v| self.graph.rivals(v));
        let wider = || {
            nodes
                .iter()
                .chain(rivals)
                .copied()
                .unique()
                .take(MAX_LOCAL_NODES)
                .collect_vec()
        };
        nodes.len() <= MAX_LOCAL_NODES
            && (self.has_no_counterexample(&nodes) || self.has_no_counterexample(&wider()))
    }

    fn has_no_counterexample(&self, nodes: &[u32]) -> bool {
        let mut search = Search {
            graph: self.graph,
            nodes,
            decided: vec![Vec::new(); nodes.len()],
            colors: Vec::new(),
            steps: 0,
        };
        let mut lowest = 0;
        for &(coefficient, variable) in self.terms.values() {
            let last = variable.nodes().map(|v| search.position(v)).max();
            search.decided[last.expect("it is known")].push((coefficient, variable));
            lowest += coefficient.min(0);
        }
        search.always_gains(self.least - lowest)
    }
}

/// Colors some nodes in order, in every legal way.
struct Search<'a> {
    graph: &'a Graph,
    nodes: &'a [u32],
    /// By position: the terms whose last node stands there.
    decided: Vec<Vec<(i128, Variable)>>,
    colors: Vec<u8>,
    steps: u32,
}

impl Search<'_> {
    fn position(&self, v: u32) -> usize {
        (self.nodes.iter().position(|&node| node == v)).expect("the row's nodes are listed")
    }

    /// How far a decided term is above its lowest value.
    fn gain(&self, (coefficient, variable): (i128, Variable)) -> i128 {
        let color = |v| self.colors[self.position(v)];
        let is_one = match variable {
            Variable::Split(u, v) => color(u) != color(v),
            Variable::In(v, set) => set >> color(v) & 1 == 1,
            Variable::Agree(u, v, c) => color(u) == c && color(v) == c,
            Variable::Unknown => unreachable!("such a row is not searched"),
        };
        if is_one == (coefficient > 0) {
            coefficient.abs()
        } else {
            0
        }
    }

    /// Whether the terms that are left gain `needed` however the coloring goes on.
    fn always_gains(&mut self, needed: i128) -> bool {
        let at = self.colors.len();
        self.steps += 1;
        if needed <= 0 || at == self.nodes.len() || self.steps > MAX_LOCAL_STEPS {
            return needed <= 0;
        }
        let (v, earlier) = (self.nodes[at], self.nodes.iter().zip(&self.colors));
        let rivals = earlier.filter(|&(&u, _)| self.graph.rivals(v).contains(&u));
        let open = rivals.fold(self.graph.allowed(v), |open, (_, color)| {
            open & !(1 << color)
        });
        colors(open).all(|color| {
            self.colors.push(color);
            let gained: i128 = self.decided[at].iter().map(|&term| self.gain(term)).sum();
            let holds = self.always_gains(needed - gained);
            self.colors.pop();
            holds
        })
    }
}
