//! A model as it is written, and the charges in its objective.

use crate::core::Cost;
use crate::mip::Model;
use good_lp::{Expression, IntoAffineExpression, Variable, constraint};

/// [`rows`](super::rows) gives it one method for each family.
#[derive(Default)]
pub(super) struct Writer {
    pub model: Model,
    /// The variables of charges, each with its excesses.
    pub charges: Vec<(Variable, Vec<Expression>)>,
}

fn coefficients(excess: &Expression) -> impl Iterator<Item = f64> {
    excess.linear_coefficients().map(|(_, a)| a)
}

fn can_be_positive(excess: &Expression) -> bool {
    excess.constant() + coefficients(excess).map(|a| a.max(0.0)).sum::<f64>() > 0.0
}

fn is_never_negative(excess: &Expression) -> bool {
    excess.constant() >= 0.0 && coefficients(excess).all(|a| a >= 0.0)
}

impl Writer {
    /// Charges `cost` as far as the largest of `excesses` is above 0. Returns how far that is.
    pub fn charge(
        &mut self,
        family: &'static str,
        cost: Cost,
        excesses: impl IntoIterator<Item = Expression>,
    ) -> Expression {
        let excesses: Vec<_> = excesses.into_iter().filter(can_be_positive).collect();
        match excesses.as_slice() {
            _ if cost == 0 => Expression::default(),
            [] => Expression::default(),
            [excess] if is_never_negative(excess) => {
                self.model.add_cost(excess, cost);
                excess.clone()
            }
            _ => self.charge_by_variable(family, cost, excesses),
        }
    }

    /// The same, but always by a variable `due >= excess`, which cuts can raise.
    pub fn charge_by_variable(
        &mut self,
        family: &'static str,
        cost: Cost,
        excesses: Vec<Expression>,
    ) -> Expression {
        let name = format!("{family}_{}", self.model.columns.len());
        let due = self.model.fraction(name);
        self.model.add_cost(&due.into(), cost);
        self.raise(family, due, excesses);
        due.into()
    }

    /// Makes a variable at least each of `excesses`. An allocation's vector has it no higher.
    pub fn raise(&mut self, family: &'static str, due: Variable, mut excesses: Vec<Expression>) {
        excesses.retain(can_be_positive);
        for excess in &excesses {
            self.model
                .require(family, constraint!(due >= excess.clone()));
        }
        self.charges.push((due, excesses));
    }
}
