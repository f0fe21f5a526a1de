//! A function model's side of the cutting-plane loop.

use super::encoding::encode;
use super::program::Program;
use super::{Point, Variables};
use crate::allocate::Task;
use crate::coalesce::Cost;
use crate::error::guarded;
use crate::mip::cutting::Separation;
use crate::mip::{Model, Relaxation, Row, export};
use crate::{Error, Result};

/// The cuts of one model.
pub(super) struct Separator<'a> {
    pub program: &'a Program,
    pub task: &'a Task<'a>,
    pub vars: Variables<'a>,
    /// A legal allocation's vector, if the model has it.
    pub known: Option<Vec<f64>>,
    /// Whether there is nothing left to do once the bound meets the task's cost.
    pub proves: bool,
}

impl Separator<'_> {
    /// The cost at which there is nothing left to prove, without the model's `constant`.
    pub fn goal(&self, constant: Cost) -> Option<Cost> {
        let cost = self.task.cost().filter(|_| self.proves);
        cost.map(|cost| cost.saturating_sub(constant))
    }

    /// Takes the task's best allocation as the start, and as the test of every cut.
    pub fn learn(&mut self, model: &Model) {
        let is_of_use = self.vars.shape.is_exact() || !self.program.cuts.is_empty();
        let Some(best) = self.task.best().filter(|_| is_of_use) else {
            return;
        };
        let vector = encode(&self.vars, model, &best);
        self.known = model.is_solved_by(&vector).then_some(vector);
        if self.known.is_none() {
            let reason = "the model lacks the best allocation, so no cut is tested against it";
            self.task.trace(|| reason.into());
        }
    }
}

impl Separation for &Separator<'_> {
    fn families(&self) -> Vec<&'static str> {
        self.program.cuts.iter().map(|cut| cut.name).collect()
    }

    fn rows(&mut self, model: &Model, family: usize, values: Option<&[f64]>) -> Result<Vec<Row>> {
        let cut = &self.program.cuts[family];
        let name = cut.name;
        let rows: Vec<Row> = guarded(format_args!("cut `{name}`"), || {
            let separate = |values| cut.separate(&self.vars, Point { model, values });
            let constraints = values.map_or_else(|| cut.enumerate(&self.vars), separate);
            constraints
                .iter()
                .filter_map(|cut| model.row(name, cut))
                .collect()
        })?;
        match self
            .known
            .as_ref()
            .and_then(|known| rows.iter().find(|row| row.cuts_off(known)))
        {
            Some(row) => Err(Error::Failure(format!(
                "cut `{name}` cuts off a legal allocation: {}",
                export::describe(model, row)
            ))),
            None => Ok(rows),
        }
    }

    fn observe(&mut self, model: &Model, relaxation: &Relaxation) -> Option<u64> {
        if self.proves && model.fixings.is_empty() {
            self.task
                .raise_bound(model.constant + relaxation.integer_bound());
        }
        self.goal(model.constant)
    }
}
