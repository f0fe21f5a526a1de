//! What every method for functions is.

use super::Task;
use crate::core::Result;
use crate::mip::Model;

/// A way to allocate functions, with its options already read.
///
/// Register one with [`Registry::add_allocator`](crate::Registry::add_allocator).
pub trait Allocator: Send + Sync + 'static {
    /// [Offers](Task::offer) the task each allocation that it finds. It should stop at the session's deadline.
    fn allocate(&self, task: &Task) -> Result<()>;

    /// The method's integer program, if it is one.
    fn model(&self, _task: &Task) -> Option<Result<Model>> {
        None
    }

    /// The compiler's allocator whose result this method reports. A batch gets that once for each
    /// file, and hands it over as [`Task::reference`].
    fn reference(&self) -> Option<&'static str> {
        None
    }

    /// Whether the method can start from what the compiler's default allocator did. It then gets
    /// that as [`Task::reference`] where the file has it, and no compiler is run for it.
    fn takes_start(&self) -> bool {
        false
    }
}
