//! Large-neighborhood search: around one split affinity, the values that hold a few of the colors
//! are recolored exactly.
//!
//! That is a coalescing problem of its own with fewer registers, and far easier than the whole.

use super::cores::Cores;
use super::turns::Work;
use crate::coalesce::Reduction;
use crate::coalesce::graph::Draft;
use crate::coalesce::parts::Part;
use crate::coalesce::reductions::{Rules, reduce};
use crate::coalesce::{Affinity, Color, ColorSet, Coloring, Graph, Node, Point, Session};
use crate::core::catalog::Named;
use crate::{Deadline, Result};
use fastrand::Rng;
use std::collections::VecDeque;

/// A step that takes longer is cut short, and the next one of its size frees fewer colors.
const STEP_WORK: Work = 30_000_000;
/// By so much may the last step outlast its turn.
const MAX_OVERRUN: Work = STEP_WORK / 4;
/// The work of a step beside its search: for each node of the part, and for each value of the region.
const NODE_WORK: Work = 100;
const VALUE_WORK: Work = 3_000;
/// The most values that a step frees. Small regions can afford many colors, and large ones few.
const SIZES: [usize; 3] = [250, 600, 2000];
/// Phases of this many steps alternate between the true weights and discounted ones, under which
/// the relaxation's splits are cheaper. That leads out of local optima.
const PHASE_STEPS: u64 = 25;
const DISCOUNT: f64 = 0.5;

/// Up to `size` values near `center` that hold one of `colors`.
///
/// Affinities are followed before interferences, since a web gains only if it moves as a whole.
fn region(
    graph: &Graph,
    coloring: &[Color],
    center: Affinity,
    colors: ColorSet,
    size: usize,
) -> Vec<Node> {
    let (mut seen, mut region) = (vec![false; graph.node_count()], Vec::new());
    let mut queue = VecDeque::from([center.u, center.v]);
    while let Some(v) = queue.pop_front().filter(|_| region.len() < size) {
        let is_eligible = !graph.is_register(v) && colors.contains(coloring[v]);
        if is_eligible && !std::mem::replace(&mut seen[v], true) {
            region.push(v);
            for link in graph.links(v) {
                queue.push_front(link.to);
            }
            queue.extend(graph.neighbors(v));
        }
    }
    region
}

/// The problem of recoloring `region` with `colors`, which become colors 0, 1 and so on, and its
/// present coloring. Every other node acts as the register of its color.
fn restriction(
    graph: &Graph,
    coloring: &[Color],
    region: &[Node],
    colors: &[Color],
) -> (Graph, Coloring) {
    let renamed = |color: Color| colors.iter().position(|&c| c == color).map(Color::new);
    let mut draft = Draft::new(colors.len());
    let mut start: Coloring = ColorSet::all(colors.len()).iter().collect();
    let register = |&color: &Color| renamed(color).map(Color::register);
    let mut nodes: Vec<Option<Node>> = coloring.iter().map(register).collect();
    for &v in region {
        start.extend(renamed(coloring[v]));
        let allowed = graph.allowed(v).iter().filter_map(renamed).collect();
        nodes[v] = Some(draft.add_value(v, allowed));
    }
    for (&old, v) in region.iter().zip((colors.len()..).map(Node::new)) {
        let earlier = |other: Node| nodes[other].filter(|&u| u < v);
        let rivals = graph.neighbors(old).iter().filter_map(|&n| earlier(n));
        draft.interferences.extend(rivals.map(|u| (u, v)));
        for link in graph.links(old) {
            let weight = link.weight;
            let affinity = earlier(link.to).map(|u| Affinity { u, v, weight });
            draft.affinities.extend(affinity);
        }
    }
    (draft.finish(), start)
}

pub(super) struct Neighborhoods<'a> {
    /// For the problem of recoloring a region.
    reductions: &'a [Named<dyn Reduction>],
    /// The work so far.
    work: Work,
    /// That of all turns so far. A turn that overruns shortens the next.
    allowance: Work,
    rng: Rng,
    steps: u64,
    /// For each size, how many colors its next step frees. It settles where most steps finish.
    widths: [f64; SIZES.len()],
}

impl<'a> Neighborhoods<'a> {
    pub fn new(reductions: &'a [Named<dyn Reduction>], seed: u64) -> Self {
        let (rng, widths) = (Rng::with_seed(seed), [3.0; SIZES.len()]);
        Self {
            reductions,
            work: 0,
            allowance: 0,
            rng,
            widths,
            steps: 0,
        }
    }

    /// A split affinity, more likely a heavy one, and one that the relaxation leaves unsplit.
    fn center(&mut self, graph: &Graph, coloring: &[Color], guide: Point) -> Option<Affinity> {
        let split = graph
            .edges()
            .filter(|(_, a)| coloring[a.u] != coloring[a.v]);
        let draws = split.map(|(e, affinity)| {
            let regret = (affinity.weight as f64).sqrt() * (1.1 - guide.y(e));
            (self.rng.f64().ln() / regret, affinity)
        });
        Some(draws.max_by(|a, b| a.0.total_cmp(&b.0))?.1)
    }

    /// The colors at the ends of `center`, and others at random.
    fn colors(
        &mut self,
        graph: &Graph,
        coloring: &[Color],
        center: Affinity,
        width: usize,
    ) -> ColorSet {
        let mut colors: ColorSet = [coloring[center.u], coloring[center.v]]
            .into_iter()
            .collect();
        while colors.len() < width {
            colors.insert(coloring[Node::new(self.rng.usize(..graph.node_count()))]);
        }
        colors
    }

    /// Walks from a legal coloring for a turn of `work`, and offers the part each one on the way.
    pub fn search(
        &mut self,
        part: &Part,
        mut coloring: Coloring,
        guide: Point,
        work: Work,
        deadline: Deadline,
    ) -> Result<()> {
        self.allowance += work;
        let whole = &part.graph;
        let discounted = whole
            .reweighted(|e, weight| (weight as f64 * (1.0 - DISCOUNT * guide.y(e))).round() as u64);
        while !part.is_closed() && self.work < self.allowance && !deadline.passed() {
            let Some(center) = self.center(whole, &coloring, guide) else {
                break;
            };
            let kind = self.rng.usize(..SIZES.len());
            let colors = self.colors(whole, &coloring, center, self.widths[kind] as usize);
            let region = region(whole, &coloring, center, colors, SIZES[kind]);
            let mut colors: Vec<Color> = colors.iter().collect();
            self.rng.shuffle(&mut colors);
            self.steps += 1;
            let is_guided = (self.steps / PHASE_STEPS) % 2 == 1;
            let weighted = if is_guided { &discounted } else { whole };
            let (graph, start) = restriction(weighted, &coloring, &region, &colors);
            self.work += NODE_WORK * whole.node_count() as Work + VALUE_WORK * region.len() as Work;
            let (found, finished) = self.solve(&graph, &start, deadline)?;
            self.widths[kind] = (self.widths[kind] + if finished { 0.15 } else { -0.5 })
                .clamp(2.0, whole.registers() as f64);
            // Equal costs are accepted too, which moves the search across plateaus.
            if graph.admits(&found) && graph.cost(&found) <= graph.cost(&start) {
                for v in graph.values() {
                    coloring[graph.label(v)] = colors[found[v].index()];
                }
                part.offer(coloring.clone());
            }
        }
        Ok(())
    }

    /// The best coloring of a restriction that one step's work finds, and whether it is proven.
    fn solve(
        &mut self,
        graph: &Graph,
        start: &[Color],
        deadline: Deadline,
    ) -> Result<(Coloring, bool)> {
        let rules = Rules {
            reductions: self.reductions,
            apart: true,
            logs: false,
        };
        let (reduced, pieces) = reduce(graph.clone(), rules, deadline)?;
        let limit = (self.work + STEP_WORK).min(self.allowance + MAX_OVERRUN);
        // The pieces have no watcher, and the session no other use.
        let session = Session::new(0.0);
        let pieces: Vec<Part> = pieces
            .into_iter()
            .map(|piece| Part::new(piece, &session))
            .collect();
        for piece in &pieces {
            let graph = &piece.graph;
            piece.offer(graph.nodes().map(|v| start[graph.label(v)]).collect());
            if !piece.is_closed() && self.work < limit {
                let mut cores = Cores::new(piece);
                cores.run(limit - self.work, deadline)?;
                self.work += cores.work();
            }
        }
        let colored = pieces
            .iter()
            .filter_map(|piece| Some((&piece.graph, piece.best()?)));
        Ok((
            reduced.lift(colored),
            pieces.iter().all(|piece| piece.is_closed()),
        ))
    }
}
