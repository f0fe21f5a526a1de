use crate::TARGETS;
use crate::sandbox::{Sandbox, assert_has, project};
use std::path::Path;
use std::process::Command;

const REGOPT: &str = env!("CARGO_BIN_EXE_regopt");
const HELLO: &str = "int puts(const char *); int main(void) { return puts(\"hello\") < 0; }";

#[track_caller]
fn output(command: &mut Command) -> String {
    let done = command.output().unwrap();
    let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(done.status.success(), "{command:?}\n{out}{err}");
    out
}

/// Runs one of the scripts, on the programs that this test was built with.
fn script(name: &str, arguments: &str) -> String {
    let mut command = Command::new(project("scripts").join(name));
    command.env(
        "CARGO_TARGET_DIR",
        Path::new(REGOPT).ancestors().nth(2).unwrap(),
    );
    output(command.args(arguments.split(' ')))
}

#[test]
fn the_corners_of_c_run_as_with_clang() {
    for target in TARGETS {
        let printed = script(
            "programs.py",
            &format!(
                "--programs corners --targets {target} --methods chaitin-briggs priority linear-scan random --registers all 4"
            ),
        );
        assert_eq!(printed.matches(": same").count(), 8, "{printed}");
    }
}

#[test]
fn the_exact_methods_build_what_clang_builds() {
    let methods = "--methods optimal goodwin-wilken appel-george --time-limit 0.3";
    let printed = script(
        "programs.py",
        &format!("--programs corners --registers all {methods}"),
    );
    assert_eq!(printed.matches(": same").count(), 9, "{printed}");
}

#[test]
fn csmith_programs_run_as_with_clang() {
    let printed = script(
        "csmith.py",
        "--count 12 --registers 5 --methods random chaitin-briggs priority linear-scan",
    );
    assert_has(&printed, "12 of 12");
}

#[test]
fn it_serves_as_the_compiler_of_a_makefile() {
    let sandbox = Sandbox::new();
    sandbox.write("hello.c", HELLO);
    sandbox.write("other/hello.c", "int twice(int x) { return 2 * x; }");
    sandbox.write("Makefile", "CFLAGS = -MD\nhello: hello.o other/hello.o\n");
    let compiler = format!("CC={REGOPT} cc --method linear-scan --keep-mir mir --");
    output(
        Command::new("make")
            .arg(&compiler)
            .current_dir(sandbox.path("")),
    );
    assert_eq!(output(&mut Command::new(sandbox.path("hello"))), "hello\n");
    assert_has(&sandbox.read("hello.d"), "hello.o: hello.c");
    // A source that has changed replaces its own MIR, and not that of its namesake.
    sandbox.write("other/hello.c", "int thrice(int x) { return 3 * x; }");
    sandbox.write("hello.c", format!("{HELLO}\nint one(void) {{ return 1; }}"));
    output(
        Command::new("make")
            .args(["-B", &compiler])
            .current_dir(sandbox.path("")),
    );
    sandbox.run(0, "run mir -m linear-scan -o out");
    let rows = sandbox.read("out/runs.csv");
    let count = |name| rows.matches(&format!(".mir:{name},")).count();
    assert_eq!(["main", "one", "twice", "thrice"].map(count), [1, 1, 0, 1]);
    assert_has(&sandbox.run(0, "cc -- -E hello.c").out, "int main");
    assert_has(
        &sandbox.run(0, "cc -m llvm -- -S hello.c -o -").out,
        "main:",
    );
}

#[test]
fn debug_information_and_every_level_of_optimization_compile() {
    let sandbox = Sandbox::new();
    let source = project("tests/llvm/corners.c");
    let run = |flags: &str| {
        output(sandbox.command(&format!("cc -- -w {flags}")).arg(&source));
        output(&mut Command::new(sandbox.path("a.out")))
    };
    assert_eq!(run("-O0"), run("-O3 -g -fno-omit-frame-pointer"));
    assert_has(
        &output(Command::new("readelf").arg("-S").arg(sandbox.path("a.out"))),
        ".debug_line",
    );
}

/// Builds and runs a program for x86, which must return 0.
fn assert_succeeds(target: &str, flags: &str, source: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", source);
    sandbox.run(
        0,
        &format!("cc --target {target} -- -O2 -static {flags} main.c"),
    );
    let emulator = if target == "i686" {
        "qemu-i386"
    } else {
        "qemu-x86_64"
    };
    output(Command::new(emulator).arg(sandbox.path("a.out")));
}

#[test]
fn reading_the_flags_spares_the_red_zone() {
    let source = "__attribute__((noinline)) long f(long x) {
            volatile long a[4] = {x, x + 1, x + 2, x + 3};
            long always_set = __builtin_ia32_readeflags_u64() & 2;
            return always_set + a[0] + a[1] + a[2] + a[3];
        }
        int main(void) { return f(1000) != 4008; }";
    assert_succeeds("x86-64", "", source);
}

#[test]
fn a_stack_with_less_alignment_keeps_its_frame_pointer() {
    let source = r#"__attribute__((noinline)) void g(void *p) { asm("" :: "r"(p) : "memory"); }
        __attribute__((noinline)) int f(int a, int b, int c, int d, int e, int h) {
            _Alignas(16) int v[4] = {a, b, c, d};
            a *= b, b *= c, c *= d, d *= e, e *= h, h *= a;
            g(v);
            return a ^ b * 3 ^ c * 5 ^ d * 7 ^ e * 9 ^ h * 11 ^ v[1];
        }
        int main(void) { return f(1, 2, 3, 4, 5, 6) != 296; }"#;
    assert_succeeds("x86-64", "-mstack-alignment=8", source);
    assert_succeeds("i686", "-mstack-alignment=4", source);
}

#[test]
fn what_cannot_be_handled_is_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("hello.c", HELLO);
    sandbox.write(
        "throws.cc",
        "void g(); int f() { try { g(); } catch (...) { return 1; } return 0; }",
    );
    sandbox.write(
        "wide.c",
        "typedef int v __attribute__((vector_size(32))); void f(v *p) { *p += p[1]; }",
    );
    sandbox.write(
        "windows.c",
        "__attribute__((ms_abi)) int g(int); int f(int x) { return g(x) + x; }",
    );
    sandbox.write(
        "handler.c",
        "__attribute__((interrupt)) void f(int *frame) {}",
    );
    for (arguments, reason) in [
        ("-- throws.cc", "_Z1fv: regopt cannot handle C++ exceptions"),
        (
            "--target x86-64 -- -mavx2 wide.c",
            "the register class vr256",
        ),
        (
            "--target x86-64 -- windows.c",
            "the calling convention csr_win64",
        ),
        ("-- -flto hello.c", "-flto"),
        ("--target x86-64 -- -mretpoline hello.c", "-mretpoline"),
        ("--target x86-64 -- -fsplit-stack hello.c", "-fsplit-stack"),
        ("--target i686 -- handler.c", "interrupt handlers"),
        (
            "--target riscv64 -- -march=rv64e -mabi=lp64e hello.c",
            "RV64E",
        ),
        (
            "-- --target=aarch64-linux-gnu hello.c",
            "no bundled target is for aarch64",
        ),
        ("--target plain -- hello.c", "no [llvm] section"),
    ] {
        assert_has(
            &sandbox
                .run(2, &format!("cc {arguments} -O2 -c -o out.o"))
                .err,
            reason,
        );
        assert!(!sandbox.path("out.o").exists());
    }
    assert_has(&sandbox.run(1, "cc -- absent.c").err, "no such file");
}

#[test]
fn missing_llvm_says_what_to_install() {
    let done = Sandbox::new()
        .command("cc -- hello.c")
        .env("PATH", "")
        .output()
        .unwrap();
    assert_eq!(done.status.code(), Some(2));
    assert_has(
        &String::from_utf8_lossy(&done.stderr),
        "install clang-19 llvm-19",
    );
}

/// What a C program prints when `regopt cc` builds it for a target.
fn printed_by(source: &str, target: &str, flags: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("p.c", source);
    sandbox.run(
        0,
        &format!("cc --target {target} -- -O2 -static {flags} p.c -o p"),
    );
    sandbox.shell(if target == "riscv64" {
        "qemu-riscv64 ./p"
    } else {
        "./p"
    })
}

#[test]
fn locals_beyond_the_reach_of_an_offset_keep_their_places() {
    let source = r#"int printf(const char *, ...);
        __attribute__((noinline)) void print(long *x, long *y, char *z) { printf("%ld %ld%s", *x, *y, z); }
        __attribute__((noinline)) void frame(long n) {
            long first; _Alignas(16) long second; char padding[5000];
            padding[0] = 0; first = n; second = 2 * n; print(&first, &second, padding);
        }
        int main(int count, char **) { frame(count + 6); }"#;
    assert_eq!(printed_by(source, "riscv64", "-std=c2x"), "7 14");
}

#[test]
fn a_stack_probe_destroys_no_live_register() {
    let source = r#"int printf(const char *, ...);
        __attribute__((noinline)) void print(char *room, long n) { *room = 1; printf("%ld", n); }
        __attribute__((noinline)) long probed(long *in) {
            long w = in[0] * 3, x = in[1] * 5, y = in[2] * 11, z = in[3] * 13;
            if (w + x + y + z != 32) return 0;
            char room[90000]; print(room, (w ^ x) * (y ^ z)); return 0;
        }
        int main(void) { static long in[] = {1, 1, 1, 1}; long *volatile p = in; return probed(p); }"#;
    assert_eq!(
        printed_by(source, "x86-64", "-fstack-clash-protection"),
        "36"
    );
}

#[test]
fn mir_from_before_or_after_allocation_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("p.c", "int f(int x, int y) { return (x - y) * (x ^ y); }");
    sandbox.shell("clang-19 -O2 -S -emit-llvm p.c");
    for (pass, reason) in [
        ("finalize-isel", "SSA form"),
        ("virtregrewriter", "allocated already"),
        ("prologepilog", "allocated already"),
    ] {
        sandbox.shell(&format!("llc-19 -O2 -stop-after={pass} p.ll -o p.mir"));
        let answer = sandbox.solve("p.mir");
        assert_eq!(answer["status"], "unsupported", "{pass}");
        assert_has(answer["message"].as_str().unwrap(), reason);
    }
}
