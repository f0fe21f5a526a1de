//! For LLVM's functions: each method's final code, against that of LLVM's default allocator.

use super::Table;
use super::findings::{Findings, Runs, excess};
use super::summary::mean;
use super::table::decimal;
use crate::results::sweep::setting_name;
use crate::results::{Axis, Manifest, Record};
use itertools::Itertools;

/// The spellings of LLVM's default allocator.
const BASELINES: [&str; 2] = ["llvm", "llvm:regalloc=greedy"];

type Field = fn(&Record) -> Option<u64>;
const FIELDS: [(&str, Field); 2] = [
    ("built cost", |run| run.built_cost),
    ("bytes", |run| run.bytes),
];

/// The total, then by how many percent it and the geometric mean exceed the baseline's.
fn cells(functions: &[&Runs], field: Field, method: usize, baseline: Option<usize>) -> Vec<String> {
    let of = |method: usize| -> Option<Vec<u64>> {
        let each = functions.iter().map(|runs| field(runs.typical[method]?));
        each.collect()
    };
    let total = |values: &[u64]| values.iter().copied().fold(0, u64::saturating_add);
    let ours = of(method);
    let mut cells = vec![(ours.as_deref()).map_or(String::new(), |all| total(all).to_string())];
    if let Some(baseline) = baseline {
        let both = ours.zip(of(baseline));
        let in_total =
            (both.as_ref()).and_then(|(ours, theirs)| excess(total(ours), total(theirs)));
        let in_mean = both.and_then(|(ours, theirs)| {
            let log = |value: u64| (value.max(1) as f64).ln();
            mean(ours.into_iter().zip(theirs).map(|(a, b)| log(a) - log(b)))
        });
        cells.extend([
            decimal(in_total, 2),
            decimal(in_mean.map(|log| 100.0 * log.exp_m1()), 2),
        ]);
    }
    cells
}

/// The table over the functions that were built with every method, if there are any.
pub(super) fn table(findings: &Findings, manifest: &Manifest) -> Option<Table> {
    let is_built = |run: &Option<&Record>| run.is_some_and(|run| run.built_cost.is_some());
    let all = findings.instances.values();
    let built = all.filter(|runs| !runs.all.is_empty() && runs.typical.iter().all(is_built));
    let built = built.collect_vec();
    built.first()?;
    let is_baseline = |name: &String| BASELINES.contains(&manifest.spelling(name));
    let baseline = findings.methods.iter().position(is_baseline);
    let is_swept = !findings.axes.is_empty();
    let labels = &["setting", "method"][usize::from(!is_swept)..];
    let mut header = labels.iter().map(ToString::to_string).collect_vec();
    header.push("built".into());
    for (name, _) in FIELDS {
        header.push(name.into());
        let against = [format!("{name} change %"), format!("{name} mean change %")];
        header.extend(against.into_iter().filter(|_| baseline.is_some()));
    }
    let mut table = Table::new(
        labels.len(),
        &header.iter().map(String::as_str).collect_vec(),
    );
    let by_setting = (built.iter().copied()).into_group_map_by(|runs| &runs.all[0].setting);
    for setting in settings(findings.axes) {
        let Some(functions) = by_setting.get(&setting) else {
            continue;
        };
        for (method, name) in findings.methods.iter().enumerate() {
            let mut row = Vec::from_iter(is_swept.then(|| setting.clone()));
            row.extend([name.clone(), functions.len().to_string()]);
            row.extend(
                FIELDS
                    .iter()
                    .flat_map(|field| cells(functions, field.1, method, baseline)),
            );
            table.push(row);
        }
    }
    table.notes.push(format!(
        "Built cost and bytes measure the final code of the {} of {} instances that were built with every method.",
        built.len(),
        findings.instances.len()
    ));
    table.notes.extend(baseline.map(|baseline| {
        let name = &findings.methods[baseline];
        format!("A change is against {name}: that of the total, and the geometric mean over the functions.")
    }));
    Some(table)
}

/// Their names, in the user's order. Without a sweep there is one, which is empty.
fn settings(axes: &[Axis]) -> impl Iterator<Item = String> {
    let values = (axes.iter()).map(|axis| axis.values.iter().map(move |value| (axis, value)));
    values.multi_cartesian_product().map(setting_name)
}
