//! Equal values in one register, one value in two, and repeating one of several definitions.

use crate::{EXACT, cost, exhaustive, fine_prices, solve};
use fastrand::Rng;
use regopt::allocate::text::Program;
use regopt::allocate::{Function, Operand, Role, Solution, Task};
use regopt::coalesce::Session;
use regopt::{Registry, Status};

/// Each takes one of the three moves from a function.
const WITHOUT: [fn(&mut Function); 3] = [
    |function| (function.instructions.iter_mut()).for_each(|each| each.equates = false),
    |function| {
        let operands = (function.instructions.iter_mut()).flat_map(|each| &mut each.operands);
        operands.for_each(|operand| operand.may_duplicate = false);
    },
    |function| {
        let operands = (function.instructions.iter_mut()).flat_map(|each| &mut each.operands);
        operands.for_each(|operand| operand.constant = None);
    },
];

/// A function of three values, whose copies and constants come before a branch that seldom changes them.
fn branching(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let registers = rng.usize(2..4);
    let mut statement = |kinds: std::ops::Range<usize>| {
        let mut names = ["a", "b", "c"];
        rng.shuffle(&mut names);
        let [x, y, _] = names;
        match rng.usize(kinds) {
            0..3 => format!("{x} = copy {y}\n"),
            3 | 4 => format!("{x} = const {}\n", rng.u8(..)),
            5 | 6 => format!("{x} = add {x}[tied], {y}\n"),
            7 => format!("store {x}, {y}\n"),
            8 => format!("{x} = load {y}, 4\n"),
            _ => format!("{x} = call g({y})\n"),
        }
    };
    let [first, second, rare, last] = [0..5, 0..10, 3..10, 5..10].map(&mut statement);
    let target = match seed % 2 {
        0 => "join",
        _ => "done",
    };
    let text = format!(
        "registers {registers}\nfunction f(a, b)\nentry: frequency 10\nc = load a, 0\n{first}{second}\
        branch a, rare, join\nrare: frequency 1\n{rare}jump {target}\njoin: frequency 9\n{last}\
        done: frequency 10\nstore b, c\nret a\n"
    );
    let mut program = Program::parse("wider", &text, None, None)
        .unwrap()
        .remove(0);
    // The text format would copy such an input into a pinned value.
    let function = &mut program.function;
    for instruction in function
        .instructions
        .iter_mut()
        .filter(|each| !each.is_copy)
    {
        let input = instruction
            .operands
            .iter_mut()
            .rfind(|o| o.role == Role::Use);
        let is_free = |input: &&mut Operand| !function.values[input.value].pinned;
        if let Some(input) = input.filter(is_free).filter(|_| rng.bool()) {
            let only = input.allowed.iter().nth(rng.usize(..input.allowed.len()));
            *input = Operand::new(input.value, Role::Use, only.into_iter().collect());
        }
    }
    function.widen_moves(|_| true);
    program
}

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("REGOPT_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn exact_methods_equal_exhaustive_search_and_each_move_gains_somewhere() {
    let (registry, mut gains) = (Registry::default(), [0; 3]);
    for seed in seeds(60) {
        let program = branching(seed);
        let (function, target) = (&program.function, program.target());
        let answers = EXACT
            .iter()
            .map(|method| (method, solve(&registry, method, &program)));
        let mut optimum = None;
        for (method, answer) in answers {
            let answer = answer.unwrap_or_else(|why| panic!("{method}, seed {seed}: {why}"));
            optimum = optimum.or_else(|| exhaustive::optimum(function, target, cost(&answer) + 1));
            let found = (answer.status, Some(cost(&answer)));
            assert_eq!(found, (Status::Optimal, optimum), "{method}, seed {seed}");

            let allocation = answer.allocation.unwrap();
            for arguments in [[0, 5], [3, 8]] {
                let run = program.run_allocated(&allocation, &arguments);
                assert_eq!(run, program.run(&arguments), "{method}, seed {seed}");
            }
            let text =
                Solution::header(None, None) + &Solution::section(function, target, &allocation);
            let read = Solution::parse("wider.sol", &text)
                .unwrap()
                .of(function, target);
            assert_eq!(read, Ok(allocation));
        }
        for (remove, count) in WITHOUT.iter().zip(&mut gains) {
            let mut narrower = branching(seed);
            remove(&mut narrower.function);
            let without = cost(&solve(&registry, "optimal", &narrower).unwrap());
            assert!(Some(without) >= optimum, "seed {seed}");
            *count += usize::from(Some(without) > optimum);
        }
    }
    assert!(gains.iter().all(|&count| count >= 2), "{gains:?}");
}

#[test]
fn they_do_so_under_finer_prices() {
    let registry = Registry::default();
    for seed in seeds(40) {
        let mut program = branching(seed);
        let target = program.target().clone();
        let target = fine_prices::add(&mut program.function, &target, &mut Rng::with_seed(seed));
        let mut optimum = None;
        for method in ["optimal", "goodwin-wilken"] {
            let (function, session) = (&program.function, Session::new(120.0));
            let allocator = registry.allocator(method).unwrap();
            let answer = allocator
                .solve(&Task::new(function, &target, &session))
                .unwrap();
            optimum = optimum.or_else(|| exhaustive::optimum(function, &target, cost(&answer) + 1));
            let found = (answer.status, Some(cost(&answer)));
            assert_eq!(found, (Status::Optimal, optimum), "{method}, seed {seed}");
        }
    }
}

#[test]
fn a_value_keeps_a_register_that_it_shares_with_another_in_a_loop() {
    let text = "registers 3\nfunction f(a)\nb = copy a\nstore b, a\njump again\nagain: frequency 10\n\
        c = copy a\nstore c, a\nb = load a\nbranch b, again, out\nout:\nret\n";
    let mut program = Program::parse("loop", text, None, None).unwrap().remove(0);
    let equates = program
        .function
        .instructions
        .iter()
        .filter(|each| each.equates);
    assert_eq!(equates.count(), 2);
    let shared = cost(&solve(&Registry::default(), "optimal", &program).unwrap());
    WITHOUT[0](&mut program.function);
    let apart = cost(&solve(&Registry::default(), "optimal", &program).unwrap());
    assert_eq!((shared, apart), (0, 11));
}
