//! A sparse matrix for products with vectors, where most lines have two or three entries.

use std::iter::Sum;
use std::ops::{Add, Mul};

/// A position in the vector, and its coefficient.
type Entry = (u32, f32);

const PIECE: usize = 8;

/// Lines are grouped by length, so that each group runs in an unrolled loop with no branch to guess.
/// A long line is cut into pieces.
#[derive(Default)]
pub(super) struct Matrix {
    /// By length less one: the position of each line, and their entries one line after the other.
    groups: [(Vec<u32>, Vec<Entry>); PIECE],
    /// The further pieces of long lines, which add to the first.
    rest: (Vec<u32>, Vec<Entry>),
}

#[inline(always)]
fn sums<const LENGTH: usize, T: Sum>(
    (lines, entries): &(Vec<u32>, Vec<Entry>),
    term: impl Fn(&Entry) -> T,
    mut write: impl FnMut(usize, T),
) {
    for (&line, entries) in lines.iter().zip(entries.as_chunks::<LENGTH>().0) {
        write(line as usize, entries.iter().map(&term).sum());
    }
}

impl Matrix {
    /// Adds a line. One without entries is left out, and its product is never written.
    pub fn push(&mut self, line: usize, entries: &[(usize, f64)]) {
        // From the end, so that only the first piece can be short.
        for (index, piece) in entries.rchunks(PIECE).rev().enumerate() {
            let (lines, entries) = if index == 0 {
                &mut self.groups[piece.len() - 1]
            } else {
                &mut self.rest
            };
            lines.push(line as u32);
            entries.extend(piece.iter().map(|&(at, a)| (at as u32, a as f32)));
        }
    }

    /// Writes each line's sum of `term(coefficient, vector's entry)`.
    #[inline(always)]
    pub fn fold<T: Copy + Sum + Add<Output = T>>(
        &self,
        vector: &[T],
        out: &mut [T],
        term: impl Fn(f32, T) -> T,
    ) {
        let term = |&(at, a): &Entry| term(a, vector[at as usize]);
        let mut write = |line: usize, sum| out[line] = sum;
        sums::<1, T>(&self.groups[0], term, &mut write);
        sums::<2, T>(&self.groups[1], term, &mut write);
        sums::<3, T>(&self.groups[2], term, &mut write);
        sums::<4, T>(&self.groups[3], term, &mut write);
        sums::<5, T>(&self.groups[4], term, &mut write);
        sums::<6, T>(&self.groups[5], term, &mut write);
        sums::<7, T>(&self.groups[6], term, &mut write);
        sums::<8, T>(&self.groups[7], term, &mut write);
        sums::<PIECE, T>(&self.rest, term, |line, sum| out[line] = out[line] + sum);
    }

    pub fn multiply<T>(&self, vector: &[T], product: &mut [T])
    where
        T: Copy + Sum + From<f32> + Add<Output = T> + Mul<Output = T>,
    {
        self.fold(vector, product, |a, value| T::from(a) * value);
    }
}
