//! Loops that are full of copies, where `optimal` rests on its cuts and on refining its relaxations.

use crate::{cost, exhaustive, pressure, solve};
use fastrand::Rng;
use regopt::allocate::Task;
use regopt::allocate::text::Program;
use regopt::coalesce::Session;
use regopt::{Registry, Status};

/// A loop over `values` values, which copies them into one another, and may branch and call.
fn shuffle(seed: u64, registers: usize, values: usize, length: usize) -> Program {
    let mut rng = Rng::with_seed(seed);
    let statement = |rng: &mut Rng| {
        let [a, b, c] = [(); 3].map(|()| rng.usize(..values));
        match rng.usize(..12) {
            0..3 => format!("v{a} = copy v{b}\n"),
            3..6 => format!("t = copy v{a}\nv{a} = copy v{b}\nv{b} = copy t\n"),
            6..9 => format!("t = add v{a}, 1\nstore t, v{a}\nv{a} = copy t\n"),
            9..11 => format!("v{a} = sub v{b}, v{c}\n"),
            _ => format!("v{a} = call g(v{b})\n"),
        }
    };
    let statements = |rng: &mut Rng, count| (0..count).map(|_| statement(rng)).collect::<String>();
    let target = ["plain", "m68k"][seed as usize % 2];
    let mut text = format!("target {target}\nregisters {registers}\nfunction f(v0, v1)\nentry:\n");
    text.extend((2..values).map(|value| format!("v{value} = load v0, {value}\n")));
    text += &format!("again: frequency 20\n{}", statements(&mut rng, length));
    if length > 2 {
        let rare = statements(&mut rng, length / 2);
        text += &format!("branch v1, rare, latch\nrare: frequency 3\n{rare}latch: frequency 20\n");
    }
    text += "branch v0, again, done\ndone:\n";
    text.extend((1..values).map(|value| format!("store v{value}, v0\n")));
    text += "ret v1\n";
    Program::parse("shuffle", &text, None, None)
        .unwrap()
        .remove(0)
}

#[test]
fn optimal_equals_exhaustive_search() {
    let (registry, mut compared) = (Registry::default(), 0);
    for seed in 0..80 {
        let program = shuffle(seed, 3, 2, 1 + (seed / 2 % 2) as usize);
        if pressure(&program.function) <= 4 {
            let answer = solve(&registry, "optimal", &program).unwrap();
            let optimum =
                exhaustive::optimum(&program.function, program.target(), cost(&answer) + 1);
            assert_eq!(
                (answer.status, Some(cost(&answer))),
                (Status::Optimal, optimum),
                "seed {seed}"
            );
            compared += 1;
        }
    }
    assert!(compared > 40, "{compared}");
}

#[test]
fn optimal_agrees_with_the_full_program_without_cuts() {
    let registry = Registry::default();
    let seeds = std::env::var("REGOPT_SEEDS").map_or(40, |count| count.parse().unwrap());
    let (mut cut, mut refined, mut branched) = (0, 0, 0);
    for seed in 0..seeds {
        let index = seed as usize / 2;
        let program = shuffle(seed, 3 + index % 3, 2 + index % 2, 2 + index % 4);
        let session = Session::new(120.0);
        let task = Task::new(&program.function, program.target(), &session).with_trace(true);
        let ours = registry.allocator("optimal").unwrap().solve(&task).unwrap();
        // Without the cuts, a few of these take long to prove. Its cost and bound hold all the same.
        let short = Session::new(0.3);
        let task = Task::new(&program.function, program.target(), &short);
        let full = registry
            .allocator("goodwin-wilken")
            .unwrap()
            .solve(&task)
            .unwrap();
        assert_eq!(ours.status, Status::Optimal, "seed {seed}");
        assert!(
            (full.bound.unwrap()..=cost(&full)).contains(&cost(&ours)),
            "seed {seed}"
        );
        let first_order = solve(&registry, "optimal:root=first-order", &program).unwrap();
        assert_eq!(
            (first_order.bound, cost(&first_order)),
            (ours.bound, cost(&ours)),
            "seed {seed}"
        );
        let statistics = session.statistics();
        cut += u64::from(
            statistics
                .cuts
                .families
                .iter()
                .any(|family| family.added > 0),
        );
        refined += u64::from(ours.trace.iter().any(|line| !line.ends_with(" 0 parked")));
        branched += u64::from(statistics.nodes > ours.trace.len() as u64);
    }
    println!("{cut} with cuts, {refined} with parking, {branched} with branching");
    assert!(cut.min(refined).min(branched) >= seeds / 10);
}
