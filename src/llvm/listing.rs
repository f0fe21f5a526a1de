//! One of LLVM's functions, allocated, as text for people.

use super::Module;
use super::lower::Lowered;
use crate::Result;
use crate::allocate::Allocation;
use crate::allocate::text::listing::Listing;
use itertools::Itertools;

impl Module {
    /// The code that a checked allocation gives, beside the instructions that it came from. Each has
    /// LLVM's opcode, and the operands that are allocated.
    pub fn listing(&self, index: usize, allocation: &Allocation) -> Result<String> {
        let list = |lowered: Lowered| {
            let (function, target) = (&lowered.function, &*lowered.target);
            let wording = &|at: usize, texts: &[String]| {
                let opcode = match &lowered.sources[at] {
                    Some(source) => &source.line.opcode,
                    None if at == 0 => "entry",
                    None => "next",
                };
                let operands = function.instructions[at].operands.iter();
                let read = operands.positions(|operand| operand.role.reads());
                format!(
                    "{opcode} {}",
                    read.map(|position| &texts[position]).join(", ")
                )
            };
            Listing {
                function,
                target,
                wording,
            }
            .of(allocation)
        };
        self.lowered(index, list)
            .map_err(|why| self.error(index, why))
    }
}
