use crate::{MACHINES, arguments, generated};
use regopt::allocate::text::{Effect, Program};
use regopt::allocate::{Instruction, Operand, Origin, Role};

fn parse(text: &str) -> Program {
    Program::parse("t.fn", text, None, None).unwrap().remove(0)
}

#[test]
fn the_examples_compute_what_they_say() {
    let loops = Program::read("instances/functions/loops.fn", None, None).unwrap();
    assert_eq!(loops[0].run(&[84, 36]).unwrap().result, Some(12));
    let digits = loops[2].run(&[407]).unwrap();
    let printed = [7, 0, 4].map(|digit| Effect::Call("print".into(), vec![digit]));
    assert_eq!((digits.result, digits.effects), (Some(3), printed.into()));
    let endless = Program::read("instances/functions/koseki.fn", None, None).unwrap();
    assert!(endless[0].run(&[0]).is_err());
}

#[test]
fn a_comment_ends_at_any_line_end() {
    let text = "function f(x) # one\r x = neg x # two\r\n ret x\n";
    assert_eq!(parse(text).run(&[3]).unwrap().result, Some(-3));
}

#[test]
fn a_paired_load_reads_what_was_stored() {
    let text = "function f(p)\nstore 5, p\nstore 3, p, 4\na, b = loadpair p\nc = sub a, b\nret c";
    assert_eq!(parse(text).run(&[100]).unwrap().result, Some(2));
}

#[test]
fn a_critical_edge_gets_a_block_with_the_frequency_that_is_left() {
    let text = "function f(n)\nentry:\nl: frequency 10\nn = sub n, 1\nbranch n, l, out\nout:\nret";
    let blocks = parse(text).function.blocks;
    let blocks: Vec<_> = blocks.iter().map(|b| (&*b.name, b.frequency)).collect();
    assert_eq!(blocks, [("entry", 1), ("l", 10), ("l.l", 9), ("out", 1)]);
}

#[test]
fn generated_functions_return_and_have_about_their_size() {
    let sizes = [3, 5, 8, 30, 300];
    for (machine, size, seed) in itertools::iproduct!(MACHINES, sizes, 0..20) {
        let program = generated(machine, size, seed);
        let actual = program.function.instructions.len();
        assert!(
            size / 2 <= actual && actual <= size * 3 / 2 + 8,
            "{size}: {actual}"
        );
        program.run(&arguments(&program, seed)).unwrap();
    }
    let large = generated(("m68k", 6), 50_000, 1);
    assert!((45_000..60_000).contains(&large.function.instructions.len()));
    large.run(&arguments(&large, 0)).unwrap();
}

#[test]
fn generated_functions_use_every_feature() {
    let function = generated(("plain", 4), 2000, 3).function;
    let instructions = || function.instructions.iter();
    let operands: [fn(&Operand) -> bool; 4] = [
        |o| o.role == Role::Tied,
        |o| o.role == Role::EarlyDef,
        |o| o.foldable,
        |o| o.preferred != o.allowed,
    ];
    for feature in operands {
        assert!(instructions().flat_map(|i| &i.operands).any(feature));
    }
    let whole: [fn(&Instruction) -> bool; 3] = [
        |i| i.is_copy,
        |i| i.pair.is_some(),
        |i| i.clobbers.len() == 1,
    ];
    assert!(whole.iter().all(|feature| instructions().any(feature)));
    for origin in [Origin::Constant, Origin::Argument] {
        let mut values = (0..9).flat_map(|seed| generated(("plain", 4), 50, seed).function.values);
        assert!(values.any(|value| value.origin == origin));
    }
}

#[test]
fn a_small_file_with_too_much_liveness_is_refused() {
    let lines = |line: fn(usize) -> String| (0..5000).map(line).collect::<String>();
    let text = format!(
        "function f(p)\n{}{}{}ret\n",
        lines(|i| format!("v{i} = load p\n")),
        lines(|i| format!("b{i}:\n")),
        lines(|i| format!("store v{i}, p\n"))
    );
    let refusal = Program::parse("wide.fn", &text, None, None)
        .err()
        .unwrap()
        .to_string();
    assert!(
        refusal.contains("wide.fn:") && refusal.contains("limit of 20000000"),
        "{refusal}"
    );
}
