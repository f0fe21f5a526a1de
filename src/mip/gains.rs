//! Pseudo-costs: what branching on each column has gained so far.

use rustc_hash::FxHashMap;

/// How many observations a guess is worth.
const GUESS_WEIGHT: f64 = 0.1;

#[derive(Clone, Copy, Default)]
struct Side {
    sum: f64,
    count: f64,
}

/// By column: at 0, and at 1.
#[derive(Default)]
pub(crate) struct Gains(FxHashMap<usize, [Side; 2]>);

impl Gains {
    /// Notes how far a fixing has raised its node's relaxation above its parent's.
    pub(super) fn note(&mut self, (column, value): (usize, bool), gain: f64) {
        let side = &mut self.0.entry(column).or_default()[usize::from(value)];
        side.sum += gain.max(0.0);
        side.count += 1.0;
    }

    /// The geometric mean of the gains that both sides promise.
    pub(super) fn expected(&self, column: usize, guess: f64) -> f64 {
        let mean = |side: Side| (side.sum + GUESS_WEIGHT * guess) / (side.count + GUESS_WEIGHT);
        let known = self.0.get(&column);
        known.map_or(guess, |&[zero, one]| (mean(zero) * mean(one)).sqrt())
    }
}
