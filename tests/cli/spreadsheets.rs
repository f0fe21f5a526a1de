//! A runs.csv after the changes that spreadsheets make when they save it.

use crate::sandbox::{RIVALS, Sandbox, assert_has, capped, finish};

fn finished() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("01/=1+1", RIVALS);
    sandbox.write("01/008", "4 2  2 3 -1  0 2 123456789012  0 3 123456789013");
    sandbox.run(0, "run 01 -m optimal -o out");
    let runs = sandbox.read("out/runs.csv");
    (sandbox, runs)
}

#[test]
fn harmless_changes_give_the_same_records() {
    let (sandbox, runs) = finished();
    let quote = |line: &str| format!("\"{}\"\n", line.replace(',', "\",\""));
    for saved in [
        format!("\u{feff}{}", runs.replace('\n', "\r\n")),
        runs.replace('\n', "\r"),
        runs.lines().map(quote).collect(),
        runs.replace("'=", "=").replace(".0,", ","),
        runs.replace('\n', ",,\n") + ",,,\n",
        runs.trim_end().to_owned(),
        runs.replace(',', ";"),
        runs.replace(',', ";").replace(";0.", ";0,"),
        runs.replace(',', "\t"),
        runs.replace(',', " ,  ").replace('\n', " \n "),
        runs.lines()
            .map(quote)
            .collect::<String>()
            .replace(',', "; "),
    ] {
        sandbox.write("out/runs.csv", saved);
        // Resuming writes the table afresh from its records.
        sandbox.run(0, "run 01 -m optimal -o out");
        assert_eq!(sandbox.read("out/runs.csv"), runs);
    }
}

#[test]
fn added_columns_outlive_a_resumed_batch() {
    let (sandbox, runs) = finished();
    let resume = || sandbox.run(0, "run 01 -m optimal -o out").err;
    assert!(!resume().contains("kept"));
    let annotated = runs.replace('\n', ",note\n");
    sandbox.write("out/runs.csv", &annotated);
    let message = resume();
    let (_, copy) = message
        .lines()
        .next()
        .unwrap()
        .split_once("kept in ")
        .unwrap();
    assert_eq!(sandbox.read(copy), annotated);
    assert_eq!(sandbox.read("out/runs.csv"), runs);
}

#[test]
fn an_absurd_time_does_not_stall_the_figures() {
    let (sandbox, _) = finished();
    let row = "instance,method,status,cost,bound,seconds\n008,optimal,optimal,5,5,1e308\n";
    sandbox.write("out/runs.csv", row);
    finish(
        0,
        capped(sandbox.command("report out"), &[(libc::RLIMIT_CPU, 10)]),
    );
}

#[test]
fn changes_that_lose_something_are_named() {
    let (sandbox, runs) = finished();
    for (old, new, place) in [
        ("\n008,", "\n8,", "instance `8`"),
        (",01,", ",1,", "group `1`"),
        ("123456789012", "1.23457E+11", "column `cost`"),
        ("123456789012", "\"123,456,789,012\"", "column `cost`"),
        (",", "|", "separated by commas"),
    ] {
        sandbox.write("out/runs.csv", runs.replace(old, new));
        let message = sandbox.run(2, "report out").err;
        assert_has(&message, place);
        assert_has(&message, "spreadsheet");
    }
}
