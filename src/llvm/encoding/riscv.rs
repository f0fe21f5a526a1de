//! RISC-V: the instructions of two bytes, which have eight registers or overwrite an input.

use super::rules::{Encoding, RegisterOperand, Setting, number};
use crate::allocate::{Frame, Need, Price, Registers, Surcharge, ValuePrices};
use crate::llvm::facts::Instruction;

/// What an instruction saves by being compressed.
const SAVED_BYTES: u64 = 2;

pub(super) struct RiscV<'a> {
    setting: Setting<'a>,
    /// x8 to x15, and f8 to f15.
    popular: Registers,
    /// The bytes that a compressible instruction takes beyond the target's price.
    uncompressed: u64,
}

fn has_six_bits(number: i64) -> bool {
    (-32..32).contains(&number)
}

impl<'a> RiscV<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        let is_popular =
            |name: &str| matches!(number(name, "x").or(number(name, "f")), Some(8..16));
        Self {
            popular: setting.file.ours(is_popular),
            uncompressed: SAVED_BYTES * u64::from(setting.facts.code_alignment > 2),
            setting,
        }
    }

    /// Whether a load or store has a short form, as far as its offset goes.
    fn is_near(&self, line: &Instruction) -> bool {
        let pointer = self
            .setting
            .facts
            .classes
            .iter()
            .find(|class| class.name == "GPR");
        let bytes = match line.opcode.as_str() {
            "LW" | "SW" => 4,
            "FLW" | "FSW" if pointer.is_some_and(|class| class.bytes == 4) => 4,
            "LD" | "SD" | "FLD" | "FSD" => 8,
            _ => return false,
        };
        let fits = |offset: i64| offset % bytes == 0 && (0..32).contains(&(offset / bytes));
        line.form == "rri" && line.immediate(2).is_some_and(fits)
    }
}

impl Encoding for RiscV<'_> {
    fn moves(&self, register: &str, _slot_bytes: u64) -> ValuePrices {
        let prices = &self.setting.target.prices;
        let bytes = |usual: u64, is_short: bool| match is_short {
            true => usual + self.uncompressed,
            false => usual + SAVED_BYTES,
        };
        let is_integer = register.starts_with('x');
        let has_short_access = is_integer || register.ends_with("_d");
        ValuePrices {
            copy: Price::flat(bytes(prices.copy, is_integer)),
            fetch: Price::flat(bytes(prices.load, has_short_access)),
            store: bytes(prices.store, has_short_access),
        }
    }

    fn definition(&self, line: &Instruction, _register: &str) -> Option<Price> {
        let short = Price::flat(2 + self.uncompressed);
        Some(
            match (
                line.opcode.as_str(),
                line.form.as_str(),
                line.immediates.first(),
            ) {
                _ if line.loads_argument => return None,
                ("COPY", ..) => short,
                ("ADDI", "rri", Some(&number)) if has_six_bits(number) => short,
                ("LUI", _, Some(&upper)) if has_six_bits(upper << 44 >> 44) => short,
                ("ADDI", "rfi", _) if self.uncompressed == 0 => Price {
                    extra: SAVED_BYTES,
                    dearer: self.setting.file.ours(|_| true) - self.popular,
                    ..short
                },
                _ => Price::flat(4 * self.length(line)),
            },
        )
    }

    fn length(&self, line: &Instruction) -> u64 {
        1 + u64::from(line.opcode.starts_with("Pseudo"))
    }

    fn surcharges(&self, line: &Instruction, operands: &[RegisterOperand]) -> Vec<Surcharge> {
        let is_small = line.immediate(2).is_some_and(has_six_bits);
        let is_zero = |at: usize| operands.get(at).is_some_and(|named| named.sample == "x0");
        let (are_popular, over): (_, &[usize]) = match line.opcode.as_str() {
            _ if self.uncompressed > 0 => return Vec::new(),
            "ADD" => (false, &[1, 2]),
            "ADDI" if is_small && line.immediate(2) != Some(0) => (false, &[1]),
            "ADDIW" if is_small => (false, &[1]),
            "SLLI" => (false, &[1]),
            "ANDI" if is_small => (true, &[1]),
            "SRLI" | "SRAI" | "SUB" | "SUBW" => (true, &[1]),
            "AND" | "OR" | "XOR" | "ADDW" => (true, &[1, 2]),
            "BEQ" | "BNE" if is_zero(1) => (true, &[]),
            _ if self.is_near(line) => (true, &[]),
            _ => return Vec::new(),
        };
        // The zero register, the stack pointer or a place in the frame decides it alone.
        let count = if line.terminator {
            1
        } else {
            line.form.matches(['r', 'f']).count()
        };
        let ours: Vec<usize> = operands.iter().map_while(|named| named.operand).collect();
        let surcharge = || Surcharge {
            price: SAVED_BYTES,
            within: (ours
                .iter()
                .filter(|_| are_popular)
                .map(|&each| (each, self.popular)))
            .collect(),
            over: over.iter().map(|&at| ours[at]).collect(),
        };
        (ours.len() == count).then(surcharge).into_iter().collect()
    }

    fn save(&self) -> Option<Price> {
        Some(Price::flat(
            self.setting.target.prices.callee_saved + 2 * self.uncompressed,
        ))
    }

    fn describe(&self, frame: &mut Frame) {
        if !self.setting.has_calls && !self.setting.facts.has_locals {
            frame.need = Need::SlotsOrSaves;
        }
    }
}
