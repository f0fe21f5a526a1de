//! The cheapest path of one commodity through one block.

use super::network::{Arc, Network};
use super::segment::{ENTRY, EXIT, Segment, Visit};

pub(super) struct Path {
    pub length: f64,
    /// The states at the entry and at the exit.
    pub ends: [usize; 2],
    /// In order, each with its instruction.
    pub arcs: Vec<(usize, Arc)>,
}

impl Network<'_> {
    /// `toll` gives the cost of a state at an end where the value is live, and `weigh` that of an
    /// arc at an instruction. `None` if every path is infinitely long.
    pub fn shortest(
        &self,
        segment: &Segment,
        toll: impl Fn(usize, usize) -> f64,
        weigh: impl Fn(usize, &Arc) -> f64,
    ) -> Option<Path> {
        let (states, after) = (self.states(), self.after());
        let toll = |end: usize, state| match segment.ends[end] {
            Some(_) => toll(end, state),
            None if state == self.memory() => 0.0,
            None => f64::INFINITY,
        };
        let (mut lengths, mut last) = (vec![0.0; after + states], vec![None; after + states]);
        let relax =
            |point: Visit, before: &[f64], lengths: &mut [f64], note: &mut dyn FnMut(Arc)| {
                lengths[..states].copy_from_slice(before);
                lengths[states..].fill(f64::INFINITY);
                self.arcs(segment, point, &mut |arc| {
                    if lengths[arc.from] < f64::INFINITY {
                        let length = lengths[arc.from] + weigh(point.at, &arc);
                        if length < lengths[arc.to] {
                            lengths[arc.to] = length;
                            note(arc);
                        }
                    }
                });
            };
        // Only the first layer of each point is kept. The way back computes the rest again.
        let mut layers: Vec<f64> = (0..states).map(|state| toll(ENTRY, state)).collect();
        for (index, &point) in segment.points.iter().enumerate() {
            relax(point, &layers[index * states..], &mut lengths, &mut |_| ());
            layers.extend(&lengths[after..]);
        }
        let totals = (0..states).map(|state| (lengths[after + state] + toll(EXIT, state), state));
        let (length, exit) = totals
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|best| best.0.is_finite())?;
        let (mut vertex, mut arcs) = (exit, Vec::new());
        for (&point, before) in segment.points.iter().zip(layers.chunks(states)).rev() {
            last.fill(None);
            relax(point, before, &mut lengths, &mut |arc| {
                last[arc.to] = Some(arc)
            });
            vertex += after;
            while let Some(arc) = last[vertex] {
                arcs.push((point.at, arc));
                vertex = arc.from;
            }
        }
        arcs.reverse();
        Some(Path {
            length,
            ends: [vertex, exit],
            arcs,
        })
    }
}
