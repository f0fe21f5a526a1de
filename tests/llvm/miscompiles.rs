//! Programs that `regopt cc` builds must run as clang's builds do.

use crate::sandbox::{Sandbox, assert_has, project};
use crate::{REGOPT, TARGETS, output, random_cc};
use std::path::Path;
use std::process::Command;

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
fn the_corners_of_c_and_exceptions_run_as_with_clang() {
    let setups = [
        ("corners throws", "chaitin-briggs random", "all 4", 8),
        ("corners", "priority linear-scan regalloc2", "all", 3),
    ];
    for target in TARGETS.into_iter().chain(["thumb2"]) {
        for (programs, methods, registers, count) in setups {
            let printed = script(
                "programs.py",
                &format!(
                    "--programs {programs} --targets {target} --methods {methods} --registers {registers}"
                ),
            );
            assert_eq!(printed.matches(": same").count(), count, "{printed}");
            // Only the vectorizer's tuples are left to LLVM.
            let left = printed.matches(" left: ").count();
            assert_eq!(
                left,
                printed.matches("1 left: values that span").count(),
                "{printed}"
            );
        }
    }
}

#[test]
fn the_exact_methods_build_what_clang_builds() {
    let methods = "--methods optimal goodwin-wilken appel-george --time-limit 0.2";
    let printed = script(
        "programs.py",
        &format!("--programs corners throws --targets i686 aarch64 --registers all {methods}"),
    );
    assert_eq!(printed.matches(": same").count(), 12, "{printed}");
}

#[test]
fn csmith_programs_run_as_with_clang_also_on_bare_metal() {
    let targets = TARGETS.join(" ") + " riscv32 thumb2";
    let printed = script(
        "csmith.py",
        &format!("--count 12 --registers 5 --methods random chaitin-briggs --targets {targets}"),
    );
    assert_has(&printed, "12 of 12");
}

/// Later passes of LLVM's own can fail its verifier, so this stops after allocation.
#[test]
fn llvms_verifier_accepts_random_allocations() {
    let sandbox = Sandbox::new();
    for target in TARGETS.into_iter().chain(["thumb2"]) {
        for (source, flags) in [
            ("corners.c", "-O2 -g"),
            ("throws.cpp", "-Os -g"),
            ("throws.cpp", "-O0"),
        ] {
            sandbox.shell(&format!(
                "{} --target {target} -- -w {flags} -S {} -o out.mir -mllvm -verify-machineinstrs -mllvm -stop-after=removeredundantdebugvalues",
                random_cc().display(),
                project("tests/llvm").join(source).display()
            ));
            assert_has(&sandbox.read("out.mir"), "spill-slot");
        }
    }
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

/// What a C program prints when `regopt cc` builds it for a target.
fn printed_by(source: &str, target: &str, flags: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("p.c", source);
    sandbox.run(
        0,
        &format!("cc --strict --target {target} -- -O2 -static {flags} p.c -o p"),
    );
    sandbox.shell(&match target {
        "x86-64" => "./p".into(),
        _ => format!("qemu-{target} ./p"),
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
fn other_conventions_widths_and_jumps_are_allocated() {
    let common = r#"int printf(const char *, ...);
        #define APART __attribute__((noinline))
        volatile int two = 2;
        APART int opaque(int x) { asm volatile("" : "+r"(x) :: "memory"); return x; }
        int f(int); int main(void) { printf("%d", f(two)); }"#;
    let most = "APART __attribute__((preserve_most)) int g(int x) { return opaque(x) * two; }
        int f(int x) { int y = x * 7; return g(x) + y + g(y); }";
    let half = "int f(int x) { _Float16 h = x; h *= h; return h + opaque(x) * h; }";
    // A call keeps the low half of some vector registers, and `g` destroys the rest.
    let halves = r#"typedef int lanes __attribute__((vector_size(16)));
        APART void g(void) { asm volatile("movi v8.16b, 0\nmovi v9.16b, 0" ::: "v8", "v9"); }
        int f(int x) { lanes v = {x, x, x, 5 * x}; asm("" : "+w"(v)); g(); asm volatile("" : "+w"(v)); return v[3]; }"#;
    let windows =
        "APART __attribute__((ms_abi)) double g(double x, int y) { return x * opaque(y); }
        int f(int x) { double d = x * 1.5; return g(d, x) + d; }";
    let jump = r#"int f(int x) { int y = x * 9; asm goto("cmp $2, %0; je %l1" :: "r"(x) : "cc" : out);
        y = opaque(y); return y + 1; out: return y + opaque(x); }"#;
    // The prologue computes the arguments' address in a register that the epilogue destroys.
    let base = r#"int f(int x) { _Alignas(64) int fixed[16]; int varying[x]; long out;
        asm volatile("" :: "r"(fixed), "r"(varying) : "memory");
        asm volatile("mov %1, %0" : "=r"(out) : "b"(40L)); return out + opaque(x); }"#;
    for (target, flags, function, expected) in [
        ("x86-64", "", most, "46"),
        ("aarch64", "", most, "46"),
        ("x86-64", "", half, "12"),
        ("aarch64", "", half, "12"),
        ("aarch64", "", halves, "10"),
        ("x86-64", "", windows, "9"),
        ("x86-64", "-mretpoline", jump, "20"),
        ("x86-64", "", base, "42"),
    ] {
        let printed = printed_by(&format!("{common}\n{function}"), target, flags);
        assert_eq!(printed, expected, "{target}: {function}");
    }
}

#[test]
fn a_canary_stays_between_an_array_and_the_other_locals() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "p.c",
        r#"__attribute__((noinline)) void fill(volatile char *p, int n) { while (n--) p[n] = 1; }
        int main(int count, char **words) { volatile long a = 0, b = 0; char text[16]; fill(text, 16 + 8 * count); return a + b; }"#,
    );
    sandbox.run(
        0,
        "cc --strict --target riscv64 -- -O2 -static -fstack-protector-strong p.c",
    );
    assert_has(
        &sandbox.shell("qemu-riscv64 a.out 2>&1 || true"),
        "stack smashing detected",
    );
}

/// LLVM would sink such a copy into the landing pad, which expects what the call has left there.
#[test]
fn a_copy_after_a_call_that_throws_cannot_sink() {
    let mir = Sandbox::new().shell(&format!(
        "{} --target i686 -- -O2 -S {} -o - -mllvm -stop-before=postra-machine-sink",
        random_cc().display(),
        project("tests/llvm/throws.cpp").display()
    ));
    let throwing = mir
        .split("\n  bb.")
        .filter(|block| block.matches("EH_LABEL").count() >= 2);
    let tails = throwing.filter_map(|block| block.rsplit_once("csr_32"));
    let copies = tails
        .flat_map(|(_, tail)| tail.lines())
        .filter(|line| line.contains(" = COPY "));
    let copies: Vec<_> = copies.map(str::trim).collect();
    assert!(copies.len() > 5, "{mir}");
    assert!(
        copies.iter().all(|copy| !copy.starts_with("renamable")),
        "{copies:?}"
    );
}
