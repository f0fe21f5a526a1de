//! The lines of a file, gathered into functions and blocks.

use super::conventions::Marks;
use super::opcode::Opcode;
use super::statement::{Statement, Words};
use crate::allocate::{MAX_INSTRUCTIONS, Target, size_limit};
use crate::{Error, Result};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::iter::Peekable;

/// A line's number, and what is wrong with it.
pub(crate) type Fault = (usize, String);

pub(super) struct SourceBlock {
    pub name: String,
    pub line: usize,
    pub frequency: f64,
    /// The φs come first, and the last one ends the block.
    pub statements: Vec<Statement>,
    /// One for each label of the last statement.
    pub successors: Vec<usize>,
    /// Each of them once.
    pub predecessors: Vec<usize>,
}

/// A function as it is written.
pub(super) struct Source {
    pub name: String,
    pub line: usize,
    pub parameters: Vec<(String, Marks)>,
    pub blocks: Vec<SourceBlock>,
}

/// The lines that say something, numbered and without their comments.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let text = text.trim_start_matches('\u{feff}');
    let code = text.lines().flat_map(|line| line.split('\r'));
    let code = code.map(|line| line.split('#').next().unwrap_or_default().trim());
    (1..).zip(code).filter(|line| !line.1.is_empty())
}

/// The rest of a line that starts with this word, in any letter case.
pub(crate) fn after<'a>(keyword: &str, line: &'a str) -> Option<&'a str> {
    let (first, rest) = line.split_once(char::is_whitespace)?;
    first.eq_ignore_ascii_case(keyword).then(|| rest.trim())
}

/// The `target` and `registers` lines that come before a file's functions.
#[derive(Default)]
pub(crate) struct Header<'a> {
    /// With the number of its line.
    pub target: Option<(usize, &'a str)>,
    pub registers: Option<usize>,
}

impl<'a> Header<'a> {
    pub fn take(
        file: &str,
        lines: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
    ) -> Result<Self> {
        let mut header = Self::default();
        while let Some(&(line, text)) = lines.peek() {
            let fault = |reason| Error::at_line(file, line, reason);
            let is_repeated = if let Some(name) = after("target", text) {
                header.target.replace((line, name)).is_some()
            } else if let Some(count) = after("registers", text) {
                let count = count.parse().ok().filter(|&count| count > 0);
                let count = count.ok_or_else(|| fault("`registers` takes a positive number"))?;
                header.registers.replace(count).is_some()
            } else {
                break;
            };
            if is_repeated {
                return Err(fault("a file has one such line at most"));
            }
            lines.next();
        }
        Ok(header)
    }
}

impl SourceBlock {
    fn new(name: String, line: usize, frequency: f64) -> Self {
        Self {
            name,
            line,
            frequency,
            statements: Vec::new(),
            successors: Vec::new(),
            predecessors: Vec::new(),
        }
    }

    /// Reads `NAME: [frequency N]`.
    fn parse(line: usize, text: &str) -> Result<Self, String> {
        let mut words = Words(text);
        let name = words.name("a block's name")?;
        words.next();
        let frequency = match words.take_if("frequency") {
            true => words.next().and_then(|word| word.parse().ok()),
            false => Some(1.0),
        };
        let frequency = frequency.filter(|f: &f64| f.is_finite() && *f >= 0.0);
        let frequency = frequency.ok_or("a frequency is a number that is not negative")?;
        words.finish()?;
        Ok(Self::new(name, line, frequency))
    }

    fn is_ended(&self) -> bool {
        let last = self.statements.last();
        last.is_some_and(|last| last.opcode.ends_block())
    }

    pub fn phis(&self) -> impl Iterator<Item = &Statement> {
        let statements = self.statements.iter();
        statements.take_while(|statement| statement.opcode == Opcode::Phi)
    }
}

impl Source {
    /// Reads `NAME(PARAMETERS)`.
    fn start(target: &Target, line: usize, header: &str) -> Result<Self, String> {
        let mut words = Words(header);
        let name = words.name("the function's name")?;
        let parameters = Words(&words.0.to_lowercase()).definitions(target)?;
        if let Some(twice) = parameters.iter().map(|p| &p.0).duplicates().next() {
            return Err(format!("parameter {twice} is listed twice"));
        }
        let place = |&Marks { fixed, stack, .. }: &Marks| Marks {
            fixed,
            stack,
            ..Marks::default()
        };
        if parameters.iter().any(|(_, marks)| *marks != place(marks)) {
            return Err("a parameter's mark is a register or `stack`".into());
        }
        Ok(Self {
            name,
            line,
            parameters,
            blocks: Vec::new(),
        })
    }

    /// Reads a label or a statement. Returns how many statements that adds.
    fn add(&mut self, target: &Target, line: usize, text: &str) -> Result<usize, String> {
        let text = &text.to_lowercase();
        if Words(text).nth(1) == Some(":") {
            let block = SourceBlock::parse(line, text)?;
            let open = self.blocks.last_mut().filter(|last| !last.is_ended());
            let jumps = usize::from(open.is_some());
            if let Some(open) = open {
                let labels = vec![block.name.clone()];
                (open.statements).push(Statement::bare(line, Opcode::Jump, labels));
            }
            self.blocks.push(block);
            return Ok(jumps);
        }
        let statement = Statement::parse(target, line, text)?;
        if self.blocks.is_empty() {
            (self.blocks).push(SourceBlock::new("entry".into(), line, 1.0));
        }
        let block = self.blocks.last_mut().expect("there is a block");
        let follows_code = (block.statements.last()).is_some_and(|s| s.opcode != Opcode::Phi);
        if block.is_ended() {
            return Err(format!("block {} has ended; start another", block.name));
        } else if statement.opcode == Opcode::Phi && follows_code {
            return Err("a phi must come before its block's other instructions".into());
        }
        block.statements.push(statement);
        Ok(1)
    }

    /// Finds the blocks that the labels name.
    fn link(&mut self) -> Result<(), Fault> {
        if !self.blocks.last().is_some_and(SourceBlock::is_ended) {
            let line = self.blocks.last().map_or(self.line, |block| {
                block.statements.last().map_or(block.line, |last| last.line)
            });
            let reason = format!("function {} must end in ret, jump or branch", self.name);
            return Err((line, reason));
        }
        let mut positions = FxHashMap::default();
        for (index, block) in self.blocks.iter().enumerate() {
            if positions.insert(block.name.clone(), index).is_some() {
                return Err((block.line, format!("block {} is there twice", block.name)));
            }
        }
        for index in 0..self.blocks.len() {
            let last = self.blocks[index].statements.last().expect("it has ended");
            let find = |label: &String| match positions.get(label) {
                Some(0) => Err((last.line, "the first block cannot be jumped to".into())),
                Some(&position) => Ok(position),
                None => Err((last.line, format!("there is no block {label}"))),
            };
            let successors: Vec<usize> = last.labels.iter().map(find).try_collect()?;
            for &successor in successors.iter().dedup() {
                self.blocks[successor].predecessors.push(index);
            }
            self.blocks[index].successors = successors;
        }
        for block in &self.blocks {
            let names = || block.predecessors.iter().map(|&p| &self.blocks[p].name);
            let differs = |phi: &&Statement| phi.labels.iter().sorted().ne(names().sorted());
            if let Some(phi) = block.phis().find(differs) {
                let names = names().join(", ");
                let reason = format!("the phi needs one input for each predecessor ({names})");
                return Err((phi.line, reason));
            }
        }
        Ok(())
    }
}

/// The functions in the lines that follow a file's `target` and `registers`.
pub(super) fn functions<'a>(
    target: &Target,
    lines: impl Iterator<Item = (usize, &'a str)>,
) -> Result<Vec<Source>, Fault> {
    let (mut sources, mut names) = (Vec::<Source>::new(), FxHashSet::default());
    // The statements of the current function.
    let mut size = 0;
    for (line, text) in lines {
        let at = |reason| (line, reason);
        match (after("function", text), sources.last_mut()) {
            (Some(header), _) if !header.contains('=') => {
                let source = Source::start(target, line, header).map_err(at)?;
                if !names.insert(source.name.clone()) {
                    return Err(at(format!("function {} is there twice", source.name)));
                }
                sources.push(source);
                size = 0;
            }
            (_, Some(source)) => {
                size += source.add(target, line, text).map_err(at)?;
                if size > MAX_INSTRUCTIONS {
                    return Err(at(size_limit()));
                }
            }
            (_, None) => return Err(at("expected `function NAME(PARAMETERS)`".into())),
        }
    }
    if sources.is_empty() {
        return Err((1, "the file has no function".into()));
    }
    sources.iter_mut().try_for_each(Source::link)?;
    Ok(sources)
}
