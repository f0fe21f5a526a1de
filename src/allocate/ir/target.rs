//! A machine: its registers, its calling convention and its prices. See docs/targets.md.

use super::{MAX_REGISTERS, Objective, Prices, Register, Registers};
use crate::{Error, Result, files};
use itertools::Itertools;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

macro_rules! bundled {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../../models/targets/", $name, ".toml")))),*]
    };
}

/// The targets in models/targets/.
const BUNDLED: &[(&str, &str)] = bundled![
    "plain", "m68k", "x86-64", "i686", "aarch64", "riscv64", "riscv32", "thumb2"
];
/// The version of the target files' format.
const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct File {
    format: u32,
    name: String,
    banks: Vec<BankFile>,
    #[serde(default)]
    classes: BTreeMap<String, Vec<String>>,
    prices: Prices,
    size: Option<Prices>,
    /// The readers parse these two sections themselves.
    #[serde(rename = "text")]
    _text: Option<IgnoredAny>,
    #[serde(rename = "llvm")]
    _llvm: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct BankFile {
    name: String,
    registers: Vec<String>,
    #[serde(default)]
    callee_saved: Vec<String>,
}

/// A machine with at most 64 registers, numbered in the order of its file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Target {
    /// Its name.
    pub name: String,
    names: Vec<String>,
    /// The register files, such as integer and floating-point. No value moves between two.
    pub banks: Vec<Registers>,
    /// The named sets of registers, the banks among them.
    pub classes: BTreeMap<String, Registers>,
    /// The registers that a function pays for if it writes them.
    pub callee_saved: Registers,
    /// The registers that readers give to values that are not pinned.
    pub allocatable: Registers,
    /// What the prices measure.
    pub objective: Objective,
    /// The prices.
    pub prices: Prices,
    /// Those of the other objective.
    other_prices: Prices,
    /// The file's text, from which each reader takes its own section.
    pub source: String,
}

/// Whether a solution file, which is read in lower case, can have this word for a register.
fn is_register_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    !["", "memory", "omitted"].contains(&&*lower)
        && lower == name.to_lowercase()
        && !name.contains(|c: char| c.is_whitespace() || c == '#')
}

impl Target {
    /// A bundled target by name, or a target file by path. Prices can follow, as in `m68k:load=4`.
    pub fn load(spelling: &str) -> Result<Self> {
        let (name_or_path, changes) = Self::split_prices(spelling);
        let mut target = Self::load_whole(name_or_path)?;
        if !changes.is_empty() {
            let fault = |why| Error::Input(format!("target `{spelling}`: {why}"));
            target.prices = target.prices.with(&changes).map_err(fault)?;
            // The order of prices may not allow the same change in bytes.
            let bytes = target.other_prices;
            target.other_prices = bytes.with(&changes).unwrap_or(bytes);
            // A results folder knows a target by its text.
            target.source += &format!("\n# {}\n", changes.join(" "));
        }
        Ok(target)
    }

    /// A target's name or path, and each `price=N` that follows it.
    pub(crate) fn split_prices(mut spelling: &str) -> (&str, Vec<&str>) {
        let mut changes = Vec::new();
        while let Some((rest, change)) = spelling.rsplit_once(':')
            && change.contains('=')
            && !Path::new(spelling).exists()
        {
            changes.insert(0, change);
            spelling = rest;
        }
        (spelling, changes)
    }

    fn load_whole(name_or_path: &str) -> Result<Self> {
        let path = Path::new(name_or_path);
        match BUNDLED
            .iter()
            .find(|target| target.0.eq_ignore_ascii_case(name_or_path))
        {
            Some((name, text)) => Self::parse(name, text),
            None if path.exists() || path.extension().is_some() => {
                Self::parse(name_or_path, &files::read_text(path)?)
            }
            None => Err(Error::unknown(
                "target",
                name_or_path,
                &Self::bundled().collect_vec(),
            )),
        }
    }

    /// The same, [shrunk](Self::shrunk) if a number of registers is given.
    pub fn load_with(name_or_path: &str, registers: Option<usize>) -> Result<Self> {
        let target = Self::load(name_or_path)?;
        match registers {
            Some(count) => target.shrunk(count),
            None => Ok(target),
        }
    }

    /// The name or path to load for a target that `file` names. A path is relative to that file.
    pub(crate) fn locate(file: &Path, name_or_path: &str) -> String {
        let path = file.with_file_name(name_or_path);
        match Path::new(name_or_path).extension() {
            Some(_) => path.to_string_lossy().into_owned(),
            None => name_or_path.to_owned(),
        }
    }

    /// The names of the bundled targets.
    pub fn bundled() -> impl Iterator<Item = &'static str> {
        BUNDLED.iter().map(|target| target.0)
    }

    /// Parses a target file. `file` names it in messages.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let fault = |offset, reason: &str| Error::at_offset(file, text, offset, reason);
        let parsed: File = files::parse_toml(file, text)?;
        Self::new(parsed, text)
            .map_err(|(word, reason)| fault(text.rfind(&word).unwrap_or(0), &reason))
    }

    /// A fault comes with a word of the file that locates it.
    fn new(file: File, source: &str) -> Result<Self, (String, String)> {
        let names = file
            .banks
            .iter()
            .flat_map(|bank| bank.registers.clone())
            .collect_vec();
        let fault = |word: &str, reason: String| Err((word.to_owned(), reason));
        if file.format != FORMAT {
            return fault(
                "format",
                format!("format {} needs a newer regopt", file.format),
            );
        } else if names.len() > MAX_REGISTERS
            || file.banks.is_empty()
            || file.banks.iter().any(|bank| bank.registers.is_empty())
        {
            return fault(
                "registers",
                format!("each bank needs a register, and all have {MAX_REGISTERS} at most"),
            );
        } else if let Some(name) = names
            .iter()
            .duplicates_by(|name| name.to_lowercase())
            .next()
        {
            return fault(
                &format!("\"{name}\""),
                format!("register `{name}` is listed twice"),
            );
        } else if let Some(name) = names.iter().find(|name| !is_register_name(name)) {
            let reason = format!(
                "a solution could not name a register `{name}`: use one ASCII word, other than `memory` and `omitted`"
            );
            return fault(&format!("\"{name}\""), reason);
        } else if let Some(name) = (file.banks.iter().map(|bank| &bank.name))
            .chain(file.classes.keys())
            .duplicates_by(|name| name.to_lowercase())
            .next()
        {
            return fault(name, format!("two banks or classes are named `{name}`"));
        } else if let Some(reason) = file.prices.fault() {
            return fault("[prices]", reason);
        } else if let Some(reason) = file.size.and_then(|bytes| bytes.fault()) {
            return fault("[size]", reason);
        }
        let mut target = Self {
            name: file.name,
            banks: Vec::new(),
            classes: BTreeMap::new(),
            callee_saved: Registers::EMPTY,
            allocatable: Registers::all(names.len()),
            objective: Objective::Speed,
            prices: file.prices,
            other_prices: Prices {
                weighted: false,
                ..file.size.unwrap_or(file.prices)
            },
            source: source.to_owned(),
            names,
        };
        let set = |target: &Self, names: &[String]| -> Result<Registers, _> {
            let unknown = |name| (format!("\"{name}\""), format!("`{name}` is in no bank"));
            names
                .iter()
                .map(|name| target.register(name).ok_or_else(|| unknown(name)))
                .collect()
        };
        for bank in file.banks {
            let registers = set(&target, &bank.registers)?;
            target.callee_saved = target.callee_saved | set(&target, &bank.callee_saved)?;
            target.banks.push(registers);
            target.classes.insert(bank.name, registers);
        }
        for (name, members) in file.classes {
            let members = set(&target, &members)?;
            if members.is_empty() || !target.banks.iter().any(|&bank| members.is_subset(bank)) {
                return fault(
                    &name,
                    format!("class `{name}` must be registers of one bank"),
                );
            }
            target.classes.insert(name, members);
        }
        Ok(target)
    }

    /// The same machine with only the first `count` registers of each bank left to allocate.
    pub fn shrunk(mut self, count: usize) -> Result<Self> {
        if count == 0 {
            return Err(Error::Input("a target needs at least one register".into()));
        }
        self.allocatable = self
            .banks
            .iter()
            .flat_map(|bank| bank.iter().take(count))
            .collect();
        Ok(self)
    }

    /// The same machine with the prices of this objective.
    pub fn for_objective(mut self, objective: Objective) -> Self {
        if std::mem::replace(&mut self.objective, objective) != objective {
            std::mem::swap(&mut self.prices, &mut self.other_prices);
        }
        self
    }

    /// The number of registers in all banks.
    pub fn register_count(&self) -> usize {
        self.names.len()
    }

    /// The register with this name, in any letter case.
    pub fn register(&self, name: &str) -> Option<Register> {
        self.names
            .iter()
            .position(|known| known.eq_ignore_ascii_case(name))
            .map(Register::new)
    }

    /// A register's name.
    pub fn register_name(&self, register: Register) -> &str {
        &self.names[register]
    }

    /// The bank that these registers are in.
    pub fn bank_of(&self, registers: Registers) -> Registers {
        let bank = self.banks.iter().find(|&&bank| registers.is_subset(bank));
        bank.copied().unwrap_or_default()
    }
}
