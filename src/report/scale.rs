//! The range and the ticks of an axis, which the SVG files and the page share.

use plotters::coord::combinators::{LogCoord, WithKeyPoints};
use plotters::prelude::{BindKeyPoints, IntoLogRange};

const MOST: usize = 10;
/// The ticks within one decade, the densest choice first.
const STEPS: [&[f64]; 4] = [
    &[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0],
    &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0],
    &[1.0, 2.0, 5.0],
    &[1.0, 3.0],
];

#[derive(serde::Serialize)]
pub(super) struct Scale {
    is_logarithmic: bool,
    range: (f64, f64),
    /// Empty on a linear scale, where the libraries choose well.
    ticks: Vec<f64>,
}

impl Scale {
    pub fn linear(low: f64, high: f64) -> Self {
        Self {
            is_logarithmic: false,
            range: (low, high),
            ticks: Vec::new(),
        }
    }

    /// Holds this positive extent with a margin, and spans at least a factor of 2.
    pub fn logarithmic((low, high): (f64, f64)) -> Self {
        let margin = (high / low).max(4.0).powf(0.04);
        let range = (low / margin, high.max(2.0 * low) * margin);
        Self {
            is_logarithmic: true,
            range,
            ticks: logarithmic_ticks(range),
        }
    }

    pub fn as_linear(&self) -> std::ops::Range<f64> {
        self.range.0..self.range.1
    }

    pub fn as_logarithmic(&self) -> WithKeyPoints<LogCoord<f64>> {
        self.as_linear()
            .log_scale()
            .with_key_points(self.ticks.clone())
    }
}

/// Round values spread over the whole range. Those of plotters miss its ends, and repeat.
fn logarithmic_ticks((low, high): (f64, f64)) -> Vec<f64> {
    let within = |steps: &[f64]| -> Vec<f64> {
        let decades = low.log10().floor() as i32..=high.log10().ceil() as i32;
        itertools::iproduct!(decades, steps)
            .map(|(decade, step)| step * 10f64.powi(decade))
            .filter(|tick| (low..=high).contains(tick))
            .collect()
    };
    let mut choices = STEPS.into_iter().map(within);
    choices
        .find(|ticks| ticks.len() <= MOST)
        .unwrap_or_else(|| {
            let decades = within(&[1.0]);
            let stride = decades.len().div_ceil(MOST);
            decades.into_iter().step_by(stride).collect()
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_rise_and_reach_both_ends_of_any_range() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let low = 10f64.powf(rng.f64() * 12.0 - 6.0);
            let high = 2.2 * low * 10f64.powf(rng.f64().powi(3) * 20.0);
            let ticks = logarithmic_ticks((low, high));
            let place = |tick: f64| (tick / low).ln() / (high / low).ln();
            assert!((3..=MOST).contains(&ticks.len()), "{low} {high} {ticks:?}");
            assert!(ticks.is_sorted_by(|a, b| a < b), "{ticks:?}");
            assert!(place(ticks[0]) < 0.4, "{low} {ticks:?}");
            assert!(place(ticks[ticks.len() - 1]) > 0.6, "{high} {ticks:?}");
        }
    }
}
