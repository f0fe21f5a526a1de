//! `regopt cuts` and real runs, on sound and on faulty cuts.

use crate::sandbox::{Sandbox, assert_has};

#[test]
fn every_bundled_cut_is_sound() {
    let printed = Sandbox::new().run(0, "cuts check --graphs 1000");
    assert_has(&printed.out, "symmetry: passed");
    assert_has(&printed.out, "copy-path: passed");
}

#[test]
fn a_faulty_cut_for_functions_gets_a_counterexample_that_reproduces() {
    let sandbox = Sandbox::with_plugins();
    for (cut, fault) in [
        ("never-stored", ">= 1"),
        ("one-to-a-class", "in a model with classes of registers"),
    ] {
        let first = sandbox.run(1, &format!("cuts check {cut}")).out;
        assert_has(&first, &format!("{cut}: FAILED"));
        assert_has(&first, fault);
        assert_has(&first, "cuts off this allocation");
        let (_, again) = first.split_once("to see it again: ").unwrap();
        assert_eq!(sandbox.run(1, again).out, first);
    }
}

#[test]
fn gap_takes_functions() {
    let sandbox = Sandbox::new();
    // `t` and `a` are live together, so the loop keeps its copy or pays for another.
    let function = "function f(a)\nentry:\nagain: frequency 10\nt = add a, 1\nstore t, a\na = copy t\nbranch a, again, done\ndone:\nret\n";
    sandbox.write("loop.fn", function);
    let table = sandbox.run(0, "cuts gap loop.fn").out.replace(' ', "");
    assert_has(&table, "|loop.fn:f|withcopy-path|9.0|0|100.0|");
    assert_has(
        &sandbox.run(2, "cuts gap loop.fn -m priority").err,
        "use goodwin-wilken",
    );
}

#[test]
fn a_faulty_cut_gets_a_small_counterexample_that_reproduces() {
    let sandbox = Sandbox::with_plugins();
    for (cut, fault) in [
        ("all-split", ">= 1"),
        ("rounds-up", ">= 1"),
        ("wrong-without-z", ">= 1"),
        ("unpermuted", "cuts off the legal coloring"),
        ("rotated", "illegal or dearer"),
        ("panics", "panicked: on purpose"),
    ] {
        let first = sandbox.run(1, &format!("cuts check {cut}")).out;
        assert_has(&first, &format!("{cut}: FAILED"));
        assert_has(&first, fault);
        let (_, again) = first.split_once("to see it again: ").unwrap();
        assert_eq!(sandbox.run(1, again).out, first);
        let graph = sandbox.read(again.split_whitespace().last().unwrap());
        assert!((1..=4).contains(&graph.lines().count()), "{graph}");
    }
}

#[test]
fn a_cut_that_never_fires_is_untested() {
    let printed = Sandbox::with_plugins().run(1, "cuts check idle --graphs 100");
    assert_has(&printed.out, "idle: UNTESTED");
}

#[test]
fn a_faulty_cut_is_named_in_a_real_run_and_costs_one_row() {
    for (cut, fault) in [
        ("all-split", "cuts off a legal coloring"),
        ("unpermuted", "cuts off a legal coloring"),
        ("rotated", "permutes a legal coloring into an illegal"),
        ("panics", "panicked: on purpose"),
    ] {
        let sandbox = Sandbox::with_plugins();
        sandbox.write("graph", "5 3\n3 4 -1\n0 3 -1\n1 3 7\n1 4 3\n");
        let method = format!("grund-hack:cuts={cut}");
        let printed = sandbox.run(1, &format!("run graph -m {method} -m optimal -j 1 -o out"));
        assert_has(&printed.err, &format!("cut `{cut}` {fault}"));
        let expected = [
            format!("graph {method} error"),
            "graph optimal optimal 3".into(),
        ];
        assert_eq!(sandbox.outcomes(), expected);
    }
}

#[test]
fn two_symmetry_breakers_are_refused() {
    let printed = Sandbox::with_plugins().run(2, "solve rivals -m per-color:cuts=symmetry+rotated");
    assert_has(&printed.err, "both break symmetry");
}

/// Value 3 wants the color of two that interfere. The optimum is 2, and the bare relaxation 0.
const RAY: &str = "6 3\n4 5 -1\n3 4 2\n3 5 3\n";

#[test]
fn gap_reports_the_share_that_each_set_closes() {
    let sandbox = Sandbox::with_plugins();
    sandbox.write("ray", RAY);
    let printed = sandbox.run(
        0,
        "cuts gap ray -m grund-hack:cuts=none --cuts idle --cuts tree",
    );
    let table = printed.out.replace(' ', "");
    assert_has(&table, "|ray|base|0.0|2|0.0|0|");
    assert_has(&table, "|ray|withidle|0.0|2|0.0|0|");
    assert_has(&table, "|ray|withtree|2.0|0|100.0|1|");
}

#[test]
fn the_log_has_each_family_and_each_round() {
    let sandbox = Sandbox::new();
    sandbox.write("ray", RAY);
    let log = &sandbox.solve("ray -m grund-hack:cuts=tree")["cut_log"];
    let family = &log["families"][0];
    assert_eq!(family["name"], "tree");
    assert_eq!([&family["added"], &family["binding"]], [1, 1]);
    let bounds = log["bounds"].as_array().unwrap().iter();
    let bounds: Vec<_> = bounds.map(|b| b.as_f64().unwrap().round()).collect();
    assert_eq!(bounds, [0.0, 2.0]);
}

#[test]
fn pictures_show_colorings_and_fractions() {
    let sandbox = Sandbox::new();
    sandbox.write("ray", RAY);
    sandbox.write("sol", "4 2 0 1 1 0");
    let dot = sandbox.run(0, "draw rivals --solution sol").out;
    assert_has(&dot, "2 = r1");
    assert_has(&dot, "5 y=1");
    assert!(
        !sandbox
            .run(0, "draw ray --around 4 --radius 0")
            .out
            .contains("--")
    );
    sandbox.run(0, "draw ray --relaxation grund-hack:cuts=none -o lp.svg");
    assert_has(&sandbox.read("lp.svg"), "<svg");
    assert_has(&sandbox.read("lp.svg"), ":0.5");
}
