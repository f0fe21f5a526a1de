//! One function's document in a MIR file: its header's sections, and its blocks of instructions.

use super::syntax::{Line, leading_number};
use super::{Fault, VERSION};
use crate::allocate::{MAX_INSTRUCTIONS, size_limit};
use rustc_hash::FxHashMap;

/// A key of the header at the left margin, with all that is indented under it.
pub(super) struct Section<'a> {
    pub key: &'a str,
    /// The whole text, from the key on.
    pub text: &'a str,
    pub line: usize,
}

/// A basic block as MIR has it.
pub(super) struct MirBlock<'a> {
    pub number: usize,
    pub label: &'a str,
    pub line: usize,
    /// Positions in [`Body::blocks`], with weights that are proportional to the probabilities.
    pub successors: Vec<(usize, u32)>,
    pub live_ins: Vec<&'a str>,
    /// Without the debugger's pseudo-instructions, which name registers that allocation changes.
    pub lines: Vec<Line<'a>>,
}

/// A function as MIR has it.
pub(super) struct Body<'a> {
    pub sections: Vec<Section<'a>>,
    pub blocks: Vec<MirBlock<'a>>,
}

/// The value after `key` in some YAML.
pub(super) fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let rest = text[text.find(key)? + key.len()..].trim_ascii_start();
    rest.split([',', ' ', '\r', '\n']).next()
}

impl<'a> Section<'a> {
    /// The items of a list of `{ id: ... }`, each with its id.
    pub fn items(&self) -> impl Iterator<Item = Result<(usize, &'a str), Fault>> {
        self.text.split("- { id: ").skip(1).map(|item| {
            let fault = || Fault::Malformed(self.line, format!("`{}` has a bad id", self.key));
            Ok((leading_number(item).ok_or_else(fault)?, item))
        })
    }
}

fn parse_successor(text: &str) -> Option<(usize, u32)> {
    let number = leading_number(text.trim_ascii().strip_prefix("%bb.")?)?;
    let Some((_, weight)) = text.split_once("(0x") else {
        return Some((number, 1));
    };
    let weight = u32::from_str_radix(weight.strip_suffix(')')?, 16).ok()?;
    Some((number, weight))
}

impl<'a> MirBlock<'a> {
    fn add(&mut self, number: usize, text: &'a str) -> Result<(), String> {
        if let Some(list) = text.strip_prefix("successors:") {
            for item in list.split_terminator(',') {
                let fault = || format!("`{}` is no successor", item.trim());
                (self.successors).push(parse_successor(item).ok_or_else(fault)?);
            }
        } else if let Some(list) = text.strip_prefix("liveins:") {
            for item in list.split_terminator(',').map(str::trim_ascii) {
                let name = item
                    .split(':')
                    .next()
                    .and_then(|name| name.strip_prefix('$'));
                (self.live_ins).push(name.ok_or_else(|| format!("`{item}` is no register"))?);
            }
        } else if !text.starts_with("DBG_") {
            self.lines.push(Line::parse(number, text)?);
        }
        Ok(())
    }
}

impl<'a> Body<'a> {
    /// Parses the text between `---` and `...`, which starts at line `first` of its file.
    pub fn parse(text: &'a str, first: usize) -> Result<Self, Fault> {
        let mut lines = (first..).zip(text.split_inclusive('\n'));
        let (mut sections, mut start, mut end) = (Vec::<Section>::new(), 0, 0);
        for (line, content) in lines.by_ref() {
            if content.starts_with("body:") {
                break;
            } else if content.starts_with(|first: char| first.is_ascii_alphabetic()) {
                let key = content.split(':').next().unwrap_or_default();
                start = end;
                sections.push(Section { key, text, line });
            }
            end += content.len();
            if let Some(section) = sections.last_mut() {
                section.text = &text[start..end];
            }
        }
        let mut body = Self {
            sections,
            blocks: Vec::new(),
        };
        let mut instructions = 0;
        for (line, content) in lines {
            let count = |body: &Self| body.blocks.last().map_or(0, |last| last.lines.len());
            let before = count(&body);
            body.add(line, content.trim_ascii())?;
            instructions += count(&body).saturating_sub(before);
            // Each block has an instruction too, once it is lowered.
            if instructions.max(body.blocks.len()) > MAX_INSTRUCTIONS {
                return Err(Fault::Malformed(line, size_limit()));
            }
        }
        if body.blocks.is_empty() {
            return Err(Fault::Malformed(first, "the function has no body".into()));
        }
        // MIR states no version. The first key came with version 19, and the second with 20.
        if body.value("frameInfo", "isCalleeSavedInfoValid:").is_none()
            || body.section("noPhis").is_some()
        {
            let reason = format!("MIR from another LLVM than version {VERSION}");
            return Err(Fault::Unsupported(reason));
        }
        body.resolve_successors()?;
        Ok(body)
    }

    fn add(&mut self, line: usize, text: &'a str) -> Result<(), Fault> {
        let malformed = |reason: String| Fault::Malformed(line, reason);
        if text.is_empty() || text.starts_with(';') {
            Ok(())
        } else if text.ends_with('{') {
            Err(Fault::Unsupported("instruction bundles".into()))
        } else if let Some(rest) = text.strip_prefix("bb.") {
            let number = leading_number(rest).filter(|_| text.ends_with(':'));
            self.blocks.push(MirBlock {
                number: number.ok_or_else(|| malformed("expected `bb.NUMBER:`".into()))?,
                label: text,
                line,
                successors: Vec::new(),
                live_ins: Vec::new(),
                lines: Vec::new(),
            });
            Ok(())
        } else {
            let block = self.blocks.last_mut();
            let block = block.ok_or_else(|| malformed("expected a block's label".into()))?;
            block.add(line, text).map_err(malformed)
        }
    }

    /// Turns the successors' numbers into positions, and merges repeated ones.
    fn resolve_successors(&mut self) -> Result<(), Fault> {
        let mut positions = FxHashMap::default();
        for (position, block) in self.blocks.iter().enumerate() {
            if positions.insert(block.number, position).is_some() {
                let reason = format!("bb.{} is defined twice", block.number);
                return Err(Fault::Malformed(block.line, reason));
            }
        }
        for block in &mut self.blocks {
            let mut places = FxHashMap::default();
            for (number, weight) in std::mem::take(&mut block.successors) {
                let fault = || Fault::Malformed(block.line + 1, format!("there is no bb.{number}"));
                let position = *positions.get(&number).ok_or_else(fault)?;
                let place = *places.entry(position).or_insert_with(|| {
                    block.successors.push((position, 0));
                    block.successors.len() - 1
                });
                block.successors[place].1 = block.successors[place].1.saturating_add(weight);
            }
            for line in &block.lines {
                let is_listed = |number| {
                    positions
                        .get(number)
                        .is_some_and(|p| places.contains_key(p))
                };
                let target = line.tokens.iter().find_map(|token| token.block());
                if let Some(number) = target.as_ref().filter(|number| !is_listed(number)) {
                    let reason = format!("bb.{number} is not among the block's successors");
                    return Err(Fault::Malformed(line.number, reason));
                }
            }
        }
        Ok(())
    }

    pub fn section(&self, key: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.key == key)
    }

    /// The items of a section, as [`Section::items`] has them.
    pub fn items(&self, key: &str) -> impl Iterator<Item = Result<(usize, &'a str), Fault>> {
        self.section(key).into_iter().flat_map(Section::items)
    }

    /// The first value after `key` within a section.
    pub fn value(&self, section: &str, key: &str) -> Option<&'a str> {
        field(self.section(section)?.text, key)
    }
}
