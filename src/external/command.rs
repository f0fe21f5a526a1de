//! The method `command`: a user's program colors the graph. docs/experiments.md has its interface.

use super::keeper::{self, Ending, Outcome, Request};
use crate::coalesce::{Coalescer, Task};
use crate::core::{Bound, Cost, Error, Evidence, Limits, Options, Result, Session};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

pub(crate) struct UserCommand {
    /// The program and its arguments.
    words: Vec<String>,
    /// Where it runs.
    folder: PathBuf,
}

fn fault(reason: String) -> Error {
    Error::Failure(format!("the command {reason}"))
}

impl UserCommand {
    pub fn new(options: &mut Options) -> Self {
        let line = options.text("run", "PROGRAM ARGUMENTS");
        let words = line
            .and_then(|line| shlex::split(&line))
            .unwrap_or_default();
        if words.is_empty() {
            options.refuse("write command:run=PROGRAM ARGUMENTS, with every quote closed");
        }
        let folder = Path::new(".").join(options.base());
        for script in words.iter().filter(|word| folder.join(word).is_file()) {
            options.depend_on(script);
        }
        Self { words, folder }
    }

    /// Runs the command to its end or to a limit. A failure is an error.
    fn run(&self, session: &Session) -> Result<Outcome> {
        let source = session.source()?;
        let run = || {
            let request = Request {
                words: self.words.clone(),
                folder: std::path::absolute(&self.folder)?.into(),
                problem: std::path::absolute(&source.path)?.into(),
                seconds: session.deadline.remaining().as_secs_f64() + Limits::GRACE_SECONDS,
                limits: source.limits,
            };
            keeper::run(&source.worker, &request)
        };
        session.has_keeper.store(true, Ordering::Relaxed);
        let outcome = run().map_err(|why| fault(format!("cannot be watched: {why}")))?;
        session.record().outside = Some(outcome.usage);
        match outcome.ending {
            Ending::Failed(error) => Err(error),
            _ => Ok(outcome),
        }
    }
}

impl Outcome {
    /// What the command printed about the optimum.
    fn claim(&self) -> Result<Option<Bound>> {
        let parse = |text: &String| {
            let value = text.parse().ok().filter(|&value| value < Cost::MAX);
            value.ok_or_else(|| fault(format!("printed the bound `{text}`, not a whole number")))
        };
        let value = self.bound.as_ref().map(parse).transpose()?;
        Ok(match self.infeasible {
            true => Some(Bound::infeasible(Evidence::Solver)),
            false => value.map(|value| Bound::new(value, Evidence::Solver)),
        })
    }
}

impl Coalescer for UserCommand {
    fn coalesce(&self, task: &Task) -> Result<()> {
        let outcome = self.run(task.session)?;
        let written = outcome.solution.as_ref();
        match written.map(|text| task.problem.parse_solution("SOLUTION", text)) {
            Some(Ok(coloring)) => task.offer(coloring)?,
            Some(Err(why)) if outcome.ending == Ending::Done => {
                return Err(fault(format!("wrote {why}")));
            }
            // Or a limit stopped it in the middle of writing.
            _ => {}
        }
        if let Some(bound) = outcome.claim()? {
            task.raise_bound(bound);
            task.session.remark("the bound is the command's own claim");
        } else if written.is_none() {
            task.session.remark("the command wrote no solution");
        }
        match outcome.ending {
            Ending::OutOfMemory => Err(Error::OutOfMemory),
            _ => Ok(()),
        }
    }
}
