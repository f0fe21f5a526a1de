//! The methods for graphs, and what they can name.

use super::heuristic_method::HeuristicMethod;
use super::heuristics::{self, Heuristic};
use super::program_method::ProgramMethod;
use super::toolbox::Toolbox;
use super::{Coalescer, Formulation, Method, Optimal, formulations};
use crate::core::catalog::{Catalog, Named};
use crate::core::spelling::Spelling;
use crate::core::{Options, Result};
use std::path::Path;
use std::sync::Arc;

pub(crate) struct Plugins {
    pub toolbox: Toolbox,
    pub methods: Catalog<dyn Coalescer, Toolbox>,
}

impl Default for Plugins {
    #[rustfmt::skip]
    fn default() -> Self {
        use heuristics::{aggressive, brute_force, chordal, conservative, greedy, iterated, optimistic, pbqp, preference, recolor, search};
        let mut all = Self { toolbox: Toolbox::default(), methods: Catalog::new("method") };
        all.methods.add("optimal", "the default: the fastest exact route for each independent part", |options, toolbox| Arc::new(Optimal::new(options, toolbox)));
        all.add_formulation("grund-hack", "Grund and Hack's 0/1 model, with k-core, path and clique-ray cuts", |_| Arc::new(formulations::GrundHack));
        all.add_formulation("per-color", "a stronger model with one agreement variable per affinity and color", |_| Arc::new(formulations::PerColor));
        all.add_heuristic("greedy", "biased coloring, with no merging", |_| Arc::new(greedy::Greedy));
        all.add_heuristic("aggressive", "Chaitin: merge whatever does not interfere", |_| Arc::new(aggressive::Aggressive));
        all.add_heuristic("conservative", "Briggs and George: one pass of merges that pass either test", |options| Arc::new(conservative::Conservative::new(options)));
        all.add_heuristic("brute-force", "Bouchez, Darte and Rastello: merge if the graph still simplifies", |options| Arc::new(brute_force::BruteForce::new(options)));
        all.add_heuristic("chordal", "Pereira and Palsberg: color in search order, then merge", |_| Arc::new(chordal::Chordal));
        all.add_heuristic("recolor", "Hack and Goos: move chunks of a legal coloring to one color", |_| Arc::new(recolor::Recolor));
        all.add_heuristic("preference", "Koseki, Komatsu and Nakatani: strongest preference first, in a safe order", |_| Arc::new(preference::Preference));
        all.add_heuristic("iterated", "George and Appel: conservative merging between simplifications", |options| Arc::new(iterated::Iterated::new(options)));
        all.add_heuristic("optimistic", "Park and Moon: merge all, and split what cannot be colored", |options| Arc::new(optimistic::Optimistic::new(options)));
        all.add_heuristic("pbqp", "Scholz and Eckstein: PBQP reductions, and a local guess where none applies", |_| Arc::new(pbqp::Reductions));
        all.add_heuristic("search", "ours: reductions, dual ascent and annealing, for at most a second", |_| Arc::new(search::Search));
        all
    }
}

impl Plugins {
    pub fn add_formulation(
        &mut self,
        name: &'static str,
        summary: &'static str,
        constructor: impl Fn(&mut Options) -> Arc<dyn Formulation> + Send + Sync + 'static,
    ) {
        self.methods.add(name, summary, move |options, toolbox| {
            let formulation = Named::new(name, constructor(options));
            Arc::new(ProgramMethod::new(formulation, options, toolbox))
        });
    }

    pub fn add_heuristic(
        &mut self,
        name: &'static str,
        summary: &'static str,
        constructor: impl Fn(&mut Options) -> Arc<dyn Heuristic> + Send + Sync + 'static,
    ) {
        self.methods.add(name, summary, move |options, toolbox| {
            let heuristic = Named::new(name, constructor(options));
            Arc::new(HeuristicMethod::new(heuristic, options, toolbox))
        });
    }

    /// Paths among the options are relative to `base`.
    pub fn method(&self, spelling: &Spelling, base: &Path) -> Result<Method> {
        let (coalescer, reading) = self.methods.method(spelling, base, &self.toolbox)?;
        Ok(Method { reading, coalescer })
    }
}
