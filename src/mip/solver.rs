//! What a solver offers: a relaxation that grows by rows and, if it has one, its own search.

use super::Model;
use crate::core::{Cost, Deadline, Result};

/// The part of a model's solutions that a search is looking at.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scope {
    /// Columns by position, each fixed at 0 or 1.
    pub fixings: Vec<(usize, bool)>,
    /// A relaxation may stop short of its optimum once its bound has reached this.
    pub goal: Option<Cost>,
}

impl Scope {
    /// The lower and the upper bound of each column.
    pub fn bounds(&self, model: &Model) -> [Vec<f64>; 2] {
        let mut bounds = [0.0, 1.0].map(|bound| vec![bound; model.columns().len()]);
        for &(column, value) in &self.fixings {
            bounds[usize::from(!value)][column] = value.into();
        }
        bounds
    }
}

/// What a solver says of a linear relaxation. regopt verifies it, so an inaccurate answer costs
/// time but never gives a false bound.
#[derive(Debug, Clone)]
pub enum Relaxed {
    /// An optimum.
    Optimal {
        /// One for each column.
        values: Vec<f64>,
        /// One for each row: at most 0 for an inequality.
        duals: Vec<f64>,
    },
    /// There is no solution.
    Infeasible {
        /// Farkas's multipliers of the rows, with either sign. If it is empty, regopt looks for its own.
        ray: Vec<f64>,
    },
    /// The deadline has passed.
    OutOfTime {
        /// The best duals so far, or none.
        duals: Vec<f64>,
    },
    /// The solver met numerical trouble.
    Failed,
}

/// What a solver's own search reports while it runs, and once more at its end.
pub enum Event<'a> {
    /// A vector that the solver takes for a solution. regopt checks it.
    Incumbent(&'a [f64]),
    /// The solver's dual bound so far.
    Bound(f64),
}

/// How much of its own machinery the solver should spend.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// The solver's defaults, as a published method would meet them.
    Standard,
    /// No restarts, symmetry detection or sub-MIPs: for models with a nearly integral root.
    Lean,
}

/// The settings of a solver's own search.
pub struct Branching<'a> {
    /// A solution to start from.
    pub start: Option<&'a [f64]>,
    /// When to stop.
    pub deadline: Deadline,
    /// The seed for random choices.
    pub seed: u64,
    /// How much to try.
    pub effort: Effort,
    /// Hears of each solution and bound.
    pub observer: &'a mut dyn FnMut(Event),
}

/// How a solver's own search ended, after this many nodes.
#[derive(Debug, Clone, Copy)]
pub enum Searched {
    /// It has reported an optimal solution.
    Optimal {
        /// Its final dual bound.
        bound: f64,
        /// The nodes searched.
        nodes: u64,
    },
    /// There is no solution.
    Infeasible {
        /// The nodes searched.
        nodes: u64,
    },
    /// The deadline has passed.
    OutOfTime {
        /// The nodes searched.
        nodes: u64,
    },
    /// The solver has no search of its own, or that met numerical trouble. regopt's takes over.
    Declined,
}

/// A solver of linear programs, and perhaps of integer ones.
///
/// One value serves one model, which may gain rows between calls. The objective leaves out the
/// model's constant.
pub trait Solver {
    /// Solves the linear relaxation within `scope`, if it can from the previous call's basis.
    fn relax(&mut self, model: &Model, scope: &Scope, deadline: Deadline) -> Result<Relaxed>;

    /// Solves the integer program with no relative gap. Costs are integers.
    fn branch(&mut self, _model: &Model, _branching: Branching) -> Result<Searched> {
        Ok(Searched::Declined)
    }

    /// The dearest column of a model on which the bound of [`branch`](Self::branch) is believed.
    ///
    /// Times the solver's tolerances, it must stay far below 1. Raise it only after trials on near ties.
    fn believed_up_to(&self) -> Cost {
        1 << 16
    }

    /// Whether two threads of one process can each run one at the same time.
    fn is_reentrant(&self) -> bool {
        true
    }

    /// The version for a results folder's manifest.
    fn version(&self) -> Option<String> {
        None
    }
}
