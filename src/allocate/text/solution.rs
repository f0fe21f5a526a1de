//! Allocations as text. docs/functions.md describes the format.

use super::parse::{Fault, Header, after, lines};
use crate::allocate::{
    Allocation, Constant, Function, Location, Move, Register, Step, Target, Value,
};
use crate::{Error, Result};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// The version of the format.
const FORMAT: &str = "1";

/// A solution file whose allocations are not read yet, because that takes their functions.
pub struct Solution<'a> {
    file: &'a str,
    /// The target that replaced the functions' own, if one did.
    pub target: Option<&'a str>,
    /// The number of registers that replaced theirs.
    pub registers: Option<usize>,
    /// For each function its `function` line, with only the name, and the lines that follow.
    sections: Vec<Vec<(usize, &'a str)>>,
}

impl<'a> Solution<'a> {
    /// The lines that start a solution file.
    pub fn header(target: Option<&str>, registers: Option<usize>) -> String {
        let mut text = format!("allocation {FORMAT}\n");
        text.extend(target.map(|target| format!("target {target}\n")));
        text.extend(registers.map(|count| format!("registers {count}\n")));
        text
    }

    /// The lines for one checked allocation.
    pub fn section(function: &Function, target: &Target, allocation: &Allocation) -> String {
        let mut text = format!("function {}\n", function.name);
        for (at, step) in allocation.steps.iter().enumerate() {
            for &shift in &step.moves {
                let verb = match shift {
                    Move::Store(..) => "store",
                    Move::Copy(..) => "copy",
                    Move::Load(..) => "load",
                    Move::Rematerialize(..) => "rematerialize",
                    Move::Repeat(..) => "repeat",
                };
                let registers = shift.source().into_iter().chain(shift.destination());
                let registers = registers.map(|r| target.register_name(r)).format(" ");
                let name = &function.values[shift.value()].name;
                let _ = match shift {
                    Move::Repeat(_, constant, _) => {
                        writeln!(text, "  {verb} {name} {constant} {registers}")
                    }
                    _ => writeln!(text, "  {verb} {name} {registers}"),
                };
            }
            let _ = write!(text, "{at}:");
            for &location in &step.operands {
                let name = |register| target.register_name(register);
                let _ = match location {
                    Location::Register(register) => write!(text, " {}", name(register)),
                    Location::Memory => write!(text, " memory"),
                    Location::Omitted => write!(text, " omitted"),
                    Location::Duplicate { from, to } => {
                        write!(text, " {}>{}", name(from), name(to))
                    }
                };
            }
            text.push('\n');
        }
        text
    }

    /// Splits a file's text by function. `file` names it in messages.
    pub fn parse(file: &'a str, text: &'a str) -> Result<Self> {
        let fault = |line, reason: &str| Err(Error::at_line(file, line, reason));
        let mut lines = lines(text).peekable();
        let (line, first) = lines.next().unwrap_or((1, ""));
        match after("allocation", first) {
            Some(FORMAT) => {}
            Some(other) => return fault(line, &format!("format {other} needs a newer regopt")),
            None => return fault(line, "a solution for functions starts with `allocation 1`"),
        }
        let header = Header::take(file, &mut lines)?;
        let mut sections: Vec<Vec<(usize, &str)>> = Vec::new();
        for (line, text) in lines {
            match (after("function", text), sections.last_mut()) {
                (Some(name), _) => sections.push(vec![(line, name)]),
                (None, Some(section)) => section.push((line, text)),
                (None, None) => return fault(line, "expected `function NAME`"),
            }
        }
        if let Some(again) = sections.iter().duplicates_by(|lines| lines[0].1).next() {
            return fault(again[0].0, "this function is there twice");
        } else if sections.is_empty() {
            return fault(line, "the solution has no function");
        }
        Ok(Self {
            file,
            target: header.target.map(|(_, name)| name),
            registers: header.registers,
            sections,
        })
    }

    /// The name of each function, after the number of its line.
    pub fn names(&self) -> impl Iterator<Item = (usize, &'a str)> {
        self.sections.iter().map(|lines| lines[0])
    }

    /// The allocation of the function with this one's name. It is not checked yet.
    pub fn of(&self, function: &Function, target: &Target) -> Result<Allocation> {
        let missing = || Error::Input(format!("{}: no {} in it", self.file, function.name));
        let position = self.names().position(|(_, name)| name == function.name);
        self.allocation(position.ok_or_else(missing)?, function, target)
    }

    /// The allocation at this position among the [names](Self::names). It is not checked yet.
    pub fn allocation(
        &self,
        position: usize,
        function: &Function,
        target: &Target,
    ) -> Result<Allocation> {
        let name = |value: Value| (function.values[value].name.to_lowercase(), value);
        let reader = Reader {
            function,
            target,
            values: function.all_values().map(name).collect(),
        };
        let read = reader.allocation(&self.sections[position]);
        read.map_err(|(line, reason)| Error::at_line(self.file, line, reason))
    }
}

struct Reader<'a> {
    function: &'a Function,
    target: &'a Target,
    values: FxHashMap<String, Value>,
}

impl Reader<'_> {
    fn register(&self, name: &str) -> Result<Register, String> {
        let unknown = || format!("`{name}` is no register of target {}", self.target.name);
        self.target.register(name).ok_or_else(unknown)
    }

    fn shift(&self, words: &[&str]) -> Result<Move, String> {
        let value = |name: &str| {
            let unknown = || format!("`{name}` is no value of {}", self.function.name);
            self.values.get(name).copied().ok_or_else(unknown)
        };
        let register = |name| self.register(name);
        Ok(match *words {
            ["store", name, from] => Move::Store(value(name)?, register(from)?),
            ["copy", name, from, to] => Move::Copy(value(name)?, register(from)?, register(to)?),
            ["load", name, to] => Move::Load(value(name)?, register(to)?),
            ["rematerialize", name, to] => Move::Rematerialize(value(name)?, register(to)?),
            ["repeat", name, number, to] => {
                let known = number
                    .parse()
                    .ok()
                    .filter(|&n| n < self.function.constants.len());
                let unknown = || format!("`{number}` is no constant of {}", self.function.name);
                Move::Repeat(
                    value(name)?,
                    Constant::new(known.ok_or_else(unknown)?),
                    register(to)?,
                )
            }
            _ => return Err("expected a move such as `load x r0`, or `NUMBER: LOCATIONS`".into()),
        })
    }

    fn locations(&self, at: usize, number: &str, words: &str) -> Result<Vec<Location>, String> {
        let location = |word: &str| match (word, word.split_once('>')) {
            ("memory", _) => Ok(Location::Memory),
            ("omitted", _) => Ok(Location::Omitted),
            (_, Some((from, to))) if self.target.register(word).is_none() => {
                let (from, to) = (self.register(from)?, self.register(to)?);
                Ok(Location::Duplicate { from, to })
            }
            _ => self.register(word).map(Location::Register),
        };
        let locations: Vec<_> = words.split_whitespace().map(location).try_collect()?;
        match self.function.instructions.get(at).map(|i| i.operands.len()) {
            None => Err(format!("the function has only {at} instructions")),
            _ if number.trim().parse() != Ok(at) => Err(format!("expected instruction {at}")),
            Some(count) if count != locations.len() => Err(format!(
                "{} locations for {count} operands",
                locations.len()
            )),
            _ => Ok(locations),
        }
    }

    fn allocation(&self, lines: &[(usize, &str)]) -> Result<Allocation, Fault> {
        let (mut steps, mut moves) = (Vec::new(), Vec::new());
        for &(line, text) in &lines[1..] {
            let (text, at) = (text.to_lowercase(), |reason| (line, reason));
            match text.split_once(':') {
                Some((number, words)) if text.starts_with(|c: char| c.is_ascii_digit()) => {
                    let operands = self.locations(steps.len(), number, words).map_err(at)?;
                    let moves = std::mem::take(&mut moves);
                    steps.push(Step { moves, operands });
                }
                _ => moves.push((self.shift(&text.split_whitespace().collect_vec())).map_err(at)?),
            }
        }
        let (found, wanted) = (steps.len(), self.function.instructions.len());
        let last = lines[lines.len() - 1].0;
        if found < wanted {
            return Err((
                last,
                format!("it ends after {found} of {wanted} instructions"),
            ));
        } else if !moves.is_empty() {
            return Err((last, "a move comes after the last instruction".into()));
        }
        Ok(Allocation { steps })
    }
}
