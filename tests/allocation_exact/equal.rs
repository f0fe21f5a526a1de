//! What exhaustive search knows to be equal: a table of all pairs, narrowed until it holds on every path.

use itertools::iproduct;
use regopt::allocate::{Constant, Function, Instruction, Value};
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    Value(Value),
    Constant(Constant),
}

#[derive(Clone, PartialEq)]
pub struct Equal(BTreeSet<(Term, Term)>);

impl Equal {
    pub fn holds(&self, one: Value, other: Value) -> bool {
        self.0.contains(&(Term::Value(one), Term::Value(other)))
    }

    pub fn constant(&self, value: Value) -> Option<Constant> {
        self.0.iter().find_map(|&pair| match pair {
            (Term::Value(own), Term::Constant(constant)) if own == value => Some(constant),
            _ => None,
        })
    }

    fn after(&self, instruction: &Instruction, terms: &[Term]) -> Self {
        let source = |term| match instruction.writes().find(|w| Term::Value(w.value) == term) {
            None => Some(term),
            Some(_) if instruction.equates => Some(Term::Value(instruction.operands[1].value)),
            Some(result) => result.constant.map(Term::Constant),
        };
        let holds = |&(a, b): &(Term, Term)| {
            a == b || (source(a).zip(source(b))).is_some_and(|pair| self.0.contains(&pair))
        };
        Self(
            iproduct!(terms, terms)
                .map(|(&a, &b)| (a, b))
                .filter(holds)
                .collect(),
        )
    }
}

/// By instruction: before it, and after it.
pub fn around_each(function: &Function) -> Vec<[Equal; 2]> {
    let constants = (0..function.constants.len()).map(|index| Term::Constant(Constant::new(index)));
    let terms: Vec<Term> = function
        .all_values()
        .map(Term::Value)
        .chain(constants)
        .collect();
    let all = Equal(iproduct!(terms.clone(), terms.clone()).collect());
    let mut known = vec![[all.clone(), all]; function.instructions.len()];
    known[0][0] = Equal(terms.iter().map(|&term| (term, term)).collect());
    loop {
        let last = known.clone();
        for (at, instruction, block) in function.walk() {
            let after = known[at][0].after(instruction, &terms);
            let starts =
                (block.successors.iter()).map(|&next| function.blocks[next].instructions.start);
            let is_last = at + 1 == block.instructions.end;
            for next in if is_last {
                starts.collect()
            } else {
                vec![at + 1]
            } {
                known[next][0].0.retain(|pair| after.0.contains(pair));
            }
            known[at][1] = after;
        }
        if known == last {
            return known;
        }
    }
}
