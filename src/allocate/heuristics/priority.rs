//! Priority-based allocation, as in LLVM's basic allocator: the heaviest range chooses first.

use super::by_weight;
use super::rounds::{self, Policy};
use crate::Result;
use crate::allocate::{Allocator, Task};

pub(in crate::allocate) struct Priority;

impl Allocator for Priority {
    fn allocate(&self, task: &Task) -> Result<()> {
        rounds::allocate(task, Policy::default(), |ranges, palette| {
            by_weight::assign(ranges, palette)
        })
    }
}
