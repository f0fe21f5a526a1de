//! CBC, and its simplex solver Clp for relaxations: CBC's own interface keeps no basis.

use super::packed::PackedRows;
use super::{Branching, Event, Model, Relaxed, Scope, Searched, Solver};
use crate::core::{Deadline, Result};
use coin_cbc::raw;
use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::null;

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
    fn Clp_infeasibilityRay(clp: Handle) -> *mut f64;
    fn Clp_freeRay(clp: Handle, ray: *mut f64);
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
    fn relax(&mut self, model: &Model, scope: &Scope, deadline: Deadline) -> Result<Relaxed> {
        let first = self.relaxation.is_none();
        let clp = (self
            .relaxation
            .get_or_insert_with(|| Clp::with_columns(model)))
        .0;
        // SAFETY: the handle is live, the arrays have the lengths that it expects, and after
        // a solve Clp holds one value for each column, and in its duals and its ray one for each row.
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
            let [lower, upper] = scope.bounds(model);
            Clp_chgColumnLower(clp, lower.as_ptr());
            Clp_chgColumnUpper(clp, upper.as_ptr());
            Clp_setMaximumSeconds(clp, deadline.remaining().as_secs_f64());
            if first {
                Clp_initialSolve(clp);
            } else {
                Clp_dual(clp, 0);
            }
            let read = |values: *const f64, count| match values.is_null() {
                true => Vec::new(),
                false => std::slice::from_raw_parts(values, count).to_vec(),
            };
            Ok(match Clp_status(clp) {
                0 => Relaxed::Optimal {
                    values: read(Clp_primalColumnSolution(clp), model.columns.len()),
                    duals: read(Clp_dualRowSolution(clp), model.rows.len()),
                },
                // Clp counts the processor time of all threads, so its limit can come before ours.
                1 if !deadline.passed() && Clp_hitMaximumIterations(clp) == 0 => {
                    let theirs = Clp_infeasibilityRay(clp);
                    let ray = read(theirs, model.rows.len());
                    Clp_freeRay(clp, theirs);
                    Relaxed::Infeasible { ray }
                }
                1 | 3 => Relaxed::OutOfTime { duals: Vec::new() },
                _ => Relaxed::Failed,
            })
        }
    }

    /// Only looks for solutions, since its bound is not [believed](Self::believed_up_to).
    fn branch(&mut self, model: &Model, branching: Branching) -> Result<Searched> {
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
        const NO_INCUMBENT: f64 = 1e40;
        let cost = cbc.obj_value();
        if cost < NO_INCUMBENT {
            (branching.observer)(Event::Incumbent(cbc.col_solution()));
        }
        // SAFETY: the handle is live.
        let nodes = unsafe { Cbc_getNodeCount(handle(&cbc)) }.max(0) as u64;
        // A run that reached its limit may claim either proof falsely.
        Ok(if cbc.is_seconds_limit_reached() || deadline.passed() {
            Searched::OutOfTime { nodes }
        } else if cbc.is_proven_optimal() {
            Searched::Optimal { bound: cost, nodes }
        } else if cbc.is_proven_infeasible() {
            Searched::Infeasible { nodes }
        } else {
            Searched::Declined
        })
    }

    /// Among near ties, CBC has missed the optimum with weights as small as 60,000.
    fn believed_up_to(&self) -> crate::core::Cost {
        0
    }

    /// CBC holds a global lock.
    fn is_reentrant(&self) -> bool {
        false
    }

    fn version(&self) -> Option<String> {
        Some(raw::Model::version().to_owned())
    }
}
