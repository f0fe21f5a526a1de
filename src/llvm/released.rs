//! LLVM 19's MIR, for which users have stored solutions with release 0.1.0.
//!
//! That release knew LLVM's instructions from lists, and took the safe side for all others. Its
//! solutions count operands and store values accordingly, so LLVM 19's facts are narrowed to what
//! it knew. Each change here takes freedom away, and none can make wrong code.

use super::facts::{Block, Function, Instruction};
use super::machine::matches;

/// Opcodes, separated by spaces. One that ends with `*` stands for all that begin so.
struct Lists {
    /// Those whose result need not share the register of an input with the same name.
    untied: &'static str,
    constants: &'static str,
    loads: &'static str,
}

const X86: Lists = Lists {
    untied: "LEA* MOV8* MOV16* MOV32* MOV64* MOVZX* MOVSX* IMUL16rri* IMUL32rri* IMUL64rri* \
        IMUL16rmi* IMUL32rmi* IMUL64rmi* PSHUFD* PSHUFLW* PSHUFHW* ADD_Fp* SUB_Fp* SUBR_Fp* \
        MUL_Fp* DIV_Fp* DIVR_Fp* CHS_Fp* ABS_Fp* SQRT_Fp*",
    constants: "IMPLICIT_DEF MOV8ri MOV16ri MOV32ri MOV32ri64 MOV64ri MOV64ri32 LEA32r LEA64r \
        LEA64_32r V_SET0 V_SETALLONES FsFLD0SS FsFLD0SD FsFLD0F128 LD_Fp0* LD_Fp1* MOV32r0 \
        MOV32r1 MOV32r_1",
    loads: "MOV8rm MOV16rm MOV32rm MOV64rm MOVZX32rm* MOVSX32rm* MOVSX64rm* MOVSSrm* MOVSDrm* \
        MOVAPSrm MOVUPSrm MOVAPDrm MOVDQArm LD_Fp32m* LD_Fp64m* LD_Fp80m",
};
const RISCV: Lists = Lists {
    untied: "ADD* AND* DIV* F* L* MUL* OR* REM* S* XOR*",
    constants: "IMPLICIT_DEF ADDI LUI COPY FMV_D_X FMV_W_X",
    loads: "LB LBU LH LHU LW LWU LD FLW FLD",
};

/// Ties each result to the first input with its register.
fn tie(line: &mut Instruction) {
    for index in 0..line.mentions.len() {
        let result = line.mentions[index];
        let input = (line.mentions.iter_mut())
            .find(|m| !m.def && m.r#virtual.is_some() && m.r#virtual == result.r#virtual);
        if let Some(input) = input.filter(|input| result.def && input.tied.is_none()) {
            input.tied = Some(result.at);
            line.folds.retain(|fold| !fold.at.contains(&result.at));
        }
    }
}

/// A copy became an operand of a call only if it came just before.
fn forget_distant_copies(block: &mut Block) {
    let mut copied = None;
    for line in &mut block.instructions {
        for mention in &mut line.mentions {
            mention.kill &= copied == Some(mention.physical);
        }
        let result = line.mentions.first().filter(|_| line.opcode == "COPY");
        copied = result.map(|result| result.physical);
    }
}

/// Narrows LLVM 19's facts about a function for this triple.
pub(super) fn narrow(function: &mut Function, triple: &str) {
    (function.is_released, function.optimizes_size) = (true, false);
    let lists = match triple.split('-').next() {
        Some("x86_64" | "i386" | "i486" | "i586" | "i686") => X86,
        Some("riscv64") => RISCV,
        _ => return,
    };
    // The edges of a jump table had no blocks.
    function.tables.clear();
    function.blocks.iter_mut().for_each(forget_distant_copies);
    for line in (function.blocks.iter_mut()).flat_map(|block| &mut block.instructions) {
        let is_in = |list: &str| list.split(' ').any(|known| matches(known, &line.opcode));
        let is_load = is_in(lists.loads) && (line.loads_argument || line.loads_pool);
        let (recurs, is_untied) = (is_load || is_in(lists.constants), is_in(lists.untied));
        line.rematerializable &= recurs;
        line.pure &= recurs;
        if !is_untied && !line.is_copy() {
            tie(line);
        }
    }
}
