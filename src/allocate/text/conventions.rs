//! What a target's `[text]` section says, and the marks that constrain an operand.

use super::opcode::Opcode;
use crate::allocate::{Register, Registers, Target};
use crate::{Error, Result, files};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::collections::BTreeMap;
use toml::Spanned;

/// The constraints on one operand, as in `x[data, prefer d0]`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Marks {
    pub class: Option<Registers>,
    pub fixed: Option<Register>,
    pub preferred: Option<Registers>,
    pub tied: bool,
    pub early: bool,
    pub memory: bool,
    pub stack: bool,
}

/// The register or the class with this name.
pub(super) fn registers_named(target: &Target, name: &str) -> Result<Registers, String> {
    let mut classes = target.classes.iter();
    let class = classes.find(|class| class.0.eq_ignore_ascii_case(name));
    (target.register(name).map(Registers::only))
        .or(class.map(|class| *class.1))
        .ok_or_else(|| format!("`{name}` is no register or class of target {}", target.name))
}

impl Marks {
    /// Reads lower-case words.
    pub fn parse<'a>(
        target: &Target,
        mut words: impl Iterator<Item = &'a str>,
    ) -> Result<Self, String> {
        let mut marks = Self::default();
        while let Some(word) = words.next() {
            match word {
                "tied" => marks.tied = true,
                "early" => marks.early = true,
                "memory" => marks.memory = true,
                "stack" => marks.stack = true,
                "prefer" => {
                    let name = words.next().ok_or("`prefer` needs a register or class")?;
                    let named = registers_named(target, name)?;
                    marks.preferred = Some(marks.preferred.unwrap_or_default() | named);
                }
                _ => match target.register(word) {
                    Some(_) if marks.fixed.is_some() => {
                        return Err("an operand is fixed to one register at most".into());
                    }
                    Some(register) => marks.fixed = Some(register),
                    None => marks.narrow(Some(registers_named(target, word)?)),
                },
            }
        }
        Ok(marks)
    }

    fn narrow(&mut self, class: Option<Registers>) {
        self.class = self.class.into_iter().chain(class).reduce(|a, b| a & b);
    }

    /// Both sets of constraints. Where only one can hold, it is this one's.
    pub fn with(mut self, other: Self) -> Self {
        self.narrow(other.class);
        Self {
            class: self.class,
            fixed: self.fixed.or(other.fixed),
            preferred: self.preferred.or(other.preferred),
            tied: self.tied || other.tied,
            early: self.early || other.early,
            memory: self.memory || other.memory,
            stack: self.stack || other.stack,
        }
    }
}

/// What the machine asks of every instruction with one opcode.
#[derive(Default, Clone)]
pub(super) struct Rule {
    pub results: Vec<Marks>,
    pub inputs: Vec<Marks>,
    pub clobbers: Registers,
}

#[derive(Deserialize)]
struct File {
    text: Option<Section>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Section {
    arguments: Vec<Spanned<String>>,
    result: Spanned<String>,
    #[serde(default)]
    instructions: BTreeMap<Spanned<String>, RuleFile>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RuleFile {
    results: Vec<Spanned<String>>,
    inputs: Vec<Spanned<String>>,
    clobbers: Vec<Spanned<String>>,
}

/// A target, with its conventions for the text format.
#[derive(Clone)]
pub(super) struct Conventions {
    pub target: Target,
    pub arguments: Vec<Register>,
    pub result: Register,
    pub rules: FxHashMap<Opcode, Rule>,
}

impl Conventions {
    /// `file` names the target in messages.
    pub fn new(file: &str, target: Target) -> Result<Self> {
        let fault = |offset, reason: &str| Error::at_offset(file, &target.source, offset, reason);
        let parsed: File = files::parse_toml(file, &target.source)?;
        let section = (parsed.text)
            .ok_or_else(|| fault(0, "the target has no [text] section, which .fn files need"))?;
        let at = |word: &Spanned<String>, reason: String| fault(word.span().start, &reason);
        let register = |name: &Spanned<String>| {
            let found = target.register(name.get_ref());
            found.ok_or_else(|| at(name, format!("`{name}` is in no bank")))
        };
        let marks = |text: &Spanned<String>| {
            let lower = text.get_ref().to_lowercase().replace(',', " ");
            Marks::parse(&target, lower.split_whitespace()).map_err(|why| at(text, why))
        };
        let mut rules = FxHashMap::default();
        for (name, rule) in &section.instructions {
            let opcode = Opcode::named(&name.get_ref().to_lowercase());
            let rule = Rule {
                results: rule.results.iter().map(marks).collect::<Result<_>>()?,
                inputs: rule.inputs.iter().map(marks).collect::<Result<_>>()?,
                clobbers: rule.clobbers.iter().map(register).collect::<Result<_>>()?,
            };
            rules.insert(opcode.map_err(|why| at(name, why))?, rule);
        }
        let arguments = section.arguments.iter().map(register);
        Ok(Self {
            arguments: arguments.collect::<Result<_>>()?,
            result: register(&section.result)?,
            rules,
            target,
        })
    }

    /// The registers in which values rest: those of the first bank that are left to allocate.
    pub fn general(&self) -> Registers {
        self.target.banks[0] & self.target.allocatable
    }

    /// Gives each argument that has no place yet the next argument register, or else the stack.
    pub fn place_arguments(&self, arguments: &mut [Marks]) {
        let taken: Registers = arguments.iter().filter_map(|marks| marks.fixed).collect();
        let mut free = self.arguments.iter().filter(|&&r| !taken.contains(r));
        for marks in arguments {
            if marks.fixed.is_none() && !marks.stack {
                marks.fixed = free.next().copied();
            }
            marks.stack = marks.fixed.is_none();
        }
    }
}
