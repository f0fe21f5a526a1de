//! All that the SAT solver knows, each with its reason. A clause that it learns is checked here
//! against its premises, so that no bound rests on the solver's search.

use super::literal::Literal;
use crate::core::{Error, Result};

/// A fact by its position. Its premises come before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fact(pub(super) u32);

/// Why a fact holds.
pub(crate) enum Reason {
    /// Every legal coloring of its node or two satisfies it.
    Local,
    /// Its nodes, and the others with these labels, all differ.
    Clique(Box<[u32]>),
    /// It is the model's row at this position.
    Row(usize),
    /// Its negation lets these propagate, in this order, to a conflict.
    Propagation(Box<[Fact]>),
    /// A counter's variable follows from another, by their definitions.
    Count {
        premise: Option<Literal>,
        exceeded: Literal,
    },
    /// Without it, the ledger's total at this position would exceed the best cost.
    Hardening(usize),
}

/// At least `least` of the literals hold.
pub(crate) struct Statement {
    pub literals: Box<[Literal]>,
    pub least: u32,
    /// The solver, and each statement that has this one for a premise.
    users: u32,
    pub reason: Reason,
}

pub(crate) struct Facts {
    pub statements: Vec<Statement>,
    keeps_premises: bool,
    /// By literal: the last fact in whose check it was false.
    falsified: Vec<u32>,
}

impl std::ops::Index<Fact> for Facts {
    type Output = Statement;

    fn index(&self, fact: Fact) -> &Statement {
        &self.statements[fact.0 as usize]
    }
}

impl Facts {
    pub fn new(keeps_premises: bool) -> Self {
        Self {
            statements: Vec::new(),
            keeps_premises,
            falsified: Vec::new(),
        }
    }

    pub fn add_variable(&mut self) {
        self.falsified.extend([u32::MAX; 2]);
    }

    pub fn state(&mut self, literals: &[Literal], least: usize, reason: Reason) -> Fact {
        self.statements.push(Statement {
            literals: literals.into(),
            least: least as u32,
            users: 1,
            reason,
        });
        Fact(self.statements.len() as u32 - 1)
    }

    /// States a clause that follows from the premises by unit propagation, and fails if it does not.
    pub fn derive(&mut self, clause: &[Literal], premises: &[Fact]) -> Result<Fact> {
        if !self.follows(clause, premises) {
            let reason =
                "false proof: a clause of the SAT solver does not follow from its premises";
            return Err(Error::Failure(reason.into()));
        }
        let kept = if self.keeps_premises { premises } else { &[] };
        kept.iter()
            .for_each(|premise| self.statements[premise.0 as usize].users += 1);
        Ok(self.state(clause, 1, Reason::Propagation(kept.into())))
    }

    fn follows(&mut self, clause: &[Literal], premises: &[Fact]) -> bool {
        let (falsified, now) = (&mut self.falsified, self.statements.len() as u32);
        for literal in clause {
            falsified[literal.index()] = now;
        }
        for premise in premises {
            let Statement {
                literals, least, ..
            } = &self.statements[premise.0 as usize];
            let open = literals
                .iter()
                .filter(|literal| falsified[literal.index()] != now)
                .count();
            if open < *least as usize {
                return true;
            } else if open == *least as usize {
                for &literal in literals {
                    if falsified[literal.index()] != now {
                        falsified[(!literal).index()] = now;
                    }
                }
            }
        }
        false
    }

    /// Hears that the solver has forgotten a fact. One that has no user left is emptied, and so on for its premises.
    pub fn release(&mut self, fact: Fact) {
        let mut pending = vec![fact];
        while let Some(fact) = pending.pop() {
            let statement = &mut self.statements[fact.0 as usize];
            statement.users -= 1;
            if let (0, Reason::Propagation(premises)) = (statement.users, &mut statement.reason) {
                pending.extend(std::mem::take(premises));
                (statement.literals, statement.least) = (Box::default(), 0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clause_must_follow_from_its_premises() {
        let derive = |clause: &[Literal], premises: &[u32]| {
            let (mut facts, [a, b, c]) = (Facts::new(false), [0, 1, 2].map(Literal::of));
            (0..3).for_each(|_| facts.add_variable());
            facts.state(&[a, b, c], 2, Reason::Local);
            facts.state(&[!b, !c], 1, Reason::Local);
            facts
                .derive(
                    clause,
                    &premises.iter().map(|&at| Fact(at)).collect::<Vec<_>>(),
                )
                .is_ok()
        };
        let [a, b] = [0, 1].map(Literal::of);
        assert!(derive(&[a], &[0, 1]));
        assert!(!derive(&[a], &[0]) && !derive(&[b], &[0, 1]) && !derive(&[], &[0, 1]));
    }
}
