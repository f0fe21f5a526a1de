//! The relaxation route: a bound from the two-class relaxation with cuts, and colorings from
//! annealing. Where they do not meet, branching, core-guided search and neighborhood search take
//! turns at the gap.

use super::classes::TwoClasses;
use super::cores::Cores;
use super::neighborhood::{Neighborhoods, Subproblems};
use super::sat::Formula;
use super::turns::Turns;
use crate::coalesce::Cut;
use crate::coalesce::annealing::{Schedule, anneal};
use crate::coalesce::cuts::Separator;
use crate::coalesce::parts::Part;
use crate::core::catalog::Named;
use crate::core::{Bound, Cost, Session};
use crate::mip::cutting::CuttingPlanes;
use crate::mip::tree::{Frontier, Guide};
use crate::mip::{Ending, Model, Relaxation, SolverKind};
use crate::{Deadline, Result};
use std::time::Instant;

/// Separation seldom gains after this many rounds what branching would not gain sooner.
const ROUNDS: usize = 30;
/// A root that needs more of the time leads to no proof, so the rest goes to the coloring.
const ROOT_SHARE: f64 = 0.75;
/// The first annealing run's steps for each affinity. Later runs get more.
const FIRST_EFFORT: u64 = 50;
/// After the root, annealing runs this many times with and without its guidance.
const GUIDED_RUNS: usize = 2;
/// Each of those runs has this many times the steps of the one before.
const GUIDED_GROWTH: u64 = 3;
/// Guided annealing keeps the affinities whose y is below this.
const UNSPLIT: f64 = 0.6;

/// The solver of the two-class relaxation, and the families of cuts that need y alone.
pub(super) struct RelaxationRoute {
    pub solver: SolverKind,
    pub cuts: Vec<Named<dyn Cut>>,
}

/// Keeps the best integral solution of the relaxation, which need not be a coloring.
struct Leaves<'a> {
    part: &'a Part,
    best: Option<Vec<f64>>,
    is_new: bool,
}

impl Guide for Leaves<'_> {
    fn visit(&mut self, _: &Model, node: &Relaxation, is_leaf: bool) -> Result<bool> {
        if is_leaf {
            (self.best, self.is_new) = (Some(node.values.clone()), true);
        }
        Ok(true)
    }

    fn cutoff(&self) -> Cost {
        self.part.cost().unwrap_or(Cost::MAX)
    }

    fn raise_bound(&mut self, bound: Bound) -> Result<()> {
        self.part.raise_bound(bound);
        Ok(())
    }
}

struct Work<'a> {
    part: &'a Part,
    planes: CuttingPlanes,
    separator: Separator<'a>,
    frontier: Frontier,
    leaves: Leaves<'a>,
    session: &'a Session,
    deadline: Deadline,
    /// Each annealing run has its own seed.
    runs: u64,
    /// Whether branching has found the relaxation's optimum, and no cut against it.
    exhausted: bool,
}

impl Work<'_> {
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
            let unsplit =
                graph.reweighted(|e, weight| if point.y(e) < UNSPLIT { weight } else { 0 });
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

    /// Goes on with branch and cut on the relaxation, and starts again if a cut removes its optimum.
    /// Returns the best leaf, if that is new.
    fn branch(&mut self, pause: Deadline) -> Result<Option<Vec<f64>>> {
        let mut is_new = false;
        while !(self.exhausted || self.is_over() || pause.passed()) {
            self.leaves.is_new = false;
            let ending = self.planes.resume(
                &mut self.frontier,
                &mut self.separator,
                &mut self.leaves,
                self.session,
                pause,
            )?;
            is_new |= self.leaves.is_new;
            match ending {
                Ending::OutOfTime(_) => break,
                Ending::Infeasible(evidence) => self.part.raise_bound(Bound::infeasible(evidence)),
                Ending::Finished(()) | Ending::Inconclusive => {}
            }
            self.frontier = Frontier::new();
            self.exhausted = match &self.leaves.best {
                Some(leaf) => self.planes.separate(&mut self.separator, leaf)? == 0,
                None => true,
            };
        }
        Ok(self.leaves.best.clone().filter(|_| is_new))
    }

    /// The root with its cuts, unless it settles the part or leads nowhere.
    fn root(&mut self) -> Result<Option<Relaxation>> {
        let pause = self.deadline.share(ROOT_SHARE);
        match self.planes.tighten(&mut self.separator, ROUNDS, pause)? {
            Ending::Finished(root) => return Ok(Some(root)),
            Ending::Infeasible(evidence) => self.part.raise_bound(Bound::infeasible(evidence)),
            Ending::OutOfTime(_) => self.improve(u64::MAX, None),
            Ending::Inconclusive => {}
        }
        Ok(None)
    }

    fn run(&mut self, classes: &TwoClasses, subproblems: Option<&Subproblems>) -> Result<()> {
        let (part, started, mut effort) = (self.part, Instant::now(), FIRST_EFFORT);
        self.improve(effort, None);
        let Some(root) = self.root()? else {
            self.separator.certify(&self.planes);
            return Ok(());
        };
        for _ in 0..GUIDED_RUNS {
            self.improve(effort, Some(&root.values));
            effort *= GUIDED_GROWTH;
            self.improve(effort, None);
        }
        let root_seconds = started.elapsed().as_secs_f64();
        let mut turns = Turns::new(part.graph.registers(), root_seconds, self.deadline);
        let (mut cores, mut guide) = (None, root.values.clone());
        let has_formula = Formula::fits(&part.graph);
        let mut neighborhoods = Neighborhoods::new(self.session.seed);
        // With no cores and no neighborhoods, nothing would follow on exhausted branching.
        while !self.is_over() && (has_formula || !self.exhausted || subproblems.is_some()) {
            let before = part.bound();
            if turns.is_wide || cores.is_some() || !has_formula {
                guide = self.branch(turns.for_branching())?.unwrap_or(guide);
                self.improve(effort, Some(&guide));
            }
            let gained = part.bound() - before;
            if has_formula && !self.is_over() {
                let start = || Cores::new(part, classes, &self.planes.model, &root.duals);
                cores.get_or_insert_with(start).run(turns.for_cores())?;
            }
            let gap = part.cost().map_or(0, |cost| cost.saturating_sub(before));
            let grows = turns.review(gained, gap);
            effort = effort.saturating_mul(if grows { 2 } else { 1 });
            self.improve(effort, None);
            if let Some(subproblems) = subproblems {
                let guide = self.separator.variables.at(&guide);
                let mut search = |start| {
                    neighborhoods.search(subproblems, part, start, guide, turns.for_neighborhoods())
                };
                if let Some(sketch) = cores.as_mut().and_then(|cores| cores.sketch.take()) {
                    search(anneal(&part.graph, sketch, self.schedule(FIRST_EFFORT)))?;
                }
                part.best().map_or(Ok(()), search)?;
            }
            if grows {
                turns.lengthen();
            }
        }
        self.separator.certify(&self.planes);
        cores.into_iter().for_each(|cores| cores.certify(classes));
        Ok(())
    }
}

impl RelaxationRoute {
    /// Works on a part that has an affinity, until it is closed or time is up.
    pub fn solve(
        &self,
        part: &Part,
        session: &Session,
        deadline: Deadline,
        subproblems: Option<&Subproblems>,
    ) -> Result<()> {
        let build = || TwoClasses::new(&part.graph, session.certifies);
        let (classes, model) = session.timed(|s| &mut s.build_seconds, build);
        let mut work = Work {
            part,
            planes: CuttingPlanes::new(model, &self.solver, session),
            separator: Separator {
                cuts: &self.cuts,
                variables: &classes.variables,
                part,
                rounding: false,
            },
            session,
            deadline,
            frontier: Frontier::new(),
            leaves: Leaves {
                part,
                best: None,
                is_new: false,
            },
            runs: 0,
            exhausted: false,
        };
        work.run(&classes, subproblems)?;
        let mut statistics = session.record();
        statistics.columns += work.planes.model.columns.len();
        statistics.rows += work.planes.model.rows.len();
        statistics.cuts.absorb(&work.planes.log);
        work.planes.audit(&work.separator)
    }
}
