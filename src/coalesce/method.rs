//! What every method for graphs is. docs/methods.md lists them.

use super::parts::Preparation;
use super::program::Program;
use super::{Answer, Problem, Task};
use crate::core::catalog::Named;
use crate::core::error::guarded;
use crate::core::{Error, Reading, Result, Session};

/// A way to color graphs, with its options already read.
pub(crate) trait Coalescer: Send + Sync {
    /// Hands the task what it finds. It should stop at the session's deadline.
    fn coalesce(&self, task: &Task) -> Result<()>;

    /// The method's reductions and its integer program, if it is one.
    fn program(&self) -> Option<(&Preparation, &Program)> {
        None
    }
}

impl dyn Coalescer {
    /// Works on a task to its end, and checks the answer.
    pub fn solve(&self, task: &Task) -> Result<Answer> {
        guarded("the method", || self.coalesce(task))??;
        task.final_answer()
    }
}

/// A way to solve coalescing problems, with its options. [`Registry::method`](crate::Registry::method) makes one.
#[derive(Clone)]
pub struct Method {
    pub(crate) reading: Reading,
    pub(crate) coalescer: Named<dyn Coalescer>,
}

impl std::fmt::Display for Method {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.reading.spelling.fmt(out)
    }
}

impl Method {
    /// Solves a problem in this process, and checks the answer.
    ///
    /// The time limit is a request here, which solvers can overrun. A batch enforces it.
    pub fn solve(&self, problem: &Problem, session: &Session) -> Result<Answer> {
        self.coalescer.solve(&Task::new(problem, session))
    }

    /// The integer program behind the method, for those who want the model itself.
    pub(crate) fn program(&self) -> Result<(&Preparation, &Program)> {
        self.coalescer.program().ok_or_else(|| {
            Error::Input(format!(
                "method `{self}` is not one integer program; use grund-hack or per-color"
            ))
        })
    }
}
