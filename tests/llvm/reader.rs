use crate::sandbox::{Sandbox, assert_has, project};
use crate::{TARGETS, kernels};
use regopt::Registry;
use regopt::allocate::{Function, Origin, Role, Task};
use regopt::coalesce::Session;
use regopt::llvm::Module;

/// A loop whose back edge is critical. Its numbers are not those that llc would give.
const LOOP: &str = r#"--- |
  target triple = "i686-unknown-linux-gnu"
  declare void @g()
  define void @f() { ret void }
...
---
name: f
tracksRegLiveness: true
fixedStack:
  - { id: 0, offset: 0, size: 4, isImmutable: true }
body: |
  bb.0:
    successors: %bb.5(0x80000000)
    %7:gr32 = MOV32rm %fixed-stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %fixed-stack.0)
    %zero:gr32 = MOV32r0 implicit-def dead $eflags ; not %3
    %1:gr32_abcd = COPY %zero
  bb.5:
    successors: %bb.5(0x60000000), %bb.2(0x20000000)
    %1:gr32_abcd = ADD32rr %1, %7, implicit-def $eflags
    JCC_1 %bb.5, 5, implicit $eflags
  bb.2:
    $eax = MOVZX32rr8 %1.sub_8bit
    RET 0, $eax
...
"#;

fn read(text: &str) -> Result<Function, String> {
    let module = Module::parse("f.mir", text, None, None).map_err(|error| error.to_string())?;
    let mut functions = (0..module.names().len()).map(|index| module.function(index).cloned());
    functions
        .next()
        .ok_or("no function")?
        .map_err(|refusal| refusal.to_string())
}

#[test]
fn a_function_gets_its_edges_frequencies_ties_and_origins() {
    let function = read(LOOP).unwrap();
    let blocks: Vec<_> = function
        .blocks
        .iter()
        .map(|b| (&*b.name, b.frequency))
        .collect();
    assert_eq!(
        blocks,
        [
            ("bb.0", 100),
            ("bb.5", 400),
            ("bb.5-bb.5", 300),
            ("bb.2", 100)
        ]
    );
    let origins: Vec<_> = function
        .values
        .iter()
        .map(|v| (&*v.name, v.origin))
        .collect();
    assert_eq!(
        origins[..3],
        [
            ("%7", Origin::Argument),
            ("%zero", Origin::Constant),
            ("%1", Origin::Computed)
        ]
    );
    let first = |block: usize| &function.instructions[function.blocks[block].instructions.start];
    let summary = |o: &regopt::allocate::Operand| (o.role, o.allowed.len(), o.foldable);
    let operands = |block| {
        first(block)
            .operands
            .iter()
            .map(summary)
            .collect::<Vec<_>>()
    };
    // Only the instruction that reads a byte needs one of the four registers that have it.
    assert_eq!(operands(1), [(Role::Tied, 7, true), (Role::Use, 7, true)]);
    assert_eq!(operands(3), [(Role::Def, 1, false), (Role::Use, 4, true)]);
}

#[test]
fn a_call_reads_the_value_for_ebx_directly() {
    let call = "$ebx = COPY %7\n    PUSH32r %1, implicit-def $esp, implicit $esp\n    CALLpcrel32 @g, csr_32, implicit killed $ebx\n    $eax =";
    let function = read(&LOOP.replace("$eax =", call)).unwrap();
    let call = &function.instructions[function.blocks[3].instructions.start + 1];
    let operand = call.operands[0];
    assert_eq!(
        (&*function.values[operand.value].name, operand.allowed.len()),
        ("%7", 1)
    );
    assert!(!call.clobbers.is_empty());
}

#[test]
fn a_frame_pointer_is_reserved() {
    let text = LOOP.replace("@f()", r#"@f() "frame-pointer"="all""#);
    assert_eq!(read(&text).unwrap().values[0].class.len(), 6);
}

#[test]
fn other_line_ends_read_the_same() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("\u{feff}{}", LOOP.replace('\n', "\r\n"))).unwrap();
    let module = Module::read(&file, None, None).unwrap();
    assert_eq!(module.function(0), Ok(&read(LOOP).unwrap()));
    assert_eq!(read(&LOOP.replace('\n', "\r")), read(LOOP));
}

#[test]
fn faults_have_a_line_and_a_reason() {
    for (old, new, message) in [
        ("%1, %7,", "%1, ,", "f.mir:19:"),
        ("%bb.2(0x2", "%bb.9(0x2", "f.mir:18:"),
        (
            "ADD32rr",
            "ADD33rr",
            "unknown machine instruction name 'ADD33rr'",
        ),
        (
            "RET 0, $eax",
            "RET 0, $ecx",
            "undefined physical register; in f",
        ),
        (
            "= COPY %zero",
            "= COPY %1",
            "%1 can be read before it is written",
        ),
        ("ADD32rr %1,", "ADD32rr %7,", "SSA form"),
        (
            "$eax\n...",
            "$eax\n...\n---\nname: f\n...",
            "redefinition of machine function 'f'",
        ),
        (
            &LOOP[LOOP.rfind("---").unwrap()..],
            "",
            "f.mir:5: the file ends without the MIR",
        ),
    ] {
        assert_has(&read(&LOOP.replace(old, new)).unwrap_err(), message);
    }
}

#[test]
fn the_kernels_fit_in_four_registers() {
    let method = Registry::default().allocator("chaitin-briggs").unwrap();
    for target in TARGETS {
        let mut count = 0;
        for module in kernels(target, Some(4)) {
            assert_eq!(module.target().name, target);
            for index in 0..module.names().len() {
                let (function, session) = (module.function(index).unwrap(), Session::new(10.0));
                let answer = method.solve(&Task::new(function, module.target(), &session));
                count += usize::from(answer.unwrap().allocation.is_some());
            }
        }
        assert_eq!(count, 13, "{target}");
    }
}

#[test]
fn mir_from_before_or_after_allocation_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("p.c", "int f(int x, int y) { return (x - y) * (x ^ y); }");
    sandbox.shell("clang-22 --target=x86_64-linux-gnu -O2 -S -emit-llvm p.c");
    for (pass, reason) in [
        ("finalize-isel", "SSA form"),
        ("virtregrewriter", "allocated already"),
        ("prologepilog", "allocated already"),
    ] {
        sandbox.shell(&format!("llc-22 -O2 -stop-after={pass} p.ll -o p.mir"));
        let answer = sandbox.solve("p.mir");
        assert_eq!(answer["status"], "unsupported", "{pass}");
        assert_has(answer["message"].as_str().unwrap(), reason);
    }
}

#[test]
fn allocated_mir_of_llvm_19_is_finished_by_its_llc() {
    let sandbox = Sandbox::new();
    let stored = project("tests/fixtures/released/mir");
    for (target, after) in [("x86-64", ""), ("i686", ""), ("riscv64", ",1")] {
        let code = sandbox.shell(&format!(
            "regopt solve {}/{target}.mir -m priority --registers 4 -o done.mir
            llc-19 -O2 -relocation-model=pic -disable-postra-machine-licm -start-after=virtregrewriter{after} -verify-machineinstrs done.mir -o -",
            stored.display()
        ));
        assert_has(&code, "Spill");
    }
}
