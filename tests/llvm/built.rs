//! The columns `built_cost` and `bytes`.

use crate::sandbox::{Sandbox, assert_has, finish, project};
use serde_json::Value;
use std::collections::BTreeMap;

const METHODS: &str = "-m linear-scan -m llvm -m llvm:regalloc=basic -m llvm:regalloc=pbqp";

/// By function and method.
type Measures = BTreeMap<(String, String), [String; 2]>;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let source = std::fs::read(project("instances/kernels/c/bits.c")).unwrap();
    sandbox.write("bits.c", source);
    sandbox
}

fn measures(sandbox: &Sandbox, folder: &str) -> Measures {
    let rows = sandbox.table(&format!("{folder}/runs.csv")).into_iter();
    rows.map(|row| {
        let function = row["instance"].split_once(':').unwrap().1.to_owned();
        let cells = ["built_cost", "bytes"].map(|column| row[column].clone());
        ((function, row["method"].clone()), cells)
    })
    .collect()
}

fn objects(lines: &str) -> impl Iterator<Item = Value> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
}

fn cells(object: &Value) -> [String; 2] {
    ["built_cost", "bytes"].map(|key| object[key].as_u64().unwrap().to_string())
}

#[test]
fn bytes_are_those_of_the_objects_that_cc_writes() {
    let sandbox = sandbox();
    for target in ["i686", "riscv64"] {
        let printed = sandbox.run(
            0,
            &format!("run bits.c {METHODS} --target {target} -o {target}"),
        );
        assert_has(&printed.out, "bytes change %");
        let measured = measures(&sandbox, target);
        for method in METHODS.split("-m").skip(1).map(str::trim) {
            let symbols = sandbox.shell(&format!(
                "regopt cc -m {method} --target {target} -- -O2 -c bits.c; llvm-nm-22 -P -t d bits.o"
            ));
            let functions = symbols.lines().filter(|line| line.contains(" T "));
            assert!(functions.clone().count() > 1);
            for line in functions {
                let words: Vec<_> = line.split(' ').collect();
                assert_eq!(
                    measured[&(words[0].into(), method.into())][1],
                    words[3],
                    "{method}"
                );
            }
        }
    }
}

#[test]
fn solve_explain_and_a_kept_file_give_the_same_measure() {
    let sandbox = sandbox();
    for target in crate::TARGETS {
        let machine = format!("--target {target}");
        sandbox.run(
            0,
            &format!("run bits.c -m linear-scan -m llvm {machine} -o c-{target}"),
        );
        let measured = measures(&sandbox, &format!("c-{target}"));
        sandbox.run(
            0,
            &format!("cc --keep-mir {target} {machine} -- -O2 -c bits.c"),
        );
        sandbox.run(
            0,
            &format!("run {target} -m linear-scan -m llvm -o mir-{target}"),
        );
        // LLVM's allocator breaks some ties differently once the function has been printed,
        // and MIR does not record that arguments are pushed.
        for (key, kept) in measures(&sandbox, &format!("mir-{target}")) {
            assert!(
                key.1 == "llvm" || target == "i686" || kept == measured[&key],
                "{target} {key:?}"
            );
            assert!(kept.iter().all(|cell| !cell.is_empty()));
        }
    }
    let measured = measures(&sandbox, "c-i686");
    let solved = sandbox.run(0, "solve bits.c --json -m linear-scan --target i686");
    let explained = sandbox.run(0, "explain bits.c --json --time-limit 0.1 --target i686");
    assert_eq!(2 * solved.out.lines().count(), measured.len());
    for (row, explanation) in objects(&solved.out).zip(objects(&explained.out)) {
        let key = |method: &str| {
            (
                explanation["function"].as_str().unwrap().into(),
                method.into(),
            )
        };
        assert_eq!(cells(&row), measured[&key("linear-scan")]);
        assert_eq!(cells(&explanation["llvm_code"]), measured[&key("llvm")]);
    }
}

#[test]
fn shards_and_a_resumed_batch_measure_what_a_whole_one_does() {
    let sandbox = sandbox();
    sandbox.run(0, "cc --keep-mir mir --target aarch64 -- -Oz -c bits.c");
    let run = "run mir -m linear-scan -m llvm";
    sandbox.shell(&format!(
        "regopt {run} -o whole; regopt {run} --shard 1/2 -o one; regopt {run} --shard 2/2 -o two
        regopt merge one two -o merged"
    ));
    let whole = measures(&sandbox, "whole");
    assert!(whole.values().flatten().all(|cell| !cell.is_empty()));
    assert_eq!(measures(&sandbox, "merged"), whole);

    let mut without_llvm = sandbox.command(&format!("{run} -o resumed"));
    without_llvm.env("PATH", "");
    assert_eq!(finish(0, without_llvm).err, "");
    let unbuilt = measures(&sandbox, "resumed");
    assert!(unbuilt.values().flatten().all(String::is_empty));
    sandbox.run(0, &format!("{run} -o resumed"));
    assert_eq!(measures(&sandbox, "resumed"), whole);
}
