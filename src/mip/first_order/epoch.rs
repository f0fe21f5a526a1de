//! The iterations between two restarts. They hold only the distance from the last restart, so single
//! precision is enough, and halves the memory that each iteration streams through.

use super::matrix::Matrix;
use itertools::izip;

/// The columns' or the rows' half of the iteration, measured from the last restart.
pub(super) struct Side {
    /// The gradient at the restart.
    slope: Vec<f32>,
    step: Vec<f32>,
    lower: Vec<f32>,
    upper: Vec<f32>,
    point: Vec<f32>,
    /// The point, mirrored at where the last step led.
    mirrored: Vec<f32>,
    /// What the other side adds to the gradient, with its sign reversed.
    pull: Vec<f32>,
}

impl Side {
    /// From each coordinate's slope, step, lower bound and upper bound.
    pub fn new(coordinates: impl Iterator<Item = [f64; 4]>) -> Self {
        let (slope, step, lower, upper): (Vec<_>, _, _, _) = coordinates
            .map(|all| all.map(|value| value as f32).into())
            .collect();
        let [point, mirrored, pull] = [(); 3].map(|()| vec![0.0; slope.len()]);
        Self {
            slope,
            step,
            lower,
            upper,
            point,
            mirrored,
            pull,
        }
    }

    /// Takes a projected step, mirrors the point at it, and draws the result toward the restart.
    fn advance(&mut self, kept: f32) {
        let given = izip!(
            &self.slope,
            &self.pull,
            &self.step,
            &self.lower,
            &self.upper
        );
        for (point, mirrored, (slope, pull, step, &lower, &upper)) in
            izip!(&mut self.point, &mut self.mirrored, given)
        {
            let free = *point + step * (slope - pull);
            // Plain comparisons become vector instructions; `clamp` and `max` do not.
            let raised = if free > lower { free } else { lower };
            let next = if raised < upper { raised } else { upper };
            *mirrored = 2.0 * next - *point;
            *point = kept * *mirrored;
        }
    }

    /// The squared length of a vector, in the norm that the steps define.
    fn norm(&self, vector: impl Iterator<Item = f64>) -> f64 {
        vector
            .zip(&self.step)
            .map(|(value, &step)| value * value / f64::from(step))
            .sum()
    }
}

/// Where the last step of a run of iterations led.
pub(super) struct Reached {
    /// For the columns, and for the rows: the distance from the restart.
    pub shifts: [Vec<f64>; 2],
    /// Their squared lengths.
    pub norms: [f64; 2],
    /// The length of that step, which is 0 at an optimum.
    pub residual: f64,
}

/// Halpern's iteration on the reflected primal-dual hybrid gradient.
pub(super) struct Epoch {
    pub sides: [Side; 2],
    pub iterations: usize,
}

impl Epoch {
    /// `negated` is the transpose of `rows`, with each sign reversed.
    fn iterate(&mut self, rows: &Matrix, negated: &Matrix) {
        let [x, y] = &mut self.sides;
        self.iterations += 1;
        let kept = self.iterations as f32 / (self.iterations + 1) as f32;
        negated.multiply(&y.point, &mut x.pull);
        x.advance(kept);
        rows.multiply(&x.mirrored, &mut y.pull);
        y.advance(kept);
    }

    pub fn run(&mut self, iterations: usize, rows: &Matrix, negated: &Matrix) -> Reached {
        (1..iterations).for_each(|_| self.iterate(rows, negated));
        let before = self.sides.each_ref().map(|side| side.point.clone());
        self.iterate(rows, negated);
        let pairs = |side: usize| {
            izip!(&before[side], &self.sides[side].mirrored)
                .map(|(&a, &b)| (f64::from(a), f64::from(b)))
        };
        let shifts: [Vec<f64>; 2] =
            [0, 1].map(|side| pairs(side).map(|(a, b)| (a + b) / 2.0).collect());
        let steps =
            [0, 1].map(|side| self.sides[side].norm(pairs(side).map(|(a, b)| (b - a) / 2.0)));
        Reached {
            norms: [0, 1].map(|side| self.sides[side].norm(shifts[side].iter().copied())),
            residual: (steps[0] + steps[1]).sqrt(),
            shifts,
        }
    }
}
