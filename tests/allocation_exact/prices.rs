//! The exact methods against exhaustive search, under other prices and frequencies.

use crate::{EXACT, cost, exhaustive, fine_prices, pressure, solve};
use fastrand::Rng;
use regopt::allocate::text::Program;
use regopt::allocate::{Target, Task};
use regopt::{Registry, Session, Status};

/// The most instructions that the readers let a function run.
const MAX_EXECUTIONS: u64 = 1_000_000_000;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Frequencies {
    AsGenerated,
    Unweighted,
    /// Most blocks are as hot as can be, and differ in the last digit. The others are cold.
    NearTies,
}

/// A bundled text target with few registers and random prices, in the order that targets must keep.
fn target(rng: &mut Rng, frequencies: Frequencies, has_dear_swaps: bool) -> Target {
    let name = rng.choice(["plain", "m68k"]).unwrap();
    let mut file: toml::Table = Target::load(name).unwrap().source.parse().unwrap();
    let mut price = || rng.choice([0, 1, 1, 2, 3, 7, 99]).unwrap();
    let mut rising = [price(), price(), price()];
    rising.sort();
    let [copy, rematerialize, load] = rising;
    let swap = if has_dear_swaps {
        (copy + 1 + price()).min(100)
    } else {
        copy
    };
    let prices = file["prices"].as_table_mut().unwrap();
    prices["weighted"] = (frequencies != Frequencies::Unweighted).into();
    for (key, price) in [
        ("copy", copy),
        ("swap", swap),
        ("rematerialize", rematerialize),
        ("load", load),
    ] {
        prices[key] = price.into();
    }
    for key in ["store", "fold", "callee-saved", "preference", "unpaired"] {
        prices[key] = price().into();
    }
    let target = Target::parse(name, &file.to_string()).unwrap();
    target.shrunk(rng.usize(2..=3)).unwrap()
}

/// A function that exhaustive search can take, with branches wherever frequencies matter.
fn small_program(rng: &mut Rng, target: &Target, frequencies: Frequencies) -> Program {
    let fewest_blocks = if frequencies == Frequencies::AsGenerated {
        1
    } else {
        2
    };
    loop {
        let mut program = Program::generate(target, rng.usize(6..20), rng.u64(..)).unwrap();
        let function = &mut program.function;
        if pressure(function) > 3 || !(fewest_blocks..=5).contains(&function.blocks.len()) {
            continue;
        }
        let hot = MAX_EXECUTIONS / function.instructions.len() as u64;
        for block in &mut function.blocks {
            match frequencies {
                Frequencies::AsGenerated => {}
                Frequencies::Unweighted => assert_eq!(block.frequency, 1),
                Frequencies::NearTies if rng.u8(..3) == 0 => block.frequency = rng.u64(1..4),
                Frequencies::NearTies => block.frequency = hot - rng.u64(..3),
            }
        }
        return program;
    }
}

/// Every exact method must find the optimum and prove it.
fn compare(frequencies: Frequencies, has_dear_swaps: bool) {
    let registry = Registry::default();
    let seeds = std::env::var("REGOPT_SEEDS").map_or(40, |count| count.parse().unwrap());
    let mut costly = 0;
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let target = target(rng, frequencies, has_dear_swaps);
        let program = small_program(rng, &target, frequencies);
        let case = |method| format!("{method}, seed {seed}, {:?}", target.prices);
        let answer = |&method| {
            solve(&registry, method, &program)
                .unwrap_or_else(|why| panic!("{}: {why}", case(method)))
        };
        let answers: Vec<_> = EXACT.iter().map(answer).collect();
        let least = answers.iter().map(cost).min().unwrap();
        let optimum = exhaustive::optimum(&program.function, &target, least + 1);
        let optimum = optimum.unwrap_or_else(|| panic!("{}", case("exhaustive search")));
        for (&method, answer) in EXACT.iter().zip(&answers) {
            let found = (answer.status, cost(answer));
            assert_eq!(
                found,
                (Status::Optimal, optimum),
                "{}: {}",
                case(method),
                answer.message
            );
        }
        costly += u64::from(optimum > 0);
    }
    assert!(costly > seeds / 2, "only {costly} have a cost");
}

#[test]
fn other_prices() {
    compare(Frequencies::AsGenerated, false);
}

#[test]
fn code_size() {
    compare(Frequencies::Unweighted, false);
}

#[test]
fn swaps_that_are_dearer_than_copies() {
    compare(Frequencies::AsGenerated, true);
}

#[test]
fn near_ties_among_huge_frequencies() {
    compare(Frequencies::NearTies, false);
}

/// Two values want each other's registers, and the cheapest way is not the swap.
#[test]
fn a_dear_swap_is_avoided_with_a_proof() {
    let registry = Registry::default();
    let (mut swapping, mut avoided) = (0, 0);
    for seed in 0..150 {
        let source = Target::load("m68k").unwrap().source;
        let priced = |swap: i64| {
            let mut file: toml::Table = source.parse().unwrap();
            for (key, price) in [("swap", swap), ("load", 7), ("store", 7), ("preference", 7)] {
                file["prices"][key] = price.into();
            }
            let target = Target::parse("m68k", &file.to_string())
                .unwrap()
                .shrunk(3)
                .unwrap();
            solve(
                &registry,
                "optimal",
                &Program::generate(&target, 18, seed).unwrap(),
            )
            .unwrap()
        };
        if priced(1).overhead.unwrap().swaps > 0 {
            let answer = priced(9);
            assert_eq!(
                answer.status,
                Status::Optimal,
                "seed {seed}: {}",
                answer.message
            );
            swapping += 1;
            avoided += usize::from(answer.overhead.unwrap().swaps == 0);
        }
    }
    assert!(swapping > 5 && avoided > 5, "{swapping}, {avoided}");
}

/// Encodings, jumps, definitions, and frames that can be shrink-wrapped.
#[test]
fn fine_prices() {
    let registry = Registry::default();
    let seeds = std::env::var("REGOPT_SEEDS").map_or(60, |count| count.parse().unwrap());
    let mut wrapped = 0;
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let plain = Target::load_with(
            rng.choice(["plain", "m68k"]).unwrap(),
            Some(rng.usize(2..=3)),
        );
        let (plain, kinds) = (
            plain.unwrap(),
            [Frequencies::AsGenerated, Frequencies::NearTies],
        );
        let mut function = small_program(rng, &plain, kinds[usize::from(seed % 3 > 0)]).function;
        let target = fine_prices::add(&mut function, &plain, rng);
        let session = Session::new(120.0);
        let answer = |method: &&str| {
            let task = Task::new(&function, &target, &session);
            let answer = registry.allocator(method).unwrap().solve(&task);
            answer.unwrap_or_else(|why| panic!("{method}, seed {seed}: {why}"))
        };
        let answers: Vec<_> = EXACT.iter().map(answer).collect();
        let optimum = exhaustive::optimum(&function, &target, cost(&answers[0]) + 1);
        for (method, answer) in EXACT.iter().zip(&answers) {
            let found = (answer.status, Some(cost(answer)));
            assert_eq!(
                found,
                (Status::Optimal, optimum),
                "{method}, seed {seed}: {}",
                answer.message
            );
        }
        wrapped += u64::from(!function.frame.regions.is_empty());
    }
    assert!(wrapped > seeds / 20, "only {wrapped} have regions");
}
