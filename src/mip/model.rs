//! A minimization over variables in [0, 1], written with good_lp and stored as sorted rows.

use crate::core::Cost;
use good_lp::{Constraint, Expression, IntoAffineExpression, ProblemVariables, Variable};
use rustc_hash::FxHashMap;

/// A variable in [0, 1].
#[derive(Debug, Clone)]
pub struct Column {
    /// Its name in exported files.
    pub name: String,
    /// Its coefficient in the objective: an integer, and not negative.
    pub cost: f64,
    /// Whether a search must make it 0 or 1.
    pub integer: bool,
}

/// `terms <= limit`, or `terms = limit`.
#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// The family of constraints or cuts that it belongs to.
    pub family: &'static str,
    /// Each a column's position and its coefficient. Sorted by column, so that runs repeat.
    pub terms: Vec<(usize, f64)>,
    /// The right-hand side.
    pub limit: f64,
    /// Whether the terms must equal the limit.
    pub equality: bool,
}

impl Row {
    /// The least value that the terms may have.
    pub fn lower(&self) -> f64 {
        if self.equality {
            self.limit
        } else {
            f64::NEG_INFINITY
        }
    }

    /// How far `values` are from satisfying the row; negative where there is slack.
    pub(crate) fn violation(&self, values: &[f64]) -> f64 {
        let activity: f64 = self.terms.iter().map(|&(j, a)| a * values[j]).sum();
        (activity - self.limit).max(self.lower() - activity)
    }

    /// Whether even the rounding of a 0/1 point's sum cannot explain the violation.
    pub(crate) fn cuts_off(&self, values: &[f64]) -> bool {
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

/// An integer program. Costs are integers, and are minimized.
///
/// Some optimal solution has every column at 0 or 1, also those that are not marked integer.
#[derive(Default)]
pub struct Model {
    handles: ProblemVariables,
    positions: FxHashMap<Variable, usize>,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Row>,
    /// The part of the objective that no variable changes. Solvers never see it.
    pub(crate) constant: Cost,
    /// The columns that regopt's search branches on before all others, in this order.
    pub(crate) deciding: Vec<usize>,
    /// The columns that a relaxation should leave at 0 where that costs nothing.
    pub(crate) shunned: Vec<usize>,
}

impl Model {
    /// The variables.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The constraints and then the cuts. New rows are only ever added at the end.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The exact cost of a vector once it is rounded, without the constant.
    pub(crate) fn cost_of(&self, values: &[f64]) -> Cost {
        let taken = self.columns.iter().zip(values).filter(|pair| *pair.1 > 0.5);
        taken.map(|pair| pair.0.cost as Cost).sum()
    }

    /// Adds a 0/1 variable that costs `cost` when it is 1.
    pub(crate) fn binary(&mut self, name: String, cost: Cost) -> Variable {
        self.add_column(name, cost, true)
    }

    /// Adds a variable in [0, 1] that costs nothing and is never branched on.
    pub(crate) fn fraction(&mut self, name: String) -> Variable {
        self.add_column(name, 0, false)
    }

    /// Has the search branch on these first, because the relaxation is weak while they are open.
    pub(crate) fn decide_first(&mut self, variables: &[Variable]) {
        (self.deciding).extend(variables.iter().map(|variable| self.positions[variable]));
    }

    /// Breaks ties against a variable.
    pub(crate) fn shun(&mut self, variable: Variable) {
        self.shunned.push(self.positions[&variable]);
    }

    /// The costs for a relaxation. All that is added for shunned columns is lost in rounding its bound up.
    pub(super) fn tie_breaking_costs(&self) -> Vec<f64> {
        let mut costs: Vec<f64> = self.columns.iter().map(|column| column.cost).collect();
        let nudge = 0.25 / self.shunned.len() as f64;
        (self.shunned.iter()).for_each(|&column| costs[column] += nudge);
        costs
    }

    fn add_column(&mut self, name: String, cost: Cost, integer: bool) -> Variable {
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
    pub(crate) fn add_cost(&mut self, expression: &Expression, cost: Cost) {
        self.constant += cost * expression.constant() as Cost;
        for (variable, coefficient) in expression.linear_coefficients() {
            self.columns[self.positions[&variable]].cost += coefficient * cost as f64;
        }
    }

    /// An expression's value at a solver's vector.
    pub(crate) fn evaluate(&self, expression: &Expression, values: &[f64]) -> f64 {
        let terms = expression.linear_coefficients();
        terms.fold(expression.constant(), |sum, (variable, a)| {
            sum + a * values[self.position(variable)]
        })
    }

    /// Whether a solver's vector is integral and satisfies the rows, within generous tolerances.
    pub(crate) fn is_solved_by(&self, values: &[f64]) -> bool {
        let mut columns = self.columns.iter().zip(values);
        columns.all(|(column, value)| !column.integer || (value - value.round()).abs() < 1e-5)
            && self.rows.iter().all(|row| row.violation(values) < 1e-3)
    }

    /// Adds a constraint, unless it always holds. `family` names its row in exported files.
    pub(crate) fn require(&mut self, family: &'static str, constraint: Constraint) {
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
}
