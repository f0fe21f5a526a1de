//! `--objective`, in each command that takes it.

use crate::sandbox::{Sandbox, assert_has, project};
use serde_json::Value;
use std::collections::BTreeMap;

const SOURCE: &str = "long g(long);
    long hot(long *p, long n) { long s = 0; while (n--) s += g(p[n]) * s; return s; }
    __attribute__((minsize)) long small(long *p, long n) { long s = 1; while (n--) s ^= g(p[n] + s); return s; }";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("f.c", SOURCE);
    sandbox
}

#[test]
fn each_function_has_its_own_objective_unless_one_is_given() {
    let sandbox = sandbox();
    let objectives = |arguments: &str| -> Vec<Value> {
        let lines = sandbox.run(0, arguments).out;
        let rows = lines
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        rows.map(|row| row["objective"].clone()).collect()
    };
    for command in [
        "solve f.c --json -m priority",
        "explain f.c --json --time-limit 1",
    ] {
        assert_eq!(objectives(command), ["speed", "size"]);
        assert_eq!(objectives(&format!("{command} -- -Oz")), ["size", "size"]);
        assert_eq!(
            objectives(&format!("{command} --objective Speed")),
            ["speed", "speed"]
        );
    }
    assert_has(
        &sandbox.run(0, "explain f.c --function small").out,
        "in bytes",
    );
    sandbox.run(0, "export f.c --function hot --objective size -o f.json");
    assert_has(&sandbox.read("f.json"), r#""objective":"size""#);
    assert_has(&sandbox.run(2, "solve f.c --objective sise").err, "size");
    assert_has(
        &sandbox.run(2, "solve rivals --objective size").err,
        "files of functions",
    );
}

#[test]
fn a_sweep_stores_solutions_that_are_checked_under_their_objective() {
    let sandbox = sandbox();
    sandbox.write(
        "e.toml",
        "instances = ['f.c']\nmethods = ['priority']\nobjective = ['speed', 'size']",
    );
    sandbox.run(0, "run e.toml -o out");
    sandbox.run(0, "run f.c -m priority --objective speed,size -o out");
    let rows = sandbox.table("out/runs.csv");
    let hot = rows.iter().filter(|row| row["instance"] == "f.c:hot");
    let costs: BTreeMap<_, _> = hot.map(|row| (&*row["objective"], &row["cost"])).collect();
    assert_ne!(costs["speed"], costs["size"]);
    for (objective, cost) in &costs {
        let check = format!("check f.c out/solutions/priority/objective={objective}/f.c:hot.sol");
        assert_has(&sandbox.run(0, &check).out, &format!("cost {cost} "));
        if *objective == "size" {
            let repriced = sandbox.run(0, &format!("{check} --objective speed")).out;
            assert!(!repriced.contains(&format!("cost {cost} ")), "{repriced}");
        }
    }
    sandbox.run(0, "run f.c -m priority --objective size -o one");
    assert_has(
        &sandbox.run(2, "run f.c -m priority -o one").err,
        "different experiment",
    );
}

#[test]
fn for_size_cc_keeps_the_smaller_code_of_each_function() {
    let sandbox = Sandbox::new();
    let source = project("instances/kernels/c/bits.c");
    for target in ["x86-64", "riscv64"] {
        let sizes = |options: &str, output: &str| -> Vec<u64> {
            let flags = format!("--target {target} --objective size {options} -- -O2 {output}");
            let symbols = sandbox.shell(&format!(
                "rm -f bits.*; regopt cc {flags} {}
                test -e bits.o || regopt cc -m llvm --target {target} -- -c bits.s
                llvm-nm-22 -P -t d bits.o",
                source.display()
            ));
            let functions = symbols.lines().filter(|line| line.contains(" T "));
            functions
                .map(|line| line.rsplit(' ').next().unwrap().parse().unwrap())
                .collect()
        };
        let theirs = sizes("-m llvm", "-c");
        for output in ["-c -g", "-S"] {
            let better = sizes("-m optimal --time-limit 0.5", output);
            assert!(
                better.iter().zip(&theirs).all(|pair| pair.0 <= pair.1),
                "{better:?} {theirs:?}"
            );
            assert_ne!(better, theirs, "{target}");
        }
    }
}
