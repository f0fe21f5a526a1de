use crate::damage::{self, pick};
use crate::{accepted, fuzz};
use fastrand::Rng;
use regopt::coalesce::{Problem, Session, check, exhaustive};
use regopt::{Registry, Status};

const METHODS: &[&str] = &[
    "optimal",
    "optimal:reduce=none",
    "optimal:route=elimination",
    "optimal:route=relaxation:reduce=none",
    "optimal:route=per-color",
    "grund-hack",
    "per-color:cuts=tree+hall+color-set+symmetry+shortest-path+register-ray",
    #[cfg(feature = "cbc")]
    "grund-hack:solver=cbc",
    #[cfg(feature = "cbc")]
    "per-color:solver=cbc:reduce=none",
    "greedy",
    "aggressive",
    "conservative",
    "brute-force:bias=on",
    "chordal",
    "recolor",
    "preference",
    "iterated:george=all",
    "optimistic",
    "optimistic:tuned=on",
    "pbqp",
    "search",
];

/// A small graph with loops, repeats, edges between registers, and weights of any size.
fn graph(random: &mut Rng) -> String {
    let registers = random.usize(1..=4);
    let nodes = registers + random.usize(..=7);
    let mut text = format!("{nodes} {registers}\n");
    let heaviest = pick(random, &[3, 1000, 40_000_000_000]);
    for _ in 0..random.usize(..=3 * nodes) {
        let (u, v) = (random.usize(..nodes), random.usize(..nodes));
        let weight = match u != v && random.u8(..5) < 2 {
            true => -1,
            false => random.i64(0..=heaviest),
        };
        text += &format!("{u} {v} {weight}\n");
    }
    text
}

#[test]
fn every_method_agrees_with_exhaustive_search_on_a_damaged_graph() {
    let registry = Registry::default();
    let make = |random: &mut Rng| {
        let text = graph(random);
        damage::lightly(random, &text, &[" % note\n", "000"])
    };
    fuzz(150, make, |text, random| {
        let Some(problem) = accepted("g", Problem::parse("g", text)) else {
            return false;
        };
        assert_eq!(Problem::parse("g", &problem.to_string()).unwrap(), problem);
        let values = problem.nodes() - problem.registers();
        if values > 8 || problem.registers() > 4 {
            return true;
        }
        let optimum = exhaustive::optimum(&problem);
        for name in METHODS {
            let session = Session::new(2.0).with_seed(random.u64(..));
            let answer = registry.method(name).unwrap().solve(&problem, &session);
            let answer = answer.unwrap_or_else(|why| panic!("{name}: {why}"));
            let cost = answer
                .coloring
                .map(|found| check(&problem, &found).unwrap());
            assert_eq!(cost, answer.cost, "{name}");
            if let Some(optimum) = optimum {
                let is_sound = answer.status != Status::Infeasible && answer.bound <= Some(optimum);
                assert!(
                    is_sound,
                    "{name} claims {:?}, above {optimum}",
                    answer.bound
                );
            }
        }
        true
    });
}

#[test]
fn a_damaged_coloring_is_refused_or_judged() {
    let problem = Problem::parse("g", "6 3  3 4 -1  4 5 -1  0 3 5  3 5 7").unwrap();
    let make = |random: &mut Rng| damage::lightly(random, "6 3\n0 1 2\n0\n1\n0\n", &[" % note\n"]);
    fuzz(5000, make, |text, _| {
        let Some(coloring) = accepted("s", problem.parse_solution("s", text)) else {
            return false;
        };
        let [a, b, c, x, y, z] = [0, 1, 2, 3, 4, 5].map(|node| coloring[node].index());
        let is_legal = [a, b, c] == [0, 1, 2] && x != y && y != z;
        let cost = is_legal.then_some(5 * u64::from(x != 0) + 7 * u64::from(x != z));
        assert_eq!(check(&problem, &coloring).ok(), cost);
        true
    });
}
