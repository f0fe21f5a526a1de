use crate::sandbox::assert_has;
use crate::{TARGETS, kernels};
use regopt::Registry;
use regopt::allocate::{Function, Origin, Role, Task};
use regopt::coalesce::Session;
use regopt::llvm::Module;

/// A loop whose back edge is critical.
const LOOP: &str = r#"--- |
  target triple = "i686-unknown-linux-gnu"
...
---
name: f
registers:
  - { id: 0, class: gr32 }
  - { id: 1, class: gr32_abcd }
  - { id: 2, class: gr32 }
frameInfo:
  isCalleeSavedInfoValid: false
fixedStack:
  - { id: 0, offset: 0, size: 4, isImmutable: true }
body: |
  bb.0:
    successors: %bb.1(0x80000000)
    %0:gr32 = MOV32rm %fixed-stack.0, 1, $noreg, 0, $noreg
    %2:gr32 = MOV32r0 implicit-def dead $eflags
    %1:gr32_abcd = COPY %2
  bb.1:
    successors: %bb.1(0x60000000), %bb.2(0x20000000)
    %1:gr32_abcd = ADD32rr %1, %0, implicit-def $eflags
    JCC_1 %bb.1, 5, implicit $eflags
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
            ("bb.1", 400),
            ("bb.1-bb.1", 300),
            ("bb.2", 100)
        ]
    );
    let origins: Vec<_> = function.values.iter().map(|value| value.origin).collect();
    assert_eq!(
        origins[..3],
        [Origin::Argument, Origin::Constant, Origin::Computed]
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
    let call = "$ebx = COPY %0\n    CALLpcrel32 @g, csr_32, implicit killed $ebx\n    $eax =";
    let function = read(&LOOP.replace("$eax =", call)).unwrap();
    let call = &function.instructions[function.blocks[3].instructions.start];
    let operand = call.operands[0];
    assert_eq!(
        (&*function.values[operand.value].name, operand.allowed.len()),
        ("%0", 1)
    );
    assert!(!call.clobbers.is_empty());
}

#[test]
fn a_frame_pointer_is_reserved_whatever_the_functions_name() {
    for (in_ir, in_yaml) in [("f", "f"), (r#""caf\C3\A9""#, r#""café""#)] {
        let ir = format!(
            "|\n  define void @{in_ir}() #0 {{}}\n  attributes #0 = {{ \"frame-pointer\"=\"all\" }}"
        );
        let text = LOOP
            .replacen('|', &ir, 1)
            .replace("name: f", &format!("name: {in_yaml}"));
        assert_eq!(read(&text).unwrap().values[0].class.len(), 6);
    }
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
        ("%1, %0,", "%1, %7,", "f.mir:22: %7 is not declared"),
        ("%1, %0,", "%1, ,", "f.mir:22: an operand is missing"),
        (
            "= COPY %2",
            "= COPY %1",
            "f.mir:19: %1 can be read before it is written",
        ),
        ("%bb.2(0x2", "%bb.9(0x2", "f.mir:21: there is no bb.9"),
        ("JCC_1 %bb.1", "JCC_1 %bb.0", "f.mir:23: bb.0 is not among"),
        ("$eax\n...", "$eax", "f.mir:5: the function does not end"),
        ("target triple", "", "f.mir:1: expected MIR"),
        (
            "name: f",
            "name: f\nnoPhis: true",
            "another LLVM than version 19",
        ),
        (
            "2, class: gr32",
            "2, class: vk16",
            "the register class vk16",
        ),
        ("bb.2:", "bb.2 (landing-pad):", "C++ exceptions"),
        (
            "RET 0,",
            "CALLpcrel32 @g, csr_32\n RET 0,",
            "f.mir:26: $eax is destroyed here",
        ),
        (
            "5, implicit $eflags",
            "5, implicit $eflags\n JMP32r %0",
            "read after a block's first jump",
        ),
        ("name: f", "name: ''", "f.mir:5: expected the function's"),
        (
            "$eax\n...",
            "$eax\n...\n---\nname: f\n...",
            "f.mir:29: function f is there twice",
        ),
        (
            "...\n---",
            "define void @f() {}\n...",
            "f.mir:27: the file ends without the MIR",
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
