//! Holds cuts to a known solution, for graphs and functions alike.

use super::{Model, Row, export};
use crate::core::error::guarded;
use crate::core::{Error, Result};
use good_lp::Constraint;

/// Runs a family's code, and makes rows of its inequalities. A panic is an error that names it.
pub(crate) fn rows_of(
    model: &Model,
    family: &'static str,
    inequalities: impl FnOnce() -> Vec<Constraint>,
) -> Result<Vec<Row>> {
    guarded(format_args!("cut `{family}`"), || {
        let rows = inequalities().into_iter();
        rows.filter_map(|cut| model.row(family, &cut)).collect()
    })
}

/// A legal solution as a vector of the model.
pub(crate) struct Witness {
    pub vector: Vec<f64>,
    /// "coloring" or "allocation".
    pub kind: &'static str,
}

impl Witness {
    /// Fails if one of the rows cuts it off. Those of the `cuts` are named as such.
    pub fn audit(&self, model: &Model, rows: &[Row], cuts: &[&str]) -> Result<()> {
        let Some(row) = rows.iter().find(|row| row.cuts_off(&self.vector)) else {
            return Ok(());
        };
        let is_cut = cuts.contains(&row.family);
        Err(Error::Failure(format!(
            "{} `{}` cuts off a legal {}: {}",
            if is_cut { "cut" } else { "constraint" },
            row.family,
            self.kind,
            export::describe(model, row)
        )))
    }
}
