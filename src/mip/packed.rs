//! Rows in the compressed form that both solvers' C interfaces take.

use super::Row;

#[derive(Default)]
pub(super) struct PackedRows {
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub starts: Vec<i32>,
    pub columns: Vec<i32>,
    pub coefficients: Vec<f64>,
}

impl PackedRows {
    pub fn new(rows: &[Row]) -> Self {
        let mut packed = Self::default();
        packed.starts.push(0);
        for row in rows {
            packed.lower.push(row.lower());
            packed.upper.push(row.limit);
            for &(column, coefficient) in &row.terms {
                packed.columns.push(column as i32);
                packed.coefficients.push(coefficient);
            }
            let end = i32::try_from(packed.columns.len());
            packed.starts.push(end.expect("under 2^31 coefficients"));
        }
        packed
    }
}
