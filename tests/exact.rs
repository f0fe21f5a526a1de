//! Every exact configuration against exhaustive search, against the others, and on real graphs.

use itertools::{Itertools, iproduct};
use regopt::coalesce::generate::{Shape, arbitrary, program};
use regopt::coalesce::{Answer, Cost, MAX_WEIGHT, Problem, Session, exhaustive};
use regopt::{Evidence, Registry, Status};
use std::path::Path;

const FORMULATIONS: [&str; 2] = ["grund-hack", "per-color"];
const SOLVERS: &[&str] = &[
    "highs",
    #[cfg(feature = "cbc")]
    "cbc",
];
const REDUCTIONS: [&str; 5] = ["core", "fix", "unsplit", "dominance", "parts"];
const CUTS: [&str; 8] = [
    "path",
    "clique-ray",
    "register-ray",
    "shortest-path",
    "tree",
    "hall",
    "color-set",
    "symmetry",
];
const ROUTES: [&str; 4] = ["auto", "elimination", "relaxation", "per-color"];

/// None of the names, each alone, and all together.
fn selections(names: &[&str]) -> Vec<String> {
    let alone = names.iter().map(ToString::to_string);
    alone.chain(["none".into(), names.join("+")]).collect()
}

fn solve(method: &str, problem: &Problem) -> Answer {
    let solver = Registry::default().method(method).unwrap();
    let answer = solver.solve(problem, &Session::new(600.0));
    answer.unwrap_or_else(|error| panic!("{method}: {error}, on\n{problem}"))
}

/// The method must find and prove the optimum, where `None` is infeasibility.
fn assert_proves(method: &str, problem: &Problem, optimum: Option<Cost>) {
    let answer = solve(method, problem);
    let status = optimum.map_or(Status::Infeasible, |_| Status::Optimal);
    let right = (answer.status, answer.cost, answer.bound) == (status, optimum, optimum)
        && optimum.is_none_or(|optimum| answer.root_bound <= Some(optimum as f64 + 1e-3));
    assert!(
        right,
        "{method}: {answer:?}, not {optimum:?}, on\n{problem}"
    );
}

/// Gives each method `count` graphs of its own.
fn assert_exhaustive(
    methods: impl Iterator<Item = String>,
    count: usize,
    graph: fn(u64) -> Problem,
) {
    let (mut uncolorable, mut costly) = (0, 0);
    for (seed, (method, _)) in (0..).zip(iproduct!(methods, 0..count)) {
        let problem = graph(seed);
        let optimum = exhaustive::optimum(&problem);
        assert_proves(&method, &problem, optimum);
        uncolorable += usize::from(optimum.is_none());
        costly += usize::from(optimum > Some(0));
    }
    assert!(uncolorable > 0 && costly > 0, "the graphs are too easy");
}

/// The same graph with a total weight near the limit, where the last digits still decide.
fn heavy(problem: &Problem) -> Problem {
    let mut heavy = Problem::new(problem.nodes(), problem.registers()).unwrap();
    for (u, v) in problem.interferences() {
        heavy.add_interference(u.index(), v.index()).unwrap();
    }
    let scale = MAX_WEIGHT / problem.weight().max(1);
    for (index, edge) in (0..).zip(problem.affinities()) {
        let weight = (edge.weight * scale).saturating_sub(index * 5 % 7);
        let (u, v) = (edge.u.index(), edge.v.index());
        heavy.add_affinity(u, v, weight).unwrap();
    }
    heavy
}

fn routes() -> impl Iterator<Item = String> {
    iproduct!(ROUTES, SOLVERS)
        .map(|(route, solver)| format!("optimal:route={route}:solver={solver}"))
}

/// The defaults, the bare models, the models with every cut, and each route of `optimal`.
fn main_methods() -> impl Iterator<Item = String> {
    let options = [
        String::new(),
        ":reduce=none:cuts=none:warm-start=off".into(),
        format!(":cuts={}", CUTS.join("+")),
    ];
    let programs = iproduct!(FORMULATIONS, SOLVERS, options);
    let programs = programs.map(|(model, solver, rest)| format!("{model}:solver={solver}{rest}"));
    programs.chain(routes())
}

#[test]
fn every_integer_program_equals_exhaustive_search() {
    let (reductions, cuts, switch) = (selections(&REDUCTIONS), selections(&CUTS), ["on", "off"]);
    let all = iproduct!(FORMULATIONS, SOLVERS, reductions, cuts, switch, switch);
    let methods = all.map(|(model, solver, reduce, cuts, cliques, warm)| {
        format!(
            "{model}:solver={solver}:reduce={reduce}:cuts={cuts}:cliques={cliques}:warm-start={warm}"
        )
    });
    assert_exhaustive(methods, 3, |seed| arbitrary(7, seed));
}

#[test]
fn every_route_of_optimal_equals_exhaustive_search() {
    let options = ["", ":reduce=none"];
    let methods = iproduct!(routes(), options).map(|(method, rest)| method + rest);
    assert_exhaustive(methods, 100, |seed| arbitrary(8, seed));
}

#[test]
fn every_set_of_reductions_keeps_the_optimum() {
    let sets = REDUCTIONS.iter().powerset().skip(1);
    let methods = sets.map(|set| format!("per-color:reduce={}", set.iter().join("+")));
    assert_exhaustive(methods, 60, |seed| arbitrary(7, seed));
}

#[test]
fn weights_near_the_limit_equal_exhaustive_search() {
    assert_exhaustive(main_methods(), 60, |seed| heavy(&arbitrary(7, seed)));
}

#[test]
fn methods_agree_on_generated_programs() {
    for (shape, seed) in iproduct!([Shape::Challenge, Shape::Ssa], 0..4) {
        let light = program(shape, 30, 3 + seed as usize % 2, seed).unwrap();
        for problem in [heavy(&light), light] {
            let optimum = solve("optimal", &problem).cost;
            assert!(optimum.is_some(), "a generated program is colorable");
            main_methods().for_each(|method| assert_proves(&method, &problem, optimum));
        }
    }
}

#[test]
fn a_proof_by_optimal_repeats_exactly() {
    let mut searched = 0;
    for seed in 0..6 {
        let problem = program(Shape::Ssa, 400, 5 + seed as usize, seed).unwrap();
        let solver = Registry::default()
            .method("optimal:route=relaxation")
            .unwrap();
        let solve = |seconds| {
            solver
                .solve(&problem, &Session::new(seconds).with_certificate(true))
                .unwrap()
        };
        let answer = solve(600.0);
        assert!(answer == solve(6000.0), "seed {seed}");
        searched += usize::from(answer.evidence == Some(Evidence::Sat));
    }
    assert!(searched > 0, "the graphs are too easy");
}

#[test]
fn odd_but_legal_files_have_their_optimum() {
    let cases = [
        ("1 1", Some(0)),
        ("2 2  0 1 5  0 1 -1", Some(5)),
        ("3 2  2 2 9  0 2 3  2 0 3  1 2 5", Some(5)),
        ("4 2  2 3 -1  2 3 7  2 0 0", Some(7)),
        ("66 64  64 65 -1  63 64 2  63 65 3", Some(2)),
        ("3 2  2 2 -1", None),
        ("3 2  0 0 -1", None),
    ];
    for (method, (text, optimum)) in iproduct!(main_methods(), cases) {
        assert_proves(&method, &Problem::parse("case", text).unwrap(), optimum);
    }
}

/// The challenge's graphs are not ours to distribute, so they lie beside the project.
#[test]
fn the_challenge_optima_match() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let Ok(mut table) = csv::Reader::from_path(data.join("challenge.csv")) else {
        // Unlike `eprintln!`, this is shown for a test that passes.
        let message = b"skipped: there is no ../shared/data/challenge.csv\n";
        return std::io::Write::write_all(&mut std::io::stderr(), message).unwrap();
    };
    let rows: Vec<(String, usize, Cost)> = table.deserialize().try_collect().unwrap();
    assert!(!rows.is_empty());
    for (name, nodes, optimum) in rows {
        let problem = Problem::read(data.join("challenge").join(&name)).unwrap();
        assert_eq!(problem.nodes(), nodes, "{name}");
        let Answer { status, cost, .. } = solve("optimal", &problem);
        assert_eq!((status, cost), (Status::Optimal, Some(optimum)), "{name}");
    }
}
