use crate::TARGETS;
use crate::sandbox::{Sandbox, assert_has, project};
use std::path::{Path, PathBuf};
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

fn random_cc() -> PathBuf {
    Path::new(REGOPT).with_file_name("examples/random-cc")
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
