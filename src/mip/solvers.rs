//! The solvers that `solver=NAME` can select.

use super::Solver;
use crate::core::catalog::{Catalog, Named};
use crate::core::{Error, Options};
use std::sync::Arc;

/// Makes a solver for one model.
pub(crate) type Start = dyn Fn() -> Box<dyn Solver> + Send + Sync;

pub(crate) type SolverKind = Named<Start>;

impl SolverKind {
    pub fn start(&self) -> Box<dyn Solver> {
        self()
    }
}

fn start<S: Solver + Default + 'static>() -> Box<dyn Solver> {
    Box::<S>::default()
}

#[rustfmt::skip]
pub(crate) fn built_in() -> Catalog<Start> {
    let mut solvers: Catalog<Start> = Catalog::new("solver");
    solvers.add_ready("highs", "HiGHS", Arc::new(start::<super::highs::Highs>));
    #[cfg(feature = "cbc")]
    solvers.add_ready("cbc", "CBC, with Clp for the relaxations", Arc::new(start::<super::cbc::Cbc>));
    solvers
}

impl Catalog<Start> {
    /// The solver that the option `solver` names.
    pub fn chosen(&self, options: &mut Options) -> SolverKind {
        (self.chosen_or(options, None)).unwrap_or_else(|| self.own("highs"))
    }

    /// The same, if it is given. `instead` names what a method does without a solver.
    pub fn chosen_or(
        &self,
        options: &mut Options,
        instead: Option<&'static str>,
    ) -> Option<SolverKind> {
        let names: Vec<_> = instead.into_iter().chain(self.names()).collect();
        let name = options.word("solver", names.join("|"), &names)?;
        if name == "cbc" && !self.has(&name) {
            let reason = "this program was built without the Cargo feature `cbc`";
            options.fail(Error::Input(reason.into()));
        } else if !names.contains(&name.as_str()) {
            options.fail(Error::unknown("solver", &name, &names));
        }
        self.has(&name).then(|| self.select(&name, options))?
    }

    /// The name and version of every solver that has one.
    pub fn versions(&self) -> Vec<(&'static str, String)> {
        let solvers = self.entries.iter().map(|entry| entry.by_default(&()));
        let version = |solver: SolverKind| Some((solver.name, solver.start().version()?));
        solvers.filter_map(version).collect()
    }
}
