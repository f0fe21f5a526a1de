//! Clique-ray cuts: of a node's affinities to m members of one clique, at least m - 1 are split.

use super::Cut;
use crate::coalesce::{Graph, Link, Node, Variables};
use good_lp::Constraint;

pub(super) struct CliqueRay {
    around_registers: bool,
}

pub(super) const AROUND_VALUES: CliqueRay = CliqueRay {
    around_registers: false,
};
pub(super) const AROUND_REGISTERS: CliqueRay = CliqueRay {
    around_registers: true,
};

/// Maximal cliques among the partners of `center` that cover every interfering pair of them.
fn rays(graph: &Graph, center: Node) -> Vec<Vec<Link>> {
    let links = graph.links(center);
    let mut rays: Vec<Vec<Link>> = Vec::new();
    let mut covered = rustc_hash::FxHashSet::default();
    for &first in links {
        // A register has too many partners to try every pair.
        let rivals: Vec<Link> = if graph.is_register(center) {
            let position = |other: &Node| links.binary_search_by_key(other, |link| link.to).ok();
            let neighbors = graph.neighbors(first.to).iter();
            neighbors.filter_map(position).map(|at| links[at]).collect()
        } else {
            let rival = |link: &&Link| graph.interfere(first.to, link.to);
            links.iter().filter(rival).copied().collect()
        };
        for &second in &rivals {
            if covered.contains(&(first.to, second.to)) {
                continue;
            }
            let mut ray = vec![first, second];
            for &other in &rivals {
                if ray.iter().all(|link| graph.interfere(link.to, other.to)) {
                    ray.push(other);
                }
            }
            covered.extend(itertools::iproduct!(&ray, &ray).map(|(a, b)| (a.to, b.to)));
            rays.push(ray);
        }
    }
    rays
}

impl Cut for CliqueRay {
    fn enumerate(&self, vars: &Variables) -> Vec<Constraint> {
        let graph = vars.graph();
        let centers = (graph.nodes()).filter(|&v| graph.is_register(v) == self.around_registers);
        let cut = |ray: Vec<Link>| {
            let partners: Vec<Node> = ray.iter().map(|link| link.to).collect();
            vars.tree_cut(&partners, ray.iter().map(|link| link.edge))
        };
        centers.flat_map(|v| rays(graph, v)).map(cut).collect()
    }

    fn separates(&self) -> bool {
        false
    }
}
