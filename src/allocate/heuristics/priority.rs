//! Priority-based allocation, as in LLVM's basic allocator: the heaviest range chooses first.

use super::by_weight;
use super::rounds::{self, Policy};
use crate::allocate::Task;
use crate::allocate::method::Allocator;
use crate::spelling::Spelling;
use crate::{Registry, Result};
use std::sync::Arc;

struct Priority;

pub(in crate::allocate) fn configure(
    _: &Registry,
    spelling: &Spelling,
) -> Result<Arc<dyn Allocator>> {
    spelling.allow_only(&[])?;
    Ok(Arc::new(Priority))
}

impl Allocator for Priority {
    fn allocate(&self, task: &Task) -> Result<()> {
        rounds::allocate(task, Policy::default(), |ranges, palette| {
            by_weight::assign(ranges, palette)
        })
    }
}
