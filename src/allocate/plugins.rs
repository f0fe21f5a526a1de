//! The methods for functions, and what they can name.

use super::exact::{AppelGeorge, GoodwinWilken, Optimal};
use super::heuristics::{
    chaitin_briggs, chordal, linear_scan, network_flow, pbqp, preference, priority, regalloc2,
};
use super::renaming::Renamed;
use super::toolbox::Toolbox;
use super::{Allocator, Method};
use crate::core::catalog::Catalog;
use crate::core::spelling::Spelling;
use crate::core::{Error, Options, Result};
use std::path::Path;
use std::sync::Arc;

pub(crate) struct Plugins {
    pub toolbox: Toolbox,
    pub methods: Catalog<dyn Allocator, Toolbox>,
}

impl Default for Plugins {
    #[rustfmt::skip]
    fn default() -> Self {
        let mut all: Catalog<dyn Allocator, Toolbox> = Catalog::new("method for functions");
        all.add("optimal", "the default: relaxations realized by optimal coalescing, then the full program", |options, toolbox| Arc::new(Optimal::new(options, toolbox)));
        all.add("goodwin-wilken", "the full integer program: each value, register and point", |options, toolbox| Arc::new(GoodwinWilken::new(options, toolbox)));
        all.add("appel-george", "optimal spilling, then coalescing", |options, toolbox| Arc::new(AppelGeorge::new(options, toolbox)));
        all.add("chaitin-briggs", "optimistic coloring with spill costs and iterated coalescing", |options, _| Renamed::new(chaitin_briggs::ChaitinBriggs::new(options), options));
        all.add("priority", "the heaviest live range first, as in LLVM's basic allocator", |options, _| Renamed::new(priority::Priority, options));
        all.add("linear-scan", "Poletto and Sarkar: intervals in order of their start", |options, _| Renamed::new(linear_scan::LinearScan, options));
        all.add("preference", "Koseki, Komatsu and Nakatani: strongest preference first, in a safe order", |options, _| Renamed::new(preference::Preference::new(options), options));
        all.add("pbqp", "Scholz and Eckstein: a register or memory for each range, as one PBQP", |options, _| Renamed::new(pbqp::ScholzEckstein::new(options), options));
        all.add("chordal", "on SSA form: spill, color in search order, coalesce, and permute for φ", |options, toolbox| Renamed::new(chordal::Chordal::new(options, toolbox), options));
        all.add("network-flow", "Koes and Goldstein: multicommodity flow, better with time", |options, toolbox| Renamed::new(network_flow::NetworkFlow::new(options, toolbox), options));
        all.add_ready("regalloc2", "Cranelift's allocator, from its crate", Arc::new(regalloc2::Regalloc2));
        Self { toolbox: Toolbox::default(), methods: all }
    }
}

impl Plugins {
    /// Paths among the options are relative to `base`.
    pub fn method(&self, spelling: &Spelling, base: &Path) -> Result<Method> {
        let (allocator, reading) = self.methods.method(spelling, base, &self.toolbox)?;
        Ok(Method { reading, allocator })
    }

    /// The spellings that stop at a method's root, as [`Spelling::root_variants`] makes them.
    pub fn root_variants(
        &self,
        method: &Method,
        sets: &[String],
    ) -> Result<Vec<(String, Spelling)>> {
        let (spelling, families) = (&method.reading.spelling, self.toolbox.cuts.names());
        if spelling.name != "goodwin-wilken" {
            return Err(Error::Input(format!(
                "the root of `{method}` bounds no one model of the whole problem; use goodwin-wilken"
            )));
        }
        let own = Options::new(spelling.clone(), Path::new("")).list("cuts", "none", &families);
        let own: Vec<&str> = own.iter().map(String::as_str).collect();
        Ok(spelling.root_variants(&own, families, |_| true, sets))
    }
}
