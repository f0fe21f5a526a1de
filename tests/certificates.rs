//! Every proof has a certificate that verifies, and no false claim has one.
//!
//! `REGOPT_SEEDS` sets the number of graphs.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use regopt::allocate::{Target, Task, text::Program};
use regopt::certificate::{Certificate, Part, Step};
use regopt::coalesce::generate::{Shape, arbitrary, program};
use regopt::coalesce::{Answer, MAX_WEIGHT, Problem, exhaustive};
use regopt::verify::{Proven, verify_function, verify_graph};
use regopt::{Evidence, Registry, Session, Status};
use serde_json::Value;

const METHODS: &[&str] = &[
    "optimal",
    "optimal:route=elimination:reduce=none",
    "optimal:route=relaxation:reduce=none",
    "optimal:route=relaxation",
    "optimal:route=per-color:reduce=parts",
    "grund-hack",
    "grund-hack:cuts=register-ray+shortest-path+tree+hall+color-set:cliques=off",
    "per-color",
    #[cfg(feature = "cbc")]
    "grund-hack:solver=cbc:cuts=none",
];

fn seeds(usual: u64) -> std::ops::Range<u64> {
    regopt::link_veripb!();
    0..std::env::var("REGOPT_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

fn solve(method: &str, problem: &Problem, seconds: f64) -> Answer {
    let session = Session::new(seconds).with_certificate(true);
    let method = Registry::default().method(method).unwrap();
    method.solve(problem, &session).unwrap()
}

/// The certificate must prove just what the answer claims.
fn assert_certified(method: &str, problem: &Problem, seconds: f64) -> Answer {
    let answer = solve(method, problem, seconds);
    let proven = verify_graph(problem, answer.certificate.as_ref().unwrap());
    let proven = proven.unwrap_or_else(|why| panic!("{method}: {why}, on\n{problem}"));
    assert!(
        proven.assumptions.is_empty() && proven.bound == answer.bound,
        "{method}: {proven}, not {:?}, on\n{problem}",
        answer.bound
    );
    assert!(answer.evidence > Some(Evidence::Solver));
    answer
}

fn rebuilt(
    problem: &Problem,
    keeps: impl Fn(usize) -> bool,
    mut weight: impl FnMut(u64) -> u64,
) -> Problem {
    let mut changed = Problem::new(problem.nodes(), problem.registers()).unwrap();
    for (_, (u, v)) in problem
        .interferences()
        .iter()
        .enumerate()
        .filter(|edge| keeps(edge.0))
    {
        changed.add_interference(u.index(), v.index()).unwrap();
    }
    for edge in problem.affinities() {
        changed
            .add_affinity(edge.u.index(), edge.v.index(), weight(edge.weight))
            .unwrap();
    }
    changed
}

/// Values with short lists of colors and light affinities, on which the relaxation is weak.
fn tangled(seed: u64, values: usize) -> Problem {
    let (mut rng, mut problem) = (Rng::with_seed(seed), Problem::new(4 + values, 4).unwrap());
    let hidden = (0..4 + values)
        .map(|v| if v < 4 { v } else { rng.usize(..4) })
        .collect_vec();
    for (u, v) in (4..4 + values).flat_map(|v| (0..v).map(move |u| (u, v))) {
        if hidden[u] != hidden[v] && rng.usize(..if u < 4 { 12 } else { values }) < 5 {
            problem.add_interference(u, v).unwrap();
        } else if u >= 4 && rng.usize(..values) < 3 {
            problem.add_affinity(u, v, rng.u64(1..4)).unwrap();
        }
    }
    problem
}

#[test]
fn every_route_and_program_is_certified_at_the_true_optimum() {
    for (seed, method) in iproduct!(seeds(120), METHODS) {
        let mut problem = arbitrary(8, seed);
        if seed % 4 == 0 {
            let (scale, mut rng) = (MAX_WEIGHT / problem.weight().max(1), Rng::with_seed(seed));
            problem = rebuilt(
                &problem,
                |_| true,
                |weight| (weight * scale).saturating_sub(rng.u64(..7)),
            );
        }
        assert_eq!(
            assert_certified(method, &problem, 600.0).bound,
            exhaustive::optimum(&problem),
            "{method}"
        );
    }
}

#[test]
fn searches_that_branch_or_find_cores_are_certified() {
    let (mut cores, mut cases) = (0, 0);
    for seed in seeds(24) {
        let shape = [Shape::Challenge, Shape::Ssa][seed as usize % 2];
        for problem in [
            program(shape, 150, 3 + seed as usize % 3, seed).unwrap(),
            tangled(seed, 36),
        ] {
            let answer = assert_certified("optimal:route=relaxation", &problem, 600.0);
            assert_eq!(answer.status, Status::Optimal);
            cores += usize::from(answer.evidence == Some(Evidence::Sat));
        }
        // With no interferences among the values, each is a cluster of its own in a dense network.
        let dense = tangled(seed, 50);
        let lists = rebuilt(
            &dense,
            |edge| dense.interferences()[edge].0.index() < 4,
            |weight| weight,
        );
        let answer = assert_certified("optimal:route=elimination", &lists, 600.0);
        cases += serde_json::to_string(&answer.certificate)
            .unwrap()
            .matches("assume")
            .count();
    }
    assert!(
        cores > 5 && cases > 0,
        "{cores} proofs by cores, {cases} cases"
    );
}

#[test]
fn a_run_out_of_time_certifies_the_bound_that_it_reached() {
    for (seed, method) in iproduct!(
        seeds(1),
        ["optimal", "optimal:route=relaxation", "per-color"]
    ) {
        let answer = assert_certified(method, &tangled(seed, 400), 0.5);
        assert!(
            matches!(answer.status, Status::Feasible | Status::Timeout),
            "{method}"
        );
    }
}

#[test]
fn the_programs_of_functions_are_certified() {
    let mut positive = 0;
    for (seed, method) in iproduct!(
        seeds(30),
        ["optimal", "goodwin-wilken", "optimal:root=first-order"]
    ) {
        let target = Target::load_with(["plain", "m68k"][seed as usize % 2], Some(3)).unwrap();
        let (function, session) = (
            Program::generate(&target, 25, seed).unwrap(),
            Session::new(600.0).with_certificate(true),
        );
        let task = Task::new(&function.function, &target, &session);
        let answer = Registry::default()
            .allocator(method)
            .unwrap()
            .solve(&task)
            .unwrap();
        let [name, file, machine] = ["f", "digest", "m"].map(String::from);
        let mut certificate = Certificate::Function {
            name,
            file,
            machine,
            program: answer.proof,
        };
        let proven = verify_function("digest", &certificate)
            .unwrap_or_else(|why| panic!("{method}, seed {seed}: {why}"));
        assert_eq!(
            (answer.status, proven.bound),
            (Status::Optimal, answer.bound),
            "{method}, seed {seed}"
        );
        assert!(verify_function("another", &certificate).is_err());
        if let Certificate::Function {
            program: Some(program),
            ..
        } = &mut certificate
        {
            program.refutation.bound = program.refutation.bound.map(|bound| bound + 1);
            assert!(verify_function("digest", &certificate).is_err());
            positive += 1;
        }
    }
    assert!(positive > 20);
}

fn places(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => (items.iter().enumerate())
            .for_each(|(at, item)| places(item, format!("{path}/{at}"), found)),
        Value::Object(fields) => {
            (fields.iter()).for_each(|(key, item)| places(item, format!("{path}/{key}"), found))
        }
        _ => {}
    }
    found.push(path);
}

/// Changes one number, list or step anywhere in a certificate.
fn mutate(certificate: &mut Value, rng: &mut Rng) {
    let mut all = Vec::new();
    places(certificate, String::new(), &mut all);
    let place = certificate.pointer_mut(&rng.choice(all).unwrap()).unwrap();
    match place {
        Value::Number(number) => {
            let old = number.as_i64().unwrap_or(0);
            *place = rng
                .choice([old + 1, old - 1, 0, 2 * old, -old, rng.clone().i64(0..12)])
                .unwrap()
                .into();
        }
        Value::Array(items) if !items.is_empty() => match (
            rng.usize(..items.len()),
            rng.usize(..items.len()),
            rng.u8(..3),
        ) {
            (at, _, 0) => drop(items.remove(at)),
            (at, to, 1) => items.insert(to, items[at].clone()),
            (at, to, _) => items.swap(at, to),
        },
        Value::String(steps) if steps.contains('\n') => {
            let mut lines = steps.lines().collect_vec();
            lines[rng.usize(..steps.lines().count())] = rng
                .choice([
                    "a >= 1",
                    "rup >= 1",
                    "@r0 pol @cost",
                    "red 1 x1 >= 1 : x1 -> 1",
                ])
                .unwrap();
            *steps = lines.join("\n") + "\n";
        }
        _ => *place = Value::Null,
    }
}

/// A forger's best try: every claim in the certificate is raised.
fn inflate(certificate: &mut Certificate) {
    let Certificate::Graph { parts, .. } = certificate else {
        return;
    };
    for part in parts {
        if let Part::Linear { refutation, .. } = part {
            refutation.bound = refutation.bound.map(|bound| bound + 1);
        }
    }
}

#[test]
fn no_mutation_of_a_certificate_or_its_problem_proves_a_false_claim() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(300) {
        let (original, rng) = (arbitrary(7, seed), &mut Rng::with_seed(seed));
        let method = METHODS[seed as usize % METHODS.len()];
        let genuine =
            serde_json::to_value(solve(method, &original, 600.0).certificate.unwrap()).unwrap();
        for change in 0..4 {
            let (gone, cheaper) = (rng.usize(..=original.interferences().len()), rng.u64(..3));
            let problem = match change {
                0 => original.clone(),
                _ => rebuilt(
                    &original,
                    |edge| edge != gone,
                    |weight| weight.saturating_sub(cheaper * rng.u64(..2)),
                ),
            };
            let optimum = exhaustive::optimum(&problem).unwrap_or(u64::MAX);
            for mutations in [0, 1, 1, 1, 1, 1, 2, 2, 3, 5] {
                let mut forged = genuine.clone();
                (0..mutations).for_each(|_| mutate(&mut forged, rng));
                let Ok(mut certificate) = serde_json::from_value(forged) else {
                    continue;
                };
                if rng.u8(..4) == 0 {
                    inflate(&mut certificate);
                }
                match verify_graph(&problem, &certificate) {
                    Ok(Proven {
                        bound, assumptions, ..
                    }) if assumptions.is_empty() => {
                        assert!(
                            bound.unwrap_or(u64::MAX) <= optimum,
                            "seed {seed}: {bound:?}\n{certificate:?}\n{problem}"
                        );
                        accepted += 1;
                    }
                    _ => refused += 1,
                }
            }
        }
    }
    assert!(
        accepted > 1000 && refused > 1000,
        "{accepted} accepted, {refused} refused"
    );
}

#[test]
fn an_elimination_that_hoards_memory_is_refused() {
    let certificate = Certificate::Graph {
        reductions: Vec::new(),
        parts: vec![Part::Elimination {
            clusters: vec![Vec::new(); 10_000],
            steps: vec![Step::Assume(0, vec![0]); 13_000],
        }],
    };
    let refusal = verify_graph(&Problem::new(4, 2).unwrap(), &certificate).unwrap_err();
    assert!(refusal.to_string().contains("too much memory"), "{refusal}");
}

#[test]
fn steps_that_overflow_prove_nothing() {
    regopt::link_veripb!();
    let mut problem = Problem::new(4, 2).unwrap();
    problem.add_affinity(2, 3, 5).unwrap();
    let verify = |bound: u64, steps: &str| {
        let refutation = serde_json::json!({"bound": bound, "rows": [], "steps": steps});
        let part = serde_json::json!({"values": [2, 3], "variables": [{"split": [2, 3]}], "refutation": refutation});
        let graph = serde_json::json!({"graph": {"reductions": [], "parts": [{"linear": part}]}});
        verify_graph(&problem, &serde_json::from_value(graph).unwrap())
    };
    assert_eq!(verify(0, "").unwrap().bound, Some(0));
    let edges = [
        0,
        1,
        2,
        1 << 31,
        1 << 62,
        1 << 63,
        1 << 64,
        1 << 126,
        1_u128 << 127,
    ];
    let mut rng = Rng::with_seed(0);
    for _ in seeds(3000) {
        let mut number = || {
            let size = rng.choice(edges).unwrap().saturating_sub(rng.u128(..2));
            format!("{}{size}", rng.choice(["", "", "-"]).unwrap())
        };
        let [a, b, c] = [number(), number(), number()];
        let steps = [
            format!("rup {a} x1 {b} x1 >= {c}"),
            format!("rup {a} x1 {b} ~x1 >= {c}"),
            format!("red {a} x2 {b} x1 >= {c} : x2 -> 1"),
            format!("pol x1 x1 w {a} * x2 {b} * + x2 w {c} d"),
            format!("pol @cost {a} * x1 {b} * + {c} d s"),
            format!("pol ~x1 {a} * x1 w {b} * @cost + {c} *"),
        ];
        let step = rng.choice(steps).unwrap();
        assert!(verify(1, &step).is_err(), "{step}");
    }
}
