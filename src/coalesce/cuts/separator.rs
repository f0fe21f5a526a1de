//! Runs cut families for the cutting-plane loop, and holds them to the best known coloring.

use super::Cut;
use crate::coalesce::heuristics::round;
use crate::coalesce::parts::Part;
use crate::coalesce::{Coloring, Variables};
use crate::core::error::guarded;
use crate::core::{Cost, Session};
use crate::mip::audit::{Witness, rows_of};
use crate::mip::cutting::{CuttingPlanes, Separation};
use crate::mip::{Model, Relaxation, Row};
use crate::{Error, Named, Result};

const UNTESTED: &str = "no legal coloring is known, so the cuts were not tested against one";

pub(crate) struct Separator<'a> {
    pub cuts: &'a [Named<dyn Cut>],
    pub variables: &'a Variables<'a>,
    pub part: &'a Part,
    /// Whether each relaxation is rounded to a coloring.
    pub rounding: bool,
}

impl Named<dyn Cut> {
    /// The family's rows: the enumerated ones, or those separated at `values`.
    pub(crate) fn rows(
        &self,
        model: &Model,
        variables: &Variables,
        values: Option<&[f64]>,
    ) -> Result<Vec<Row>> {
        rows_of(model, self.name, || match values {
            None => self.enumerate(variables),
            Some(values) => self.separate(variables, variables.at(values)),
        })
    }

    /// The coloring that the family promises to keep in place of a legal one.
    pub(crate) fn kept(&self, variables: &Variables, coloring: Coloring) -> Result<Coloring> {
        if !self.breaks_symmetry() {
            return Ok(coloring);
        }
        let (graph, name) = (variables.graph(), self.name);
        let kept = guarded(format_args!("cut `{name}`"), || {
            self.permute(graph, &coloring)
        })?;
        if !graph.admits(&kept) || graph.cost(&kept) > graph.cost(&coloring) {
            let reason = "permutes a legal coloring into an illegal or dearer one";
            return Err(Error::Failure(format!("cut `{name}` {reason}")));
        }
        Ok(kept)
    }
}

impl Separator<'_> {
    /// Offers the part the proof of what the relaxations have shown, if one is wanted.
    pub fn certify(&self, planes: &CuttingPlanes) {
        if let Some(lemmas) = &planes.relaxer.lemmas {
            let refutation =
                || lemmas.refutation(&planes.model, &|row| self.variables.witness(row));
            (self.part.proof).offer(lemmas.bound(), || self.variables.proof(&[], refutation()));
        }
    }

    /// Tests every row against the best coloring. Without one, the run's row says that its cuts are untested.
    pub fn audit(&self, planes: &CuttingPlanes, session: &Session) -> Result<()> {
        let has_cuts = planes.log.families.iter().any(|family| family.added > 0);
        if has_cuts && self.part.cost().is_none() {
            session.remark(UNTESTED);
        }
        planes.audit(self)
    }

    /// The best known coloring as a vector, permuted to fit any symmetry breaking.
    pub fn known_solution(&self) -> Result<Option<Vec<f64>>> {
        let Some(mut coloring) = self.part.best() else {
            return Ok(None);
        };
        for cut in self.cuts {
            coloring = cut.kept(self.variables, coloring)?;
        }
        Ok(Some(self.variables.encode(&coloring)))
    }
}

impl Separation for Separator<'_> {
    fn families(&self) -> Vec<&'static str> {
        self.cuts.iter().map(|cut| cut.name).collect()
    }

    fn rows(&mut self, model: &Model, family: usize, values: Option<&[f64]>) -> Result<Vec<Row>> {
        self.cuts[family].rows(model, self.variables, values)
    }

    fn witness(&self, _: &Model) -> Result<Option<Witness>> {
        let kind = "coloring";
        Ok((self.known_solution()?).map(|vector| Witness { vector, kind }))
    }

    fn observe(&mut self, _: &Model, relaxation: &Relaxation) -> Option<Cost> {
        let point = self.variables.at(&relaxation.values);
        if self.rounding
            && let Some(coloring) = round(&self.part.graph, |v, c| point.x(v, c))
        {
            self.part.offer(coloring);
        }
        if relaxation.is_root {
            self.part.raise_root_bound(relaxation.value());
            self.part.raise_bound(relaxation.bound());
        }
        self.part.cost()
    }
}
