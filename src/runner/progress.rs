//! A run's cost and bound over time, as the `progress` column holds them.

use crate::results::Record;
use itertools::Itertools;

const MAX_POINTS: usize = 30;

/// Seconds, cost and bound.
type Point = (f64, Option<u64>, Option<u64>);

#[derive(Default)]
pub(super) struct Progress(Vec<Point>);

impl Progress {
    /// Notes an interim answer, unless it repeats the one before.
    pub fn note(&mut self, record: &Record) {
        let known = self.0.last().map(|&(_, cost, bound)| (cost, bound));
        if known != Some((record.cost, record.bound)) {
            self.0.push((record.seconds, record.cost, record.bound));
        }
    }

    /// Evenly chosen points that end with `last`; nothing if there was no interim answer.
    pub fn text(mut self, last: &Record) -> String {
        if self.0.is_empty() {
            return String::new();
        }
        self.0.push((last.seconds, last.cost, last.bound));
        let (count, kept) = (self.0.len(), self.0.len().min(MAX_POINTS));
        let cell = |value: Option<u64>| value.map(|value| value.to_string()).unwrap_or_default();
        (0..kept)
            .map(|index| self.0[index * (count - 1) / (kept - 1)])
            .map(|(seconds, cost, bound)| format!("{seconds}:{}:{}", cell(cost), cell(bound)))
            .join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_first_point_and_the_last() {
        let at = |step: u64| Record {
            seconds: step as f64,
            cost: Some(1000 - step),
            ..Record::default()
        };
        assert_eq!(Progress::default().text(&at(1)), "");
        let mut progress = Progress::default();
        (1..500).for_each(|step| progress.note(&at(step)));
        let text = progress.text(&at(500));
        assert!(text.starts_with("1:999: ") && text.ends_with(" 500:500:"));
        assert_eq!(text.split(' ').count(), MAX_POINTS);
    }
}
