//! How long each search of the relaxation route runs before the next has its turn.
//!
//! A turn lasts a share of a slice of time, and the slice doubles with each round of turns.

use crate::core::{Cost, Deadline};

const FIRST_SLICE_SECONDS: f64 = 0.05;
/// From slices of this length on, branching is stalled unless it closes a [part of the gap](GAP_PARTS).
const PATIENCE_SECONDS: f64 = 0.5;
const GAP_PARTS: Cost = 10;
/// With stalled branching, the slice grows only while this many fit into the time left.
const MIN_SLICES_LEFT: f64 = 16.0;
/// Arguments by counting are easy for an LP and hard for SAT, and grow with the registers.
const MAX_NARROW_REGISTERS: usize = 8;

#[derive(Clone, Copy)]
struct Shares {
    branching: f64,
    cores: f64,
}

const WIDE: Shares = Shares {
    branching: 2.0,
    cores: 0.5,
};
const NARROW: Shares = Shares {
    branching: 0.25,
    cores: 2.0,
};
/// Each stall divides branching's share by [`STALL_PENALTY`]. Neither share is then below these.
const STALLED: Shares = Shares {
    branching: 0.2,
    cores: 1.0,
};
const STALL_PENALTY: f64 = 3.0;
const NEIGHBORHOOD_SHARE: f64 = 0.75;

pub(super) struct Turns {
    pub is_wide: bool,
    shares: Shares,
    slice: f64,
    deadline: Deadline,
}

impl Turns {
    /// The first slice is as long as the root took.
    pub fn new(registers: usize, root_seconds: f64, deadline: Deadline) -> Self {
        let is_wide = registers > MAX_NARROW_REGISTERS;
        Self {
            is_wide,
            shares: if is_wide { WIDE } else { NARROW },
            slice: root_seconds.max(FIRST_SLICE_SECONDS),
            deadline,
        }
    }

    fn pause(&self, share: f64) -> Deadline {
        Deadline::after(self.slice * share).min(self.deadline)
    }

    pub fn for_branching(&self) -> Deadline {
        self.pause(self.shares.branching)
    }

    pub fn for_cores(&self) -> Deadline {
        self.pause(self.shares.cores)
    }

    pub fn for_neighborhoods(&self) -> Deadline {
        self.pause(NEIGHBORHOOD_SHARE)
    }

    /// Hears how much of the `gap` branching has closed. Returns whether the next round is longer:
    /// once branching has stalled, the others gain from taking turns often.
    pub fn review(&mut self, gained: Cost, gap: Cost) -> bool {
        let is_stalled = self.slice > PATIENCE_SECONDS && gained.saturating_mul(GAP_PARTS) < gap;
        if is_stalled {
            self.shares = Shares {
                branching: (self.shares.branching / STALL_PENALTY).max(STALLED.branching),
                cores: self.shares.cores.max(STALLED.cores),
            };
        }
        !is_stalled || MIN_SLICES_LEFT * self.slice < self.deadline.remaining().as_secs_f64()
    }

    pub fn lengthen(&mut self) {
        self.slice *= 2.0;
    }
}
