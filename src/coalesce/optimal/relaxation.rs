//! The relaxation route: a bound from the two-class relaxation with cuts, and colorings from
//! annealing. Where they do not meet, branching, core-guided search and neighborhood search take
//! turns at the gap.

use super::Optimal;
use super::classes::TwoClasses;
use super::cores::Cores;
use super::neighborhood::Neighborhoods;
use super::sat::Formula;
use crate::coalesce::Session;
use crate::coalesce::annealing::{Schedule, anneal};
use crate::coalesce::cuts::Separator;
use crate::coalesce::parts::Part;
use crate::mip::cutting::CuttingPlanes;
use crate::mip::{Branching, Effort, Ending, Event};
use crate::{Deadline, Result};
use std::time::Instant;

/// Separation seldom gains after this many rounds what branching would not gain sooner.
const ROUNDS: usize = 30;
/// A root that needs more of the time leads to no proof, so the rest goes to the coloring.
const ROOT_SHARE: f64 = 0.75;
/// The first annealing run's steps for each affinity. Later runs get more.
const FIRST_EFFORT: u64 = 50;
/// The least time for one turn. It doubles with each round of turns.
const FIRST_SLICE_SECONDS: f64 = 0.05;
/// From turns of this length on, branching keeps its share only if it closes a tenth of the gap.
const PATIENCE_SECONDS: f64 = 0.5;

struct Search<'a> {
    part: &'a Part,
    planes: CuttingPlanes,
    separator: Separator<'a>,
    session: &'a Session,
    deadline: Deadline,
    /// Each annealing run has its own seed.
    runs: u64,
    /// Whether branching has found the relaxation's optimum, and no cut against it.
    exhausted: bool,
}

impl Search<'_> {
    fn is_over(&self) -> bool {
        self.part.is_closed() || self.deadline.passed()
    }

    fn schedule(&self, effort: u64) -> Schedule {
        Schedule {
            effort,
            goal: self.part.bound(),
            deadline: self.deadline,
            seed: self.session.seed.wrapping_add(self.runs << 32),
        }
    }

    /// Anneals from the best coloring; first towards the affinities that `guide` leaves unsplit.
    fn improve(&mut self, effort: u64, guide: Option<&[f64]>) {
        let Some(mut coloring) = self.part.best().filter(|_| !self.is_over()) else {
            return;
        };
        self.runs += 1;
        let graph = &self.part.graph;
        let mut schedule = self.schedule(effort);
        if let Some(values) = guide {
            let point = self.separator.variables.at(values);
            let unsplit = graph.reweighted(|e, weight| if point.y(e) < 0.6 { weight } else { 0 });
            coloring = anneal(
                &unsplit,
                coloring,
                Schedule {
                    goal: 0,
                    ..schedule
                },
            );
            schedule.effort /= 4;
        }
        self.part.offer(anneal(graph, coloring, schedule));
    }

    /// Solves the relaxation in integers, again after each cut against its optimum.
    /// Returns the last solution.
    fn branch(&mut self, pause: Deadline) -> Result<Option<Vec<f64>>> {
        let mut solution = None;
        while !(self.exhausted || self.is_over() || pause.passed()) {
            let mut observer = |event: Event| match event {
                Event::Incumbent(values) => solution = Some(values.to_vec()),
                Event::Bound(bound) => self.part.raise_bound(bound),
            };
            let start = self.separator.known_solution()?;
            let branching = Branching {
                start: start.as_deref(),
                deadline: pause,
                seed: self.session.seed,
                effort: Effort::Lean,
                observer: &mut observer,
            };
            let (ending, nodes) = self.planes.solver.branch(&self.planes.model, branching)?;
            self.session.record().nodes += nodes;
            let Some(values) = &solution else { break };
            let cuts = self.planes.separate(&mut self.separator, values)?;
            self.exhausted = cuts == 0 && matches!(ending, Ending::Finished(()));
        }
        Ok(solution)
    }

    fn run(&mut self, optimal: &Optimal, classes: &TwoClasses) -> Result<()> {
        let (part, deadline, started) = (self.part, self.deadline, Instant::now());
        let mut effort = FIRST_EFFORT;
        self.improve(effort, None);
        let root =
            match self
                .planes
                .tighten(&mut self.separator, ROUNDS, deadline.share(ROOT_SHARE))?
            {
                Ending::Finished(root) => root,
                Ending::Infeasible => {
                    part.declare_infeasible();
                    return Ok(());
                }
                Ending::OutOfTime => {
                    self.improve(u64::MAX, None);
                    return Ok(());
                }
            };
        for _ in 0..2 {
            self.improve(effort, Some(&root.values));
            effort *= 3;
            self.improve(effort, None);
        }
        // Arguments by counting are easy for an LP and hard for SAT, and grow with the registers.
        let is_wide = part.graph.registers() > 8;
        let (mut branch_share, mut core_share) = if is_wide { (2.0, 0.5) } else { (0.25, 2.0) };
        let mut slice = started.elapsed().as_secs_f64().max(FIRST_SLICE_SECONDS);
        let (mut cores, mut guide) = (None, root.values.clone());
        let has_formula = Formula::fits(&part.graph);
        let mut neighborhoods = Neighborhoods::new(self.session.seed);
        // With no cores and no neighborhoods, nothing would follow on exhausted branching.
        while !self.is_over() && (has_formula || !self.exhausted || !optimal.nested) {
            let pause = |share: f64| Deadline::after(slice * share).min(deadline);
            let before = part.bound();
            if is_wide || cores.is_some() || !has_formula {
                guide = self.branch(pause(branch_share))?.unwrap_or(guide);
                self.improve(effort, Some(&guide));
            }
            let branched = part.bound();
            if has_formula && !self.is_over() {
                let start = || Cores::new(part, classes, &self.planes.model.rows, &root.duals);
                cores.get_or_insert_with(start).run(pause(core_share));
            }
            let gap = part.cost().map_or(0, |cost| cost.saturating_sub(before));
            let is_stalled = slice > PATIENCE_SECONDS && 10 * (branched - before) < gap;
            if is_stalled {
                (branch_share, core_share) =
                    (f64::max(branch_share / 3.0, 0.2), f64::max(core_share, 1.0));
            }
            // Only branching starts afresh in each turn. The others gain from taking turns often.
            let grows = !is_stalled || 16.0 * slice < deadline.remaining().as_secs_f64();
            effort *= if grows { 2 } else { 1 };
            self.improve(effort, None);
            if !optimal.nested {
                let guide = self.separator.variables.at(&guide);
                if let Some(sketch) = cores.as_mut().and_then(|cores| cores.sketch.take()) {
                    let start = anneal(&part.graph, sketch, self.schedule(FIRST_EFFORT));
                    neighborhoods.search(optimal, part, start, guide, pause(0.75))?;
                }
                if let Some(best) = part.best() {
                    neighborhoods.search(optimal, part, best, guide, pause(0.75))?;
                }
            }
            slice *= if grows { 2.0 } else { 1.0 };
        }
        Ok(())
    }
}

/// Works on a part that has an affinity, until it is closed or time is up.
pub(super) fn solve(
    part: &Part,
    optimal: &Optimal,
    session: &Session,
    deadline: Deadline,
) -> Result<()> {
    let (classes, model) = session.timed(|s| &mut s.build_seconds, || TwoClasses::new(&part.graph));
    let mut search = Search {
        part,
        planes: CuttingPlanes::new(model, optimal.per_color.solver.start()),
        separator: Separator {
            cuts: &optimal.cuts,
            variables: &classes.variables,
            part,
            rounding: false,
        },
        session,
        deadline,
        runs: 0,
        exhausted: false,
    };
    search.run(optimal, &classes)?;
    let model = &search.planes.model;
    let mut statistics = session.record();
    statistics.columns += model.columns.len();
    statistics.rows += model.rows.len();
    statistics.cuts.absorb(&search.planes.log);
    search.separator.audit(model, &model.rows)
}
