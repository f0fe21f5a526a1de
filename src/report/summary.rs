//! The quality/time table: one row for each method.

use super::Table;
use super::coverage;
use super::findings::{Findings, Runs, excess};
use super::table::decimal;
use crate::core::Evidence;
use crate::results::Record;
use itertools::Itertools;

const COST_SHIFT: f64 = 10.0;
const SECONDS_SHIFT: f64 = 0.1;

const HEADER: [&str; 12] = [
    "method",
    "answered",
    "proven",
    "total cost",
    "total excess %",
    "mean excess %",
    "total bound",
    "total seconds",
    "median seconds",
    "sgm cost",
    "sgm seconds",
    "uncoalesced %",
];

pub(super) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    (count > 0.0).then(|| sum / count)
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    let upper = sorted.get(sorted.len() / 2)?;
    Some((upper + sorted[(sorted.len() - 1) / 2]) / 2.0)
}

/// The geometric mean of the values plus `shift`, less `shift`: neither tiny nor huge ones rule it.
fn shifted_mean(values: impl Iterator<Item = f64>, shift: f64) -> Option<f64> {
    mean(values.map(|value| (value + shift).ln())).map(|log| (log.exp() - shift).max(0.0))
}

fn row(findings: &Findings, common: &[&Runs], method: usize) -> [String; 12] {
    let all = || findings.of(method);
    let shared: Vec<&Record> = common
        .iter()
        .filter_map(|runs| runs.typical[method])
        .collect();
    let against_optimum = |runs: &&Runs| runs.typical[method]?.cost.zip(runs.optimum());
    let (costs, optima): (Vec<u64>, Vec<u64>) = common.iter().filter_map(against_optimum).unzip();
    let excesses = costs
        .iter()
        .zip(&optima)
        .filter_map(|(&cost, &optimum)| excess(cost, optimum));
    let total = |field: fn(&Record) -> Option<u64>| {
        let sum = shared.iter().filter_map(|run| field(run)).sum1::<u64>();
        sum.map_or_else(String::new, |sum| sum.to_string())
    };
    let seconds = || shared.iter().map(|run| run.seconds);
    let sum = |field: fn(&Record) -> Option<u64>| {
        shared.iter().filter_map(|run| field(run)).sum::<u64>() as f64
    };
    let weight = Some(sum(|run| run.weight)).filter(|&weight| weight > 0.0);
    [
        findings.methods[method].clone(),
        all().filter(|run| run.cost.is_some()).count().to_string(),
        all().filter(|run| run.is_proven()).count().to_string(),
        total(|run| run.cost),
        decimal(excess(costs.iter().sum(), optima.iter().sum()), 2),
        decimal(mean(excesses), 2),
        total(|run| run.bound),
        decimal(seconds().sum1(), 3),
        decimal(median(seconds()), 4),
        decimal(
            shifted_mean(
                shared.iter().filter_map(|run| Some(run.cost? as f64)),
                COST_SHIFT,
            ),
            1,
        ),
        decimal(shifted_mean(seconds(), SECONDS_SHIFT), 4),
        decimal(
            weight.map(|weight| 100.0 * sum(|run| run.weight.and(run.cost)) / weight),
            2,
        ),
    ]
}

/// The runs of a method that have no answer, by reason.
fn unanswered(findings: &Findings, method: &str) -> Option<String> {
    let runs = findings.instances.values().flat_map(Runs::present);
    let runs = runs.filter(|run| run.method == method).collect_vec();
    let failed = runs
        .iter()
        .filter(|run| run.cost.is_none())
        .map(|run| run.status.to_string());
    let missing = (findings.instances.len() * findings.seeds).saturating_sub(runs.len());
    let reasons = failed
        .chain(std::iter::repeat_n("not run".to_owned(), missing))
        .sorted()
        .dedup_with_count();
    let reasons = reasons
        .map(|(count, reason)| format!("{count} {reason}"))
        .join(", ");
    (!reasons.is_empty()).then(|| format!("No answer from {method}: {reasons}."))
}

/// With `share`, the table also has each cost as a share of the affinities' weight.
/// `findings` is `whole` or a part of it; `whole` decides the columns, so that all parts have the same.
pub(super) fn table(findings: &Findings, whole: &Findings, share: bool) -> Table {
    let (common, width) = (findings.common(), HEADER.len() - usize::from(!share));
    let mut table = Table::new(1, &HEADER[..width]);
    let methods = 0..findings.methods.len();
    for method in methods.clone() {
        table.push(&row(findings, &common, method)[..width]);
    }
    let is_certified = |run: &&Record| run.evidence == Some(Evidence::Certified);
    let certified = |method| findings.of(method).filter(is_certified).count();
    if methods
        .clone()
        .any(|method| whole.of(method).any(|run| is_certified(&run)))
    {
        table.add_column("certified", |method| certified(method).to_string());
    }
    // Where every optimum is proven, this is the total excess.
    if whole.common().iter().any(|runs| runs.optimum().is_none()) {
        table.add_column("above best %", |method| {
            decimal(findings.above_best(method), 2)
        });
    }
    if methods.clone().any(|method| whole.outside(method) > 0) {
        table.add_column("outside model", |method| {
            findings.outside(method).to_string()
        });
    }
    table
}

/// Plain lines that say which instances each column covers.
pub(super) fn notes(findings: &Findings) -> Vec<String> {
    let common = findings.common();
    let optima = common
        .iter()
        .filter_map(|runs| runs.optimum())
        .collect_vec();
    let mut notes = format!(
        "Costs, bounds and times cover the {} of {} instances on which every method has an answer.\n\
         Excess covers the {} of them whose optimum is proven; its mean leaves out the {} whose optimum is 0.\n\
         sgm is the geometric mean, shifted by {COST_SHIFT} for costs and {SECONDS_SHIFT} for seconds.\n",
        common.len(),
        findings.instances.len(),
        optima.len(),
        optima.iter().filter(|&&optimum| optimum == 0).count(),
    );
    if findings.seeds > 1 {
        notes += &format!(
            "Of each {} repeats, the median run by cost and then time counts.\n",
            findings.seeds
        );
    }
    let objectives = common
        .iter()
        .flat_map(|runs| runs.present())
        .map(|run| &run.objective);
    if objectives.filter(|name| !name.is_empty()).unique().count() > 1 {
        notes += "The totals add costs for speed to costs in bytes, so compare methods under one objective.\n";
    }
    let methods = findings.methods.iter();
    (notes.lines().map(String::from))
        .chain(methods.filter_map(|method| unanswered(findings, method)))
        .chain(coverage::of_costs(findings))
        .chain(coverage::of_excess_and_time(findings))
        .collect()
}
