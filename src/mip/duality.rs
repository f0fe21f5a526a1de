//! Weak duality in integer arithmetic.
//!
//! For any multipliers y of the right sign, every solution costs at least
//! `y·b + sum over the columns of the least (c - y·A) x`, since every x is boxed. The multipliers
//! are rounded to fixed-point numbers first, so the sums are exact however long they are.

use super::{Model, Scope};
use crate::core::Cost;
use itertools::izip;

const FRACTION_BITS: u32 = 40;
const ONE: i128 = 1 << FRACTION_BITS;
/// A product of a multiplier and a number of its row stays below this, so that 2^31 of them fit.
const MAX_PRODUCT: f64 = (1u64 << 55) as f64;

/// A lower bound on the objective, in units of 1 / [`ONE`].
#[derive(Debug, Clone, Copy)]
pub(super) struct DualBound(i128);

impl DualBound {
    pub fn of(model: &Model, scope: &Scope, duals: &[f64]) -> Self {
        let costs = model.columns.iter();
        let costs = costs.map(|column| i128::from(column.cost as Cost) * ONE);
        Self(lagrangian(model, scope, costs.collect(), duals))
    }

    /// The bound on integer costs.
    pub fn rounded_up(self) -> Cost {
        Cost::try_from((self.0.max(0) + ONE - 1) / ONE).unwrap_or(Cost::MAX - 1)
    }

    pub fn approximately(self) -> f64 {
        self.0 as f64 / ONE as f64
    }
}

/// The multipliers, scaled and perhaps negated, if they show that no point in `scope` satisfies the rows.
pub(super) fn farkas_ray(model: &Model, scope: &Scope, ray: &[f64]) -> Option<Vec<f64>> {
    let largest = ray.iter().fold(0.0, |most: f64, y| most.max(y.abs()));
    let free = || vec![0; model.columns.len()];
    let scaled = |scale: f64| {
        ray.iter()
            .take(model.rows.len())
            .map(|y| y / scale)
            .collect::<Vec<_>>()
    };
    let mut candidates = [largest, -largest].into_iter().map(scaled);
    candidates.find(|ray| lagrangian(model, scope, free(), ray) > 0)
}

/// `multiplier * number`, exact for an integer and otherwise rounded up.
fn product_above(multiplier: i128, number: f64) -> i128 {
    let integer = number as i64;
    if integer as f64 == number {
        return multiplier * i128::from(integer);
    }
    let product = multiplier as f64 * number;
    (product + 4.0 * f64::EPSILON * product.abs()) as i128 + 1
}

fn lagrangian(model: &Model, scope: &Scope, mut reduced: Vec<i128>, duals: &[f64]) -> i128 {
    let mut sum = 0;
    for (row, &dual) in model.rows.iter().zip(duals) {
        // Any multiplier may be taken as 0.
        if !(dual < 0.0 || (row.equality && dual > 0.0)) {
            continue;
        }
        let numbers = row.terms.iter().map(|term| term.1).chain([row.limit]);
        if dual.abs() * numbers.fold(1.0, |most: f64, a| most.max(a.abs())) >= MAX_PRODUCT {
            continue;
        }
        let multiplier = (dual * ONE as f64).round() as i128;
        sum -= product_above(-multiplier, row.limit);
        for &(column, coefficient) in &row.terms {
            reduced[column] -= product_above(multiplier, coefficient);
        }
    }
    let [lower, upper] = scope.bounds(model);
    let is_taken =
        |&(cost, lower, upper): &(i128, f64, f64)| lower > 0.0 || (cost < 0 && upper > 0.0);
    let taken = izip!(reduced, lower, upper).filter(is_taken);
    sum + taken.map(|column| column.0).sum::<i128>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use good_lp::{Expression, constraint};

    #[test]
    fn a_long_column_loses_nothing_under_a_dear_fixing() {
        const COST: Cost = (1 << 39) + 1;
        let mut model = Model::default();
        let dear = model.binary("dear".into(), COST);
        for j in 0..5000 {
            let other = model.binary(format!("x{j}"), 0);
            model.require("same", constraint!(other == dear));
        }
        let scope = Scope {
            fixings: (0..=5000).map(|column| (column, true)).collect(),
            goal: None,
        };
        let duals: Vec<f64> = (0..5000).map(|row| f64::from(row) * 1e6 / 7.0).collect();
        assert_eq!(
            DualBound::of(&model, &scope, &duals).0,
            i128::from(COST) * ONE
        );
    }

    #[test]
    fn no_multipliers_give_a_false_bound_or_refutation() {
        let (mut refuted, mut bounded) = (0, 0);
        for seed in 0..20_000 {
            let (mut rng, mut model) = (fastrand::Rng::with_seed(seed), Model::default());
            let x: Vec<_> = (0..3)
                .map(|j| model.binary(format!("x{j}"), rng.u64(..4)))
                .collect();
            for _ in 0..3 {
                let mut number = || f64::from(rng.i8(-4..=4)) / 2.0;
                let sum: Expression = x.iter().map(|&x| number() * x).sum();
                model.require("row", constraint!(sum <= number()));
            }
            let points = (0..8).map(|bits| [0, 1, 2].map(|j| f64::from(bits >> j & 1)));
            let solutions = points.filter(|point| model.is_solved_by(point));
            let optimum = solutions.map(|point| model.cost_of(&point)).min();
            let odd = [f64::NAN, f64::NEG_INFINITY, -1e300, 1.0];
            let dual = |_| {
                odd.get(rng.usize(..20))
                    .copied()
                    .unwrap_or(-3.0 * rng.f64())
            };
            let duals: Vec<f64> = (0..3).map(dual).collect();
            let bound = DualBound::of(&model, &Scope::default(), &duals).rounded_up();
            let is_refuted = farkas_ray(&model, &Scope::default(), &duals).is_some();
            assert!(
                optimum.is_none_or(|optimum| bound <= optimum && !is_refuted),
                "seed {seed}"
            );
            refuted += usize::from(is_refuted);
            bounded += usize::from(bound > 0 && optimum == Some(bound));
        }
        assert!(refuted > 100 && bounded > 100, "{refuted}, {bounded}");
    }
}
