//! `regopt run`: failures cost one row, a stopped batch resumes, and no folder is overwritten.

use crate::sandbox::{RIVALS, Sandbox, UNCOLORABLE, assert_has, project, wait_until};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

#[test]
fn a_batch_stores_rows_solutions_and_tables() {
    let sandbox = Sandbox::new();
    sandbox.write("set/a/008", RIVALS);
    sandbox.write("set/b/008", UNCOLORABLE);
    sandbox.write("set/README.md", "not a graph");
    let printed = sandbox.run(0, "run set -m optimal --out out");
    assert_eq!(
        sandbox.outcomes(),
        ["a/008 optimal optimal 5", "b/008 optimal infeasible"]
    );
    let runs = sandbox.read("out/runs.csv");
    assert!(runs.starts_with("instance,method,status,cost,bound,seconds,"));
    assert_eq!(printed.out, sandbox.read("out/summary.md"));
    let checked = sandbox.run(0, "check rivals out/solutions/optimal/a/008.sol");
    assert_eq!(checked.out, "legal, cost 5\n");
}

#[test]
fn a_bad_file_is_one_error_row() {
    let sandbox = Sandbox::new();
    sandbox.write("bad", "4 2\n2 3\n");
    assert_has(
        &sandbox.run(1, "run bad rivals -m optimal -o out").err,
        "bad:2: ",
    );
    assert_eq!(
        sandbox.outcomes(),
        ["bad optimal error", "rivals optimal optimal 5"]
    );
}

#[test]
fn a_crash_costs_one_row() {
    let sandbox = Sandbox::with_plugins();
    let printed = sandbox.run(
        1,
        "run rivals -m grund-hack:cuts=aborts -m optimal -j 1 -o out",
    );
    assert_has(&printed.err, "the worker crashed");
    assert_eq!(
        sandbox.outcomes(),
        [
            "rivals grund-hack:cuts=aborts error",
            "rivals optimal optimal 5"
        ]
    );
}

/// Stops a batch during its second run, then resumes it. A terminal signals the whole `group`.
fn stop_and_resume(signal: i32, group: bool) {
    let sandbox = Sandbox::with_plugins();
    let batch = "run rivals -m optimal -m hanging -j 1 -o out";
    let mut command = sandbox.command(batch);
    command.env("HANG", "pid").process_group(0);
    // SAFETY: `signal` may be called after a fork. A background shell job inherits SIGINT ignored.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        });
    }
    let mut parent = command.stdout(Stdio::null()).spawn().unwrap();
    wait_until("the worker hangs", || sandbox.read("pid").ends_with('\n'));
    assert_has(&sandbox.run(2, batch).err, "another regopt is writing");
    let pid = parent.id() as i32;
    // SAFETY: the call takes plain numbers, and the process is this test's child.
    assert_eq!(
        unsafe { libc::kill(if group { -pid } else { pid }, signal) },
        0
    );
    assert!(!parent.wait().unwrap().success());
    let status = format!("/proc/{}/status", sandbox.read("pid").trim());
    wait_until("the worker ends", || {
        std::fs::read_to_string(&status).map_or(true, |text| text.contains("zombie"))
    });
    assert_eq!(sandbox.outcomes(), ["rivals optimal optimal 5"]);
    let before = sandbox.read("out/runs.csv");
    sandbox.run(0, batch);
    assert!(sandbox.read("out/runs.csv").starts_with(&before));
    assert_eq!(
        sandbox.outcomes(),
        ["rivals hanging feasible 7", "rivals optimal optimal 5"]
    );
}

#[test]
fn a_killed_batch_leaves_no_worker_and_resumes() {
    stop_and_resume(libc::SIGKILL, false);
}

#[test]
fn an_interrupted_batch_leaves_no_worker_and_resumes() {
    stop_and_resume(libc::SIGINT, true);
}

#[test]
fn a_row_that_was_cut_short_is_run_again() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "run rivals -o out");
    let (runs, outcomes) = (sandbox.read("out/runs.csv"), sandbox.outcomes());
    for length in [runs.len() - 30, 20] {
        sandbox.write("out/runs.csv", &runs[..length]);
        sandbox.run(0, "run rivals -o out");
        assert_eq!(sandbox.outcomes(), outcomes);
    }
}

#[test]
fn a_different_experiment_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("other", RIVALS);
    sandbox.run(0, "run rivals -o out");
    let stored = || ["out/runs.csv", "out/manifest.json"].map(|name| sandbox.read(name));
    let before = stored();
    for arguments in ["-m optimal", "--time-limit 5", "--seed 1", "other"] {
        let printed = sandbox.run(2, &format!("run rivals {arguments} -o out"));
        assert_has(&printed.err, "different experiment");
    }
    let out = sandbox.path("out");
    let rebuilt = Sandbox::with_plugins().run(2, &format!("run rivals -o {}", out.display()));
    assert_has(&rebuilt.err, "the program has changed");
    sandbox.write("rivals", UNCOLORABLE);
    assert_has(
        &sandbox.run(2, "run rivals -o out").err,
        "rivals has changed",
    );
    assert_has(&sandbox.run(2, "run rivals -o .").err, "not empty");
    assert_eq!(stored(), before);
}

#[test]
fn a_contradiction_fails_the_run_and_its_report() {
    let sandbox = Sandbox::with_plugins();
    sandbox.write("single", "3 2\n0 2 4\n");
    let batch = "run single rivals -m optimal -m per-color:reduce=no-zero -o out";
    for command in [batch, "report out"] {
        let printed = sandbox.run(1, command);
        assert_has(&printed.err, "CONTRADICTION on 2");
        assert_has(&printed.out, "claims a bound of 4");
        assert_has(&printed.out, "claims that there is none");
    }
}

#[test]
fn the_challenge_experiment_checks_the_published_solutions() {
    let sandbox = Sandbox::new();
    let experiment = std::fs::read(project("experiments/challenge.toml")).unwrap();
    sandbox.write("experiments/challenge.toml", experiment);
    sandbox.write("instances/challenge/000", RIVALS);
    sandbox.write("instances/published/grund-hack/000.asl", "4 2 0 1 1 0");
    sandbox.write("instances/published/iterated/000", "4 2 0 1 0 1");
    sandbox.write("instances/published/optimistic/000", "4 2 0 1 0 0");
    sandbox.run(1, "run experiments/challenge.toml -o out");
    let outcomes = sandbox.outcomes().join("\n");
    assert_has(&outcomes, "published/grund-hack feasible 5");
    assert_has(&outcomes, "published/iterated feasible 7");
    assert_has(&outcomes, "published/optimistic error");
}

#[cfg(feature = "cbc")]
#[test]
fn the_demo_experiment_runs() {
    let sandbox = Sandbox::new();
    let demo = project("experiments/demo.toml");
    sandbox.write("demo.toml", std::fs::read(demo).unwrap());
    sandbox.run(0, "run demo.toml rivals -o out");
    assert_has(&sandbox.outcomes().join("\n"), "solver=cbc optimal 5");
}

#[test]
fn files_whose_names_differ_in_a_byte_that_is_not_utf_8_each_get_a_row() {
    let sandbox = Sandbox::new();
    sandbox.shell(r"mkdir in; cp rivals in/$'g\xfe'; cp rivals in/$'g\xff'");
    sandbox.run(0, "run in -m optimal -o out");
    assert_eq!(
        sandbox.outcomes(),
        ["g%FE optimal optimal 5", "g%FF optimal optimal 5"]
    );
    sandbox.shell("cp rivals in/g%FF");
    assert_has(
        &sandbox.run(2, "run in -o other").err,
        "another instance is named `g%FF`",
    );
}
