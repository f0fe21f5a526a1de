//! A solver's word on a linear relaxation, made into what can be relied on.

use super::duality::{DualBound, farkas_ray};
use super::lemmas::Lemmas;
use super::{Column, Model, Relaxed, Row, Scope, Solver, SolverKind};
use crate::core::error::guarded;
use crate::core::{Bound, Cost, Deadline, Error, Evidence, Result};

/// An optimal point of the linear relaxation.
#[derive(Debug, Clone)]
pub(crate) struct Relaxation {
    pub values: Vec<f64>,
    /// One for each row; at most 0 for an inequality.
    pub duals: Vec<f64>,
    /// Whether no column was fixed, so that the bound holds for the whole model.
    pub is_root: bool,
    bound: DualBound,
}

impl Relaxation {
    /// What the duals prove about integer costs, whatever tolerances produced them.
    pub fn bound(&self) -> Bound {
        Bound::new(self.bound.rounded_up(), Evidence::Duals)
    }

    /// The same before rounding, for statistics.
    pub fn value(&self) -> f64 {
        self.bound.approximately().max(0.0)
    }
}

/// How a solve ended.
#[derive(Debug, Clone)]
pub(crate) enum Ending<T> {
    Finished(T),
    Infeasible(Evidence),
    /// With the bound that it had reached.
    OutOfTime(Cost),
    /// The solver failed, or called the model infeasible and could not show it.
    Inconclusive,
}

/// The model in which each row may be violated, at a price. Its duals are a ray of the original.
fn elastic(model: &Model) -> Model {
    let free = |column: &Column| Column {
        cost: 0.0,
        ..column.clone()
    };
    let mut elastic = Model::default();
    elastic.columns = model.columns.iter().map(free).collect();
    for row in &model.rows {
        let reach = row.limit.abs() + row.terms.iter().map(|term| term.1.abs()).sum::<f64>();
        let mut row: Row = row.clone();
        for sign in [-1.0, 1.0].into_iter().take(1 + usize::from(row.equality)) {
            row.terms.push((elastic.columns.len(), sign * reach));
            elastic.columns.push(Column {
                name: String::new(),
                cost: reach.ceil(),
                integer: false,
            });
        }
        elastic.rows.push(row);
    }
    elastic
}

/// A model's solver, whose answers are verified.
pub(crate) struct Relaxer {
    pub kind: SolverKind,
    pub solver: Box<dyn Solver>,
    /// What the answers have shown, if a certificate is wanted.
    pub lemmas: Option<Lemmas>,
}

impl Relaxer {
    pub fn new(kind: &SolverKind) -> Self {
        let (kind, solver) = (kind.clone(), kind.start());
        Self {
            kind,
            solver,
            lemmas: None,
        }
    }

    fn note(&mut self, scope: &Scope, bound: Cost, multipliers: &[f64]) {
        if let Some(lemmas) = &mut self.lemmas {
            lemmas.note(scope, bound, multipliers);
        }
    }

    /// Whether the multipliers show that the scope has no solution.
    fn refutes(&mut self, model: &Model, scope: &Scope, ray: &[f64]) -> bool {
        let ray = farkas_ray(model, scope, ray);
        ray.inspect(|ray| self.note(scope, Cost::MAX, ray))
            .is_some()
    }

    fn ask(&mut self, model: &Model, scope: &Scope, deadline: Deadline) -> Result<Relaxed> {
        let culprit = format_args!("solver `{}`", self.kind.name);
        guarded(culprit, || self.solver.relax(model, scope, deadline))?
    }

    pub fn relax(
        &mut self,
        model: &Model,
        scope: &Scope,
        deadline: Deadline,
    ) -> Result<Ending<Relaxation>> {
        // Solvers refuse a model without columns. Any row that such a model has kept is violated.
        let answer = match (model.columns.is_empty(), model.rows.is_empty()) {
            (true, false) => Relaxed::Infeasible { ray: vec![1.0] },
            (true, true) => Relaxed::Optimal {
                values: Vec::new(),
                duals: Vec::new(),
            },
            (false, _) => self.ask(model, scope, deadline)?,
        };
        Ok(match answer {
            Relaxed::Optimal { values, duals } => {
                if (values.len(), duals.len()) != (model.columns.len(), model.rows.len()) {
                    return Err(Error::Failure(format!(
                        "solver `{}` must give a value for each column and a dual for each row",
                        self.kind.name
                    )));
                }
                let bound = DualBound::of(model, scope, &duals);
                self.note(scope, bound.rounded_up(), &duals);
                Ending::Finished(Relaxation {
                    values,
                    duals,
                    is_root: scope.fixings.is_empty(),
                    bound,
                })
            }
            Relaxed::Infeasible { ray } if self.refutes(model, scope, &ray) => {
                Ending::Infeasible(Evidence::Duals)
            }
            Relaxed::OutOfTime { duals } => {
                let duals = &duals[..duals.len().min(model.rows.len())];
                let bound = DualBound::of(model, scope, duals).rounded_up();
                self.note(scope, bound, duals);
                Ending::OutOfTime(bound)
            }
            Relaxed::Infeasible { .. } | Relaxed::Failed => {
                match Self::new(&self.kind).ask(&elastic(model), scope, deadline)? {
                    Relaxed::Optimal { duals, .. } if self.refutes(model, scope, &duals) => {
                        Ending::Infeasible(Evidence::Duals)
                    }
                    Relaxed::OutOfTime { .. } => Ending::OutOfTime(0),
                    _ => Ending::Inconclusive,
                }
            }
        })
    }
}
