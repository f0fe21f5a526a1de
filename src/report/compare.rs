//! Two methods, or one method in two results folders, instance by instance.

use super::Table;
use super::coverage;
use super::figures::MIN_SECONDS;
use super::findings::{Findings, Runs};
use super::summary::mean;
use super::table::{decimal, escape};
use crate::results::{Record, Results};
use crate::{Error, Result};
use itertools::Itertools;
use std::cmp::Ordering;

/// Times that differ by less than this factor are a tie.
const NOISE: f64 = 1.1;
const RESAMPLES: usize = 2000;
/// With fewer instances, resampling says nothing.
const MIN_FOR_INTERVAL: usize = 5;
/// How many of the largest changes are listed.
const LARGEST: usize = 5;

/// One method's runs in one results folder.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub results: &'a Results,
    pub method: &'a str,
    pub label: &'a str,
}

/// A comparison in Markdown, and the instances on which the two contradict each other.
pub(crate) struct Comparison {
    pub text: String,
    pub disagreements: Vec<String>,
}

type Pair<'a> = [&'a Record; 2];

/// How many times faster the second run is.
fn speed_up([a, b]: &Pair) -> f64 {
    a.seconds.max(MIN_SECONDS) / b.seconds.max(MIN_SECONDS)
}

/// The geometric mean, with a 95% interval from resampling the instances.
fn interval(ratios: &[f64]) -> Option<[f64; 3]> {
    let logs = ratios.iter().map(|ratio| ratio.ln()).collect_vec();
    let (center, mut rng) = (mean(logs.iter().copied())?, fastrand::Rng::with_seed(0));
    let resample = |_| mean(logs.iter().map(|_| logs[rng.usize(..logs.len())]));
    let means = (0..RESAMPLES)
        .filter_map(resample)
        .sorted_by(f64::total_cmp)
        .collect_vec();
    Some(
        [
            center,
            means[RESAMPLES / 40],
            means[RESAMPLES - 1 - RESAMPLES / 40],
        ]
        .map(f64::exp),
    )
}

fn wins(pairs: &[Pair], answered: &[Pair]) -> Table {
    let mut table = Table::new(1, &["better in", "A", "B", "tie"]);
    let mut count = |label: &str, pairs: &[Pair], order: &dyn Fn(&Pair) -> Ordering| {
        let counts = [Ordering::Less, Ordering::Greater, Ordering::Equal]
            .map(|o| pairs.iter().filter(|pair| order(pair) == o).count());
        table.push(
            [label.to_owned()]
                .into_iter()
                .chain(counts.map(|count| count.to_string()))
                .collect_vec(),
        );
    };
    count("having an answer", pairs, &|[a, b]| {
        b.cost.is_some().cmp(&a.cost.is_some())
    });
    count("having a proof", pairs, &|[a, b]| {
        b.is_proven().cmp(&a.is_proven())
    });
    count("cost, where both answer", answered, &|[a, b]| {
        a.cost.cmp(&b.cost)
    });
    count(
        "time by 10%, where both answer",
        answered,
        &|pair| match speed_up(pair) {
            ratio if ratio >= NOISE => Ordering::Greater,
            ratio if ratio <= 1.0 / NOISE => Ordering::Less,
            _ => Ordering::Equal,
        },
    );
    table
}

fn largest(answered: &[Pair], what: &str, change: impl Fn(&Pair) -> f64) -> String {
    let changed = answered.iter().filter(|pair| change(pair) > 0.0);
    let mut table = Table::new(1, &[what, "A cost", "B cost", "A seconds", "B seconds"]);
    let top = changed
        .k_largest_by(LARGEST, |a, b| change(a).total_cmp(&change(b)))
        .collect_vec();
    for [a, b] in &top {
        let (costs, times) = (
            [a, b].map(|run| run.cost.unwrap_or(0).to_string()),
            [a, b].map(|run| decimal(Some(run.seconds), 4)),
        );
        table.push([&[a.case()][..], &costs, &times].concat());
    }
    if top.is_empty() {
        String::new()
    } else {
        format!("\n{}", table.markdown())
    }
}

/// What qualifies the two total costs.
fn caveats(pairs: &[Pair]) -> Vec<String> {
    let names = pairs.iter().map(|[a, _]| a.case()).collect_vec();
    let runs = pairs.iter().map(|pair| Runs {
        typical: pair.map(Some).into(),
        all: pair.to_vec(),
    });
    coverage::of_costs(&Findings {
        axes: &[],
        methods: &["A".into(), "B".into()],
        seeds: 1,
        instances: names.iter().map(String::as_str).zip(runs).collect(),
    })
}

pub(crate) fn compare(sides: [Side; 2]) -> Result<Comparison> {
    let [first, second] = sides.map(|side| &side.results.manifest);
    if first.targets != second.targets {
        return Err(Error::Input(
            "the two folders allocate for different machines or objectives, so their costs do not compare".into(),
        ));
    }
    let findings = sides.map(|side| Findings::new(side.results));
    let columns = [
        findings[0].method(first.spelling(sides[0].method))?,
        findings[1].method(second.spelling(sides[1].method))?,
    ];
    let (mut pairs, mut disagreements) = (Vec::new(), Vec::new());
    for (name, hash) in &first.instances {
        if second.instances.get(name) == Some(hash) {
            let runs = [0, 1].map(|side| &findings[side].instances[name.as_str()]);
            let methods = [0, 1].map(|side| &findings[side].methods[columns[side]]);
            let own = |side: usize| {
                runs[side]
                    .present()
                    .filter(move |run| run.method == *methods[side])
            };
            let all = own(0).chain(own(1)).collect();
            disagreements.extend(
                Runs {
                    all,
                    typical: Vec::new(),
                }
                .contradiction(),
            );
            pairs.extend(
                runs[0].typical[columns[0]]
                    .zip(runs[1].typical[columns[1]])
                    .map(Pair::from),
            );
        }
    }
    let answered = pairs
        .iter()
        .copied()
        .filter(|pair| pair.iter().all(|run| run.cost.is_some()))
        .collect_vec();
    let named = first
        .instances
        .keys()
        .chain(second.instances.keys())
        .unique()
        .count();
    let mut text = format!(
        "A: {}\nB: {}\n\nBoth ran on {} of {named} instances; on the rest one has no run, or the file differs.\n",
        escape(sides[0].label),
        escape(sides[1].label),
        pairs.len(),
    );
    if (first.limits.seconds, first.limits.threads, &first.machine)
        != (
            second.limits.seconds,
            second.limits.threads,
            &second.machine,
        )
    {
        text += "Their time limits, threads or machines differ.\n";
    }
    text += &format!("\n{}\n", wins(&pairs, &answered).markdown());
    if let Some([center, low, high]) = interval(&answered.iter().map(speed_up).collect_vec()) {
        let [a, b] = [0, 1].map(|side| {
            answered
                .iter()
                .filter_map(|pair| pair[side].cost)
                .sum::<u64>()
        });
        let is_cut_off = |pair: &&Pair| {
            pair[0].seconds >= first.limits.seconds || pair[1].seconds >= second.limits.seconds
        };
        let spread = if answered.len() >= MIN_FOR_INTERVAL {
            format!("95% interval {low:.3} to {high:.3}")
        } else {
            "too few for an interval".into()
        };
        text += &format!(
            "On the {} that both answer, A costs {a} and B {b}.\nSpeed-up of B over A: {center:.3} (geometric mean; {spread}). In {} of these a run counts with its time limit.\n",
            answered.len(),
            answered.iter().filter(is_cut_off).count(),
        );
    }
    text.extend(caveats(&pairs).iter().map(|note| escape(note) + "\n"));
    text += &largest(&answered, "largest changes in time", |pair| {
        speed_up(pair).ln().abs()
    });
    text += &largest(&answered, "largest changes in cost", |[a, b]| {
        a.cost.unwrap_or(0).abs_diff(b.cost.unwrap_or(0)) as f64
    });
    text.extend(
        disagreements
            .iter()
            .map(|line| format!("\nDISAGREEMENT on {}\n", escape(line))),
    );
    Ok(Comparison {
        text,
        disagreements,
    })
}
