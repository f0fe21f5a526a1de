//! Which live values are equal on every path, to each other or to a constant.

use super::surroundings::Phases;
use super::{Constant, Function, Instruction, Liveness, Value};
use itertools::Itertools;
use smallvec::SmallVec;
use std::sync::Arc;

/// Two values are equal if they have the same one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Content {
    Constant(Constant),
    /// That of the least of the values that have it.
    Like(Value),
}

/// What is known at one moment, sorted by value. It names only those that have company or a constant.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Equal(Arc<[(Value, Content)]>);

impl Content {
    fn constant(self) -> Option<Constant> {
        match self {
            Self::Constant(constant) => Some(constant),
            Self::Like(_) => None,
        }
    }
}

impl Equal {
    /// Values are equal if they have the same two contents.
    fn of_pairs(facts: impl Iterator<Item = ([Content; 2], Value)>) -> Self {
        let (facts, mut known) = (facts.sorted().collect_vec(), Vec::new());
        for group in facts.chunk_by(|a, b| a.0 == b.0) {
            let content = match group[0] {
                ([one @ Content::Constant(_), other], _) if one == other => one,
                (_, least) if group.len() > 1 => Content::Like(least),
                _ => continue,
            };
            known.extend(group.iter().map(|&(_, value)| (value, content)));
        }
        Self(known.into_iter().sorted().collect())
    }

    fn of(facts: impl Iterator<Item = (Value, Content)>) -> Self {
        Self::of_pairs(facts.map(|(value, content)| ([content; 2], value)))
    }

    pub fn content(&self, value: Value) -> Option<Content> {
        let found = self.0.binary_search_by_key(&value, |fact| fact.0);
        found.ok().map(|index| self.0[index].1)
    }

    pub fn constant(&self, value: Value) -> Option<Constant> {
        self.content(value)?.constant()
    }

    /// Whether two different values are equal.
    pub fn holds(&self, one: Value, other: Value) -> bool {
        (self.content(one)).is_some_and(|content| self.content(other) == Some(content))
    }

    /// The values that have a constant.
    pub fn constants(&self) -> impl Iterator<Item = (Value, Constant)> {
        (self.0.iter()).filter_map(|&(value, content)| Some((value, content.constant()?)))
    }

    fn meet(&self, other: &Self) -> Self {
        let both = |&(value, ours): &(Value, Content)| Some(([ours, other.content(value)?], value));
        Self::of_pairs(self.0.iter().filter_map(both))
    }

    fn only(&self, is_kept: impl Fn(Value) -> bool) -> Self {
        match self.0.iter().all(|fact| is_kept(fact.0)) {
            true => self.clone(),
            false => Self::of(self.0.iter().copied().filter(|fact| is_kept(fact.0))),
        }
    }

    fn after(&self, instruction: &Instruction) -> Self {
        let is_unwritten = |value| instruction.writes().all(|result| result.value != value);
        let constants = instruction
            .writes()
            .filter_map(|result| Some((result.value, Content::Constant(result.constant?))));
        let mut new: SmallVec<[_; 2]> = constants.collect();
        if let ([to, from], true) = (&instruction.operands[..], instruction.equates) {
            let content = self.content(from.value);
            let content = content.unwrap_or(Content::Like(from.value));
            new.extend([(to.value, content), (from.value, content)]);
        }
        if new.is_empty() {
            return self.only(is_unwritten);
        }
        let old = self.0.iter().copied().filter(|fact| is_unwritten(fact.0));
        Self::of(old.chain(new).sorted().dedup())
    }
}

/// By instruction: what is known as it reads, and once it has written.
pub(crate) struct Equalities(Vec<Phases<Equal>>);

impl std::ops::Index<usize> for Equalities {
    type Output = Phases<Equal>;

    fn index(&self, at: usize) -> &Phases<Equal> {
        &self.0[at]
    }
}

impl Equalities {
    /// For a model that makes no use of them.
    pub fn none(function: &Function) -> Self {
        Self(vec![Phases::default(); function.instructions.len()])
    }

    pub fn new(function: &Function) -> Self {
        let mut known = Self::none(function);
        if function.constants.is_empty() && function.instructions.iter().all(|i| !i.equates) {
            return known;
        }
        let liveness = Liveness::new(function);
        let mut ending = vec![SmallVec::<[Value; 4]>::new(); function.instructions.len()];
        liveness.sweep(function, |at, _, live| {
            let values = function.instructions[at].operands.iter().map(|o| o.value);
            ending[at] = values.filter(|&value| !live.contains(value)).collect();
        });
        let mut entries: Vec<Option<Equal>> = vec![None; function.blocks.len()];
        entries[0] = Some(Equal::default());
        let (order, mut has_changed) = (function.reverse_postorder(), true);
        while std::mem::take(&mut has_changed) {
            for &index in &order {
                let mut now = entries[index]
                    .clone()
                    .expect("a predecessor has come first");
                for at in function.blocks[index].positions() {
                    let writing = now.after(&function.instructions[at]);
                    let next = writing.only(|value| !ending[at].contains(&value));
                    let reading = std::mem::replace(&mut now, next);
                    known.0[at] = Phases { reading, writing };
                }
                for &next in &function.blocks[index].successors {
                    let live = now.only(|v| liveness.live_in(next).binary_search(&v).is_ok());
                    let met = entries[next].as_ref().map(|old| old.meet(&live));
                    has_changed |= met.is_some() && met != entries[next];
                    entries[next] = met.or(Some(live));
                }
            }
        }
        known
    }
}
