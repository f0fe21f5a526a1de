//! C, C++, IR and kept functions as the inputs of `solve`, `run`, `check` and `export`.

use crate::sandbox::{Sandbox, assert_has, finish, project};

const SOURCE: &str = "int g(int); int f(int x) { return g(x) + FACTOR * g(x + 1) + x; }";

#[test]
fn a_function_costs_the_same_as_c_as_ir_and_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("f.c", SOURCE);
    let clang = "--target=aarch64-linux-gnu -O2 -DFACTOR=3";
    sandbox.shell(&format!(
        "clang-22 {clang} -emit-llvm -S f.c; clang-22 {clang} -emit-llvm -c f.c
        regopt cc --keep-mir . -- {clang} -c f.c"
    ));
    for method in ["optimal", "llvm", "llvm:regalloc=basic"] {
        let solve = |input: &str| {
            let answer = sandbox.solve(&format!("-m {method} {input}"));
            (answer["size"].as_u64(), answer["cost"].as_u64().unwrap())
        };
        let expected = solve("f.c --target aarch64 -- -DFACTOR=3");
        assert!(expected.1 > 0);
        assert_eq!(
            ["f.ll", "f.bc", "f.mir"].map(solve),
            [expected; 3],
            "{method}"
        );
    }
    assert_has(
        &sandbox.run(2, "solve f.ll --target i686").err,
        "not for target `i686`",
    );
}

#[test]
fn every_command_takes_clangs_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("src/f.cpp", format!("#include \"f.h\"\n{SOURCE}"));
    sandbox.write("src/f.h", "");
    sandbox.run(0, "solve src/f.cpp -o f.sol -- -DFACTOR=3");
    assert_has(
        &sandbox.run(0, "check src/f.cpp f.sol -- -DFACTOR=3").out,
        "_Z1fi: legal",
    );
    sandbox.run(0, "export src/f.cpp -o f.lp -- -DFACTOR=3");
    sandbox.run(0, "run src -m priority -o out -- -DFACTOR=3");
    assert_eq!(sandbox.outcomes().len(), 1);
    // Neither other flags nor another header may join those results.
    assert_has(
        &sandbox
            .run(2, "run src -m priority -o out -- -DFACTOR=x")
            .err,
        "different",
    );
    sandbox.write("src/f.h", "#undef FACTOR\n#define FACTOR x");
    assert_has(
        &sandbox
            .run(2, "run src -m priority -o out -- -DFACTOR=3")
            .err,
        "different",
    );
    sandbox.write("src/f.h", "");
    assert_has(&sandbox.run(2, "solve src/f.cpp").err, "f.cpp:2:");
    assert_has(
        &sandbox.run(2, "solve rivals -- -O3").err,
        "clang's flags are for",
    );
    assert_has(
        &sandbox.run(2, "solve src/f.cpp -o f.s").err,
        "`regopt cc` writes assembly",
    );
}

#[test]
fn kept_functions_need_no_llvm_until_their_mir_is_edited() {
    let sandbox = Sandbox::new();
    let kept = std::fs::read_to_string(project("instances/kernels/aarch64/sort.mir")).unwrap();
    let without_llvm = |status, text: &str| {
        sandbox.write("f.mir", text);
        let mut command = sandbox.command("solve f.mir -m llvm --function merge --json");
        command.env("PATH", "");
        finish(status, command)
    };
    let cost =
        |json: &str| serde_json::from_str::<serde_json::Value>(json).unwrap()["cost"].as_u64();
    let expected = cost(&without_llvm(0, &kept).out);
    assert!(expected > Some(0));
    let saved = format!("\u{feff}{}", kept.trim_end().replace('\n', " \r\n"));
    assert_eq!(cost(&without_llvm(0, &saved).out), expected);
    for edited in [
        kept.replace("lower_bound", "bound"),
        kept[..kept.len() - 99].into(),
    ] {
        assert_has(
            &without_llvm(2, &edited).err,
            "install clang-22 llvm-22-dev",
        );
        assert_eq!(
            sandbox.solve("f.mir -m priority --function merge")["status"],
            "feasible"
        );
    }
}

#[test]
fn the_probes_of_build_systems_are_not_kept() {
    let sandbox = Sandbox::new();
    for name in ["conftest.c", "CMakeFiles/CMakeScratch/Try/src.c", "own.c"] {
        sandbox.write(name, "int main(void) { return 0; }");
        sandbox.run(0, &format!("cc --keep-mir mir -- -c {name}"));
    }
    let kept = sandbox.shell("regopt cc --keep-mir mir -- -x c -c - < own.c; ls mir");
    assert_eq!(kept, "own.mir\n");
}

#[test]
fn a_fault_in_the_llvm_section_has_its_line() {
    let sandbox = Sandbox::new();
    let target = std::fs::read_to_string(project("models/targets/i686.toml")).unwrap();
    let solve = format!(
        "solve {} --target t.toml",
        project("instances/kernels/i686/sort.mir").display()
    );
    for (old, new, reason) in [
        ("invariant =", "invarient =", "did you mean `invariant`"),
        ("{ integer =", "{ whole =", "`whole` is no bank"),
        ("\"edx\"", "\"edy\"", "`edy` is no register that LLVM has"),
        ("\"edx\"", "\"cx\"", "`cx` overlaps another register"),
    ] {
        sandbox.write("t.toml", target.replace(old, new));
        let line = 1 + target.lines().position(|line| line.contains(old)).unwrap();
        let said = sandbox.run(2, &solve).err;
        assert!(
            said.contains(&format!("t.toml:{line}: ")) && said.contains(reason),
            "{said}"
        );
    }
}
