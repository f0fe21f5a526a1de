//! Proves two values equal at a point, by following both back along every path.

use crate::allocate::{Constant, Function, Instruction, Value};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;
use std::cell::RefCell;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Value(Value),
    Constant(Constant),
}

/// A point within the step of the instruction at a position.
#[derive(Clone, Copy)]
pub(super) enum When {
    Before(usize),
    After(usize),
}

impl Term {
    /// What had its contents before an instruction, unless the instruction computes them.
    fn before(self, instruction: &Instruction) -> Option<Self> {
        let mut results = instruction.writes();
        match results.find(|result| Self::Value(result.value) == self) {
            None => Some(self),
            Some(_) if instruction.equates => Some(Self::Value(instruction.operands[1].value)),
            Some(result) => result.constant.map(Self::Constant),
        }
    }
}

/// Two terms are equal in a block, before the instruction at a position or at its end.
type Claim = (usize, usize, [Term; 2]);

pub(super) struct Prover<'a> {
    function: &'a Function,
    predecessors: Vec<Vec<usize>>,
    /// The terms that could be equal somewhere, which spares most searches.
    related: UnionFind<usize>,
    /// A later search stops at these.
    proven: RefCell<FxHashSet<Claim>>,
}

impl<'a> Prover<'a> {
    pub fn new(function: &'a Function) -> Self {
        let mut prover = Self {
            function,
            predecessors: function.predecessors(),
            related: UnionFind::new(function.values.len() + function.constants.len()),
            proven: RefCell::default(),
        };
        for instruction in &function.instructions {
            for result in instruction.writes().map(|result| Term::Value(result.value)) {
                if let Some(source) = result.before(instruction) {
                    let [result, source] = [result, source].map(|term| prover.number(term));
                    prover.related.union(result, source);
                }
            }
        }
        prover
    }

    fn number(&self, term: Term) -> usize {
        match term {
            Term::Value(value) => value.index(),
            Term::Constant(constant) => self.function.values.len() + constant.index(),
        }
    }

    /// Whether every path to this point has led the two to one term.
    pub fn are_equal(&self, pair: [Term; 2], when: When) -> bool {
        let [one, other] = pair.map(|term| self.number(term));
        if self.related.try_equiv(one, other) != Ok(true) {
            return false;
        }
        let (function, (at, end)) = (
            self.function,
            match when {
                When::Before(at) => (at, at),
                When::After(at) => (at, at + 1),
            },
        );
        let (mut pending, mut proven) = (
            vec![(function.block_of(at), end, pair)],
            self.proven.borrow_mut(),
        );
        let mut seen: FxHashSet<Claim> = pending.iter().copied().collect();
        while let Some((block, mut end, mut pair)) = pending.pop() {
            while pair[0] != pair[1] && !proven.contains(&(block, end, pair)) {
                if end == 0 {
                    return false;
                } else if end == function.blocks[block].instructions.start {
                    let exit = |&from: &usize| (from, function.blocks[from].instructions.end, pair);
                    let exits = self.predecessors[block].iter().map(exit);
                    pending.extend(exits.filter(|&claim| seen.insert(claim)));
                    break;
                }
                end -= 1;
                match pair.map(|term| term.before(&function.instructions[end])) {
                    [Some(one), Some(other)] => pair = [one, other],
                    _ => return false,
                }
            }
        }
        proven.extend(seen);
        true
    }
}
