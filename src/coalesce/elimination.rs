//! Coalescing as a PBQP with one node for each interference component, labelled by its colorings.
//!
//! A challenge graph is a set of small cliques that affinities join along the control flow, so
//! this PBQP is nearly a tree.

use super::annealing::{Schedule, anneal};
use super::parts::Part;
use super::{Color, ColorSet, Coloring, Graph, Node};
use crate::certificate::{self, Step};
use crate::core::{Bound, Cost, Deadline, Evidence};
use crate::pbqp::{FORBIDDEN, Matrix, Pbqp, Progress, Term};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The colorings of six values in seven registers. Past that the LP routes are faster.
const MAX_LABELS: usize = 5040;
/// Partial colorings that may be tried in one component, dead ends included.
const MAX_STEPS: usize = 8 * MAX_LABELS;
/// A label takes up to 150 bytes with its edges, so all of them take about 600 MiB.
const MAX_TOTAL_LABELS: usize = 1 << 22;
const MAX_MEMBERS: usize = 32;
/// Steps of annealing for each affinity, whenever the ascent stalls.
const POLISH_EFFORT: u64 = 200;
/// An attempt has this share of the time, and all of it once its bound is [`CLOSE`] to the cost.
const TRIAL_SHARE: f64 = 1.0 / 3.0;
const CLOSE: f64 = 0.8;
/// Branching means tangled control flow, where the other routes need time too.
const BRANCHING_SHARE: f64 = 0.5;

/// Values that interfere with each other and with no other value.
struct Component {
    members: Vec<Node>,
    /// One legal coloring of the members after the other.
    colorings: Vec<Color>,
}

impl Component {
    fn around(graph: &Graph, start: Node) -> Option<Self> {
        let (mut members, mut next) = (vec![start], 0);
        while let Some(&member) = members.get(next) {
            next += 1;
            for &neighbor in graph.neighbors(member) {
                if !members.contains(&neighbor) {
                    members.push(neighbor);
                }
                if members.len() > MAX_MEMBERS {
                    return None;
                }
            }
        }
        let mut colorings = Vec::new();
        let (mut partial, mut count) = (Vec::new(), 1);
        let mut steps = 0;
        for (width, &member) in members.iter().enumerate() {
            std::mem::swap(&mut partial, &mut colorings);
            colorings.clear();
            let rivals: Vec<usize> = (0..width)
                .filter(|&i| graph.interfere(members[i], member))
                .collect();
            for row in (0..count).map(|index| &partial[index * width..][..width]) {
                let taken: ColorSet = rivals.iter().map(|&i| row[i]).collect();
                for color in (graph.allowed(member) - taken).iter() {
                    colorings.extend_from_slice(row);
                    colorings.push(color);
                }
            }
            count = colorings.len() / (width + 1);
            steps += count;
            if steps > MAX_STEPS {
                return None;
            }
        }
        (count <= MAX_LABELS).then_some(Self { members, colorings })
    }

    fn labels(&self) -> usize {
        self.colorings.len() / self.members.len()
    }

    /// One member's color in each coloring.
    fn colors_of(&self, position: usize) -> impl Iterator<Item = Color> {
        self.colorings
            .iter()
            .skip(position)
            .step_by(self.members.len())
            .copied()
    }
}

/// A graph whose interference components all have few colorings.
pub(super) struct Elimination<'a> {
    graph: &'a Graph,
    components: Vec<Component>,
    /// For each value, its component and its position there.
    places: Vec<Option<(usize, usize)>>,
}

impl<'a> Elimination<'a> {
    /// `None` if some component has too many colorings, or all together have.
    pub fn new(graph: &'a Graph) -> Option<Self> {
        let (mut components, mut places) = (Vec::new(), vec![None; graph.node_count()]);
        let mut room = MAX_TOTAL_LABELS;
        for node in graph.values() {
            if places[node].is_none() {
                let component = Component::around(graph, node)?;
                room = room.checked_sub(component.labels())?;
                for (position, &member) in component.members.iter().enumerate() {
                    places[member] = Some((components.len(), position));
                }
                components.push(component);
            }
        }
        Some(Self {
            graph,
            components,
            places,
        })
    }

    fn pbqp(&self) -> Pbqp {
        let mut costs: Vec<Vec<f64>> = self
            .components
            .iter()
            .map(|c| vec![0.0; c.labels()])
            .collect();
        let mut terms: BTreeMap<(usize, usize), Vec<Term>> = BTreeMap::new();
        let colors = |(component, position): (usize, usize)| -> Vec<u8> {
            self.components[component]
                .colors_of(position)
                .map(|color| color.0)
                .collect()
        };
        for affinity in self.graph.affinities() {
            let weight = affinity.weight as f64;
            let (u, v) = (self.places[affinity.u], self.places[affinity.v]);
            let (u, v) = (u.min(v), u.max(v).expect("one end is a value"));
            if let Some(u) = u.filter(|u| u.0 != v.0) {
                let colors = [colors(u), colors(v)];
                terms
                    .entry((u.0, v.0))
                    .or_default()
                    .push(Term { weight, colors });
                continue;
            }
            let others = u.map_or_else(|| vec![affinity.u.0 as u8; costs[v.0].len()], colors);
            for (cost, (own, other)) in costs[v.0].iter_mut().zip(colors(v).into_iter().zip(others))
            {
                *cost += if own == other { 0.0 } else { weight };
            }
        }
        let mut pbqp = Pbqp::default();
        for costs in costs {
            pbqp.add_node(costs);
        }
        for ((u, v), terms) in terms {
            pbqp.add_edge(u, v, Rc::new(Matrix::of_terms(terms)));
        }
        pbqp
    }

    fn coloring(&self, labels: &[u32]) -> Coloring {
        let mut coloring = self.graph.blank_coloring();
        for (component, &label) in self.components.iter().zip(labels) {
            let colors = &component.colorings[label as usize * component.members.len()..];
            for (&member, &color) in component.members.iter().zip(colors) {
                coloring[member] = color;
            }
        }
        coloring
    }

    /// Gives the part better colorings and bounds, until they meet or time is up.
    pub fn solve(&self, part: &Part, deadline: Deadline) {
        self.search(part, deadline, deadline);
    }

    /// The same, but where a proof looks unlikely it leaves time for other routes.
    pub fn attempt(&self, part: &Part, deadline: Deadline) {
        self.search(part, deadline.share(TRIAL_SHARE), deadline);
    }

    /// Stops at some time from `earliest` to `latest`, by how the search goes.
    fn search(&self, part: &Part, earliest: Deadline, latest: Deadline) {
        if self
            .components
            .iter()
            .any(|component| component.colorings.is_empty())
        {
            part.proof.offer(Cost::MAX, || self.proof(Vec::new()));
            return part.raise_bound(Bound::infeasible(Evidence::Exact));
        }
        let known = || part.cost().map_or(FORBIDDEN, |cost| cost as f64);
        let (deadline, mut is_branching, mut stalls) = (Cell::new(earliest), false, 0);
        let (mut steps, mut reached) = (part.certifies.then(Vec::new), 0);
        self.pbqp()
            .solve(known(), &deadline, steps.as_mut(), &mut |progress| {
                match progress {
                    Progress::Choice(labels) => drop(part.offer(self.coloring(labels))),
                    Progress::Bound(bound) => {
                        // An infinite bound saturates to the claim that there is no coloring.
                        reached = reached.max(bound as Cost);
                        part.raise_bound(Bound::new(reached, Evidence::Exact));
                    }
                    Progress::Branching => {
                        is_branching = true;
                        let half = earliest.max(latest.share(BRANCHING_SHARE));
                        deadline.set(half.min(deadline.get()));
                    }
                    Progress::Stalled => {
                        stalls += 1;
                        let schedule = Schedule {
                            effort: POLISH_EFFORT,
                            goal: part.bound(),
                            deadline: deadline.get(),
                            seed: stalls,
                        };
                        part.best()
                            .map(|best| part.offer(anneal(self.graph, best, schedule)));
                    }
                }
                if !is_branching && part.bound() as f64 >= CLOSE * known() {
                    deadline.set(latest);
                }
                known()
            });
        if let Some(steps) = steps {
            part.proof.offer(reached, || self.proof(steps));
        }
    }

    fn proof(&self, steps: Vec<Step>) -> certificate::Part {
        let cluster = |component: &Component| {
            component
                .members
                .iter()
                .map(|&v| self.graph.label(v).0)
                .collect()
        };
        let clusters = self.components.iter().map(cluster).collect();
        certificate::Part::Elimination { clusters, steps }
    }
}
