//! Seeds, grids of options, the bundled experiments, and a run's progress.

use crate::sandbox::{RIVALS, Sandbox, assert_has, project};

#[test]
fn each_seed_has_its_row_and_its_solution_and_resumes_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "e.toml",
        "instances = ['rivals']\nmethods = ['optimal']\nseeds = [3, 1, 2]",
    );
    sandbox.run(0, "run e.toml -j 1 -o out");
    let whole = sandbox.contents("out");
    for seed in 1..=3 {
        sandbox.run(
            0,
            &format!("check rivals out/solutions/optimal/seed-{seed}/rivals.sol"),
        );
    }
    let runs = sandbox.read("out/runs.csv");
    let mut lines: Vec<_> = runs.split_inclusive('\n').collect();
    lines.remove(2);
    sandbox.write("out/runs.csv", lines.concat());
    let resumed = sandbox.run(0, "run rivals -m optimal --seeds 1,2,3 -o out");
    assert_has(&resumed.err, "2 runs are done, 1 to go");
    assert_eq!(sandbox.contents("out"), whole);
    assert_has(&sandbox.run(2, "run e.toml --seeds 1,2 -o out").err, "seed");
    sandbox.run(0, "run e.toml --seed 9 -o one");
    let seeds = sandbox
        .table("one/runs.csv")
        .into_iter()
        .map(|row| row["seed"].clone());
    assert_eq!(seeds.collect::<Vec<_>>(), ["9"]);
}

#[test]
fn a_grid_is_every_combination_and_its_faults_have_a_line() {
    let sandbox = Sandbox::new();
    let start = "instances = ['rivals']\n[[grid]]\nmethod = 'grund-hack'\n";
    sandbox.write(
        "e.toml",
        format!("{start}cuts = ['none', 'path']\ncliques = [true, false]"),
    );
    sandbox.run(0, "run e.toml -o out");
    let expected = [
        "off:cuts=none",
        "off:cuts=path",
        "on:cuts=none",
        "on:cuts=path",
    ];
    let expected = expected.map(|options| format!("rivals grund-hack:cliques={options} optimal 5"));
    assert_eq!(sandbox.outcomes(), expected);
    for (fault, reason) in [("cuts = []", "one or more"), ("cuts = ['paht']", "paht")] {
        sandbox.write("e.toml", format!("{start}{fault}"));
        let message = sandbox.run(2, "run e.toml -o other").err;
        assert_has(&message, "e.toml:2:");
        assert_has(&message, reason);
    }
}

#[test]
fn a_row_names_its_folder_and_ends_its_progress_with_its_answer() {
    let sandbox = Sandbox::with_plugins();
    sandbox.write("lua/rivals", RIVALS);
    sandbox.run_hanging("run lua -m hanging --time-limit 1 -o out");
    let row = &sandbox.table("out/runs.csv")[0];
    assert_eq!(row["group"], "lua");
    assert_has(
        &row["progress"],
        &format!(" {}:{}:", row["seconds"], row["cost"]),
    );
}

#[test]
fn the_experiments_of_grund_and_hack_run() {
    for file in std::fs::read_dir(project("experiments/grund-hack")).unwrap() {
        let sandbox = Sandbox::new();
        sandbox.write("e.toml", std::fs::read(file.unwrap().path()).unwrap());
        sandbox.run(0, "run e.toml rivals -o out");
        assert!(
            sandbox
                .outcomes()
                .iter()
                .any(|row| row.ends_with("optimal 5"))
        );
    }
}
