//! A function of a `.fn` file, as it is written and as it is lowered.

use super::conventions::Conventions;
use super::{emit, generate, lower, parse};
use crate::allocate::{Function, MAX_INSTRUCTIONS, Objective, Target};
use crate::{Error, Result, files};
use std::path::Path;
use std::sync::Arc;

/// A function that can be allocated and run.
pub struct Program {
    /// What allocators see of it. It is valid.
    pub function: Function,
    pub(super) conventions: Arc<Conventions>,
    pub(super) source: parse::Source,
    pub(super) code: Vec<emit::Code>,
}

impl Program {
    /// The functions of a file. `target` and `registers` replace the file's own lines.
    pub fn read(
        path: impl AsRef<Path>,
        target: Option<&str>,
        registers: Option<usize>,
    ) -> Result<Vec<Self>> {
        let path = path.as_ref();
        let text = files::read_text(path)?;
        Self::parse(&path.to_string_lossy(), &text, target, registers)
    }

    /// The same from a file's text. `file` names it in messages.
    pub fn parse(
        file: &str,
        text: &str,
        target: Option<&str>,
        registers: Option<usize>,
    ) -> Result<Vec<Self>> {
        let mut lines = parse::lines(text).peekable();
        let header = parse::Header::take(file, &mut lines)?;
        let registers = registers.or(header.registers);
        let load = |name: &str| Conventions::new(name, Target::load_with(name, registers)?);
        let conventions = match (target, header.target) {
            (None, Some((line, name))) => load(&Target::locate(Path::new(file), name))
                .map_err(|why| Error::at_line(file, line, why)),
            _ => load(target.unwrap_or("plain")),
        };
        Self::lower_all(file, lines, conventions?)
    }

    fn lower_all<'a>(
        file: &str,
        lines: impl Iterator<Item = (usize, &'a str)>,
        conventions: Conventions,
    ) -> Result<Vec<Self>> {
        let fault = |(line, reason)| Error::at_line(file, line, reason);
        let conventions = Arc::new(conventions);
        let program = |source| {
            let (function, code) = lower::lower(&source, &conventions).map_err(fault)?;
            Ok(Self {
                function,
                conventions: conventions.clone(),
                source,
                code,
            })
        };
        let sources = parse::functions(&conventions.target, lines).map_err(fault)?;
        sources.into_iter().map(program).collect()
    }

    /// The text of a random function with about `size` instructions after lowering. It returns
    /// on any arguments, and each instruction has the registers that it needs, given two.
    pub(crate) fn generate_text(target: &Target, size: usize, seed: u64) -> Result<String> {
        let most = MAX_INSTRUCTIONS / 2;
        if !(1..=most).contains(&size) {
            let reason = format!("a generated function has from 1 to {most} instructions");
            return Err(Error::Input(reason));
        }
        let conventions = Conventions::new(&target.name, target.clone())?;
        let name = format!("f{seed}");
        Ok(generate::function(&conventions, &name, size, seed))
    }

    /// The function that [`Program::generate_text`] writes.
    pub fn generate(target: &Target, size: usize, seed: u64) -> Result<Self> {
        let text = Self::generate_text(target, size, seed)?;
        let conventions = Conventions::new(&target.name, target.clone())?;
        Ok(Self::lower_all("generated", parse::lines(&text), conventions)?.remove(0))
    }

    /// The same function under this objective.
    pub fn with_objective(self, objective: Objective) -> Self {
        let mut conventions = Arc::unwrap_or_clone(self.conventions);
        conventions.target = conventions.target.for_objective(objective);
        let lowered = lower::lower(&self.source, &conventions);
        let (function, code) = lowered.expect("lowering does not depend on prices");
        Self {
            function,
            conventions: Arc::new(conventions),
            source: self.source,
            code,
        }
    }

    /// The machine that it was lowered for.
    pub fn target(&self) -> &Target {
        &self.conventions.target
    }

    /// The number of arguments that it takes.
    pub fn parameters(&self) -> usize {
        self.source.parameters.len()
    }
}
