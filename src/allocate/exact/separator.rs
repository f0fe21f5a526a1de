//! A function model's side of the cutting-plane loop.

use super::settings::Settings;
use crate::Result;
use crate::allocate::Task;
use crate::allocate::model::encoding::encode;
use crate::allocate::model::{Point, Variables};
use crate::core::Cost;
use crate::mip::audit::{Witness, rows_of};
use crate::mip::cutting::Separation;
use crate::mip::{Model, Relaxation, Row};

/// The cuts of one model.
pub(super) struct Separator<'a> {
    pub settings: &'a Settings,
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
        let is_of_use = self.vars.shape.is_exact() || !self.settings.cuts.is_empty();
        let Some(best) = self.task.best().filter(|_| is_of_use) else {
            return;
        };
        let vector = encode(&self.vars, model, &best);
        self.known = model.is_solved_by(&vector).then_some(vector);
        if self.known.is_some() {
            return;
        }
        let reason = "the model lacks the best allocation, so no cut is tested against it";
        // Only an exclusive model forbids allocations. In another, this puts the bound in doubt.
        match self.vars.shape.exclusive {
            true => self.task.trace(|| reason.into()),
            false => self.task.session.remark(reason),
        }
    }
}

impl Separation for &Separator<'_> {
    fn families(&self) -> Vec<&'static str> {
        self.settings.cuts.iter().map(|cut| cut.name).collect()
    }

    fn rows(&mut self, model: &Model, family: usize, values: Option<&[f64]>) -> Result<Vec<Row>> {
        let cut = &self.settings.cuts[family];
        rows_of(model, cut.name, || match values {
            None => cut.enumerate(&self.vars),
            Some(values) => cut.separate(&self.vars, Point { model, values }),
        })
    }

    fn witness(&self, _: &Model) -> Result<Option<Witness>> {
        let kind = "allocation";
        Ok((self.known.clone()).map(|vector| Witness { vector, kind }))
    }

    fn observe(&mut self, model: &Model, relaxation: &Relaxation) -> Option<Cost> {
        if self.proves && relaxation.is_root {
            (self.task).raise_bound(relaxation.bound().plus(model.constant));
        }
        self.goal(model.constant)
    }
}
