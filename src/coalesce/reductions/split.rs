//! Running reductions to a fixed point, splitting what is left, and lifting its colorings.

use super::shrinking::Step;
use super::{Reduction, Shrinking};
use crate::certificate;
use crate::coalesce::graph::Draft;
use crate::coalesce::{Affinity, Coloring, Cost, Graph, Node};
use crate::core::error::guarded;
use crate::{Deadline, Named, Result};
use petgraph::unionfind::UnionFind;

/// The clock is read once in this many visits, so a small graph is always reduced in full.
const VISITS: u64 = 1 << 14;

/// What is left of a graph, and the way back.
pub(crate) struct Reduced {
    /// The cost that every coloring pays on top of the parts' costs.
    pub constant: Cost,
    /// Whether a value has run out of colors. There are no parts then.
    pub is_uncolorable: bool,
    pub log: Vec<certificate::Reduction>,
    blank: Coloring,
    steps: Vec<Step>,
}

/// How to reduce.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub reductions: &'a [Named<dyn Reduction>],
    /// Whether each connected component is a part of its own.
    pub apart: bool,
    /// Whether the steps are kept for a certificate.
    pub logs: bool,
}

/// Reduces a problem's graph, and returns its parts, smallest first.
///
/// At the deadline, what is not yet reduced stays as it is.
pub(crate) fn reduce(
    graph: Graph,
    rules: Rules,
    deadline: Deadline,
) -> Result<(Reduced, Vec<Graph>)> {
    let Rules {
        reductions,
        apart,
        logs,
    } = rules;
    let mut reduced = Reduced {
        constant: graph.constant(),
        is_uncolorable: graph.has_dead_end(),
        log: Vec::new(),
        blank: graph.blank_coloring(),
        steps: Vec::new(),
    };
    if reduced.is_uncolorable {
        return Ok((reduced, Vec::new()));
    } else if reductions.is_empty() && !apart {
        return Ok((reduced, vec![graph]));
    }
    let mut shrinking = Shrinking::new(&graph);
    let (mut visits, mut is_late) = (0, false);
    // An edit can also enable a rule further away than the values that it touches.
    while !is_late {
        let before = shrinking.steps.len();
        graph.values().rev().for_each(|node| shrinking.touch(node));
        while !is_late && let Some(node) = shrinking.next_touched() {
            visits += 1;
            is_late = visits % VISITS == 0 && deadline.passed();
            for reduction in reductions {
                if shrinking.contains(node) && !shrinking.dead_end {
                    let culprit = format_args!("reduction `{}`", reduction.name);
                    let first = shrinking.steps.len();
                    guarded(culprit, || reduction.apply(&mut shrinking, node))?;
                    if logs {
                        log(reduction.name, &shrinking.steps[first..], &mut reduced.log);
                    }
                }
            }
        }
        if shrinking.dead_end {
            reduced.is_uncolorable = true;
            return Ok((reduced, Vec::new()));
        }
        if shrinking.steps.len() == before {
            break;
        }
    }
    let mut parts = split(&graph, &shrinking, apart);
    parts.sort_by_key(Graph::node_count);
    reduced.constant = shrinking.constant + parts.iter().map(Graph::constant).sum::<Cost>();
    reduced.steps = shrinking.steps;
    Ok((reduced, parts))
}

/// Notes one application of a rule. Its merges stand together, as each may be sound only with the others.
fn log(rule: &str, steps: &[Step], log: &mut Vec<certificate::Reduction>) {
    use certificate::Reduction::{Drop, Merge, Restrict};
    let first = log.len();
    for step in steps {
        match (step, log[first..].last_mut()) {
            (Step::Merged(node, into), Some(Merge(_, pairs)))
                if pairs.iter().all(|pair| pair.1 != node.0) =>
            {
                pairs.push((node.0, into.0));
            }
            (Step::Merged(node, into), _) => log.push(Merge(rule.into(), vec![(node.0, into.0)])),
            (Step::Postponed(node, ..), _) => log.push(Drop(node.0)),
            (Step::Restricted(node, colors), _) => {
                log.push(Restrict(rule.into(), node.0, colors.mask()))
            }
        }
    }
}

fn split(graph: &Graph, left: &Shrinking, apart: bool) -> Vec<Graph> {
    let values: Vec<Node> = graph.values().filter(|&node| left.contains(node)).collect();
    let mut components = UnionFind::new(graph.node_count());
    for &node in &values {
        let partners = left.links(node).iter().map(|link| &link.0);
        for other in left.neighbors(node).iter().chain(partners) {
            if !left.is_register(*other) {
                components.union(node.0, other.0);
            }
        }
    }
    let mut drafts: Vec<Draft> = Vec::new();
    let mut part_of_root = vec![None; graph.node_count()];
    let mut renamed: Vec<Node> = graph.nodes().collect();
    for &node in &values {
        let root = Node(if apart {
            components.find_mut(node.0)
        } else {
            0
        });
        let part = *part_of_root[root].get_or_insert_with(|| {
            drafts.push(Draft::new(graph.registers()));
            drafts.len() - 1
        });
        let draft = &mut drafts[part];
        let v = draft.add_value(node, left.allowed(node));
        renamed[node] = v;
        for &earlier in left.neighbors(node).iter().filter(|&&other| other < node) {
            draft.interferences.push((renamed[earlier], v));
        }
        for &(earlier, weight) in left.links(node).iter().filter(|link| link.0 < node) {
            let u = renamed[earlier];
            draft.affinities.push(Affinity { u, v, weight });
        }
    }
    drafts.into_iter().map(Draft::finish).collect()
}

impl Reduced {
    /// The coloring of the whole graph that these colorings of its parts stand for.
    pub fn lift<'a>(&self, parts: impl Iterator<Item = (&'a Graph, Coloring)>) -> Coloring {
        let mut whole = self.blank.clone();
        for (part, coloring) in parts {
            for node in part.values() {
                whole[part.label(node)] = coloring[node];
            }
        }
        for step in self.steps.iter().rev() {
            step.undo(&mut whole);
        }
        whole
    }
}
