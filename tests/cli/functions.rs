//! Functions in the text format, on the command line.

use crate::sandbox::{Sandbox, assert_has, project};

/// With one register, x must wait in its slot during the call.
const TWO: &str = "function keep(x)\n  call f()\n  ret x\n\nfunction none()\n  ret\n";

fn with_functions() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("two.fn", TWO);
    sandbox
}

#[test]
fn a_solution_remembers_its_machine_and_is_checked_again() {
    let sandbox = with_functions();
    let solved = sandbox.run(
        0,
        "solve two.fn -m chaitin-briggs --registers 1 --listing -o s",
    );
    assert_has(
        &solved.out,
        "two.fn:keep: feasible, cost 4 = loads 2 + stores 2",
    );
    assert_has(&solved.out, "[x] = r0");
    let checked = sandbox.run(0, "check two.fn s").out;
    assert_eq!(
        checked,
        "keep: legal, cost 4 = loads 2 + stores 2\nnone: legal, cost 0\n"
    );
    let good = sandbox.read("s");
    assert_has(&good, "registers 1");
    sandbox.write("s", good.replace("store x r0", ""));
    assert_has(
        &sandbox.run(1, "check two.fn s").err,
        "x is not in its slot",
    );
    for (old, new, reason) in [
        (
            "allocation 1",
            "allocation 2",
            "s:1: format 2 needs a newer",
        ),
        (
            "allocation 1",
            "4 2",
            "s:1: a solution for functions starts",
        ),
        (
            "function keep",
            "function kept",
            "s:3: unknown function `kept`",
        ),
        ("0: r0", "0: r99", "s:4: `r99` is no register"),
        ("0: r0", "0: r0 r0", "s:4: 2 locations for 1 operands"),
        ("0: r0", "7: r0", "s:4: expected instruction 0"),
        ("store x", "store y", "s:6: `y` is no value of keep"),
        ("store x", "stow x", "s:6: expected a move"),
        ("none\n0:", "none", "ends after 0 of 1 instructions"),
    ] {
        sandbox.write("s", good.replacen(old, new, 1));
        assert_has(&sandbox.run(2, "check two.fn s").err, reason);
    }
}

#[test]
fn a_batch_has_a_row_for_each_function_with_the_parts_of_its_cost() {
    let sandbox = with_functions();
    let command = "run two.fn rivals -m chaitin-briggs -m iterated --trace --out out --registers";
    sandbox.run(0, &format!("{command} 1"));
    assert_eq!(
        sandbox.outcomes(),
        [
            "rivals chaitin-briggs unsupported",
            "rivals iterated feasible 5",
            "two.fn:keep chaitin-briggs feasible 4",
            "two.fn:keep iterated unsupported",
            "two.fn:none chaitin-briggs feasible 0",
            "two.fn:none iterated unsupported",
        ]
    );
    let rows = sandbox.table("out/runs.csv");
    let row = rows.iter().find(|row| row["cost"] == "4").unwrap();
    assert_eq!(
        ["loads", "saves", "size"].map(|key| &row[key]),
        ["2", "0", "5"]
    );
    assert_has(
        &sandbox.read("out/traces/chaitin-briggs/two.fn:keep.log"),
        "x",
    );
    assert_has(
        &sandbox.run(2, &format!("{command} 2")).err,
        "registers differ",
    );

    let stored = "-m solutions:dir=out/solutions/chaitin-briggs";
    sandbox.run(0, &format!("run two.fn {stored} --registers 1 --out again"));
    assert_has(
        &sandbox.read("again/parts.csv"),
        "chaitin-briggs,2.0,2,2,0,0,0,0,0,0,\"One instance",
    );
}

#[test]
fn an_experiment_selects_and_samples_functions() {
    let sandbox = with_functions();
    sandbox.run(
        0,
        "generate --instructions 40 --functions 9 --target m68k -o e/many.fn",
    );
    let common = "instances = ['many.fn', '../two.fn']\nmethods = ['priority']\n";
    for (index, (keys, count)) in [
        ("sample = 4", 4),
        ("max-size = 10", 2),
        ("min-size = 10\ntarget = 'm68k'\nregisters = 8", 9),
        ("functions = ['f3', 'keep']", 2),
    ]
    .into_iter()
    .enumerate()
    {
        sandbox.write("e/e.toml", format!("{common}{keys}"));
        sandbox.run(0, &format!("run e/e.toml --out out{index}"));
        assert_eq!(sandbox.table(&format!("out{index}/runs.csv")).len(), count);
    }
    for (arguments, reason) in [
        (
            "two.fn --function kept",
            "unknown function `kept`; did you mean `keep`",
        ),
        ("two.fn --min-size 99", "no function is selected"),
        ("two.fn --target m86k", "did you mean `m68k`"),
        ("two.fn --registers 0", "at least one register"),
        ("rivals --registers 3", "are for files of functions"),
    ] {
        assert_has(&sandbox.run(2, &format!("solve {arguments}")).err, reason);
        assert_has(
            &sandbox.run(2, &format!("run {arguments} -o x")).err,
            reason,
        );
    }
}

#[test]
fn an_allocation_outside_the_model_contradicts_no_bound() {
    let sandbox = with_functions();
    sandbox.run(
        0,
        "run two.fn --function keep -m priority -m linear-scan --out out",
    );
    let table = |outside| {
        format!(
            "instance,method,status,cost,bound,seconds,outside\n\
             two.fn:keep,priority,optimal,4,4,1,\ntwo.fn:keep,linear-scan,feasible,3,,1,{outside}\n"
        )
    };
    sandbox.write("out/runs.csv", table(""));
    assert_has(&sandbox.run(1, "report out").err, "CONTRADICTION");
    sandbox.write("out/runs.csv", table("a value in two registers"));
    assert_has(
        &sandbox.run(0, "report out").out,
        "outside the model on 1 of",
    );
    assert_has(&sandbox.read("out/summary.csv"), "linear-scan,1,0,3,-25.00");
}

#[test]
fn a_function_that_outlasts_its_limit_is_stopped() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "generate --instructions 100000 --registers 3 -o big.fn");
    let row = sandbox.solve("big.fn -m chaitin-briggs --time-limit 0.001");
    assert_eq!(row["status"], "timeout");
    assert!(row["seconds"].as_f64().unwrap() < 1.5, "{row}");
}

#[test]
fn a_malformed_function_gets_its_line_and_a_reason() {
    let sandbox = Sandbox::new();
    for (text, reason) in [
        ("", "1: the file has no function"),
        ("x = const 1", "1: expected `function"),
        ("target vax;function f();ret", "1: unknown target `vax`"),
        ("registers none", "1: `registers` takes a positive number"),
        ("function f(a, a);ret", "1: parameter a is listed twice"),
        (
            "function f();ret;function f();ret",
            "3: function f is there twice",
        ),
        (
            "function f(a);b = ad a, a",
            "2: unknown instruction `ad`; did you mean",
        ),
        (
            "function f(a);b = add a",
            "2: the number of inputs of `add` is 2, not 1",
        ),
        (
            "function f(a);b = neg a[q7]",
            "2: `q7` is no register or class",
        ),
        ("function f(a);b = neg a[r0", "2: `[` has no `]`"),
        (
            "function f(a);b = add a[r1], 2[r1];ret",
            "2: two operands need r1",
        ),
        (
            "function f(a);b[r0] = neg a[r1, tied];ret",
            "2: tied operands are fixed to",
        ),
        (
            "function f(a);store a[tied], a;ret",
            "2: one input at most can be tied",
        ),
        (
            "function f();ret 99999999999999999999",
            "2: expected a value or a 64-bit",
        ),
        (
            "function f();;ret x",
            "3: x can be read before it is written",
        ),
        ("function f();a = const 1", "2: function f must end in"),
        ("function f();ret;ret", "3: block entry has ended"),
        ("function f();jump out", "2: there is no block out"),
        (
            "function f();a:;jump a",
            "3: the first block cannot be jumped to",
        ),
        ("function f();ret;b:;ret", "4: block b is never reached"),
        ("function f();a: frequency -1", "2: a frequency is a number"),
        (
            "function f();a:;b:;x = phi c: 1;ret",
            "4: the phi needs one input for each predecessor (a)",
        ),
        (
            "target m68k;registers 1;function f(p);x = load p;ret",
            "4: p has no register",
        ),
    ] {
        sandbox.write("bad.fn", text.replace(';', "\n"));
        assert_has(
            &sandbox.run(2, "solve bad.fn").err,
            &format!("bad.fn:{reason}"),
        );
    }
    sandbox.run(1, "run bad.fn -m priority --out out");
    assert_eq!(sandbox.outcomes(), ["bad.fn priority error"]);
}

#[test]
fn a_malformed_target_gets_its_line_and_a_reason() {
    let sandbox = with_functions();
    let good = std::fs::read_to_string(project("models/targets/m68k.toml")).unwrap();
    for (old, new, reason) in [
        ("format = 1", "format = 9", "needs a newer regopt"),
        ("load = 2", "lode = 2", "unknown key `lode`"),
        ("load = 2", "load = -2", "expected u64"),
        ("data = [\"d0\"", "data = [\"d9\"", "`d9` is in no bank"),
        ("result = \"d0\"", "result = \"x0\"", "`x0` is in no bank"),
        ("neg =", "negate =", "unknown instruction `negate`"),
        (
            "prefer data",
            "prefer dada",
            "`dada` is no register or class",
        ),
    ] {
        let line = 1 + good.lines().position(|line| line.contains(old)).unwrap();
        sandbox.write("t.toml", good.replacen(old, new, 1));
        let printed = sandbox.run(2, "solve two.fn --target t.toml");
        assert_has(&printed.err, &format!("t.toml:{line}: "));
        assert_has(&printed.err, reason);
    }
}

#[test]
fn line_ends_tabs_and_letter_case_change_nothing() {
    let sandbox = Sandbox::new();
    let text = std::fs::read_to_string(project("instances/functions/koes.fn")).unwrap();
    sandbox.write("a.fn", &text);
    let typed = text.to_uppercase().replace('\n', "\r\n").replace(' ', "\t");
    sandbox.write("B.FN", format!("\u{feff}{typed}"));
    let [a, b] = ["a.fn", "B.FN"].map(|file| sandbox.solve(&format!("{file} -m priority")));
    assert_eq!([&a["cost"], &a["size"]], [&b["cost"], &b["size"]]);
    assert_eq!(b["status"], "feasible");
}

fn with_mir() -> Sandbox {
    let sandbox = with_functions();
    sandbox.write("calls.mir", include_str!("../fixtures/calls.mir"));
    sandbox
}

#[test]
fn mir_gives_a_solution_or_allocated_mir() {
    let sandbox = with_mir();
    sandbox.run(0, "solve calls.mir -m priority --function keep -o keep.sol");
    assert_has(
        &sandbox.run(0, "check calls.mir keep.sol").out,
        "keep: legal",
    );
    sandbox.run(0, "solve calls.mir -m priority -o done.mir");
    let done = sandbox.read("done.mir");
    assert!(
        done.contains("CALL64pcrel32") && !done.contains("%0"),
        "{done}"
    );
    let partial = sandbox.run(1, "solve calls.mir -m priority --function keep -o part.mir");
    assert_has(&partial.err, "none has no allocation");
    assert_has(
        &sandbox.run(2, "solve two.fn -o two.mir").err,
        "only a .mir file",
    );
}

#[test]
fn a_function_that_is_refused_costs_only_its_own_row() {
    let sandbox = with_mir();
    sandbox.write(
        "calls.mir",
        sandbox.read("calls.mir").replace("gr64", "tile"),
    );
    sandbox.run(0, "run calls.mir -m priority --out out");
    let rows = [
        "calls.mir:keep priority unsupported",
        "calls.mir:none priority feasible 0",
    ];
    assert_eq!(sandbox.outcomes(), rows);
    assert_has(&sandbox.read("out/runs.csv"), "tile");
}

#[test]
fn llvm_is_a_method_for_mir_with_all_registers() {
    let sandbox = with_mir();
    sandbox.run(
        0,
        "run calls.mir two.fn --function keep -m llvm:regalloc=basic --out out",
    );
    // One callee-saved register, and the copies into it and out of it.
    let rows = sandbox.table("out/runs.csv");
    let row = rows.iter().find(|row| row["status"] == "feasible").unwrap();
    let [saves, copies] = ["saves", "copies"].map(|key| row[key].parse::<u64>().unwrap());
    assert!(copies > 0 && saves == 2 * copies, "{row:?}");
    assert_has(
        &sandbox.outcomes()[1],
        "two.fn:keep llvm:regalloc=basic unsupported",
    );
    sandbox.run(
        0,
        "check calls.mir out/solutions/llvm,regalloc=basic/calls.mir:keep.sol",
    );
    let few = sandbox.solve("calls.mir --function keep -m llvm --registers 3");
    assert_eq!(few["status"], "unsupported");
}
