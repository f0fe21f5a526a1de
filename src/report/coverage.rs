//! What a reader must know before quoting a total: what it leaves out, what rules it, and which
//! of its costs come from outside the model.

use super::findings::{Findings, Runs, excess};
use super::table::{Table, decimal};
use itertools::Itertools;
use std::cmp::Reverse;

/// A note names this many instances.
const NAMED: usize = 8;

/// What an instance adds to one method's total.
type Measure = fn(&Runs, usize) -> Option<f64>;

const COST: Measure = |runs, method| Some(runs.cost(method)? as f64);
const EXCESS: Measure =
    |runs, method| Some(runs.cost(method)?.saturating_sub(runs.optimum()?) as f64);
const SECONDS: Measure = |runs, method| Some(runs.typical[method]?.seconds);

/// The instances that `is_left_out` picks, the costliest first, if there are any.
pub(super) fn names(findings: &Findings, is_left_out: impl Fn(&Runs) -> bool) -> Option<String> {
    let picked = (findings.instances.iter()).filter(|(_, runs)| is_left_out(runs));
    let picked = picked.sorted_by_cached_key(|(_, runs)| Reverse(runs.best()));
    let picked = picked.map(|(name, _)| name).collect_vec();
    let named = picked.iter().take(NAMED).join(", ");
    match picked.len() {
        0 => None,
        1..=NAMED => Some(named),
        count => Some(format!("{named} and {} more", count - NAMED)),
    }
}

/// Every instance that a total of the summary leaves out, and why.
pub(super) fn left_out(findings: &Findings) -> Table {
    let mut table = Table::new(3, &["instance", "left out of", "reason", "best cost"]);
    for (&name, runs) in &findings.instances {
        let unanswered = (findings.methods.iter().zip(&runs.typical))
            .filter_map(|(method, run)| match run {
                None => Some(format!("{method}: not run")),
                Some(run) => (run.cost.is_none()).then(|| format!("{method}: {}", run.status)),
            })
            .join("; ");
        let (totals, reason) = match (runs.is_common(), runs.optimum()) {
            (false, _) => ("every total", unanswered),
            (true, None) => ("excess", "no proven optimum".into()),
            (true, Some(_)) => continue,
        };
        let best = runs.best().map(|cost| cost.to_string()).unwrap_or_default();
        table.push([name.into(), totals.into(), reason, best]);
    }
    table
}

/// A line for each instance that makes up more than half of some method's total.
fn dominant(findings: &Findings, total: &str, measure: Measure) -> Vec<String> {
    let common = (findings.instances.iter()).filter(|(_, runs)| runs.is_common());
    let common = common.collect_vec();
    let largest = |(index, method): (usize, &String)| {
        let values = common
            .iter()
            .filter_map(|(name, runs)| Some((**name, measure(runs, index)?)));
        let (name, most) = values.clone().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let share = 100.0 * most / values.map(|(_, value)| value).sum::<f64>();
        (share > 50.0 && common.len() > 1).then(|| (name, format!("{share:.1}% for {method}")))
    };
    let shares = findings.methods.iter().enumerate().filter_map(largest);
    let line = |(name, shares): (&str, Vec<String>)| {
        let shares = shares.join(", ");
        format!("One instance, {name}, is most of the {total}: {shares}.")
    };
    let by_instance = shares.into_group_map().into_iter().sorted();
    by_instance.map(line).collect()
}

/// The total excess of each method that answers more than the common instances, over all of them.
fn own_excess(findings: &Findings) -> Option<String> {
    let own = |(index, method): (usize, &String)| {
        let proven = (findings.instances.values())
            .filter_map(|runs| Some((runs.cost(index)?, runs.optimum()?, runs.is_common())));
        let (costs, optima, common): (Vec<_>, Vec<_>, Vec<_>) = proven.multiunzip();
        let excess = excess(costs.iter().sum(), optima.iter().sum());
        let excess = decimal(Some(excess?), 2);
        (common.contains(&false)).then(|| format!("{excess}% for {method} (on {})", costs.len()))
    };
    let each = findings.methods.iter().enumerate().filter_map(own);
    let each = each.collect_vec().join(", ");
    (!each.is_empty()).then(|| {
        format!("With the left-out instances that a method answers, its total excess is {each}.")
    })
}

/// A line for each method whose totals hold allocations that leave the set of moves.
pub(super) fn outside(findings: &Findings) -> Vec<String> {
    let note = |(index, method): (usize, &String)| {
        let count = findings.outside(index);
        (count > 0).then(|| format!(
            "{method} uses moves outside the model on {count} of the functions in its totals; there it can cost less than the optimum."
        ))
    };
    let methods = findings.methods.iter().enumerate();
    methods.filter_map(note).collect()
}

/// Names the instances that some method does not answer.
pub(super) fn unanswered(findings: &Findings) -> Option<String> {
    let names = names(findings, |runs| !runs.is_common())?;
    Some(format!("Left out, since a method has no answer: {names}."))
}

/// What qualifies any total of costs over the instances that every method answers.
pub(super) fn of_costs(findings: &Findings) -> Vec<String> {
    (unanswered(findings).into_iter())
        .chain(dominant(findings, "total cost", COST))
        .chain(outside(findings))
        .collect()
}

/// What also qualifies the total excess and the total time.
pub(super) fn of_excess_and_time(findings: &Findings) -> Vec<String> {
    let unproven = names(findings, |runs| {
        runs.is_common() && runs.optimum().is_none()
    });
    let unproven = unproven.map(|names| {
        format!("Left out of the excess, since the optimum is not proven: {names}. They count in the column above best %, which can rank the methods differently.")
    });
    (own_excess(findings).into_iter().chain(unproven))
        .chain(dominant(findings, "total excess", EXCESS))
        .chain(dominant(findings, "total time", SECONDS))
        .collect()
}
