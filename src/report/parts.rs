//! For functions: each method's cost by part, and its median.

use super::Table;
use super::coverage;
use super::findings::{Findings, Runs};
use super::summary::median;
use super::table::decimal;
use crate::allocate::Overhead;
use itertools::Itertools;

/// The table over the functions that every method answered, if there are any.
pub(super) fn table(findings: &Findings) -> Option<Table> {
    let overheads = |runs: &Runs| -> Option<Vec<Overhead>> {
        runs.typical.iter().map(|&run| run?.overhead()).collect()
    };
    let common = findings.instances.values().filter_map(overheads);
    let common = common.collect_vec();
    let header = [&["method", "median cost"], Overhead::NAMES.as_slice()].concat();
    let mut table = Table::new(1, &header);
    for (index, method) in findings.methods.iter().enumerate() {
        let all = || common.iter().map(|overheads| overheads[index]);
        let middle = median(all().map(|overhead| overhead.total() as f64))?;
        let total = |part| all().map(|each| each.parts()[part]).sum::<u64>();
        let totals = (0..Overhead::NAMES.len()).map(|part| total(part).to_string());
        let first = [method.clone(), decimal(Some(middle), 1)];
        table.push(first.into_iter().chain(totals).collect_vec());
    }
    table.notes = coverage::of_costs(findings);
    Some(table)
}
