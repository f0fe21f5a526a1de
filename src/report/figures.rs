//! What each figure shows.

use super::chart::{Chart, DASHED, Kind, Series};
use super::findings::{Findings, Runs};
use super::summary::median;
use crate::results::Record;
use itertools::Itertools;

/// Times are measured no finer, and a logarithmic axis has no 0.
pub(super) const MIN_SECONDS: f64 = 1e-5;

pub(super) struct Figure {
    /// The file's name, without `.svg`.
    pub name: &'static str,
    pub caption: &'static str,
    pub svg: String,
}

fn seconds(run: &Record) -> f64 {
    run.seconds.max(MIN_SECONDS)
}

/// For each value, in order, how many are at most that, times `unit`.
fn cumulative(values: impl Iterator<Item = f64>, unit: f64) -> Vec<(f64, f64)> {
    let sorted = values.sorted_by(f64::total_cmp);
    sorted
        .zip(1..)
        .map(|(value, count)| (value, f64::from(count) * unit))
        .collect()
}

fn chart(kind: Kind, [title, x_label, y_label]: [&str; 3], series: Vec<Series>) -> Chart {
    Chart {
        title: title.into(),
        x_label: x_label.into(),
        y_label: y_label.into(),
        y_is_logarithmic: false,
        kind,
        series,
    }
}

impl Findings<'_> {
    fn by_method(&self, points: impl Fn(usize) -> Vec<(f64, f64)>) -> Vec<Series> {
        let series = |(style, label): (usize, &String)| Series {
            label: label.clone(),
            style,
            points: points(style),
        };
        self.methods.iter().enumerate().map(series).collect()
    }

    fn proven_over_time(&self) -> Chart {
        let series = self.by_method(|method| {
            cumulative(
                self.of(method).filter(|run| run.is_proven()).map(seconds),
                1.0,
            )
        });
        let y_label = format!("instances proven, of {}", self.instances.len());
        chart(
            Kind::Steps,
            [
                "Instances proven over time",
                "seconds for one instance",
                &y_label,
            ],
            series,
        )
    }

    /// The share of all instances on which a method's `measure` is within a factor of the best.
    fn profile(&self, labels: [&str; 3], measure: impl Fn(&Record) -> Option<f64>) -> Chart {
        let least = |runs: &Runs| runs.present().filter_map(&measure).min_by(f64::total_cmp);
        let best = self.instances.values().map(least).collect_vec();
        let series = self.by_method(|method| {
            let ratio = |(runs, best): (&Runs, &Option<f64>)| {
                Some(measure(runs.typical[method]?)? / (*best)?)
            };
            cumulative(
                self.instances.values().zip(&best).filter_map(ratio),
                100.0 / best.len() as f64,
            )
        });
        chart(Kind::Steps, labels, series)
    }

    fn quality_against_time(&self) -> Chart {
        let common = self.common();
        let least = |runs: &&Runs| runs.present().filter_map(|run| run.cost).min();
        let best = common.iter().filter_map(least).sum::<u64>() as f64;
        let series = self.by_method(|method| {
            let runs = || common.iter().filter_map(|runs| runs.typical[method]);
            let cost = runs().filter_map(|run| run.cost).sum::<u64>() as f64;
            Vec::from_iter(
                (best > 0.0).then(|| (runs().map(seconds).sum(), 100.0 * (cost / best - 1.0))),
            )
        });
        let title = format!(
            "Quality against time, on the {} instances that all answer",
            common.len()
        );
        chart(
            Kind::Points,
            [
                &title,
                "total seconds",
                "total cost above the best found, %",
            ],
            series,
        )
    }

    fn scatter(&self, [first, second]: [usize; 2]) -> Chart {
        let pairs = self
            .instances
            .values()
            .filter_map(|runs| runs.typical[first].zip(runs.typical[second]));
        let outcomes = pairs.into_group_map_by(|(a, b)| match a.cost.zip(b.cost) {
            Some((a, b)) => a.cmp(&b) as i8,
            None => 2,
        });
        let labels = [
            (0, "the same cost"),
            (-1, "the horizontal method is cheaper"),
            (1, "the vertical method is cheaper"),
            (2, "one or both have no answer"),
        ];
        let series = labels
            .into_iter()
            .enumerate()
            .map(|(style, (outcome, label))| {
                let points = outcomes
                    .get(&outcome)
                    .into_iter()
                    .flatten()
                    .map(|(a, b)| (seconds(a), seconds(b)))
                    .collect_vec();
                Series {
                    label: format!("{label} ({})", points.len()),
                    style,
                    points,
                }
            });
        let [x_label, y_label] =
            [first, second].map(|method| format!("seconds: {}", self.methods[method]));
        Chart {
            y_is_logarithmic: true,
            ..chart(
                Kind::Scatter,
                ["Two methods, instance by instance", &x_label, &y_label],
                series.collect(),
            )
        }
    }

    fn time_against_size(&self) -> Chart {
        let series = self.by_method(|method| {
            let sized = self
                .of(method)
                .filter_map(|run| Some((run.size?.max(1), seconds(run))));
            let bins = sized
                .into_group_map_by(|(size, _)| size.ilog2())
                .into_iter()
                .sorted_by_key(|bin| bin.0);
            let middle = |bin: Vec<(usize, f64)>| {
                median(bin.iter().map(|run| run.0 as f64)).zip(median(bin.iter().map(|run| run.1)))
            };
            bins.filter_map(|(_, bin)| middle(bin)).collect()
        });
        Chart {
            y_is_logarithmic: true,
            ..chart(
                Kind::Lines,
                [
                    "Time against size",
                    "nodes or instructions",
                    "median seconds",
                ],
                series,
            )
        }
    }

    fn progress(&self, instance: &str) -> Chart {
        let mut series = Vec::new();
        for (style, run) in self.instances[instance].typical.iter().enumerate() {
            let Some(run) = run.filter(|run| !run.progress.is_empty()) else {
                continue;
            };
            for (field, kind) in [(1, "cost"), (2, "bound")] {
                let point = |text: &str| {
                    let number = |field| {
                        text.split(':')
                            .nth(field)?
                            .parse::<f64>()
                            .ok()
                            .filter(|number| number.is_finite())
                    };
                    Some((number(0)?.max(MIN_SECONDS), number(field)?))
                };
                let points = run.progress.split(' ').filter_map(point).collect();
                series.push(Series {
                    label: format!("{kind}: {}", run.method),
                    style: style + DASHED * (field - 1),
                    points,
                });
            }
        }
        chart(
            Kind::Steps,
            [
                &format!("Cost and bound over time: {instance}"),
                "seconds",
                "cost",
            ],
            series,
        )
    }

    /// The figures that have anything to show. By default `instance` is the one with most to show.
    pub fn figures(&self, pair: Option<[usize; 2]>, instance: Option<&str>) -> Vec<Figure> {
        let news = |runs: &Runs| runs.present().map(|run| run.progress.len()).sum::<usize>();
        let instance = instance.or(self
            .instances
            .iter()
            .max_by_key(|(_, runs)| news(runs))
            .map(|(name, _)| *name));
        let pair = pair.or((self.methods.len() > 1).then_some([0, 1]));
        let share = "% of all instances";
        let by_time = self.profile(
            [
                "Performance profile: time to a proof",
                "factor of the fastest proof's time",
                share,
            ],
            |run| run.is_proven().then(|| seconds(run)),
        );
        let by_cost = self.profile(
            [
                "Performance profile: cost",
                "factor of the least cost (each plus 1)",
                share,
            ],
            |run| run.cost.map(|cost| cost as f64 + 1.0),
        );
        let charts = [
            (
                "proven",
                "Methods that prove nothing are not shown.",
                Some(self.proven_over_time()),
            ),
            (
                "profile-time",
                "An instance that a method does not prove keeps its line below 100%.",
                Some(by_time),
            ),
            (
                "profile-cost",
                "An instance that a method does not answer keeps its line below 100%.",
                Some(by_cost),
            ),
            (
                "quality",
                "Lower and further left is better.",
                Some(self.quality_against_time()),
            ),
            (
                "scatter",
                "A run that ran out of time stands at its limit.",
                pair.map(|pair| self.scatter(pair)),
            ),
            (
                "size",
                "One point for each doubling of the size. Runs that ran out of time count with their limit.",
                Some(self.time_against_size()),
            ),
            (
                "progress",
                "Bounds are dashed. Runs that ended within milliseconds are not shown.",
                instance.map(|name| self.progress(name)),
            ),
        ];
        let drawn = |(name, caption, chart): (_, _, Option<Chart>)| {
            Some(Figure {
                name,
                caption,
                svg: chart?.svg()?,
            })
        };
        charts.into_iter().filter_map(drawn).collect()
    }
}
