//! `regopt cc` as a compiler's driver: flags, files, messages and debug information.

use crate::sandbox::{Sandbox, assert_has, project};
use crate::{REGOPT, output, random_cc};
use std::process::Command;

const HELLO: &str = "int puts(const char *); int main(void) { return puts(\"hello\") < 0; }";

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
        "install clang-22 llvm-22-dev",
    );
}

#[test]
fn avx512_has_its_32_registers_and_its_masks() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "wide.c",
        "#include <immintrin.h>
        void f(__m512i *p, int n) {
            __m512i sums[24] = {};
            while (n--)
                _Pragma(\"unroll\") for (int i = 0; i < 24; i++)
                    sums[i] = _mm512_mask_add_epi32(sums[i], _mm512_cmplt_epi32_mask(sums[i], p[n]), sums[i], p[n + i]);
            _Pragma(\"unroll\") for (int i = 0; i < 24; i++) p[i] = sums[i];
        }",
    );
    let code = sandbox.run(
        0,
        "cc --strict --target x86-64 -- -O2 -march=x86-64-v4 -S wide.c -o -",
    );
    assert!(
        code.out.contains("%zmm23") && code.out.contains("{%k"),
        "{}",
        code.out
    );
    assert!(!code.out.contains("Spill"), "{}", code.out);
}

#[test]
fn with_llvms_allocator_the_object_is_clangs() {
    let sandbox = Sandbox::new();
    let flags = format!("-O2 -g -w -c {}", project("tests/llvm/corners.c").display());
    sandbox.shell(&format!(
        "clang-22 {flags} -o clang.o
        regopt cc -m llvm:regalloc=greedy -- {flags} -o plain.o
        regopt cc -m llvm --keep-mir mir -- {flags} -o kept.o
        regopt cc -m llvm:regalloc=basic -- {flags} -o basic.o
        regopt cc -- {flags} -o ours.o
        regopt cc --jobs 3 -- {flags} -o three.o
        cmp clang.o plain.o; cmp clang.o kept.o; cmp ours.o three.o
        if cmp -s clang.o basic.o || cmp -s clang.o ours.o; then exit 1; fi"
    ));
}

#[test]
fn flags_warnings_and_side_files_are_clangs() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "z.c",
        "int zero = 0; void g(char *); void f(void) { char b[900]; g(b); }",
    );
    let flags = "-O2 -c z.c -Wframe-larger-than=100";
    let more = "-fno-zero-initialized-in-bss -g -gsplit-dwarf -fstack-usage -MJ z.json";
    let warned = sandbox.run(0, &format!("cc -- {flags} {more}")).err;
    assert_eq!(warned.matches("exceeds limit").count(), 1, "{warned}");
    assert_has(&sandbox.shell("nm z.o"), "D zero");
    assert_eq!(sandbox.read("z.su").lines().count(), 1);
    assert_eq!(
        sandbox
            .read("z.json")
            .lines()
            .filter(|line| line.contains("-fstack-usage"))
            .count(),
        1
    );
    assert!(sandbox.path("z.dwo").exists());
    assert_has(
        &sandbox.run(0, "cc -v -- -c z.c -save-temps").err,
        "allocated 1 of 1",
    );
    sandbox.run(1, &format!("cc -- {flags} -Werror -o no.o"));
    assert!(!sandbox.path("no.o").exists());
    assert_has(&sandbox.run(0, "cc -- -### -c z.c").err, "-cc1");
    assert_eq!(sandbox.run(0, "cc -- -Werror -r z.o -o linked.o").err, "");
    let piped = sandbox.shell("regopt cc --strict -- -O2 -x c -S -o - - < z.c");
    assert_eq!(piped.matches("\nf:").count(), 1, "{piped}");
    assert_has(&sandbox.run(1, "cc -- absent.c").err, "no such file");
}

#[test]
fn what_is_left_to_llvm_is_counted_or_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "two.c",
        "#include <arm_neon.h>\nint one(int x) { return x; }\nuint8x16_t pair(uint8_t *p) {\nreturn vld2q_u8(p).val[1]; }",
    );
    let compile = |status, options: &str, flags: &str| {
        let _ = std::fs::remove_file(sandbox.path("two.o"));
        let printed = sandbox.run(status, &format!("cc {options} -- -O2 -c {flags}"));
        assert_eq!(sandbox.path("two.o").exists(), status == 0);
        printed.err
    };
    let reason = "values that span several registers";
    assert_eq!(
        compile(0, "--target aarch64", "two.c"),
        format!("regopt: 1 of 2 functions are left to LLVM: {reason} (1)\n")
    );
    assert_has(
        &compile(0, "--target aarch64 -v", "two.c"),
        "pair is left to LLVM",
    );
    for (flags, line) in [("two.c", "two.c:3:"), ("-g two.c", "two.c:4:")] {
        let refused = compile(1, "--target aarch64 --strict", flags);
        assert!(
            refused.starts_with(line) && refused.contains(reason),
            "{refused}"
        );
    }
    sandbox.write(
        "two.c",
        "int f(int *p, int *q, int i) { return p[i] = q[i] * *q; }",
    );
    assert_has(
        &compile(0, "--registers 1", "two.c"),
        "1 of 1 functions are left",
    );
    assert_has(
        &compile(0, "", "--target=ppc64le-linux-gnu two.c"),
        "without a target file",
    );
    assert_has(
        &compile(0, "", "-flto two.c"),
        "all functions are left to LLVM",
    );
    assert_has(&compile(2, "--strict", "-flto=thin two.c"), "-flto");
    sandbox.write("add.c", "int add(_Atomic int *p) { return ++*p; }");
    for target in ["aarch64", "thumb2"] {
        let (options, flags) = (format!("--target {target}"), "-mno-outline-atomics add.c");
        assert_has(
            &compile(0, &options, &format!("{flags} -o two.o")),
            "exclusive",
        );
    }
    assert_has(&compile(2, "--target plain", "two.c"), "no [llvm] section");
    let other = compile(2, "--target i686", "--target=aarch64-linux-gnu two.c");
    assert_has(&other, "not for target `i686`");
}

#[test]
fn the_debugger_sees_variables_in_registers_and_slots() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "p.c",
        "volatile int seed = 3; __attribute__((noinline)) void stop(void) { seed++; }
        int main(void) {
            int a = seed * 2, b = seed ^ 10, c = seed ^ 12, d = seed ^ 22, sum = 0;
            for (int i = 0; i < seed - 1; i += 2) sum += a + i;
            stop();
            seed = a, seed = b, seed = c, seed = d, seed = sum;
        }",
    );
    // LLVM has two ways to follow variables. Only x86-64 takes the first by default.
    for by_instruction in [true, false] {
        let random = (0..4).map(|seed| format!("{} --seed {seed}", random_cc().display()));
        let compilers =
            ["regopt cc --strict", "regopt cc --strict --registers 4"].map(String::from);
        for compiler in compilers.into_iter().chain(random) {
            let printed = sandbox.shell(&format!(
                "{compiler} -- -O1 -g p.c -mllvm -experimental-debug-variable-locations={by_instruction}
                gdb -nx -batch -ex 'break stop' -ex run -ex up -ex 'info locals' a.out"
            ));
            for line in ["a = 6\n", "b = 9\n", "c = 15\n", "d = 21\n"] {
                assert_has(&printed, line);
            }
        }
    }
}

#[test]
fn values_share_slots_unless_setjmp_is_called() {
    let sandbox = Sandbox::new();
    let phase = "{ long a = g(1), b = g(2), c = g(3), d = g(4); g(5); h(a, b, c, d); }";
    let frame = |start: &str, phases: usize| {
        let head = "long g(int); void h(long, long, long, long); int setjmp(void *);";
        sandbox.write(
            "p.c",
            format!(
                "{head} void f(void) {{ {start} {} g(6); }}",
                phase.repeat(phases)
            ),
        );
        sandbox.run(
            0,
            "cc --strict --target x86-64 --registers 4 -- -O2 -w -c -fstack-usage p.c",
        );
        let usage = sandbox.read("p.su");
        usage.split('\t').nth(1).unwrap().parse::<u32>().unwrap()
    };
    assert_eq!(frame("", 1), frame("", 8));
    assert!(frame("setjmp(0);", 8) >= frame("setjmp(0);", 1) + 7 * 16);
}

#[test]
fn compilers_that_start_together_build_one_plug_in() {
    let sandbox = Sandbox::new();
    sandbox.write("hello.c", HELLO);
    let cached = sandbox.shell(
        "export XDG_CACHE_HOME=$PWD/cache
        seq 4 | xargs -P 4 -I N regopt cc --strict -- -O2 hello.c -o N
        ./1; ./2; ./3; ./4; ls cache/regopt",
    );
    assert_eq!(cached.matches("hello").count(), 4);
    assert!(
        cached.matches(".so").count() == 1 && !cached.contains("build"),
        "{cached}"
    );
}

#[test]
fn an_operand_that_is_written_early_shares_no_register_with_an_equal_input() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "early.c",
        r#"#define ADD(name, result, input) __attribute__((noinline)) long name(long x) { \
            long y = x; asm("add $1,%0; add %1,%0" : result(y) : input(x)); return y; }
        ADD(pinned_input, "+&r", "a") ADD(pinned_result, "+&D", "r")
        int printf(const char *, ...);
        int main(void) { volatile long x = 10; printf("%ld %ld", pinned_input(x), pinned_result(x)); }"#,
    );
    for level in ["-O2", "-Oz"] {
        let build = format!("regopt cc -m optimal --strict --target x86-64 -- {level} early.c");
        let run = "qemu-x86_64 -L /usr/x86_64-linux-gnu ./a.out";
        assert_eq!(sandbox.shell(&format!("{build} && {run}")), "21 21");
    }
}
