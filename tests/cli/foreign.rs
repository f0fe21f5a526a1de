//! Files and programs from elsewhere: DIMACS graphs, kinds that are not read, and allocators through JSON.

use crate::sandbox::{RIVALS, Sandbox, assert_has, project};
use itertools::Itertools;
use serde_json::{Value, json};

/// A cycle of five vertices, which needs three colors.
const PENTAGON: &str = "c a comment\np edge 5 5\ne 1 2\ne 2 3\ne 3 4\ne 4 5\ne 5 1\n";

#[test]
fn a_dimacs_graph_is_colored_with_the_registers_given() {
    let sandbox = Sandbox::new();
    for saved in [
        PENTAGON.to_owned(),
        format!("\u{feff}{}", PENTAGON.replace('\n', "\r\n\r\n")),
        PENTAGON
            .replace('\n', "\r")
            .replace(' ', "\t")
            .to_uppercase(),
        PENTAGON
            .replace("edge 5 5", "col 5 10")
            .trim_end()
            .to_owned(),
    ] {
        sandbox.write("five.col", saved);
        assert_eq!(
            sandbox.solve("five.col --registers 2")["status"],
            "infeasible"
        );
        assert_eq!(
            sandbox.solve("five.col --registers 3 -o five.sol")["status"],
            "optimal"
        );
    }
    sandbox.run(0, "check five.col five.sol --registers 3");
    sandbox.run(0, "draw five.col --registers 3 --solution five.sol");
    sandbox.run(0, "export five.col --registers 3 -o five.lp");
    sandbox.run(0, "run five.col -m optimal --registers 2,3 -o out");
    assert_eq!(
        sandbox.outcomes(),
        ["five.col optimal infeasible", "five.col optimal optimal 0"]
    );
    sandbox.run(
        0,
        "run five.col -m optimal --registers 2,3 --certify -o certified",
    );
    assert_has(&sandbox.run(0, "verify certified").out, "2 of 2 bounds");
    sandbox.run(0, "solve five.col --registers 2 --certificate two.cert");
    sandbox.run(0, "verify five.col two.cert --registers 2");
    // A command gets the challenge's format, with its K.
    sandbox.write("peek.sh", "head -1 $1 > seen; cp five.sol $2");
    sandbox.shell("regopt solve five.col --registers 3 -m 'command:run=sh peek.sh'");
    assert_eq!(sandbox.read("seen"), "8 3\n");
}

#[test]
fn faults_of_a_dimacs_graph_are_named() {
    let sandbox = Sandbox::new();
    for (old, new, flags, reason) in [
        ("", "", "", "add --registers K"),
        ("", "", "--registers 65", "1 to 64 colors, not 65"),
        (
            "e 5 1\n",
            "",
            "--registers 3",
            "g:6: the file ends after 4 of its 5 edges",
        ),
        (
            "e 5 1",
            "e 5 0",
            "--registers 3",
            "g:7: vertex 0 is not from 1 to 5",
        ),
        (
            "e 2 3",
            "e 2 x",
            "--registers 3",
            "g:4: `x` is not a whole number",
        ),
        ("p edge", "p cnf", "--registers 3", "g:2: expected `p edge"),
        (
            "5 5",
            "18446744073709551615 5",
            "--registers 3",
            "over the limit",
        ),
    ] {
        sandbox.write("g", PENTAGON.replacen(old, new, 1));
        assert_has(&sandbox.run(2, &format!("solve g {flags}")).err, reason);
    }
    for (command, reason) in [
        (
            "solve rivals --registers 3",
            "a DIMACS graph takes registers",
        ),
        ("draw rivals --registers 3", "its K is 2"),
        (
            "run rivals g --registers 2,3 -o out",
            "rivals: only functions and DIMACS",
        ),
    ] {
        assert_has(&sandbox.run(2, command).err, reason);
    }
}

#[test]
fn a_kind_that_is_not_read_is_named() {
    let sandbox = Sandbox::new();
    for (name, contents, kind) in [
        ("f.s", &b"\t.text\n"[..], "assembly"),
        ("a.out", b"\x7fELF\x02\x01\0", "machine code"),
        ("139.gz", b"\x1f\x8b\x08\0", "a packed file"),
        ("renamed", b"\x1f\x8b\x08\0", "a packed file"),
        ("loops.txt", b"function f()\n", "a file of functions"),
        ("g.col.b", b"12\np edge 3 1\n\0\x80", "binary data"),
    ] {
        sandbox.write(name, contents);
        let message = sandbox.run(2, &format!("solve {name}")).err;
        assert_has(&message, &format!("{name}: this looks like {kind}"));
    }
    // A graph is a graph under any name.
    sandbox.write("graph.s", RIVALS);
    assert_eq!(sandbox.solve("graph.s")["cost"], 5);
}

#[test]
fn an_output_name_that_promises_something_else_is_refused() {
    let sandbox = Sandbox::new();
    for (command, name) in [
        ("solve rivals", "out.s"),
        ("solve rivals", "out.JSON"),
        ("solve rivals", "out.svg"),
        ("generate", "out.col"),
        ("generate --instructions 9", "out.mir"),
        ("generate --instructions 9", "out.txt"),
        ("export rivals", "out.json"),
    ] {
        sandbox.run(2, &format!("{command} -o {name}"));
        assert!(!sandbox.path(name).exists());
    }
}

#[test]
fn json_holds_the_constraints_and_the_prices() {
    let sandbox = Sandbox::new();
    sandbox.write("keep.fn", "function keep(x)\n  call f()\n  ret x\n");
    sandbox.run(
        0,
        "export keep.fn --target plain:load=9 --registers 2 -o keep.json",
    );
    let file: Value = serde_json::from_str(&sandbox.read("keep.json")).unwrap();
    let function = &file["functions"][0];
    assert_eq!(
        (&file["format"], &function["name"]),
        (&json!(1), &json!("keep"))
    );
    assert_eq!(function["target"]["prices"]["load"], 9);
    let value = |name| {
        function["values"]
            .as_array()
            .unwrap()
            .iter()
            .find(|value| value["name"] == name)
    };
    assert_eq!(value("x").unwrap()["class"], json!(["r0", "r1"]));
    assert_eq!(value("$r0").unwrap()["pinned"], true);
    let instructions = &function["instructions"];
    assert_eq!(
        (
            &instructions[1]["is_copy"],
            &instructions[1]["operands"][0]["role"]
        ),
        (&json!(true), &json!("def"))
    );
    assert_eq!(instructions[2]["clobbers"][0], "r0");

    fn keys(value: &Value) -> Vec<&String> {
        match value {
            Value::Array(items) => items.iter().flat_map(keys).collect(),
            Value::Object(map) => {
                let inner = map
                    .iter()
                    .filter(|pair| !["classes", "prices"].contains(&pair.0.as_str()));
                map.keys()
                    .chain(inner.flat_map(|pair| keys(pair.1)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
    let page = std::fs::read_to_string(project("docs/any-language.md")).unwrap();
    keys(&file)
        .iter()
        .unique()
        .for_each(|key| assert_has(&page, &format!("`{key}`")));
}

#[test]
fn the_example_allocator_passes_the_checker_on_every_bundled_function() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "unpack");
    let example = std::fs::read_to_string(project("examples/python/spill_all.py")).unwrap();
    assert!(example.lines().count() <= 60);
    sandbox.write("mine.py", &example);
    sandbox.shell("regopt run instances/kernels/*/*.mir instances/functions -m 'command:run=python3 -S mine.py' -o out");
    let rows = sandbox.table("out/runs.csv");
    assert!(rows.len() > 30);
    for row in rows {
        assert_eq!(row["status"], "feasible", "{row:?}");
    }

    let file = "instances/kernels/i686/sort.mir";
    sandbox.shell(&format!(
        "regopt export {file} -o f.json; python3 mine.py f.json f.sol; regopt check {file} f.sol"
    ));
    sandbox.write(
        "mine.py",
        example.replace("for move in moves", "for move in []"),
    );
    let careless = sandbox.shell(&format!(
        "! regopt solve {file} -m 'command:run=python3 mine.py' 2>&1"
    ));
    assert_has(&careless, "the answer failed the check");
}

#[test]
fn a_listing_of_llvms_function_has_each_instruction_and_move() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "unpack");
    let solve = "solve instances/kernels/i686/sort.mir -m priority --listing -o f.sol";
    let (listing, solution) = (sandbox.run(0, solve).out, sandbox.read("f.sol"));
    let count = |text: &str, part| text.matches(part).count();
    let steps = solution
        .lines()
        .filter(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    assert_eq!(
        count(&listing, " # ") - count(&listing, " # + "),
        steps.count()
    );
    assert_eq!(count(&listing, "# + load "), count(&solution, "  load "));
    for part in ["# + load ", "= MOV32rm e", "= MOV32rm %"] {
        assert_has(&listing, part);
    }
}
