//! The audit of cuts: every allocation has a vector in every model, and a wrong row is caught on it.

use super::goodwin_wilken::fall_back;
use super::settings::{Root, Settings};
use super::solve::{Purpose, Solve};
use super::soundness::relaxed_shapes;
use crate::Registry;
use crate::allocate::model::builder::Builder;
use crate::allocate::model::encoding::encode;
use crate::allocate::model::shape::{Points, Shape};
use crate::allocate::model::{Cut, FAMILIES, Point, Variables, built_in_cuts};
use crate::allocate::{self, Target, Task, text};
use crate::core::Session;
use crate::core::catalog::Named;
use crate::mip::{Effort, Ending, Relaxer, Scope, export, solvers};
use fastrand::Rng;
use good_lp::{Constraint, Expression, constraint};
use std::collections::BTreeMap;
use std::sync::Arc;

#[path = "../../../tests/allocation_exact/fine_prices.rs"]
mod fine_prices;

/// Between them, they place moves everywhere.
const METHODS: [&str; 6] = [
    "optimal",
    "chaitin-briggs:partial=on",
    "linear-scan",
    "chordal",
    "regalloc2",
    "network-flow:iterations=2",
];

fn generated(seed: u64) -> text::Program {
    let name = ["plain", "m68k"][seed as usize % 2];
    let target = Target::load_with(name, Some(3 + seed as usize / 2 % 6)).unwrap();
    text::Program::generate(&target, 10 + seed as usize % 50, seed).unwrap()
}

#[test]
fn an_allocation_solves_each_model_at_no_more_than_its_cost_and_satisfies_the_cuts() {
    let (registry, session) = (Registry::default(), Session::new(600.0));
    let seeds = std::env::var("REGOPT_SEEDS").map_or(60, |count| count.parse().unwrap());
    let (mut vectors, mut parking) = (0, 0);
    let (families, mut counts) = (built_in_cuts(), BTreeMap::<_, u64>::new());
    for seed in 0..seeds {
        let mut program = generated(seed);
        let mut target = program.target().clone();
        if seed % 3 > 0 {
            target = fine_prices::add(&mut program.function, &target, &mut Rng::with_seed(seed));
        }
        let (function, target) = (&program.function, &target);
        let task = || Task::new(function, target, &session);
        let answers = METHODS.map(|name| {
            let (method, short) = (registry.allocator(name).unwrap(), Session::new(0.2));
            method.solve(&Task::new(function, target, &short)).unwrap()
        });
        let relaxed = relaxed_shapes(&task(), &mut Rng::with_seed(seed));
        let full = [Points::Needed, Points::All].map(|points| Shape::registers(target, points));
        for shape in relaxed.into_iter().chain(full) {
            if shape.exclusive {
                continue;
            }
            let (model, vars) = Builder::build(function, target, shape);
            let mut cuts = Vec::new();
            if !vars.shape.is_exact() && !model.columns.is_empty() {
                let mut solver = Relaxer::new(&solvers::built_in().own("highs"));
                if let Ending::Finished(root) = solver
                    .relax(&model, &Scope::default(), session.deadline)
                    .unwrap()
                {
                    let (model, values) = (&model, &root.values[..]);
                    for family in FAMILIES {
                        let found = families
                            .own(family)
                            .separate(&vars, Point { model, values });
                        *counts.entry(family).or_default() += found.len() as u64;
                        cuts.extend(found.iter().filter_map(|cut| model.row(family, cut)));
                    }
                }
            }
            for (method, answer) in METHODS.iter().zip(&answers) {
                let Some(allocation) = &answer.allocation else {
                    continue;
                };
                let case = format!("{method}, seed {seed}, {:?}", vars.shape);
                let vector = encode(&vars, &model, allocation);
                if let Some(row) = (model.rows.iter().chain(&cuts)).find(|r| r.cuts_off(&vector)) {
                    panic!("{case}: {}: {}", row.family, export::describe(&model, row));
                }
                let terms = model.columns.iter().zip(&vector);
                let cost: f64 = terms.map(|(column, value)| column.cost * value).sum();
                let checked = answer.overhead.unwrap().total();
                assert!(model.constant + cost as u64 <= checked, "{case}");
                let mut parked = vars.states.iter().filter_map(|state| state.parked);
                parking += u64::from(parked.any(|w| vector[model.position(w)] == 1.0));
                vectors += 1;
            }
        }
    }
    println!("{vectors} vectors, {parking} with parking, cuts: {counts:?}");
    assert!(vectors > 20 * seeds && parking > seeds / 4);
    assert!(FAMILIES.iter().all(|family| counts[family] > seeds / 2));
}

/// Takes each class for one register.
struct OneToAClass;

impl Cut for OneToAClass {
    fn enumerate(&self, vars: &Variables) -> Vec<Constraint> {
        let positions = 0..vars.function().instructions.len();
        let row = |(at, class)| {
            let live = vars.live(at).into_iter();
            let taken: Expression = live.map(|value| vars.held(value, at, class)).sum();
            constraint!(taken <= 1)
        };
        let all = itertools::iproduct!(positions, 0..vars.classes().len());
        all.map(row).collect()
    }
}

#[test]
fn the_audit_names_a_cut_that_is_wrong_only_among_classes() {
    let program = Settings {
        solver: solvers::built_in().own("highs"),
        effort: Effort::Lean,
        cuts: vec![Named::new("one-to-a-class", Arc::new(OneToAClass))],
        branches: true,
        root: Root::Simplex,
    };
    let source = "function f(a)\nb = load a, 1\nc = load a, 2\nd = load a, 3\ne = add b, c\nstore e, d\nret a\n";
    let parsed = text::Program::parse("four", source, None, None).unwrap();
    let (function, target) = (&parsed[0].function, parsed[0].target());
    let session = Session::new(60.0);
    let task = Task::new(function, target, &session);
    fall_back(&task).unwrap();
    let fault = |shape| Solve::start(&program, &task, shape, Purpose::Proof).err();
    assert!(fault(Shape::registers(target, Points::Needed)).is_none());
    for shape in [
        Shape::two_classes(target),
        Shape::interchangeable(function, target),
    ] {
        let message = fault(shape).expect("the audit runs").to_string();
        assert!(message.contains("`one-to-a-class` cuts off"), "{message}");
    }
}
