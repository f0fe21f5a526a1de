//! Scholz and Eckstein's allocator: each range chooses a register or memory, in one PBQP.
//! See models/allocators/pbqp.md.

use super::palette::Palette;
use super::ranges::Ranges;
use super::rounds::{self, Policy};
use crate::Result;
use crate::allocate::{Allocator, Register, Registers, Task};
use crate::coalesce::Node;
use crate::core::{Cost, Options};
use crate::pbqp::{FORBIDDEN, Matrix, Pbqp, Progress};
use itertools::iproduct;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::rc::Rc;

#[derive(Default)]
pub(in crate::allocate) struct ScholzEckstein {
    exact: bool,
}

impl ScholzEckstein {
    pub fn new(options: &mut Options) -> Self {
        let exact = options.switch("exact", false);
        Self { exact }
    }
}

/// What two ranges pay if both are in registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Relation {
    Interference,
    Copy(Cost),
    Pair(Cost),
}

impl Relation {
    fn cost(self, first: Register, second: Register) -> f64 {
        match self {
            Self::Interference if first == second => FORBIDDEN,
            Self::Copy(cost) if first != second => cost as f64,
            Self::Pair(cost) if first.0 + 1 != second.0 => cost as f64,
            _ => 0.0,
        }
    }
}

struct Encoding<'a> {
    ranges: &'a Ranges,
    /// The registers that cost a save, which no edge can express.
    dear: Registers,
}

impl Encoding<'_> {
    /// The labels, with `None` for memory. Ties go to the first, so the dear registers come late.
    fn labels(&self, allowed: Registers) -> impl Iterator<Item = Option<Register>> + Clone + use<> {
        let registers = (allowed - self.dear)
            .iter()
            .chain((allowed & self.dear).iter());
        registers.map(Some).chain([None])
    }

    fn node_cost(&self, node: Node, label: Option<Register>) -> f64 {
        let graph = &self.ranges.graph;
        let Some(register) = label else {
            return self
                .ranges
                .spill_cost(&[node])
                .map_or(FORBIDDEN, |cost| cost as f64);
        };
        let fixed = graph
            .links(node)
            .iter()
            .take_while(|link| graph.is_register(link.to));
        let copies = fixed.map(|link| (graph.allowed(link.to), link.weight));
        let preferences = copies.chain(self.ranges.ranges[node].preferences.iter().copied());
        preferences
            .filter(|(wanted, _)| !wanted.contains(register))
            .map(|(_, cost)| cost)
            .sum::<Cost>() as f64
    }

    fn problem(&self) -> Pbqp {
        let (graph, mut problem) = (&self.ranges.graph, Pbqp::default());
        for node in graph.values() {
            let labels = self.labels(graph.allowed(node));
            problem.add_node(labels.map(|label| self.node_cost(node, label)).collect());
        }
        let interferences = graph
            .interferences()
            .map(|(u, v)| (u, v, Relation::Interference));
        let copies = graph
            .affinities()
            .iter()
            .map(|a| (a.u, a.v, Relation::Copy(a.weight)));
        let pairs = self
            .ranges
            .pairs
            .iter()
            .map(|&(u, v, cost)| (u, v, Relation::Pair(cost)));
        let mut matrices = FxHashMap::default();
        for (u, v, relation) in interferences.chain(copies).chain(pairs) {
            if graph.is_register(u.min(v)) || u == v {
                continue;
            }
            let (rows, columns) = (graph.allowed(u), graph.allowed(v));
            let matrix = matrices
                .entry((rows, columns, relation))
                .or_insert_with(|| {
                    let cells = iproduct!(self.labels(rows), self.labels(columns));
                    let entries =
                        cells.map(|(p, q)| p.zip(q).map_or(0.0, |(p, q)| relation.cost(p, q)));
                    Rc::new(Matrix::Dense {
                        columns: columns.len() + 1,
                        entries: entries.collect(),
                    })
                });
            let [u, v] = [u, v].map(|node| node.index() - graph.registers());
            problem.add_edge(u, v, matrix.clone());
        }
        problem
    }

    fn assign(&self, labels: &[u32], palette: &mut Palette) {
        let graph = &self.ranges.graph;
        for (node, &label) in graph.values().zip(labels) {
            let register = self
                .labels(graph.allowed(node))
                .nth(label as usize)
                .flatten();
            // After a wrong guess of the heuristic, spill code can be left without a legal label.
            if let Some(register) = register.filter(|&r| palette.free(&[node]).contains(r)) {
                palette.assign(&[node], register);
            }
        }
    }
}

/// The best labels that branch and bound finds in half of the time left.
fn search(task: &Task, problem: Pbqp, reports_bound: bool) -> Option<Vec<u32>> {
    let mut best = None;
    problem.solve(
        FORBIDDEN,
        &Cell::new(task.session.deadline.share(0.5)),
        None,
        &mut |progress| {
            match progress {
                Progress::Choice(labels) => best = Some(labels.to_vec()),
                Progress::Bound(bound) if reports_bound && bound.is_finite() => {
                    task.raise_model_bound(bound as Cost)
                }
                _ => {}
            }
            FORBIDDEN
        },
    );
    best
}

fn run(task: &Task, exact: bool) -> Result<()> {
    // Later rounds have fixed some spills, so only the first one's bound holds for the model.
    let mut is_first = true;
    let policy = Policy {
        assigns_all: exact,
        divides_time: exact,
        ..Policy::default()
    };
    rounds::allocate(task, policy, |ranges, palette| {
        let encoding = Encoding {
            ranges,
            dear: palette.unsaved,
        };
        let found = exact.then(|| search(task, encoding.problem(), std::mem::take(&mut is_first)));
        let labels = found.flatten().unwrap_or_else(|| {
            encoding
                .problem()
                .solve_heuristically(task.session.deadline.share(0.8))
        });
        encoding.assign(&labels, palette);
    })
}

impl Allocator for ScholzEckstein {
    fn allocate(&self, task: &Task) -> Result<()> {
        run(task, false)?;
        if self.exact { run(task, true) } else { Ok(()) }
    }
}
