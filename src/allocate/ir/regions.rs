//! Where a function's prologue and epilogue can stand.
//!
//! A compiler that shrink-wraps puts them around the part that needs them. Which part that is
//! depends on where the allocation uses callee-saved registers and slots.

use super::Function;
use crate::core::Cost;
use itertools::Itertools;
use petgraph::algo::{dominators, tarjan_scc};
use petgraph::graph::{DiGraph, NodeIndex};

/// Each region adds a copy of the saves to an integer program.
const MAX_REGIONS: usize = 3;

impl Function {
    /// How often the frame is built if it stands at this [depth](super::Block::depth).
    pub fn frame_frequency(&self, depth: usize) -> Cost {
        let inner = depth
            .checked_sub(1)
            .map(|region| self.frame.regions[region]);
        inner.unwrap_or(self.blocks[0].frequency)
    }

    /// Finds the regions in which LLVM could build the frame, around the blocks that need it anyway.
    ///
    /// A region is all that one block dominates. That block is in no loop, and runs less often than
    /// the head of the next region outside.
    pub fn find_regions(&mut self, needy: &[usize]) {
        let mut graph = DiGraph::<(), ()>::new();
        self.blocks.iter().for_each(|_| _ = graph.add_node(()));
        for (from, block) in self.blocks.iter().enumerate() {
            graph.extend_with_edges(block.successors.iter().map(|&to| (from as u32, to as u32)));
        }
        let mut is_in_loop = vec![false; self.blocks.len()];
        for component in tarjan_scc(&graph) {
            let is_loop = component.len() > 1 || graph.contains_edge(component[0], component[0]);
            (component.iter()).for_each(|block| is_in_loop[block.index()] = is_loop);
        }
        let tree = dominators::simple_fast(&graph, NodeIndex::new(0));
        let parent = |block| Some(tree.immediate_dominator(NodeIndex::new(block))?.index());
        let order = self.reverse_postorder();
        let dominated = |head: usize| {
            let mut is_inside = vec![false; self.blocks.len()];
            for &block in &order {
                is_inside[block] = block == head || parent(block).is_some_and(|up| is_inside[up]);
            }
            is_inside
        };
        let upwards = std::iter::successors(needy.first().copied(), |&block| parent(block));
        let (mut regions, mut least) = (Vec::new(), self.blocks[0].frequency);
        for head in upwards.collect_vec().into_iter().rev() {
            let frequency = self.blocks[head].frequency;
            if frequency >= least || is_in_loop[head] {
                continue;
            }
            let is_inside = dominated(head);
            if !needy.iter().all(|&block| is_inside[block]) {
                break;
            } else if self.has_place_to_restore(&is_inside, &is_in_loop) {
                regions.truncate(MAX_REGIONS - 1);
                regions.push((frequency, is_inside));
                least = frequency;
            }
        }
        for (index, block) in self.blocks.iter_mut().enumerate() {
            block.depth = regions.iter().filter(|region| region.1[index]).count();
        }
        self.frame.regions = regions.into_iter().map(|region| region.0).collect();
    }

    /// Whether a region is left from one block, or only for the function's last one.
    fn has_place_to_restore(&self, is_inside: &[bool], is_in_loop: &[bool]) -> bool {
        let next = |block: usize| &self.blocks[block].successors;
        let leaves = |&block: &usize| {
            is_inside[block]
                && (next(block).is_empty() || next(block).iter().any(|&b| !is_inside[b]))
        };
        let exits = (0..self.blocks.len()).filter(leaves).collect_vec();
        let ends = (0..self.blocks.len()).filter(|&block| next(block).is_empty());
        let joins_at = |end: usize| {
            let is_bound = |&block: &usize| is_inside[block] || block == end;
            !is_inside[end] && exits.iter().all(|&exit| next(exit).iter().all(is_bound))
        };
        matches!(exits[..], [only] if !is_in_loop[only] && next(only).len() < 2)
            || ends.exactly_one().is_ok_and(joins_at)
    }
}
