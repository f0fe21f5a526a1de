//! Instructions that no move may come before. The text format has none, but other readers do.

use crate::{EXACT, cost, exhaustive, solve};
use regopt::allocate::text::Program;
use regopt::{Registry, Status};

/// A function of `a`, whose lowered instruction at this position is glued.
fn glue(registers: usize, body: &str, at: usize) -> Program {
    let text = format!("registers {registers}\nfunction f(a)\n{body}\nret a\n");
    let mut programs = Program::parse("glued", &text, None, None).unwrap();
    programs[0].function.instructions[at].glued = true;
    programs.remove(0)
}

#[test]
fn a_value_that_was_just_read_can_lose_its_register_to_a_glued_instruction() {
    let registry = Registry::default();
    for registers in [2, 3] {
        let program = glue(registers, "store a, a\ncall g()", 3);
        program.function.validate().unwrap();
        let optimum = exhaustive::optimum(&program.function, program.target(), 1000);
        for method in EXACT {
            let answer = solve(&registry, method, &program).unwrap();
            assert_eq!(
                (answer.status, Some(cost(&answer))),
                (Status::Optimal, optimum),
                "{method}, {registers} registers"
            );
        }
    }
}

#[test]
fn glue_that_leaves_no_room_for_a_load_is_refused() {
    for (body, reason) in [
        (
            "call g()\nstore a, a",
            "a is read where it cannot be loaded",
        ),
        (
            "jump next\nnext:\ncall g()",
            "block next begins with a glued instruction",
        ),
    ] {
        let fault = glue(2, body, 3).function.validate();
        assert_eq!(fault, Err((3, reason.into())));
    }
}
