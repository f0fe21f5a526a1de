//! The method `command`: a user's program colors the graph, or allocates the function.
//! docs/any-language.md has its interface.

use super::keeper::{self, Ending, Input, Outcome, Request};
use crate::allocate::{self, Allocator, Solution, json};
use crate::coalesce::{Coalescer, Task};
use crate::core::{Bound, Cost, Error, Evidence, Limits, Options, Result, Session};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

/// What messages call the file that the command wrote.
const SOLUTION: &str = "SOLUTION";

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
    fn run(&self, session: &Session, problem: Input) -> Result<Outcome> {
        let source = session.source()?;
        let run = || {
            let request = Request {
                words: self.words.clone(),
                folder: std::path::absolute(&self.folder)?.into(),
                problem,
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
    /// The solution, unless there is none or a limit stopped the command in the middle of writing.
    fn read<T>(&self, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        match self.solution.as_deref().map(parse).transpose() {
            Err(why) if self.ending == Ending::Done => Err(fault(format!("wrote {why}"))),
            parsed => Ok(parsed.unwrap_or_default()),
        }
    }

    /// Passes on the command's claim, and how it ended.
    fn conclude(&self, session: &Session, raise_bound: impl FnOnce(Bound)) -> Result<()> {
        if let Some(bound) = self.claim()? {
            raise_bound(bound);
            session.remark("the bound is the command's own claim");
        } else if self.solution.is_none() {
            session.remark("the command wrote no solution");
        }
        match self.ending {
            Ending::OutOfMemory => Err(Error::OutOfMemory),
            _ => Ok(()),
        }
    }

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
        let source = task.session.source()?;
        let path = Path::new(&source.path);
        let problem = match source.registers {
            // The file does not say what K is.
            Some(_) => Input::Text {
                name: "problem".into(),
                text: task.problem.to_string(),
            },
            None => {
                let full = std::path::absolute(path).map_err(|why| Error::reading(path, why))?;
                Input::Path(full.into())
            }
        };
        let outcome = self.run(task.session, problem)?;
        if let Some(coloring) = outcome.read(|text| task.problem.parse_solution(SOLUTION, text))? {
            task.offer(coloring)?;
        }
        outcome.conclude(task.session, |bound| task.raise_bound(bound))
    }
}

impl Allocator for UserCommand {
    fn allocate(&self, task: &allocate::Task) -> Result<()> {
        let problem = Input::Text {
            name: "function.json".into(),
            text: json::file([(task.function, task.target)]),
        };
        let outcome = self.run(task.session, problem)?;
        let parse = |text: &str| Solution::parse(SOLUTION, text)?.of(task.function, task.target);
        if let Some(allocation) = outcome.read(parse)? {
            task.offer(allocation)?;
        }
        outcome.conclude(task.session, |bound| task.raise_bound(bound))
    }
}
