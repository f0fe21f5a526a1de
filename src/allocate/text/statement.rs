//! One line of a function, as it is written.

use super::conventions::{Marks, registers_named};
use super::opcode::Opcode;
use crate::allocate::{Registers, Target};

/// What an operand names.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Term {
    Name(String),
    Number(i64),
}

/// An instruction before lowering.
pub(super) struct Statement {
    pub line: usize,
    pub opcode: Opcode,
    pub results: Vec<(String, Marks)>,
    pub inputs: Vec<(Term, Marks)>,
    /// A call's callee, a jump's or a branch's blocks, or the block of each input of a φ.
    pub labels: Vec<String>,
    pub clobbers: Registers,
}

/// The rest of a line. Commas and parentheses only separate.
pub(super) struct Words<'a>(pub &'a str);

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let separates = |c: char| c.is_whitespace() || ",()".contains(c);
        let rest = self.0.trim_start_matches(separates);
        let end = rest.find(|c| separates(c) || "[]=:".contains(c));
        let (word, rest) = rest.split_at(end.map_or(rest.len(), |end| end.max(1)));
        self.0 = rest;
        (!word.is_empty()).then_some(word)
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}

impl<'a> Words<'a> {
    pub fn peek(&self) -> Option<&'a str> {
        Words(self.0).next()
    }

    /// Skips the next word if it is this one.
    pub fn take_if(&mut self, word: &str) -> bool {
        self.peek() == Some(word) && self.next().is_some()
    }

    pub fn name(&mut self, what: &str) -> Result<String, String> {
        match self.next() {
            Some(word) if is_name(word) => Ok(word.to_owned()),
            Some(word) => Err(format!("expected {what}, not `{word}`")),
            None => Err(format!("expected {what} before the end of the line")),
        }
    }

    pub fn finish(mut self) -> Result<(), String> {
        self.next()
            .map_or(Ok(()), |word| Err(format!("unexpected `{word}`")))
    }

    fn marks(&mut self, target: &Target) -> Result<Marks, String> {
        if !self.take_if("[") {
            return Ok(Marks::default());
        }
        let (inside, rest) = self.0.split_once(']').ok_or("`[` has no `]`")?;
        self.0 = rest;
        Marks::parse(target, Words(inside))
    }

    /// Names with their marks, to the end.
    pub fn definitions(mut self, target: &Target) -> Result<Vec<(String, Marks)>, String> {
        let mut definitions = Vec::new();
        while self.peek().is_some() {
            definitions.push((self.name("a value's name")?, self.marks(target)?));
        }
        Ok(definitions)
    }

    fn input(&mut self, target: &Target) -> Result<(Term, Marks), String> {
        let term = match self.peek().and_then(|word| word.parse().ok()) {
            Some(number) => {
                self.next();
                Term::Number(number)
            }
            None => Term::Name(self.name("a value or a 64-bit integer")?),
        };
        Ok((term, self.marks(target)?))
    }
}

impl Statement {
    /// An instruction with no operands.
    pub fn bare(line: usize, opcode: Opcode, labels: Vec<String>) -> Self {
        Self {
            line,
            opcode,
            results: Vec::new(),
            inputs: Vec::new(),
            labels,
            clobbers: Registers::EMPTY,
        }
    }

    /// Reads a lower-case line that has no comment.
    pub fn parse(target: &Target, line: usize, text: &str) -> Result<Self, String> {
        let (results, rest) = text.split_once('=').unwrap_or(("", text));
        let mut words = Words(rest);
        let opcode = Opcode::named(&words.name("an instruction")?)?;
        let mut statement = Self::bare(line, opcode, Vec::new());
        statement.results = Words(results).definitions(target)?;
        let Self { inputs, labels, .. } = &mut statement;
        match opcode {
            Opcode::Call => labels.push(words.name("the callee's name")?),
            Opcode::Jump => labels.push(words.name("a block's name")?),
            Opcode::Branch => {
                inputs.push(words.input(target)?);
                labels.extend([words.name("a block's name")?, words.name("a second block")?]);
            }
            _ => {}
        }
        while words.peek().is_some_and(|word| word != "clobbers") {
            if opcode == Opcode::Phi {
                labels.push(words.name("a block's name")?);
                if !words.take_if(":") {
                    return Err("write each input of a phi as `block: value`".into());
                }
            }
            inputs.push(words.input(target)?);
        }
        for name in words.skip(1) {
            statement.clobbers = statement.clobbers | registers_named(target, name)?;
        }
        opcode.check_counts(statement.results.len(), statement.inputs.len())?;
        statement
            .fault()
            .map_or(Ok(statement), |why| Err(why.into()))
    }

    fn fault(&self) -> Option<&'static str> {
        let results = || self.results.iter().map(|result| result.1);
        let inputs = || self.inputs.iter().map(|input| input.1);
        let is_marked = results().chain(inputs()).any(|m| m != Marks::default());
        Some(match self.opcode {
            Opcode::Phi if is_marked || !self.clobbers.is_empty() => {
                "a phi takes no marks and clobbers nothing"
            }
            Opcode::Const if matches!(self.inputs[0].0, Term::Name(_)) => "`const` takes a number",
            _ if results().any(|m| m.tied) || inputs().any(|m| m.early) => {
                "`tied` marks an input, and `early` a result"
            }
            opcode
                if results().any(|m| m.stack)
                    || opcode != Opcode::Call && inputs().any(|m| m.stack) =>
            {
                "`stack` marks a parameter or a call's argument"
            }
            _ => return None,
        })
    }

    /// The input of a φ that comes from this predecessor.
    pub fn input_from(&self, block: &str) -> &Term {
        let position = self.labels.iter().position(|label| label == block);
        &self.inputs[position.expect("a phi names each predecessor")].0
    }
}
