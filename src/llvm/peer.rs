//! LLVM's own allocators on the same functions, under the same cost model.
//!
//! The plug-in tags each instruction with metadata that allocators ignore and preserve. In the
//! result, the tags tell the function's own instructions from what the allocator added.

use super::facts;
use super::module::{Input, Module};
use super::trace::Trace;
use super::translate::translate;
use crate::allocate::{Allocator, Reference, Task};
use crate::core::Options;
use crate::core::session::lock;
use crate::{Error, Result};
use std::sync::Arc;

/// The values of `regalloc`, the default first.
const ALLOCATORS: [&str; 3] = ["greedy", "basic", "pbqp"];
/// Their names for `llc -run-pass`.
const PASSES: [&str; 3] = ["greedy", "regallocbasic", "regopt-pbqp"];

/// The method `llvm:regalloc=greedy|basic|pbqp`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Peer(usize);

impl std::fmt::Display for Peer {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "llvm:regalloc={}", ALLOCATORS[self.0])
    }
}

impl Allocator for Peer {
    fn allocate(&self, task: &Task) -> Result<()> {
        let Some(reference) = task.reference else {
            task.give_up("LLVM allocates only its own functions, with all registers");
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
        options.choice("regalloc", &choices.collect::<Vec<_>>())
    }

    /// The allocator with this value of `regalloc`.
    pub fn named(name: &str) -> Result<Self> {
        let position = ALLOCATORS.iter().position(|&known| known == name);
        (position.map(Self)).ok_or_else(|| Error::unknown("allocator of LLVM", name, &ALLOCATORS))
    }

    fn is_default(self) -> bool {
        self.0 == 0
    }

    /// What makes the code generator use this allocator.
    pub(super) fn option(self) -> Option<String> {
        (!self.is_default()).then(|| format!("-regalloc={}", ALLOCATORS[self.0]))
    }

    /// The same for clang.
    pub(super) fn clang_arguments(self) -> Vec<String> {
        (self.option()).map_or(Vec::new(), |option| vec!["-mllvm".into(), option])
    }

    /// The function after this allocator. Unless the module has that, LLVM runs once on all of it.
    fn result(self, module: &Module, index: usize) -> Result<Option<facts::Function>> {
        let entry = &module.survey.entries[index];
        if self.is_default() && entry.has_result() {
            return Ok(entry.result());
        }
        let run = || match &module.input {
            Input::Mir(mir) => mir.survey(Some(PASSES[self.0])),
            Input::Source(source) => source.survey(&self.clang_arguments()),
            Input::Compiling => Err(Error::Failure("LLVM has not allocated it yet".into())),
        };
        let survey = lock(&module.peers)
            .entry(ALLOCATORS[self.0])
            .or_insert_with(|| run().map(Arc::new))
            .clone()?;
        let theirs = survey.entries.get(index);
        let same = theirs.filter(|theirs| theirs.identity == entry.identity);
        Ok(same.and_then(|theirs| theirs.result()))
    }

    /// The default allocator's result for the function at this position, if the survey has one.
    pub(crate) fn surveyed(module: &Module, index: usize) -> Option<Reference> {
        let is_known = module.survey.entries[index].has_result();
        is_known.then(|| Self::default().cost(module, index).ok())?
    }

    /// The result for the function at this position.
    pub fn cost(self, module: &Module, index: usize) -> Result<Reference> {
        let name = &module.survey.entries[index].identity.name;
        let lost = || Error::Failure(format!("cannot follow LLVM's result for {name}"));
        let result = self.result(module, index)?.ok_or_else(lost)?;
        let answer = module.lowered(index, |lowered| {
            let trace = Trace::new(&lowered, &result)?;
            Some(translate(&lowered.function, &lowered.target, &trace))
        });
        (answer.map_err(|refusal| module.error(index, refusal))?).ok_or_else(lost)
    }
}
