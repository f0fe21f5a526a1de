//! What MIR leaves unsaid about a machine: the `[llvm]` section of its target file.

use crate::allocate::{Register, Registers, Target};
use crate::{Error, Result, files};
use itertools::iproduct;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::collections::BTreeMap;

/// Opcodes, each of which may begin or end with `*`.
#[derive(Deserialize)]
pub(super) struct Patterns(Vec<String>);

impl Patterns {
    pub fn contains(&self, opcode: &str) -> bool {
        self.0.iter().any(|pattern| {
            pattern == opcode
                || (pattern.strip_suffix('*')).is_some_and(|start| opcode.starts_with(start))
                || (pattern.strip_prefix('*')).is_some_and(|end| opcode.ends_with(end))
        })
    }
}

/// One width at which a bank's registers hold values.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct View {
    bank: String,
    /// Which of a register's names it uses.
    pub column: usize,
    pub bytes: usize,
    pub load: String,
    pub store: String,
    /// Empty if the bank can only swap through memory.
    #[serde(default)]
    pub swap: Vec<String>,
    /// LLVM's classes, by the target's class that has their members.
    classes: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Folds {
    stems: Vec<String>,
    sizes: Option<Vec<String>>,
    forms: Vec<(String, String, usize)>,
}

/// The section as it is written. docs/llvm.md describes each key.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) struct Facts {
    pub triple: String,
    pub architectures: Vec<String>,
    pub flags: Vec<String>,
    pub stop_after: String,
    pub start_after: String,
    pub call_mask: String,
    frame_pointer: String,
    base_pointer: String,
    untracked: Vec<String>,
    invariant: Vec<String>,
    pub address: String,
    pub jump: String,
    pub branches: Patterns,
    pub barriers: Patterns,
    pub constrained: Patterns,
    pub untied: Patterns,
    pub constants: Patterns,
    #[serde(default)]
    pub repeated_as: BTreeMap<String, String>,
    pub loads: Patterns,
    #[serde(default)]
    pub sub_registers: BTreeMap<String, usize>,
    pub high_byte: Option<usize>,
    names: BTreeMap<String, Vec<String>>,
    pub views: Vec<View>,
    #[serde(default)]
    folds: Vec<Folds>,
    #[serde(default)]
    pub zero_folds: BTreeMap<String, String>,
}

/// One of LLVM's register classes.
#[derive(Clone, Copy)]
pub(super) struct Class {
    /// Its position in [`Facts::views`].
    pub view: usize,
    pub members: Registers,
    /// All registers that have its width.
    pub widest: Registers,
}

/// What a physical register's name stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Physical {
    /// A register of the target, and the column of this name.
    Tracked(Register, usize),
    /// One that no value is given, such as the flags.
    Untracked,
    /// One that reads the same everywhere.
    Invariant,
}

/// A target with its LLVM facts, indexed for look-up.
pub(super) struct Machine {
    pub target: Target,
    pub facts: Facts,
    pub classes: FxHashMap<String, Class>,
    pub physical: FxHashMap<String, Physical>,
    /// By opcode: each operand that can be in memory, with the opcode for that.
    pub folds: FxHashMap<String, Vec<(usize, String)>>,
    pub frame_pointer: Register,
    pub base_pointer: Register,
    names: Vec<Vec<String>>,
}

impl Machine {
    /// A bundled target by name, or a target file by path.
    pub fn load(name: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            llvm: Option<Facts>,
        }
        let target = Target::load(name)?;
        let source = target.source.clone();
        let fault = |offset, reason: &str| Error::at_offset(name, &source, offset, reason);
        let file: File = files::parse_toml(name, &source)?;
        let missing = || Error::Input(format!("target `{name}` has no [llvm] section for MIR"));
        Self::new(target, file.llvm.ok_or_else(missing)?).map_err(|word| {
            let reason = format!("`{word}` is no register or class of this target");
            fault(source.rfind(&word).unwrap_or(0), &reason)
        })
    }

    /// The named target, which must fit LLVM's `triple`, or else the bundled one that does.
    pub fn for_triple(triple: &str, name: Option<&str>) -> Result<Self> {
        let architecture = triple.split('-').next().unwrap_or_default();
        // Other systems and x32 have other conventions and stack layouts.
        let is_linux = triple.contains("-linux") && !triple.ends_with("x32");
        let fits = |machine: &Self| {
            is_linux && (machine.facts.architectures.iter()).any(|known| known == architecture)
        };
        let found = match name {
            Some(name) => Some(Self::load(name)?).filter(fits),
            None => Target::bundled().flat_map(Self::load).find(fits),
        };
        found.ok_or_else(|| {
            Error::Input(match name {
                Some(name) => format!("the code is for {triple}, not for target `{name}`"),
                None => format!("no bundled target is for {triple}"),
            })
        })
    }

    /// A fault is the name that is unknown.
    fn new(target: Target, facts: Facts) -> Result<Self, String> {
        let register = |name: &String| target.register(name).ok_or_else(|| name.clone());
        let class = |name: &String| target.classes.get(name).ok_or_else(|| name.clone());
        let all = Registers::all(target.register_count()).iter();
        let mut names: Vec<_> = all.map(|r| vec![target.register_name(r).into()]).collect();
        for (name, columns) in facts.names.iter().filter(|entry| !entry.1.is_empty()) {
            names[register(name)?].clone_from(columns);
        }
        let mut physical = FxHashMap::default();
        for (index, columns) in names.iter().enumerate() {
            for (column, name) in columns.iter().enumerate() {
                let tracked = Physical::Tracked(Register::new(index), column);
                physical.insert(name.clone(), tracked);
            }
        }
        physical.extend((facts.untracked.iter()).map(|name| (name.clone(), Physical::Untracked)));
        physical.extend((facts.invariant.iter()).map(|name| (name.clone(), Physical::Invariant)));
        let mut classes = FxHashMap::default();
        for (index, view) in facts.views.iter().enumerate() {
            let bank = class(&view.bank)?.iter();
            let widest: Registers = bank.filter(|&r| view.column < names[r].len()).collect();
            for (ours, theirs) in &view.classes {
                let class = Class {
                    view: index,
                    members: *class(ours)? & widest,
                    widest,
                };
                classes.extend(theirs.iter().map(|name| (name.clone(), class)));
            }
        }
        let mut folds = FxHashMap::<_, Vec<_>>::default();
        for family in &facts.folds {
            let sizes = family.sizes.clone().unwrap_or(vec![String::new()]);
            for (stem, size, form) in iproduct!(&family.stems, &sizes, &family.forms) {
                let fold = (form.2, format!("{stem}{size}{}", form.1));
                let opcode = format!("{stem}{size}{}", form.0);
                folds.entry(opcode).or_default().push(fold);
            }
        }
        Ok(Self {
            frame_pointer: register(&facts.frame_pointer)?,
            base_pointer: register(&facts.base_pointer)?,
            target,
            facts,
            classes,
            physical,
            folds,
            names,
        })
    }

    /// LLVM's name for a part of a register, if it has that part. Column 0 is the whole.
    pub fn name(&self, register: Register, column: usize) -> Option<&str> {
        self.names[register].get(column).map(String::as_str)
    }

    /// Whether the opcode ends a block.
    pub fn is_terminator(&self, opcode: &str) -> bool {
        self.facts.branches.contains(opcode) || self.facts.barriers.contains(opcode)
    }
}
