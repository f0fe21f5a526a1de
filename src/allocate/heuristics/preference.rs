//! Koseki, Komatsu and Nakatani's preference-directed coloring. See models/allocators/preference.md.
//!
//! The precedence graph and the order of selection are the graph heuristic's. The preference graph
//! is the ranges' affinities, pairs, preferences and calls.

use super::call_cost;
use super::palette::{Gains, Palette};
use super::ranges::Ranges;
use super::rounds::{self, Policy};
use crate::Result;
use crate::allocate::{Allocator, MAX_REGISTERS, Register, Registers, Task};
use crate::coalesce::Node;
use crate::coalesce::heuristics::precedence::{Chooser, Precedence};
use crate::coalesce::heuristics::simplify::value_order_by;
use crate::core::{Cost, Options};
use itertools::Itertools;
use std::cmp::Reverse;
use std::path::PathBuf;

#[derive(Default)]
pub(in crate::allocate) struct Preference {
    coalescing_only: bool,
    /// The folder that receives the drawings.
    graphs: Option<PathBuf>,
}

impl Preference {
    pub fn new(options: &mut Options) -> Self {
        Self {
            coalescing_only: options.choice("preferences", &[("all", false), ("coalescing", true)]),
            graphs: options.folder("graphs"),
        }
    }
}

struct Selection<'a, 'b> {
    ranges: &'a Ranges,
    palette: &'b mut Palette<'a>,
    /// By node: the registers that its neighbors have left it.
    free: Vec<Registers>,
    /// By node: the registers that its partners in copies have.
    wanted: Vec<Registers>,
    coalescing_only: bool,
}

impl Selection<'_, '_> {
    fn gains(&self, node: Node) -> Gains {
        let (free, registers) = (self.free[node], &self.palette.registers);
        if self.coalescing_only {
            let mut gains = [0; MAX_REGISTERS];
            for link in self.ranges.graph.links(node) {
                // As in the palette, a partner that may still follow counts half.
                let (set, share) =
                    registers[link.to].map_or((self.free[link.to], 1), |r| (Registers::only(r), 2));
                set.iter()
                    .for_each(|r| gains[r.index()] += share * link.weight);
            }
            return gains;
        }
        let mut gains = self
            .palette
            .gains(&[node], free, |partner| self.free[partner]);
        for &(mate, offset, cost) in self
            .palette
            .mates(node)
            .iter()
            .filter(|pair| registers[pair.0].is_none())
        {
            let beside = self.free[mate]
                .iter()
                .filter_map(|r| r.0.checked_add_signed(offset));
            for register in beside.filter(|&index| usize::from(index) < MAX_REGISTERS) {
                gains[usize::from(register)] += cost;
            }
        }
        gains
    }
}

impl Chooser for Selection<'_, '_> {
    /// The gain between a range's best free register and its worst.
    fn urgency(&self, node: Node) -> Cost {
        if self.free[node].len() == 1 {
            return Cost::MAX;
        }
        let gains = self.gains(node);
        let span = self.free[node].iter().map(|r| gains[r.index()]).minmax();
        span.into_option().map_or(0, |(worst, best)| best - worst)
    }

    fn choose(&mut self, node: Node, touched: &mut Vec<Node>) {
        let graph = &self.ranges.graph;
        let waiting = graph
            .neighbors(node)
            .iter()
            .filter(|&&other| self.palette.registers[other].is_none());
        let wanted = waiting.fold(Registers::EMPTY, |all, &other| all | self.wanted[other]);
        // Of equally good registers it takes one that spoils no neighbor's preference.
        let gains = self.gains(node);
        let rank = |r: &Register| (Reverse(gains[r.index()]), wanted.contains(*r));
        let Some(register) = self.free[node].iter().min_by_key(rank) else {
            return;
        };
        self.palette.assign(&[node], register);
        for &neighbor in graph.neighbors(node) {
            if self.free[neighbor].contains(register) {
                self.free[neighbor].remove(register);
                touched.push(neighbor);
            }
        }
        for link in graph.links(node) {
            self.wanted[link.to].insert(register);
            touched.push(link.to);
        }
        touched.extend(self.palette.mates(node).iter().map(|pair| pair.0));
    }
}

fn precedence(ranges: &Ranges) -> Precedence {
    let graph = &ranges.graph;
    let order = value_order_by(graph, |node| {
        let cost = ranges
            .spill_cost(&[node])
            .map_or(f64::INFINITY, |cost| cost as f64);
        let ratio = cost / (1 + graph.neighbors(node).len()) as f64;
        (ratio.to_bits(), Reverse(graph.allowed(node).len()))
    });
    Precedence::new(graph, &order)
}

impl Preference {
    /// The precedence graph and the preference graph, in DOT.
    fn draw(&self, task: &Task, ranges: &Ranges, precedence: &Precedence) -> [String; 2] {
        let graph = &ranges.graph;
        let set = |registers: Registers| {
            let mut names = registers.iter().map(|r| task.target.register_name(r));
            format!("{:?}", names.join(" "))
        };
        let id = |node: Node| match graph.is_register(node) {
            true => set(graph.allowed(node)),
            false => node.to_string(),
        };
        let label = |node| {
            format!(
                "  {node} [shape=ellipse, label={:?}]\n",
                ranges.name(task.function, node)
            )
        };
        let nodes: String = graph.values().map(label).collect();
        let (mut order, mut preferences) = (nodes.clone(), nodes);
        let mut prefer = |from: Node, to: String, kind: &str, weight: Cost| {
            preferences += &format!("  {from} -> {to} [label=\"{kind} {weight}\"]\n");
        };
        for affinity in graph.affinities() {
            prefer(affinity.v, id(affinity.u), "same", affinity.weight);
        }
        if !self.coalescing_only {
            for &(first, second, cost) in &ranges.pairs {
                prefer(first, id(second), "next", cost);
            }
            for node in graph.values() {
                let range = &ranges.ranges[node];
                range
                    .preferences
                    .iter()
                    .for_each(|&(wanted, cost)| prefer(node, set(wanted), "prefers", cost));
                for &(clobbers, cost) in &range.calls {
                    prefer(
                        node,
                        set(graph.allowed(node) - clobbers),
                        "non-volatile",
                        cost,
                    );
                }
            }
        }
        for node in graph.values() {
            order.extend(
                precedence
                    .successors(node)
                    .iter()
                    .map(|next| format!("  {node} -> {next}\n")),
            );
        }
        [order, preferences].map(|body| format!("digraph {{\n  node [shape=box]\n{body}}}\n"))
    }
}

impl Allocator for Preference {
    fn allocate(&self, task: &Task) -> Result<()> {
        let policy = Policy {
            saves_around_calls: !self.coalescing_only,
            ..Policy::default()
        };
        let mut drawings = None;
        rounds::allocate(task, policy, |ranges, palette| {
            let (graph, optional) = (&ranges.graph, palette.unsaved);
            let precedence = precedence(ranges);
            drawings = self
                .graphs
                .as_ref()
                .map(|folder| (folder, self.draw(task, ranges, &precedence)));
            let mut selection = Selection {
                ranges,
                free: graph.nodes().map(|node| graph.allowed(node)).collect(),
                wanted: graph
                    .nodes()
                    .map(|node| {
                        graph
                            .links(node)
                            .iter()
                            .filter_map(|link| palette.registers[link.to])
                            .collect()
                    })
                    .collect(),
                palette,
                coalescing_only: self.coalescing_only,
            };
            precedence.select(graph, &mut selection);
            if !self.coalescing_only {
                call_cost::spill_where_cheaper(ranges, palette, optional);
            }
        })?;
        drawings.map_or(Ok(()), |(folder, [order, preferences])| {
            task.write(folder, "precedence", ".dot", order)?;
            task.write(folder, "preference", ".dot", preferences)
        })
    }
}
