//! A method for functions as users get it.

use super::{Allocator, Answer, Task};
use crate::core::catalog::Named;
use crate::core::error::guarded;
use crate::core::{Error, Reading, Result};
use crate::mip::Model;

/// A way to allocate functions. [`Registry::allocator`](crate::Registry::allocator) makes one.
#[derive(Clone)]
pub struct Method {
    pub(crate) reading: Reading,
    pub(crate) allocator: Named<dyn Allocator>,
}

impl std::fmt::Display for Method {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.reading.spelling.fmt(out)
    }
}

impl Method {
    /// The method's integer program for a function, to export.
    pub(crate) fn model(&self, task: &Task) -> Result<Model> {
        self.allocator.model(task).unwrap_or_else(|| {
            Err(Error::Input(format!(
                "method `{self}` is not one integer program; use goodwin-wilken or appel-george"
            )))
        })
    }

    /// Allocates a function in this process. The answer has been checked.
    ///
    /// The time limit is a request here, which solvers can overrun. A batch enforces it.
    pub fn solve(&self, task: &Task) -> Result<Answer> {
        guarded(format_args!("method `{self}`"), || {
            self.allocator.allocate(task)
        })??;
        task.final_answer()
    }
}
