//! Conflict analysis: a clause that explains a conflict, with its premises in order.

use super::facts::Fact;
use super::literal::Literal;
use super::propagation::{Assignment, Conflict, Propagator};

/// How far the causes of a literal are followed to show that a clause can do without it.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    None,
    /// In the clause, or implied by it.
    Covered,
    /// Not implied by the clause.
    Needed,
}

#[derive(Default)]
pub(super) struct Analysis {
    /// All false. After [`learn`](Self::learn), the first two are those of the highest levels.
    pub clause: Vec<Literal>,
    pub premises: Vec<Fact>,
    /// The variables that have had a part in the conflict.
    pub involved: Vec<usize>,
    /// By variable.
    marks: Vec<Mark>,
    marked: Vec<usize>,
    /// The literals of the causes that are being looked at.
    stack: Vec<Literal>,
}

impl Analysis {
    pub fn add_variable(&mut self) {
        self.marks.push(Mark::None);
    }

    fn mark(&mut self, variable: usize, mark: Mark) {
        self.marks[variable] = mark;
        self.marked.push(variable);
    }

    fn clear_marks(&mut self) {
        for variable in self.marked.drain(..) {
            self.marks[variable] = Mark::None;
        }
    }

    fn push_causes(&mut self, state: &Propagator, variable: usize) -> Option<Fact> {
        let Assignment {
            cause, position, ..
        } = state.assignments[variable];
        state.explain(cause, position, &mut self.stack)
    }

    fn push_conflict(&mut self, state: &Propagator, conflict: Conflict) -> Option<Fact> {
        self.stack.push(conflict.literal);
        state.explain(conflict.cause, u32::MAX, &mut self.stack)
    }

    /// The clause of the first unique implication point, less the literals that its others imply.
    pub fn learn(&mut self, state: &Propagator, conflict: Conflict) {
        let level = |literal: Literal| state.assignments[literal.variable()].level as usize;
        self.clause.clear();
        self.push_conflict(state, conflict);
        let (mut unresolved, mut trail) = (0, state.trail.iter().rev());
        let implication_point = loop {
            while let Some(literal) = self.stack.pop() {
                if self.marks[literal.variable()] == Mark::None && level(literal) > 0 {
                    self.mark(literal.variable(), Mark::Covered);
                    match level(literal) == state.level() {
                        true => unresolved += 1,
                        false => self.clause.push(literal),
                    }
                }
            }
            let latest = trail.find(|literal| self.marks[literal.variable()] == Mark::Covered);
            let latest = *latest.expect("a conflict has a literal of its level");
            unresolved -= 1;
            if unresolved == 0 {
                break !latest;
            }
            self.push_causes(state, latest.variable());
        };
        self.involved.clone_from(&self.marked);
        let mut clause = std::mem::take(&mut self.clause);
        let levels = clause
            .iter()
            .fold(0, |levels, &literal| levels | 1 << (level(literal) % 64));
        clause.retain(|literal| !self.is_implied(state, literal.variable(), levels, 0));
        clause.push(implication_point);
        clause.sort_unstable_by_key(|literal| {
            u32::MAX - state.assignments[literal.variable()].position
        });
        self.clause = clause;
        self.clear_marks();
        self.trace(state, conflict);
    }

    /// Whether the clause's other literals, whose `levels` these are modulo 64, imply the variable's value.
    fn is_implied(
        &mut self,
        state: &Propagator,
        variable: usize,
        levels: u64,
        depth: usize,
    ) -> bool {
        let (level, base) = (state.assignments[variable].level, self.stack.len());
        if depth > 0 && (level == 0 || self.marks[variable] != Mark::None) {
            return self.marks[variable] != Mark::Needed;
        }
        let mut is_implied = depth < MAX_DEPTH
            && levels >> (level % 64) & 1 == 1
            && self.push_causes(state, variable).is_some();
        for at in base..self.stack.len() {
            is_implied =
                is_implied && self.is_implied(state, self.stack[at].variable(), levels, depth + 1);
        }
        self.stack.truncate(base);
        if depth > 0 {
            self.mark(
                variable,
                if is_implied {
                    Mark::Covered
                } else {
                    Mark::Needed
                },
            );
        }
        is_implied
    }

    /// The clause that negates the choices behind a conflict.
    pub fn blame_choices(&mut self, state: &Propagator, conflict: Conflict) {
        self.clause.clear();
        self.trace(state, conflict);
    }

    /// Lists the premises that lead from the clause's negation to the conflict. A choice on the way joins the clause.
    fn trace(&mut self, state: &Propagator, conflict: Conflict) {
        for at in 0..self.clause.len() {
            self.mark(self.clause[at].variable(), Mark::Covered);
        }
        let (last, mut causes) = (self.push_conflict(state, conflict), Vec::new());
        if last.is_none() {
            self.clause.push(!conflict.literal);
        }
        while let Some(literal) = self.stack.pop() {
            let variable = literal.variable();
            if self.marks[variable] == Mark::None {
                self.mark(variable, Mark::Covered);
                match self.push_causes(state, variable) {
                    Some(fact) => causes.push((state.assignments[variable].position, fact)),
                    None => self.clause.push(literal),
                }
            }
        }
        if state.level() <= 1 {
            self.involved.clone_from(&self.marked);
        }
        self.clear_marks();
        causes.sort_unstable();
        self.premises.clear();
        self.premises
            .extend(causes.into_iter().map(|cause| cause.1).chain(last));
    }
}
