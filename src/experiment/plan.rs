//! The runs of an experiment, and their division into shards.

use super::Experiment;
use super::executor::Request;
use crate::core::Limits;
use crate::results::Results;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::str::FromStr;

/// One run: positions among the experiment's instances and methods, and a seed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Run {
    instance: usize,
    method: usize,
    seed: u64,
}

/// One of several disjoint parts of an experiment. It is parsed from `I/N`.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    /// Counted from 0.
    pub(super) index: usize,
    pub(super) count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').map(|(i, n)| (i.parse(), n.parse()));
        match numbers {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => Ok(Self {
                index: number - 1,
                count,
            }),
            _ => Err("write I/N, with I from 1 to N"),
        }
    }
}

impl Shard {
    pub(super) fn of(self, runs: &[Run]) -> Vec<Run> {
        let own = runs.iter().skip(self.index).step_by(self.count);
        own.copied().collect()
    }
}

impl Experiment {
    /// Every run, shuffled the same way each time so that no shard gets all of a slow method.
    pub(super) fn runs(&self) -> Vec<Run> {
        let mut runs: Vec<_> =
            itertools::iproduct!(0..self.instances.len(), 0..self.methods.len(), &self.seeds)
                .map(|(instance, method, &seed)| Run {
                    instance,
                    method,
                    seed,
                })
                .collect();
        fastrand::Rng::with_seed(0).shuffle(&mut runs);
        runs
    }

    /// Those of `runs` that `results` lacks.
    pub(super) fn missing(&self, runs: &[Run], results: &Results) -> Vec<Run> {
        let done: FxHashSet<_> = results.records.iter().map(|record| record.key()).collect();
        let is_missing = |&Run {
                              instance,
                              method,
                              seed,
                          }: &Run| {
            let instance = &self.instances[instance];
            let setting = &self.settings[instance.setting].name;
            !done.contains(&(&instance.name, setting, &self.methods[method], seed))
        };
        runs.iter().copied().filter(is_missing).collect()
    }

    /// The runs' requests, largest instance first so that the cores finish together.
    /// A file's functions stay together, so that it is soon off the shelf.
    pub(super) fn requests(&self, mut runs: Vec<Run>) -> impl Iterator<Item = Request<'_>> {
        let bytes: Vec<u64> = (self.instances.iter())
            .map(|instance| instance.path.metadata().map_or(0, |found| found.len()))
            .collect();
        runs.sort_by_cached_key(
            |&Run {
                 instance: index,
                 method,
                 seed,
             }| {
                let instance = &self.instances[index];
                let file = (
                    Reverse(bytes[index]),
                    instance.path.as_os_str(),
                    instance.setting,
                );
                (file, Reverse(instance.size), index, method, seed)
            },
        );
        runs.into_iter().map(
            |Run {
                 instance,
                 method,
                 seed,
             }| Request {
                instance: &self.instances[instance],
                method: &self.methods[method],
                base: &self.base,
                trace: self.selection.trace,
                certify: self.certify,
                limits: Limits {
                    seed,
                    ..self.limits
                },
            },
        )
    }
}
