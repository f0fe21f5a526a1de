//! The published heuristics: properties against exhaustive search, and what sets each one apart.

use regopt::coalesce::generate::{self, Shape};
use regopt::coalesce::{Answer, Cost, Problem, Session, check, exhaustive};
use regopt::{Registry, Status};
use std::collections::{BTreeMap, BTreeSet};

const METHODS: [&str; 13] = [
    "greedy",
    "aggressive",
    "conservative",
    "brute-force",
    "brute-force:bias=on",
    "chordal",
    "recolor",
    "preference",
    "iterated",
    "iterated:george=all:bias=on",
    "optimistic",
    "optimistic:tuned=on",
    "pbqp",
];
/// It stops by the clock, so only on small graphs is its answer always the same.
const SEARCH: &str = "search";

fn solve(method: &str, problem: &Problem) -> Answer {
    let method = Registry::default().method(method).unwrap();
    method.solve(problem, &Session::new(60.0)).unwrap()
}

fn cost(method: &str, text: &str) -> Cost {
    solve(method, &Problem::parse("test", text).unwrap())
        .cost
        .unwrap()
}

/// Whether all values go if each is removed once it has fewer neighbors than there are registers.
fn simplifies(problem: &Problem) -> bool {
    let mut neighbors = vec![BTreeSet::new(); problem.nodes()];
    for &(u, v) in problem.interferences() {
        neighbors[u].insert(v.index());
        neighbors[v].insert(u.index());
    }
    let registers = problem.registers();
    let mut left: BTreeSet<usize> = (0..problem.nodes()).collect();
    while let Some(&value) = (left.range(registers..))
        .find(|&&value| neighbors[value].intersection(&left).count() < registers)
    {
        left.remove(&value);
    }
    left.len() == registers
}

#[test]
fn answers_are_legal_and_come_for_every_graph_that_simplifies() {
    let (mut easy, mut hard) = (0, 0);
    let mut missed: BTreeMap<&str, usize> = BTreeMap::new();
    for seed in 0..1500 {
        let problem = generate::arbitrary(7, seed);
        let (optimum, is_easy) = (exhaustive::optimum(&problem), simplifies(&problem));
        easy += usize::from(is_easy);
        hard += usize::from(!is_easy && optimum.is_some());
        for method in METHODS.into_iter().chain([SEARCH]) {
            let answer = solve(method, &problem);
            match (answer.coloring, optimum) {
                (Some(coloring), Some(optimum)) => {
                    let cost = check(&problem, &coloring).unwrap();
                    assert!(
                        cost >= optimum && answer.cost == Some(cost),
                        "{method} {seed}"
                    );
                }
                (Some(_), None) => panic!("{method} colored the uncolorable {seed}"),
                (None, Some(_)) => {
                    assert!(!is_easy, "{method} found no coloring of {seed}");
                    assert_eq!(answer.status, Status::Unsupported, "{method} {seed}");
                    *missed.entry(method).or_default() += 1;
                }
                (None, None) => {}
            }
        }
    }
    println!("{easy} simplify, {hard} more have a coloring; missed: {missed:?}");
    assert!(easy > 300 && hard > 50);
    assert!(
        missed.values().all(|&count| count < hard / 10),
        "{missed:?}"
    );
}

#[test]
fn search_is_nearly_always_optimal_on_small_graphs() {
    let (mut improved, mut optimal, mut colored) = (0, 0, 0);
    for seed in 0..1500 {
        let problem = generate::arbitrary(7, seed);
        if let Some(found) = solve(SEARCH, &problem).cost {
            colored += 1;
            optimal += usize::from(Some(found) == exhaustive::optimum(&problem));
            let start = solve("optimistic:tuned=on", &problem).cost;
            improved += usize::from(start.is_some_and(|start| found < start));
        }
    }
    println!("{optimal} of {colored} optimal, {improved} better than optimistic");
    assert!(100 * optimal >= 99 * colored && improved > 10);
}

#[test]
fn generated_programs_always_get_the_same_answer() {
    for shape in [Shape::Challenge, Shape::Ssa] {
        for (seed, registers) in (0..30).zip([1, 2, 3, 6, 15, 64].into_iter().cycle()) {
            let problem = generate::program(shape, 400, registers, seed).unwrap();
            for method in METHODS {
                let answer = solve(method, &problem);
                assert_eq!(answer.status, Status::Feasible, "{method} {shape:?} {seed}");
                assert_eq!(answer, solve(method, &problem), "{method} {shape:?} {seed}");
            }
            if seed < 6 {
                assert_eq!(
                    solve(SEARCH, &problem).status,
                    Status::Feasible,
                    "{shape:?} {seed}"
                );
            }
        }
    }
}

#[test]
fn dense_graphs_get_a_coloring_if_they_have_room() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (registers, density, is_colorable) in [
        (1, 0.01, false),
        (10, 0.1, true),
        (32, 0.5, true),
        (64, 0.8, true),
        (64, 0.99, false),
    ] {
        let mut problem = Problem::new(registers + 150, registers).unwrap();
        for v in registers..problem.nodes() {
            for u in 0..v {
                if u >= registers && rng.f64() < density {
                    problem.add_interference(u, v).unwrap();
                } else if rng.f64() < 0.1 {
                    problem.add_affinity(u, v, rng.u64(1..100)).unwrap();
                }
            }
        }
        for method in METHODS.into_iter().chain([SEARCH]) {
            let answer = solve(method, &problem);
            assert_eq!(
                answer.coloring.is_some(),
                is_colorable,
                "{method} {density}"
            );
        }
    }
}

#[test]
fn every_heuristic_colors_a_large_hub() {
    // Each arm is a triangle with a tail. Two corners interfere with the hub; one is its partner.
    let (hub, arms) = (3, 20_000);
    let mut problem = Problem::new(4 + 4 * arms, 3).unwrap();
    for arm in (4..problem.nodes()).step_by(4) {
        let (a, b, partner, tail) = (arm, arm + 1, arm + 2, arm + 3);
        for (u, v) in [
            (a, b),
            (a, partner),
            (b, partner),
            (hub, a),
            (hub, b),
            (a, tail),
        ] {
            problem.add_interference(u, v).unwrap();
        }
        for (u, v) in [(hub, partner), (partner, tail), (tail, arm % 3)] {
            problem.add_affinity(u, v, 1 + arm as Cost % 7).unwrap();
        }
    }
    for method in METHODS {
        assert_eq!(solve(method, &problem).status, Status::Feasible, "{method}");
    }
}

/// Two interfering values want register 1, and the second wants it more.
const RIVALS: &str = "4 2   2 3 -1   1 2 5   1 3 7";
/// Two paths of interferences with an affinity between inner nodes, an odd and an even one.
/// Their neighbors are significant until the ends are removed.
const PATHS: &str =
    "12 2   2 3 -1  3 4 -1  4 5 -1  5 6 -1   7 8 -1  8 9 -1  9 10 -1  10 11 -1   4 8 9";

#[test]
fn greedy_takes_a_partners_color() {
    assert_eq!(cost("greedy", "4 3   2 3 4"), 0);
}

#[test]
fn aggressive_merges_the_heaviest_affinity_first() {
    assert_eq!(cost("aggressive", RIVALS), 5);
}

#[test]
fn conservative_merges_only_what_is_plainly_safe() {
    assert_eq!(cost("conservative", RIVALS), 5);
    assert_eq!(cost("conservative", PATHS), 9);
}

#[test]
fn brute_force_sees_beyond_the_neighbors() {
    assert_eq!(cost("brute-force", PATHS), 0);
}

#[test]
fn iterated_merges_once_simplification_has_made_it_safe() {
    assert_eq!(cost("iterated", PATHS), 0);
}

#[test]
fn optimistic_splits_a_group_and_keeps_its_heavy_part() {
    // Merged, 2, 3 and 4 would interfere with both 5 and 6, which interfere and are merged with
    // the registers.
    let text = "7 2   2 3 9  3 4 1   2 5 -1  4 6 -1  5 6 -1   0 5 20  1 6 20";
    assert_eq!(cost("optimistic", text), 1);
}

#[test]
fn tuning_never_harms_optimistic_and_sometimes_helps() {
    let mut helped = false;
    for seed in 0..10 {
        let problem = generate::program(Shape::Ssa, 2000, 8, seed).unwrap();
        let [plain, tuned] = ["optimistic", "optimistic:tuned=on"].map(|m| solve(m, &problem).cost);
        assert!(tuned <= plain, "{seed}");
        helped |= tuned < plain;
    }
    assert!(helped);
}

#[test]
fn chordal_moves_a_pair_to_a_third_color_but_moves_no_neighbor() {
    let blocked = "3 4 9   3 5 -1  4 6 -1   1 5 -1  2 5 -1   0 6 -1  2 6 -1";
    assert_eq!(cost("chordal", &format!("7 3   {blocked}")), 0);
    assert_eq!(cost("chordal", PATHS), 9);
}

#[test]
fn recolor_pushes_neighbors_out_of_the_way() {
    assert_eq!(cost("greedy", PATHS), 9);
    assert_eq!(cost("recolor", PATHS), 0);
}

#[test]
fn preference_lets_the_stronger_wish_choose_first() {
    assert_eq!(cost("preference", RIVALS), 5);
    assert_eq!(cost("preference", "4 2   2 3 -1   1 2 7   1 3 5"), 5);
}

#[test]
fn with_no_time_each_method_still_gives_a_checked_coloring() {
    // Large enough that the reductions are cut short too.
    let problem = generate::program(Shape::Challenge, 20_000, 6, 1).unwrap();
    let registry = Registry::default();
    for name in registry.method_names() {
        let method = registry.method(name).unwrap();
        let session = Session::new(0.0);
        let hurried = method.solve(&problem, &session).unwrap();
        assert_eq!(hurried.status, Status::Feasible, "{name}");
        let stops = ["conservative", "brute-force", "recolor", "iterated", "pbqp"];
        assert_eq!(session.was_cut_short(), stops.contains(&name), "{name}");
        if session.was_cut_short() {
            let unhurried = Session::new(600.0);
            let usual = method.solve(&problem, &unhurried).unwrap();
            assert!(!unhurried.was_cut_short(), "{name}");
            assert_ne!(hurried.cost, usual.cost, "{name} did not stop");
        }
    }
}
