//! The relaxation route: a bound from the two-class relaxation with cuts, and colorings from
//! annealing. Where they do not meet, branching, core-guided search and neighborhood search take
//! turns at the gap.

use super::classes::TwoClasses;
use super::cores::Cores;
use super::neighborhood::Neighborhoods;
use super::sat::Formula;
use super::turns::{Round, Turns, Work};
use crate::coalesce::annealing::{Schedule, anneal};
use crate::coalesce::cuts::Separator;
use crate::coalesce::parts::Part;
use crate::coalesce::{Coloring, Cut, Reduction};
use crate::core::catalog::Named;
use crate::core::{Bound, Cost, Session};
use crate::mip::cutting::CuttingPlanes;
use crate::mip::tree::{Frontier, Guide};
use crate::mip::{Ending, Model, Relaxation, SolverKind};
use crate::{Deadline, Result};

/// Later rounds give long rows, which slow the cores by more than they raise the bound. Branching goes on separating.
const ROUNDS: usize = 8;
/// A root that needs more of the time leads to no proof, so the rest goes to the coloring.
const ROOT_SHARE: f64 = 0.75;
/// The steps of annealing for each affinity before the root, and towards its solution.
const FIRST_EFFORT: u64 = 20;
/// The same for the run after those.
const SECOND_EFFORT: u64 = 60;
/// Guided annealing keeps the affinities whose y is below this.
const UNSPLIT: f64 = 0.6;
/// The work of one relaxation with its cuts, for each row and column; and that of a step of annealing.
const RELAXATION_WORK: Work = 900;
const ANNEALING_WORK: Work = 70;
/// A node takes up to ten relaxations, so branching waits until its turns add up to this many.
const FIRST_RELAXATIONS: usize = 5;

/// The solver of the two-class relaxation, and the families of cuts that need y alone.
pub(super) struct RelaxationRoute {
    pub solver: SolverKind,
    pub cuts: Vec<Named<dyn Cut>>,
    /// For neighborhood search.
    pub reductions: Vec<Named<dyn Reduction>>,
}

/// Keeps the best integral solution of the relaxation, which need not be a coloring.
struct Leaves<'a> {
    part: &'a Part,
    best: Option<Vec<f64>>,
    /// The highest that branching has reached.
    bound: Cost,
}

impl Guide for Leaves<'_> {
    fn visit(&mut self, _: &Model, node: &Relaxation, is_leaf: bool) -> Result<bool> {
        if is_leaf {
            self.best = Some(node.values.clone());
        }
        Ok(true)
    }

    fn cutoff(&self) -> Cost {
        self.part.cost().unwrap_or(Cost::MAX)
    }

    fn raise_bound(&mut self, bound: Bound) -> Result<()> {
        self.bound = self.bound.max(bound.value);
        self.part.raise_bound(bound);
        Ok(())
    }
}

struct Searches<'a> {
    part: &'a Part,
    planes: CuttingPlanes,
    separator: Separator<'a>,
    frontier: Frontier,
    leaves: Leaves<'a>,
    neighborhoods: Neighborhoods<'a>,
    session: &'a Session,
    deadline: Deadline,
    /// Each annealing run has its own seed.
    runs: u64,
    /// How many relaxations the turns so far allow.
    relaxations: usize,
    /// Whether branching has found the relaxation's optimum, and no cut against it.
    exhausted: bool,
}

impl Searches<'_> {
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

    fn relaxation_work(&self) -> Work {
        let model = &self.planes.model;
        RELAXATION_WORK * (model.rows.len() + model.columns.len()).max(1) as Work
    }

    /// Goes on with branch and cut on the relaxation, and starts again if a cut removes its optimum.
    fn branch(&mut self, work: Work) -> Result<()> {
        self.relaxations += (work / self.relaxation_work()) as usize;
        while !(self.exhausted || self.is_over()) {
            self.frontier.pause_at = self.relaxations;
            let ending = self.planes.resume(
                &mut self.frontier,
                &mut self.separator,
                &mut self.leaves,
                self.session,
                self.deadline,
            )?;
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
        Ok(())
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

    /// A turn that is half annealing and half neighborhood search, also from the `sketch` of the cores.
    fn recolor(&mut self, work: Work, root: &Relaxation, sketch: Option<Coloring>) -> Result<()> {
        if self.is_over() || self.part.cost().is_none() {
            return Ok(());
        }
        let (part, guide) = (
            self.part,
            self.leaves.best.as_ref().unwrap_or(&root.values).clone(),
        );
        let (run, walk) = (work / 6, work / 4);
        let effort = run / ANNEALING_WORK / part.graph.affinities().len() as Work;
        self.improve(effort, Some(&guide));
        self.improve(effort, None);
        let sketch = sketch.map(|sketch| anneal(&part.graph, sketch, self.schedule(effort)));
        sketch.clone().map(|sketch| part.offer(sketch));
        let guide = self.separator.variables.at(&guide);
        for start in [sketch, part.best()].into_iter().flatten() {
            (self.neighborhoods).search(part, start, guide, walk, self.deadline)?;
        }
        Ok(())
    }

    /// Closes the gap that the root leaves.
    fn take_turns(&mut self, classes: &TwoClasses, root: &Relaxation) -> Result<()> {
        let (part, solved) = (self.part, self.planes.log.bounds.len());
        let mut turns = Turns::new(solved as Work * self.relaxation_work());
        self.relaxations = solved.saturating_sub(FIRST_RELAXATIONS);
        let start = || Cores::after(part, classes, &self.planes.model, &root.duals);
        let mut cores = (!self.is_over() && Formula::fits(&part.graph)).then(start);
        while !self.is_over() && (cores.is_some() || !self.exhausted || part.cost().is_some()) {
            let (before, mut by_cores, mut sketch) = (part.bound(), 0, None);
            if let Some(cores) = &mut cores {
                cores.run(turns.for_cores(), self.deadline)?;
                (by_cores, sketch) = (cores.reported, cores.sketch.take());
            }
            self.branch(turns.for_branching())?;
            self.recolor(turns.for_colorings(), root, sketch)?;
            turns.review(Round {
                by_branching: self.leaves.bound,
                by_cores,
                before,
                cost: part.cost().unwrap_or(Cost::MAX),
            });
        }
        if let Some(cores) = cores {
            cores.certify(classes, &self.planes.model);
        }
        Ok(())
    }

    fn run(&mut self, classes: &TwoClasses) -> Result<()> {
        self.improve(FIRST_EFFORT, None);
        if let Some(root) = self.root()? {
            self.improve(FIRST_EFFORT, Some(&root.values));
            self.improve(SECOND_EFFORT, None);
            self.take_turns(classes, &root)?;
        }
        self.separator.certify(&self.planes);
        Ok(())
    }
}

impl RelaxationRoute {
    /// Works on a part until it is closed or time is up.
    pub fn solve(&self, part: &Part, session: &Session, deadline: Deadline) -> Result<()> {
        let build = || TwoClasses::new(&part.graph, session.certifies);
        let (classes, model) = session.timed(|s| &mut s.build_seconds, build);
        let mut searches = Searches {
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
                bound: 0,
            },
            neighborhoods: Neighborhoods::new(&self.reductions, session.seed),
            relaxations: 0,
            runs: 0,
            exhausted: false,
        };
        searches.run(&classes)?;
        let mut statistics = session.record();
        statistics.columns += searches.planes.model.columns.len();
        statistics.rows += searches.planes.model.rows.len();
        statistics.cuts.absorb(&searches.planes.log);
        searches.separator.audit(&searches.planes, session)
    }
}
