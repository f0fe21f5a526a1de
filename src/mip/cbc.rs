//! CBC, and its simplex solver Clp for relaxations: CBC's own interface keeps no basis.

use super::solver::{PackedRows, trusted_bound};
use super::{Branching, Ending, Event, Model, Relaxation, Solver};
use crate::{Deadline, Error, Result};
use coin_cbc::raw;
use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::null;

/// From a total weight of about 1e11, CBC calls solutions optimal that are a few units dearer than
/// the best. This share of the total, rounded down, is taken off its bounds.
const RELATIVE_DOUBT: f64 = 2.5e-10;

type Handle = *mut c_void;

// Exported by the libraries, but not declared by `coin_cbc`.
#[link(name = "Clp")]
unsafe extern "C" {
    fn Cbc_setMIPStartI(cbc: Handle, count: c_int, columns: *const c_int, values: *const f64);
    fn Cbc_getNodeCount(cbc: Handle) -> c_int;
    fn Clp_newModel() -> Handle;
    fn Clp_deleteModel(clp: Handle);
    fn Clp_setLogLevel(clp: Handle, level: c_int);
    fn Clp_setMaximumSeconds(clp: Handle, seconds: f64);
    fn Clp_addColumns(
        clp: Handle,
        count: c_int,
        lower: *const f64,
        upper: *const f64,
        costs: *const f64,
        starts: *const c_int,
        rows: *const c_int,
        coefficients: *const f64,
    );
    fn Clp_addRows(
        clp: Handle,
        count: c_int,
        lower: *const f64,
        upper: *const f64,
        starts: *const c_int,
        columns: *const c_int,
        coefficients: *const f64,
    );
    fn Clp_chgColumnLower(clp: Handle, lower: *const f64);
    fn Clp_chgColumnUpper(clp: Handle, upper: *const f64);
    fn Clp_numberRows(clp: Handle) -> c_int;
    fn Clp_initialSolve(clp: Handle) -> c_int;
    fn Clp_dual(clp: Handle, values_pass: c_int) -> c_int;
    fn Clp_status(clp: Handle) -> c_int;
    fn Clp_hitMaximumIterations(clp: Handle) -> c_int;
    fn Clp_primalColumnSolution(clp: Handle) -> *const f64;
    fn Clp_dualRowSolution(clp: Handle) -> *const f64;
}

#[derive(Default)]
pub(super) struct Cbc {
    relaxation: Option<Clp>,
}

struct Clp(Handle);

impl Clp {
    fn with_columns(model: &Model) -> Self {
        let count = model.columns.len();
        let costs: Vec<f64> = model.columns.iter().map(|column| column.cost).collect();
        let (lower, upper, starts) = (vec![0.0; count], vec![1.0; count], vec![0; count + 1]);
        // SAFETY: the arrays have `count` entries, and the columns have no coefficients to read.
        unsafe {
            let clp = Clp_newModel();
            Clp_setLogLevel(clp, 0);
            Clp_addColumns(
                clp,
                count as c_int,
                lower.as_ptr(),
                upper.as_ptr(),
                costs.as_ptr(),
                starts.as_ptr(),
                null(),
                null(),
            );
            Self(clp)
        }
    }
}

impl Drop for Clp {
    fn drop(&mut self) {
        // SAFETY: the handle came from `Clp_newModel` and is freed once.
        unsafe { Clp_deleteModel(self.0) }
    }
}

fn handle(model: &raw::Model) -> Handle {
    const { assert!(size_of::<raw::Model>() == size_of::<Handle>()) };
    // SAFETY: `raw::Model`'s only field is the C pointer, which it gives no way to borrow.
    unsafe { std::mem::transmute_copy(model) }
}

fn load(model: &Model) -> raw::Model {
    let mut cbc = coin_cbc::Model::default();
    let mut columns = Vec::with_capacity(model.columns.len());
    for column in &model.columns {
        let added = cbc.add_binary();
        if !column.integer {
            cbc.set_continuous(added);
        }
        cbc.set_obj_coeff(added, column.cost);
        columns.push(added);
    }
    for row in &model.rows {
        let added = cbc.add_row();
        cbc.set_row_lower(added, row.lower());
        cbc.set_row_upper(added, row.limit);
        for &(column, coefficient) in &row.terms {
            cbc.set_weight(added, columns[column], coefficient);
        }
    }
    cbc.set_obj_sense(coin_cbc::Sense::Minimize);
    cbc.to_raw()
}

fn set(cbc: &mut raw::Model, key: &CStr, value: impl ToString) {
    let value = CString::new(value.to_string()).expect("parameters hold no NUL");
    cbc.set_parameter(key, &value);
}

impl Solver for Cbc {
    fn relax(&mut self, model: &Model, deadline: Deadline) -> Result<Ending<Relaxation>> {
        let first = self.relaxation.is_none();
        let clp = (self
            .relaxation
            .get_or_insert_with(|| Clp::with_columns(model)))
        .0;
        // SAFETY: the handle is live, the arrays have the lengths that it expects, and after
        // an optimal solve Clp holds one value for each column and one dual for each row.
        unsafe {
            let rows = PackedRows::new(&model.rows[Clp_numberRows(clp) as usize..]);
            Clp_addRows(
                clp,
                rows.upper.len() as c_int,
                rows.lower.as_ptr(),
                rows.upper.as_ptr(),
                rows.starts.as_ptr(),
                rows.columns.as_ptr(),
                rows.coefficients.as_ptr(),
            );
            let [lower, upper] = model.bounds();
            Clp_chgColumnLower(clp, lower.as_ptr());
            Clp_chgColumnUpper(clp, upper.as_ptr());
            Clp_setMaximumSeconds(clp, deadline.remaining().as_secs_f64());
            if first {
                Clp_initialSolve(clp);
            } else {
                Clp_dual(clp, 0);
            }
            let read = |values, count| match count {
                0 => &[],
                _ => std::slice::from_raw_parts(values, count),
            };
            match Clp_status(clp) {
                0 => Ok(Ending::Finished(Relaxation::new(
                    model,
                    read(Clp_primalColumnSolution(clp), model.columns.len()),
                    read(Clp_dualRowSolution(clp), model.rows.len()),
                ))),
                // Clp counts the processor time of all threads, so its limit can come before ours.
                1 if !deadline.passed() && Clp_hitMaximumIterations(clp) == 0 => {
                    Ok(Ending::Infeasible)
                }
                1 | 3 => Ok(Ending::OutOfTime),
                status => Err(Error::Failure(format!("Clp failed with status {status}"))),
            }
        }
    }

    fn branch(&mut self, model: &Model, branching: Branching) -> Result<(Ending<()>, u64)> {
        // Stopped inside the root, CBC has no bound to trust, so Clp supplies one first.
        if self.relaxation.is_none()
            && let Ending::Finished(root) = self.relax(model, branching.deadline.share(0.5))?
        {
            (branching.observer)(Event::Bound(root.integer_bound()));
        }
        let mut cbc = load(model);
        // CBC reports nothing until it returns, and returns late, so it is told to stop early.
        let deadline = branching.deadline.share(0.95);
        cbc.set_log_level(0);
        set(&mut cbc, c"logLevel", 0);
        set(&mut cbc, c"timeMode", "elapsed");
        set(&mut cbc, c"seconds", deadline.remaining().as_secs_f64());
        set(&mut cbc, c"ratioGap", 0);
        set(&mut cbc, c"allowableGap", 0);
        // Left to choose the least improvement itself, CBC misses optima among weights in the billions.
        set(&mut cbc, c"increment", 0.5);
        // CBC takes a seed of 0 from the clock.
        set(
            &mut cbc,
            c"randomCbcSeed",
            1 + branching.seed % 1_000_000_000,
        );
        if let Some(start) = branching.start {
            // Given a start, CBC crashes if the time limit falls inside its preprocessing, and
            // gives up if that adds more columns than it removes.
            set(&mut cbc, c"preprocess", "off");
            let integers = (0..start.len()).filter(|&column| model.columns[column].integer);
            let (columns, values): (Vec<c_int>, Vec<f64>) =
                integers.map(|j| (j as c_int, start[j])).unzip();
            // SAFETY: the handle is live, and both arrays have `count` entries.
            unsafe {
                let count = columns.len() as c_int;
                Cbc_setMIPStartI(handle(&cbc), count, columns.as_ptr(), values.as_ptr());
            }
        }
        cbc.solve();
        // A run that reached its limit may claim either proof falsely.
        let in_time = !cbc.is_seconds_limit_reached() && !deadline.passed();
        let ending = if !in_time {
            Ending::OutOfTime
        } else if cbc.is_proven_optimal() {
            Ending::Finished(())
        } else if cbc.is_proven_infeasible() {
            Ending::Infeasible
        } else {
            return Err(Error::Failure(format!("CBC failed: {:?}", cbc.status())));
        };
        const NO_INCUMBENT: f64 = 1e40;
        if cbc.obj_value() < NO_INCUMBENT && !matches!(ending, Ending::Infeasible) {
            (branching.observer)(Event::Incumbent(cbc.col_solution()));
        }
        // SAFETY: the handle is live.
        let nodes = unsafe { Cbc_getNodeCount(handle(&cbc)) };
        let bound = cbc.best_possible_value();
        let weight: f64 = model.columns.iter().map(|column| column.cost).sum();
        let doubt = (weight * RELATIVE_DOUBT).floor();
        match ending {
            Ending::Finished(()) => {
                (branching.observer)(Event::Bound(trusted_bound(cbc.obj_value() - doubt, true)));
            }
            // Stopped inside the root, CBC may report an unfinished LP's value as its bound.
            Ending::OutOfTime if nodes > 0 && bound < cbc.obj_value() => {
                (branching.observer)(Event::Bound(trusted_bound(bound - doubt, false)));
            }
            _ => {}
        }
        Ok((ending, nodes.max(0) as u64))
    }
}
