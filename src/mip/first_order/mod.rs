//! Relaxations by a first-order method, for models whose degeneracy stalls the simplex.
//! See models/first-order.md.
//!
//! Nothing rests on its accuracy: a bound is recomputed from the duals, and holds for any.

mod epoch;
mod matrix;
mod problem;

use super::{Model, Relaxed, Scope, Solver};
use crate::core::{Deadline, Result};
use epoch::Reached;
use itertools::izip;
use problem::{Point, Problem};

/// The iterations between two looks at the point.
const STRIDE: usize = 100;
const MAX_ITERATIONS: usize = 12_000;
/// Costs are integers, so a bound this near to the optimum is as good as exact.
const MAX_GAP: f64 = 0.6;
const MAX_VIOLATION: f64 = 0.02;
/// An epoch ends when its residual has fallen to the first share, or to the second and then rises.
const RESTART: [f64; 2] = [0.2, 0.8];

/// Keeps its point from one call to the next.
pub(crate) struct FirstOrder {
    point: Point,
    /// How much longer the dual steps are than the primal ones.
    balance: f64,
    /// The duals with the best bound of the last call.
    best_duals: Vec<f64>,
}

impl Default for FirstOrder {
    fn default() -> Self {
        Self {
            point: Point::default(),
            balance: 1.0,
            best_duals: Vec::new(),
        }
    }
}

impl FirstOrder {
    /// The side that has come further gets the longer steps. The constants were tuned on large functions.
    fn rebalance(&mut self, [primal, dual]: [f64; 2]) {
        let ratio = (dual / primal).sqrt();
        if ratio.is_normal() {
            self.balance *= (0.5 * ratio).clamp(0.1, 10.0).powf(0.9);
        }
    }
}

impl Solver for FirstOrder {
    /// The point lies inside the optimal face, and is only nearly feasible.
    fn relax(&mut self, model: &Model, scope: &Scope, deadline: Deadline) -> Result<Relaxed> {
        let problem = Problem::new(model, scope);
        let dearest: f64 = model.columns.iter().map(|column| column.cost).sum();
        let goal = scope.goal.map_or(dearest + 1.0, |goal| goal as f64 - 0.9);
        self.point[0].resize(model.columns.len(), 0.0);
        self.point[1].resize(model.rows.len(), 0.0);
        let mut epoch = problem.restart(&self.point, self.balance);
        let (mut best, mut first, mut last) = (f64::NEG_INFINITY, f64::INFINITY, f64::INFINITY);
        for total in (STRIDE..)
            .step_by(STRIDE)
            .take_while(|_| !deadline.passed())
        {
            if epoch.iterations == 0 {
                first = epoch.run(1, &problem.rows, &problem.negated).residual;
            }
            let Reached {
                shifts: mut point,
                norms,
                residual,
            } = epoch.run(STRIDE, &problem.rows, &problem.negated);
            for (shifts, origin) in point.iter_mut().zip(&self.point) {
                izip!(shifts, origin).for_each(|(shift, origin)| *shift += origin);
            }
            let quality = problem.judge(&point);
            if quality.bound > best {
                (best, self.best_duals) = (quality.bound, point[1].clone());
            }
            let is_optimal = quality.estimate - best < MAX_GAP && quality.violation < MAX_VIOLATION;
            if is_optimal || best > goal || total >= MAX_ITERATIONS {
                self.point = point;
                let (values, duals) = (self.point[0].clone(), self.best_duals.clone());
                // Duals that prove more than all the columns cost are a ray.
                return Ok(match best > dearest + 0.5 {
                    true => Relaxed::Infeasible { ray: duals },
                    false => Relaxed::Optimal { values, duals },
                });
            }
            let share = RESTART[usize::from(residual > last)];
            if residual <= share * first || 3 * epoch.iterations >= total {
                self.rebalance(norms);
                self.point = point;
                epoch = problem.restart(&self.point, self.balance);
            }
            last = residual;
        }
        let duals = self.best_duals.clone();
        Ok(Relaxed::OutOfTime { duals })
    }
}
