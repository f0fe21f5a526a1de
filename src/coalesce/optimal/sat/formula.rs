//! The legal colorings of a graph as a formula.
//!
//! Its variables are the colors of each node, then the columns of a model, and then the counters'.

use super::facts::Reason;
use super::ledger::Ledger;
use super::literal::Literal;
use super::solver::{Core, Outcome, Reach, Solver};
use crate::coalesce::cliques::maximum_cardinality_order;
use crate::coalesce::{Affinity, Color, ColorSet, Coloring, Graph, Node};
use crate::core::{Deadline, Result};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::sync::Arc;

/// For an attempt to drop members of a core, which only saves later work.
const FEW_CONFLICTS: u64 = 20;

/// The largest [size](Formula::size) of a formula. It takes about 500 MiB, and cannot be stopped while it is built.
const MAX_SIZE: usize = 1 << 24;

pub(crate) struct Formula<'a> {
    graph: &'a Graph,
    pub solver: Solver,
    /// By node: the variable of its lowest color.
    first_colors: Vec<usize>,
    pub ledger: Option<Ledger>,
}

impl<'a> Formula<'a> {
    /// Whether the graph's formula is small enough to build.
    pub fn fits(graph: &Graph) -> bool {
        Self::size(graph) <= MAX_SIZE
    }

    /// About how many binary clauses would take as much room as the graph's formula.
    pub fn size(graph: &Graph) -> usize {
        let edges = graph.interferences().count() + 8 * graph.affinities().len();
        (graph.registers() / 2 * graph.node_count() + edges) * graph.registers()
    }

    /// With the number of the model's `columns`, it keeps a ledger.
    pub fn new(graph: &'a Graph, columns: Option<usize>) -> Self {
        let mut formula = Self {
            graph,
            solver: Solver::new(columns.is_some()),
            first_colors: vec![0; graph.node_count()],
            ledger: None,
        };
        // In this order, a chordal graph is colored without a conflict.
        let registers = graph.colors().iter().map(Color::register);
        let order = registers
            .chain(maximum_cardinality_order(graph))
            .collect_vec();
        for &v in &order {
            let colors = graph
                .allowed(v)
                .iter()
                .map(|_| formula.solver.add_variable())
                .collect_vec();
            formula.first_colors[v] = colors.first().map_or(0, |literal| literal.variable());
            formula.state(&colors, Reason::Local);
            let absences = colors.iter().map(|&literal| !literal).collect_vec();
            if colors.len() > 1 {
                let fact = (formula.solver.facts).state(&absences, colors.len() - 1, Reason::Local);
                for [&a, &b] in absences.iter().array_combinations() {
                    formula.solver.add_binary([a, b], fact);
                }
            }
        }
        let mut separated = FxHashSet::default();
        for clique in graph.cliques() {
            let pairs = clique.iter().copied().array_combinations();
            formula.separate(
                clique,
                &pairs.filter(|&pair| separated.insert(pair)).collect_vec(),
            );
            formula.fill(clique);
        }
        formula.ledger = columns.map(|columns| Ledger::new(graph, &order, columns));
        formula
    }

    /// Keeps some pairs of a clique's members apart.
    fn separate(&mut self, clique: &[Node], pairs: &[[Node; 2]]) {
        for c in self.graph.colors().iter() {
            let absences = clique
                .iter()
                .filter_map(|&v| Some(!self.has(v, c)?))
                .collect_vec();
            if absences.len() > 1 {
                let fact = (self.solver.facts).state(
                    &absences,
                    absences.len() - 1,
                    Reason::Clique(Box::default()),
                );
                for &[u, v] in pairs {
                    if let Some((a, b)) = self.has(u, c).zip(self.has(v, c)) {
                        self.solver.add_binary([!a, !b], fact);
                    }
                }
            }
        }
    }

    /// Where some members of a clique have just as many colors as they need, each color is taken.
    /// Clause learning would need exponential time to find that out.
    fn fill(&mut self, clique: &[Node]) {
        let graph = self.graph;
        let sets = clique.iter().map(|&v| graph.allowed(v));
        let open = sets.clone().fold(ColorSet::EMPTY, |open, set| open | set);
        for colors in sets
            .chain([open])
            .filter(|set| set.len() <= clique.len())
            .sorted()
            .dedup()
        {
            let confined = clique
                .iter()
                .filter(|&&v| graph.allowed(v).is_subset(colors))
                .collect_vec();
            for c in colors.iter().filter(|_| confined.len() >= colors.len()) {
                let holders = confined
                    .iter()
                    .filter_map(|&&v| self.has(v, c))
                    .collect_vec();
                let others = confined.iter().filter(|&&&v| self.has(v, c).is_none());
                self.state(
                    &holders,
                    Reason::Clique(others.map(|&&v| graph.label(v).0).collect()),
                );
            }
        }
    }

    /// Adds a clause, none of whose literals repeats.
    pub fn state(&mut self, clause: &[Literal], reason: Reason) {
        let fact = self.solver.facts.state(clause, 1, reason);
        self.solver.enforce(fact);
    }

    /// `None` if the color is not allowed.
    fn has(&self, v: Node, c: Color) -> Option<Literal> {
        let allowed = self.graph.allowed(v);
        let lower = allowed.mask() & (ColorSet::only(c).mask() - 1);
        (allowed.contains(c))
            .then(|| Literal::of(self.first_colors[v] + lower.count_ones() as usize))
    }

    /// The next column: a literal that must hold unless both ends of the affinity have one color.
    pub fn split(&mut self, Affinity { u, v, .. }: Affinity) -> Literal {
        let split = self.solver.add_variable();
        for (one, other) in [(u, v), (v, u)] {
            for c in self.graph.allowed(one).iter() {
                let clause = [
                    Some(split),
                    self.has(one, c).map(|has| !has),
                    self.has(other, c),
                ];
                let clause: SmallVec<[_; 3]> = clause.into_iter().flatten().collect();
                self.state(&clause, Reason::Local);
            }
        }
        split
    }

    /// The next column: a literal that holds just if the value's color is in the class.
    pub fn membership(&mut self, v: Node, class: ColorSet) -> Literal {
        let (inside, allowed) = (self.solver.add_variable(), self.graph.allowed(v));
        for (side, colors) in [(inside, allowed & class), (!inside, allowed - class)] {
            let mut clause = colors.iter().filter_map(|c| self.has(v, c)).collect_vec();
            for &has in &clause {
                self.state(&[!has, side], Reason::Local);
            }
            clause.push(!side);
            self.state(&clause, Reason::Local);
        }
        inside
    }

    /// Searches for a coloring that satisfies `assumed`, for at most so many conflicts.
    pub fn attempt(&mut self, assumed: &[Literal], conflicts: u64) -> Result<Outcome> {
        self.solver.solve(assumed, conflicts, Reach::All)
    }

    /// Makes the next attempt start from a coloring.
    pub fn suggest(&mut self, coloring: &[Color]) {
        for (v, c) in itertools::iproduct!(self.graph.values(), self.graph.colors().iter()) {
            if let Some(has) = self.has(v, c) {
                self.solver
                    .prefer(if coloring[v] == c { has } else { !has });
            }
        }
    }

    /// Drops from a core the literals that it can plainly do without, those of the highest `rank` first.
    ///
    /// After each success it tries to drop twice as many at once.
    pub fn shrink<K: Ord>(
        &mut self,
        mut core: Core,
        rank: impl Fn(&Literal) -> K,
        deadline: Deadline,
    ) -> Result<Core> {
        let (mut needed, mut chunk) = (Vec::new(), 1);
        while core.literals.len() > 1 && !deadline.passed() {
            core.literals.sort_by_key(&rank);
            let untried = core
                .literals
                .iter()
                .rev()
                .filter(|&literal| !needed.contains(literal));
            let dropped = untried
                .copied()
                .take(chunk.min(core.literals.len() - 1))
                .collect_vec();
            if dropped.is_empty() {
                break;
            }
            let mut rest = core.literals.clone();
            rest.retain(|literal| !dropped.contains(literal));
            match self.solver.solve(&rest, FEW_CONFLICTS, Reach::Active)? {
                Outcome::Refuted(smaller) => (core, chunk) = (smaller, 2 * dropped.len()),
                _ if dropped.len() > 1 => chunk = 1,
                _ => needed.extend(dropped),
            }
        }
        Ok(core)
    }

    /// The coloring that the last attempt found.
    pub fn coloring(&self) -> Coloring {
        let color = |v: Node| {
            let holds = |&c: &Color| self.has(v, c).is_some_and(|has| self.solver.prefers(has));
            self.graph.allowed(v).iter().find(holds).unwrap_or_default()
        };
        self.graph.nodes().map(color).collect()
    }
}

/// Counts true literals in unary, as far as it has been asked to.
pub(crate) struct Counter {
    literals: Arc<[Literal]>,
    /// `levels[k][i]` holds if more than k of the literals up to position k + i do.
    levels: Vec<Vec<Literal>>,
}

impl Counter {
    pub fn new(literals: &[Literal]) -> Self {
        let (literals, levels) = (literals.into(), Vec::new());
        Self { literals, levels }
    }

    /// A literal that keeps the count at or below `most`; `None` if it cannot be higher.
    pub fn at_most(&mut self, most: usize, formula: &mut Formula) -> Option<Literal> {
        if most >= self.literals.len() {
            return None;
        }
        for k in self.levels.len()..=most {
            let mut level: Vec<Literal> = Vec::new();
            for (i, &literal) in self.literals[k..].iter().enumerate() {
                let exceeded = formula.solver.add_variable();
                if let Some(ledger) = &mut formula.ledger {
                    ledger.define(exceeded, &self.literals, k + i + 1, k);
                }
                let premise = self.levels.last().map(|below| below[i]);
                let one_more = [exceeded, !literal]
                    .into_iter()
                    .chain(premise.map(|fewer| !fewer));
                formula.state(&one_more.collect_vec(), Reason::Count { premise, exceeded });
                if let premise @ Some(earlier) = level.last().copied() {
                    formula.state(&[exceeded, !earlier], Reason::Count { premise, exceeded });
                }
                level.push(exceeded);
            }
            self.levels.push(level);
        }
        self.levels[most].last().map(|&exceeded| !exceeded)
    }
}
