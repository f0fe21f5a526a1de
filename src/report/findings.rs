//! What all the runs on each instance say together.

use crate::results::{Axis, Record, Results};
use crate::{Error, Result, Status};
use itertools::Itertools;
use std::collections::BTreeMap;

/// The runs on one instance.
#[derive(Clone)]
pub(super) struct Runs<'a> {
    /// For each method, its median run over the seeds, by cost and then time; `None` if it has none.
    /// Of two middle runs, it is the worse.
    pub typical: Vec<Option<&'a Record>>,
    pub all: Vec<&'a Record>,
}

pub(super) struct Findings<'a> {
    pub methods: &'a [String],
    /// How often each run is repeated.
    pub seeds: usize,
    pub axes: &'a [Axis],
    /// In a sweep, one for each instance and setting.
    pub instances: BTreeMap<&'a str, Runs<'a>>,
}

/// By how many percent a cost exceeds another, unless that is 0.
pub(super) fn excess(cost: u64, optimum: u64) -> Option<f64> {
    (optimum > 0).then(|| 100.0 * (cost as f64 - optimum as f64) / optimum as f64)
}

impl Record {
    pub(super) fn is_proven(&self) -> bool {
        matches!(self.status, Status::Optimal | Status::Infeasible)
    }
}

impl<'a> Runs<'a> {
    pub fn present(&self) -> impl Iterator<Item = &'a Record> {
        self.all.iter().copied()
    }

    /// The cost of a method's typical run.
    pub fn cost(&self, method: usize) -> Option<u64> {
        self.typical[method]?.cost
    }

    /// Whether a method's typical run uses moves outside the model.
    pub fn is_outside(&self, method: usize) -> bool {
        self.typical[method].is_some_and(|run| !run.outside.is_empty())
    }

    /// Whether every method has an answer, so that the instance counts in the totals.
    pub fn is_common(&self) -> bool {
        (0..self.typical.len()).all(|method| self.cost(method).is_some())
    }

    /// The least cost found: inside the model, if any is.
    pub fn best(&self) -> Option<u64> {
        let inside = self.cheapest().map(|(cost, _)| cost);
        inside.or_else(|| self.present().filter_map(|run| run.cost).min())
    }

    /// An allocation with moves outside the model says nothing about its optimum.
    fn cheapest(&self) -> Option<(u64, &'a Record)> {
        let inside = self.present().filter(|run| run.outside.is_empty());
        let answers = inside.filter_map(|run| Some((run.cost?, run)));
        answers.min_by_key(|&(cost, _)| cost)
    }

    /// The optimum, if one run's cost meets one run's bound.
    pub fn optimum(&self) -> Option<u64> {
        let bound = self.present().filter_map(|run| run.bound).max();
        bound.filter(|&bound| self.cheapest().is_some_and(|(cost, _)| cost == bound))
    }

    pub fn contradiction(&self) -> Option<String> {
        let (cost, cheapest) = self.cheapest()?;
        let denial = |run: &Record| match run.bound {
            _ if run.status == Status::Infeasible => Some("that there is none".to_owned()),
            Some(bound) if bound > cost => Some(format!("a bound of {bound}")),
            _ => None,
        };
        let (claim, other) = self
            .present()
            .find_map(|run| Some((denial(run)?, &run.method)))?;
        let (instance, method) = (cheapest.case(), &cheapest.method);
        Some(format!(
            "{instance}: {method} has a solution of cost {cost}, but {other} claims {claim}"
        ))
    }
}

impl<'a> Findings<'a> {
    pub fn new(results: &'a Results) -> Self {
        let methods = results.manifest.methods.as_slice();
        let mut grouped = results.records.iter().into_group_map_by(|run| run.case());
        let runs = |name: &'a String| {
            let mut all = grouped.remove(name.as_str()).unwrap_or_default();
            all.sort_by_key(|run| (run.cost.is_none(), run.cost, run.seconds.to_bits()));
            let typical = |method: &String| {
                let own = all.iter().copied().filter(|run| run.method == *method);
                own.clone().nth(own.count() / 2)
            };
            let typical = methods.iter().map(typical).collect();
            (name.as_str(), Runs { typical, all })
        };
        Self {
            methods,
            axes: &results.manifest.sweep,
            seeds: results.manifest.seeds().len(),
            instances: results.manifest.instances.keys().map(runs).collect(),
        }
    }

    /// The position of a method that the user names.
    pub fn method(&self, name: &str) -> Result<usize> {
        let known = self.methods.iter().map(String::as_str).collect_vec();
        let position = known.iter().position(|method| *method == name);
        let position = position.or(known
            .iter()
            .position(|method| method.eq_ignore_ascii_case(name)));
        position.ok_or_else(|| Error::unknown("method of these results", name, &known))
    }

    /// A method's typical runs.
    pub fn of(&self, method: usize) -> impl Iterator<Item = &'a Record> {
        self.instances
            .values()
            .filter_map(move |runs| runs.typical[method])
    }

    /// The instances on which every method has an answer.
    pub fn common(&self) -> Vec<&Runs<'a>> {
        let all = self.instances.values();
        all.filter(|runs| runs.is_common()).collect()
    }

    /// By how many percent a method's total cost exceeds the best found, on the common instances.
    pub fn above_best(&self, method: usize) -> Option<f64> {
        let common = self.common().into_iter();
        let costs = common.clone().filter_map(|runs| runs.cost(method));
        excess(costs.sum(), common.filter_map(Runs::best).sum())
    }

    /// On how many of the common instances a method's cost comes from outside the model.
    pub fn outside(&self, method: usize) -> usize {
        let common = self.common().into_iter();
        common.filter(|runs| runs.is_outside(method)).count()
    }

    pub fn contradictions(&self) -> Vec<String> {
        self.instances
            .values()
            .filter_map(Runs::contradiction)
            .collect()
    }

    pub fn errors(&self) -> Vec<String> {
        let runs = self.instances.values().flat_map(Runs::present);
        let failed = runs.filter(|run| run.status == Status::Error);
        failed
            .map(|run| format!("{} on {}: {}", run.method, run.case(), run.message))
            .collect()
    }
}
