//! Proves two values equal at a point, by following both back along every path.

use crate::allocate::{Constant, Function, Instruction, Value};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;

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

pub(super) struct Prover<'a> {
    function: &'a Function,
    predecessors: Vec<Vec<usize>>,
    /// The terms that could be equal somewhere, which spares most searches.
    related: UnionFind<usize>,
}

impl<'a> Prover<'a> {
    pub fn new(function: &'a Function) -> Self {
        let mut prover = Self {
            function,
            predecessors: function.predecessors(),
            related: UnionFind::new(function.values.len() + function.constants.len()),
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
        let mut pending = vec![(function.block_of(at), end, pair)];
        let mut seen = FxHashSet::default();
        while let Some((block, end, mut pair)) = pending.pop() {
            let start = function.blocks[block].instructions.start;
            let mut earlier = function.instructions[start..end].iter().rev();
            while let Some(instruction) = earlier.next().filter(|_| pair[0] != pair[1]) {
                match pair.map(|term| term.before(instruction)) {
                    [Some(one), Some(other)] => pair = [one, other],
                    _ => return false,
                }
            }
            if pair[0] == pair[1] {
                continue;
            } else if block == 0 {
                return false;
            }
            for &from in &self.predecessors[block] {
                if seen.insert((from, pair)) {
                    pending.push((from, function.blocks[from].instructions.end, pair));
                }
            }
        }
        true
    }
}
