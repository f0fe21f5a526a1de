//! Replays an elimination. Each cluster of values chooses a label, which is one of its colorings.
//!
//! A choice costs a constant, plus a cost at each cluster, plus a cost on each edge. No step changes
//! that total, except to discard choices that reach a limit, or to keep only the best label of a
//! cluster that it removes. No cost is ever negative, so the constant is a lower bound.

use super::costs::{GRAIN, Matrix, NEVER, Term, add, least, picked, relax, settle};
use super::graph::{Affinity, Graph, colors};
use crate::certificate::Step;
use crate::core::Cost;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const MAX_LABELS: usize = 1 << 16;
/// The most numbers that are held at once, roughly.
const MAX_STORED: usize = 1 << 27;

/// What a cluster or an edge takes beside its costs, in numbers.
const OVERHEAD: usize = 16;

type Result<T = ()> = std::result::Result<T, String>;

#[derive(Clone)]
struct Cluster {
    /// By label.
    costs: Vec<i64>,
    neighbors: BTreeSet<u32>,
}

/// Labels p and q cost `matrix(p, q) + shifts[0][p] + shifts[1][q]`. The lower cluster is end 0.
#[derive(Clone)]
struct Edge {
    matrix: Rc<Matrix>,
    shifts: [Vec<i64>; 2],
}

#[derive(Clone, Default)]
struct Network {
    clusters: BTreeMap<u32, Cluster>,
    edges: BTreeMap<(u32, u32), Edge>,
    constant: i64,
    stored: usize,
}

/// The legal colorings of some values, in lexicographic order.
fn labels(graph: &Graph, values: &[u32]) -> Result<Vec<Vec<u8>>> {
    let mut labels = vec![Vec::new()];
    for &v in values {
        let mut longer = Vec::new();
        for label in &labels {
            let rivals = values
                .iter()
                .zip(label)
                .filter(|(u, _)| graph.rivals(v).contains(u));
            let open = rivals.fold(graph.allowed(v), |open, (_, &color): (_, &u8)| {
                open & !(1 << color)
            });
            longer.extend(colors(open).map(|color| [&label[..], &[color]].concat()));
            if longer.len() > MAX_LABELS || label.len() > 64 {
                return Err("a cluster is too large".into());
            }
        }
        labels = longer;
    }
    Ok(labels)
}

/// The least total that a limit discards.
fn threshold(limit: Option<Cost>) -> i64 {
    limit.map_or(NEVER, |limit| (limit.min(1 << 44) as i64 - 1) * GRAIN + 1)
}

impl Network {
    /// `None` if a cluster has no legal coloring.
    fn new(graph: &Graph, affinities: &[Affinity], clusters: &[Vec<u32>]) -> Result<Option<Self>> {
        // For each value: its cluster, and its color in each label.
        let (mut network, mut places) = (Self::default(), BTreeMap::new());
        for (index, values) in (0..).zip(clusters) {
            let labels = labels(graph, values)?;
            if labels.is_empty() {
                return Ok(None);
            }
            network.store(OVERHEAD + labels.len() * (1 + values.len() / 8))?;
            for (position, &v) in values.iter().enumerate() {
                places.insert(
                    v,
                    (
                        index,
                        labels.iter().map(|label| label[position]).collect_vec(),
                    ),
                );
            }
            let (costs, neighbors) = (vec![0; labels.len()], BTreeSet::new());
            network.clusters.insert(index, Cluster { costs, neighbors });
        }
        let mut terms: BTreeMap<(u32, u32), Vec<Term>> = BTreeMap::new();
        for affinity in affinities {
            let (weight, own) = (affinity.weight as i64 * GRAIN, &places[&affinity.v]);
            let register = (own.0, vec![affinity.u as u8; own.1.len()]);
            let other = places.get(&affinity.u).unwrap_or(&register);
            let [low, high] = if own.0 < other.0 {
                [own, other]
            } else {
                [other, own]
            };
            if low.0 == high.0 {
                let split = low
                    .1
                    .iter()
                    .zip(&high.1)
                    .map(|(a, b)| weight * i64::from(a != b));
                add(&mut network.cluster(low.0)?.costs, &split.collect_vec())?;
            } else {
                network.store((low.1.len() + high.1.len()) / 8)?;
                let colors = [low.1.clone(), high.1.clone()];
                terms
                    .entry((low.0, high.0))
                    .or_default()
                    .push(Term { weight, colors });
            }
        }
        for ((u, v), terms) in terms {
            let matrix = Matrix::of_terms(terms);
            network.store(matrix.size())?;
            network.join(u, v, matrix)?;
        }
        Ok(Some(network))
    }

    fn store(&mut self, numbers: usize) -> Result {
        self.stored += numbers;
        if self.stored > MAX_STORED {
            Err("the elimination needs too much memory".into())
        } else {
            Ok(())
        }
    }

    fn cluster(&mut self, v: u32) -> Result<&mut Cluster> {
        self.clusters
            .get_mut(&v)
            .ok_or_else(|| format!("there is no cluster {v}"))
    }

    /// Puts an edge between clusters `u < v`, in place of any that they have.
    fn join(&mut self, u: u32, v: u32, matrix: Matrix) -> Result {
        self.cluster(u)?.neighbors.insert(v);
        self.cluster(v)?.neighbors.insert(u);
        let shifts = [u, v].map(|end| vec![0; self.clusters[&end].costs.len()]);
        self.store(shifts[0].len() + shifts[1].len())?;
        let matrix = Rc::new(matrix);
        self.edges.insert((u, v), Edge { matrix, shifts });
        Ok(())
    }

    /// The edge between two neighbors, and which of its ends `v` is.
    fn edge(&mut self, v: u32, other: u32) -> (&mut Edge, usize) {
        let edge = self.edges.get_mut(&(v.min(other), v.max(other)));
        (edge.expect("they are neighbors"), usize::from(v > other))
    }

    /// What one label of `v` and each label of a neighbor cost on their edge.
    fn line(&mut self, v: u32, label: usize, other: u32) -> Result<Vec<i64>> {
        let (edge, end) = self.edge(v, other);
        let mut line = edge.matrix.line(end, label);
        line.iter_mut()
            .for_each(|cost| *cost += edge.shifts[end][label]);
        add(&mut line, &edge.shifts[1 - end]).map(|()| line)
    }

    /// Moves to each label of `v` the least that it pays on the edge to a neighbor.
    fn pull(&mut self, v: u32, other: u32) -> Result {
        let (edge, end) = self.edge(v, other);
        // Opposite offsets of the two shifts cancel. This keeps them from drifting apart.
        let offset = Some(least(&edge.shifts[1 - end]))
            .filter(|&least| least < NEVER)
            .unwrap_or(0);
        edge.shifts[1 - end]
            .iter_mut()
            .for_each(|shift| *shift -= offset);
        settle(&mut edge.shifts[1 - end])?;
        let sums = (edge.matrix).least_sums(1 - end, &edge.shifts[1 - end], edge.shifts[end].len());
        let moved = sums
            .iter()
            .zip(&edge.shifts[end])
            .map(|(sum, shift)| sum + shift + offset)
            .collect_vec();
        let costs = &mut self.cluster(v)?.costs;
        add(costs, &moved)?;
        let left = costs
            .iter()
            .zip(sums)
            .map(|(&cost, sum)| if cost < NEVER { -sum } else { NEVER });
        let left = left.collect();
        self.edge(v, other).0.shifts[end] = left;
        Ok(())
    }

    /// Moves `amount` from each label of `v` onto the edge to a neighbor.
    fn push(&mut self, v: u32, other: u32, amounts: &[i64]) -> Result {
        let costs = self.cluster(v)?.costs.iter_mut().zip(amounts);
        costs
            .filter(|(cost, _)| **cost < NEVER)
            .for_each(|(cost, amount)| *cost -= amount);
        let (edge, end) = self.edge(v, other);
        add(&mut edge.shifts[end], amounts)
    }

    /// Moves the least cost of `v` into the constant, and discards the labels that reach `threshold`.
    fn normalize(&mut self, v: u32, threshold: i64) -> Result {
        let (constant, costs) = (self.constant, &mut self.cluster(v)?.costs);
        let least = least(costs);
        for cost in costs {
            *cost = if constant + *cost < threshold {
                *cost - least
            } else {
                NEVER
            };
        }
        add(std::slice::from_mut(&mut self.constant), &[least])
    }

    fn remove(&mut self, v: u32) {
        for other in self
            .clusters
            .remove(&v)
            .into_iter()
            .flat_map(|cluster| cluster.neighbors)
        {
            self.edges.remove(&(v.min(other), v.max(other)));
            self.clusters
                .entry(other)
                .and_modify(|cluster| _ = cluster.neighbors.remove(&v));
        }
    }

    fn decide(&mut self, v: u32) -> Result {
        let Cluster { costs, neighbors } = self.cluster(v)?.clone();
        if costs.len() > 1 && !neighbors.is_empty() {
            return Err(format!("cluster {v} still has a choice to make"));
        }
        for other in neighbors {
            let line = self.line(v, 0, other)?;
            add(&mut self.cluster(other)?.costs, &line)?;
        }
        self.normalize(v, NEVER)?;
        self.remove(v);
        Ok(())
    }

    fn fold(&mut self, v: u32) -> Result {
        let Cluster { costs, neighbors } = self.cluster(v)?.clone();
        let other = neighbors
            .into_iter()
            .exactly_one()
            .map_err(|_| format!("cluster {v} is no leaf"))?;
        self.push(v, other, &costs)?;
        self.pull(other, v)?;
        self.remove(v);
        Ok(())
    }

    fn bridge(&mut self, v: u32, first: u32, threshold: i64) -> Result {
        let Cluster {
            costs,
            mut neighbors,
        } = self.cluster(v)?.clone();
        let second = neighbors
            .remove(&first)
            .then(|| neighbors.into_iter().exactly_one().ok());
        let second = second
            .flatten()
            .ok_or_else(|| format!("cluster {v} is not between two"))?;
        let [rows, columns] = [first, second].map(|end| self.clusters[&end].costs.len());
        self.store(rows * columns)?;
        if costs.len() * columns > MAX_STORED / 8 {
            return Err(format!("cluster {v} is too large to bridge"));
        }
        let onward: Vec<_> = (0..costs.len())
            .map(|label| self.line(v, label, second))
            .try_collect()?;
        let mut table = vec![vec![NEVER; columns]; rows];
        for (label, row) in table.iter_mut().enumerate() {
            let mut through = self.line(first, label, v)?;
            add(&mut through, &costs)?;
            for (&cost, line) in through.iter().zip(&onward) {
                if self.constant + cost < threshold {
                    relax(row, cost, line);
                }
            }
            settle(row)?;
            if self.clusters[&first].neighbors.contains(&second) {
                add(row, &self.line(first, label, second)?)?;
            }
        }
        self.remove(v);
        let table = Matrix::Table(table);
        match first < second {
            true => self.join(first, second, table),
            false => self.join(
                second,
                first,
                Matrix::Table((0..columns).map(|label| table.line(1, label)).collect()),
            ),
        }
    }

    /// Each cluster takes from the edges to those before it, and shares its costs among the others.
    fn sweep(&mut self, order: &[u32], threshold: i64) -> Result {
        let mut visited = BTreeSet::new();
        for &v in order {
            let (behind, ahead): (Vec<u32>, Vec<u32>) = self
                .cluster(v)?
                .neighbors
                .iter()
                .partition(|&other| visited.contains(other));
            behind.iter().try_for_each(|&other| self.pull(v, other))?;
            self.normalize(v, threshold)?;
            if self.constant >= threshold {
                break;
            }
            let parts = behind.len().max(ahead.len()).max(1) as i64;
            let share = |&cost: &i64| if cost < NEVER { cost / parts } else { NEVER };
            let shares = self.clusters[&v].costs.iter().map(share).collect_vec();
            ahead
                .iter()
                .try_for_each(|&other| self.push(v, other, &shares))?;
            visited.insert(v);
        }
        Ok(())
    }

    fn compact(&mut self, v: u32) -> Result {
        let cluster = self.cluster(v)?;
        let kept = cluster
            .costs
            .iter()
            .positions(|&cost| cost < NEVER)
            .collect_vec();
        if kept.is_empty() {
            return Err(format!("cluster {v} would have no label"));
        }
        cluster.costs = picked(&cluster.costs, &kept);
        for other in cluster.neighbors.clone() {
            let (edge, end) = self.edge(v, other);
            let selected = Rc::new(edge.matrix.select(end, &kept));
            let old = std::mem::replace(&mut edge.matrix, selected);
            edge.shifts[end] = picked(&edge.shifts[end], &kept);
            // A waiting case keeps the old matrix alive.
            if Rc::strong_count(&old) > 1 {
                let size = edge.matrix.size();
                self.store(size)?;
            }
        }
        Ok(())
    }

    /// Keeps the choices in which `v` has one of these labels, and returns the network of the others.
    fn assume(&mut self, v: u32, labels: &[u32]) -> Result<Self> {
        let (mut others, labels): (_, BTreeSet<_>) = (self.clone(), labels.iter().collect());
        let shifts = self.edges.values().flat_map(|edge| &edge.shifts);
        let vectors = shifts.chain(self.clusters.values().map(|cluster| &cluster.costs));
        self.store(vectors.map(|vector| OVERHEAD + vector.len()).sum())?;
        let costs = self
            .cluster(v)?
            .costs
            .iter_mut()
            .zip(&mut others.cluster(v)?.costs);
        for (label, (ours, theirs)) in (0..).zip(costs) {
            *(if labels.contains(&label) {
                theirs
            } else {
                ours
            }) = NEVER;
        }
        Ok(others)
    }
}

/// The least cost of the affinities that the steps show; `None` if the clusters have no legal coloring.
pub(super) fn replay(
    graph: &Graph,
    affinities: &[Affinity],
    clusters: &[Vec<u32>],
    steps: &[Step],
) -> Result<Option<Cost>> {
    let Some(mut network) = Network::new(graph, affinities, clusters)? else {
        return Ok(None);
    };
    // The least total of any choice that was discarded or closed, and the cases that wait.
    let (mut floor, mut waiting) = (NEVER, Vec::new());
    for (index, step) in steps.iter().enumerate() {
        if let Step::Bridge { limit, .. } | Step::Sweep { limit, .. } = step {
            floor = floor.min(threshold(*limit));
        }
        let taken = match step {
            Step::Decide(v) => network.decide(*v),
            Step::Fold(v) => network.fold(*v),
            Step::Bridge {
                cluster,
                first,
                limit,
            } => network.bridge(*cluster, *first, threshold(*limit)),
            Step::Sweep { order, limit } => network.sweep(order, threshold(*limit)),
            Step::Compact(clusters) => clusters.iter().try_for_each(|&v| network.compact(v)),
            Step::Assume(v, labels) => network
                .assume(*v, labels)
                .map(|others| waiting.push(others)),
            Step::Close => {
                floor = floor.min(network.constant);
                waiting
                    .pop()
                    .map(|others| network = others)
                    .ok_or("no case is open".into())
            }
        };
        taken.map_err(|why| format!("step {index}: {why}"))?;
    }
    let cases = waiting.iter().chain([&network]);
    let bound = cases.map(|case| case.constant).fold(floor, i64::min);
    Ok((bound < NEVER).then(|| (bound.max(0) as Cost).div_ceil(GRAIN as Cost)))
}
