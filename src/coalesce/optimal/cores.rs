//! Core-guided search (the OLL algorithm of MaxSAT), started from the relaxation's dual solution.
//!
//! The cost is kept as a bound plus weighted soft literals. A set of them that cannot
//! all hold is a core: its least weight moves into the bound, and a soft literal for "at most one of
//! them fails" takes that weight. A row with a multiplier is such a step too, so the search starts at the
//! LP's bound and has only the gap to close. All of it is in integers.

use super::classes::{CAPACITY, TwoClasses};
use super::sat::{Core, Counter, Fact, Formula, Literal, Outcome, Reason};
use super::turns::Work;
use crate::coalesce::Coloring;
use crate::coalesce::parts::Part;
use crate::core::{Bound, Cost, Deadline, Evidence, Result};
use crate::mip::refutation::{Side, Writer};
use crate::mip::{Model, Row};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// An attempt starts again from the best coloring after this many conflicts.
const CONFLICTS: u64 = 500;
/// Soft literals are hardened again when the gap has shrunk to this share. Each time takes a sum in the proof.
const HARDENING_SHARE: f64 = 0.9;

/// A stratum has the weights down to the heaviest that is left, divided by this.
const STRATUM_RATIO: f64 = 1.3;
/// The work of each unit of a formula's size, of one of the solver's steps, and of sorting a soft literal.
const SIZE_WORK: Work = 20;
const STEP_WORK: Work = 3;
const SOFT_WORK: Work = 20;

/// That a counter, by its index, stays at or below `most`.
#[derive(Clone, Copy)]
struct Limit {
    counter: usize,
    most: usize,
}

#[derive(Default)]
struct Soft {
    weight: i64,
    limit: Option<Limit>,
}

pub(super) struct Cores<'a> {
    part: &'a Part,
    formula: Formula<'a>,
    counters: Vec<Counter>,
    softs: BTreeMap<Literal, Soft>,
    /// New soft literals wait until no more cores are found without them, which keeps cores small.
    waiting: Vec<(Limit, i64)>,
    bound: i64,
    /// The highest bound that the part has been told.
    pub reported: Cost,
    /// The empty clause, if no coloring is cheaper than the best.
    contradiction: Option<Fact>,
    /// The gap when soft literals were last hardened.
    hardened_at: i64,
    /// The work beside the solver's.
    work: Work,
    /// Only soft literals of this weight or more are assumed.
    stratum: i64,
    /// The last coloring found. It is right about the heavy affinities, and ignores the light ones.
    pub sketch: Option<Coloring>,
}

/// An inequality with integer coefficients as "at least this many of these literals hold".
fn cardinality(row: &Row, columns: &[Literal]) -> (Vec<Literal>, usize) {
    let (mut literals, mut least) = (Vec::new(), -row.limit);
    for &(column, coefficient) in &row.terms {
        assert!(
            coefficient.fract() == 0.0 && least.fract() == 0.0,
            "a `{}` row has a fraction",
            row.family
        );
        let literal = if coefficient < 0.0 {
            columns[column]
        } else {
            !columns[column]
        };
        literals.extend(std::iter::repeat_n(literal, coefficient.abs() as usize));
        least += coefficient.max(0.0);
    }
    (literals, least as usize)
}

impl<'a> Cores<'a> {
    fn with(part: &'a Part, formula: Formula<'a>) -> Self {
        Self {
            part,
            formula,
            counters: Vec::new(),
            softs: BTreeMap::new(),
            waiting: Vec::new(),
            bound: 0,
            reported: 0,
            contradiction: None,
            hardened_at: i64::MAX,
            work: SIZE_WORK * Formula::size(&part.graph) as Work,
            stratum: i64::MAX,
            sketch: None,
        }
    }

    /// Starts from a bound of 0, and keeps no proof.
    pub fn new(part: &'a Part) -> Self {
        let mut cores = Self::with(part, Formula::new(&part.graph, None));
        for &affinity in part.graph.affinities() {
            let split = cores.formula.split(affinity);
            cores.add_soft(split, affinity.weight as i64);
        }
        cores
    }

    /// Starts from the rows of the two-class model, with their `duals` rounded down to integers.
    ///
    /// Fractions would keep more of the LP's bound, but break light weights into crumbs that each need a core.
    pub fn after(part: &'a Part, classes: &TwoClasses, model: &Model, duals: &[f64]) -> Self {
        let graph = &part.graph;
        let mut formula = Formula::new(graph, part.certifies.then_some(model.columns.len()));
        let mut columns = graph
            .affinities()
            .iter()
            .map(|&affinity| formula.split(affinity))
            .collect_vec();
        columns.extend(
            classes
                .undecided
                .iter()
                .map(|&v| formula.membership(v, classes.class)),
        );
        let mut cores = Self::with(part, formula);
        let mut weights = graph
            .affinities()
            .iter()
            .map(|affinity| affinity.weight as i64)
            .collect_vec();
        weights.resize(columns.len(), 0);
        for (index, (row, dual)) in model.rows.iter().zip(duals).enumerate() {
            let multiplier = (1e-4 - dual).floor().max(0.0) as i64;
            let (literals, least) = cardinality(row, &columns);
            if !(least == 1 || multiplier > 0 || row.family == CAPACITY) {
                continue;
            }
            let fact = (cores.formula.solver.facts).state(&literals, least, Reason::Row(index));
            // The colorings satisfy every row anyway, so the solver can do without those in which a literal repeats.
            if literals.len() == row.terms.len() {
                cores.formula.solver.enforce(fact);
            }
            if multiplier > 0 {
                for &(column, coefficient) in &row.terms {
                    weights[column] += multiplier * coefficient as i64;
                }
                cores.bound -= multiplier * row.limit as i64;
                cores.charge_beyond(fact, multiplier);
            }
        }
        for (literal, weight) in columns.into_iter().zip(weights).filter(|pair| pair.1 != 0) {
            cores.add_soft(literal, weight);
        }
        cores.release();
        cores
    }

    /// Has a literal cost `weight`. A negative one is paid for sure, and its opposite where the literal is false.
    fn add_soft(&mut self, literal: Literal, weight: i64) {
        self.bound += weight.min(0);
        let soft = if weight > 0 { !literal } else { literal };
        self.softs.entry(soft).or_default().weight = weight.abs();
    }

    /// Charges `weight` for each true literal of a fact beyond those that it promises.
    fn charge_beyond(&mut self, fact: Fact, weight: i64) {
        if let Some(ledger) = &mut self.formula.ledger {
            ledger.open(fact, weight);
        }
        let statement = &self.formula.solver.facts[fact];
        let (counter, most) = (self.counters.len(), statement.least as usize);
        self.waiting.push((Limit { counter, most }, weight));
        self.counters.push(Counter::new(&statement.literals));
    }

    fn release(&mut self) {
        for (limit, weight) in self.waiting.drain(..) {
            if let Some(literal) =
                self.counters[limit.counter].at_most(limit.most, &mut self.formula)
            {
                if let Some(ledger) = &mut self.formula.ledger {
                    ledger.charge(limit.counter, !literal, weight);
                }
                let soft = self.softs.entry(literal).or_default();
                soft.weight += weight;
                soft.limit = Some(limit);
            }
        }
    }

    /// Makes rules of the soft literals whose failure alone would leave no cheaper coloring than the best.
    fn harden(&mut self) {
        let Some(cost) = self.part.cost() else { return };
        let gap = cost as i64 - 1 - self.bound;
        if gap as f64 > HARDENING_SHARE * self.hardened_at as f64 {
            return;
        }
        let hard = self
            .softs
            .extract_if(.., |_, soft| soft.weight > gap)
            .collect_vec();
        if !hard.is_empty() {
            let total = self
                .formula
                .ledger
                .as_mut()
                .map_or(0, |ledger| ledger.total());
            for (literal, _) in hard {
                self.formula.state(&[literal], Reason::Hardening(total));
            }
            self.hardened_at = gap;
        }
    }

    /// Moves a core's least weight into the bound.
    fn pay(&mut self, Core { literals, fact }: Core) {
        let Some(weight) = literals
            .iter()
            .map(|literal| self.softs[literal].weight)
            .min()
        else {
            self.contradiction = Some(fact);
            return self.report(Cost::MAX);
        };
        self.bound += weight;
        for literal in &literals {
            let soft = self.softs.get_mut(literal).expect("it was assumed");
            soft.weight -= weight;
            let next = |Limit { counter, most }| {
                (
                    Limit {
                        counter,
                        most: most + 1,
                    },
                    weight,
                )
            };
            self.waiting.extend(soft.limit.map(next));
            if soft.weight == 0 {
                self.softs.remove(literal);
            }
        }
        self.formula.solver.enforce(fact);
        self.charge_beyond(fact, weight);
    }

    fn lower_stratum(&mut self) {
        let weights = self.softs.values().map(|soft| soft.weight);
        let next = weights.filter(|&weight| weight < self.stratum).max();
        self.stratum = next.map_or(0, |weight| (weight as f64 / STRATUM_RATIO) as i64);
    }

    /// With the registers nearly full, the solver can be slow to find any coloring unaided.
    fn suggest_best(&mut self) {
        if let Some(best) = self.part.best() {
            self.formula.suggest(&best);
        }
    }

    /// Hardening holds only for colorings cheaper than the best, and so does a bound.
    fn report(&mut self, bound: Cost) {
        let bound = bound.min(self.part.cost().unwrap_or(Cost::MAX));
        self.reported = self.reported.max(bound);
        self.part.raise_bound(Bound::new(bound, Evidence::Sat));
    }

    /// Offers the part the proof of its bound, if one is wanted. `model` may have gained rows since the start.
    pub fn certify(self, classes: &TwoClasses, model: &Model) {
        let Some(mut ledger) = self.formula.ledger else {
            return;
        };
        self.part.proof.offer(self.reported, || {
            let mut facts = self.formula.solver.facts;
            let goal = (self.contradiction)
                .unwrap_or_else(|| facts.state(&[], 1, Reason::Hardening(ledger.total())));
            let witness = |row: &Row| classes.variables.witness(row);
            let cite =
                |writer: &mut Writer, index| writer.cite(model, index, Side::AtMost, &witness);
            let (variables, refutation) = ledger.finish(&facts, goal, self.reported, cite);
            classes.variables.proof(&variables, refutation)
        });
    }

    /// The work so far.
    pub fn work(&self) -> Work {
        self.work + STEP_WORK * self.formula.solver.steps()
    }

    /// Searches until the part is closed, or for a turn of `work`. A later call goes on from there.
    pub fn run(&mut self, work: Work, deadline: Deadline) -> Result<()> {
        let limit = self.work().saturating_add(work);
        self.suggest_best();
        while !self.part.is_closed() && self.work() < limit && !deadline.passed() {
            self.harden();
            let heavy = self
                .softs
                .iter()
                .filter(|(_, soft)| soft.weight >= self.stratum);
            let heaviest_first = heavy.sorted_by_key(|(_, soft)| Reverse(soft.weight));
            let assumed = heaviest_first.map(|(&literal, _)| literal).collect_vec();
            self.work += SOFT_WORK * self.softs.len() as Work;
            match self.formula.attempt(&assumed, CONFLICTS)? {
                Outcome::Unknown => self.suggest_best(),
                Outcome::Refuted(core) => {
                    let lightness = |literal: &Literal| Reverse(self.softs[literal].weight);
                    let core = self.formula.shrink(core, lightness, deadline)?;
                    self.pay(core);
                }
                Outcome::Satisfiable => {
                    self.part
                        .offer(self.sketch.insert(self.formula.coloring()).clone());
                    if self.waiting.is_empty() {
                        self.lower_stratum();
                    }
                    self.release();
                }
            }
            self.report(self.bound.max(0) as Cost);
        }
        Ok(())
    }
}
