//! Conflict-driven clause learning under assumptions.
//!
//! All assumptions share level 1, so a restart does not propagate them again.

use super::facts::{Fact, Facts};
use super::learning::Analysis;
use super::literal::Literal;
use super::order::Order;
use super::propagation::{Cause, Conflict, Propagator};
use crate::core::Result;
use itertools::Itertools;

const ASSUMPTION_LEVEL: usize = 1;
/// The conflicts between two restarts are this many times Luby's sequence.
const RESTART_UNIT: u64 = 256;
/// Half of the learned clauses are forgotten when there are this many, and this many more each time.
const FIRST_CAPACITY: usize = 4000;
const CAPACITY_GROWTH: usize = 300;
/// A clause counts as idle for this many conflicts more, so that its levels matter even if it was just used.
const LEAST_IDLENESS: u64 = 100;
/// The steps of propagation that take as long as analyzing and checking one premise.
const PREMISE_STEPS: u64 = 40;

/// Assumptions that cannot all hold, and the clause that says so.
pub(crate) struct Core {
    pub literals: Vec<Literal>,
    pub fact: Fact,
}

pub(crate) enum Outcome {
    Satisfiable,
    Refuted(Core),
    Unknown,
}

/// Which variables a search decides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    All,
    /// Those of recent conflicts, which is quick and can only refute.
    Active,
}

pub(crate) struct Solver {
    pub facts: Facts,
    state: Propagator,
    analysis: Analysis,
    order: Order,
    /// By variable: the literal that a decision takes, which is the one that held last.
    phases: Vec<Literal>,
    /// The learned clauses that can be forgotten, each with the number of levels that it joined.
    learned: Vec<(usize, Fact)>,
    /// By fact: the last conflict that had it for a premise.
    last_uses: Vec<u64>,
    capacity: usize,
    conflicts: u64,
    /// The trail's literals before this position are facts of their own.
    units: usize,
    /// The empty clause, once it is known.
    contradiction: Option<Fact>,
    /// A conflict among the constraints as they were added.
    pending: Option<Conflict>,
}

/// 1, 1, 2, 1, 1, 2, 4 and so on, from position 1.
fn luby(position: u64) -> u64 {
    match (position + 1).is_power_of_two() {
        true => position.div_ceil(2),
        false => luby(position + 1 - (1 << position.ilog2())),
    }
}

impl Solver {
    pub fn new(keeps_premises: bool) -> Self {
        Self {
            facts: Facts::new(keeps_premises),
            state: Propagator::default(),
            analysis: Analysis::default(),
            order: Order::new(),
            phases: Vec::new(),
            learned: Vec::new(),
            last_uses: Vec::new(),
            capacity: FIRST_CAPACITY,
            conflicts: 0,
            units: 0,
            contradiction: None,
            pending: None,
        }
    }

    /// A variable that is decided after the earlier ones, at first as false.
    pub fn add_variable(&mut self) -> Literal {
        let literal = self.state.add_variable();
        self.facts.add_variable();
        self.analysis.add_variable();
        self.order.add_variable();
        self.phases.push(!literal);
        literal
    }

    /// A measure of the time spent that repeats from run to run.
    pub fn steps(&self) -> u64 {
        self.state.steps
    }

    /// Has decisions take this literal. After a satisfiable search, they take those of its solution.
    pub fn prefer(&mut self, literal: Literal) {
        self.phases[literal.variable()] = literal;
    }

    /// Whether the literal holds for sure, or else a decision would take it.
    pub fn prefers(&self, literal: Literal) -> bool {
        self.state.holds(literal)
            || (self.state.is_open(literal) && self.phases[literal.variable()] == literal)
    }

    /// Adds a binary clause that a fact implies, before the first search.
    pub fn add_binary(&mut self, clause: [Literal; 2], fact: Fact) {
        self.state.add_binary(clause, fact);
    }

    /// Makes a fact, none of whose literals repeats, one of the constraints.
    pub fn enforce(&mut self, fact: Fact) {
        let (mut literals, least) = (
            self.facts[fact].literals.to_vec(),
            self.facts[fact].least as usize,
        );
        literals.sort_by_key(|&literal| self.state.is_false(literal));
        let open = literals.partition_point(|&literal| !self.state.is_false(literal));
        let cause = match literals.len() > least {
            true => self.state.attach(&literals, least, fact),
            false => Cause::Unit(fact),
        };
        if literals.len() < least {
            self.contradiction = self.facts.derive(&[], &[fact]).ok();
        } else if open <= least {
            let implied = literals[..least]
                .iter()
                .try_for_each(|&literal| self.state.imply(literal, cause));
            self.pending = self.pending.or(implied.err());
        }
    }

    fn backtrack(&mut self, level: usize) {
        self.state.backtrack(level, |literal| {
            self.phases[literal.variable()] = literal;
            self.order.restore(literal.variable());
        });
    }

    /// Propagates at level 0, and makes a fact of each literal that holds there.
    fn settle(&mut self) -> Result<()> {
        if self.contradiction.is_some() {
            return Ok(());
        } else if let Some(conflict) = self.pending.or_else(|| self.state.propagate().err()) {
            self.contradiction = Some(self.blame(conflict)?.fact);
            return Ok(());
        }
        while let Some(&literal) = self.state.trail.get(self.units) {
            let (assignment, mut others) = (self.state.assignments[literal.variable()], Vec::new());
            let own = self
                .state
                .explain(assignment.cause, assignment.position, &mut others);
            let unit = |other: &Literal| {
                self.state.explain(
                    self.state.assignments[other.variable()].cause,
                    0,
                    &mut Vec::new(),
                )
            };
            let premises = others.iter().map(unit).chain([own]).flatten().collect_vec();
            self.state.assignments[literal.variable()].cause =
                Cause::Unit(self.facts.derive(&[literal], &premises)?);
            self.units += 1;
        }
        Ok(())
    }

    /// Derives the clause of the last analysis.
    fn conclude(&mut self) -> Result<Fact> {
        let Analysis {
            clause,
            premises,
            involved,
            ..
        } = &self.analysis;
        let fact = self.facts.derive(clause, premises)?;
        self.conflicts += 1;
        self.state.steps += PREMISE_STEPS * premises.len() as u64;
        self.last_uses.resize(fact.0 as usize + 1, self.conflicts);
        for premise in premises {
            self.last_uses[premise.0 as usize] = self.conflicts;
        }
        involved
            .iter()
            .for_each(|&variable| self.order.bump(variable));
        self.order.decay();
        Ok(fact)
    }

    fn blame(&mut self, conflict: Conflict) -> Result<Core> {
        self.analysis.blame_choices(&self.state, conflict);
        let literals = self
            .analysis
            .clause
            .iter()
            .map(|&literal| !literal)
            .collect();
        Ok(Core {
            literals,
            fact: self.conclude()?,
        })
    }

    /// Learns a clause from a conflict, and goes back to where that implies a literal.
    fn learn(&mut self, conflict: Conflict) -> Result<()> {
        self.analysis.learn(&self.state, conflict);
        let (fact, clause) = (self.conclude()?, std::mem::take(&mut self.analysis.clause));
        let level = |literal: &Literal| self.state.assignments[literal.variable()].level as usize;
        if clause.len() > 2 {
            self.learned
                .push((clause.iter().map(level).dedup().count(), fact));
        }
        self.backtrack(clause.get(1).map_or(0, level));
        let cause = match clause.len() {
            1 => Cause::Unit(fact),
            _ => self.state.attach(&clause, 1, fact),
        };
        self.pending = self.state.imply(clause[0], cause).err();
        self.analysis.clause = clause;
        Ok(())
    }

    /// At level 0, forgets the half of the learned clauses that has been idle longest, for its levels.
    fn forget(&mut self) {
        let idleness = |&(levels, fact): &(usize, Fact)| {
            (self.conflicts - self.last_uses[fact.0 as usize] + LEAST_IDLENESS)
                * (levels * levels) as u64
        };
        self.learned.sort_by_cached_key(idleness);
        let mut forgotten = self
            .learned
            .split_off(self.learned.len() / 2)
            .into_iter()
            .map(|clause| clause.1)
            .collect_vec();
        forgotten.sort_unstable();
        self.state
            .retain(|fact| forgotten.binary_search(&fact).is_err());
        forgotten
            .into_iter()
            .for_each(|fact| self.facts.release(fact));
        self.capacity += CAPACITY_GROWTH;
    }

    fn assume(&mut self, assumptions: &[Literal]) -> Result<(), Conflict> {
        self.state.open_level();
        assumptions.iter().try_for_each(|&literal| {
            self.state.imply(literal, Cause::Choice)?;
            self.state.propagate()
        })
    }

    fn next_decision(&mut self, reach: Reach) -> Option<Literal> {
        let is_open = |variable: usize| self.state.is_open(Literal::of(variable));
        let active =
            std::iter::from_fn(|| self.order.pop_active()).find(|&variable| is_open(variable));
        let variable =
            active.or_else(|| (reach == Reach::All).then(|| self.order.first(is_open))?)?;
        Some(self.phases[variable])
    }

    /// Searches for a solution in which the assumptions hold, for at most so many conflicts.
    pub fn solve(
        &mut self,
        assumptions: &[Literal],
        conflicts: u64,
        reach: Reach,
    ) -> Result<Outcome> {
        let outcome = self.search(assumptions, self.conflicts + conflicts, reach);
        self.backtrack(0);
        outcome
    }

    fn search(&mut self, assumptions: &[Literal], limit: u64, reach: Reach) -> Result<Outcome> {
        let (mut restarts, mut next_restart) = (1, self.conflicts + RESTART_UNIT);
        loop {
            let propagated = match self.state.level() {
                0 => {
                    self.settle()?;
                    if let Some(fact) = self.contradiction {
                        return Ok(Outcome::Refuted(Core {
                            literals: Vec::new(),
                            fact,
                        }));
                    } else if self.learned.len() > self.capacity {
                        self.forget();
                    }
                    self.assume(assumptions)
                }
                _ => self.state.propagate(),
            };
            match propagated {
                Err(conflict) if self.state.level() == ASSUMPTION_LEVEL => {
                    return self.blame(conflict).map(Outcome::Refuted);
                }
                Err(conflict) => self.learn(conflict)?,
                Ok(()) if self.conflicts >= limit => return Ok(Outcome::Unknown),
                Ok(()) if self.conflicts >= next_restart => {
                    restarts += 1;
                    next_restart = self.conflicts + RESTART_UNIT * luby(restarts);
                    self.backtrack(if self.learned.len() > self.capacity {
                        0
                    } else {
                        ASSUMPTION_LEVEL
                    });
                }
                Ok(()) => match self.next_decision(reach) {
                    Some(literal) => {
                        self.state.open_level();
                        self.pending = self.state.imply(literal, Cause::Choice).err();
                    }
                    None if reach == Reach::All => return Ok(Outcome::Satisfiable),
                    None => return Ok(Outcome::Unknown),
                },
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::facts::Reason;
    use super::*;

    #[test]
    fn answers_equal_exhaustive_search_as_constraints_come_and_clauses_are_forgotten() {
        const VARIABLES: usize = 12;
        let (mut refuted, mut satisfied) = (0, 0);
        for seed in 0..300 {
            let (mut rng, mut solver) =
                (fastrand::Rng::with_seed(seed), Solver::new(seed % 2 == 0));
            let mut variables = (0..VARIABLES).map(|_| solver.add_variable()).collect_vec();
            let mut draw = |sizes: std::ops::Range<usize>| {
                rng.shuffle(&mut variables);
                let chosen = variables[..rng.usize(sizes)].iter();
                chosen
                    .map(|&x| if rng.bool() { x } else { !x })
                    .collect_vec()
            };
            let count = |point: u32, literals: &[Literal]| {
                literals
                    .iter()
                    .filter(|x| (point >> x.variable() & 1 == 1) != x.is_negated())
                    .count()
            };
            let mut points = (0..1 << VARIABLES).collect_vec();
            for round in 0..60 {
                let literals = draw(if round % 4 == 0 { 5..9 } else { 3..5 });
                let least = (literals.len() - 1) / 2;
                let fact = solver.facts.state(&literals, least, Reason::Local);
                solver.enforce(fact);
                points.retain(|&point| count(point, &literals) >= least);
                let admits =
                    |all: &[Literal]| points.iter().any(|&point| count(point, all) == all.len());
                let assumed = draw(0..4);
                solver.capacity = 2;
                match solver.solve(&assumed, 10_000, Reach::All).unwrap() {
                    Outcome::Satisfiable => {
                        let found = (0..2 * VARIABLES as u32)
                            .map(Literal)
                            .filter(|&x| solver.prefers(x));
                        assert!(admits(&found.chain(assumed).collect_vec()), "seed {seed}");
                        satisfied += 1;
                    }
                    Outcome::Refuted(Core { literals, .. }) => {
                        assert!(
                            !admits(&literals) && literals.iter().all(|x| assumed.contains(x)),
                            "seed {seed}"
                        );
                        refuted += 1;
                    }
                    Outcome::Unknown => panic!("seed {seed}"),
                }
            }
        }
        assert!(refuted > 1000 && satisfied > 1000, "{refuted}, {satisfied}");
    }
}
