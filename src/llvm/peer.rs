//! LLVM's own allocators on the same MIR, under the same cost model.
//!
//! Each instruction is tagged with metadata that allocators ignore and preserve. In the result,
//! the tags tell the function's own instructions from what the allocator added.

use super::body::Body;
use super::module::{ALLOCATORS, Module, Output, documents};
use super::syntax::{Line, leading_number, spell};
use super::tools::llc;
use super::trace::Trace;
use super::translate::translate;
use crate::allocate::{Allocator, Reference, Task, check};
use crate::core::Options;
use crate::{Error, Result};
use itertools::Itertools;
use std::borrow::Cow;

/// Above the numbers of a module's own metadata.
const FIRST_TAG: usize = 1 << 30;

/// The method `llvm:regalloc=greedy|basic|pbqp`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Peer(usize);

fn tag(line: &Line, offset: usize) -> String {
    // MIR wants annotations in a fixed order.
    let (early, late): (Vec<&str>, Vec<&str>) = (line.annotations.iter())
        .filter(|text| !text.starts_with("pcsections"))
        .partition(|text| text.contains("-instr-symbol") || text.starts_with("heap-alloc"));
    let before = line.tokens.iter().map(|token| token.text).chain(early);
    let mut operands = before.map(Cow::from).collect_vec();
    operands.push(format!("pcsections !{}", FIRST_TAG + offset).into());
    operands.extend(late.into_iter().map(Cow::from));
    format!("    {}", spell(line, line.opcode, &operands, line.results))
}

/// The module's text with the tags.
fn tagged(module: &Module) -> String {
    let mut lines = module.text.lines().map(Cow::from).collect_vec();
    let mut count = 0;
    for document in &module.documents {
        // A function that we cannot parse gets no answer, and needs no tags.
        let Ok(body) = Body::parse(&module.text[document.range.clone()], document.line) else {
            continue;
        };
        for line in body.blocks.iter().flat_map(|block| &block.lines) {
            let offset = line.number - document.line;
            lines[line.number - 1] = tag(line, offset).into();
            count = count.max(offset + 1);
        }
    }
    let numbers = (0..count).map(|offset| format!("!{}", FIRST_TAG + offset));
    let mut nodes = format!("  !regopt = !{{{}}}", numbers.clone().format(", "));
    nodes.extend(
        (numbers.enumerate()).map(|(at, node)| format!("\n  {node} = !{{!\"regopt\", i32 {at}}}")),
    );
    let end_of_ir = lines.iter().position(|line| line == "...");
    lines.insert(end_of_ir.unwrap_or(0), nodes.into());
    lines.join("\n") + "\n"
}

impl std::fmt::Display for Peer {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "llvm:regalloc={}", ALLOCATORS[self.0])
    }
}

impl Allocator for Peer {
    fn allocate(&self, task: &Task) -> Result<()> {
        let Some(reference) = task.reference else {
            task.give_up("LLVM allocates only .mir files, with all registers");
            return Ok(());
        };
        task.adopt(reference)
    }

    fn reference(&self) -> Option<&'static str> {
        Some(ALLOCATORS[self.0])
    }
}

impl Peer {
    pub(crate) fn new(options: &mut Options) -> Self {
        let choices = (0..ALLOCATORS.len()).map(|at| (ALLOCATORS[at], Self(at)));
        options.choice("regalloc", &choices.collect_vec())
    }

    /// The allocator with this value of `regalloc`.
    pub fn named(name: &str) -> Result<Self> {
        let position = ALLOCATORS.iter().position(|&known| known == name);
        (position.map(Self)).ok_or_else(|| Error::unknown("allocator of LLVM", name, &ALLOCATORS))
    }

    fn run(self, module: &Module, mir: &str) -> Result<String> {
        let facts = &module.machine.facts;
        let is_pic = mir.contains("!\"PIC Level\"");
        let arguments = [
            "-x=mir".into(),
            format!(
                "-relocation-model={}",
                if is_pic { "pic" } else { "static" }
            ),
            format!("-regalloc={}", ALLOCATORS[self.0]),
            format!("-start-after={}", facts.stop_after),
            format!("-stop-after={}", facts.start_after),
        ];
        let output = llc(&module.machine, &arguments, mir.as_bytes())?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    /// The whole file as this allocator leaves it, in the form of [`Module::write`].
    pub fn write(self, module: &Module) -> Result<String> {
        module.require_all()?;
        self.run(module, &module.text)
    }

    fn output(self, module: &Module) -> Result<Output> {
        let text = self.run(module, &tagged(module))?;
        let tag = |line: &str| {
            let (node, offset) = line
                .strip_prefix("  !")?
                .split_once(" = !{!\"regopt\", i32 ")?;
            leading_number(node).zip(leading_number(offset))
        };
        Ok(Output {
            documents: documents("llc's output", &text)?,
            tags: text.lines().filter_map(tag).collect(),
            text,
        })
    }

    /// The result for the function at this position. `llc` runs once for each module.
    pub fn cost(self, module: &Module, index: usize) -> Result<Reference> {
        let refused = |refusal| module.error(index, refusal);
        let (document, machine) = (&module.documents[index], &module.machine);
        let output = module.peers[self.0].get_or_init(|| self.output(module));
        let output = output.as_ref().map_err(Error::clone)?;
        let lost = || Error::Failure(format!("cannot follow llc's result for {}", document.name));
        let theirs = output
            .documents
            .get(index)
            .filter(|d| d.name == document.name);
        let theirs = theirs.ok_or_else(lost)?;
        let result =
            Body::parse(&output.text[theirs.range.clone()], theirs.line).map_err(|_| lost())?;
        let line_of = |line: &Line| {
            let node = line
                .annotations
                .iter()
                .find_map(|text| text.strip_prefix("pcsections !"));
            Some(document.line + output.tags.get(&leading_number(node?)?)?)
        };
        let answer = module.lowered(index, |body, lowered| {
            let trace = Trace::new(machine, body, &lowered, &result, line_of)?;
            let (allocation, mut outside) = translate(&lowered.function, &trace);
            let verdict = check(&lowered.function, &machine.target, &allocation);
            match verdict {
                _ if !outside.is_empty() => {}
                Err(_) => outside.push("moves in an order or a place that the checker refuses"),
                Ok(cost) if cost != trace.overhead => {
                    outside.push("moves that the checker prices differently")
                }
                Ok(_) => {}
            }
            Some(Reference {
                overhead: trace.overhead,
                allocation: outside.is_empty().then_some(allocation),
                outside: outside.into_iter().map(String::from).collect(),
            })
        });
        answer.map_err(refused)?.ok_or_else(lost)
    }
}
