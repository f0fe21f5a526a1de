//! Trial builds of a translation unit, which tell where our allocation builds better than LLVM's.
//!
//! Two copies of the compiler's process build it to the end, each into a temporary object. Like the
//! compiler itself, each asks for every function's edits.

use super::measure::{Records, Sizes};
use crate::allocate::Objective;
use crate::{Result, files};
use std::cell::OnceCell;
use std::path::PathBuf;
use std::process::Command;

/// Who is asking for edits. The plug-in announces each in turn.
#[derive(Clone, Copy, Default, PartialEq)]
enum Round {
    #[default]
    Unannounced,
    Theirs,
    Ours,
    Real,
}

/// What one copy has built.
struct Trial {
    object: PathBuf,
    records: Records,
    /// They are read when a function's objective first asks for them.
    sizes: OnceCell<Sizes>,
}

impl Trial {
    fn new(object: PathBuf) -> Self {
        Self {
            object,
            records: Records::default(),
            sizes: OnceCell::new(),
        }
    }

    fn restart(&mut self) {
        *self = Self::new(std::mem::take(&mut self.object));
        // A copy that fails must not leave the last unit's object to be read.
        let _ = std::fs::remove_file(&self.object);
    }

    fn measure(&self, name: &str, objective: Objective) -> Option<u64> {
        let sizes = match objective {
            Objective::Speed => &Sizes::default(),
            Objective::Size => {
                (self.sizes).get_or_init(|| Sizes::read(&self.object).unwrap_or_default())
            }
        };
        self.records.measure(name, sizes)?.under(objective)
    }
}

pub(super) struct Trials {
    round: Round,
    theirs: Trial,
    ours: Trial,
    _folder: tempfile::TempDir,
}

impl Trials {
    /// Tells a compiler where its copies put their objects. plugin.cpp names them.
    pub fn new(compiler: &mut Command) -> Result<Self> {
        let folder = files::temporary_folder()?;
        compiler.env("REGOPT_TRIALS", folder.path());
        let [theirs, ours] = ["0.o", "1.o"].map(|name| Trial::new(folder.path().join(name)));
        Ok(Self {
            round: Round::default(),
            theirs,
            ours,
            _folder: folder,
        })
    }

    pub fn next_round(&mut self) {
        if !self.is_running() {
            self.theirs.restart();
            self.ours.restart();
        }
        self.round = match self.round {
            Round::Unannounced | Round::Real => Round::Theirs,
            Round::Theirs => Round::Ours,
            Round::Ours => Round::Real,
        };
    }

    /// Whether a copy is asking, and not the compiler.
    pub fn is_running(&self) -> bool {
        matches!(self.round, Round::Theirs | Round::Ours)
    }

    /// Takes a function's final code from the copy that is running.
    pub fn add(&mut self, line: &str) -> Result<()> {
        match self.round {
            Round::Theirs => self.theirs.records.add(line),
            _ => self.ours.records.add(line),
        }
    }

    /// Whether this round is to have LLVM's allocation of a function.
    pub fn prefers_llvm(&self, name: &str, objective: Objective) -> bool {
        match self.round {
            Round::Unannounced | Round::Ours => false,
            Round::Theirs => true,
            Round::Real => {
                let [ours, theirs] =
                    [&self.ours, &self.theirs].map(|trial| trial.measure(name, objective));
                ours.zip(theirs).is_none_or(|(ours, theirs)| ours >= theirs)
            }
        }
    }
}
