//! The summary again, for each group of instances and across seeds.

use super::Table;
use super::coverage;
use super::findings::{Findings, Runs};
use super::summary::{self, median};
use super::table::decimal;
use crate::results::Record;
use itertools::Itertools;
use std::collections::BTreeMap;

/// A label, its decimals, and what is summed.
type Measure = (&'static str, usize, fn(&Record) -> f64);

/// One summary for each folder of instances, if there are several.
pub(super) fn groups(findings: &Findings, share: bool) -> Option<Table> {
    let mut groups: BTreeMap<&str, Findings> = BTreeMap::new();
    for (&name, runs) in &findings.instances {
        let Some(run) = runs.all.iter().find(|run| !run.group.is_empty()) else {
            continue;
        };
        let empty = || Findings {
            instances: BTreeMap::new(),
            ..*findings
        };
        groups
            .entry(&run.group)
            .or_insert_with(empty)
            .instances
            .insert(name, runs.clone());
    }
    let mut whole: Option<Table> = None;
    for (name, group) in groups.iter().filter(|_| groups.len() > 1) {
        let mut rows = summary::table(group, findings, share).rows.into_iter();
        let header = rows.next()?;
        let header = ["group", "method", "instances", "all answer"]
            .into_iter()
            .chain(header[1..].iter().map(String::as_str));
        let whole = whole.get_or_insert_with(|| Table::new(2, &header.collect_vec()));
        let counts = [group.instances.len(), group.common().len()].map(|count| count.to_string());
        rows.for_each(|row| {
            whole.push([&[name.to_string(), row[0].clone()], &counts[..], &row[1..]].concat())
        });
        let notes = coverage::of_costs(group).into_iter();
        whole
            .notes
            .extend(notes.map(|note| format!("Group {name}: {note}")));
    }
    whole
}

/// For each method, the least, the median and the greatest of the totals that its seeds give.
pub(super) fn seeds(findings: &Findings) -> Option<Table> {
    if findings.seeds < 2 {
        return None;
    }
    let mut table = Table::new(2, &["method", "total", "least", "median", "greatest"]);
    let run_count = findings.methods.len() * findings.seeds;
    let is_complete =
        |runs: &Runs| runs.present().filter(|run| run.cost.is_some()).count() == run_count;
    let complete = Findings {
        instances: (findings.instances.iter())
            .filter(|(_, runs)| is_complete(runs))
            .map(|(&name, runs)| (name, runs.clone()))
            .collect(),
        ..*findings
    };
    let common = complete
        .instances
        .values()
        .map(|runs| &runs.all)
        .collect_vec();
    let left_out = coverage::names(findings, |runs| !is_complete(runs));
    table.notes.extend(left_out.map(|names| {
        format!("Left out of the totals by seed, since a run has no answer: {names}.")
    }));
    table.notes.extend(coverage::of_costs(&complete));
    let measures: [Measure; 3] = [
        ("proven", 0, |run| f64::from(run.is_proven())),
        ("cost", 0, |run| run.cost.unwrap_or(0) as f64),
        ("seconds", 3, |run| run.seconds),
    ];
    for (method, (label, decimals, measure)) in itertools::iproduct!(findings.methods, measures) {
        let runs = common
            .iter()
            .copied()
            .flatten()
            .filter(|run| run.method == *method);
        let totals = runs
            .map(|run| (run.seed, measure(run)))
            .into_grouping_map()
            .sum();
        let sorted = totals.into_values().sorted_by(f64::total_cmp).collect_vec();
        let spread = [
            sorted.first().copied(),
            median(sorted.iter().copied()),
            sorted.last().copied(),
        ];
        let labels = [
            method.clone(),
            format!("{label}, on the {} that every run answers", common.len()),
        ];
        table.push([&labels[..], &spread.map(|total| decimal(total, decimals))].concat());
    }
    Some(table)
}
