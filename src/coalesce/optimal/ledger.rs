//! The proof of a core-guided search, for VeriPB. models/optimal.md has the argument.
//!
//! The formula's own clauses are rows. A counter's variables are defined, and its clauses derived.
//! Each core follows from the clauses that the referee learns. The bound is then one sum: the cost,
//! and for each counter "the literals sum to at least the free ones plus the outputs".

use crate::certificate::{Row, Variable, Witness};
use crate::coalesce::{Color, ColorSet, Graph, Node};
use crate::core::Cost;
use crate::mip::refutation::Writer;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A variable's number, negative for its negation.
pub(super) type Literal = i32;

/// What the proof knows of one counter.
struct Account {
    /// The label of "at least `free` literals hold", and then the same with each further output.
    sums: Vec<String>,
    /// The weight that the search has charged for each of those.
    weights: Vec<i64>,
}

pub(super) struct Ledger {
    pub writer: Writer,
    /// The variables after the model's columns that the rows mention.
    pub variables: Vec<Variable>,
    columns: usize,
    /// By the SAT solver's variable: the proof's literal, if it is not a counter's.
    names: FxHashMap<Literal, Literal>,
    /// The counters' variables are numbered from here.
    first_free: Literal,
    accounts: Vec<Account>,
    labels: usize,
    last_total: Option<String>,
}

impl Ledger {
    /// The ledger of a model with this many columns. `has` is the SAT solver's variable for a node's color.
    pub fn new(graph: &Graph, columns: usize, has: impl Fn(Node, Color) -> Literal) -> Self {
        let mut ledger = Self {
            writer: Writer::default(),
            variables: Vec::new(),
            columns,
            names: FxHashMap::default(),
            first_free: (columns + graph.node_count() * graph.registers()) as Literal,
            accounts: Vec::new(),
            labels: 0,
            last_total: None,
        };
        for (v, c) in itertools::iproduct!(graph.nodes(), graph.colors().iter()) {
            ledger
                .variables
                .push(Variable::In(graph.label(v).0, ColorSet::only(c).mask()));
            ledger.name(has(v, c), ledger.columns + ledger.variables.len() - 1);
        }
        // These imply the clauses of the interferences, and are far fewer.
        for (clique, c) in itertools::iproduct!(graph.cliques(), graph.colors().iter()) {
            let holders = clique.iter().filter(|&&v| graph.allowed(v).contains(c));
            let absences = holders.map(|&v| -has(v, c)).collect_vec();
            if absences.len() > 1 {
                ledger.add_row(&absences, absences.len() - 1, Witness::Clique(Vec::new()));
            }
        }
        ledger
    }

    /// Says that a literal holds just if the column at this position is 1.
    pub fn name(&mut self, literal: Literal, column: usize) {
        self.names
            .insert(literal.abs(), literal.signum() * (column as Literal + 1));
    }

    fn renamed(&self, literal: Literal) -> Literal {
        let named = self.names.get(&literal.abs());
        literal.signum() * named.copied().unwrap_or(self.first_free + literal.abs())
    }

    fn text(&self, literal: Literal) -> String {
        let literal = self.renamed(literal);
        format!("{}x{}", if literal < 0 { "~" } else { "" }, literal.abs())
    }

    fn sum(&self, literals: impl IntoIterator<Item = Literal>) -> String {
        literals
            .into_iter()
            .map(|literal| format!(" 1 {}", self.text(literal)))
            .collect()
    }

    /// Adds a step, and returns its label.
    fn derive(&mut self, step: std::fmt::Arguments) -> String {
        self.labels += 1;
        let label = format!("@d{}", self.labels);
        self.writer.step(format_args!("{label} {step}"));
        label
    }

    /// States that every legal coloring makes `least` of the literals true.
    pub fn add_row(&mut self, literals: &[Literal], least: usize, witness: Witness) {
        let literals = literals
            .iter()
            .map(|&literal| self.renamed(literal))
            .collect_vec();
        self.writer.rows.push(Row {
            family: "clause".into(),
            terms: literals
                .iter()
                .map(|x| (x.signum().into(), x.unsigned_abs()))
                .collect(),
            least: least as i64 - literals.iter().filter(|&&x| x < 0).count() as i64,
            witness,
        });
    }

    /// Adds a clause that follows by unit propagation, and returns its label.
    pub fn conclude(&mut self, clause: &[Literal]) -> String {
        let sum = self.sum(clause.iter().copied());
        self.derive(format_args!("rup{sum} >= 1"))
    }

    /// The same for the clauses that the referee has learned, each ended by 0.
    pub fn learn(&mut self, clauses: &[Literal]) {
        for clause in clauses.split_inclusive(|&literal| literal == 0) {
            let sum = self.sum(clause[..clause.len() - 1].iter().copied());
            self.writer.step(format_args!("rup{sum} >= 1"));
        }
    }

    /// Defines that `exceeded` holds just if more than `k` of the literals do, and derives the
    /// counter's clauses from `fewer` and `earlier`, which say the same of all but the last literal,
    /// for `k - 1` and for `k`.
    pub fn define(
        &mut self,
        exceeded: Literal,
        literals: &[Literal],
        k: usize,
        fewer: Option<Literal>,
        earlier: Option<Literal>,
    ) {
        let (x, rest) = (self.text(exceeded), literals.len() - k);
        let [true_ones, false_ones] =
            [1, -1].map(|sign| self.sum(literals.iter().map(|l| sign * l)));
        let (more, last) = (k + 1, self.renamed(literals[literals.len() - 1]).abs());
        let writer = &mut self.writer;
        writer.step(format_args!(
            "@f{exceeded} red {more} ~{x}{true_ones} >= {more} : {x} -> 0"
        ));
        writer.step(format_args!(
            "@b{exceeded} red {rest} {x}{false_ones} >= {rest} : {x} -> 1"
        ));
        if let Some(fewer) = fewer {
            writer.step(format_args!("pol @f{fewer} @b{exceeded} + s"));
        }
        if let Some(earlier) = earlier {
            writer.step(format_args!("pol @f{earlier} @b{exceeded} + x{last} w s"));
        }
    }

    /// Derives that a counter of failures is not `exceeded`, from the row that limits them.
    pub fn limit(&mut self, exceeded: Literal, row: &str) {
        self.writer.step(format_args!("pol @f{exceeded} {row} + s"));
    }

    /// Opens the account of the next counter, whose first sum has this label.
    pub fn open(&mut self, label: String, weight: i64) {
        let (sums, weights) = (vec![label], vec![weight]);
        self.accounts.push(Account { sums, weights });
    }

    /// Notes that a counter's output `exceeded`, for over `most` literals with `free` of them paid for, has gained weight.
    pub fn charge(
        &mut self,
        counter: usize,
        free: usize,
        most: usize,
        exceeded: Literal,
        weight: i64,
    ) {
        let level = most - free + 1;
        if level == self.accounts[counter].sums.len() {
            let (before, more) = (self.accounts[counter].sums[level - 1].clone(), most + 1);
            let label = match most {
                0 => self.derive(format_args!("pol @f{exceeded}")),
                _ => self.derive(format_args!(
                    "pol {before} {most} * @f{exceeded} + {more} d"
                )),
            };
            self.accounts[counter].sums.push(label);
            self.accounts[counter].weights.push(0);
        }
        self.accounts[counter].weights[level] += weight;
    }

    /// Derives that the weights of the soft literals that fail fit between the bound and the cost.
    pub fn total(&mut self, scale: i64) {
        let mut sum = format!("@cost {scale} *");
        for Account { sums, weights } in &self.accounts {
            // An output's weight never passes that of the one below it.
            let next = weights.iter().skip(1).chain([&0]);
            for (label, weight) in sums
                .iter()
                .zip(weights.iter().zip(next).map(|(own, next)| own - next))
            {
                sum.extend((weight > 0).then(|| format!(" {label} {weight} * +")));
            }
        }
        let label = self.derive(format_args!("pol {sum}"));
        if let Some(old) = self.last_total.replace(label) {
            self.writer.step(format_args!("del id {old}"));
        }
    }

    pub fn finish(
        mut self,
        scale: i64,
        bound: Cost,
    ) -> (Vec<Variable>, crate::certificate::Refutation) {
        self.total(scale);
        (self.variables, self.writer.finish(bound))
    }
}
