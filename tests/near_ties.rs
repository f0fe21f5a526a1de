//! Large weights that differ in their last digits, where floating-point solvers claim false bounds.
//!
//! `REGOPT_SEEDS` sets the number of graphs of each size of weight.

use fastrand::Rng;
use rayon::prelude::*;
use regopt::coalesce::{Answer, MAX_WEIGHT, Problem};
use regopt::{Cost, Evidence, Registry, Session, Status};

const METHODS: &[&str] = &[
    "per-color",
    "grund-hack",
    "optimal:route=relaxation",
    "optimal:route=per-color",
    #[cfg(feature = "cbc")]
    "per-color:solver=cbc",
    #[cfg(feature = "cbc")]
    "grund-hack:solver=cbc",
    #[cfg(feature = "cbc")]
    "optimal:route=relaxation:solver=cbc",
];

/// The dearest affinity on which HiGHS's own search is believed.
const ORDINARY: Cost = 1 << 24;

/// Three registers, about 20 values and 30 affinities, of which most weigh nearly `heavy` and the others nearly nothing.
fn graph(seed: u64, heavy: Cost) -> Problem {
    let rng = &mut Rng::with_seed(seed);
    let nodes = rng.usize(18..28);
    let mut problem = Problem::new(nodes, 3).unwrap();
    let hidden: Vec<usize> = (0..nodes)
        .map(|v| if v < 3 { v } else { rng.usize(..3) })
        .collect();
    let (is_chain_of_cliques, density) = (rng.bool(), 0.1 + 0.15 * rng.f64());
    for (u, v) in (3..nodes).flat_map(|v| (0..v).map(move |u| (u, v))) {
        let interferes = match is_chain_of_cliques {
            true => u / 3 == v / 3 && rng.u8(..6) > 0,
            false => hidden[u] != hidden[v] && rng.f64() < density,
        };
        if interferes {
            problem.add_interference(u, v).unwrap();
        }
    }
    let mut pairs = std::collections::BTreeSet::new();
    while pairs.len() < 32 {
        let v = rng.usize(3..nodes);
        pairs.insert((rng.usize(..v), v));
    }
    for (u, v) in pairs {
        let weight = if rng.u8(..4) == 0 {
            rng.u64(1..6)
        } else {
            heavy - rng.u64(..3)
        };
        problem.add_affinity(u, v, weight).unwrap();
    }
    problem
}

/// Tries every coloring that could still be the best.
fn search(problem: &Problem, colors: &mut Vec<usize>, paid: Cost, best: &mut Cost) {
    let node = colors.len();
    if paid >= *best {
        return;
    } else if node == problem.nodes() {
        return *best = paid;
    }
    for color in 0..problem.registers() {
        let mut rivals = problem
            .interferences()
            .iter()
            .filter(|edge| edge.1.index() == node);
        if rivals.all(|edge| colors[edge.0] != color) {
            let own = problem
                .affinities()
                .iter()
                .filter(|edge| edge.v.index() == node);
            let split: Cost = own
                .filter(|edge| colors[edge.u] != color)
                .map(|edge| edge.weight)
                .sum();
            colors.push(color);
            search(problem, colors, paid + split, best);
            colors.pop();
        }
    }
}

/// The methods' answers, in turn. Each must be a proof of the true optimum.
fn proofs(heavy: impl Fn(&mut Rng) -> Cost + Sync) -> Vec<Answer> {
    let registry = Registry::default();
    let seeds = std::env::var("REGOPT_SEEDS").map_or(200, |count| count.parse().unwrap());
    let prove = |seed: u64| {
        let name = METHODS[seed as usize % METHODS.len()];
        let problem = graph(seed, heavy(&mut Rng::with_seed(!seed)));
        let mut optimum = Cost::MAX;
        search(&problem, &mut vec![0, 1, 2], 0, &mut optimum);
        let answer = registry
            .method(name)
            .unwrap()
            .solve(&problem, &Session::new(600.0));
        let answer = answer.unwrap_or_else(|error| panic!("{name}, seed {seed}: {error}"));
        let found = (answer.status, answer.cost);
        assert_eq!(
            found,
            (Status::Optimal, Some(optimum)),
            "{name}, seed {seed}: {}",
            answer.message
        );
        answer
    };
    (0..seeds).into_par_iter().map(prove).collect()
}

#[test]
fn the_solvers_are_right_up_to_the_limit_of_their_word() {
    let answers = proofs(|rng| rng.u64(ORDINARY / 16..ORDINARY));
    assert!(
        answers
            .iter()
            .any(|answer| answer.evidence == Some(Evidence::Solver))
    );
}

#[test]
fn past_it_the_optimum_is_proven_without_their_word() {
    let answers = proofs(|rng| {
        let heaviest = MAX_WEIGHT / 32 - rng.u64(..MAX_WEIGHT / 64);
        if rng.bool() {
            heaviest
        } else {
            heaviest >> rng.u8(1..8)
        }
    });
    assert!(
        answers
            .iter()
            .all(|answer| answer.evidence > Some(Evidence::Solver))
    );
    assert!(
        answers
            .iter()
            .any(|answer| answer.message.contains("too large for the solver"))
    );
}

/// On these graphs, CBC's own search ends 1 above the optimum.
#[cfg(feature = "cbc")]
#[test]
fn cbc_is_not_believed() {
    for (name, seed, limit) in [("grund-hack", 5682, 1 << 24), ("per-color", 3392, 1 << 16)] {
        let problem = graph(seed, Rng::with_seed(!seed).u64(limit / 16..limit));
        let mut optimum = Cost::MAX;
        search(&problem, &mut vec![0, 1, 2], 0, &mut optimum);
        let method = Registry::default()
            .method(&format!("{name}:solver=cbc"))
            .unwrap();
        let answer = method.solve(&problem, &Session::new(600.0)).unwrap();
        assert_eq!((answer.cost, answer.bound), (Some(optimum), Some(optimum)));
    }
}
