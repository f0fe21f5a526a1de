//! x86: REX prefixes, forms of addresses, and the short forms for the accumulator.

use super::rules::{Encoding, RegisterOperand, Setting, number};
use crate::allocate::{Frame, Need, Padding, Price, Registers, Surcharge, ValuePrices};
use crate::llvm::facts::Instruction;

/// Opcodes, by how they begin, that have `64` in their names and yet no REX.W.
const NARROW: [&str; 6] = ["LEA64_32", "CALL64", "JMP64", "PUSH64", "POP64", "TCRETURN"];
/// Those whose prefix has room for all registers, and those that are no one instruction.
const UNIFORM: [&str; 18] = [
    "ANDN3",
    "BEXTR",
    "BLS",
    "BZHI",
    "MULX",
    "PDEP",
    "PEXT3",
    "RORX",
    "SARX",
    "SHLX",
    "SHRX",
    "K",
    "INLINEASM",
    "CMOV_",
    "IMPLICIT_DEF",
    "COPY",
    "SUBREG_TO_REG",
    "FAKE_USE",
];
/// Those with a form for the accumulator and an immediate.
const ARITHMETIC: [&str; 9] = [
    "ADD", "ADC", "AND", "CMP", "OR", "SBB", "SUB", "TEST", "XOR",
];
/// From about this many bytes of locals, a stack argument takes a displacement of four bytes.
const FAR_BYTES: u64 = 96;

pub(super) struct X86<'a> {
    setting: Setting<'a>,
    all: Registers,
    /// Those that take a prefix at any width.
    extended: Registers,
    /// Those whose low byte takes one.
    extended_bytes: Registers,
}

/// The bytes in a general register with this name.
fn width(name: &str) -> Option<u64> {
    let bytes = match (name.as_bytes().first()?, name.as_bytes().last()?) {
        (b'x' | b'y' | b'z' | b'k' | b'f', _) => return None,
        (_, b'l' | b'h' | b'b') => 1,
        (b'e', _) | (_, b'd') => 4,
        (b'r', last) if *last != b'w' => 8,
        _ => 2,
    };
    Some(bytes)
}

/// The position of the first of an address's five operands: base, scale, index, offset and segment.
fn address(line: &Instruction) -> Option<usize> {
    let is_address = |five: &[u8]| {
        matches!(
            five,
            [
                b'r' | b'f' | b'-',
                b'i',
                b'r' | b'-',
                b'i' | b's',
                b'r' | b'-'
            ]
        )
    };
    line.form.as_bytes().windows(5).position(is_address)
}

fn begins_with_any(opcode: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| opcode.starts_with(start))
}

/// A byte more unless these operands are in these registers.
fn byte_unless<'a>(
    within: impl IntoIterator<Item = (&'a RegisterOperand<'a>, Registers)>,
) -> Surcharge {
    let ours = |(named, set): (&RegisterOperand, Registers)| Some((named.operand?, set));
    Surcharge {
        price: 1,
        within: within.into_iter().filter_map(ours).collect(),
        over: Vec::new(),
    }
}

impl<'a> X86<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        let is_extended = |name: &str| number(name, "r").or(number(name, "xmm")) >= Some(8);
        let extended = setting.file.ours(is_extended);
        Self {
            all: setting.file.ours(|_| true),
            extended,
            extended_bytes: extended
                | setting
                    .file
                    .ours(|name| ["rsi", "rdi", "rbp"].contains(&name)),
            setting,
        }
    }

    fn named(&self, names: &[&str]) -> Registers {
        self.setting.file.ours(|name| names.contains(&name))
    }

    fn prefixed(&self, register: &str) -> Registers {
        match width(register) {
            Some(1) => self.extended_bytes,
            _ => self.extended,
        }
    }

    /// A size that is a byte more where this register takes a prefix, unless it always does.
    fn sized(&self, base: u64, register: &str) -> Price {
        match width(register) {
            Some(8) => Price::flat(base + 1),
            _ => Price {
                base,
                extra: 1,
                dearer: self.prefixed(register),
            },
        }
    }

    /// An address on the frame pointer lacks the index byte that one on the stack pointer has.
    fn framed(&self) -> u64 {
        u64::from(!(self.setting.reserved & self.named(&["rbp", "ebp"])).is_empty())
    }

    fn prefix(&self, line: &Instruction, operands: &[RegisterOperand]) -> Option<Surcharge> {
        let opcode = line.opcode.as_str();
        let is_wide = opcode.contains("64") && !begins_with_any(opcode, &NARROW);
        if is_wide
            || begins_with_any(opcode, &UNIFORM)
            || (opcode.starts_with('V') && opcode.contains('Z'))
        {
            return None;
        }
        // The short VEX prefix has room for all but the last operand.
        let last = address(line).or(operands.last().map(|named| named.at));
        let first = last.filter(|_| opcode.starts_with('V')).unwrap_or(0);
        let concerned = operands.iter().filter(|named| named.at >= first);
        Some(byte_unless(concerned.map(|named| {
            (named, self.all - self.prefixed(named.sample))
        })))
    }

    /// As a base, r12 needs an index byte, and rbp and r13 need an offset.
    fn base(&self, line: &Instruction, operands: &[RegisterOperand]) -> Option<Surcharge> {
        let at = address(line)?;
        let mut plain = self.all;
        if line.form.as_bytes()[at + 2] == b'-' {
            plain = plain - self.named(&["r12"]);
        }
        if line.immediate(at + 3) == Some(0) {
            plain = plain - self.named(&["rbp", "ebp", "r13"]);
        }
        Some(byte_unless([(
            operands.iter().find(|named| named.at == at)?,
            plain,
        )]))
    }

    fn accumulator(&self, line: &Instruction, operands: &[RegisterOperand]) -> Option<Surcharge> {
        let (name, rest) = (line.opcode).split_at(line.opcode.find(|c: char| c.is_ascii_digit())?);
        let (bits, _) = rest
            .split_once("ri")
            .filter(|_| ARITHMETIC.contains(&name))?;
        let is_small = line
            .immediates
            .last()
            .is_some_and(|&n| i8::try_from(n).is_ok());
        let has_byte_form = is_small && bits != "8" && name != "TEST";
        let operand = operands.first().filter(|_| !has_byte_form)?;
        Some(byte_unless([(operand, self.named(&["rax", "eax"]))]))
    }
}

impl Encoding for X86<'_> {
    fn moves(&self, register: &str, slot_bytes: u64) -> ValuePrices {
        let (copy, access) = match (width(register), slot_bytes) {
            (Some(2), _) => (0, 1),
            (Some(_), _) => (0, 0),
            (None, 16) => (1, 1),
            (None, 32) => (2, 2),
            (None, 64) => (4, 4),
            (None, _) => (1, 2),
        };
        let prices = &self.setting.target.prices;
        let access =
            |usual: u64| self.sized((usual + access).saturating_sub(self.framed()), register);
        // LLVM copies a byte or a word as four bytes.
        let whole = if width(register) == Some(8) {
            register
        } else {
            "eax"
        };
        ValuePrices {
            copy: self.sized(prices.copy + copy, whole),
            fetch: access(prices.load),
            store: access(prices.store).base,
        }
    }

    fn definition(&self, line: &Instruction, register: &str) -> Option<Price> {
        let opcode = line.opcode.as_str();
        let is_far = self.setting.facts.frame_bytes > FAR_BYTES;
        let base = match opcode {
            "MOV32r0" | "MOV8ri" => 2,
            "MOV32ImmSExti8" | "MOV64ImmSExti8" => return Some(self.sized(3, "eax")),
            "MOV32r1" | "MOV32r_1" | "MOV16ri" => 4,
            "MOV32ri" | "MOV32ri64" => return Some(self.sized(5, "eax")),
            "MOV64ri" => 9,
            "V_SET0" | "FsFLD0SS" | "FsFLD0SD" => 3,
            "V_SETALLONES" => 4,
            _ if line.loads_argument && !is_far => return None,
            _ if line.form.contains('f') => 4 - self.framed() + 3 * u64::from(is_far),
            // An opcode, its operands' byte, and an offset or a number of four bytes.
            _ if width(register).is_some() => 6,
            _ => 8 - u64::from(opcode.starts_with("MOVAPS")),
        };
        Some(self.sized(base, register))
    }

    fn surcharges(&self, line: &Instruction, operands: &[RegisterOperand]) -> Vec<Surcharge> {
        let all = [Self::prefix, Self::base, Self::accumulator];
        (all.iter().filter_map(|rule| rule(self, line, operands))).collect()
    }

    fn save(&self) -> Option<Price> {
        Some(Price {
            base: self.setting.target.prices.callee_saved,
            extra: 2,
            dearer: self.extended,
        })
    }

    /// Saves are pushes. On x86-64, a function without calls has its slots below the stack pointer,
    /// and one with calls pushes an odd number of words.
    fn describe(&self, frame: &mut Frame) {
        let (
            Setting {
                has_calls,
                facts,
                target,
                ..
            },
            is_64,
        ) = (self.setting, !self.extended.is_empty());
        if is_64 && !has_calls {
            frame.setup = 0;
        } else if !facts.has_locals {
            frame.need = Need::Slots;
            frame.paddings.extend(is_64.then_some(Padding {
                registers: self.all,
                others: 1 + self.framed() as usize,
                price: target.prices.callee_saved,
            }));
        }
    }
}
