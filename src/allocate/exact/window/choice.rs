//! Which window comes next: one around the most overhead that has not been tried yet.

use crate::allocate::{Allocation, Function, Location};
use crate::core::Cost;
use std::collections::BinaryHeap;
use std::ops::Range;

/// A longer block is taken in parts of about this many instructions.
const CHUNK: usize = 16;
/// What is left of a chunk's appeal after a window that had it.
const FADING: f64 = 0.2;

/// Consecutive instructions of one block.
struct Chunk {
    positions: Range<usize>,
    frequency: Cost,
    /// The chunks that can come right before or after it.
    neighbors: Vec<usize>,
    /// 1 at first.
    appeal: f64,
}

/// A set of instructions.
pub(super) struct Window {
    /// By position.
    pub inside: Vec<bool>,
    /// How often its moves, folds and copies run.
    heat: Cost,
}

impl Window {
    /// A frequency at which one move costs more than the window is likely to save.
    pub fn prohibitive(&self) -> Cost {
        4 * self.heat + 100
    }
}

pub(super) struct Chooser<'a> {
    function: &'a Function,
    chunks: Vec<Chunk>,
    random: fastrand::Rng,
}

impl<'a> Chooser<'a> {
    pub fn new(function: &'a Function, seed: u64) -> Self {
        let (mut chunks, mut by_block) = (Vec::<Chunk>::new(), Vec::new());
        for block in &function.blocks {
            let first = chunks.len();
            for at in block.positions() {
                match chunks[first..].last_mut() {
                    Some(last)
                        if last.positions.len() < CHUNK || function.instructions[at].glued =>
                    {
                        last.positions.end += 1
                    }
                    _ => chunks.push(Chunk {
                        positions: at..at + 1,
                        frequency: block.frequency,
                        neighbors: Vec::new(),
                        appeal: 1.0,
                    }),
                }
            }
            by_block.push(first..chunks.len());
        }
        for (block, own) in function.blocks.iter().zip(&by_block) {
            let within = (own.start + 1..own.end).map(|next| (next - 1, next));
            let leaving =
                (block.successors.iter()).map(|&next| (own.end - 1, by_block[next].start));
            for (from, to) in within.chain(leaving) {
                chunks[from].neighbors.push(to);
                chunks[to].neighbors.push(from);
            }
        }
        Self {
            function,
            chunks,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// How often the moves, folds and copies of a chunk run, and the operands that are not where they prefer.
    fn heat(&self, chunk: &Chunk, allocation: &Allocation) -> Cost {
        let events = |at: usize| {
            let (instruction, step) = (&self.function.instructions[at], &allocation.steps[at]);
            let placed = instruction.operands.iter().zip(&step.operands);
            let misplaced = placed.filter(|(operand, location)| match **location {
                Location::Register(register) => !operand.preferred.contains(register),
                location => location == Location::Memory,
            });
            let is_kept = instruction.is_copy && step.operands[0] != step.operands[1];
            step.moves.len() + misplaced.count() + usize::from(is_kept)
        };
        chunk.frequency * chunk.positions.clone().map(events).sum::<usize>() as Cost
    }

    /// A connected window of about `size` instructions. It grows where blocks run most often, so
    /// that it takes a whole loop first and has its boundary where moves are cheap.
    pub fn next(&mut self, allocation: &Allocation, size: usize) -> Window {
        let heats: Vec<Cost> = self
            .chunks
            .iter()
            .map(|c| self.heat(c, allocation))
            .collect();
        let appeal = |&index: &usize| (heats[index] as f64 + 0.1) * self.chunks[index].appeal;
        let seed = (0..heats.len()).max_by(|a, b| appeal(a).total_cmp(&appeal(b)));
        let mut window = Window {
            inside: vec![false; self.function.instructions.len()],
            heat: 0,
        };
        let (mut taken, mut frontier) = (0, BinaryHeap::from([(0, seed.unwrap_or(0), 1)]));
        while let Some((_, index, distance)) = frontier.pop().filter(|_| taken < size) {
            let chunk = &self.chunks[index];
            if window.inside[chunk.positions.start] {
                continue;
            }
            window.inside[chunk.positions.clone()].fill(true);
            window.heat += heats[index];
            taken += chunk.positions.len();
            for &next in &chunk.neighbors {
                let noise = self.random.u64(512..1024);
                frontier.push((
                    self.chunks[next].frequency * noise / distance,
                    next,
                    distance + 1,
                ));
            }
            self.chunks[index].appeal *= FADING;
        }
        let most = self.chunks.iter().map(|c| c.appeal).fold(0.0, f64::max);
        self.chunks
            .iter_mut()
            .for_each(|chunk| chunk.appeal /= most);
        window
    }
}
