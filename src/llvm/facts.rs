//! What LLVM knows of a function, as the plug-in reports it and as kept files store it.
//!
//! Blocks go by their positions. Instructions are numbered through the whole function, and the
//! debugger's pseudo-instructions do not count. A field that is absent is false or empty.

use serde::Deserialize;

/// One of LLVM's physical registers, by its number.
pub(super) type Physical = usize;
/// A sub-register index, such as that of the low byte. 0 is the whole.
pub(super) type Part = usize;

/// Why one function of a file cannot be allocated.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("regopt cannot handle {feature}")]
pub struct Refusal {
    /// What the function uses, in plain words.
    pub feature: String,
    /// The number of the instruction that shows it.
    pub(super) instruction: Option<usize>,
}

impl Refusal {
    pub(super) fn new(feature: impl Into<String>) -> Self {
        Self {
            feature: feature.into(),
            instruction: None,
        }
    }

    pub(super) fn at(self, instruction: usize) -> Self {
        Self {
            instruction: Some(instruction),
            ..self
        }
    }
}

/// A translation unit.
#[derive(Default, Deserialize)]
pub(super) struct Unit {
    /// The major version.
    pub llvm: u32,
    pub source: String,
    pub triple: String,
}

/// All physical registers of an architecture.
#[derive(Default, Deserialize)]
pub(super) struct Architecture {
    pub registers: Vec<Register>,
    /// By part: its first bit.
    pub offsets: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Register {
    pub name: String,
    /// Whether it reads the same everywhere.
    pub constant: bool,
    /// Two registers overlap if they share a unit.
    pub units: Vec<usize>,
    pub parts: Vec<(Part, Physical)>,
}

/// What tells a function from any other.
#[derive(Debug, PartialEq, Deserialize)]
pub(super) struct Identity {
    pub name: String,
    pub fingerprint: String,
}

/// A function before allocation. After one of LLVM's allocators it has only blocks and masks.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Function {
    pub blocks: Vec<Block>,
    pub virtuals: Vec<Virtual>,
    pub classes: Vec<Class>,
    pub masks: Vec<Mask>,
    /// The mask that holds on the way to a landing pad, besides that of the call.
    pub pad_mask: Option<usize>,
    /// The registers that no value may have, such as a frame pointer.
    pub reserved: Vec<Physical>,
    pub callee_saved: Vec<Physical>,
    /// The jump tables.
    pub tables: Vec<Table>,
    pub debug_uses: Vec<DebugUse>,
    pub assignments: Vec<Assignment>,
    /// Whether it calls `setjmp` or its like.
    pub returns_twice: bool,
    pub funclets: bool,
    /// Whether users may have [stored solutions](super::released) for it.
    #[serde(skip)]
    pub is_released: bool,
    /// Whether it is compiled with `-Os` or `-Oz`.
    pub optimizes_size: bool,
    /// Whether its prologue may stand elsewhere than at the entry.
    pub shrink_wraps: bool,
    /// Whether it has anything on the stack without spills.
    pub has_locals: bool,
    /// The bytes that its instructions are aligned to.
    pub code_alignment: u64,
    /// About how large its frame is without spills.
    pub frame_bytes: u64,
    /// The size from which a frame is probed, if one ever is.
    pub probe_bytes: Option<u64>,
}

/// A virtual register.
#[derive(Deserialize)]
pub(super) struct Virtual {
    pub number: usize,
    pub name: Option<String>,
    /// The class that meets the needs of all its instructions at once.
    pub class: Option<usize>,
    /// The class that the instruction accepts which would spill it.
    pub stored_from: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Class {
    pub name: String,
    /// The size of a slot.
    pub bytes: u64,
    pub members: Vec<Physical>,
    /// Further members, which LLVM never allocates.
    pub avoided: Vec<Physical>,
}

/// What a call leaves alone.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mask {
    pub preserved: Vec<Physical>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Table {
    pub blocks: Vec<usize>,
}

/// A place at which the debugger wants to know where a virtual register is.
#[derive(Deserialize)]
pub(super) struct DebugUse {
    pub r#virtual: usize,
    pub part: Part,
    pub block: usize,
    /// It comes before the instructions of its block that have this number or a higher one.
    pub before: usize,
}

/// A place from which a variable of the source has another value. Where LLVM follows values by
/// itself, as on x86-64, there are none.
#[derive(Deserialize)]
pub(super) struct Assignment {
    pub variable: usize,
    /// Its position among the debugger's uses, if the value is one virtual register.
    pub r#use: Option<usize>,
    pub block: usize,
    pub before: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block {
    /// As in `bb.7`.
    pub number: i64,
    pub landing_pad: bool,
    pub address_taken: bool,
    pub live_ins: Vec<Physical>,
    pub successors: Vec<Successor>,
    pub instructions: Vec<Instruction>,
}

#[derive(Deserialize)]
pub(super) struct Successor {
    pub block: usize,
    /// Proportional to the probability.
    pub weight: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Instruction {
    pub opcode: String,
    /// Without the implicit ones that are never allocated, unless it reads no others.
    pub mentions: Vec<Mention>,
    /// A letter for each explicit operand: `r` for a register, `-` for none, `i` for a number, `f`
    /// for a place in the frame, and `s` for a symbol or anything else.
    pub form: String,
    /// Those numbers.
    pub immediates: Vec<i64>,
    /// Whether it begins or ends the setup of a call.
    pub adjusts_stack: bool,
    pub folds: Vec<Fold>,
    /// The blocks that it names.
    pub targets: Vec<usize>,
    pub mask: Option<usize>,
    pub terminator: bool,
    /// Whether control never goes on to the next instruction.
    pub barrier: bool,
    /// Whether it jumps to a computed address.
    pub indirect: bool,
    pub call: bool,
    pub bundle: bool,
    /// Whether it belongs to the prologue, whose code uses its registers in further ways.
    pub frame_setup: bool,
    /// Whether LLVM can repeat it anywhere, if need be in a form that spares the flags.
    pub rematerializable: bool,
    /// Whether its result depends only on registers that are never allocated, and it does nothing else.
    pub pure: bool,
    /// Whether it reads an incoming argument's slot, which never changes.
    pub loads_argument: bool,
    /// Whether that slot holds its result as a spill would.
    pub argument_slot: bool,
    /// Whether it reads the constant pool or the GOT.
    pub loads_pool: bool,
    /// After allocation: the spill slot that it uses.
    pub slot: Option<usize>,
    /// After allocation: the number of the instruction that it is, or repeats.
    pub tag: Option<usize>,
}

/// An operand that is a register, virtual or physical.
#[derive(Default, Clone, Copy, Deserialize)]
#[serde(default)]
pub(super) struct Mention {
    /// Its position among all operands.
    pub at: usize,
    pub r#virtual: Option<usize>,
    pub physical: Physical,
    pub part: Part,
    /// The class that the instruction accepts here, if it says.
    pub class: Option<usize>,
    /// The position of the result whose register this input must have.
    pub tied: Option<usize>,
    pub def: bool,
    pub implicit: bool,
    /// For an input, that its contents do not matter. For a part, that the rest does not.
    pub undef: bool,
    pub early: bool,
    pub dead: bool,
    pub kill: bool,
    /// Whether an allocator has chosen this physical register.
    pub renamable: bool,
}

/// A form of an instruction with one slot in place of some operands.
#[derive(Deserialize)]
pub(super) struct Fold {
    /// Their positions. An input that is tied to one of them goes too.
    pub at: Vec<usize>,
    pub opcode: String,
}

impl Instruction {
    /// The operand at this position, if it is a number.
    pub fn immediate(&self, at: usize) -> Option<i64> {
        let before = self.form.get(..=at)?.strip_suffix('i')?;
        self.immediates.get(before.matches('i').count()).copied()
    }

    /// Whether it vanishes if its two registers are the same.
    pub fn is_copy(&self) -> bool {
        ["COPY", "SUBREG_TO_REG"].contains(&self.opcode.as_str())
    }
}
