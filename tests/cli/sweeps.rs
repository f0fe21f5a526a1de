//! Lists of registers, targets and prices in one results folder, and labels for methods.

use crate::sandbox::{Row, Sandbox, assert_has};
use itertools::Itertools;

const LOOPS: &str = "instances/functions/loops.fn";

fn unpacked() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(0, "unpack");
    sandbox
}

fn total(rows: &[Row], cells: &[(&str, &str)]) -> u64 {
    let chosen = rows
        .iter()
        .filter(|row| cells.iter().all(|&(key, cell)| row[key] == cell));
    chosen
        .map(|row| row["cost"].parse::<u64>().unwrap())
        .sum1()
        .unwrap()
}

#[test]
fn each_register_count_gives_the_rows_of_its_own_batch() {
    let sandbox = unpacked();
    let batch = format!("run {LOOPS} -m optimal -m priority");
    sandbox.run(0, &format!("{batch} --registers 8,3,4 -o out"));
    let (rows, table) = (
        sandbox.table("out/runs.csv"),
        sandbox.table("out/sweep.csv"),
    );
    for count in ["3", "4", "8"] {
        sandbox.run(0, &format!("{batch} --registers {count} -o alone-{count}"));
        let alone = total(
            &sandbox.table(&format!("alone-{count}/runs.csv")),
            &[("method", "optimal")],
        );
        assert_eq!(
            total(&rows, &[("method", "optimal"), ("registers", count)]),
            alone
        );
        let line = table.iter().find(|row| row["registers"] == count).unwrap();
        assert_eq!(line["total cost"], alone.to_string());
    }
    assert!(total(&rows, &[("registers", "3")]) > total(&rows, &[("registers", "8")]));
    sandbox.run(0, "report out");
    assert_has(
        &sandbox.read("out/figures/sweep-registers.svg"),
        "Cost against registers",
    );
    assert_has(
        &sandbox.run(0, "compare optimal priority --in out").out,
        "(registers=3)",
    );
}

#[test]
fn a_sweep_resumes_merges_and_admits_no_other() {
    let sandbox = unpacked();
    let batch = format!("run {LOOPS} -m priority --registers 3,4");
    sandbox.run(0, &format!("{batch} -o whole"));
    sandbox.run(0, &format!("{batch} --shard 1/2 -o out"));
    sandbox.run(0, &format!("{batch} --shard 2/2 -o second"));
    sandbox.run(0, "merge out second -o merged");
    assert_has(&sandbox.run(0, &format!("{batch} -o out")).err, "resuming");
    assert_eq!(sandbox.contents("out"), sandbox.contents("whole"));
    assert_eq!(sandbox.contents("merged"), sandbox.contents("whole"));
    assert_has(
        &sandbox.run(2, &format!("{batch},5 -o out")).err,
        "it sweeps other values",
    );
    let runs = sandbox.read("out/runs.csv");
    sandbox.write("out/runs.csv", runs.replace(",plain,4,", ",plain,5,"));
    assert_has(
        &sandbox.run(2, "report out").err,
        "(registers=5)` is not in the manifest",
    );
}

#[test]
fn an_experiment_file_sweeps_targets_and_prices() {
    let sandbox = unpacked();
    let function = |name| {
        format!("function {name}(x, y, z)\n  call g()\n  a = add x, y\n  b = add a, z\n  ret b\n")
    };
    sandbox.write("some.fn", ["a", "b", "c", "d", "e"].map(function).concat());
    let lists = "target = ['plain', 'm68k']\nregisters = 2\n[prices]\nload = [4, 40]\nstore = 7";
    sandbox.write(
        "e.toml",
        format!("instances = ['some.fn']\nmethods = ['linear-scan']\nsample = 2\n{lists}"),
    );
    sandbox.run(0, "run e.toml -o out");
    let rows = sandbox.table("out/runs.csv");
    assert_eq!(
        (
            rows.len(),
            rows.iter().map(|row| &row["instance"]).unique().count()
        ),
        (8, 2)
    );
    for row in &rows {
        let (target, prices) = (&row["target"], &row["prices"]);
        let load = prices.strip_suffix(" store=7").unwrap();
        let solution = format!(
            "out/solutions/linear-scan/target={target},{load}/{}.sol",
            row["instance"]
        );
        let checked = sandbox.run(0, &format!("check some.fn {solution}")).out;
        assert_has(&checked, &format!("cost {} ", row["cost"]));
    }
    let under = |prices| total(&rows, &[("prices", prices)]);
    assert!(under("load=40 store=7") > under("load=4 store=7"));
    sandbox.run(0, "report out");
    assert_has(
        &sandbox.read("out/figures/sweep-target.svg"),
        "linear-scan load=40",
    );
    assert_has(
        &sandbox.read("out/figures/sweep-load.svg"),
        "linear-scan target=m68k",
    );

    sandbox.run(0, "run e.toml --target m68k -o one");
    assert_eq!(sandbox.table("one/runs.csv").len(), 4);
    // The functions name registers that m68k lacks.
    sandbox.run(0, "generate --instructions 40 --functions 6 -o plain.fn");
    assert_has(
        &sandbox.run(1, "run e.toml plain.fn -o unread").err,
        "plain.fn (target=m68k",
    );
    // A price that is not swept is part of the experiment too.
    sandbox.write(
        "e.toml",
        sandbox.read("e.toml").replace("store = 7", "store = 8"),
    );
    assert_has(
        &sandbox.run(2, "run e.toml -o out").err,
        "a different experiment",
    );
}

#[test]
fn lists_that_cannot_be_swept_are_refused() {
    let sandbox = unpacked();
    for (lists, reason) in [
        ("registers = [4, 4]", "`registers=4` twice"),
        ("registers = [4, 0]", "at least one register"),
        ("registers = ['4']", "e.toml:2: expected one value"),
        (
            "target = ['plain', 'models/targets/plain.toml']",
            "`target=plain` twice",
        ),
        ("prices.load = [2, 4]", "name it with `target`"),
        ("target = 'plain'\nprices.lode = 2", "did you mean `load`?"),
        ("target = 'plain'\nprices.copy = [1, 99]", "copy <= swap"),
    ] {
        sandbox.write("e.toml", format!("instances = ['{LOOPS}']\n{lists}"));
        assert_has(&sandbox.run(2, "run e.toml -o out").err, reason);
    }
}

#[test]
fn a_label_stands_in_reports_and_can_be_changed_afterwards() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "run rivals -m optimal:label=Ours -m greedy -o out");
    assert_eq!(
        sandbox.outcomes(),
        ["rivals greedy feasible 5", "rivals optimal optimal 5"]
    );
    assert_eq!(sandbox.table("out/summary.csv")[0]["method"], "Ours");
    let again = sandbox.run(0, "run rivals -m optimal:label=A&B -m greedy -o out");
    assert_has(&again.err, "2 runs are done");
    sandbox.run(0, "report out --pair optimal greedy");
    assert_has(&sandbox.read("out/summary.tex"), "A\\&B & 1");
    assert_has(&sandbox.read("out/figures/profile-cost.svg"), "A&amp;B");
    sandbox.run(0, "compare A&B greedy --in out");
    let twice = sandbox.run(2, "run rivals -m optimal:label=greedy -m greedy -o out");
    assert_has(&twice.err, "two methods would be called `greedy`");
}
