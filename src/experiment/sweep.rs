//! The settings of the machine under which an experiment solves each instance.

use super::Machine;
use super::shelf::Shelf;
use crate::allocate::{Objective, Target};
use crate::results::Axis;
use crate::{Cost, Error, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Each setting reads every file.
const MAX_SETTINGS: usize = 10_000;

/// Lists of settings. Every instance is solved under each combination.
#[derive(Debug, Clone, Default)]
pub struct Sweep {
    /// Names or paths.
    pub targets: Vec<String>,
    /// As for [`Machine::registers`].
    pub registers: Vec<usize>,
    /// As for [`Machine::objective`].
    pub objectives: Vec<Objective>,
    /// By the price's key in a target's file.
    pub prices: BTreeMap<String, Vec<Cost>>,
}

/// One combination.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Setting {
    pub machine: Machine,
    /// Its swept values, as its rows have them.
    pub name: String,
    #[serde(skip)]
    pub shelf: Arc<Shelf>,
}

/// The machines so far, and what has been swept to get them.
struct Product {
    machines: Vec<Machine>,
    axes: Vec<Axis>,
}

impl Product {
    /// Sets each of the values in each machine. They come with their cells.
    fn vary<T>(
        &mut self,
        name: &str,
        values: &[(String, T)],
        set: impl Fn(&mut Machine, &T),
    ) -> Result<()> {
        let cells = values.iter().map(|value| value.0.clone()).collect_vec();
        if let Some(cell) = cells.iter().duplicates().next() {
            return Err(Error::Input(format!("the sweep has `{name}={cell}` twice")));
        } else if self.machines.len() * values.len() > MAX_SETTINGS {
            return Err(Error::Input(format!(
                "a sweep has {MAX_SETTINGS} settings at most"
            )));
        } else if values.is_empty() {
            return Ok(());
        }
        let varied = |(machine, (_, value)): (&Machine, &(String, T))| {
            let mut machine = machine.clone();
            set(&mut machine, value);
            machine
        };
        self.machines = itertools::iproduct!(&self.machines, values)
            .map(varied)
            .collect();
        let axis = Axis {
            name: name.into(),
            values: cells,
        };
        self.axes.extend((values.len() > 1).then_some(axis));
        Ok(())
    }
}

fn spelled<T: Copy + ToString>(values: &[T]) -> Vec<(String, T)> {
    values
        .iter()
        .map(|&value| (value.to_string(), value))
        .collect()
}

impl Sweep {
    /// This sweep's lists, and where it has none the machine's one value, or else those of `fallback`.
    pub(super) fn or(&self, machine: &Machine, fallback: Self) -> Self {
        fn first<T: Clone>(own: &[T], single: &Option<T>, fallback: Vec<T>) -> Vec<T> {
            match own {
                [] => single.clone().map_or(fallback, |value| vec![value]),
                _ => own.to_vec(),
            }
        }
        Self {
            targets: first(&self.targets, &machine.target, fallback.targets),
            registers: first(&self.registers, &machine.registers, fallback.registers),
            objectives: first(&self.objectives, &machine.objective, fallback.objectives),
            prices: fallback
                .prices
                .into_iter()
                .chain(self.prices.clone())
                .collect(),
        }
    }

    /// What has several values, and `base` under each combination.
    pub(super) fn settings(&self, base: &Machine) -> Result<(Vec<Axis>, Vec<Setting>)> {
        if self.targets.is_empty() && !self.prices.is_empty() {
            return Err(Error::Input(
                "`prices` change those of a target; name it with `target`".into(),
            ));
        }
        let named = |target: &String| Ok((Target::load(target)?.name, target.clone()));
        let targets: Vec<_> = self.targets.iter().map(named).collect::<Result<_>>()?;
        let mut all = Product {
            machines: vec![base.clone()],
            axes: Vec::new(),
        };
        all.vary("target", &targets, |machine, target| {
            machine.target = Some(target.clone())
        })?;
        all.vary("registers", &spelled(&self.registers), |machine, &count| {
            machine.registers = Some(count)
        })?;
        all.vary("objective", &spelled(&self.objectives), |machine, &each| {
            machine.objective = Some(each)
        })?;
        for (key, values) in &self.prices {
            all.vary(key, &spelled(values), |machine, price| {
                *machine.target.get_or_insert_default() += &format!(":{key}={price}");
            })?;
        }
        let setting = |machine: Machine| {
            let name = machine.cells(None)?.setting(&all.axes);
            Ok(Setting {
                machine,
                name,
                shelf: Arc::default(),
            })
        };
        let settings = all
            .machines
            .into_iter()
            .map(setting)
            .collect::<Result<_>>()?;
        Ok((all.axes, settings))
    }
}
