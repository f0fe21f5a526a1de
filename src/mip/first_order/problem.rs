//! What is computed in double precision, between the iterations: gradients, steps and the point's quality.

use super::epoch::{Epoch, Side};
use super::matrix::Matrix;
use crate::mip::{Model, Row, Scope};
use itertools::izip;
use smallvec::SmallVec;

/// The columns' values, and the rows' duals.
pub(super) type Point = [Vec<f64>; 2];

/// How near a point is to the optimum.
pub(super) struct Quality {
    /// That of the duals, with no margin for rounding.
    pub bound: f64,
    /// The cost of the values, with each violation priced by its dual.
    pub estimate: f64,
    /// The largest.
    pub violation: f64,
}

/// A model in the form that the iterations take.
pub(super) struct Problem<'a> {
    model: &'a Model,
    bounds: [Vec<f64>; 2],
    pub rows: Matrix,
    /// The transpose, with each sign reversed.
    pub negated: Matrix,
    /// Each row's sum of absolute coefficients.
    sizes: Vec<f64>,
}

impl<'a> Problem<'a> {
    pub fn new(model: &'a Model, scope: &Scope) -> Self {
        let (mut rows, mut negated) = (Matrix::default(), Matrix::default());
        let mut columns = vec![SmallVec::<[_; 4]>::new(); model.columns.len()];
        for (index, row) in model.rows.iter().enumerate() {
            rows.push(index, &row.terms);
            row.terms
                .iter()
                .for_each(|&(column, a)| columns[column].push((index, -a)));
        }
        columns
            .iter()
            .enumerate()
            .for_each(|(index, column)| negated.push(index, column));
        let size = |row: &Row| row.terms.iter().map(|term| term.1.abs()).sum();
        Self {
            model,
            bounds: scope.bounds(model),
            rows,
            negated,
            sizes: model.rows.iter().map(size).collect(),
        }
    }

    /// Each column's reduced cost, and each row's slack.
    fn gradients(&self, [x, y]: &Point) -> [Vec<f64>; 2] {
        let (mut reduced, mut slacks) = (vec![0.0; x.len()], vec![0.0; y.len()]);
        self.negated.multiply(y, &mut reduced);
        self.rows.multiply(x, &mut slacks);
        izip!(&mut reduced, &self.model.columns).for_each(|(cost, column)| *cost += column.cost);
        izip!(&mut slacks, &self.model.rows).for_each(|(slack, row)| *slack = row.limit - *slack);
        [reduced, slacks]
    }

    pub fn judge(&self, point: &Point) -> Quality {
        let ([x, y], [reduced, slacks], [lower, upper]) =
            (point, self.gradients(point), &self.bounds);
        let (mut bound, mut estimate, mut violation) = (0.0, 0.0, 0.0_f64);
        for (column, x, reduced, lower, upper) in
            izip!(&self.model.columns, x, reduced, lower, upper)
        {
            bound += (reduced * lower).min(reduced * upper);
            estimate += column.cost * x;
        }
        for (row, y, slack) in izip!(&self.model.rows, y, slacks) {
            bound += y * row.limit;
            estimate += (y * slack).max(0.0);
            violation = violation.max(if row.equality { slack.abs() } else { -slack });
        }
        Quality {
            bound,
            estimate,
            violation,
        }
    }

    /// Starts an epoch at this point.
    ///
    /// The steps are Pock and Chambolle's, which converge for any positive weights of the rows.
    /// A weight grows with the row's dual, since hot and cold code have prices of different orders.
    pub fn restart(&self, point: &Point, balance: f64) -> Epoch {
        let ([x, y], [reduced, slacks]) = (point, self.gradients(point));
        let weights: Vec<f64> = y
            .iter()
            .map(|dual| balance * (1.0 + dual.abs()).sqrt())
            .collect();
        let mut loads = vec![1.0; x.len()];
        self.negated.fold(&weights, &mut loads, |a, weight| {
            f64::from(a.abs()) * weight
        });
        let columns = izip!(x, reduced, loads, &self.bounds[0], &self.bounds[1])
            .map(|(x, reduced, load, lower, upper)| [-reduced, 0.99 / load, lower - x, upper - x]);
        let rows = izip!(y, slacks, weights, &self.sizes, &self.model.rows).map(
            |(y, slack, weight, size, row)| {
                let upper = if row.equality { f64::INFINITY } else { -y };
                [slack, weight / size.max(1.0), f64::NEG_INFINITY, upper]
            },
        );
        Epoch {
            sides: [Side::new(columns), Side::new(rows)],
            iterations: 0,
        }
    }
}
