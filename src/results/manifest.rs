//! manifest.json: which experiment a results folder holds, and what produced it.

use super::Axis;
use crate::core::{Error, Limits, Result, files};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub(crate) const FILE: &str = "manifest.json";
/// The version of the results folder's format.
pub(crate) const FORMAT: u32 = 1;
/// That of a sweep, whose rows a reader of format 1 would mix up.
pub(crate) const SWEEP_FORMAT: u32 = 2;

/// Which experiment a results folder holds, and what produced it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub(crate) format: u32,
    /// The name of the experiment's file without its ending, if it has a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Each in its canonical spelling.
    pub methods: Vec<String>,
    /// What reports call some of them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// What is swept. Each instance is then listed once for each setting.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sweep: Vec<Axis>,
    /// Those of each run.
    pub limits: Limits,
    /// The seeds that each run is repeated with; empty if there is only that of the limits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) seeds: Vec<u64>,
    /// Whether each bound is stored with a certificate, and each instance with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub certify: bool,
    /// The program's version and SHA-256, and each solver's version.
    pub program: BTreeMap<String, String>,
    /// The processor, the cores, the memory and the system.
    pub machine: BTreeMap<String, String>,
    /// Each instance's SHA-256, by name; empty for a file that could not be read.
    pub instances: BTreeMap<String, String>,
    /// The machines that its functions are allocated for.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub targets: BTreeSet<String>,
    /// The SHA-256 of each file that a `command` method names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) commands: BTreeMap<String, String>,
    /// The names of the instances' folders, by which a changed `group` cell is noticed.
    #[serde(default)]
    pub(crate) groups: BTreeSet<String>,
}

impl Manifest {
    /// Every method runs on every instance once with each of these.
    pub fn seeds(&self) -> Vec<u64> {
        match self.seeds.is_empty() {
            true => vec![self.limits.seed],
            false => self.seeds.clone(),
        }
    }

    /// What reports call a method.
    pub fn label<'a>(&'a self, method: &'a str) -> &'a str {
        self.labels.get(method).map_or(method, String::as_str)
    }

    /// The reverse of [`label`](Self::label).
    pub(crate) fn spelling<'a>(&'a self, name: &'a str) -> &'a str {
        let labelled = self.labels.iter().find(|pair| pair.1 == name);
        labelled.map_or(name, |pair| pair.0)
    }

    /// Refuses labels under which two methods would look the same.
    pub(crate) fn check_labels(&self) -> Result<()> {
        let shown = self.methods.iter().map(|method| self.label(method));
        let shadowed = self
            .labels
            .iter()
            .find(|(own, label)| own != label && self.methods.contains(label));
        match shown
            .duplicates()
            .next()
            .or(shadowed.map(|pair| pair.1.as_str()))
        {
            Some(label) => Err(Error::Input(format!(
                "two methods would be called `{label}`"
            ))),
            None => Ok(()),
        }
    }

    /// The number of runs in the whole experiment.
    pub fn run_count(&self) -> usize {
        self.instances.len() * self.methods.len() * self.seeds().len()
    }

    /// Notes where the runs of `other` are made. They replace this machine if it has made none.
    pub(crate) fn include(&mut self, other: &Self, has_runs: bool) {
        if !has_runs {
            self.machine.clear();
        }
        for (key, theirs) in &other.machine {
            let ours = self.machine.entry(key.clone()).or_default();
            let all = ours.split("; ").chain(theirs.split("; "));
            *ours = all.filter(|each| !each.is_empty()).unique().join("; ");
        }
        self.groups.extend(other.groups.iter().cloned());
    }

    /// Refuses the runs of `other`, which come from `source`, if they must not join these.
    pub(crate) fn admit(&self, other: &Self, source: &Path) -> Result<()> {
        let refused = |why| Error::reading(source, format!("a different experiment: {why}"));
        other.difference(self).map(refused).map_or(Ok(()), Err)
    }

    pub(crate) fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = folder.join(FILE);
        let text = files::read_result(&path)?;
        let fault =
            |error: serde_json::Error| Error::at_line(&path.to_string_lossy(), error.line(), error);
        match serde_json::from_str::<Versioned>(&text)
            .map_err(fault)?
            .format
        {
            FORMAT | SWEEP_FORMAT => serde_json::from_str(&text).map_err(fault),
            other => Err(Error::reading(
                &path,
                format!("format {other} needs a newer regopt"),
            )),
        }
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self).expect("a manifest is plain data");
        files::write(&folder.join(FILE), text + "\n")
    }

    /// Why runs of `other` must not join this manifest's, if they must not.
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        let hashes = self.instances.iter().zip(other.instances.values());
        let mut changed = hashes.filter(|((_, old), new)| old != new);
        if self.methods != other.methods {
            Some(format!("its methods are {}", self.methods.join(", ")))
        } else if self.limits != other.limits || self.seeds() != other.seeds() {
            Some("its limits or seed differ".into())
        } else if self.certify != other.certify {
            Some("only one of them has certificates".into())
        } else if self.sweep != other.sweep {
            Some("it sweeps other values".into())
        } else if !self.instances.keys().eq(other.instances.keys()) {
            Some("it has other instances".into())
        } else if let Some(((name, _), _)) = changed.next() {
            Some(format!("instance {name} has changed since"))
        } else if self.targets != other.targets {
            Some("its targets or their registers differ".into())
        } else if self.program != other.program {
            Some("the program has changed since".into())
        } else if self.commands != other.commands {
            Some("a file that a command names has changed since".into())
        } else {
            None
        }
    }
}
