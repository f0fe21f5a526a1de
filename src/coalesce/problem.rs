//! A coalescing problem exactly as its file states it.

use super::{Cost, Node};

/// The most registers that a problem may have.
pub const MAX_REGISTERS: usize = 64;
/// The most nodes that a problem may have, registers included.
pub const MAX_NODES: usize = 4_000_000;
/// The largest total weight. Elimination computes exactly up to it.
pub const MAX_WEIGHT: Cost = 1_000_000_000_000;

/// A wish that two nodes get the same color.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Affinity {
    /// One end.
    pub u: Node,
    /// The other end.
    pub v: Node,
    /// What it costs to give them different colors.
    pub weight: Cost,
}

/// A graph to color. Nodes `0..K` are the machine registers, and node i has color i.
///
/// Edges are kept as given, with loops and repeats, so that the checker judges the input itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    nodes: usize,
    registers: usize,
    interferences: Vec<(Node, Node)>,
    affinities: Vec<Affinity>,
    weight: Cost,
}

impl Problem {
    /// A problem with no edges, or the reason why these sizes make none.
    pub fn new(nodes: usize, registers: usize) -> Result<Self, String> {
        if !(1..=MAX_REGISTERS).contains(&registers) {
            Err(format!(
                "K is {registers}, but must be from 1 to {MAX_REGISTERS}"
            ))
        } else if nodes > MAX_NODES {
            Err(format!("N is {nodes}, over the limit of {MAX_NODES} nodes"))
        } else if nodes < registers {
            Err(format!(
                "N is {nodes}, but must count the {registers} registers"
            ))
        } else {
            Ok(Self {
                nodes,
                registers,
                interferences: Vec::new(),
                affinities: Vec::new(),
                weight: 0,
            })
        }
    }

    fn node(&self, index: usize) -> Result<Node, String> {
        if index < self.nodes {
            Ok(Node::new(index))
        } else {
            Err(format!("node {index} is out of range: N is {}", self.nodes))
        }
    }

    /// Forbids two nodes to share a color.
    pub fn add_interference(&mut self, u: usize, v: usize) -> Result<(), String> {
        self.interferences.push((self.node(u)?, self.node(v)?));
        Ok(())
    }

    /// Charges `weight` if two nodes get different colors. The weights of repeated pairs add.
    pub fn add_affinity(&mut self, u: usize, v: usize, weight: Cost) -> Result<(), String> {
        let (u, v) = (self.node(u)?, self.node(v)?);
        if weight > MAX_WEIGHT - self.weight {
            return Err("the total weight passes the limit of 1e12".into());
        }
        self.weight += weight;
        self.affinities.push(Affinity { u, v, weight });
        Ok(())
    }

    /// N, the number of nodes with the registers.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// K, the number of registers.
    pub fn registers(&self) -> usize {
        self.registers
    }

    /// The pairs that must differ.
    pub fn interferences(&self) -> &[(Node, Node)] {
        &self.interferences
    }

    /// The pairs that should agree.
    pub fn affinities(&self) -> &[Affinity] {
        &self.affinities
    }

    /// The total weight of the affinities.
    pub fn weight(&self) -> Cost {
        self.weight
    }
}
