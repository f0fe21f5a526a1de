//! The legal colorings of a graph as a formula for CaDiCaL.
//!
//! A value may hold several colors, any of which will do; that saves the clauses for "at most one".

use crate::coalesce::{Affinity, Color, ColorSet, Coloring, Graph, Node};
use crate::core::{Deadline, Error, Result};

/// A variable's number, negative for its negation.
pub(super) type Literal = i32;

/// For attempts that only save later work, such as dropping a member of a core.
const FEW_CONFLICTS: i32 = 100;

/// CaDiCaL takes about 100 bytes for each, and cannot be stopped while they are added.
const MAX_CLAUSES: usize = 1 << 22;

struct Stop(Deadline);

impl cadical::Callbacks for Stop {
    fn terminate(&mut self) -> bool {
        self.0.passed()
    }
}

pub(super) struct Formula<'a> {
    graph: &'a Graph,
    solver: cadical::Solver<Stop>,
    variables: Literal,
    /// A second solver, which sees the clauses and the cores and nothing that the first has learned.
    referee: cadical::Solver<Stop>,
    /// The clauses that the referee has not been given yet, each ended by 0.
    unsent: Vec<Literal>,
}

fn plain_solver() -> cadical::Solver<Stop> {
    cadical::Solver::with_config("plain").expect("a built-in configuration")
}

impl<'a> Formula<'a> {
    /// Whether the graph's formula is small enough to build.
    pub fn fits(graph: &Graph) -> bool {
        let edges = graph.interferences().count() + 2 * graph.affinities().len();
        (2 * graph.node_count() + edges) * graph.registers() <= MAX_CLAUSES
    }

    pub fn new(graph: &'a Graph) -> Self {
        let mut formula = Self {
            graph,
            solver: plain_solver(),
            referee: plain_solver(),
            unsent: Vec::new(),
            variables: (graph.node_count() * graph.registers()) as Literal,
        };
        for v in graph.nodes() {
            let colors: Vec<Literal> = graph.allowed(v).iter().map(|c| formula.has(v, c)).collect();
            formula.add_clause(colors);
            for c in (graph.colors() - graph.allowed(v)).iter() {
                formula.add_clause([-formula.has(v, c)]);
            }
        }
        for (u, v) in graph.interferences() {
            for c in (graph.allowed(u) & graph.allowed(v)).iter() {
                formula.add_clause([-formula.has(u, c), -formula.has(v, c)]);
            }
        }
        formula
    }

    fn add_clause(&mut self, literals: impl IntoIterator<Item = Literal>) {
        let start = self.unsent.len();
        self.unsent.extend(literals);
        self.solver.add_clause(self.unsent[start..].iter().copied());
        self.unsent.push(0);
    }

    fn has(&self, v: Node, c: Color) -> Literal {
        (1 + v.index() * self.graph.registers() + c.index()) as Literal
    }

    fn new_variable(&mut self) -> Literal {
        self.variables += 1;
        self.variables
    }

    /// A literal that must hold unless both ends of the affinity have the same colors.
    pub fn split(&mut self, Affinity { u, v, .. }: Affinity) -> Literal {
        let split = -self.new_variable();
        for c in (self.graph.allowed(u) | self.graph.allowed(v)).iter() {
            self.add_clause([split, -self.has(u, c), self.has(v, c)]);
            self.add_clause([split, self.has(u, c), -self.has(v, c)]);
        }
        split
    }

    /// A literal for "the value's colors are in the class"; otherwise they are all outside it.
    pub fn membership(&mut self, v: Node, class: ColorSet) -> Literal {
        let inside = self.new_variable();
        for c in self.graph.allowed(v).iter() {
            let side = if class.contains(c) { inside } else { -inside };
            self.add_clause([-self.has(v, c), side]);
        }
        inside
    }

    pub fn require_at_least(&mut self, literals: &[Literal], least: usize) {
        if least == 1 {
            return self.add_clause(literals.iter().copied());
        }
        let mut failures = Counter::new(literals.iter().map(|literal| -literal).collect());
        if let Some(few) = failures.at_most(literals.len().saturating_sub(least), self) {
            self.add_clause([few]);
        }
    }

    pub fn stop_at(&mut self, deadline: Deadline) {
        self.solver.set_callbacks(Some(Stop(deadline)));
        self.referee.set_callbacks(Some(Stop(deadline)));
    }

    /// Whether the referee too finds that no coloring satisfies a core; false if the time ran out.
    pub fn confirms(&mut self, core: &[Literal]) -> Result<bool> {
        for clause in std::mem::take(&mut self.unsent).split_inclusive(|&literal| literal == 0) {
            (self.referee).add_clause(clause[..clause.len() - 1].iter().copied());
        }
        match self.referee.solve_with(core.iter().copied()) {
            Some(true) => Err(Error::Failure(
                "false proof: a core of the SAT solver can be satisfied".into(),
            )),
            refuted => Ok(refuted.is_some()),
        }
    }

    /// Whether a coloring satisfies `assumed`; where none does, `assumed` shrinks to a core.
    /// `None` if the conflicts or the time ran out.
    pub fn attempt(&mut self, assumed: &mut Vec<Literal>, conflicts: i32) -> Option<bool> {
        self.solver
            .set_limit("conflicts", conflicts)
            .expect("a built-in limit");
        let satisfiable = self.solver.solve_with(assumed.iter().copied());
        if satisfiable == Some(false) {
            assumed.retain(|&literal| self.solver.failed(literal));
        }
        satisfiable
    }

    /// Makes the next attempts start from a coloring, since the solver remembers its last values.
    pub fn suggest(&mut self, coloring: &[Color]) {
        let pairs = itertools::iproduct!(self.graph.values(), self.graph.colors().iter());
        let literal = |(v, c)| {
            if coloring[v] == c {
                self.has(v, c)
            } else {
                -self.has(v, c)
            }
        };
        let mut literals = pairs.map(literal).collect();
        self.attempt(&mut literals, FEW_CONFLICTS);
    }

    /// Drops from a core each literal, last first, that it can plainly do without.
    pub fn shrink(&mut self, core: &mut Vec<Literal>) {
        for candidate in core.clone().into_iter().rev() {
            let mut rest = core.clone();
            rest.retain(|&other| other != candidate);
            let is_smaller = (1..core.len()).contains(&rest.len());
            if is_smaller && self.attempt(&mut rest, FEW_CONFLICTS) == Some(false) {
                *core = rest;
            }
        }
    }

    /// The coloring that the last attempt found.
    pub fn coloring(&self) -> Coloring {
        let color = |v: Node| {
            let holds = |&c: &Color| self.solver.value(self.has(v, c)) == Some(true);
            self.graph.allowed(v).iter().find(holds).unwrap_or_default()
        };
        self.graph.nodes().map(color).collect()
    }
}

/// Counts true literals in unary, as far as it has been asked to.
pub(super) struct Counter {
    literals: Vec<Literal>,
    /// `levels[k][i]` holds if more than k of the literals up to position k + i do.
    levels: Vec<Vec<Literal>>,
}

impl Counter {
    pub fn new(literals: Vec<Literal>) -> Self {
        let levels = Vec::new();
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
                let exceeded = formula.new_variable();
                let one_fewer = self.levels.last().map(|below| -below[i]);
                formula.add_clause(one_fewer.into_iter().chain([-literal, exceeded]));
                if let Some(&earlier) = level.last() {
                    formula.add_clause([-earlier, exceeded]);
                }
                level.push(exceeded);
            }
            self.levels.push(level);
        }
        self.levels[most].last().map(|exceeded| -exceeded)
    }
}
