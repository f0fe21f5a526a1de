//! The plug-ins that a method for functions can name in its options.

use super::Cut;
use super::model::built_in_cuts;
use crate::coalesce::{self, Coalescer};
use crate::core::Options;
use crate::core::catalog::{Catalog, Named};
use crate::core::spelling::Spelling;
use crate::mip::solvers::Start;

pub(crate) struct Toolbox {
    pub graphs: coalesce::Plugins,
    pub cuts: Catalog<dyn Cut>,
}

impl Default for Toolbox {
    fn default() -> Self {
        Self {
            graphs: coalesce::Plugins::default(),
            cuts: built_in_cuts(),
        }
    }
}

impl Toolbox {
    pub fn solvers(&self) -> &Catalog<Start> {
        &self.graphs.toolbox.solvers
    }

    /// One of regopt's own methods for graphs, with its defaults.
    pub fn own_coalescer(&self, name: &str) -> Named<dyn Coalescer> {
        let entry = self.graphs.methods.get(name).expect("it is built in");
        entry.by_default(&self.graphs.toolbox)
    }

    /// The method for graphs that the option `coalescer` names. It is `None` for `none`.
    pub fn coalescer(&self, options: &mut Options, default: &str) -> Option<Named<dyn Coalescer>> {
        let usage = format!("METHOD({default})");
        let given = options.word("coalescer", usage, &self.graphs.methods.names());
        let text = Some(given.as_deref().unwrap_or(default)).filter(|&text| text != "none")?;
        let method =
            Spelling::nested(text).and_then(|found| self.graphs.method(&found, options.base()));
        let method = method.map_err(|error| options.fail(error));
        Some(method.ok()?.coalescer)
    }
}
