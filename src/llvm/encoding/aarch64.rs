//! AArch64: four bytes to each instruction, and two saves.

use super::rules::{Encoding, Setting};
use crate::allocate::{Frame, Need, Padding, Price, Registers, ValuePrices};
use crate::llvm::facts::Instruction;

pub(super) struct AArch64<'a>(pub Setting<'a>);

impl Encoding for AArch64<'_> {
    fn moves(&self, _register: &str, _slot_bytes: u64) -> ValuePrices {
        ValuePrices {
            copy: Price::flat(self.0.target.prices.copy),
            fetch: Price::flat(self.0.target.prices.load),
            store: self.0.target.prices.store,
        }
    }

    fn definition(&self, line: &Instruction, _register: &str) -> Option<Price> {
        Some(Price::flat(4 * self.length(line)))
    }

    /// A number takes one for each of its 16-bit parts that is not blank, unless it is a run of ones.
    fn length(&self, line: &Instruction) -> u64 {
        let (number, parts) = match (line.opcode.as_str(), line.immediates.first()) {
            ("MOVi32imm", Some(&number)) => (number, 2),
            ("MOVi64imm", Some(&number)) => (number, 4),
            (opcode, _) => {
                return 1 + u64::from(opcode.starts_with("MOVaddr") || opcode == "LOADgot");
            }
        };
        let unlike = |blank| {
            (0..parts)
                .filter(|part| number >> (16 * part) & 0xffff != blank)
                .count()
        };
        match (number ^ number.rotate_left(1)).count_ones() {
            ..=2 => 1,
            _ => unlike(0).min(unlike(0xffff)).max(1) as u64,
        }
    }

    /// The first pair of saves moves the stack pointer. A frame pointer is saved among the others.
    fn describe(&self, frame: &mut Frame) {
        let Setting {
            file,
            reserved,
            target,
            ..
        } = self.0;
        let pointer = file.ours(|name| name == "fp") & reserved;
        let padding = |&registers: &Registers| Padding {
            registers,
            others: (registers & pointer).len(),
            price: target.prices.callee_saved,
        };
        frame.paddings = target.banks.iter().map(padding).collect();
        if !self.0.facts.has_locals {
            frame.need = Need::Slots;
        }
    }
}
