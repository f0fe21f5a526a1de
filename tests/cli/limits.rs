//! Time and memory limits are hard, and what was found before them is kept.

use crate::sandbox::{Sandbox, assert_has};
use std::time::Instant;

const SLACK_SECONDS: f64 = 0.5;

#[test]
fn a_method_out_of_time_returns_a_coloring_and_a_bound() {
    let sandbox = Sandbox::with_plugins();
    sandbox.run(0, "generate --nodes 20000 -o large");
    for arguments in [
        "rivals -m grund-hack:cuts=hangs",
        "large -m grund-hack",
        #[cfg(feature = "cbc")]
        "large -m grund-hack:solver=cbc",
    ] {
        let started = Instant::now();
        let answer = sandbox.solve(&format!("{arguments} --time-limit 1 -o sol"));
        let seconds = started.elapsed().as_secs_f64();
        assert!(seconds < 1.0 + SLACK_SECONDS, "{arguments}: {seconds} s");
        assert_eq!(answer["status"], "feasible");
        assert!(answer["bound"].as_u64().unwrap() < answer["cost"].as_u64().unwrap());
        let checked = sandbox.run(
            0,
            &format!("check {} sol", answer["instance"].as_str().unwrap()),
        );
        assert_eq!(checked.out, format!("legal, cost {}\n", answer["cost"]));
    }
}

#[test]
fn a_batch_stops_a_run_that_hangs_and_goes_on() {
    let sandbox = Sandbox::with_plugins();
    sandbox.run_hanging("run rivals -m hanging -m optimal -j 1 --time-limit 1 -o out");
    assert_eq!(
        sandbox.outcomes(),
        ["rivals hanging timeout", "rivals optimal optimal 5"]
    );
    let seconds: f64 = sandbox.table("out/runs.csv")[0]["seconds"].parse().unwrap();
    assert!((1.0..1.0 + SLACK_SECONDS).contains(&seconds), "{seconds}");
}

#[test]
fn a_batch_stops_a_run_at_the_memory_limit_and_goes_on() {
    let sandbox = Sandbox::with_plugins();
    sandbox.run(
        0,
        "run rivals -m hoarding -m optimal -j 1 --memory-limit 100MiB -o out",
    );
    assert_eq!(
        sandbox.outcomes(),
        ["rivals hoarding memout", "rivals optimal optimal 5"]
    );
    let roomy = sandbox.run(1, "solve rivals -m hoarding --memory-limit 150MiB");
    assert_has(&roomy.err, "got 110 MiB");
}

#[test]
fn an_exact_method_out_of_memory_keeps_its_coloring() {
    let sandbox = Sandbox::with_plugins();
    sandbox.run(0, "generate --nodes 20000 -o large");
    for arguments in [
        "rivals -m grund-hack:cuts=hoards --memory-limit 100MiB",
        "large -m grund-hack --memory-limit 150MiB",
        #[cfg(feature = "cbc")]
        "large -m grund-hack:solver=cbc --memory-limit 150MiB",
    ] {
        let answer = sandbox.solve(arguments);
        assert_has(answer["message"].as_str().unwrap(), "memory limit");
        assert_eq!(answer["status"], "feasible", "{arguments}");
    }
}

#[test]
fn an_allocation_that_was_just_found_survives_the_memory_limit() {
    let sandbox = Sandbox::with_plugins();
    sandbox.write("f.fn", "function keep(x)\ncall f()\nret x\n");
    let answer = sandbox.solve("f.fn -m goodwin-wilken:cuts=hoards --memory-limit 32MiB -o f.sol");
    assert_has(answer["message"].as_str().unwrap(), "memory limit");
    assert_has(
        &sandbox.run(0, "check f.fn f.sol").out,
        &format!("cost {}", answer["cost"]),
    );
}

#[test]
fn a_run_is_not_charged_for_the_memory_of_an_earlier_one() {
    let sandbox = Sandbox::with_plugins();
    sandbox.run(
        0,
        "run rivals -m leaking -m greedy --seeds 1,2,3 -j 1 --memory-limit 64MiB -o out",
    );
    for row in sandbox.table("out/runs.csv") {
        let mib: f64 = row["peak_mib"].parse().unwrap();
        let expected = if row["method"] == "leaking" {
            29.0..36.0
        } else {
            0.0..6.0
        };
        assert!(
            row["status"] == "feasible" && expected.contains(&mib),
            "{row:?}"
        );
    }
}

#[test]
fn reading_a_large_file_is_no_part_of_a_function_s_limit() {
    let sandbox = Sandbox::new();
    sandbox.run(
        0,
        "generate --instructions 300 --functions 1500 -o large.fn",
    );
    sandbox.write(
        "large.fn",
        sandbox.read("large.fn") + "function tiny(x)\nret x\n",
    );
    let answer = sandbox
        .solve("large.fn --function tiny -m priority --time-limit 0.01 --memory-limit 32MiB");
    assert_eq!(answer["status"], "feasible");
}
