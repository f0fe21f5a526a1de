//! Allocation on SSA form, whose graphs are chordal: spill, color, coalesce, and only then remove φ.
//! See models/allocators/chordal.md.

mod pressure;
mod ssa;

use super::rounds;
use crate::Result;
use crate::allocate::ir::surroundings::Surroundings;
use crate::allocate::model::assignment::Assignment;
use crate::allocate::toolbox::Toolbox;
use crate::allocate::{Allocator, Register, Registers, Task, Value};
use crate::coalesce::cliques::maximum_cardinality_order_from;
use crate::coalesce::graph::Draft;
use crate::coalesce::heuristics::greedy;
use crate::coalesce::{Coalescer, Graph, Node};
use crate::core::Options;
use crate::core::catalog::Named;
use itertools::Itertools;
use pressure::Spiller;
use ssa::Ssa;
use std::path::PathBuf;

const DEFAULT_COALESCER: &str = "recolor";

pub(in crate::allocate) struct Chordal {
    coalescer: Option<Named<dyn Coalescer>>,
    /// The folder that receives the coalescing problems.
    graphs: Option<PathBuf>,
}

impl Chordal {
    pub fn new(options: &mut Options, toolbox: &Toolbox) -> Self {
        Self {
            coalescer: toolbox.coalescer(options, DEFAULT_COALESCER),
            graphs: options.folder("graphs"),
        }
    }

    pub fn by_default(toolbox: &Toolbox) -> Self {
        Self {
            coalescer: Some(toolbox.own_coalescer(DEFAULT_COALESCER)),
            graphs: None,
        }
    }
}

impl Ssa {
    /// The interferences between the roots. Every other node is left without neighbors.
    fn graph(&self, registers: usize) -> Graph {
        let mut draft = Draft::new(registers);
        for node in (registers..self.owners.len()).map(Node::new) {
            draft.add_value(node, self.split.allowed[node]);
        }
        let pairs = self.split.interferences.iter();
        draft.interferences = pairs
            .map(|&(u, v)| (self.split.root(u), self.split.root(v)))
            .collect();
        draft.finish()
    }

    /// The lowest free register for each root in turn, and one of the `dear` only if it must be.
    fn color(&self, graph: &Graph, dear: Registers) -> Vec<Option<Register>> {
        let first = self.constrained.iter().map(|&node| self.split.root(node));
        let first = first
            .sorted_by_key(|&node| graph.allowed(node).len())
            .collect_vec();
        let mut colors = graph.colors().iter().map(Some).collect_vec();
        colors.resize(graph.node_count(), None);
        for node in maximum_cardinality_order_from(graph, &first) {
            let free = graph.allowed(node)
                - graph
                    .neighbors(node)
                    .iter()
                    .filter_map(|&other| colors[other])
                    .collect();
            colors[node] = (free - dear).first().or(free.first());
        }
        graph
            .nodes()
            .map(|node| colors[self.split.root(node)])
            .collect()
    }

    /// For each node without a register: its value, or for spill code the lightest neighbor's.
    fn victims(&self, graph: &Graph, colors: &[Option<Register>], weights: &[f64]) -> Vec<Value> {
        let victim = |node: Node| {
            let rivals = graph
                .neighbors(node)
                .iter()
                .filter_map(|&other| self.owners[other]);
            self.owners[node].or_else(|| rivals.min_by(|&a, &b| weights[a].total_cmp(&weights[b])))
        };
        graph
            .values()
            .filter(|&node| colors[node].is_none())
            .filter_map(victim)
            .collect()
    }
}

impl Chordal {
    fn finish(&self, task: &Task, ssa: Ssa, colors: &[Register], dear: Registers) -> Result<()> {
        let (function, target, session) = (task.function, task.target, task.session);
        task.offer(ssa.split.allocation(function, colors))?;
        // Coalescing does not see the cost of a save, so it gets no register that would add one.
        let used: Registers = colors[target.register_count()..].iter().copied().collect();
        let paid = Registers::all(target.register_count()) - (dear - used);
        let assignment = Assignment::of(function, target, ssa.split, paid);
        if let Some(folder) = &self.graphs {
            assignment.write_graphs(task, folder, paid)?;
        }
        if let Some(coalescer) = &self.coalescer {
            match assignment.solve(coalescer, session.deadline.share(0.9), session.seed)? {
                Some(assigned) => drop(task.offer(assigned.allocation)?),
                None => task.say("not coalesced: the coalescer found no coloring"),
            }
        }
        Ok(())
    }
}

impl Allocator for Chordal {
    fn allocate(&self, task: &Task) -> Result<()> {
        let (function, target) = (task.function, task.target);
        let around = Surroundings::of_function(function);
        let dear = target.callee_saved - function.always_written();
        let mut spiller = Spiller::new(task, &around);
        spiller.lower();
        loop {
            let ssa = Ssa::new(task, &around, &spiller.spilled);
            let graph = ssa.graph(target.register_count());
            let colors = ssa.color(&graph, dear);
            // Overlapping classes and edges that cannot be split are outside the theory.
            let victims = ssa.victims(&graph, &colors, &spiller.weights);
            if victims.is_empty() {
                let reordered = || {
                    greedy::color(&graph).map(|found| {
                        graph
                            .nodes()
                            .map(|node| found[ssa.split.root(node)])
                            .collect()
                    })
                };
                match colors
                    .into_iter()
                    .collect::<Option<Vec<_>>>()
                    .or_else(reordered)
                {
                    Some(colors) => self.finish(task, ssa, &colors, dear)?,
                    None => rounds::give_up(task),
                }
                return Ok(());
            }
            for value in victims {
                task.trace(|| format!("spill {}: no color", function.values[value].name));
                spiller.spilled[value] = true;
            }
        }
    }
}
