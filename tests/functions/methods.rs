//! Every method, before both judges.

use crate::{MACHINES, arguments, generated, solve};
use itertools::{Itertools, iproduct};
use regopt::allocate::text::Program;
use regopt::allocate::{Solution, check};
use regopt::{Registry, Status};

/// The methods that are quick at any size. Any other gets only small functions.
const HEURISTICS: &[&str] = &[
    "chaitin-briggs",
    "chaitin-briggs:spilling=pessimistic",
    "chaitin-briggs:coalescing=optimistic",
    "chaitin-briggs:call-cost=on",
    "chaitin-briggs:choice=bernstein",
    "chaitin-briggs:partial=on",
    "chaitin-briggs:test=smith-holloway",
    "chaitin-briggs:spilling=pessimistic:coalescing=optimistic:call-cost=on:choice=bernstein:partial=on:test=smith-holloway",
    "priority",
    "linear-scan",
    "preference",
    "preference:preferences=coalescing",
    "pbqp",
    "chordal",
    "chordal:coalescer=none",
    "network-flow:iterations=2",
    "regalloc2",
];

/// Options that search, and so get only small functions.
const SEARCHES: [&str; 2] = ["pbqp:exact=on", "network-flow:solver=highs"];

/// Returns the cost and the bound, unless the method need not take this function.
fn judge(method: &str, program: &Program, case: &str) -> Option<(u64, Option<u64>)> {
    let (function, target) = (&program.function, program.target());
    let answer = solve(method, program).unwrap_or_else(|why| panic!("{method}, {case}: {why}"));
    let Some(allocation) = answer.allocation else {
        // regalloc2 has no data and address registers, and its tied operands need one more register.
        let is_beyond = target.name == "m68k" || target.allocatable.len() == 2;
        if method == "regalloc2" && is_beyond && answer.status == Status::Unsupported {
            return None;
        }
        panic!("{method}, {case}: {} {}", answer.status, answer.message);
    };
    let overhead = check(function, target, &allocation).unwrap();
    assert_eq!(Some(overhead), answer.overhead);
    for seed in 0..3 {
        let arguments = arguments(program, seed);
        let (before, after) = (
            program.run(&arguments),
            program.run_allocated(&allocation, &arguments),
        );
        assert_eq!(
            before,
            after,
            "{method}, {case}\n{}",
            program.listing(&allocation)
        );
    }
    let text = Solution::header(None, None) + &Solution::section(function, target, &allocation);
    let read = Solution::parse("", &text)
        .unwrap()
        .allocation(0, function, target);
    assert_eq!(read, Ok(allocation));
    Some((overhead.total(), answer.bound))
}

#[test]
fn every_method_is_right_on_small_functions_and_none_beats_a_bound() {
    for (machine, size, seed) in iproduct!(MACHINES, [3, 8, 20], 0..4) {
        let (program, case) = (
            generated(machine, size, seed),
            format!("{machine:?} {size} {seed}"),
        );
        let methods = Registry::default().allocator_names().into_iter();
        let methods = methods.chain(HEURISTICS.iter().copied()).unique();
        let (costs, bounds): (Vec<_>, Vec<_>) =
            methods.filter_map(|m| judge(m, &program, &case)).unzip();
        let bound = bounds.iter().flatten().max();
        assert!(bound <= costs.iter().min(), "{case}: {costs:?} {bounds:?}");
    }
}

#[test]
fn the_heuristics_are_right_on_larger_functions() {
    for (machine, size, seed) in iproduct!(MACHINES, [12, 60, 400], 0..25) {
        let (program, case) = (
            generated(machine, size, seed),
            format!("{machine:?} {size} {seed}"),
        );
        for method in HEURISTICS {
            judge(method, &program, &case);
        }
    }
}

#[test]
fn the_searches_are_right_and_keep_above_their_models_bounds() {
    let mut positive = 0;
    for (machine, size, seed) in iproduct!(MACHINES, [3, 8], 0..2) {
        let (program, case) = (
            generated(machine, size, seed),
            format!("{machine:?} {size} {seed}"),
        );
        for method in SEARCHES.into_iter().chain(["network-flow"]) {
            judge(method, &program, &case);
            let answer = solve(method, &program).unwrap();
            assert_eq!(answer.status, Status::Feasible);
            let ceiling = answer.overhead.unwrap().total();
            assert!(answer.model_bound <= Some(ceiling), "{method}, {case}");
            positive += usize::from(answer.model_bound > Some(0));
        }
    }
    assert!(positive >= 20, "only {positive} bounds are above 0");
}

#[test]
fn every_option_changes_some_answer() {
    let programs = iproduct!(MACHINES, 0..6)
        .map(|(machine, seed)| generated(machine, 200, seed))
        .collect_vec();
    let answers = |method| {
        programs
            .iter()
            .map(|program| solve(method, program).unwrap().allocation)
            .collect_vec()
    };
    for method in HEURISTICS
        .iter()
        .filter(|method| !method.starts_with("network-flow"))
    {
        if let Some((name, _)) = method.split_once(':') {
            assert!(answers(method) != answers(name), "{method}");
        }
    }
}

#[test]
fn out_of_time_the_rounds_finish_as_priority_and_say_so() {
    let program = generated(("plain", 3), 300, 1);
    for name in [
        "chaitin-briggs:partial=on:call-cost=on",
        "preference",
        "pbqp",
    ] {
        let method = Registry::default().allocator(name).unwrap();
        for (seconds, is_hurried) in [(0.0, true), (600.0, false)] {
            let session = regopt::coalesce::Session::new(seconds);
            let task = regopt::allocate::Task::new(&program.function, program.target(), &session);
            let answer = method.solve(&task).unwrap();
            assert_eq!(answer.status, Status::Feasible, "{name}");
            assert_eq!(answer.message.contains("`priority`"), is_hurried, "{name}");
        }
    }
}

/// A function for the target `plain` with some other prices, each a line of a target file.
fn repriced(text: &str, prices: &str, registers: usize) -> Program {
    let plain = std::fs::read_to_string("models/targets/plain.toml").unwrap();
    let mut target: toml::Table = plain.parse().unwrap();
    let table = target["prices"].as_table_mut().unwrap();
    table.extend(prices.parse::<toml::Table>().unwrap());
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, target.to_string()).unwrap();
    Program::parse("f.fn", text, file.path().to_str(), Some(registers))
        .unwrap()
        .remove(0)
}

#[test]
fn a_model_bound_holds_where_a_fold_is_dearer_than_a_load() {
    let text =
        "function f()\nx = call a()\ny = call b()\ncall c()\nz = add x[memory], y[memory]\nret z";
    let answer = solve("pbqp:exact=on", &repriced(text, "fold = 50", 2)).unwrap();
    assert!((1..=answer.overhead.unwrap().total()).contains(&answer.model_bound.unwrap()));
}

#[test]
fn too_few_registers_for_regalloc2_are_no_error() {
    let text = "function f(a, b, c[stack], d)\nx = const 147\ny[data] = neg x[prefer address]\nz = call g(c, c)\nw = call g(x, d)\nv = sub d, z\nret v";
    let programs = Program::parse("f.fn", text, Some("m68k"), Some(1)).unwrap();
    assert_eq!(
        solve("regalloc2", &programs[0]).unwrap().status,
        Status::Unsupported
    );
}

#[cfg(feature = "cbc")]
#[test]
fn cbc_takes_a_start_where_its_preprocessing_would_add_columns() {
    let prices = "load = 100\nstore = 3\ncopy = 1\nswap = 3\nrematerialize = 7\nfold = 100\n\
    callee-saved = 7\npreference = 3\nunpaired = 100\n";
    let text = "function f(p)\na = rem p, p\nb, c = loadpair p, 12\nd = neg a[prefer r0]\n\
    e = add p[prefer r3], a\nret e";
    let answer = solve("optimal:solver=cbc", &repriced(text, prices, 5)).unwrap();
    assert_eq!((answer.status, answer.bound), (Status::Optimal, Some(2)));
}

#[test]
fn regalloc2_takes_clobbers_on_a_jump_and_beside_a_tie() {
    let jump = "function f(x)\nbranch x, a, b\na:\njump b clobbers r0\nb:\nret x";
    let tie = "function f(x, y)\nz = sub x[tied], y[r1] clobbers r1\nw = mul z, y\nret w";
    for (text, registers) in [(jump, Some(2)), (tie, None)] {
        let programs = Program::parse("f.fn", text, None, registers).unwrap();
        assert!(judge("regalloc2", &programs[0], text).is_some());
    }
}
