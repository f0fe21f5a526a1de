//! These readers are private, so the program runs on each case.

use crate::damage;
use crate::fuzz;
use crate::sandbox::{RIVALS, Sandbox, capped};
use fastrand::Rng;

const EXPERIMENT: &str = r#"instances = ["rivals", "functions"]
methods = ["greedy", "priority", "iterated:bias=on"]
time-limit = 10
memory-limit = "500MiB"
threads = 1
seed = 1
seeds = [1, 2]
sample = 2
target = "plain"
registers = 3
min-size = 1
max-size = 90
[[grid]]
method = "conservative"
bias = [true, false]
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("functions/f.fn", "function f(x)\ncall g()\nret x\n");
    sandbox.write("functions/graph", RIVALS);
    sandbox
}

/// Whether the command took its input. It must end by itself, and not in a panic.
fn takes(sandbox: &Sandbox, arguments: &str) -> bool {
    let caps = [(libc::RLIMIT_CPU, 5), (libc::RLIMIT_DATA, 1 << 30)];
    let output = capped(sandbox.command(arguments), &caps).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    let is_orderly = matches!(output.status.code(), Some(0..=2)) && !message.contains("panicked");
    assert!(
        is_orderly,
        "{} {}",
        message.split_once(" at ").unwrap_or(("", &message)).1,
        output.status
    );
    output.status.code() != Some(2)
}

#[test]
fn a_damaged_experiment_is_refused_or_leaves_a_folder_that_opens() {
    let make = |random: &mut Rng| damage::lightly(random, EXPERIMENT, &[", 3", ":reduce=none"]);
    fuzz(40, make, |text, _| {
        let sandbox = sandbox();
        sandbox.write("e.toml", text);
        let has_run = takes(&sandbox, "run e.toml -j 1 -o out");
        assert!(
            !has_run || takes(&sandbox, "report out"),
            "it does not open"
        );
        has_run
    });
}

/// Damages one file of a results folder, in which the times are the same in every run of the test.
fn fuzz_results(file: &str, cases: u64) {
    let sandbox = sandbox();
    sandbox.run(
        0,
        "run rivals functions -m optimal -m pbqp --seeds 1,2 -j 1 -o out",
    );
    let rows = sandbox.read("out/runs.csv");
    let progress = rows.split(',').position(|name| name == "progress").unwrap();
    let steady = |row: &str| {
        let cells = row.split(',');
        let cells = cells.map(|cell| {
            cell.parse::<f64>()
                .ok()
                .filter(|_| cell.contains('.'))
                .map_or(cell, |_| "0.25")
        });
        let mut cells: Vec<_> = cells.collect();
        if cells[progress] != "progress" {
            cells[progress] = "0.1:9: 0.2:7:3";
        }
        cells.join(",") + "\n"
    };
    sandbox.write("out/runs.csv", rows.lines().map(steady).collect::<String>());
    let original = sandbox.read(file);
    let make =
        |random: &mut Rng| damage::lightly(random, &original, &["e300", "e-300", "99999999999"]);
    fuzz(cases, make, |text, _| {
        sandbox.write(file, text);
        takes(&sandbox, "compare optimal pbqp --in out");
        takes(&sandbox, "report out --share")
    });
}

#[test]
fn a_damaged_table_of_runs_is_refused_or_reported() {
    fuzz_results("out/runs.csv", 100);
}

#[test]
fn a_damaged_manifest_is_refused_or_reported() {
    fuzz_results("out/manifest.json", 50);
}
