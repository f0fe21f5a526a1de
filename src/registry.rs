//! Every plug-in that a method's spelling can name: for graphs, for functions, and the solvers.

use crate::allocate::{self, Allocator};
use crate::coalesce::{self, Formulation, Heuristic, PARTS, Reduction};
use crate::core::catalog::Catalog;
use crate::core::spelling::Spelling;
use crate::core::{Error, Options, Reading, Result};
use crate::external::{Stored, UserCommand};
use crate::llvm::Peer;
use crate::mip::Solver;
use itertools::Itertools;
use std::path::Path;
use std::sync::Arc;

/// The plug-ins of a program. The default has regopt's own; add yours, then call
/// [`cli::main`](crate::cli::main).
///
/// A name is lower-case letters, digits and dashes. Adding a malformed or taken name panics.
/// The options of a cut, a reduction or a solver are given among those of the method that selects it.
pub struct Registry {
    pub(crate) functions: allocate::Plugins,
}

impl Default for Registry {
    #[rustfmt::skip]
    fn default() -> Self {
        let mut registry = Self { functions: allocate::Plugins::default() };
        let solutions = "reads and checks the solution files in the folder `dir`";
        let command = "your program under the same limits, with its solution checked";
        let graphs = &mut registry.graphs_mut().methods;
        graphs.add("solutions", solutions, |options, _| Arc::new(Stored::new(options)));
        graphs.add("command", command, |options, _| Arc::new(UserCommand::new(options)));
        registry.add_allocator_with("solutions", solutions, Stored::new);
        registry.add_allocator_with("command", command, UserCommand::new);
        registry.add_allocator_with("llvm", "LLVM's own allocators on its functions, under the same costs", Peer::new);
        registry
    }
}

/// Without the methods that work on files, and so run only in a batch.
fn self_contained(mut names: Vec<&'static str>) -> Vec<&'static str> {
    names.retain(|name| !["solutions", "command", "llvm"].contains(name));
    names
}

impl Registry {
    pub(crate) fn graphs(&self) -> &coalesce::Plugins {
        &self.functions.toolbox.graphs
    }

    fn graphs_mut(&mut self) -> &mut coalesce::Plugins {
        &mut self.functions.toolbox.graphs
    }

    fn reductions_beside(&mut self, name: &str) -> &mut Catalog<dyn Reduction> {
        assert_ne!(name, PARTS.name, "the name is taken");
        &mut self.graphs_mut().toolbox.reductions
    }

    /// Adds a family for `cuts=NAME` in the methods for graphs.
    pub fn add_cut(&mut self, name: &'static str, summary: &'static str, cut: impl coalesce::Cut) {
        let cut = Arc::new(cut);
        self.graphs_mut()
            .toolbox
            .cuts
            .add(name, summary, move |_, ()| cut.clone());
    }

    /// The same, for one that is built from its [`Options`].
    pub fn add_cut_with<T: coalesce::Cut>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        constructor: impl Fn(&mut Options) -> T + Send + Sync + 'static,
    ) {
        self.graphs_mut()
            .toolbox
            .cuts
            .add(name, summary, move |options, ()| {
                Arc::new(constructor(options))
            });
    }

    /// Adds a rule for `reduce=NAME`.
    pub fn add_reduction(
        &mut self,
        name: &'static str,
        summary: &'static str,
        rule: impl Reduction,
    ) {
        let rule = Arc::new(rule);
        self.reductions_beside(name)
            .add(name, summary, move |_, ()| rule.clone());
    }

    /// The same, for one that is built from its [`Options`].
    pub fn add_reduction_with<T: Reduction>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        constructor: impl Fn(&mut Options) -> T + Send + Sync + 'static,
    ) {
        self.reductions_beside(name)
            .add(name, summary, move |options, ()| {
                Arc::new(constructor(options))
            });
    }

    /// Adds an exact method for graphs.
    pub fn add_formulation(
        &mut self,
        name: &'static str,
        summary: &'static str,
        model: impl Formulation,
    ) {
        let model = Arc::new(model);
        self.graphs_mut()
            .add_formulation(name, summary, move |_| model.clone());
    }

    /// The same, for one that is built from its [`Options`].
    pub fn add_formulation_with<T: Formulation>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        constructor: impl Fn(&mut Options) -> T + Send + Sync + 'static,
    ) {
        self.graphs_mut()
            .add_formulation(name, summary, move |options| Arc::new(constructor(options)));
    }

    /// Adds a heuristic method for graphs.
    pub fn add_heuristic(
        &mut self,
        name: &'static str,
        summary: &'static str,
        method: impl Heuristic,
    ) {
        let method = Arc::new(method);
        self.graphs_mut()
            .add_heuristic(name, summary, move |_| method.clone());
    }

    /// The same, for one that is built from its [`Options`].
    pub fn add_heuristic_with<T: Heuristic>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        constructor: impl Fn(&mut Options) -> T + Send + Sync + 'static,
    ) {
        self.graphs_mut()
            .add_heuristic(name, summary, move |options| Arc::new(constructor(options)));
    }

    /// Adds a family for `cuts=NAME` in `goodwin-wilken` and `appel-george`.
    pub fn add_function_cut(
        &mut self,
        name: &'static str,
        summary: &'static str,
        cut: impl allocate::Cut,
    ) {
        let cut = Arc::new(cut);
        self.functions
            .toolbox
            .cuts
            .add(name, summary, move |_, ()| cut.clone());
    }

    /// The same, for one that is built from its [`Options`].
    pub fn add_function_cut_with<T: allocate::Cut>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        constructor: impl Fn(&mut Options) -> T + Send + Sync + 'static,
    ) {
        self.functions
            .toolbox
            .cuts
            .add(name, summary, move |options, ()| {
                Arc::new(constructor(options))
            });
    }

    /// Adds a method for functions.
    pub fn add_allocator(
        &mut self,
        name: &'static str,
        summary: &'static str,
        method: impl Allocator,
    ) {
        let method = Arc::new(method);
        self.functions
            .methods
            .add(name, summary, move |_, _| method.clone());
    }

    /// The same, for one that is built from its [`Options`].
    pub fn add_allocator_with<T: Allocator>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        constructor: impl Fn(&mut Options) -> T + Send + Sync + 'static,
    ) {
        self.functions
            .methods
            .add(name, summary, move |options, _| {
                Arc::new(constructor(options))
            });
    }

    /// Adds a solver for `solver=NAME`. `start` makes one for each model.
    pub fn add_solver<S: Solver + 'static>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        start: fn() -> S,
    ) {
        self.add_solver_with(name, summary, move |_| start);
    }

    /// The same, where `start` is built from its [`Options`].
    pub fn add_solver_with<S: Solver + 'static, Start: Fn() -> S + Send + Sync + 'static>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        constructor: impl Fn(&mut Options) -> Start + Send + Sync + 'static,
    ) {
        let solvers = &mut self.graphs_mut().toolbox.solvers;
        solvers.add(name, summary, move |options, ()| {
            let start = constructor(options);
            Arc::new(move || Box::new(start()) as Box<dyn Solver>)
        });
    }

    /// Whether a plug-in of any kind has this name.
    pub fn has(&self, name: &str) -> bool {
        let (graphs, functions) = (self.graphs(), &self.functions);
        let tools = &graphs.toolbox;
        (graphs.methods.has(name) || functions.methods.has(name))
            || (tools.cuts.has(name) || functions.toolbox.cuts.has(name))
            || (tools.reductions.has(name) || tools.solvers.has(name))
    }

    /// The method for graphs that is spelled `NAME[:key=value]...`.
    pub fn method(&self, text: &str) -> Result<coalesce::Method> {
        self.graphs().method(&text.parse()?, Path::new(""))
    }

    /// The method for functions that is spelled so.
    pub fn allocator(&self, text: &str) -> Result<allocate::Method> {
        self.functions.method(&text.parse()?, Path::new(""))
    }

    /// A test of the family of cuts for graphs with this name, against exhaustive search.
    pub fn cut_trial(&self, name: &str, seed: u64) -> Result<coalesce::lab::Trial> {
        coalesce::lab::Trial::new(self.graphs(), name, seed)
    }

    /// The names of the methods for graphs that need nothing but the graph.
    pub fn method_names(&self) -> Vec<&'static str> {
        self_contained(self.graphs().methods.names())
    }

    /// The names of the methods for functions that need nothing but the function.
    pub fn allocator_names(&self) -> Vec<&'static str> {
        self_contained(self.functions.methods.names())
    }

    /// Reads a spelling that is right for graphs, for functions, or for both. If it is wrong for
    /// both, the complaint is that of the `likelier` kind.
    pub(crate) fn read(&self, spelling: &Spelling, base: &Path, likelier: Kind) -> Result<Reading> {
        let (graphs, functions, name) = (self.graphs(), &self.functions, &spelling.name);
        let for_graphs =
            (graphs.methods.has(name)).then(|| Ok(graphs.method(spelling, base)?.reading));
        let for_functions =
            (functions.methods.has(name)).then(|| Ok(functions.method(spelling, base)?.reading));
        match (for_graphs, for_functions) {
            (Some(graphs), Some(functions)) if likelier == Kind::Function => graphs.or(functions),
            (Some(graphs), Some(functions)) => functions.or(graphs),
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) => {
                let names = [graphs.methods.names(), functions.methods.names()].concat();
                Err(Error::unknown(
                    "method",
                    name,
                    &names.into_iter().unique().collect_vec(),
                ))
            }
        }
    }
}

/// The two kinds of instance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Graph,
    Function,
}
