//! The method `command`, with shell scripts as the user's programs.

use crate::sandbox::{RIVALS, Row, Sandbox, assert_has, wait_until};
use std::path::Path;

const SOLVE: &str = "echo 4 2 0 1 1 0 >\"$2\"";
/// Leaves an orphan in a session of its own, and its number in the file `pid`.
const DETACH: &str = "(setsid sh -c 'echo $$ >pid; exec sleep 100' &)
    until [ -s pid ]; do sleep 0.01; done";

fn with_script(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("Own.sh", script);
    sandbox.write(
        "e.toml",
        "instances = ['rivals']\nmethods = ['command:run=sh Own.sh']",
    );
    sandbox
}

fn row(sandbox: &Sandbox, status: i32, flags: &str) -> Row {
    sandbox.run(status, &format!("run e.toml -o out {flags}"));
    sandbox.table("out/runs.csv").remove(0)
}

fn orphan_lives(sandbox: &Sandbox) -> bool {
    let pid: u32 = sandbox.read("pid").trim().parse().unwrap();
    Path::new(&format!("/proc/{pid}")).exists()
}

#[test]
fn solutions_are_checked_and_bounds_are_marked_as_claims() {
    for (script, status, message) in [
        (SOLVE, "feasible", ""),
        (
            &format!("{SOLVE}; echo bound 2; echo bound 5"),
            "optimal",
            "own claim",
        ),
        (&format!("{SOLVE}; echo bound 6"), "error", "false proof"),
        (
            &format!("{SOLVE}; echo bound 4.5"),
            "error",
            "not a whole number",
        ),
        (
            &format!("{SOLVE}; echo oops >&2; exit 3"),
            "error",
            "3) oops",
        ),
        ("echo 4 2 0 1 0 0 >\"$2\"", "error", "failed the check"),
        ("echo 4 2 0 >\"$2\"", "error", "wrote SOLUTION:"),
        ("echo infeasible", "infeasible", "own claim"),
        ("true", "unsupported", "no solution"),
    ] {
        let row = row(&with_script(script), (status == "error").into(), "");
        assert_eq!(row["status"], status, "{script}");
        assert_has(&row["message"], message);
    }
}

#[test]
fn a_false_bound_is_caught_by_another_method() {
    let sandbox = with_script("echo 4 2 0 1 0 1 >\"$2\"; echo bound 7");
    sandbox.write(
        "e.toml",
        sandbox.read("e.toml").replace("sh']", "sh', 'optimal']"),
    );
    let printed = sandbox.run(1, "run e.toml -o out");
    assert_has(&(printed.out + &printed.err), "has a solution of cost 5");
}

#[test]
fn names_stay_text_and_the_limits_are_told() {
    let sandbox = with_script("cp \"$1\" seen; echo $REGOPT_SEED $REGOPT_TIME_LIMIT >told");
    sandbox.write("in/a b;$(touch x)'", RIVALS);
    row(&sandbox, 0, "in --seeds 7 --time-limit 9");
    assert_eq!(
        [sandbox.read("seen"), sandbox.read("told")],
        [RIVALS, "7 9\n"]
    );
    assert!(!sandbox.path("x").exists());
}

#[test]
fn the_time_limit_keeps_the_solution_and_ends_every_process() {
    let sandbox = with_script(&format!("{SOLVE}; trap '' TERM; {DETACH}; sleep 100"));
    assert_eq!(row(&sandbox, 0, "--time-limit 2")["cost"], "5");
    wait_until("the orphan ends", || !orphan_lives(&sandbox));
}

#[test]
fn the_memory_limit_is_for_all_processes_together() {
    // Each `dd` holds 40 MiB while it waits to write.
    let hold = "dd if=/dev/zero bs=40M count=1 | sleep 100 &\n";
    let sandbox = with_script(&(hold.repeat(4) + "wait"));
    assert_eq!(row(&sandbox, 0, "--memory-limit 100")["status"], "memout");
}

#[test]
fn killing_regopt_ends_every_process() {
    let sandbox = with_script(&format!("{DETACH}; sleep 100"));
    let mut parent = sandbox.command("run e.toml -o out").spawn().unwrap();
    wait_until("the orphan starts", || !sandbox.read("pid").is_empty());
    assert!(orphan_lives(&sandbox));
    parent.kill().unwrap();
    parent.wait().unwrap();
    wait_until("the orphan ends", || !orphan_lives(&sandbox));
}

#[test]
fn a_run_that_is_terminated_just_before_regopt_leaves_no_row() {
    let sandbox = with_script("echo $$ >pid; kill -TERM $$");
    let mut parent = sandbox.command("run e.toml -o out").spawn().unwrap();
    wait_until("the script ends", || {
        !sandbox.read("pid").is_empty() && !orphan_lives(&sandbox)
    });
    std::thread::sleep(std::time::Duration::from_millis(200));
    parent.kill().unwrap();
    parent.wait().unwrap();
    assert_eq!(sandbox.read("out/runs.csv"), "");
}

#[test]
fn a_changed_script_is_not_resumed() {
    let sandbox = with_script(SOLVE);
    row(&sandbox, 0, "");
    sandbox.write("Own.sh", "true");
    assert_has(
        &sandbox.run(2, "run e.toml -o out").err,
        "a command names has changed",
    );
}
