//! The checker, against damaged allocations and against costs that are worked out here.

use crate::{MACHINES, arguments, generated, solve};
use fastrand::Rng;
use itertools::Itertools;
use regopt::allocate::text::Program;
use regopt::allocate::{
    Allocation, Constant, Location, Move, Operand, Overhead, Register, Registers, Role, Solution,
    Value, check,
};

const KINDS: usize = 11;

/// Damages one step in one of [`KINDS`] ways. The result may still be right.
fn corrupt(
    program: &Program,
    allocation: &mut Allocation,
    kind: usize,
    random: &mut Rng,
) -> Option<()> {
    let steps = &mut allocation.steps;
    let (at, other) = (random.usize(..steps.len()), random.usize(..steps.len()));
    let registers: Vec<Register> = program.target().allocatable.iter().collect();
    let [a, b] = [0; 2].map(|_| registers[random.usize(..registers.len())]);
    let value = Value::new(random.usize(..program.function.values.len()));
    let operand = random.choice(0..steps[at].operands.len());
    let shift = random.choice(0..steps[at].moves.len());
    let moves = |v| {
        [
            Move::Store(v, a),
            Move::Load(v, a),
            Move::Copy(v, a, b),
            Move::Rematerialize(v, a),
        ]
    };
    match kind {
        0 => steps[at].operands[operand?] = Location::Register(a),
        1 => steps[at].operands[operand?] = Location::Memory,
        2 => steps[at].operands[operand?] = Location::Omitted,
        3 => steps[at].operands.reverse(),
        4 => _ = steps[at].moves.remove(shift?),
        5 => steps[at].moves.push(random.choice(moves(value))?),
        6 => steps[at].moves[shift?] = random.choice(moves(steps[at].moves[shift?].value()))?,
        7 => {
            let moved = steps[at].moves.remove(shift?);
            steps[other].moves.push(moved);
        }
        8 => {
            let constant = Constant::new(random.choice(0..program.function.constants.len())?);
            let read = program.function.instructions[at].operands[operand?].value;
            let to = steps[at].operands[operand?].register()?;
            steps[at].moves.push(Move::Repeat(read, constant, to));
        }
        9 => {
            let instructions = program.function.instructions.iter().enumerate();
            let open = instructions.flat_map(|(at, instruction)| {
                let positions = instruction.operands.iter().positions(|o| o.may_duplicate);
                positions.map(move |position| (at, position))
            });
            let (at, position) = random.choice(open.collect_vec())?;
            let to = steps[at].operands[position].named()?;
            steps[at].operands[position] = Location::Duplicate { from: a, to };
        }
        // One value takes another register in all its operands, as a wrong coloring would have it.
        _ => {
            for (instruction, step) in program.function.instructions.iter().zip(steps) {
                let placed = instruction.operands.iter().zip(&mut step.operands);
                for (_, location) in placed.filter(|pair| pair.0.value == value) {
                    *location = Location::Register(a);
                }
            }
        }
    }
    Some(())
}

/// Whatever the checker accepts must run right, so it rejects all that the interpreter can expose.
#[test]
fn no_corruption_that_changes_a_run_passes() {
    let (mut exposed, mut harmless) = ([0; KINDS], 0);
    for (machine, seed) in itertools::iproduct!(MACHINES, 0..12) {
        let program = generated(machine, 50, seed);
        let method =
            ["chaitin-briggs", "linear-scan", "appel-george:storage=both"][seed as usize % 3];
        let good = solve(method, &program).unwrap().allocation.unwrap();
        let runs = [0, 1, 2]
            .map(|seed| arguments(&program, seed))
            .map(|a| (program.run(&a), a));
        let mut random = Rng::with_seed(seed);
        for kind in (0..KINDS).cycle().take(40 * KINDS) {
            let mut bad = good.clone();
            if corrupt(&program, &mut bad, kind, &mut random).is_none() || bad == good {
                continue;
            }
            let passes = check(&program.function, program.target(), &bad).is_ok();
            // A corrupt loop can be endless, so only some of the rejected ones are run.
            if passes || exposed[kind] < 30 {
                let differs = runs
                    .iter()
                    .any(|(outcome, a)| program.run_allocated(&bad, a) != *outcome);
                assert!(
                    !(passes && differs),
                    "{machine:?} {seed}\n{}",
                    program.listing(&bad)
                );
                exposed[kind] += usize::from(differs);
                harmless += usize::from(passes);
            }
        }
    }
    assert!(
        exposed == [30; KINDS] && harmless > 300,
        "{exposed:?} {harmless}"
    );
}

/// A function for the plain machine. `;` ends a line.
fn parsed(function: &str) -> Program {
    let text = format!("function f{function}").replace(';', "\n");
    Program::parse("f.fn", &text, None, Some(4))
        .unwrap()
        .remove(0)
}

fn verdict(function: &str, steps: &str) -> Result<Overhead, String> {
    verdict_on(&parsed(function), steps)
}

fn verdict_on(program: &Program, steps: &str) -> Result<Overhead, String> {
    let text = format!("allocation 1;function f;{steps}").replace(';', "\n");
    let (function, target) = (&program.function, program.target());
    let allocation = Solution::parse("f.sol", &text)
        .unwrap()
        .allocation(0, function, target);
    check(function, target, &allocation.unwrap())
}

/// No run shows these, but the machine could not execute them.
#[test]
fn what_the_machine_lacks_is_rejected() {
    let plain = "();a = load 1;b = neg a;ret";
    for (function, steps, reason) in [
        (plain, "0: r9;1: r0 r9;2:", "register that is not allowed"),
        (
            plain,
            "0: r0;store a r0;1: r0 memory;2:",
            "cannot be folded",
        ),
        (
            plain,
            "0: r0;copy a r0 r9;1: r0 r0;2:",
            "moves outside its class",
        ),
        (
            "();a = const 1;b[early] = neg a;ret",
            "0: r0;1: r0 r0;2:",
            "written early",
        ),
        (
            "();a = load 1;b[memory] = neg a[memory];ret",
            "0: r0;store a r0;1: memory memory;2:",
            "second folded",
        ),
        ("(a[stack]);ret", "0: r0;store a r0;1:", "is never stored"),
        ("();ret 1", "0: r0;store $r0 r0;1: r0", "is pinned"),
    ] {
        let fault = verdict(function, steps).unwrap_err();
        assert!(fault.contains(reason), "{steps}: {fault}");
    }
}

/// `b` is a copy of `a` that only one way changes, and `k` has a constant on each. The first store
/// of `join` takes `a` only in r1.
fn branching(steps: &str) -> Result<Overhead, String> {
    let mut program = parsed(
        "();a = load 1;b = copy a;k = const 1;branch a, rare, other;rare:;b = add b[tied], k;\
        store b, b;k = const 2;jump join;other:;store b, k;join:;store a, k;store k, a;ret",
    );
    let input = &mut program.function.instructions[10].operands[0];
    *input = Operand::new(input.value, Role::Use, Registers::only(Register::new(1)));
    program.function.widen_moves(|_| true);
    verdict_on(&program, steps)
}

#[test]
fn registers_are_shared_and_constants_repeated_only_where_every_path_permits() {
    let good = "0: r0;1: r0 r0;2: omitted;3: r0;copy b r0 r2;repeat k 0 r1;4: r2 r1;5: r2;6: r3;7:;\
        repeat k 0 r3;8: r0 r3;9:;10: r0>r1 r3;11: r3 r0;12:";
    let overhead = branching(good).unwrap();
    assert_eq!((overhead.copies, overhead.rematerializations), (2, 2));
    for (old, new, reason) in [
        (
            "copy b r0 r2;repeat k 0 r1;4: r2 r1;5: r2",
            "repeat k 0 r1;4: r0 r1;5: r0",
            "a is not in r0",
        ),
        ("5: r2", "copy b r2 r0;5: r0", "a is not in r0"),
        (
            "repeat k 0 r1",
            "repeat k 1 r1",
            "does not have that constant",
        ),
        (
            "11: r3",
            "repeat k 0 r3;11: r3",
            "does not have that constant",
        ),
        (
            "10: r0>r1 r3",
            "copy k r3 r1;10: r0>r1 r1",
            "duplicated over an input",
        ),
        ("11: r3 r0", "11: r3 r1", "a is not in r1"),
        ("11: r3 r0", "11: r3>r1 r0", "cannot be duplicated"),
    ] {
        let fault = branching(&good.replace(old, new)).unwrap_err();
        assert!(fault.contains(reason), "{new}: {fault}");
    }
}

#[test]
fn each_part_of_the_cost_is_price_times_frequency() {
    let function = "();entry: frequency 3;k = const 7;a, b = loadpair 0;hot: frequency 10;\
        c[prefer r3] = add a, b;c = add c[tied, memory], k;d = copy c;ret";
    let steps = "0: omitted;1: r1 r0;2:;copy a r1 r0;copy b r0 r1;3: r0 r0 r1;\
        store c r0;rematerialize k r2;4: memory r2;load c r0;5: r1 r0;6:";
    let expected = Overhead {
        loads: 20,
        stores: 20,
        copies: 10,
        swaps: 20,
        folds: 20,
        rematerializations: 10,
        saves: 4 * 3,
        preferences: 10 + 2 * 3,
    };
    assert_eq!(verdict(function, steps), Ok(expected));
}
