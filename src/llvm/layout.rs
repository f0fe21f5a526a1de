//! Our blocks for LLVM's, with their frequencies.
//!
//! A critical edge that can be split gets an empty block. A block that can be left from its middle,
//! by a call that throws or by `asm goto`, becomes two.

use super::facts::{self, Refusal};
use super::frequency;
use crate::allocate::Block;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// An edge between two of LLVM's blocks, and what takes it.
#[derive(Clone)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub falls_through: bool,
    pub table: Option<usize>,
}

/// Where one of our blocks is in LLVM's function.
#[derive(Clone)]
pub(super) enum Place {
    /// The instructions of a block at these positions.
    Code {
        block: usize,
        range: Range<usize>,
        /// Whether the last of them can leave the block.
        has_side_exit: bool,
    },
    Edge(Edge),
}

/// One of our blocks, still without instructions.
pub(super) struct Laid {
    pub block: Block,
    pub place: Place,
    pub frequency: f64,
}

/// One of LLVM's blocks, or its part before or after a side exit.
struct Piece {
    block: usize,
    range: Range<usize>,
    has_side_exit: bool,
    /// The successors among LLVM's blocks, with their weights.
    edges: Vec<(usize, f64)>,
    /// The weight of going on with the block's next piece.
    onward: f64,
}

/// The position of the instruction that can leave a block before its end.
fn side_exit(facts: &facts::Function, block: &facts::Block) -> Result<Option<usize>, Refusal> {
    let code = &block.instructions;
    if !(block.successors.iter()).any(|edge| facts.blocks[edge.block].landing_pad) {
        return Ok(code.iter().position(|line| line.opcode == "INLINEASM_BR"));
    }
    // Two labels enclose the call that throws.
    let end = code.iter().rposition(|line| line.opcode == "EH_LABEL");
    let before = &code[..end.unwrap_or(0)];
    let start = before.iter().rposition(|line| line.opcode == "EH_LABEL");
    let call = before.iter().rposition(|line| line.call);
    match call > start {
        true => Ok(call),
        false => Err(Refusal::new("exceptions that come from no call")),
    }
}

fn falls_to(facts: &facts::Function, from: usize, to: usize) -> bool {
    let last = facts.blocks[from].instructions.last();
    to == from + 1 && last.is_none_or(|line| !line.barrier)
}

fn branches_to(block: &facts::Block, to: usize) -> bool {
    let mut jumps = (block.instructions.iter().rev()).take_while(|line| line.terminator);
    jumps.any(|line| line.targets.contains(&to))
}

fn pieces(facts: &facts::Function, index: usize) -> Result<Vec<Piece>, Refusal> {
    let block = &facts.blocks[index];
    let (mut edges, mut places) = (Vec::new(), FxHashMap::default());
    for successor in &block.successors {
        let place = *places.entry(successor.block).or_insert(edges.len());
        edges.extend((place == edges.len()).then_some((successor.block, 0.0)));
        edges[place].1 += f64::from(successor.weight);
    }
    // LLVM, too, takes no edge for impossible.
    edges.iter_mut().for_each(|edge| edge.1 = edge.1.max(1.0));
    let piece = |range, edges| Piece {
        block: index,
        range,
        has_side_exit: false,
        edges,
        onward: 0.0,
    };
    let Some(exit) = side_exit(facts, block)? else {
        return Ok(vec![piece(0..block.instructions.len(), edges)]);
    };
    let is_pad = |to: usize| facts.blocks[to].landing_pad;
    let is_early = |to| is_pad(to) || block.instructions[exit].targets.contains(&to);
    let is_late = |to| {
        !is_early(to) || (!is_pad(to) && (falls_to(facts, index, to) || branches_to(block, to)))
    };
    let early = edges.iter().copied().filter(|edge| is_early(edge.0));
    let late = (edges.iter().copied().filter(|edge| is_late(edge.0))).collect_vec();
    let head = Piece {
        has_side_exit: true,
        onward: late.iter().map(|edge| edge.1).sum::<f64>().max(1.0),
        ..piece(0..exit + 1, early.collect())
    };
    Ok(vec![head, piece(exit + 1..block.instructions.len(), late)])
}

/// For each block that is the only one to jump through a table, that table.
fn own_tables(facts: &facts::Function) -> FxHashMap<usize, usize> {
    let set = |blocks: &mut dyn Iterator<Item = usize>| blocks.sorted().dedup().collect_vec();
    let tables = (facts.tables.iter().enumerate())
        .map(|(index, table)| (set(&mut table.blocks.iter().copied()), index))
        .into_group_map();
    let jumps = (facts.blocks.iter().enumerate())
        .filter(|(_, block)| block.instructions.last().is_some_and(|last| last.indirect))
        .map(|(index, block)| (set(&mut block.successors.iter().map(|s| s.block)), index))
        .into_group_map();
    let own = jumps.iter().filter_map(|(targets, blocks)| {
        let is_computed = targets.iter().any(|&to| facts.blocks[to].address_taken);
        match (&blocks[..], &tables.get(targets)?[..]) {
            (&[block], &[table]) if !is_computed => Some((block, table)),
            _ => None,
        }
    });
    own.collect()
}

/// Our blocks in order. Those on a block's edges follow it.
pub(super) fn lay_out(facts: &facts::Function) -> Result<Vec<Laid>, Refusal> {
    let (mut all, mut firsts) = (Vec::new(), Vec::new());
    for index in 0..facts.blocks.len() {
        firsts.push(all.len());
        all.extend(pieces(facts, index)?);
    }
    let probabilities = |(index, piece): (usize, &Piece)| {
        let edges = piece.edges.iter().map(|&(to, weight)| (firsts[to], weight));
        let edges = edges.chain(piece.has_side_exit.then_some((index + 1, piece.onward)));
        let total: f64 = edges.clone().map(|edge| edge.1).sum();
        edges.map(|(to, weight)| (to, weight / total)).collect_vec()
    };
    let graph = all.iter().enumerate().map(probabilities).collect_vec();
    let entrances = graph.iter().flatten().counts_by(|edge| edge.0);
    let (frequencies, tables) = (frequency::solve(&graph), own_tables(facts));
    let splittable = |piece: &Piece, next: usize| {
        let (from, to) = (piece.block, all[next].block);
        let edge = Edge {
            from,
            to,
            falls_through: falls_to(facts, from, to),
            table: tables.get(&from).copied(),
        };
        let is_critical = piece.edges.len() > 1 && entrances[&next] > 1 && !piece.has_side_exit;
        let is_named = || edge.table.is_some() || branches_to(&facts.blocks[from], to);
        (is_critical && (edge.falls_through || is_named())).then_some(edge)
    };
    let splits = (all.iter().zip(&graph))
        .map(|(piece, edges)| (edges.iter().map(|edge| splittable(piece, edge.0))).collect_vec())
        .collect_vec();
    let mut positions = vec![0];
    for splits in &splits {
        positions.push(positions[positions.len() - 1] + 1 + splits.iter().flatten().count());
    }
    let name = |block: usize| format!("bb.{}", facts.blocks[block].number);
    let laid = |name, successors, place, frequency| Laid {
        block: Block {
            name,
            successors,
            ..Block::default()
        },
        place,
        frequency,
    };
    let mut layout = Vec::new();
    for (index, (piece, splits)) in all.iter().zip(splits).enumerate() {
        let place = Place::Code {
            block: piece.block,
            range: piece.range.clone(),
            has_side_exit: piece.has_side_exit,
        };
        let suffix = if piece.range.start > 0 { "+" } else { "" };
        let own = name(piece.block) + suffix;
        layout.push(laid(own, Vec::new(), place, frequencies[index]));
        for (&(next, probability), split) in graph[index].iter().zip(splits) {
            let mut successor = positions[next];
            if let Some(edge) = split {
                let name = format!("{}-{}", name(edge.from), name(edge.to));
                let frequency = frequencies[index] * probability;
                layout.push(laid(name, vec![successor], Place::Edge(edge), frequency));
                successor = layout.len() - 1;
            }
            layout[positions[index]].block.successors.push(successor);
        }
    }
    Ok(layout)
}
