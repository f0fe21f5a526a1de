//! A [`Formulation`] as a method: reduce, then solve each part's integer program.

use super::heuristics::{fall_back, warm_start};
use super::parts::Preparation;
use super::program::{DEFAULT_ROUNDS, Depth, Program};
use super::sharing::{Sharing, close_all, for_each_open};
use super::toolbox::Toolbox;
use super::{Coalescer, Formulation, Task};
use crate::core::catalog::Named;
use crate::core::{Error, Options, Result};
use crate::mip::Effort;
use itertools::Itertools;

pub(super) struct ProgramMethod {
    preparation: Preparation,
    program: Program,
    /// Whether to go on after the root relaxation.
    branches: bool,
}

impl ProgramMethod {
    pub fn new(
        formulation: Named<dyn Formulation>,
        options: &mut Options,
        toolbox: &Toolbox,
    ) -> Self {
        let defaults = formulation.defaults();
        let solver = toolbox.solvers.chosen(options);
        let preparation = Preparation::new(options, &toolbox.reductions, defaults.reduce);
        let cuts = toolbox.cuts.listed(options, "cuts", defaults.cuts);
        let breakers = cuts.iter().filter(|cut| cut.breaks_symmetry());
        if let Some((first, second)) = breakers.map(|cut| cut.name).next_tuple() {
            options.fail(Error::Input(format!(
                "`{first}` and `{second}` both break symmetry, and together could cut off every optimum"
            )));
        }
        let program = Program {
            formulation,
            solver,
            cuts,
            cliques: options.switch("cliques", true),
            warm_start: options.switch("warm-start", defaults.warm_start),
            rounds: options.count("rounds", DEFAULT_ROUNDS),
            effort: Effort::Standard,
        };
        Self {
            preparation,
            program,
            branches: options.switch("branch", true),
        }
    }
}

impl Coalescer for ProgramMethod {
    fn coalesce(&self, task: &Task) -> Result<()> {
        let (program, session) = (&self.program, task.session);
        let parts = task.reduce_to_prove(&self.preparation)?;
        parts.iter().for_each(fall_back);
        if !self.branches {
            return for_each_open(
                parts,
                1,
                session.deadline,
                Sharing::All,
                |part, deadline| (program.solve(part, session, deadline, Depth::Root)).map(drop),
            );
        }
        close_all(
            parts,
            program.threads(session),
            session.deadline,
            |part, deadline| {
                if program.warm_start {
                    warm_start(part);
                }
                if !part.is_closed() {
                    program.solve(part, session, deadline, Depth::Proof)?;
                }
                Ok(())
            },
        )
    }

    fn program(&self) -> Option<(&Preparation, &Program)> {
        Some((&self.preparation, &self.program))
    }
}
