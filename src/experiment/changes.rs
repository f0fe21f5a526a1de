//! Notices an instance's file that changes under a running batch, as when a build replaces its MIR.

use super::manifest::hash;
use super::worker::Job;
use super::{Experiment, Manifest};
use rustc_hash::FxHashMap;
use std::path::Path;
use std::time::SystemTime;

/// A file's length and the time of its last change, which cost less to get than its hash.
type Stamp = Option<(u64, SystemTime)>;

fn stamp(path: &Path) -> Stamp {
    let found = path.metadata().ok()?;
    Some((found.len(), found.modified().ok()?))
}

/// Each instance's file as it was when the batch began, with its SHA-256.
pub(super) struct Originals<'a>(FxHashMap<&'a Path, (Stamp, String)>);

impl<'a> Originals<'a> {
    pub fn new(experiment: &'a Experiment, manifest: &Manifest) -> Self {
        let mut files = FxHashMap::default();
        for instance in &experiment.instances {
            let path = instance.path.as_path();
            let original = || (stamp(path), manifest.instances[&instance.name].clone());
            files.entry(path).or_insert_with(original);
        }
        Self(files)
    }

    /// Whether the job's file no longer holds what the manifest says.
    pub fn has_changed(&self, job: &Job) -> bool {
        let path = Path::new(&job.path);
        let (old_stamp, old_hash) = &self.0[path];
        stamp(path) != *old_stamp && hash(path) != *old_hash
    }
}
