//! The families of cuts for functions that regopt has itself.

use super::Cut;
use super::copy_path::CopyPath;
use super::full_class::FullClass;
use super::uncolorable::Uncolorable;
use crate::core::catalog::Catalog;
use std::sync::Arc;

const COPY_PATH: &str = "copy-path";
const FULL_CLASS: &str = "full-class";
const UNCOLORABLE: &str = "uncolorable";
pub(crate) const FAMILIES: [&str; 3] = [COPY_PATH, FULL_CLASS, UNCOLORABLE];

pub(crate) fn built_in_cuts() -> Catalog<dyn Cut> {
    let mut cuts: Catalog<dyn Cut> = Catalog::new("cut for functions");
    let summary = "values that cannot share a register pay for a copy on each chain between them";
    cuts.add_ready(COPY_PATH, summary, Arc::new(CopyPath));
    let summary =
        "values whose chains keep them out of some registers fit into the rest of their class";
    cuts.add_ready(FULL_CLASS, summary, Arc::new(FullClass));
    let summary = "chains of copies that have no coloring together pay for a copy";
    cuts.add_ready(UNCOLORABLE, summary, Arc::new(Uncolorable));
    cuts
}
