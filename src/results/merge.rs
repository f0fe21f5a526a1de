//! Joins results folders that hold parts of one experiment.

use super::store::Store;
use super::{Manifest, Results};
use crate::core::{Error, Result};
use anstream::eprintln;
use std::path::{Path, PathBuf};

/// Adds to `folder` the runs of `sources` that it lacks, and returns all its results.
pub fn merge(sources: &[PathBuf], folder: &Path) -> Result<Results> {
    let first =
        (sources.first()).ok_or_else(|| Error::Input("there is no folder to merge".into()))?;
    // Every source is tried first, so that a refusal changes nothing.
    let manifest = Manifest::read(first)?;
    for source in sources {
        manifest.admit(&Results::read(source)?.manifest, source)?;
    }
    let mut store = Store::open(folder, manifest)?;
    let mut repeats = 0;
    for source in sources {
        repeats += store.absorb(source)?;
    }
    if repeats > 0 {
        eprintln!("{repeats} runs were there already, and keep their first result");
    }
    Ok(store.results)
}
