//! Reductions, formulations and heuristics from another program.

use crate::sandbox::{Sandbox, assert_has};

#[test]
fn plugins_are_listed_and_run_in_workers() {
    let sandbox = Sandbox::with_plugins();
    assert_has(&sandbox.run(0, "list").out, "first-fit");
    sandbox.run(0, "run rivals -m pairs:cuts=tree -m first-fit -o out");
    assert_eq!(
        sandbox.outcomes(),
        [
            "rivals first-fit feasible 7",
            "rivals pairs:cuts=tree optimal 5"
        ]
    );
}

#[test]
fn an_outside_reduction_is_applied_and_undone() {
    let sandbox = Sandbox::with_plugins();
    sandbox.write("graph", "5 2\n2 3 -1\n0 2 5\n0 3 7\n2 4 9\n");
    let answer = sandbox.solve("graph -m grund-hack:reduce=leaf");
    assert_eq!([&answer["cost"], &answer["reduced_size"]], [5, 2]);
}

#[test]
fn a_formulation_that_is_too_weak_proves_nothing() {
    let answer = Sandbox::with_plugins().solve("rivals -m untied");
    assert_eq!(answer["status"], "feasible");
}

#[test]
fn an_illegal_coloring_is_an_error_and_is_not_written() {
    let sandbox = Sandbox::with_plugins();
    let printed = sandbox.run(1, "solve rivals -m all-zero -o sol");
    assert_has(&printed.err, "`all-zero` gave an illegal coloring");
    assert!(!sandbox.path("sol").exists());
}

#[test]
fn a_solver_s_word_that_there_is_no_solution_needs_a_ray() {
    let answer = Sandbox::with_plugins().solve("rivals -m grund-hack:solver=pessimist");
    assert_eq!(
        [&answer["status"], &answer["evidence"]],
        ["feasible", "exact"]
    );
    assert_has(answer["message"].as_str().unwrap(), "could not be verified");
}

#[test]
fn an_option_that_is_declared_twice_is_an_error() {
    let printed = Sandbox::with_plugins().run(2, "solve rivals -m twice");
    assert_has(&printed.err, "declare the option `reduce` twice");
}

#[test]
fn each_bound_names_its_evidence() {
    let sandbox = Sandbox::new();
    for (method, evidence) in [
        ("optimal:reduce=none:route=elimination", Some("exact")),
        ("per-color:reduce=none", Some("duals")),
        ("grund-hack:cuts=none", Some("solver")),
        ("greedy", None),
    ] {
        let answer = sandbox.solve(&format!("rivals -m {method}"));
        assert_eq!(answer["evidence"].as_str(), evidence, "{method}");
    }
}
