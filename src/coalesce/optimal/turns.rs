//! How long each search of the relaxation route runs before the next has its turn.
//!
//! A turn is a share of a slice of work, and the slice grows with each round of turns. Work is
//! counted and not timed, so that a run repeats.

use crate::core::Cost;
use std::ops::RangeInclusive;

/// Steps that are counted, each about a nanosecond long.
pub(super) type Work = u64;

/// Past the longest slice, the searches gain more from each other than they lose by stopping.
const SLICES: RangeInclusive<Work> = 2_000_000..=2_000_000_000;
const GROWTH: f64 = 1.5;
/// The bound stands still in a round that closes less than one of this many parts of the gap.
const GAP_PARTS: Cost = 10;
/// Of branching and cores, the one with the higher bound has the whole slice. These are the shares of the other.
const TRAILING_CORES: f64 = 0.5;
const TRAILING_BRANCHING: RangeInclusive<f64> = 0.03..=1.0;
const FIRST_BRANCHING: f64 = 0.1;
const COLORINGS: RangeInclusive<f64> = 0.15..=1.0;

pub(super) struct Turns {
    slice: Work,
    cores_lead: bool,
    /// These shares double after a round in which the bound stands still, and halve after any other.
    trailing_branching: f64,
    colorings: f64,
}

/// The bounds that a round of turns has reached.
pub(super) struct Round {
    pub by_branching: Cost,
    pub by_cores: Cost,
    /// The part's bound before the round.
    pub before: Cost,
    pub cost: Cost,
}

impl Turns {
    /// The first slice is as long as the root took.
    pub fn new(root: Work) -> Self {
        Self {
            slice: root.clamp(*SLICES.start(), *SLICES.end()),
            cores_lead: true,
            trailing_branching: FIRST_BRANCHING,
            colorings: *COLORINGS.start(),
        }
    }

    fn share(&self, share: f64) -> Work {
        (self.slice as f64 * share) as Work
    }

    pub fn for_branching(&self) -> Work {
        self.share(if self.cores_lead {
            self.trailing_branching
        } else {
            1.0
        })
    }

    pub fn for_cores(&self) -> Work {
        self.share(if self.cores_lead { 1.0 } else { TRAILING_CORES })
    }

    pub fn for_colorings(&self) -> Work {
        self.share(self.colorings)
    }

    pub fn review(&mut self, round: Round) {
        let gained = round
            .by_branching
            .max(round.by_cores)
            .saturating_sub(round.before);
        let stands_still =
            gained.saturating_mul(GAP_PARTS) < round.cost.saturating_sub(round.before);
        for (share, range) in [
            (&mut self.trailing_branching, TRAILING_BRANCHING),
            (&mut self.colorings, COLORINGS),
        ] {
            *share =
                (*share * if stands_still { 2.0 } else { 0.5 }).clamp(*range.start(), *range.end());
        }
        self.cores_lead = round.by_cores >= round.by_branching;
        self.slice = self.share(GROWTH).min(*SLICES.end());
    }
}
