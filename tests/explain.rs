//! `regopt explain`. These need LLVM, which `make test` installs.

#[path = "cli/sandbox.rs"]
#[expect(dead_code, reason = "the command line's tests use the rest")]
mod sandbox;

use itertools::Itertools;
use sandbox::{Sandbox, assert_has};
use serde_json::Value;

/// One function for each way to a verdict on x86-64.
const SOURCE: &str = r#"int g(int);
void h(int, int);
int quotient(int a, int b, int c) { return a / b + c; }
int twice(int x, int y) {
  int first = g(x);
  return first + g(y) + x;
}
void same(int x) { h(x, x); }
int rare(int *p) {
  if (__builtin_expect(*p == 0, 1)) return 0;
  return *p = g(1) + g(2) + g(3);
}
int jump(int x) { asm goto("" : "=r"(x) : : : out); return x; out: return 0; }
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("f.c", SOURCE);
    sandbox
}

fn explain(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    let printed = sandbox.run(0, &format!("explain --json {arguments}"));
    let parse = |line| serde_json::from_str(line).unwrap();
    printed.out.lines().map(parse).collect()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn mnemonics(code: &Value) -> Vec<&str> {
    let blocks = code["blocks"].as_array().unwrap().iter();
    let lines = blocks.flat_map(|block| block["instructions"].as_array().unwrap());
    let words = lines.map(|line| line.as_str().unwrap().split(' ').next().unwrap());
    words.collect()
}

#[test]
fn each_verdict_follows_from_its_figures() {
    let all = explain(&sandbox(), "f.c --target x86-64");
    let verdicts = all.iter().map(|each| each["verdict"].as_str().unwrap());
    let expected = "optimal improvable optimal unknown unknown";
    assert_eq!(verdicts.collect_vec().join(" "), expected);
    let [quotient, twice, same, rare, jump] = &all[..] else {
        unreachable!()
    };
    // The dividend must go into eax, and `c` out of edx.
    let figures = ["llvm_cost", "cost", "bound"].map(|key| number(&quotient[key]));
    assert_eq!(figures, [200; 3]);
    // Six instructions, of which none has an operand in memory.
    assert_eq!(quotient["llvm_code"]["built_cost"], 600);

    let built = |function: &Value, side: &str| number(&function[side]["built_cost"]);
    assert!(number(&twice["cost"]) < number(&twice["llvm_cost"]));
    assert!(built(twice, "code") < built(twice, "llvm_code"));

    // `x` stays in edi as the first argument, and is copied once for the second.
    assert_eq!(
        ["llvm_cost", "bound"].map(|key| number(&same[key])),
        [100; 2]
    );

    // The saves stand in the cold block, so that beside the 0 all overhead is less than one run of the entry.
    assert!(number(&rare["cost"]) < number(&rare["llvm_cost"]));
    assert!(number(&rare["llvm_cost"]) < 200);
    assert_has(rare["reason"].as_str().unwrap(), "is no cheaper");

    assert!(jump["cost"].is_null() && jump["code"].is_null());
    assert_has(jump["reason"].as_str().unwrap(), "asm goto");
}

#[test]
fn llvms_side_is_what_clang_builds() {
    let sandbox = sandbox();
    let sort = sandbox::project("instances/kernels/c/sort.c");
    sandbox.write("sort.c", std::fs::read(sort).unwrap());
    for target in ["x86_64", "i686", "aarch64", "riscv64", "thumbv7a"] {
        let flags = match target {
            "thumbv7a" => "--target=thumbv7a-linux-gnueabihf -mthumb".into(),
            _ => format!("--target={target}-linux-gnu"),
        };
        let all = explain(&sandbox, &format!("sort.c --time-limit 0.2 -- {flags}"));
        let assembly = sandbox.shell(&format!("clang-22 -O2 {flags} -S -o - sort.c"));
        let lines = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
        let words = lines.filter_map(|line| line.split_whitespace().next());
        let expected = words.filter(|word| word.starts_with(char::is_alphabetic));
        let shown = all.iter().flat_map(|each| mnemonics(&each["llvm_code"]));
        assert_eq!(shown.collect_vec(), expected.collect_vec(), "{target}");
        let symbols = sandbox.shell(&format!(
            "clang-22 -O2 {flags} -c sort.c; llvm-nm-22 -S --radix=d sort.o"
        ));
        for each in &all {
            let ending = format!(" {}", each["function"].as_str().unwrap());
            let line = symbols.lines().find(|line| line.ends_with(&ending));
            let size = line.unwrap().split(' ').nth(1).unwrap().parse().ok();
            assert_eq!(each["llvm_code"]["bytes"].as_u64(), size, "{target}");
        }
    }
}

#[test]
fn the_terminal_shows_the_peak_and_the_differences() {
    let arguments = "explain f.c --function twice --target x86-64";
    let text = sandbox().run(0, arguments).out;
    assert!(text.starts_with("twice: improvable: "), "{text}");
    assert_has(
        &text,
        "2 live across a call that keeps 6 integer registers, at f.c:5",
    );
    assert_eq!(text.matches("%bb.0: [100]").count(), 2);
    assert!(text.lines().any(|line| line.ends_with('<')), "{text}");
}

#[test]
fn it_takes_ir_and_plain_names_for_cpp() {
    let sandbox = sandbox();
    sandbox.shell("clang-22 -O2 -S -emit-llvm f.c");
    let figures = |file: &str| {
        let only = explain(&sandbox, &format!("{file} --function twice")).remove(0);
        (number(&only["bound"]), only["llvm_code"].clone())
    };
    assert_eq!(figures("f.ll"), figures("f.c"));
    let source = "namespace n { int f(int x) { return K * x; } } int ff() { return 0; }";
    sandbox.write("n.cpp", source);
    let found = explain(&sandbox, "n.cpp --function n::f -- -DK=3");
    let names = found.iter().map(|each| &each["function"]).collect_vec();
    assert_eq!(names, ["_ZN1n1fEi"]);
}

#[test]
fn bad_input_gets_its_reason() {
    let sandbox = sandbox();
    sandbox.write("empty.c", "static int f(void) { return 0; }");
    sandbox.write("broken.c", "int f( {");
    for (arguments, reason) in [
        ("f.c --function twise", "twice"),
        ("rivals", "a C, C++ or IR file"),
        ("empty.c", "no function"),
        ("broken.c", "broken.c:1"),
        ("missing.c", "missing.c"),
    ] {
        assert_has(&sandbox.run(2, &format!("explain {arguments}")).err, reason);
    }
}

#[test]
fn cc_applies_an_optimum_only_where_it_builds_better() {
    let sandbox = sandbox();
    let compile = |options: &str| {
        let arguments = format!("cc -v --target x86-64 {options} -- -O2 -S f.c -o -");
        sandbox.run(0, &arguments)
    };
    let code = |assembly: &str, name: &str| {
        let (_, rest) = assembly.split_once(&format!("\n{name}:")).unwrap();
        rest.split_once(".Lfunc_end").unwrap().0.to_owned()
    };
    let (theirs, best) = (compile("-m llvm").out, compile("-m optimal"));
    assert_has(&best.err, "allocated 1 of 5 functions; in 3, LLVM's");
    assert_ne!(code(&best.out, "twice"), code(&theirs, "twice"));
    for name in ["quotient", "same", "rare"] {
        assert_eq!(code(&best.out, name), code(&theirs, name));
    }
    let all = compile("-m optimal --registers 16");
    assert_has(&all.err, "allocated 4 of 5 functions\n");
    assert_eq!(code(&best.out, "twice"), code(&all.out, "twice"));
}

#[test]
fn a_cheaper_allocation_adds_no_jump_to_a_loop() {
    let sandbox = sandbox();
    let source = "int sum(int *u, int *v, int n) { int s = 0; \
        for (int k = 0; k < n; k++) { int d = u[k] ^ v[k]; s += d; if (!d) break; } return s; }";
    sandbox.write("loop.c", source);
    let only = explain(&sandbox, "loop.c --target x86-64").remove(0);
    assert_eq!(only["cost"], only["bound"]);
    assert!(number(&only["code"]["built_cost"]) <= number(&only["llvm_code"]["built_cost"]));
}
