//! The legal colorings of a graph as a formula for CaDiCaL.
//!
//! A value may hold several colors, any of which will do; that saves the clauses for "at most one".

use super::ledger::{Ledger, Literal};
use crate::certificate::Witness;
use crate::coalesce::{Affinity, Color, ColorSet, Coloring, Graph, Node};
use crate::core::{Deadline, Error, Result};
use std::ffi::{c_char, c_int, c_void};

/// For attempts that only save later work, such as dropping a member of a core.
const FEW_CONFLICTS: i32 = 100;

/// CaDiCaL takes about 100 bytes for each, and cannot be stopped while they are added.
const MAX_CLAUSES: usize = 1 << 22;

struct Listener {
    deadline: Deadline,
    /// The clauses that the solver has learned, each ended by 0, if they are wanted.
    learned: Option<Vec<Literal>>,
}

impl cadical::Callbacks for Listener {
    fn terminate(&mut self) -> bool {
        self.deadline.passed()
    }

    fn max_length(&self) -> i32 {
        if self.learned.is_some() { i32::MAX } else { 0 }
    }

    fn learn(&mut self, clause: &[Literal]) {
        if let Some(learned) = &mut self.learned {
            learned.extend(clause.iter().chain([&0]));
        }
    }
}

pub(super) struct Formula<'a> {
    graph: &'a Graph,
    solver: cadical::Solver<Listener>,
    variables: Literal,
    /// A second solver, which sees the clauses and the cores and nothing that the first has learned.
    referee: cadical::Solver<Listener>,
    /// The clauses that the referee has not been given yet, each ended by 0.
    unsent: Vec<Literal>,
    pub ledger: Option<Ledger>,
}

fn plain_solver() -> cadical::Solver<Listener> {
    cadical::Solver::with_config("plain").expect("a built-in configuration")
}

// Exported by the library, but not declared by `cadical`.
unsafe extern "C" {
    fn ccadical_set_option(solver: *mut c_void, name: *const c_char, value: c_int);
}

/// A solver that reports every clause that it derives. Strengthening on the fly would hide some.
fn open_solver() -> cadical::Solver<Listener> {
    let solver = plain_solver();
    const { assert!(size_of::<cadical::Solver<Listener>>() == size_of::<[*mut c_void; 2]>()) };
    // SAFETY: the solver is the C pointer, which it gives no way to borrow, and its callbacks, which are still null.
    unsafe {
        let words: [*mut c_void; 2] = std::mem::transmute_copy(&solver);
        ccadical_set_option(words[0].max(words[1]), c"otfs".as_ptr(), 0);
    }
    solver
}

impl<'a> Formula<'a> {
    /// Whether the graph's formula is small enough to build.
    pub fn fits(graph: &Graph) -> bool {
        let edges = graph.interferences().count() + 2 * graph.affinities().len();
        (2 * graph.node_count() + edges) * graph.registers() <= MAX_CLAUSES
    }

    /// With the number of the model's `columns`, it keeps a ledger.
    pub fn new(graph: &'a Graph, columns: Option<usize>) -> Self {
        let mut formula = Self {
            graph,
            solver: plain_solver(),
            referee: open_solver(),
            unsent: Vec::new(),
            ledger: None,
            variables: (graph.node_count() * graph.registers()) as Literal,
        };
        formula.ledger =
            columns.map(|columns| Ledger::new(graph, columns, |v, c| formula.has(v, c)));
        for v in graph.nodes() {
            let colors: Vec<Literal> = graph.allowed(v).iter().map(|c| formula.has(v, c)).collect();
            formula.state(&colors);
            for c in (graph.colors() - graph.allowed(v)).iter() {
                formula.state(&[-formula.has(v, c)]);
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

    /// Adds a clause that every legal coloring satisfies, and that has only a node or two.
    fn state(&mut self, clause: &[Literal]) {
        self.add_clause(clause.iter().copied());
        if let Some(ledger) = &mut self.ledger {
            ledger.add_row(clause, 1, Witness::Local);
        }
    }

    /// Gives the ledger the model's column for a literal.
    fn named(&mut self, literal: Literal, column: usize) -> Literal {
        if let Some(ledger) = &mut self.ledger {
            ledger.name(literal, column);
        }
        literal
    }

    fn has(&self, v: Node, c: Color) -> Literal {
        (1 + v.index() * self.graph.registers() + c.index()) as Literal
    }

    fn new_variable(&mut self) -> Literal {
        self.variables += 1;
        self.variables
    }

    /// A literal that must hold unless both ends of the affinity have the same colors.
    pub fn split(&mut self, Affinity { u, v, .. }: Affinity, column: usize) -> Literal {
        let unsplit = self.new_variable();
        let split = self.named(-unsplit, column);
        for c in (self.graph.allowed(u) | self.graph.allowed(v)).iter() {
            self.state(&[split, -self.has(u, c), self.has(v, c)]);
            self.state(&[split, self.has(u, c), -self.has(v, c)]);
        }
        split
    }

    /// A literal for "the value's colors are in the class"; otherwise they are all outside it.
    pub fn membership(&mut self, v: Node, class: ColorSet, column: usize) -> Literal {
        let inside = self.new_variable();
        self.named(inside, column);
        for c in self.graph.allowed(v).iter() {
            let side = if class.contains(c) { inside } else { -inside };
            self.state(&[-self.has(v, c), side]);
        }
        inside
    }

    /// `reason` is the label under which the ledger knows this.
    pub fn require_at_least(&mut self, literals: &[Literal], least: usize, reason: &str) {
        if least == 1 {
            return self.add_clause(literals.iter().copied());
        }
        let mut failures = Counter::new(literals.iter().map(|literal| -literal).collect());
        if let Some(few) = failures.at_most(literals.len().saturating_sub(least), self) {
            self.add_clause([few]);
            if let Some(ledger) = &mut self.ledger {
                ledger.limit(-few, reason);
            }
        }
    }

    pub fn stop_at(&mut self, deadline: Deadline) {
        let listener = |learned| Some(Listener { deadline, learned });
        self.solver.set_callbacks(listener(None));
        (self.referee).set_callbacks(listener(self.ledger.as_ref().map(|_| Vec::new())));
    }

    /// Whether the referee too finds that no coloring satisfies a core; false if the time ran out.
    pub fn confirms(&mut self, core: &[Literal]) -> Result<bool> {
        for clause in std::mem::take(&mut self.unsent).split_inclusive(|&literal| literal == 0) {
            (self.referee).add_clause(clause[..clause.len() - 1].iter().copied());
        }
        let satisfiable = self.referee.solve_with(core.iter().copied());
        let learned = (self.referee.get_callbacks()).and_then(|listener| listener.learned.as_mut());
        if let Some((ledger, learned)) = self.ledger.as_mut().zip(learned) {
            ledger.learn(&std::mem::take(learned));
        }
        match satisfiable {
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
                let fewer = self.levels.last().map(|below| below[i]);
                if let Some(ledger) = &mut formula.ledger {
                    ledger.define(
                        exceeded,
                        &self.literals[..=k + i],
                        k,
                        fewer,
                        level.last().copied(),
                    );
                }
                let one_fewer = fewer.map(|fewer| -fewer);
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
