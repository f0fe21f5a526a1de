//! Trial builds of a translation unit, which tell where our allocation builds better than LLVM's.
//!
//! Two copies of the compiler's process build it to the end and write nothing. Like the compiler
//! itself, each asks for every function's edits.

use super::built::Records;
use crate::Result;

/// Who is asking for edits. The plug-in announces each in turn.
#[derive(Clone, Copy, Default, PartialEq)]
enum Round {
    #[default]
    Unannounced,
    Theirs,
    Ours,
    Real,
}

#[derive(Default)]
pub(super) struct Trials {
    round: Round,
    theirs: Records,
    ours: Records,
}

impl Trials {
    pub fn next_round(&mut self) {
        match self.round {
            Round::Unannounced | Round::Real => {
                *self = Self::default();
                self.round = Round::Theirs;
            }
            Round::Theirs => self.round = Round::Ours,
            Round::Ours => self.round = Round::Real,
        }
    }

    /// Whether a copy is asking, and not the compiler.
    pub fn is_running(&self) -> bool {
        matches!(self.round, Round::Theirs | Round::Ours)
    }

    /// Takes a function's final code from the copy that is running.
    pub fn add(&mut self, line: &str) -> Result<()> {
        match self.round {
            Round::Theirs => self.theirs.add(line),
            _ => self.ours.add(line),
        }
    }

    /// Whether this round is to have LLVM's allocation of a function.
    pub fn prefers_llvm(&self, name: &str) -> bool {
        match self.round {
            Round::Unannounced | Round::Ours => false,
            Round::Theirs => true,
            Round::Real => {
                let costs = self.ours.cost(name).zip(self.theirs.cost(name));
                costs.is_none_or(|(ours, theirs)| ours >= theirs)
            }
        }
    }
}
