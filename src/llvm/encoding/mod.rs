//! How an instruction set's sizes and frames depend on the registers. docs/targets.md lists the rules.
//!
//! A target without any has the flat prices of its file. A wrong rule costs bytes, and cannot make
//! wrong code.

mod aarch64;
mod riscv;
mod rules;
mod x86;

pub(super) use rules::{Encoding, RegisterOperand, Setting};

use super::machine::Family;

impl Family {
    pub fn encoding(self, setting: Setting<'_>) -> Box<dyn Encoding + '_> {
        match self {
            Self::X86 => Box::new(x86::X86::new(setting)),
            Self::Riscv => Box::new(riscv::RiscV::new(setting)),
            Self::Aarch64 => Box::new(aarch64::AArch64(setting)),
        }
    }
}
