//! The methods for functions, by name.

use super::{Answer, Task, formulations, heuristics};
use crate::error::guarded;
use crate::mip::Model;
use crate::spelling::Spelling;
use crate::{Error, Registry, Result};
use std::sync::Arc;

/// A way to allocate functions, with its options already read.
pub(crate) trait Allocator: Send + Sync {
    /// Hands the task what it finds. It should stop at the session's deadline.
    fn allocate(&self, task: &Task) -> Result<()>;

    /// The method's integer program, if it is one.
    fn model(&self, _task: &Task) -> Option<Result<Model>> {
        None
    }
}

/// A method's name, its line in `regopt list`, its options as listed there, and its constructor.
pub(crate) type Entry = (
    &'static str,
    &'static str,
    &'static str,
    fn(&Registry, &Spelling) -> Result<Arc<dyn Allocator>>,
);

#[rustfmt::skip]
pub(crate) const METHODS: &[Entry] = &[
    ("optimal", "the default: relaxations realized by optimal coalescing, then the full program", "solver=highs|cbc  root=auto|simplex|first-order", formulations::optimal::configure),
    ("goodwin-wilken", "the full integer program: each value, register and point", "solver=highs|cbc  points=needed|all  cuts=LIST  branch=on|off  root=simplex|first-order|auto", formulations::goodwin_wilken::configure),
    ("appel-george", "optimal spilling, then coalescing", "solver=highs|cbc  storage=either|both  coalescer=METHOD  graphs=DIR  cuts=LIST  root=auto|simplex|first-order", formulations::appel_george::configure),
    ("chaitin-briggs", "optimistic coloring with spill costs and iterated coalescing", "spilling=optimistic|pessimistic  coalescing=iterated|optimistic  call-cost=off|on  choice=chaitin|bernstein  partial=off|on  test=degree|smith-holloway", heuristics::chaitin_briggs::configure),
    ("priority", "the heaviest live range first, as in LLVM's basic allocator", "", heuristics::priority::configure),
    ("linear-scan", "Poletto and Sarkar: intervals in order of their start", "", heuristics::linear_scan::configure),
    ("preference", "Koseki, Komatsu and Nakatani: strongest preference first, in a safe order", "preferences=all|coalescing  graphs=DIR", heuristics::preference::configure),
    ("pbqp", "Scholz and Eckstein: a register or memory for each range, as one PBQP", "exact=off|on", heuristics::pbqp::configure),
    ("chordal", "on SSA form: spill, color in search order, coalesce, and permute for φ", "coalescer=METHOD|none  graphs=DIR", heuristics::chordal::configure),
    ("network-flow", "Koes and Goldstein: multicommodity flow, better with time", "solver=lagrangian|highs|cbc  iterations=N", heuristics::network_flow::configure),
    ("regalloc2", "Cranelift's allocator, from its crate", "", heuristics::regalloc2::configure),
];

/// A way to allocate functions. [`Registry::allocator`] makes one.
#[derive(Clone)]
pub struct Method {
    spelling: Spelling,
    pub(super) allocator: Arc<dyn Allocator>,
}

impl std::fmt::Display for Method {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.spelling.fmt(out)
    }
}

impl Method {
    /// The method's integer program for a function, to export.
    pub(crate) fn model(&self, task: &Task) -> Result<Model> {
        let reason = || {
            format!(
                "method `{self}` is not one integer program; use goodwin-wilken or appel-george"
            )
        };
        self.allocator
            .model(task)
            .unwrap_or_else(|| Err(Error::Input(reason())))
    }

    /// The spellings that stop at the root, as [`Spelling::root_variants`] makes them.
    pub(crate) fn root_variants(
        &self,
        registry: &Registry,
        sets: &[String],
    ) -> Result<Vec<(String, String)>> {
        if self.spelling.name != "goodwin-wilken" {
            let reason = format!(
                "the root of `{self}` bounds no one model of the whole problem; use goodwin-wilken"
            );
            return Err(Error::Input(reason));
        }
        let families = registry
            .cuts_for_functions()
            .names()
            .into_iter()
            .map(|name| (name, true));
        let own = self.spelling.list("cuts", "none");
        Ok(self.spelling.root_variants(&own, families.collect(), sets))
    }

    /// Allocates a function in this process. The answer has been checked.
    ///
    /// The time limit is a request here, which solvers can overrun. The command line enforces it.
    pub fn solve(&self, task: &Task) -> Result<Answer> {
        guarded(format_args!("method `{self}`"), || {
            self.allocator.allocate(task)
        })??;
        task.answer()
    }
}

impl Registry {
    /// The names of the methods for functions.
    pub fn allocator_names(&self) -> Vec<&'static str> {
        METHODS.iter().map(|entry| entry.0).collect()
    }

    /// The method for functions that is spelled `NAME[:key=value]...`.
    pub fn allocator(&self, text: &str) -> Result<Method> {
        let spelling: Spelling = text.parse()?;
        let Some(entry) = METHODS.iter().find(|entry| entry.0 == spelling.name) else {
            let names = self.allocator_names();
            return Err(Error::unknown(
                "method for functions",
                &spelling.name,
                &names,
            ));
        };
        let allocator = entry.3(self, &spelling)?;
        Ok(Method {
            spelling,
            allocator,
        })
    }
}
