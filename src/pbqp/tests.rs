use super::*;
use crate::Deadline;
use fastrand::Rng;
use itertools::Itertools;
use std::cell::Cell;
use std::rc::Rc;

/// A problem as plain tables, and the same one in the solver's form.
struct Case {
    nodes: Vec<Vec<f64>>,
    edges: Vec<(usize, usize, Vec<f64>)>,
    pbqp: Pbqp,
}

impl Case {
    fn random(seed: u64, density: f64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let heaviest = [3, 50, 10_000_000_000][rng.usize(..3)];
        let costs = |rng: &mut Rng, count: usize| -> Vec<f64> {
            let cost = |_| {
                if rng.u8(..12) == 0 {
                    FORBIDDEN
                } else {
                    rng.u64(..heaviest) as f64
                }
            };
            (0..count).map(cost).collect()
        };
        let sizes = (0..rng.usize(1..8)).map(|_| rng.usize(1..5)).collect_vec();
        let nodes = sizes
            .iter()
            .map(|&size| costs(&mut rng, size))
            .collect_vec();
        let (mut pbqp, mut edges) = (Pbqp::default(), Vec::new());
        for costs in &nodes {
            pbqp.add_node(costs.clone());
        }
        for (u, v) in itertools::iproduct!(0..sizes.len(), 0..sizes.len()) {
            if u != v && rng.f64() < density {
                let (columns, entries) = (sizes[v], costs(&mut rng, sizes[u] * sizes[v]));
                edges.push((u, v, entries.clone()));
                pbqp.add_edge(u, v, Rc::new(Matrix::Dense { columns, entries }));
            }
        }
        Self { nodes, edges, pbqp }
    }

    fn cost(&self, labels: &[u32]) -> f64 {
        let label = |node: usize| labels[node] as usize;
        let nodes = self
            .nodes
            .iter()
            .enumerate()
            .map(|(node, costs)| costs[label(node)]);
        let edges = self
            .edges
            .iter()
            .map(|(u, v, costs)| costs[label(*u) * self.nodes[*v].len() + label(*v)]);
        nodes.chain(edges).sum()
    }

    fn optimum(&self) -> f64 {
        let choices = self
            .nodes
            .iter()
            .map(|costs| 0..costs.len() as u32)
            .multi_cartesian_product();
        choices
            .map(|labels| self.cost(&labels))
            .fold(FORBIDDEN, f64::min)
    }
}

#[test]
fn the_search_equals_exhaustive_search_and_never_overstates_its_bound() {
    for seed in 0..3000 {
        let case = Case::random(seed, 0.5);
        let (optimum, mut best, mut bound) = (case.optimum(), FORBIDDEN, 0.0);
        case.pbqp.clone().solve(
            FORBIDDEN,
            &Cell::new(Deadline::after(60.0)),
            None,
            &mut |progress| {
                match progress {
                    Progress::Choice(labels) => best = case.cost(labels),
                    Progress::Bound(reported) => bound = reported,
                    Progress::Stalled | Progress::Branching => {}
                }
                assert!(bound <= optimum, "seed {seed}");
                best
            },
        );
        assert_eq!((best, bound), (optimum, optimum), "seed {seed}");
    }
}

#[test]
fn the_heuristic_is_exact_where_no_guess_is_needed() {
    // Up to five edges cannot hold a clique of four, so R0, R1 and R2 suffice.
    let cases = (0..2000).map(|seed| Case::random(seed, 0.15));
    for case in cases.filter(|case| case.edges.len() <= 5) {
        assert_eq!(
            case.cost(&case.pbqp.clone().solve_heuristically(Deadline::after(60.0))),
            case.optimum()
        );
    }
}

#[test]
fn the_trellis_equals_the_dense_product() {
    let mut rng = Rng::with_seed(1);
    for count in 1..=agreement::MAX_TERMS + 2 {
        let sizes = [rng.usize(100..200), rng.usize(100..200)];
        let colors = if count == 2 { 64 } else { 5 };
        let term = |_| Term {
            weight: rng.u32(1..100).into(),
            colors: sizes.map(|size| (0..size).map(|_| rng.u8(..colors)).collect()),
        };
        let matrix = Matrix::of_terms((0..count).map(term).collect());
        assert!(matches!(matrix, Matrix::Agreement(_)));
        for from in 0..2 {
            let value = |_| {
                if rng.bool() {
                    FORBIDDEN
                } else {
                    rng.u32(..300).into()
                }
            };
            let values = (0..sizes[from]).map(value).collect_vec();
            let least = |q| {
                let sums = (0..sizes[from])
                    .map(|p| values[p] + matrix.entry(if from == 0 { [p, q] } else { [q, p] }));
                sums.fold(FORBIDDEN, f64::min)
            };
            assert_eq!(
                matrix.min_plus(from, &values),
                (0..sizes[1 - from]).map(least).collect_vec()
            );
        }
    }
}

#[test]
fn branching_proves_what_no_reduction_or_ascent_can() {
    // Six nodes share five labels, so one pair agrees. By symmetry the ascent stays at 0.
    let (mut pbqp, columns) = (Pbqp::default(), 5);
    let nodes = [(); 6].map(|()| pbqp.add_node(vec![0.0; columns]));
    let cells = itertools::iproduct!(0..columns, 0..columns);
    let entries = cells.map(|(p, q)| f64::from(p == q)).collect();
    let agreeing = Rc::new(Matrix::Dense { columns, entries });
    for (u, v) in itertools::iproduct!(nodes, nodes).filter(|(u, v)| u < v) {
        pbqp.add_edge(u, v, agreeing.clone());
    }
    let bounds = |pbqp: Pbqp| {
        let mut bounds = Vec::new();
        pbqp.solve(
            FORBIDDEN,
            &Cell::new(Deadline::after(600.0)),
            None,
            &mut |progress| {
                if let Progress::Bound(bound) = progress {
                    bounds.push(bound);
                }
                FORBIDDEN
            },
        );
        bounds.into_iter().dedup().collect_vec()
    };
    assert_eq!(bounds(pbqp.clone()), [0.0, 1.0]);
    pbqp.stored = MAX_STORED;
    assert_eq!(bounds(pbqp), [0.0], "out of memory, it claims no proof");
}
