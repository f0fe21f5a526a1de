//! HiGHS. The `highs` crate owns the solver; bulk rows and callbacks need its C interface.

use super::packed::PackedRows;
use super::{Branching, Effort, Event, Model, Relaxed, Scope, Searched, Solver};
use crate::core::{Deadline, Error, Result};
use highs::{HighsModelStatus as Status, HighsSolutionStatus, RowProblem, SolvedModel};
use highs_sys::{HighsCallbackDataIn, HighsCallbackDataOut};
use std::ffi::{c_char, c_int, c_void};

const IMPROVING_SOLUTION: c_int = 4;
const MIP_INTERRUPT: c_int = 6;

#[derive(Default)]
pub(super) struct Highs {
    relaxation: Option<highs::Model>,
    /// Those that the relaxation has.
    fixings: Vec<(usize, bool)>,
}

fn failure(what: impl std::fmt::Debug) -> Error {
    Error::Failure(format!("HiGHS failed: {what:?}"))
}

/// The power of two by which a relaxation's costs are divided. The simplex fails on costs near 1e11.
fn cost_scale(model: &Model) -> f64 {
    let largest = model.columns.iter().map(|column| column.cost as u64).max();
    (largest.unwrap_or(0) >> 28).next_power_of_two() as f64
}

fn load_columns(model: &Model, integral: bool) -> Result<highs::Model> {
    let scale = if integral { 1.0 } else { cost_scale(model) };
    let mut problem = RowProblem::new();
    for (column, nudged) in model.columns.iter().zip(model.tie_breaking_costs()) {
        let cost = if integral { column.cost } else { nudged };
        problem.add_column_with_integrality(cost / scale, 0..=1, integral && column.integer);
    }
    let mut solver = highs::Model::try_new(problem).map_err(failure)?;
    // Parts run in parallel instead; HiGHS's branch and bound is sequential anyway.
    solver.set_option("threads", 1);
    Ok(solver)
}

/// Loads the rows that the solver lacks.
fn add_rows(solver: &mut highs::Model, model: &Model) -> Result<()> {
    let rows = PackedRows::new(&model.rows[solver.num_rows()..]);
    // SAFETY: the pointer is a live solver, and the arrays have the lengths that are passed.
    let status = unsafe {
        highs_sys::Highs_addRows(
            solver.as_mut_ptr(),
            rows.upper.len() as c_int,
            rows.lower.as_ptr(),
            rows.upper.as_ptr(),
            rows.columns.len() as c_int,
            rows.starts.as_ptr(),
            rows.columns.as_ptr(),
            rows.coefficients.as_ptr(),
        )
    };
    if status == highs_sys::STATUS_ERROR {
        return Err(failure("it refused the rows"));
    }
    Ok(())
}

fn set_bounds(solver: &mut highs::Model, model: &Model, scope: &Scope) -> Result<()> {
    let [lower, upper] = scope.bounds(model);
    let last = lower.len() as c_int - 1;
    // SAFETY: the pointer is a live solver, and the arrays have an entry for each of its columns.
    let status = unsafe {
        highs_sys::Highs_changeColsBoundsByRange(
            solver.as_mut_ptr(),
            0,
            last,
            lower.as_ptr(),
            upper.as_ptr(),
        )
    };
    if status == highs_sys::STATUS_ERROR {
        return Err(failure("it refused the bounds"));
    }
    Ok(())
}

/// `None` if HiGHS gives up with an error, as it does on numbers that it cannot handle.
fn run(mut solver: highs::Model, deadline: Deadline) -> Result<Option<SolvedModel>> {
    // SAFETY: the pointer is a live solver.
    let spent = unsafe { highs_sys::Highs_getRunTime(solver.as_ptr()) };
    // The limit counts the time of all solves on this instance.
    solver.set_option("time_limit", spent + deadline.remaining().as_secs_f64());
    match solver.try_solve() {
        Ok(solved) if solved.status() == Status::ReachedMemoryLimit => Err(Error::OutOfMemory),
        solved => Ok(solved.ok()),
    }
}

/// The proof of infeasibility, or nothing.
fn dual_ray(solved: &SolvedModel, rows: usize) -> Vec<f64> {
    let (mut exists, mut ray) = (0, vec![0.0; rows]);
    // SAFETY: the pointer is a live solver, and `ray` has an entry for each of its rows.
    unsafe { highs_sys::Highs_getDualRay(solved.as_ptr(), &mut exists, ray.as_mut_ptr()) };
    if exists == 0 { Vec::new() } else { ray }
}

/// Whether the solution costs more than the optimum that HiGHS reports for it.
///
/// Presolve can map a start to a cheaper point that is no solution, and the search then ends there.
fn is_mispriced(solved: &SolvedModel, model: &Model) -> bool {
    let solution = solved.get_solution();
    let terms = model.columns.iter().zip(solution.columns());
    let cost: f64 = terms.map(|(column, value)| column.cost * value).sum();
    (solved.double_info_value(c"mip_dual_bound")).is_ok_and(|bound| cost > bound + 0.75)
}

/// What the callback works with.
struct Listener<'a> {
    branching: Branching<'a>,
    columns: usize,
}

unsafe extern "C" fn on_progress(
    kind: c_int,
    _message: *const c_char,
    output: *const HighsCallbackDataOut,
    input: *mut HighsCallbackDataIn,
    listener: *mut c_void,
) {
    // SAFETY: `listener` is the one that `branch` keeps alive during the solve. HiGHS passes
    // valid structures, and a solution of the stated size with an improving-solution event.
    unsafe {
        let Listener { branching, columns } = &mut *listener.cast::<Listener>();
        let output = &*output;
        if kind == IMPROVING_SOLUTION && output.mip_solution_size as usize == *columns {
            let values = std::slice::from_raw_parts(output.mip_solution, *columns);
            (branching.observer)(Event::Incumbent(values));
        } else if kind == MIP_INTERRUPT {
            (branching.observer)(Event::Bound(output.mip_dual_bound));
        }
        // HiGHS keeps this flag between events, and asserts that it is clear after any other.
        (*input).user_interrupt = (kind == MIP_INTERRUPT && branching.deadline.passed()).into();
    }
}

impl Solver for Highs {
    fn relax(&mut self, model: &Model, scope: &Scope, deadline: Deadline) -> Result<Relaxed> {
        let mut solver = match self.relaxation.take() {
            Some(solver) => solver,
            None => {
                self.fixings.clear();
                load_columns(model, false)?
            }
        };
        add_rows(&mut solver, model)?;
        if self.fixings != scope.fixings {
            self.fixings.clone_from(&scope.fixings);
            set_bounds(&mut solver, model, scope)?;
        }
        let Some(solved) = run(solver, deadline)? else {
            return Ok(Relaxed::Failed);
        };
        let relaxed = match solved.status() {
            Status::Optimal => {
                let (solution, scale) = (solved.get_solution(), cost_scale(model));
                Relaxed::Optimal {
                    values: solution.columns().to_vec(),
                    duals: solution.dual_rows().iter().map(|y| y * scale).collect(),
                }
            }
            // Every variable is bounded, so the model cannot be unbounded.
            Status::Infeasible | Status::UnboundedOrInfeasible => Relaxed::Infeasible {
                ray: dual_ray(&solved, model.rows.len()),
            },
            Status::ReachedTimeLimit => Relaxed::OutOfTime { duals: Vec::new() },
            // The next call starts without this basis.
            _ => return Ok(Relaxed::Failed),
        };
        self.relaxation = Some(solved.into());
        Ok(relaxed)
    }

    fn branch(&mut self, model: &Model, branching: Branching) -> Result<Searched> {
        let mut solver = load_columns(model, true)?;
        // The default relative gap lets wrong answers through. Costs are integers.
        solver.set_option("mip_rel_gap", 0.0);
        solver.set_option("mip_abs_gap", 0.5);
        solver.set_option("random_seed", (branching.seed % i32::MAX as u64) as i32);
        solver.set_option("mip_heuristic_run_feasibility_jump", false);
        if branching.effort == Effort::Lean {
            solver.set_option("mip_allow_restart", false);
            solver.set_option("mip_detect_symmetry", false);
            solver.set_option("mip_heuristic_run_rins", false);
            solver.set_option("mip_heuristic_run_rens", false);
            solver.set_option("mip_heuristic_run_root_reduced_cost", false);
            solver.set_option("mip_pscost_minreliable", 0);
        }
        add_rows(&mut solver, model)?;
        if let Some(start) = branching.start {
            let accepted = solver.try_set_solution(Some(start), None, None, None);
            accepted.map_err(failure)?;
        }
        let deadline = branching.deadline;
        let columns = model.columns.len();
        let mut listener = Listener { branching, columns };
        // SAFETY: the pointer is a live solver, and `listener` outlives its only solve.
        unsafe {
            let highs = solver.as_mut_ptr();
            highs_sys::Highs_setCallback(highs, Some(on_progress), (&raw mut listener).cast());
            highs_sys::Highs_startCallback(highs, IMPROVING_SOLUTION);
            highs_sys::Highs_startCallback(highs, MIP_INTERRUPT);
        }
        let Some(solved) = run(solver, deadline)? else {
            return Ok(Searched::Declined);
        };
        let mut nodes: i64 = 0;
        // SAFETY: the pointer is a live solver, and `nodes` is the type that this value has.
        unsafe {
            highs_sys::Highs_getInt64InfoValue(
                solved.as_ptr(),
                c"mip_node_count".as_ptr(),
                &mut nodes,
            );
        }
        let Listener { branching, .. } = listener;
        if solved.status() == Status::Optimal
            && branching.start.is_some()
            && is_mispriced(&solved, model)
        {
            return self.branch(
                model,
                Branching {
                    start: None,
                    ..branching
                },
            );
        }
        let observer = branching.observer;
        if solved.primal_solution_status() == HighsSolutionStatus::Feasible {
            observer(Event::Incumbent(solved.get_solution().columns()));
        }
        let nodes = nodes.max(0) as u64;
        let bound = solved.double_info_value(c"mip_dual_bound");
        let bound = bound.map_err(failure)?;
        Ok(match solved.status() {
            Status::Optimal => Searched::Optimal { bound, nodes },
            Status::Infeasible | Status::UnboundedOrInfeasible => Searched::Infeasible { nodes },
            Status::ReachedTimeLimit | Status::ReachedInterrupt => {
                observer(Event::Bound(bound));
                Searched::OutOfTime { nodes }
            }
            _ => Searched::Declined,
        })
    }

    fn believed_up_to(&self) -> crate::core::Cost {
        1 << 24
    }

    fn version(&self) -> Option<String> {
        // SAFETY: HiGHS returns a static, terminated string.
        let text = unsafe { std::ffi::CStr::from_ptr(highs_sys::Highs_version()) };
        Some(text.to_string_lossy().into_owned())
    }
}
