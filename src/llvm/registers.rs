//! How LLVM's many physical registers lie over the few of a target.
//!
//! `al`, `eax` and `rax` are all our `rax`. A value has one of our registers to itself, whatever
//! its width. What overlaps none of ours, such as the flags, is outside the model.

use super::facts::{self, Architecture, Part, Physical};
use super::machine::Machine;
use crate::Result;
use crate::allocate::{Register, Registers};
use rustc_hash::FxHashMap;

pub(super) struct RegisterFile {
    architecture: Architecture,
    /// By our register: the physical one that has its name.
    pub named: Vec<Physical>,
    /// By unit: our register that has it.
    owners: FxHashMap<usize, Register>,
    /// By physical register: ours that it overlaps.
    covers: Vec<Registers>,
    /// By physical register: whether it is a part of ours that does not begin at bit 0, as `ah`.
    is_high: Vec<bool>,
    /// By physical register: whether a constant's definition may read it.
    is_invariant: Vec<bool>,
}

/// The position of the register with this name. RISC-V has only `f0_d`, `f0_f` and so on for `f0`.
fn find(registers: &[facts::Register], name: &str) -> Option<Physical> {
    let name = name.to_lowercase();
    let has_width = |register: &facts::Register| {
        let suffix = register.name.strip_prefix(&name);
        suffix.is_some_and(|suffix| suffix.len() == 2 && suffix.starts_with('_'))
    };
    let exact = registers.iter().position(|register| register.name == name);
    exact.or_else(|| registers.iter().position(has_width))
}

impl RegisterFile {
    pub fn new(machine: &Machine, architecture: Architecture) -> Result<Self> {
        let (all, section) = (&architecture.registers, &machine.section);
        let (mut named, mut owners) = (Vec::new(), FxHashMap::default());
        // A unit without functions has no registers either.
        let count = machine.target.register_count() * usize::from(!all.is_empty());
        for register in Registers::all(count).iter() {
            let ours = machine.target.register_name(register);
            let theirs = section.names.get(ours).and_then(|names| names.first());
            let fault =
                |reason| machine.fault(&format!("\"{ours}\""), format!("`{ours}` {reason}"));
            let physical = find(all, theirs.map_or(ours, String::as_str))
                .ok_or_else(|| fault("is no register that LLVM has for this architecture"))?;
            for &unit in &all[physical].units {
                if owners.insert(unit, register).is_some() {
                    return Err(fault("overlaps another register"));
                }
            }
            named.push(physical);
        }
        let cover = |register: &facts::Register| -> Registers {
            let units = register.units.iter();
            units.filter_map(|unit| owners.get(unit).copied()).collect()
        };
        let covers: Vec<Registers> = all.iter().map(cover).collect();
        let mut is_high = vec![false; all.len()];
        for whole in named.iter().map(|&physical| &all[physical]) {
            for &(part, physical) in &whole.parts {
                is_high[physical] |= architecture.offsets[part] > 0;
            }
        }
        let is_invariant = (all.iter())
            .map(|register| register.constant || section.invariant.contains(&register.name))
            .collect();
        Ok(Self {
            architecture,
            named,
            owners,
            covers,
            is_high,
            is_invariant,
        })
    }

    /// LLVM's name, in lower case.
    pub fn name(&self, physical: Physical) -> &str {
        &self.architecture.registers[physical].name
    }

    /// Our registers whose names in LLVM pass this test.
    pub fn ours(&self, is_chosen: impl Fn(&str) -> bool) -> Registers {
        let all = Registers::all(self.named.len()).iter();
        all.filter(|&ours| is_chosen(self.name(self.named[ours])))
            .collect()
    }

    pub fn count(&self) -> usize {
        self.covers.len()
    }

    /// Our registers that a physical one overlaps. A tuple has several.
    pub fn covers(&self, physical: Physical) -> Registers {
        self.covers[physical]
    }

    /// The units of a physical register that are in ours.
    pub fn units(&self, physical: Physical) -> impl Iterator<Item = (usize, Register)> {
        let units = self.architecture.registers[physical].units.iter();
        units.filter_map(|unit| Some((*unit, *self.owners.get(unit)?)))
    }

    pub fn is_high(&self, physical: Physical) -> bool {
        self.is_high[physical]
    }

    pub fn is_invariant(&self, physical: Physical) -> bool {
        self.is_invariant[physical]
    }

    /// A part of a physical register, if it has that part.
    pub fn part(&self, whole: Physical, part: Part) -> Option<Physical> {
        let parts = &self.architecture.registers[whole].parts;
        match part {
            0 => Some(whole),
            _ => parts.iter().find(|pair| pair.0 == part).map(|pair| pair.1),
        }
    }

    /// Whether a part begins at bit 0, and so at the address of its slot.
    pub fn is_low(&self, part: Part) -> bool {
        self.architecture.offsets[part] == 0
    }

    /// Our registers that a call destroys at every width.
    pub fn clobbers(&self, mask: &facts::Mask) -> Registers {
        let preserved = mask.preserved.iter();
        let spared = preserved.filter_map(|&physical| self.covers[physical].single());
        Registers::all(self.named.len()) - spared.collect()
    }
}
