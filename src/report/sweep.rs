//! Cost against what a sweep varies.

use super::Table;
use super::chart::{Chart, Kind, Point, Series, XAxis};
use super::figures::{Figure, chart};
use super::findings::Findings;
use super::table::decimal;
use crate::results::sweep::setting_name;
use crate::results::{Axis, Record};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

/// One value for each axis.
type Setting<'a> = Vec<(&'a Axis, &'a String)>;

struct Sweep<'a> {
    settings: Vec<Setting<'a>>,
    /// The instances that every method answers under every setting, so that totals compare.
    common: BTreeSet<&'a str>,
    /// The typical runs, by setting and method.
    runs: BTreeMap<(&'a str, usize), Vec<&'a Record>>,
}

impl<'a> Sweep<'a> {
    fn new(findings: &Findings<'a>) -> Option<Self> {
        findings.axes.first()?;
        let values = |axis: &'a Axis| axis.values.iter().map(move |value| (axis, value));
        let settings = findings
            .axes
            .iter()
            .map(values)
            .multi_cartesian_product()
            .collect_vec();
        let answered = findings
            .common()
            .into_iter()
            .filter_map(|runs| runs.all.first().copied());
        let counts = answered.counts_by(|run| run.instance.as_str());
        let common = counts.into_iter().filter(|pair| pair.1 == settings.len());
        let mut runs: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for method in 0..findings.methods.len() {
            for run in findings.of(method) {
                runs.entry((run.setting.as_str(), method))
                    .or_default()
                    .push(run);
            }
        }
        let common = common.map(|pair| pair.0).collect();
        Some(Self {
            settings,
            common,
            runs,
        })
    }

    fn of(&self, setting: &Setting, method: usize) -> Vec<&Record> {
        let name = setting_name(setting.iter().copied());
        self.runs.get(&(&name, method)).cloned().unwrap_or_default()
    }

    fn total<T: std::iter::Sum>(
        &self,
        runs: &[&Record],
        field: fn(&Record) -> Option<T>,
    ) -> Option<T> {
        let shared = runs
            .iter()
            .filter(|run| self.common.contains(&*run.instance));
        shared.filter_map(|run| field(run)).sum1()
    }

    /// One line for each method and each combination of the other axes.
    fn chart(&self, methods: &[String], swept: &Axis) -> Chart {
        let numbers: Option<Vec<f64>> = swept
            .values
            .iter()
            .map(|value| value.parse().ok())
            .collect();
        let mut series: Vec<Series> = Vec::new();
        for ((method, name), setting) in
            itertools::iproduct!(methods.iter().enumerate(), &self.settings)
        {
            let (own, others): (Setting, Setting) =
                setting.iter().partition(|pair| pair.0 == swept);
            let label = format!("{name} {}", setting_name(others))
                .trim_end()
                .to_owned();
            let style = series
                .iter()
                .position(|line| line.label == label)
                .unwrap_or(series.len());
            if style == series.len() {
                series.push(Series {
                    label,
                    style,
                    points: Vec::new(),
                });
            }
            let at = swept
                .values
                .iter()
                .position(|value| value == own[0].1)
                .unwrap_or(0);
            let x = numbers.as_ref().map_or(at as f64, |numbers| numbers[at]);
            let cost = self.total(&self.of(setting, method), |run| run.cost);
            series[style]
                .points
                .extend(cost.map(|cost| Point::from((x, cost as f64))));
        }
        for line in &mut series {
            line.points.sort_by(|a, b| a.x.total_cmp(&b.x));
        }
        let title = format!(
            "Cost against {}, on {} instances",
            swept.name,
            self.common.len()
        );
        let (kind, x_axis) = match numbers {
            Some(_) => (Kind::Lines, XAxis::Linear),
            None => (Kind::Points, XAxis::Named(swept.values.clone())),
        };
        Chart {
            x_axis,
            ..chart(kind, [&title, &swept.name, "total cost"], series)
        }
    }
}

/// One row for each setting and method.
pub(super) fn table(findings: &Findings) -> Option<Table> {
    let sweep = Sweep::new(findings)?;
    let names = findings.axes.iter().map(|axis| axis.name.as_str());
    let measures = [
        "method",
        "answered",
        "proven",
        "total cost",
        "total bound",
        "total seconds",
    ];
    let mut table = Table::new(
        findings.axes.len() + 1,
        &names.chain(measures).collect_vec(),
    );
    for (setting, (method, name)) in
        itertools::iproduct!(&sweep.settings, findings.methods.iter().enumerate())
    {
        let runs = sweep.of(setting, method);
        let total = |field| sweep.total::<u64>(&runs, field).map(|sum| sum.to_string());
        let measured = [
            name.clone(),
            runs.iter()
                .filter(|run| run.cost.is_some())
                .count()
                .to_string(),
            runs.iter()
                .filter(|run| run.is_proven())
                .count()
                .to_string(),
            total(|run| run.cost).unwrap_or_default(),
            total(|run| run.bound).unwrap_or_default(),
            decimal(sweep.total(&runs, |run| Some(run.seconds)), 3),
        ];
        table.push(
            setting
                .iter()
                .map(|pair| pair.1.clone())
                .chain(measured)
                .collect_vec(),
        );
    }
    table.notes.push(format!(
        "The totals by setting cover the {} instances on which every method has an answer under every setting.",
        sweep.common.len()
    ));
    Some(table)
}

/// For the summary, which pools the settings.
pub(super) fn note(findings: &Findings) -> Option<String> {
    let count = Sweep::new(findings)?.settings.len();
    Some(format!(
        "An instance counts once for each of {count} settings."
    ))
}

/// One for each axis.
pub(super) fn figures(findings: &Findings) -> Vec<Figure> {
    let sweep = Sweep::new(findings);
    let caption = "Only the instances that every method answers under every setting count.";
    let figure = |axis: &Axis| {
        let name = axis.name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let chart = sweep.as_ref()?.chart(findings.methods, axis);
        Figure::new(&format!("sweep-{name}"), caption, chart)
    };
    findings.axes.iter().filter_map(figure).collect()
}
