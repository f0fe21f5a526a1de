//! The challenge's problem and solution formats. See docs/formats.md.

use super::{Color, Coloring, Problem, dimacs};
use crate::core::kinds;
use crate::{Error, Result, files};
use std::fmt::{self, Display, Write};
use std::path::Path;

const READ: &str = "A graph must be in the challenge's format or in DIMACS's text format, \
    and functions are known by their file's ending, such as .fn or .mir";

/// The integers of a file, with the line of the latest.
struct Numbers<'a> {
    file: &'a str,
    rest: &'a str,
    line: usize,
}

impl<'a> Numbers<'a> {
    fn new(file: &'a str, text: &'a str) -> Self {
        let rest = text.trim_start_matches('\u{feff}');
        let mut numbers = Self {
            file,
            rest,
            line: 1,
        };
        // libFirm opens its files with a `#` line.
        if !numbers.is_exhausted() && numbers.rest.starts_with('#') {
            numbers.skip_line();
        }
        numbers
    }

    fn fault(&self, reason: impl Display) -> Error {
        Error::at_line(self.file, self.line, reason)
    }

    fn skip_line(&mut self) {
        self.rest = &self.rest[self.rest.find(['\n', '\r']).unwrap_or(self.rest.len())..];
    }

    /// Moves to the next word. At the end, `line` stays at the last word's.
    fn is_exhausted(&mut self) -> bool {
        let mut line = self.line;
        while let Some(next) = self.rest.chars().next() {
            if next == '%' {
                self.skip_line();
            } else if next.is_whitespace() {
                self.rest = &self.rest[next.len_utf8()..];
                line += usize::from(next == '\n' || (next == '\r' && !self.rest.starts_with('\n')));
            } else {
                self.line = line;
                return false;
            }
        }
        true
    }

    fn integer(&mut self, what: &str) -> Result<i64> {
        if self.is_exhausted() {
            return Err(self.fault(format_args!("the file ends where {what} should be")));
        }
        let end = self.rest.find(|c: char| c == '%' || c.is_whitespace());
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        word.parse().map_err(|error: std::num::ParseIntError| {
            let shown: String = word.chars().take(24).flat_map(char::escape_debug).collect();
            let problem = match error.kind() {
                std::num::IntErrorKind::InvalidDigit => "is not an integer",
                _ => "is out of range",
            };
            self.fault(format_args!("`{shown}` {problem}; expected {what}"))
        })
    }

    fn index(&mut self, what: &str) -> Result<usize> {
        let number = self.integer(what)?;
        let fault = |_| self.fault(format_args!("{number} is negative; expected {what}"));
        usize::try_from(number).map_err(fault)
    }

    fn header(&mut self) -> Result<(usize, usize)> {
        let nodes = self.index("the number of nodes")?;
        Ok((nodes, self.index("the number of registers")?))
    }
}

impl Problem {
    /// Reads a problem file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with(path, None)
    }

    /// The same, or a DIMACS graph, which needs the number of `registers`.
    pub fn read_with(path: impl AsRef<Path>, registers: Option<usize>) -> Result<Self> {
        let path = path.as_ref();
        let (file, text) = (path.to_string_lossy(), files::read_text(path)?);
        if dimacs::is_dimacs(&text) {
            return dimacs::parse(&file, &text, registers);
        }
        let problem = Self::parse(&file, &text).map_err(|fault| match kinds::of(path, &text) {
            Some(kind) => Error::reading(path, format!("this looks like {kind}. {READ}")),
            None => fault,
        })?;
        match (problem.registers(), registers) {
            (own, Some(given)) if own != given => Err(Error::reading(
                path,
                format!("its K is {own}; --registers is for functions and DIMACS graphs"),
            )),
            _ => Ok(problem),
        }
    }

    /// Whether the file is a DIMACS graph. A pipe is taken for one, since it can be read only once.
    pub(crate) fn needs_registers(path: &Path) -> bool {
        !path.is_file() || files::read_text(path).is_ok_and(|text| dimacs::is_dimacs(&text))
    }

    /// Parses a problem. `file` names it in messages.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let mut numbers = Numbers::new(file, text);
        let (nodes, registers) = numbers.header()?;
        let mut problem = Self::new(nodes, registers).map_err(|why| numbers.fault(why))?;
        while !numbers.is_exhausted() {
            let u = numbers.index("a node")?;
            let v = numbers.index("an edge's second node")?;
            let added = match numbers.integer("an edge's weight")? {
                -1 => problem.add_interference(u, v),
                weight @ 0.. => problem.add_affinity(u, v, weight as u64),
                weight => Err(format!("weight {weight} is neither -1 nor 0 or more")),
            };
            added.map_err(|why| numbers.fault(why))?;
        }
        Ok(problem)
    }

    /// Reads a solution file for this problem. The coloring is not yet checked.
    pub fn read_solution(&self, path: impl AsRef<Path>) -> Result<Coloring> {
        let path = path.as_ref();
        self.parse_solution(&path.to_string_lossy(), &files::read_text(path)?)
    }

    /// Parses a solution for this problem. The coloring is not yet checked.
    pub fn parse_solution(&self, file: &str, text: &str) -> Result<Coloring> {
        let mut numbers = Numbers::new(file, text);
        let (nodes, registers) = numbers.header()?;
        if (nodes, registers) != (self.nodes(), self.registers()) {
            return Err(numbers.fault(format_args!(
                "the solution is for N = {nodes}, K = {registers}, but the problem has N = {}, K = {}",
                self.nodes(),
                self.registers()
            )));
        }
        let mut coloring = Vec::with_capacity(nodes);
        for _ in 0..nodes {
            let color = numbers.index("a color")?;
            if color >= registers {
                let reason = format_args!("color {color} is out of range: K is {registers}");
                return Err(numbers.fault(reason));
            }
            coloring.push(Color::new(color));
        }
        if !numbers.is_exhausted() {
            return Err(numbers.fault(format_args!("there are more than {nodes} colors")));
        }
        Ok(coloring)
    }

    /// A coloring as the text of a solution file.
    pub fn solution_text(&self, coloring: &[Color]) -> String {
        let mut text = format!("{} {}\n", self.nodes(), self.registers());
        for color in coloring {
            writeln!(text, "{color}").expect("strings accept writes");
        }
        text
    }
}

/// The text of a problem file.
impl Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{} {}", self.nodes(), self.registers())?;
        for (u, v) in self.interferences() {
            writeln!(out, "{u} {v} -1")?;
        }
        for affinity in self.affinities() {
            writeln!(out, "{} {} {}", affinity.u, affinity.v, affinity.weight)?;
        }
        Ok(())
    }
}
