//! A target with its `[llvm]` section: what is ours to choose about one of LLVM's architectures.

use crate::allocate::Target;
use crate::{Error, Result, files};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;

const KEYS: [&str; 8] = [
    "triple",
    "clang-flags",
    "architectures",
    "encoding",
    "invariant",
    "names",
    "spill-as",
    "swaps",
];

/// Keys of release 0.1.0, for what LLVM now tells us itself. They are ignored.
const RETIRED_KEYS: &str = "flags stop-after start-after call-mask frame-pointer base-pointer \
    untracked address jump branches barriers constrained untied constants repeated-as loads \
    sub-registers high-byte views folds zero-folds";

/// An instruction with which two whole registers of a bank can trade their contents.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Swap {
    /// It writes both, and reads both.
    Exchange(String),
    /// It writes one, and reads two. It takes three of these.
    Xor(String),
}

/// The value of `encoding` in a target file.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Family {
    X86,
    Riscv,
    Aarch64,
}

/// The section as it is written. docs/targets.md describes each key.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Section {
    pub triple: String,
    #[serde(default)]
    clang_flags: Vec<String>,
    architectures: Vec<String>,
    pub encoding: Option<Family>,
    #[serde(default)]
    pub invariant: Vec<String>,
    #[serde(default)]
    pub names: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    pub spill_as: BTreeMap<String, String>,
    #[serde(default)]
    pub swaps: BTreeMap<String, Swap>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Clone)]
pub(super) struct Machine {
    pub target: Target,
    pub section: Section,
    /// The target's name or path, for messages.
    pub file: String,
}

/// Whether a word is the pattern, or begins like a pattern that ends with `*`.
pub(super) fn matches(pattern: &str, word: &str) -> bool {
    (pattern.strip_suffix('*')).map_or(pattern == word, |start| word.starts_with(start))
}

impl Machine {
    /// A bundled target by name, or a target file by path.
    pub fn load(name: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            llvm: Option<Section>,
        }
        let target = Target::load(name)?;
        let file: File = files::parse_toml(name, &target.source)?;
        let missing = || Error::Input(format!("target `{name}` has no [llvm] section"));
        let machine = Self {
            section: file.llvm.ok_or_else(missing)?,
            file: name.into(),
            target,
        };
        let Section { others, swaps, .. } = &machine.section;
        let is_retired = |key: &str| RETIRED_KEYS.split(' ').any(|retired| retired == key);
        if let Some(key) = others.keys().find(|key| !is_retired(key)) {
            return Err(machine.fault(key, Error::unknown("key", key, &KEYS)));
        }
        match (swaps.keys()).find(|bank| !machine.target.classes.contains_key(*bank)) {
            Some(bank) => Err(machine.fault(bank, format!("`{bank}` is no bank of this target"))),
            None => Ok(machine),
        }
    }

    /// An error at the line of the target's file that has this word.
    pub fn fault(&self, word: &str, reason: impl std::fmt::Display) -> Error {
        let source = &self.target.source;
        Error::at_offset(&self.file, source, source.rfind(word).unwrap_or(0), reason)
    }

    /// What makes clang compile for this target.
    pub fn clang_arguments(&self) -> Vec<String> {
        let triple = format!("--target={}", self.section.triple);
        [&[triple][..], &self.section.clang_flags].concat()
    }

    fn fits(&self, triple: &str) -> bool {
        let architecture = triple.split('-').next().unwrap_or_default();
        (self.section.architectures.iter()).any(|known| matches(known, architecture))
    }

    /// The named target, which must fit LLVM's `triple`, or else the bundled one that does, if any.
    /// `registers` keeps that many of each bank.
    pub fn for_triple(
        triple: &str,
        name: Option<&str>,
        registers: Option<usize>,
    ) -> Result<Option<Self>> {
        let found = match name.map(Self::load).transpose()? {
            Some(named) if !named.fits(triple) => {
                let reason = format!("the code is for {triple}, not for target `{}`", named.file);
                return Err(Error::Input(reason));
            }
            Some(named) => Some(named),
            None => (Target::bundled().flat_map(Self::load)).find(|machine| machine.fits(triple)),
        };
        let shrink = |machine: Self| match registers {
            Some(count) => Ok(Self {
                target: machine.target.shrunk(count)?,
                ..machine
            }),
            None => Ok(machine),
        };
        found.map(shrink).transpose()
    }
}
