//! What each relaxation has shown, kept for a certificate.
//!
//! The lemmas of any searches form a tree by their fixings. A node's bound is its own, or the lower
//! of two children that fix one column both ways.

use super::Scope;
use crate::core::Cost;
use std::collections::BTreeMap;

/// No solution with a node's fixings costs less than `bound`, by these multipliers.
pub(super) struct Lemma {
    /// [`Cost::MAX`] for a Farkas ray.
    pub bound: Cost,
    /// Each with its row's position.
    pub multipliers: Vec<(u32, f64)>,
}

#[derive(Default)]
struct Node {
    lemma: Option<Lemma>,
    /// By the column that they fix, at 0 and at 1. A child comes after its parent.
    children: BTreeMap<usize, [Option<usize>; 2]>,
}

/// The nodes, the root first.
pub(crate) struct Lemmas(Vec<Node>);

/// One step of a proof: no solution with these fixings is cheap enough.
pub(super) struct Closure<'a> {
    pub fixings: Vec<(usize, bool)>,
    /// Without one, it follows from the two children before it.
    pub lemma: Option<&'a Lemma>,
}

impl Lemmas {
    pub fn new() -> Self {
        Self(vec![Node::default()])
    }

    pub(super) fn note(&mut self, scope: &Scope, bound: Cost, multipliers: &[f64]) {
        let mut at = 0;
        for &(column, value) in &scope.fixings {
            let fresh = self.0.len();
            at = *self.0[at].children.entry(column).or_default()[usize::from(value)]
                .get_or_insert(fresh);
            self.0.resize_with(self.0.len().max(at + 1), Node::default);
        }
        let known = &mut self.0[at].lemma;
        if bound > known.as_ref().map_or(0, |lemma| lemma.bound) {
            let all = (0..).zip(multipliers.iter().copied());
            let multipliers = all.filter(|&(_, y)| y != 0.0).collect();
            *known = Some(Lemma { bound, multipliers });
        }
    }

    /// By node.
    fn bounds(&self) -> Vec<Cost> {
        let mut bounds = vec![0; self.0.len()];
        for (at, node) in self.0.iter().enumerate().rev() {
            let pairs = node.children.values();
            let lower = pairs.filter_map(|&[zero, one]| Some(bounds[zero?].min(bounds[one?])));
            let own = node.lemma.as_ref().map_or(0, |lemma| lemma.bound);
            bounds[at] = lower.fold(own, Cost::max);
        }
        bounds
    }

    /// What all of them show about the whole model.
    pub fn bound(&self) -> Cost {
        self.bounds()[0]
    }

    /// The fewest steps that show the [`bound`](Self::bound), the root last.
    pub(super) fn closures(&self) -> Vec<Closure<'_>> {
        let (bounds, mut closures) = (self.bounds(), Vec::new());
        let mut pending = vec![(0, Vec::new())];
        while let Some((at, fixings)) = pending.pop() {
            let lemma = (self.0[at].lemma.as_ref()).filter(|lemma| lemma.bound >= bounds[0]);
            let suffices =
                |child: &Option<usize>| child.is_some_and(|child| bounds[child] >= bounds[0]);
            let mut pairs = self.0[at].children.iter().filter(|_| lemma.is_none());
            if let Some((&column, pair)) = pairs.find(|(_, pair)| pair.iter().all(suffices)) {
                for (&child, value) in pair.iter().flatten().zip([false, true]) {
                    pending.push((child, [&fixings[..], &[(column, value)]].concat()));
                }
            }
            closures.push(Closure { fixings, lemma });
        }
        closures.reverse();
        closures
    }
}
