//! An explanation in words.

use super::explanation::{Explanation, Finding};
use super::pressure::Peak;
use super::sides::side_by_side;
use crate::allocate::Objective;
use crate::llvm::Built;
use std::fmt::{self, Display, Formatter};

impl Display for Peak {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (live, registers, bank) = (self.live, self.registers, &self.bank);
        match self.across_call {
            true => write!(out, "{live} live across a call that keeps {registers} ")?,
            false => write!(out, "{live} live for {registers} ")?,
        }
        write!(out, "{bank} registers")?;
        if let (Some(file), Some(line)) = (&self.provenance.file, self.provenance.line) {
            write!(out, ", at {file}:{line}")?;
        }
        if let Some(opcode) = self.provenance.opcode.as_ref() {
            write!(out, ", after {opcode}")?;
        }
        write!(out, " [{}]", self.frequency)
    }
}

fn measure(built: &Built) -> String {
    let bytes = built
        .measure
        .bytes
        .map(|bytes| format!(" in {bytes} bytes"));
    format!("{}{}", built.measure.cost, bytes.unwrap_or_default())
}

impl Explanation {
    /// The sentence that follows the verdict.
    pub(super) fn describe(&self, finding: Finding) -> String {
        let amount = |cost| match (self.objective, cost) {
            (Objective::Speed, _) => format!("{cost}"),
            (Objective::Size, 1) => "1 byte".into(),
            (Objective::Size, _) => format!("{cost} bytes"),
        };
        match finding {
            Finding::AtBound => "no allocation in the model costs less".into(),
            Finding::Beaten {
                saving,
                built_saving,
            } => {
                let which = match self.cost == self.bound {
                    true => "an optimal allocation",
                    false => "the best allocation found",
                };
                let (saving, built_saving) = (amount(saving), amount(built_saving));
                format!("{which} costs {saving} less, and its final code {built_saving} less")
            }
            Finding::BeatenInModel { saving } if self.code.is_some() => {
                format!(
                    "ours costs {} less in the model, but its final code is no cheaper",
                    amount(saving)
                )
            }
            Finding::BeatenInModel { saving } => {
                format!(
                    "ours costs {} less in the model, but could not be built",
                    amount(saving)
                )
            }
            Finding::BelowBound { bound } => {
                format!(
                    "LLVM is below our bound of {}, by a move that our model lacks",
                    amount(bound)
                )
            }
            Finding::Open { gap } => format!(
                "nothing cheaper was found, and at most {} is avoidable; try a longer --time-limit",
                amount(gap)
            ),
            Finding::Unsolved if self.message.is_empty() => {
                "no bound was proven; try a longer --time-limit".into()
            }
            Finding::Unsolved => self.message.clone(),
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if self.objective == Objective::Size {
            facts.push(("objective", "size, so overheads are in bytes".into()));
        }
        facts.extend((self.llvm_overhead).map(|cost| ("LLVM's overhead", cost.to_string())));
        facts.extend((self.outside.iter()).map(|what| ("outside the model", what.clone())));
        facts.extend((self.overhead).map(|cost| ("regopt's overhead", cost.to_string())));
        let title = match self.finding() {
            Finding::BelowBound { .. } => "our bound",
            _ => "unavoidable",
        };
        facts.extend(
            self.bound
                .map(|bound| (title, format!("{bound} in the model"))),
        );
        if let (Some(theirs), Some(ours)) = (&self.llvm_code, &self.code) {
            let both = format!("LLVM {}, regopt {}", measure(theirs), measure(ours));
            facts.push(("final code", both));
        }
        facts.extend((self.pressure.iter()).map(|peak| ("peak pressure", peak.to_string())));
        if !self.message.is_empty() && self.message != self.reason {
            facts.push(("note", self.message.clone()));
        }
        facts
    }
}

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let verdict = format!("{:?}", self.verdict).to_lowercase();
        writeln!(out, "{}: {verdict}: {}", self.function, self.reason)?;
        for (title, fact) in self.facts() {
            writeln!(out, "  {title:17}  {fact}")?;
        }
        match (&self.llvm_code, &self.code) {
            (Some(theirs), Some(ours)) => {
                write!(out, "\n{}", side_by_side(&theirs.blocks, &ours.blocks))
            }
            _ => Ok(()),
        }
    }
}
