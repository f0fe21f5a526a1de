//! The exact allocators against exhaustive search, each other and the heuristics.

mod copies;
mod equal;
mod exhaustive;
mod fine_prices;
mod glued;
mod prices;
mod wider;

use regopt::allocate::text::Program;
use regopt::allocate::{
    self, Answer, Cut, Function, LiveSet, Liveness, Point, Target, Task, Variables,
};
use regopt::coalesce::Session;
use regopt::good_lp::{Constraint, Expression, constraint};
use regopt::{Registry, Result, Status};

const EXACT: &[&str] = &[
    "optimal",
    "goodwin-wilken",
    "goodwin-wilken:points=all",
    "goodwin-wilken:cuts=copy-path:root=first-order",
    "optimal:root=first-order",
    #[cfg(feature = "cbc")]
    "goodwin-wilken:solver=cbc",
    #[cfg(feature = "cbc")]
    "optimal:solver=cbc",
];
const SEPARATED: &[&str] = &[
    "appel-george",
    "appel-george:storage=both:coalescer=optimal",
    #[cfg(feature = "cbc")]
    "appel-george:solver=cbc",
];

fn program(seed: u64, registers: usize, size: usize) -> Program {
    let name = ["plain", "m68k"][(seed % 2) as usize];
    let target = Target::load(name).unwrap().shrunk(registers).unwrap();
    Program::generate(&target, size, seed).unwrap()
}

fn solve(registry: &Registry, method: &str, program: &Program) -> Result<Answer> {
    let session = Session::new(120.0);
    registry
        .allocator(method)?
        .solve(&Task::new(&program.function, program.target(), &session))
}

fn cost(answer: &Answer) -> u64 {
    answer.overhead.expect("there is an allocation").total()
}

fn pressure(function: &Function) -> usize {
    let (liveness, mut live, mut most) = (Liveness::new(function), LiveSet::new(function), 0);
    for (index, block) in function.blocks.iter().enumerate() {
        liveness.live_out(function, index, &mut live);
        for instruction in function.instructions[block.positions()].iter().rev() {
            live.step_back(instruction);
            most = most.max(live.members().len());
        }
    }
    most
}

#[test]
fn exact_methods_equal_exhaustive_search() {
    let registry = Registry::default();
    let (mut costly, mut branching) = (0, 0);
    for seed in 0..400 {
        let program = program(seed, 2 + (seed / 2 % 2) as usize, 4 + (seed % 19) as usize);
        if pressure(&program.function) > 4 || program.function.blocks.len() > 5 {
            continue;
        }
        let answers: Vec<Answer> = EXACT
            .iter()
            .map(|method| {
                solve(&registry, method, &program)
                    .unwrap_or_else(|why| panic!("{method}, seed {seed}: {why}"))
            })
            .collect();
        let optimum =
            exhaustive::optimum(&program.function, program.target(), cost(&answers[0]) + 1);
        for (method, answer) in EXACT.iter().zip(&answers) {
            assert_eq!(
                (answer.status, Some(cost(answer))),
                (Status::Optimal, optimum),
                "{method}, seed {seed}"
            );
        }
        costly += usize::from(optimum > Some(0));
        branching += usize::from(program.function.blocks.len() > 1);
    }
    assert!(
        costly > 50 && branching > 10,
        "{costly} with a cost, {branching} with branches"
    );
}

#[test]
fn no_method_is_cheaper_than_a_proof_and_the_spilling_bound_is_below_it() {
    let registry = Registry::default();
    for seed in 0..30 {
        let program = program(seed, 3 + (seed % 3) as usize, 35);
        let optimal = solve(&registry, "optimal", &program).unwrap();
        let full = solve(&registry, "goodwin-wilken", &program).unwrap();
        assert_eq!(
            (optimal.status, cost(&optimal)),
            (Status::Optimal, cost(&full)),
            "seed {seed}"
        );
        for method in SEPARATED
            .iter()
            .chain(&["chaitin-briggs", "priority", "linear-scan"])
        {
            let answer = solve(&registry, method, &program).unwrap();
            assert_eq!(
                (answer.status, answer.bound),
                (Status::Feasible, None),
                "{method}, seed {seed}"
            );
            assert!(cost(&answer) >= cost(&optimal), "{method}, seed {seed}");
            if method.starts_with("appel-george") {
                let other =
                    solve(&registry, &format!("{method}:root=first-order"), &program).unwrap();
                let ending = |answer: &Answer| {
                    (
                        answer.model_bound,
                        answer.message.starts_with("spilling proven"),
                    )
                };
                assert_eq!(ending(&other), ending(&answer), "{method}, seed {seed}");
            }
            if method.contains("both") {
                assert!(answer.model_bound.unwrap() <= cost(&optimal), "seed {seed}");
                assert!(answer.message.starts_with("spilling proven"), "seed {seed}");
            }
        }
    }
}

/// At most `most` live values are in the registers of one class, with `most` short by `error`.
struct Room {
    error: f64,
}

impl Cut for Room {
    fn separate(&self, vars: &Variables, point: Point) -> Vec<Constraint> {
        let mut cuts = Vec::new();
        for at in 0..vars.function().instructions.len() {
            for (class, registers) in vars.classes().iter().enumerate() {
                let taken: Expression = vars
                    .live(at)
                    .into_iter()
                    .filter(|&value| vars.equal(value, at).iter().all(|&other| value < other))
                    .map(|value| vars.held(value, at, class))
                    .sum();
                if point.value(&taken) > 0.0 {
                    cuts.push(constraint!(taken <= registers.len() as f64 - self.error));
                }
            }
        }
        cuts
    }
}

#[test]
fn a_valid_cut_keeps_the_optimum_and_a_wrong_one_is_named() {
    let mut registry = Registry::default();
    registry.add_function_cut("room", "valid", Room { error: 0.0 });
    registry.add_function_cut("no-room", "wrong", Room { error: 1.0 });
    let mut caught = 0;
    for seed in 0..10 {
        let program = program(seed, 3, 25);
        let optimum = cost(&solve(&registry, "optimal", &program).unwrap());
        assert_eq!(
            cost(&solve(&registry, "goodwin-wilken:cuts=room", &program).unwrap()),
            optimum
        );
        assert!(cost(&solve(&registry, "appel-george:cuts=room", &program).unwrap()) >= optimum);
        match solve(&registry, "goodwin-wilken:cuts=no-room", &program) {
            Ok(answer) => assert_eq!(cost(&answer), optimum),
            Err(error) => {
                caught += usize::from(error.to_string().contains("cut `no-room` cuts off"))
            }
        }
    }
    assert!(caught >= 3);
}
