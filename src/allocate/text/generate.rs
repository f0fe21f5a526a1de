//! Seeded functions that use every feature of the format, and always return.

use super::conventions::Conventions;
use super::emit::Emitter;
use super::statement::Statement;
use crate::allocate::{Instruction, Registers, Role};
use itertools::Itertools;

/// Loops run three times at most, so this keeps a run within the interpreter's limit.
const MAX_DEPTH: u32 = 3;
/// Inputs come from this many recent values, which keeps the pressure from growing with the size.
const WINDOW: usize = 10;
/// The operations that lose little of their inputs are there twice, so that mistakes show.
const BINARY: [&str; 16] = [
    "add", "add", "add", "sub", "sub", "xor", "xor", "mul", "mul", "div", "rem", "and", "or",
    "shl", "shr", "lt",
];

/// Whether each set can have a register of its own.
fn can_match(sets: &[Registers], taken: Registers) -> bool {
    sets.split_first().is_none_or(|(&first, rest)| {
        let mut choices = (first - taken).iter().take(sets.len());
        choices.any(|register| can_match(rest, taken | Registers::only(register)))
    })
}

/// Whether the instruction has enough registers, even if nothing is folded.
fn fits(instruction: &Instruction) -> bool {
    let before = instruction.operands.iter().filter(|o| o.role != Role::Def);
    [before.collect_vec(), instruction.writes().collect()]
        .iter()
        .map(|operands| operands.iter().map(|o| o.allowed).collect_vec())
        .all(|sets| can_match(&sets, Registers::EMPTY))
}

struct Generator<'a> {
    conventions: &'a Conventions,
    random: fastrand::Rng,
    lines: Vec<String>,
    /// The values that are defined on every path to here, oldest first.
    scope: Vec<String>,
    block: String,
    names: usize,
    /// About how many lowered instructions there are so far.
    size: usize,
}

impl Generator<'_> {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.usize(..count) == 0
    }

    fn value(&mut self) -> String {
        let count = self.scope.len();
        let index = match self.one_in(8) {
            true => self.random.usize(..count.min(4)),
            false => self.random.usize(count.saturating_sub(WINDOW)..count),
        };
        self.scope[index].clone()
    }

    fn term(&mut self) -> String {
        match self.one_in(8) {
            true => self.random.i64(-3..40).to_string(),
            false => self.value(),
        }
    }

    fn register(&mut self) -> String {
        let general = self.conventions.general().iter().collect_vec();
        let register = self.random.choice(general).expect("a bank is not empty");
        self.conventions
            .target
            .register_name(register)
            .to_lowercase()
    }

    fn class(&mut self) -> String {
        let class = self.random.choice(self.conventions.target.classes.keys());
        class.expect("a bank is a class").to_lowercase()
    }

    /// A mark or nothing. `special` is the one that only this kind of operand can have.
    fn mark(&mut self, special: &str) -> String {
        match self.random.usize(..24) {
            0 => format!("[{}]", self.register()),
            1 => format!("[prefer {}]", self.register()),
            2 => format!("[{}]", self.class()),
            3 => format!("[prefer {}]", self.class()),
            4 | 5 => format!("[{special}]"),
            6 | 7 => "[memory]".into(),
            _ => String::new(),
        }
    }

    /// Adds an instruction if the machine has the registers for it.
    fn try_line(&mut self, text: String) -> bool {
        let mut emitter = Emitter::new(self.conventions);
        let statement = Statement::parse(&self.conventions.target, 0, &text);
        let lowered = statement.and_then(|statement| emitter.statement(&statement));
        let instructions = &emitter.function.instructions;
        let is_possible = lowered.is_ok() && instructions.iter().all(fits);
        if is_possible {
            self.size += instructions.len();
            self.lines.push(format!("  {text}"));
        }
        is_possible
    }

    fn line(&mut self, text: String, size: usize) {
        self.size += size;
        self.lines.push(format!("  {text}"));
    }

    fn label(&mut self, name: &str, frequency: usize) {
        self.block = name.to_owned();
        self.lines.push(format!("{name}: frequency {frequency}"));
    }

    fn constant(&mut self) {
        let (name, number) = (self.name("v"), self.random.i64(1..1000));
        self.line(format!("{name} = const {number}"), 1);
        self.scope.push(name);
    }

    fn instruction(&mut self) {
        let fresh = self.name("v");
        let mut results = vec![if self.one_in(5) { self.value() } else { fresh }];
        let (result, a, b) = (results[0].clone(), self.value(), self.term());
        let (out, first, second) = (self.mark("early"), self.mark("tied"), self.mark("memory"));
        let offset = 4 * self.random.i64(0..4);
        let text = match self.random.usize(..20) {
            0 => return self.constant(),
            1 | 2 if result != a => format!("{result} = copy {a}"),
            3 => format!("{result}{out} = neg {a}{first}"),
            4 => format!("{result}{out} = load {a}{first}, {offset}"),
            5 => {
                results.push(self.name("v"));
                format!("{result}, {} = loadpair {a}, {offset}", results[1])
            }
            6..=8 => {
                results.clear();
                format!("store {a}{second}, {b}, {offset}")
            }
            9 | 10 => {
                let arguments = (0..self.random.usize(..4)).map(|_| self.term()).join(", ");
                format!("{result} = call helper({arguments})")
            }
            kind => {
                let opcode = BINARY[self.random.usize(..BINARY.len())];
                let clobbers = match kind == 11 {
                    true => format!(" clobbers {}", self.register()),
                    false => String::new(),
                };
                format!("{result}{out} = {opcode} {a}{first}, {b}{second}{clobbers}")
            }
        };
        if self.try_line(text) {
            self.scope.extend(results);
        } else if self.one_in(8) {
            // Every machine can do this, so the function grows.
            self.constant();
        }
    }

    /// Fills a block of its own, and returns the last block and a value at its end.
    fn arm(&mut self, name: &str, size: usize, depth: u32, frequency: usize) -> String {
        let scope = self.scope.len();
        self.label(name, frequency);
        self.fill(self.size + size, depth, frequency);
        let value = self.term();
        self.scope.truncate(scope);
        format!("{}: {value}", self.block)
    }

    fn choice(&mut self, size: usize, depth: u32, frequency: usize) {
        let [yes, no, join, condition, merged] =
            ["then", "else", "join", "c", "v"].map(|prefix| self.name(prefix));
        let (a, has_else, half) = (self.value(), self.one_in(2), frequency.div_ceil(2));
        self.line(format!("{condition} = and {a}, 4"), 1);
        let other = if has_else { &no } else { &join };
        self.line(format!("branch {condition}, {yes}, {other}"), 1);
        let mut skipped = format!("{}: {a}", self.block);
        let taken = self.arm(&yes, size / 2, depth, half);
        self.line(format!("jump {join}"), 2);
        if has_else {
            skipped = self.arm(&no, size / 2, depth, half);
        }
        self.label(&join, frequency);
        self.line(format!("{merged} = phi {taken}, {skipped}"), 3);
        self.scope.push(merged);
    }

    fn repeat(&mut self, size: usize, depth: u32, frequency: usize) {
        let [head, exit, counter, left] =
            ["loop", "exit", "i", "i"].map(|prefix| self.name(prefix));
        let (before, trips) = (self.block.clone(), self.random.usize(1..=3));
        let carried = (0..self.random.usize(..3.min(size))).map(|_| (self.name("v"), self.term()));
        let carried = carried.collect_vec();
        self.label(&head, frequency * 8);
        // The φs need the loop's last block, so their lines are filled in afterwards.
        let phis = self.lines.len();
        (0..=carried.len()).for_each(|_| self.line(String::new(), 3));
        self.scope.extend(carried.iter().map(|pair| pair.0.clone()));
        self.fill(self.size + size, depth + 1, frequency * 8);
        let latch = self.block.clone();
        self.lines[phis] = format!("  {counter} = phi {before}: {trips}, {latch}: {left}");
        for (line, (name, first)) in (phis + 1..).zip(carried) {
            let next = self.value();
            self.lines[line] = format!("  {name} = phi {before}: {first}, {latch}: {next}");
        }
        self.line(format!("{left} = sub {counter}, 1"), 2);
        self.line(format!("branch {left}, {head}, {exit}"), 3);
        self.label(&exit, frequency);
    }

    /// Adds code until the function has this size.
    fn fill(&mut self, size: usize, depth: u32, frequency: usize) {
        while self.size < size {
            let spare = (size - self.size).saturating_sub(7);
            let inner = self.random.usize(..=spare.min(60)).max(1);
            match self.random.usize(..12) {
                0 if spare > 0 => self.choice(inner, depth, frequency),
                1 if spare > 0 && depth < MAX_DEPTH => self.repeat(inner, depth, frequency),
                _ => self.instruction(),
            }
        }
    }
}

/// The text of a function that has about `size` instructions once it is lowered.
pub(super) fn function(conventions: &Conventions, name: &str, size: usize, seed: u64) -> String {
    let mut generator = Generator {
        conventions,
        random: fastrand::Rng::with_seed(seed),
        lines: Vec::new(),
        scope: Vec::new(),
        block: "entry".into(),
        names: 0,
        size: 0,
    };
    let count = generator.random.usize(..=(size / 3).min(4));
    generator.scope = (0..count).map(|_| generator.name("p")).collect();
    let parameters = generator.scope.clone().into_iter();
    let parameters = parameters.map(|name| name + if generator.one_in(4) { "[stack]" } else { "" });
    let header = format!("function {name}({})", { parameters }.join(", "));
    generator.lines.push(header);
    generator.label("entry", 1);
    // The parameters, and the two instructions of `ret`.
    generator.size = count + count.min(1) + 2;
    if count == 0 {
        generator.constant();
    }
    generator.fill(size, 0, 1);
    let result = generator.scope.last().expect("a value is in scope");
    format!("{}\n  ret {result}\n", generator.lines.join("\n"))
}
