//! An input past a stated limit is refused, within a cap on memory and on processor time.

use crate::sandbox::{Sandbox, assert_has, capped, finish, project};

#[track_caller]
fn assert_refused(sandbox: &Sandbox, arguments: &str, reason: &str) {
    let caps = [(libc::RLIMIT_DATA, 1 << 30), (libc::RLIMIT_CPU, 20)];
    let printed = finish(2, capped(sandbox.command(arguments), &caps));
    assert_has(&printed.err, reason);
}

#[test]
fn a_file_that_is_too_long_is_refused_whatever_it_holds() {
    let sandbox = Sandbox::new();
    for name in ["big", "big.fn", "big.mir", "big.toml"] {
        let file = std::fs::File::create(sandbox.path(name)).unwrap();
        file.set_len((256 << 20) + 1).unwrap();
    }
    sandbox.write("f.fn", "function f()\nret");
    for arguments in [
        "solve big",
        "solve big.fn",
        "solve big.mir",
        "check rivals big",
        "check rivals /dev/zero",
        "check f.fn big",
        "solve f.fn --target big.toml",
        "run big.toml -o out",
    ] {
        assert_refused(&sandbox, arguments, "over the limit of 256 MiB");
    }
    sandbox.write("kept.mir", "--- |\n");
    sandbox.shell("truncate --size 2049M kept.mir");
    assert_refused(&sandbox, "solve kept.mir", "over the limit of 2048 MiB");
}

#[test]
fn a_text_function_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    let labels: String = (0..1_500_000).map(|i| format!("b{i}:\n")).collect();
    let exits: String = (0..510_000)
        .map(|i| format!("branch x, out, b{i}\nb{i}:\n"))
        .collect();
    for (body, reason) in [
        (
            "x=neg x\n".repeat(8_000_000),
            "f.fn:1000002: a function has",
        ),
        (labels, "f.fn:1000003: a function has"),
        // Only lowering takes this one past the limit.
        (
            "call g(x,x,x,x,x,x,x,x,x,x)\n".repeat(100_000),
            "1000000 instructions",
        ),
        (exits + "out:\n", "1000000 instructions"),
        (format!("call g({})\n", "x,".repeat(1001)), "0 to 1000"),
    ] {
        sandbox.write("f.fn", format!("function f(x)\n{body}ret x"));
        assert_refused(&sandbox, "solve f.fn", reason);
    }
}

#[test]
fn mir_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    let mir = std::fs::read_to_string(project("tests/fixtures/calls.mir")).unwrap();
    for (lines, reason) in [
        ("NOOP\n".repeat(12_000_000), "1000000 instructions"),
        (
            format!("KILL {}%0\n", "%0, ".repeat(200_000)),
            "1000 operands",
        ),
    ] {
        sandbox.write("f.mir", mir.replace("$rax = ", &(lines + "$rax = ")));
        assert_refused(&sandbox, "solve f.mir", reason);
    }
}

#[test]
fn a_target_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("f.fn", "function f()\nret");
    let plain = std::fs::read_to_string(project("models/targets/plain.toml")).unwrap();
    let more: String = (0..33).map(|i| format!("\"s{i}\", ")).collect();
    for (old, new, reason) in [
        ("\"r31\"", &*(more + "\"r31\""), "64 at most"),
        ("load = 2", "load = 101", "100 at most"),
        (
            "\"r31\"",
            "\"Memory\"",
            "could not name a register `Memory`",
        ),
        (
            "[prices]",
            "[[banks]]\nname = 'x'\nregisters = ['x0']\n[classes]\nX = ['r0']\n[prices]",
            "two banks or classes",
        ),
    ] {
        sandbox.write("t.toml", plain.replacen(old, new, 1));
        assert_refused(&sandbox, "solve f.fn --target t.toml", reason);
    }
}

#[test]
fn an_experiment_or_a_request_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    let list = format!("{:?}", Vec::from_iter(0..1000));
    let grid =
        format!("[[grid]]\nmethod = 'per-color'\nrounds = {list}\ncuts = {list}\nreduce = {list}");
    sandbox.write("grid.toml", format!("instances = ['rivals']\n{grid}"));
    sandbox.write(
        "many.toml",
        format!(
            "instances = ['rivals']\nseeds = {:?}\n[[grid]]\nmethod = 'per-color'\nrounds = {list}",
            Vec::from_iter(0..200_000)
        ),
    );
    for (arguments, reason) in [
        ("run grid.toml -o out", "grid.toml:2: a grid has 10000"),
        ("run many.toml -o out", "200000000 runs"),
        ("solve rivals --threads 1025", "from 1 to 1024"),
        ("solve rivals --memory-limit 31MiB", "below the least"),
        ("generate --nodes 4000001", "nodes"),
        ("generate --registers 65", "64"),
        ("generate --instructions 500001", "500000"),
    ] {
        assert_refused(&sandbox, arguments, reason);
    }
    assert!(!sandbox.path("out").exists());
}
