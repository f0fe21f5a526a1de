//! Typed indices and sets of colors.

use crate::core::typed_index;
use serde::{Deserialize, Serialize};
use std::ops::{BitAnd, BitOr, Sub};

/// One color for each node, indexed by [`Node`].
pub type Coloring = Vec<Color>;

typed_index! {
    /// A node. The first K nodes are the machine registers; the others are values.
    Node(u32)
}
typed_index! {
    /// A color, from 0 to K - 1.
    Color(u8)
}
typed_index! {
    /// An affinity, by its position in [`Graph::affinities`](super::Graph::affinities).
    Edge(u32)
}

impl Color {
    /// The machine register that has this color.
    pub fn register(self) -> Node {
        Node(self.0.into())
    }
}

/// A set of colors.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ColorSet(u64);

impl ColorSet {
    /// No color.
    pub const EMPTY: Self = Self(0);

    /// The first `count` colors.
    pub fn all(count: usize) -> Self {
        Self(((1u128 << count) - 1) as u64)
    }

    /// One color.
    pub fn only(color: Color) -> Self {
        Self(1 << color.0)
    }

    /// The set as a certificate states it.
    pub(crate) fn mask(self) -> u64 {
        self.0
    }

    /// The number of colors.
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether there is no color.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `color` is a member.
    pub fn contains(self, color: Color) -> bool {
        self.0 >> color.0 & 1 == 1
    }

    /// Whether every member is in `other`.
    pub fn is_subset(self, other: Self) -> bool {
        (self - other).is_empty()
    }

    /// Adds a color.
    pub fn insert(&mut self, color: Color) {
        *self = *self | Self::only(color);
    }

    /// Takes a color out.
    pub fn remove(&mut self, color: Color) {
        *self = *self - Self::only(color);
    }

    /// The lowest color.
    pub fn first(self) -> Option<Color> {
        (!self.is_empty()).then(|| Color(self.0.trailing_zeros() as u8))
    }

    /// The member, if there is exactly one.
    pub fn single(self) -> Option<Color> {
        self.first().filter(|_| self.0.is_power_of_two())
    }

    /// The members, lowest first.
    pub fn iter(mut self) -> impl Iterator<Item = Color> + Clone {
        std::iter::from_fn(move || {
            let color = self.first()?;
            self.0 &= self.0 - 1;
            Some(color)
        })
    }
}

impl FromIterator<Color> for ColorSet {
    fn from_iter<I: IntoIterator<Item = Color>>(colors: I) -> Self {
        let sets = colors.into_iter().map(Self::only);
        sets.fold(Self::EMPTY, Self::bitor)
    }
}

impl BitAnd for ColorSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for ColorSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for ColorSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
