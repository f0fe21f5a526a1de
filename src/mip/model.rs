//! A minimization over variables in [0, 1], written with good_lp and stored as sorted rows.

use good_lp::{Constraint, Expression, IntoAffineExpression, ProblemVariables, Variable};
use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub name: String,
    pub cost: f64,
    pub integer: bool,
}

/// `terms <= limit`, or `terms = limit`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Row {
    pub family: &'static str,
    /// Sorted by column, so that runs repeat.
    pub terms: Vec<(usize, f64)>,
    pub limit: f64,
    pub equality: bool,
}

impl Row {
    pub fn lower(&self) -> f64 {
        if self.equality {
            self.limit
        } else {
            f64::NEG_INFINITY
        }
    }

    /// How far `values` are from satisfying the row; negative where there is slack.
    pub fn violation(&self, values: &[f64]) -> f64 {
        let activity: f64 = self.terms.iter().map(|&(j, a)| a * values[j]).sum();
        (activity - self.limit).max(self.lower() - activity)
    }

    /// Whether even the rounding of a 0/1 point's sum cannot explain the violation.
    pub fn cuts_off(&self, values: &[f64]) -> bool {
        let violation = self.violation(values);
        violation > 1e-6 || violation.is_nan()
    }

    /// Whether every point of the unit cube satisfies the row.
    fn is_redundant(&self) -> bool {
        let most: f64 = self.terms.iter().map(|&(_, a)| a.max(0.0)).sum();
        let least: f64 = self.terms.iter().map(|&(_, a)| a.min(0.0)).sum();
        most <= self.limit && least >= self.lower()
    }
}

/// An integer program under construction. Costs are integers, and are minimized.
#[derive(Default)]
pub(crate) struct Model {
    handles: ProblemVariables,
    positions: FxHashMap<Variable, usize>,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Row>,
    /// The part of the objective that no variable changes. Solvers never see it.
    pub(crate) constant: u64,
    /// The columns that a search has fixed for now. Only relaxations heed them.
    pub(crate) fixings: Vec<(usize, bool)>,
    /// A relaxation may stop short of its optimum once its bound has reached this.
    pub(crate) goal: Option<u64>,
}

impl Model {
    /// Adds a 0/1 variable that costs `cost` when it is 1.
    pub fn binary(&mut self, name: String, cost: u64) -> Variable {
        self.add_column(name, cost, true)
    }

    /// Adds a variable in [0, 1] that costs nothing and is never branched on.
    pub fn fraction(&mut self, name: String) -> Variable {
        self.add_column(name, 0, false)
    }

    fn add_column(&mut self, name: String, cost: u64, integer: bool) -> Variable {
        let variable = self.handles.add_variable();
        self.positions.insert(variable, self.columns.len());
        self.columns.push(Column {
            name,
            cost: cost as f64,
            integer,
        });
        variable
    }

    /// Adds `cost` times an expression with whole coefficients, none negative, to the objective.
    pub fn add_cost(&mut self, expression: &Expression, cost: u64) {
        self.constant += cost * expression.constant() as u64;
        for (variable, coefficient) in expression.linear_coefficients() {
            self.columns[self.positions[&variable]].cost += coefficient * cost as f64;
        }
    }

    /// An expression's value at a solver's vector.
    pub fn evaluate(&self, expression: &Expression, values: &[f64]) -> f64 {
        let terms = expression.linear_coefficients();
        terms.fold(expression.constant(), |sum, (variable, a)| {
            sum + a * values[self.position(variable)]
        })
    }

    /// Whether a solver's vector is integral and satisfies the rows, within generous tolerances.
    pub fn is_solved_by(&self, values: &[f64]) -> bool {
        let mut columns = self.columns.iter().zip(values);
        columns.all(|(column, value)| !column.integer || (value - value.round()).abs() < 1e-5)
            && self.rows.iter().all(|row| row.violation(values) < 1e-3)
    }

    /// Adds a constraint, unless it always holds. `family` names its row in exported files.
    pub fn require(&mut self, family: &'static str, constraint: Constraint) {
        self.rows.extend(self.row(family, &constraint));
    }

    /// The constraint as a row, or `None` if it always holds.
    pub(crate) fn row(&self, family: &'static str, constraint: &Constraint) -> Option<Row> {
        let expression = constraint.expression();
        let mut terms: Vec<_> = (expression.linear_coefficients())
            .filter(|&(_, coefficient)| coefficient != 0.0)
            .map(|(variable, coefficient)| (self.position(variable), coefficient))
            .collect();
        terms.sort_unstable_by_key(|&(column, _)| column);
        let row = Row {
            family,
            terms,
            limit: 0.0 - expression.constant(),
            equality: constraint.is_equality(),
        };
        let finite = row.limit.is_finite() && row.terms.iter().all(|(_, a)| a.is_finite());
        assert!(finite, "a `{family}` row has a number that is not finite");
        (!row.is_redundant()).then_some(row)
    }

    /// Where a variable's value stands in a solver's vector.
    pub(crate) fn position(&self, variable: Variable) -> usize {
        self.positions[&variable]
    }

    /// The lower and the upper bound of each column.
    pub(crate) fn bounds(&self) -> [Vec<f64>; 2] {
        let mut bounds = [0.0, 1.0].map(|bound| vec![bound; self.columns.len()]);
        for &(column, value) in &self.fixings {
            bounds[usize::from(!value)][column] = value.into();
        }
        bounds
    }

    /// The bound that these row multipliers prove, whatever tolerances produced them.
    ///
    /// Weak duality holds for any multipliers of the right sign, since every variable is boxed.
    pub(crate) fn dual_bound(&self, duals: &[f64]) -> f64 {
        let mut reduced: Vec<f64> = self.columns.iter().map(|column| column.cost).collect();
        let mut terms = Vec::with_capacity(self.rows.len() + reduced.len());
        let mut magnitude: f64 = 0.0;
        for (row, &dual) in self.rows.iter().zip(duals).filter(|pair| *pair.1 != 0.0) {
            let dual = if row.equality { dual } else { dual.min(0.0) };
            terms.push(dual * row.limit);
            for &(column, coefficient) in &row.terms {
                reduced[column] -= dual * coefficient;
                magnitude += (dual * coefficient).abs();
            }
        }
        let [lower, upper] = self.bounds();
        let least = |(cost, low, high): (f64, f64, f64)| (cost * low).min(cost * high);
        terms.extend(izip!(reduced, lower, upper).map(least));
        magnitude += terms.iter().map(|term| term.abs()).sum::<f64>();
        // Summed in pairs, the error grows only with the logarithm of the number of terms.
        let sum = terms.into_iter().tree_reduce(|a, b| a + b).unwrap_or(0.0);
        sum - 16.0 * f64::EPSILON * magnitude
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use good_lp::constraint;

    #[test]
    fn rounding_does_not_lift_a_bound_under_a_dear_fixing() {
        const COST: u64 = 1 << 39;
        let mut model = Model::default();
        model.binary("dear".into(), COST);
        model.fixings.push((0, true));
        let free: Expression = (0..30).map(|j| model.binary(format!("x{j}"), 0)).sum();
        model.require("all", constraint!(free == 30));
        for dual in (1..100).map(|step| f64::from(step) / 7.0) {
            let shortfall = COST as f64 - model.dual_bound(&[dual]);
            assert!((0.0..0.01).contains(&shortfall), "{dual}: {shortfall}");
        }
    }
}
