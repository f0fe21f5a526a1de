//! Chaitin and Briggs's optimistic coloring, with George and Appel's iterated coalescing.
//!
//! Simplification is the graph heuristic `iterated`'s. Where it is blocked, the range with the least
//! spill cost for each neighbor is pushed, and spilled only if it then finds no register.
//! models/allocators/chaitin-briggs.md describes the options.

use super::call_cost;
use super::candidates::{self, Candidates, Measure};
use super::palette::Palette;
use super::ranges::Ranges;
use super::rounds::{self, Policy};
use crate::Result;
use crate::allocate::{Allocator, Register, Task};
use crate::coalesce::Node;
use crate::coalesce::heuristics::iterated::{self, Removal};
use crate::coalesce::heuristics::merging::Merging;
use crate::coalesce::heuristics::optimistic::best_subset;
use crate::coalesce::heuristics::pieces::Splitter;
use crate::core::{Cost, Options};
use itertools::Itertools;

#[derive(Default)]
pub(in crate::allocate) struct ChaitinBriggs {
    pessimistic: bool,
    optimistic_coalescing: bool,
    call_cost: bool,
    best_of_three: bool,
    partial: bool,
    class_test: bool,
}

impl ChaitinBriggs {
    pub fn new(options: &mut Options) -> Self {
        Self {
            pessimistic: options
                .choice("spilling", &[("optimistic", false), ("pessimistic", true)]),
            optimistic_coalescing: options
                .choice("coalescing", &[("iterated", false), ("optimistic", true)]),
            call_cost: options.switch("call-cost", false),
            best_of_three: options.choice("choice", &[("chaitin", false), ("bernstein", true)]),
            partial: options.switch("partial", false),
            class_test: options.choice("test", &[("degree", false), ("smith-holloway", true)]),
        }
    }

    /// The variant `partial=on`.
    pub fn spilling_partially() -> Self {
        Self {
            partial: true,
            ..Self::default()
        }
    }
}

fn names(task: &Task, ranges: &Ranges, nodes: &[Node]) -> String {
    nodes
        .iter()
        .map(|&node| ranges.name(task.function, node))
        .join("+")
}

/// A free register for a group, and a caller-saved one if all of it `yields` and can have one.
fn choose(task: &Task, palette: &Palette, yields: &[bool], group: &[Node]) -> Option<Register> {
    let free = palette.free(group);
    let modest = free - task.target.callee_saved;
    let is_modest = !modest.is_empty() && group.iter().all(|&node| yields[node]);
    palette.cheapest(group, if is_modest { modest } else { free })
}

impl ChaitinBriggs {
    fn simplify<'a>(
        &self,
        task: &Task,
        ranges: &'a Ranges,
        palette: &Palette,
        measure: Measure,
    ) -> (Merging<'a>, Vec<Removal>) {
        let mut merging = match self.optimistic_coalescing {
            true => Merging::aggressive(&ranges.graph),
            false => Merging::new(&ranges.graph),
        };
        if self.class_test {
            merging = merging.with_class_test();
        }
        let mut benefits = vec![0; ranges.graph.node_count()];
        if self.call_cost {
            let each = call_cost::benefits(task, ranges, palette);
            ranges
                .graph
                .values()
                .for_each(|node| benefits[merging.root(node)] += each[node]);
        }
        let mut candidates = None;
        iterated::simplify(merging, benefits, |merging| {
            candidates
                .get_or_insert_with(|| Candidates::new(ranges, merging, measure))
                .pop(merging)
        })
    }

    fn color(&self, task: &Task, ranges: &Ranges, palette: &mut Palette, measure: Measure) {
        let (graph, optional) = (&ranges.graph, palette.unsaved);
        let (merging, stack) = self.simplify(task, ranges, palette, measure);
        let members = merging.members();
        let names = |root: Node| names(task, ranges, &members[root]);
        let yields = match self.call_cost {
            true => call_cost::yielding(task, ranges, palette),
            false => vec![false; graph.node_count()],
        };
        for register in graph
            .colors()
            .iter()
            .filter(|r| !members[r.register()].is_empty())
        {
            palette.assign(&members[register.register()], register);
            task.trace(|| {
                format!(
                    "precolor {}: {}",
                    names(register.register()),
                    task.target.register_name(register)
                )
            });
        }
        for &Removal { root, is_safe } in &stack {
            let reason = if is_safe {
                "trivially colorable"
            } else {
                "spill candidate"
            };
            task.trace(|| format!("remove {}: {reason}", names(root)));
        }
        let (mut splitter, mut leftovers) = (Splitter::new(graph), Vec::new());
        for &Removal { root, is_safe } in stack.iter().rev() {
            let group = &members[root];
            if self.pessimistic && !is_safe && ranges.spill_cost(group).is_some() {
                // Spill code that was merged into the group still needs its register.
                leftovers.extend(
                    group
                        .iter()
                        .filter(|&&node| ranges.ranges[node].value.is_none()),
                );
                continue;
            }
            let register = choose(task, palette, &yields, group);
            task.trace(|| {
                let name = register.map_or("none is free", |r| task.target.register_name(r));
                format!("assign {}: {name}", names(root))
            });
            if let Some(register) = register {
                palette.assign(group, register);
            } else if self.optimistic_coalescing {
                let free = |node| palette.free(&[node]);
                if let Some((register, subset)) =
                    best_subset(graph, &mut splitter, &palette.registers, free, group)
                {
                    palette.assign(&subset, register);
                }
                leftovers.extend(
                    group
                        .iter()
                        .filter(|&&node| palette.registers[node].is_none()),
                );
            }
        }
        for node in leftovers {
            palette.select(&[node]);
        }
        if self.call_cost {
            call_cost::spill_where_cheaper(ranges, palette, optional);
        }
    }

    fn assign<'a>(&self, task: &Task, ranges: &'a Ranges, palette: &mut Palette<'a>) {
        if !self.best_of_three {
            return self.color(
                task,
                ranges,
                palette,
                Measure {
                    power: 1,
                    areas: None,
                },
            );
        }
        let areas = candidates::areas(task.function, ranges);
        let (blank, mut least) = (palette.clone(), Cost::MAX);
        for (power, areas) in [(2, None), (1, Some(&*areas)), (2, Some(&*areas))] {
            let mut attempt = blank.clone();
            self.color(task, ranges, &mut attempt, Measure { power, areas });
            let losers = rounds::victims(ranges, &attempt.registers)
                .into_iter()
                .unique();
            let cost =
                ranges.spill_cost(&losers.filter_map(|value| ranges.nodes[value]).collect_vec());
            if cost.unwrap_or(0) < least {
                (*palette, least) = (attempt, cost.unwrap_or(0));
            }
            if cost.is_none() {
                return;
            }
        }
    }
}

impl Allocator for ChaitinBriggs {
    fn allocate(&self, task: &Task) -> Result<()> {
        let policy = Policy {
            saves_around_calls: self.call_cost,
            partial: self.partial,
            ..Policy::default()
        };
        rounds::allocate(task, policy, |ranges, palette| {
            self.assign(task, ranges, palette)
        })
    }
}
