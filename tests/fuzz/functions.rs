use crate::damage::{self, pick};
use crate::sandbox::{Sandbox, project};
use crate::{accepted, fuzz};
use fastrand::Rng;
use regopt::allocate::text::Program;
use regopt::allocate::{Allocation, Answer, Function, Solution, Target, Task, check};
use regopt::coalesce::Session;
use regopt::{Registry, Status};

const HEURISTICS: &[&str] = &[
    "chaitin-briggs",
    "chaitin-briggs:partial=on:choice=bernstein",
    "chaitin-briggs:call-cost=on:coalescing=optimistic",
    "chaitin-briggs:spilling=pessimistic:call-cost=on:partial=on:test=smith-holloway",
    "priority",
    "linear-scan",
    "preference",
    "pbqp",
    "chordal",
    "network-flow:iterations=3",
    "regalloc2",
];
/// A small function gets the first two of these as well, and one of the others.
const SEARCHES: &[&str] = &[
    "optimal",
    "goodwin-wilken",
    "goodwin-wilken:points=all",
    #[cfg(feature = "cbc")]
    "optimal:solver=cbc",
    "appel-george",
    "pbqp:exact=on",
    "network-flow:solver=highs",
];
const SMALL: usize = 40;
const MARKS: &[&str] = &[
    "[tied]",
    "[early]",
    "[memory]",
    "[stack]",
    "[tied, memory]",
    "[early, memory]",
    "[r0]",
    "[r1]",
    "[r1, early]",
    "[r9]",
    "[prefer r1]",
    "[d0]",
    "[a0]",
    "[data]",
    "[address]",
    "[prefer address]",
    " clobbers r0",
    " clobbers r1, r2",
    " clobbers data",
    ", 7",
];

fn solve(method: &str, function: &Function, target: &Target) -> Answer {
    let session = Session::new(0.5);
    let task = Task::new(function, target, &session);
    let answer = Registry::default().allocator(method).unwrap().solve(&task);
    answer.unwrap_or_else(|why| panic!("{method}: {why}"))
}

fn written(function: &Function, target: &Target, allocation: &Allocation) -> String {
    Solution::header(None, None) + &Solution::section(function, target, allocation)
}

/// The methods' allocations, once no method's claim has been refuted by another's answer.
pub fn allocations(function: &Function, target: &Target, random: &mut Rng) -> Vec<Allocation> {
    let mut methods = HEURISTICS.to_vec();
    if function.instructions.len() <= SMALL {
        methods.extend([SEARCHES[0], SEARCHES[1], pick(random, &SEARCHES[2..])]);
    }
    let solved = |method| (method, solve(method, function, target));
    let answers: Vec<(&str, Answer)> = methods.into_iter().map(solved).collect();
    let cost = |answer: &Answer| answer.overhead.map(|overhead| overhead.total());
    let best = answers.iter().filter_map(|pair| cost(&pair.1)).min();
    for (method, answer) in &answers {
        let (Some(best), own) = (best, cost(answer)) else {
            break;
        };
        let is_sound = answer.status != Status::Infeasible && answer.bound <= Some(best);
        assert!(is_sound, "{method} claims {:?}, above {best}", answer.bound);
        assert!(
            own.is_none() || answer.model_bound <= own,
            "{method} has a model bound of {:?}, above {own:?}",
            answer.model_bound
        );
    }
    let found = answers.into_iter().filter_map(|pair| pair.1.allocation);
    let reread = |allocation: &Allocation| {
        let text = written(function, target, allocation);
        let read = Solution::parse("s", &text).unwrap();
        assert_eq!(&read.allocation(0, function, target).unwrap(), allocation);
    };
    found.inspect(reread).collect()
}

/// The allocations of a function that returns must compute what it does.
fn assert_same(program: &Program, allocations: &[Allocation], random: &mut Rng) {
    let arguments: Vec<i64> = (0..program.parameters()).map(|_| random.i64(..)).collect();
    let expected = match program.run(&arguments) {
        Ok(expected) => expected,
        Err(endless) => return assert!(endless.to_string().contains("no `ret` in"), "{endless}"),
    };
    for allocation in allocations {
        assert_eq!(
            program.run_allocated(allocation, &arguments).as_ref(),
            Ok(&expected),
            "the allocation computes something else\n{}",
            program.listing(allocation)
        );
    }
}

fn judge(programs: Option<Vec<Program>>, random: &mut Rng) -> bool {
    for program in programs.iter().flatten() {
        let found = allocations(&program.function, program.target(), random);
        assert_same(program, &found, random);
    }
    programs.is_some()
}

fn generated(random: &mut Rng, name: &str) -> String {
    let (registers, size) = (random.usize(2..=5), pick(random, &[4, 8, 12, 20, 60]));
    let seed = random.u64(..1000);
    let options =
        format!("--instructions {size} --target {name} --registers {registers} --seed {seed}");
    let text = Sandbox::new().run(0, &format!("generate {options}")).out;
    text.split_once('\n')
        .expect("a comment comes first")
        .1
        .into()
}

#[test]
fn every_method_is_right_on_a_damaged_function() {
    let read = |text: &str| Program::parse("f.fn", text, None, None);
    let make = |random: &mut Rng| {
        let target = pick(random, &["plain", "m68k"]);
        let text = generated(random, target);
        damage::deeply(random, &text, MARKS, |text| read(text).is_ok())
    };
    fuzz(60, make, |text, random| {
        judge(accepted("f.fn", read(text)), random)
    });
}

/// A target file with other prices, which keep the order that targets must have.
pub fn repriced(random: &mut Rng, target: &str) -> String {
    let mut prices = [(); 9].map(|()| pick(random, &[0, 1, 1, 2, 3, 7, 100]));
    prices[..3].sort();
    prices[3] = prices[3].max(prices[0]);
    let keys = "copy rematerialize load swap store fold callee-saved preference unpaired";
    let reprice = |line: &str| {
        let is_set = |pair: &(&str, _)| {
            let value = line.strip_prefix(&format!("{} = ", pair.0));
            value.is_some_and(|value| value.parse::<u64>().is_ok())
        };
        let found = keys.split(' ').zip(prices).find(is_set);
        found.map_or(format!("{line}\n"), |(key, price)| {
            format!("{key} = {price}\n")
        })
    };
    let text = std::fs::read_to_string(project(&format!("models/targets/{target}.toml")));
    let text = text.unwrap();
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.map(reprice).collect()
}

#[test]
fn every_method_is_right_on_a_damaged_target() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("t.toml").display().to_string();
    let read = |function: &str, target: &str| {
        sandbox.write("t.toml", target);
        Program::parse(&path, function, Some(&path), None)
    };
    // One text holds the function and then the target, so that a fault shows both.
    let make = |random: &mut Rng| {
        let name = pick(random, &["plain", "m68k"]);
        let (function, target) = (generated(random, name), repriced(random, name));
        let marks = [" tied", " early", " memory", " stack", " d1", " prefer d0"];
        let is_readable = |target: &str| read(&function, target).is_ok();
        let target = damage::deeply(random, &target, &marks, is_readable);
        format!("{function}---\n{target}")
    };
    fuzz(60, make, |text, random| {
        let (function, target) = text.split_once("---\n").unwrap();
        judge(accepted(&path, read(function, target)), random)
    });
}

#[test]
fn a_damaged_allocation_that_passes_the_checker_is_right() {
    let target = Target::load_with("m68k", Some(3)).unwrap();
    let program = Program::generate(&target, 40, 1).unwrap();
    let function = &program.function;
    let found = allocations(function, &target, &mut Rng::with_seed(0));
    let read = |text: &str| Solution::parse("s", text)?.allocation(0, function, &target);
    let is_legal = |allocation: &Allocation| check(function, &target, allocation).is_ok();
    let make = |random: &mut Rng| {
        let text = written(function, &target, &found[random.usize(..found.len())]);
        damage::deeply(random, &text, &[" memory", " omitted"], |text| {
            read(text).is_ok_and(|allocation| is_legal(&allocation))
        })
    };
    fuzz(300, make, |text, random| {
        let legal = accepted("s", read(text)).filter(is_legal);
        assert_same(&program, legal.as_slice(), random);
        legal.is_some()
    });
}
