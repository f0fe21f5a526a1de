//! How much of a model's root gap each set of cut families closes.

use super::Table;
use super::findings::{Findings, Runs};
use super::summary::mean;
use super::table::decimal;
use crate::results::{Record, Results};
use crate::{Result, files};
use itertools::Itertools;
use std::path::Path;

/// One set of families on one instance.
struct Measure<'a> {
    run: &'a Record,
    /// Of the gap that the base model leaves, how much is closed; and that gap.
    closed: f64,
    gap: f64,
    added: i64,
}

/// Costs are integers, so a bound counts as the next one up.
fn root(run: &Record) -> Option<f64> {
    run.root_bound.map(|bound| (bound - 1e-4).ceil())
}

/// Each method's measure, if the optimum and every root bound are known.
fn measures<'a>(runs: &Runs<'a>, columns: &[usize]) -> Option<Vec<Measure<'a>>> {
    let (optimum, base) = (runs.optimum()? as f64, runs.typical[columns[0]]?);
    let measure = |&column: &usize| {
        let run = runs.typical[column]?;
        Some(Measure {
            run,
            closed: root(run)? - root(base)?,
            gap: optimum - root(base)?,
            added: run.cuts? as i64 - base.cuts? as i64,
        })
    };
    columns.iter().map(measure).collect()
}

/// Writes the tables into `folder`, and returns them in Markdown.
///
/// `sets` pairs each label with its method; the first is the base model.
pub(crate) fn write(results: &Results, sets: &[(String, String)], folder: &Path) -> Result<String> {
    let findings = Findings::new(results);
    let column = |(_, method): &(String, String)| findings.methods.iter().position(|m| m == method);
    let columns = sets.iter().filter_map(column).collect_vec();
    let measured = |(name, runs)| {
        measures(runs, &columns)
            .map(|found| (name, found))
            .ok_or(name)
    };
    let (mut measured, unmeasured): (Vec<(&&str, Vec<Measure>)>, Vec<&&str>) =
        findings.instances.iter().map(measured).partition_result();
    let before = measured.len();
    measured.retain(|(_, measures)| measures[0].gap > 0.0);

    let costs = ["rows added", "cut seconds", "LP seconds"];
    let header = |first: &[&'static str]| [first, &costs].concat();
    let mut each = Table::new(
        2,
        &header(&["instance", "cuts", "root bound", "gap left", "gap closed %"]),
    );
    for (name, measures) in &measured {
        for ((label, _), measure) in sets.iter().zip(measures) {
            each.push([
                name.to_string(),
                label.clone(),
                decimal(measure.run.root_bound, 1),
                decimal(Some(measure.gap - measure.closed), 0),
                decimal(Some(100.0 * measure.closed / measure.gap), 1),
                measure.added.to_string(),
                decimal(measure.run.cut_seconds, 3),
                decimal(measure.run.lp_seconds, 3),
            ]);
        }
    }
    let mut total = Table::new(
        1,
        &header(&["cuts", "mean closed %", "total closed %", "fully closed"]),
    );
    for (index, (label, _)) in sets.iter().enumerate() {
        let all = || measured.iter().map(|(_, measures)| &measures[index]);
        let sum = |field: fn(&Measure) -> Option<f64>| all().filter_map(field).sum1::<f64>();
        let share = sum(|m| Some(m.closed)).zip(sum(|m| Some(m.gap)));
        total.push([
            label.clone(),
            decimal(mean(all().map(|m| 100.0 * m.closed / m.gap)), 1),
            decimal(share.map(|(closed, gap)| 100.0 * closed / gap), 1),
            all().filter(|m| m.closed >= m.gap).count().to_string(),
            all().map(|m| m.added).sum::<i64>().to_string(),
            decimal(sum(|m| m.run.cut_seconds), 3),
            decimal(sum(|m| m.run.lp_seconds), 3),
        ]);
    }
    let mut text = format!(
        "{}\n{}\nThe base model, {}, has a root gap on {} instances, which the tables cover, and none on {}.\n",
        each.markdown(),
        total.markdown(),
        super::table::escape(&sets[0].1),
        measured.len(),
        before - measured.len(),
    );
    if !unmeasured.is_empty() {
        let names = super::table::escape(&unmeasured.iter().join(", "));
        text +=
            &format!("Left out, for want of the optimum or of a root bound in time: {names}.\n");
    }
    files::write(&folder.join("gap.md"), &text)?;
    files::write(&folder.join("gap.csv"), total.csv())?;
    files::write(&folder.join("gap-instances.csv"), each.csv())?;
    Ok(text)
}
