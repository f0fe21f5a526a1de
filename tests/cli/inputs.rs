//! Problem, solution and experiment files, good and bad.

use crate::sandbox::{RIVALS, Sandbox, UNCOLORABLE, assert_has, project};

#[test]
fn a_bad_problem_gets_file_line_and_reason() {
    let sandbox = Sandbox::new();
    for (text, line, reason) in [
        ("", 1, "ends where the number of nodes"),
        ("4 2\n2 3 -1\n0 2\n", 3, "ends where an edge's weight"),
        ("4 2\n\n2 x -1\n", 3, "`x` is not an integer"),
        ("4 2\r\n2 3 1.5\r\n", 2, "`1.5` is not an integer"),
        ("4 2\n2 4 -1\n", 2, "node 4 is out of range"),
        ("4 2\n2 -3 1\n", 2, "-3 is negative"),
        ("4 2\n2 3 -2\n", 2, "weight -2"),
        ("% note\n4 0\n", 2, "K is 0"),
        ("99 65\n", 1, "K is 65"),
        ("1 2\n", 1, "N is 1"),
        ("99999999999 2\n", 1, "over the limit"),
        ("4 2\n2 3 99999999999999999999\n", 2, "out of range"),
        ("4 2\n0 2 1000000000000\n0 3 1\n", 3, "limit of 1e12"),
    ] {
        sandbox.write("bad", text);
        for command in [
            "solve bad",
            "check bad bad",
            "export bad -o m.lp",
            "draw bad",
        ] {
            let printed = sandbox.run(2, command);
            assert_has(&printed.err, &format!("bad:{line}: "));
            assert_has(&printed.err, reason);
            assert_eq!(printed.out, "");
        }
    }
    assert_has(&sandbox.run(2, "solve absent").err, "absent: No such file");
}

#[test]
fn comments_line_ends_and_encodings_change_nothing() {
    let sandbox = Sandbox::new();
    let utf16 = format!("\u{feff}{RIVALS}");
    for bytes in [
        format!("# libFirm's first line\n{RIVALS}").into_bytes(),
        RIVALS.replace('\n', " % 1 2 3\r\n\r\n").into_bytes(),
        RIVALS.replace('\n', "\t").into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        sandbox.write("graph", bytes);
        assert_eq!(sandbox.solve("graph")["cost"], 5);
    }
}

#[test]
fn an_uncolorable_graph_is_infeasible() {
    let sandbox = Sandbox::new();
    sandbox.write("graph", UNCOLORABLE);
    assert_eq!(sandbox.solve("graph -o sol")["status"], "infeasible");
    assert!(!sandbox.path("sol").exists());
}

#[test]
fn check_costs_legal_solutions_and_refuses_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "solve rivals -o sol");
    assert_eq!(sandbox.run(0, "check rivals sol").out, "legal, cost 5\n");
    for (text, status, reason) in [
        ("4 2\n0 1 0 0", 1, "nodes 2 and 3 interfere"),
        ("4 2\n1 0 0 1", 1, "register 0 has color 1"),
        ("4 2\n0 1 0", 2, "sol:2: the file ends"),
        ("4 2\n0 1 0 1\n1", 2, "sol:3: there are more"),
        ("4 2\n0 1 0 2", 2, "sol:2: color 2 is out of range"),
        ("5 2\n0 1 0 1 1", 2, "sol:1: the solution is for N = 5"),
    ] {
        sandbox.write("sol", text);
        assert_has(&sandbox.run(status, "check rivals sol").err, reason);
    }
}

#[test]
fn bad_usage_is_explained() {
    let sandbox = Sandbox::new();
    for (arguments, reason) in [
        ("-m optimla", "did you mean `optimal`"),
        ("-m per-color:cut=tree", "did you mean `cuts`"),
        ("-m per-color:cuts=tre", "did you mean `tree`"),
        ("-m per-color:solver", "key=value"),
        ("--time-limit 0", "positive"),
        ("--memory-limit lots", "not a size"),
        ("-o rivals", "would overwrite"),
    ] {
        let printed = sandbox.run(2, &format!("solve rivals {arguments}"));
        assert_has(&printed.err, reason);
    }
    assert_eq!(sandbox.read("rivals"), RIVALS);
}

#[test]
fn a_bad_experiment_gets_file_line_and_reason() {
    let sandbox = Sandbox::new();
    for (line, reason) in [
        (
            "timelimit = 3",
            "key `timelimit`; did you mean `time-limit`",
        ),
        ("methods = ['best']", "unknown method `best`"),
        ("seed = 'one'", "invalid type"),
        ("sample = 0", "nonzero"),
    ] {
        sandbox.write("e.toml", format!("instances = ['rivals']\n{line}\n"));
        let printed = sandbox.run(2, "run e.toml --out out");
        assert_has(&printed.err, "e.toml:2: ");
        assert_has(&printed.err, reason);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn each_bundled_graph_comes_from_the_command_on_its_first_line() {
    let sandbox = Sandbox::new();
    let entries = std::fs::read_dir(project("instances/generated")).unwrap();
    let texts = entries.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    let texts: Vec<_> = texts.collect();
    assert!(!texts.is_empty());
    for text in texts {
        let command = text.lines().next().unwrap().strip_prefix("% regopt ");
        assert!(sandbox.run(0, command.unwrap()).out == text, "{command:?}");
    }
}

#[test]
fn fetch_refuses_an_archive_with_another_hash() {
    let sandbox = Sandbox::new();
    sandbox.write("mirror/graphs.tar", "not the archive");
    assert_has(&sandbox.run(1, "fetch --from mirror").err, "not the pinned");
    assert!(!sandbox.path("instances").exists());
}

#[test]
fn a_folder_with_another_programs_manifest_is_searched() {
    let sandbox = Sandbox::new();
    sandbox.write("all/some/manifest.json", "{}");
    sandbox.write("all/some/rivals", sandbox.read("rivals"));
    sandbox.run(0, "run all -m optimal -o out");
    assert_eq!(sandbox.outcomes(), ["rivals optimal optimal 5"]);
}
