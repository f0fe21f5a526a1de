//! Core-guided search (the OLL algorithm of MaxSAT), started from the relaxation's dual solution.
//!
//! The cost is kept as a bound plus weighted soft literals. A set of them that cannot
//! all hold is a core: its least weight moves into the bound, and a soft literal for "at most one of
//! them fails" takes that weight. A row with a multiplier is such a step too, so the search starts at the
//! LP's bound and has only the gap to close. All of it is in integers.

use super::classes::{CAPACITY, TwoClasses};
use super::ledger::{Ledger, Literal};
use super::sat::{Counter, Formula};
use crate::coalesce::Coloring;
use crate::coalesce::parts::Part;
use crate::core::{Bound, Cost, Deadline, Evidence, Result};
use crate::mip::refutation::Side;
use crate::mip::{Model, Row};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Weights are multiplied by this, so that multipliers in halves, thirds and quarters stay whole.
const SCALE: i64 = 12;
const CONFLICTS: i32 = 10_000;

/// That a counter, by its index, stays at or below `most`.
#[derive(Clone, Copy)]
struct Limit {
    counter: usize,
    most: usize,
    /// How many of its literals hold for sure.
    free: usize,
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
    reported: Cost,
    /// Only soft literals of this weight or more are assumed.
    stratum: i64,
    /// The last coloring found. It is right about the heavy affinities, and ignores the light ones.
    pub sketch: Option<Coloring>,
}

/// An inequality with integer coefficients as "at least this many of these literals hold".
fn cardinality(row: &Row, columns: &[Literal]) -> (Vec<Literal>, usize) {
    let (mut literals, mut least) = (Vec::new(), -row.limit);
    for &(column, coefficient) in &row.terms {
        let literal = if coefficient < 0.0 {
            columns[column]
        } else {
            -columns[column]
        };
        literals.extend(std::iter::repeat_n(literal, coefficient.abs() as usize));
        least += coefficient.max(0.0);
    }
    (literals, least as usize)
}

impl<'a> Cores<'a> {
    /// Starts from the rows of the two-class model that have `duals`.
    pub fn new(part: &'a Part, classes: &TwoClasses, model: &Model, duals: &[f64]) -> Self {
        let (graph, rows) = (&part.graph, &model.rows);
        let mut formula = Formula::new(graph, part.certifies.then_some(model.columns.len()));
        let splits = graph
            .edges()
            .map(|(e, affinity)| formula.split(affinity, e.index()));
        let mut columns = splits.collect_vec();
        for &v in &classes.undecided {
            columns.push(formula.membership(v, classes.class, columns.len()));
        }
        let mut cores = Self {
            part,
            formula,
            counters: Vec::new(),
            softs: BTreeMap::new(),
            waiting: Vec::new(),
            bound: 0,
            reported: 0,
            stratum: i64::MAX,
            sketch: None,
        };
        let affinities = part.graph.affinities().iter();
        let mut weights = affinities
            .map(|affinity| affinity.weight as i64 * SCALE)
            .collect_vec();
        weights.resize(columns.len(), 0);
        for (index, (row, dual)) in rows.iter().zip(duals).enumerate() {
            let multiplier = (1e-4 - dual * SCALE as f64).floor().max(0.0) as i64;
            let (literals, least) = cardinality(row, &columns);
            if !(least == 1 || multiplier > 0 || row.family == CAPACITY) {
                continue;
            }
            let cite = |ledger: &mut Ledger| {
                let witness = |row: &Row| classes.variables.witness(row);
                format!(
                    "@r{}",
                    ledger.writer.cite(model, index, Side::AtMost, &witness)
                )
            };
            let reason = cores.formula.ledger.as_mut().map(cite).unwrap_or_default();
            cores.formula.require_at_least(&literals, least, &reason);
            if multiplier > 0 {
                for &(column, coefficient) in &row.terms {
                    weights[column] += multiplier * coefficient as i64;
                }
                cores.bound -= multiplier * row.limit as i64;
                cores.charge_beyond(literals, least, multiplier, reason);
            }
        }
        for (literal, weight) in columns.into_iter().zip(weights).filter(|pair| pair.1 != 0) {
            // A negative weight is paid for sure, and its opposite where the literal is false.
            cores.bound += weight.min(0);
            let soft = if weight > 0 { -literal } else { literal };
            cores.softs.entry(soft).or_default().weight = weight.abs();
        }
        cores.release();
        cores
    }

    /// Charges `weight` for each true literal beyond the first `free` ones, which hold for `reason`.
    fn charge_beyond(&mut self, literals: Vec<Literal>, free: usize, weight: i64, reason: String) {
        if let Some(ledger) = &mut self.formula.ledger {
            ledger.open(reason, weight);
        }
        self.waiting.push((
            Limit {
                counter: self.counters.len(),
                most: free,
                free,
            },
            weight,
        ));
        self.counters.push(Counter::new(literals));
    }

    fn release(&mut self) {
        for (limit, weight) in self.waiting.drain(..) {
            if let Some(literal) =
                self.counters[limit.counter].at_most(limit.most, &mut self.formula)
            {
                if let Some(ledger) = &mut self.formula.ledger {
                    ledger.charge(limit.counter, limit.free, limit.most, -literal, weight);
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
        let slack = (cost as i64 - 1) * SCALE - self.bound;
        let hard = self
            .softs
            .extract_if(.., |_, soft| soft.weight > slack)
            .collect_vec();
        if let Some(ledger) = self.formula.ledger.as_mut().filter(|_| !hard.is_empty()) {
            ledger.total(SCALE);
        }
        for (literal, _) in hard {
            self.conclude(&[literal]);
        }
    }

    /// Adds a clause that follows from the others. Returns its label in the ledger.
    fn conclude(&mut self, clause: &[Literal]) -> String {
        let label = (self.formula.ledger.as_mut()).map(|ledger| ledger.conclude(clause));
        let label = label.unwrap_or_default();
        self.formula.require_at_least(clause, 1, &label);
        label
    }

    /// Moves a core's least weight into the bound.
    fn pay(&mut self, core: &[Literal]) {
        let Some(weight) = core.iter().map(|literal| self.softs[literal].weight).min() else {
            return;
        };
        self.bound += weight;
        for literal in core {
            let soft = self.softs.get_mut(literal).expect("it was assumed");
            soft.weight -= weight;
            self.waiting.extend(soft.limit.map(|limit| {
                (
                    Limit {
                        most: limit.most + 1,
                        ..limit
                    },
                    weight,
                )
            }));
            if soft.weight == 0 {
                self.softs.remove(literal);
            }
        }
        let failures = core.iter().map(|literal| -literal).collect_vec();
        let reason = self.conclude(&failures);
        self.charge_beyond(failures, 1, weight, reason);
    }

    fn lower_stratum(&mut self) {
        let weights = self.softs.values().map(|soft| soft.weight);
        let next = weights.filter(|&weight| weight < self.stratum).max();
        self.stratum = next.map_or(0, |weight| weight / 2);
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

    /// Offers the part the proof of its bound, if one is wanted.
    pub fn certify(self, classes: &TwoClasses) {
        if let Some(ledger) = self.formula.ledger {
            self.part.proof.offer(self.reported, || {
                let (variables, refutation) = ledger.finish(SCALE, self.reported);
                classes.variables.proof(&variables, refutation)
            });
        }
    }

    /// Searches until the part is closed or `pause` has passed. A later call goes on from there.
    pub fn run(&mut self, pause: Deadline) -> Result<()> {
        self.formula.stop_at(pause);
        self.suggest_best();
        while !self.part.is_closed() && !pause.passed() {
            self.harden();
            let heavy = self
                .softs
                .iter()
                .filter(|(_, soft)| soft.weight >= self.stratum);
            let heaviest_first = heavy.sorted_by_key(|(_, soft)| Reverse(soft.weight));
            let mut assumed = heaviest_first.map(|(&literal, _)| literal).collect_vec();
            match self.formula.attempt(&mut assumed, CONFLICTS) {
                None => self.suggest_best(),
                Some(false) => {
                    self.formula.shrink(&mut assumed);
                    if !self.formula.confirms(&assumed)? {
                        break;
                    } else if assumed.is_empty() {
                        self.report(Cost::MAX);
                    }
                    self.pay(&assumed);
                }
                Some(true) => {
                    self.part
                        .offer(self.sketch.insert(self.formula.coloring()).clone());
                    if self.waiting.is_empty() {
                        self.lower_stratum();
                    }
                    self.release();
                }
            }
            self.report((self.bound.max(0) as Cost).div_ceil(SCALE as Cost));
        }
        Ok(())
    }
}
