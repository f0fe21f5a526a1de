//! Notices an instance's file that changes under a running batch, as when a build replaces its MIR.

use super::Experiment;
use super::provenance::hash;
use crate::core::files::{Stamp, stamp};
use crate::results::Manifest;
use rustc_hash::FxHashMap;
use std::path::Path;

/// Each instance's file as it was when the batch began, with its SHA-256.
pub(super) struct Originals<'a>(FxHashMap<&'a Path, (Stamp, String)>);

impl<'a> Originals<'a> {
    pub fn new(experiment: &'a Experiment, manifest: &Manifest) -> Self {
        let mut files = FxHashMap::default();
        for instance in &experiment.instances {
            let path = instance.path.as_path();
            let original = || {
                (
                    stamp(path),
                    manifest.instances[&experiment.case(instance)].clone(),
                )
            };
            files.entry(path).or_insert_with(original);
        }
        Self(files)
    }

    /// Whether an instance's file no longer holds what the manifest says.
    pub fn has_changed(&self, path: &Path) -> bool {
        let (old_stamp, old_hash) = &self.0[path];
        stamp(path) != *old_stamp && hash(path) != *old_hash
    }
}
