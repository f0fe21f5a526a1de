//! Writes a model's side of a certificate: the rows that a proof uses, and its steps for VeriPB.
//!
//! Column j is the variable `x{j + 1}`. The verifier supplies `@cost`, which says that a point is
//! cheaper than the bound.

use super::lemmas::{Lemma, Lemmas};
use super::{Model, Row};
use crate::certificate::{self, Refutation, Witness};
use crate::core::Cost;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// A row with fractions is multiplied by this, the least multiple of 1 to 16, and rounded to a weaker one.
const FRACTION_SCALE: f64 = 720_720.0;
/// The denominators that are tried for a lemma's multipliers. Small numbers are checked faster.
const DENOMINATORS: [i128; 4] = [12, 12 << 8, 12 << 22, 1 << 48];

/// The side of a row that a multiplier uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    AtMost,
    /// Only an equality has it.
    AtLeast,
}

/// One or more constraints, each by its name and with its multiplier, as the operand of `pol`.
///
/// The halves are added up first, since each addition takes VeriPB the time to copy both sides.
pub(crate) fn weighted_sum(terms: &[(String, i128)]) -> String {
    match terms {
        [(name, 1)] => name.clone(),
        [(name, multiplier)] => format!("{name} {multiplier} *"),
        _ => {
            let (left, right) = terms.split_at(terms.len() / 2);
            format!("{} {} +", weighted_sum(left), weighted_sum(right))
        }
    }
}

/// A proof as it is written.
#[derive(Default)]
pub(crate) struct Writer {
    pub rows: Vec<certificate::Row>,
    pub steps: String,
    /// For each side of a model's row: its position among `rows`, and what it was multiplied by.
    cited: FxHashMap<(usize, Side), (usize, f64)>,
}

impl Writer {
    /// Adds one step.
    pub fn step(&mut self, step: std::fmt::Arguments) {
        writeln!(self.steps, "{step}").expect("memory accepts writes");
    }

    /// The position of a model's row among the certificate's.
    pub fn cite(
        &mut self,
        model: &Model,
        index: usize,
        side: Side,
        witness: &dyn Fn(&Row) -> Witness,
    ) -> usize {
        let row = &model.rows[index];
        let add = || {
            let mut numbers = row.terms.iter().map(|term| term.1).chain([row.limit]);
            let scale = if numbers.all(|a| a.fract() == 0.0) {
                1.0
            } else {
                FRACTION_SCALE
            };
            let factor = if side == Side::AtMost { -scale } else { scale };
            let term = |&(column, a): &(usize, f64)| {
                ((factor * a - 1e-6).ceil() as i64, column as u32 + 1)
            };
            self.rows.push(certificate::Row {
                family: row.family.to_owned(),
                terms: row.terms.iter().map(term).collect(),
                least: (factor * row.limit + 1e-6).floor() as i64,
                witness: witness(row),
            });
            (self.rows.len() - 1, scale)
        };
        self.cited.entry((index, side)).or_insert_with(add).0
    }

    pub fn finish(self, bound: Cost) -> Refutation {
        Refutation {
            bound: (bound < Cost::MAX).then_some(bound),
            rows: self.rows,
            steps: self.steps,
        }
    }

    /// Whether the sum of the rows and of `cost` times `@cost` has no solution with these fixings.
    fn contradicts(
        &self,
        model: &Model,
        sum: &[(usize, i128)],
        cost: i128,
        bound: Cost,
        fixings: &[(usize, bool)],
    ) -> bool {
        let mut coefficients = model
            .columns
            .iter()
            .map(|column| -cost * column.cost as i128)
            .collect_vec();
        let mut least = -cost * (i128::from(bound) - 1);
        for &(position, multiplier) in sum {
            let row = &self.rows[position];
            least += multiplier * i128::from(row.least);
            for &(a, x) in &row.terms {
                coefficients[x as usize - 1] += multiplier * i128::from(a);
            }
        }
        for &(column, value) in fixings {
            least -= std::mem::take(&mut coefficients[column]) * i128::from(value);
        }
        coefficients.into_iter().map(|a| a.max(0)).sum::<i128>() < least
    }

    /// Derives the sum that a lemma stands for, with the smallest integers that suffice.
    fn add_sum(
        &mut self,
        model: &Model,
        lemma: &Lemma,
        bound: Cost,
        fixings: &[(usize, bool)],
        witness: &dyn Fn(&Row) -> Witness,
    ) {
        let mut weighted = Vec::new();
        for &(index, y) in &lemma.multipliers {
            let (index, side) = (
                index as usize,
                if y < 0.0 { Side::AtMost } else { Side::AtLeast },
            );
            if side == Side::AtMost || model.rows[index].equality {
                let position = self.cite(model, index, side, witness);
                weighted.push((position, y.abs() / self.cited[&(index, side)].1));
            }
        }
        let integers = |denominator: i128| {
            let rounded = weighted
                .iter()
                .map(|&(row, y)| (row, (y * denominator as f64).round().min(1e30) as i128));
            let cost = if lemma.bound == Cost::MAX {
                0
            } else {
                denominator
            };
            (rounded.filter(|term| term.1 > 0).collect_vec(), cost)
        };
        let mut candidates = DENOMINATORS.into_iter().map(integers);
        let found =
            candidates.find(|(sum, cost)| self.contradicts(model, sum, *cost, bound, fixings));
        let (sum, cost) = found.unwrap_or_else(|| integers(1 << 60));
        let rows = sum
            .iter()
            .map(|&(row, multiplier)| (format!("@r{row}"), multiplier));
        let mut terms = rows.collect_vec();
        if cost > 0 || terms.is_empty() {
            terms.push(("@cost".into(), cost.max(1)));
        }
        self.step(format_args!("pol {}", weighted_sum(&terms)));
    }
}

impl Lemmas {
    /// The proof of the [`bound`](Self::bound).
    pub fn refutation(&self, model: &Model, witness: &dyn Fn(&Row) -> Witness) -> Refutation {
        let (mut writer, bound) = (Writer::default(), self.bound());
        for closure in self.closures() {
            if let Some(lemma) = closure.lemma {
                writer.add_sum(model, lemma, bound, &closure.fixings, witness);
            }
            let others = closure
                .fixings
                .iter()
                .format_with("", |&(column, value), out| {
                    out(&format_args!(
                        " 1 {}x{}",
                        if value { "~" } else { "" },
                        column + 1
                    ))
                });
            let hints = if closure.lemma.is_some() {
                " : ~ -1"
            } else {
                ""
            };
            writer.step(format_args!("rup{others} >= 1{hints}"));
            if closure.lemma.is_some() {
                writer.step(format_args!("del id -2"));
            }
        }
        writer.finish(bound)
    }
}
