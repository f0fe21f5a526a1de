//! What a manifest says of an experiment: its inputs' hashes, the program and the machine.

use super::Experiment;
use super::instances::group;
use crate::Registry;
use crate::core::process::{cores, proc_field};
use crate::core::{WorkerProgram, files};
use crate::results::manifest::{FORMAT, Manifest, SWEEP_FORMAT};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

fn program(registry: &Registry, worker: &WorkerProgram) -> BTreeMap<String, String> {
    let own = [
        ("regopt", env!("CARGO_PKG_VERSION").to_owned()),
        ("sha256", worker.sha256()),
    ];
    let entries = own
        .into_iter()
        .chain(registry.graphs().toolbox.solvers.versions());
    entries
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

fn machine() -> BTreeMap<String, String> {
    let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    let entries = [
        (
            "cpu",
            proc_field("/proc/cpuinfo", "model name").unwrap_or_default(),
        ),
        ("cores", cores().to_string()),
        (
            "memory",
            proc_field("/proc/meminfo", "MemTotal").unwrap_or_default(),
        ),
        (
            "system",
            format!("Linux {} {}", kernel.trim(), std::env::consts::ARCH),
        ),
    ];
    entries.map(|(key, value)| (key.to_owned(), value)).into()
}

/// Empty for a file that cannot be read.
pub(super) fn hash(path: &Path) -> String {
    files::read_bytes(path).map_or(String::new(), |bytes| files::sha256(&bytes))
}

pub(super) fn manifest(
    experiment: &Experiment,
    registry: &Registry,
    worker: &WorkerProgram,
) -> Manifest {
    let all = || experiment.instances.iter();
    let paths: BTreeSet<_> = all().map(|instance| &instance.path).collect();
    let hashes = paths.into_par_iter().map(|path| (path, hash(path)));
    let (hashes, program): (BTreeMap<_, _>, _) =
        rayon::join(|| hashes.collect(), || program(registry, worker));
    let instances = all().map(|each| {
        let hash = each.hash.as_ref().unwrap_or(&hashes[&each.path]);
        (experiment.case(each), hash.clone())
    });
    Manifest {
        format: if experiment.axes.is_empty() {
            FORMAT
        } else {
            SWEEP_FORMAT
        },
        name: experiment.name.clone(),
        labels: experiment.labels.clone(),
        sweep: experiment.axes.clone(),
        certify: experiment.certify,
        methods: experiment.methods.clone(),
        limits: experiment.limits,
        seeds: match experiment.seeds == [experiment.limits.seed] {
            true => Vec::new(),
            false => experiment.seeds.clone(),
        },
        program,
        machine: machine(),
        instances: instances.collect(),
        targets: all().filter_map(|each| each.target.clone()).collect(),
        commands: (experiment.inputs.iter())
            .map(|(word, path)| (word.clone(), hash(path)))
            .collect(),
        groups: hashes.keys().map(|path| group(path)).collect(),
    }
}
