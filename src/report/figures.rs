//! What each figure shows.

use super::chart::{Chart, DASHED, Kind, Point, Series, XAxis};
use super::coverage;
use super::findings::{Findings, Runs};
use super::scale::Scale;
use super::summary::median;
use crate::results::Record;
use itertools::Itertools;

/// Times are measured no finer, and a logarithmic axis has no 0.
pub(super) const MIN_SECONDS: f64 = 1e-5;

#[derive(serde::Serialize)]
pub(super) struct Figure {
    /// The file's name, without `.svg`.
    pub name: String,
    pub caption: &'static str,
    pub svg: String,
    /// The page draws it again, to fit the window and to name what the pointer is on.
    chart: Chart,
    scales: [Scale; 2],
}

impl Figure {
    /// The figure, unless the chart has no point to draw.
    pub fn new(name: &str, caption: &'static str, chart: Chart) -> Option<Self> {
        let chart = chart.visible()?;
        let (name, svg) = (name.into(), chart.svg());
        Some(Self {
            name,
            caption,
            svg,
            scales: chart.scales(),
            chart,
        })
    }
}

fn seconds(run: &Record) -> f64 {
    run.seconds.max(MIN_SECONDS)
}

fn point(run: &Record, x: f64, y: f64) -> Point {
    let instance = Some(run.case());
    Point { x, y, instance }
}

/// For each run's value, in order, how many are at most that, times `unit`.
fn cumulative<'a>(values: impl Iterator<Item = (&'a Record, f64)>, unit: f64) -> Vec<Point> {
    let sorted = values.sorted_by(|a, b| a.1.total_cmp(&b.1));
    sorted
        .zip(1..)
        .map(|((run, value), count)| point(run, value, f64::from(count) * unit))
        .collect()
}

pub(super) fn chart(
    kind: Kind,
    [title, x_label, y_label]: [&str; 3],
    series: Vec<Series>,
) -> Chart {
    Chart {
        title: title.into(),
        x_label: x_label.into(),
        y_label: y_label.into(),
        x_axis: XAxis::Logarithmic,
        y_is_logarithmic: false,
        kind,
        series,
        notes: Vec::new(),
    }
}

impl Findings<'_> {
    fn by_method(&self, points: impl Fn(usize) -> Vec<Point>) -> Vec<Series> {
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
                self.of(method)
                    .filter(|run| run.is_proven())
                    .map(|run| (run, seconds(run))),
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

    /// The share of `instances` on which a method's `measure` is within a factor of the `best`.
    fn profile(
        &self,
        labels: [&str; 3],
        instances: &[&Runs],
        measure: impl Fn(&Record) -> Option<f64>,
        best: impl Fn(&Runs) -> Option<f64>,
    ) -> Chart {
        let series = self.by_method(|method| {
            let ratios = instances.iter().filter_map(|runs| {
                let run = runs.typical[method]?;
                Some((run, measure(run)? / best(runs)?))
            });
            cumulative(ratios, 100.0 / instances.len() as f64)
        });
        chart(Kind::Steps, labels, series)
    }

    fn time_profile(&self) -> Chart {
        let proof = |run: &Record| run.is_proven().then(|| seconds(run));
        self.profile(
            [
                "Performance profile: time to a proof",
                "factor of the fastest proof's time",
                &format!("% of all {} instances", self.instances.len()),
            ],
            &self.instances.values().collect_vec(),
            proof,
            |runs| runs.present().filter_map(proof).min_by(f64::total_cmp),
        )
    }

    fn cost_profile(&self) -> Chart {
        let common = self.common();
        let shifted = |cost: Option<u64>| cost.map(|cost| cost as f64 + 1.0);
        let mut chart = self.profile(
            [
                "Performance profile: cost",
                "factor of the least cost (each plus 1)",
                &format!("% of the {} instances that all answer", common.len()),
            ],
            &common,
            |run| shifted(run.cost),
            |runs| shifted(runs.best()),
        );
        chart.notes.extend(coverage::unanswered(self));
        chart.notes.extend(coverage::outside(self));
        chart
    }

    /// The summary's `above best %` against its `total seconds`.
    fn quality_against_time(&self) -> Chart {
        let common = self.common();
        let series = self.by_method(|method| {
            let runs = common.iter().filter_map(|runs| runs.typical[method]);
            let time = runs.map(|run| run.seconds).sum::<f64>().max(MIN_SECONDS);
            Vec::from_iter(self.above_best(method).map(|above| (time, above).into()))
        });
        let title = format!(
            "Quality against time, on the {} instances that all answer",
            common.len()
        );
        let labels = [
            &title,
            "total seconds",
            "total cost above the best found, %",
        ];
        Chart {
            notes: coverage::of_costs(self),
            ..chart(Kind::Points, labels, series)
        }
    }

    fn scatter(&self, [first, second]: [usize; 2]) -> Chart {
        let pairs = self
            .instances
            .values()
            .filter_map(|runs| runs.typical[first].zip(runs.typical[second]));
        let outcomes = pairs.into_group_map_by(|(a, b)| match a.cost.zip(b.cost) {
            Some(_) if !(a.outside.is_empty() && b.outside.is_empty()) => 3,
            Some((a, b)) => a.cmp(&b) as i8,
            None => 2,
        });
        let labels = [
            (0, "the same cost"),
            (-1, "the horizontal method is cheaper"),
            (1, "the vertical method is cheaper"),
            (2, "one or both have no answer"),
            (3, "a cost from outside the model"),
        ];
        let series = labels
            .into_iter()
            .enumerate()
            .map(|(style, (outcome, label))| {
                let points = outcomes
                    .get(&outcome)
                    .into_iter()
                    .flatten()
                    .map(|(a, b)| point(a, seconds(a), seconds(b)))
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
            bins.filter_map(|(_, bin)| middle(bin))
                .map(Point::from)
                .collect()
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
                    Some(Point::from((number(0)?.max(MIN_SECONDS), number(field)?)))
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
        let charts = [
            (
                "proven",
                "Methods that prove nothing are not shown.",
                Some(self.proven_over_time()),
            ),
            (
                "profile-time",
                "An instance that a method does not prove keeps its line below 100%.",
                Some(self.time_profile()),
            ),
            (
                "profile-cost",
                "Higher and further left is better.",
                Some(self.cost_profile()),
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
        let drawn =
            |(name, caption, chart): (_, _, Option<Chart>)| Figure::new(name, caption, chart?);
        charts.into_iter().filter_map(drawn).collect()
    }
}
