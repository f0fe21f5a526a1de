//! The proof of a core-guided search, for VeriPB. models/optimal.md has the argument.
//!
//! The bound is one sum: the cost, and for each counter "the literals sum to at least the free ones
//! plus the outputs". Only the facts that this rests on are written, each with its premises.

use super::facts::{Fact, Facts, Reason};
use super::literal::Literal;
use crate::certificate::{Refutation, Row, Variable, Witness};
use crate::coalesce::{ColorSet, Graph, Node};
use crate::core::Cost;
use crate::mip::refutation::{Writer, weighted_sum};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A counter's variable holds just if more than `most` of the first `count` literals do.
struct Definition {
    literals: Arc<[Literal]>,
    count: usize,
    most: usize,
}

/// What the proof knows of one counter.
struct Account {
    /// That the free number of its literals hold.
    fact: Fact,
    /// The variables for one more, two more and so on.
    outputs: Vec<Literal>,
    /// The weight that the search has charged for the fact, and then for each output.
    weights: Vec<i64>,
}

/// A part of a total: an account's fact with its first so many outputs.
struct Entry {
    account: usize,
    outputs: usize,
    weight: i64,
}

pub(crate) struct Ledger {
    /// What the solver's first variables stand for. In the proof they come after the model's columns.
    colors: Vec<Variable>,
    columns: usize,
    definitions: BTreeMap<Literal, Definition>,
    accounts: Vec<Account>,
    /// Each says that the weights of the soft literals that fail fit between the bound and the cost.
    totals: Vec<Vec<Entry>>,
}

impl Ledger {
    /// The ledger of a model with this many columns, whose nodes get their variables in this order.
    pub(super) fn new(graph: &Graph, order: &[Node], columns: usize) -> Self {
        let colors = |&v: &Node| {
            (graph.allowed(v).iter())
                .map(move |c| Variable::In(graph.label(v).0, ColorSet::only(c).mask()))
        };
        Self {
            colors: order.iter().flat_map(colors).collect(),
            columns,
            definitions: BTreeMap::new(),
            accounts: Vec::new(),
            totals: Vec::new(),
        }
    }

    pub(super) fn define(
        &mut self,
        exceeded: Literal,
        literals: &Arc<[Literal]>,
        count: usize,
        most: usize,
    ) {
        let literals = literals.clone();
        self.definitions.insert(
            exceeded,
            Definition {
                literals,
                count,
                most,
            },
        );
    }

    /// Opens the account of the next counter.
    pub fn open(&mut self, fact: Fact, weight: i64) {
        let (outputs, weights) = (Vec::new(), vec![weight]);
        self.accounts.push(Account {
            fact,
            outputs,
            weights,
        });
    }

    /// Notes that a counter's output has gained weight. They come in order.
    pub fn charge(&mut self, counter: usize, exceeded: Literal, weight: i64) {
        let Account {
            outputs, weights, ..
        } = &mut self.accounts[counter];
        match outputs.iter().position(|&output| output == exceeded) {
            Some(at) => weights[at + 1] += weight,
            None => {
                outputs.push(exceeded);
                weights.push(weight);
            }
        }
    }

    /// Notes the total of the accounts as they stand, and returns its position.
    pub fn total(&mut self) -> usize {
        let mut entries = Vec::new();
        for (account, Account { weights, .. }) in self.accounts.iter().enumerate() {
            for (outputs, own) in weights.iter().enumerate() {
                // An output's weight never passes that of the one below it.
                let weight = own - weights.get(outputs + 1).unwrap_or(&0);
                entries.extend((weight > 0).then_some(Entry {
                    account,
                    outputs,
                    weight,
                }));
            }
        }
        self.totals.push(entries);
        self.totals.len() - 1
    }

    /// The number of a literal's variable in the proof.
    fn number(&self, literal: Literal) -> usize {
        1 + match literal.variable().checked_sub(self.colors.len()) {
            None => self.columns + literal.variable(),
            Some(column) if column < self.columns => column,
            Some(_) => literal.variable(),
        }
    }

    fn sum(&self, literals: impl IntoIterator<Item = Literal>) -> String {
        let term = |literal: Literal| {
            format!(
                " 1 {}x{}",
                if literal.is_negated() { "~" } else { "" },
                self.number(literal)
            )
        };
        literals.into_iter().map(term).collect()
    }

    /// By fact: whether `goal` rests on it.
    fn needed(&self, facts: &Facts, goal: Fact) -> Vec<bool> {
        let (mut needed, mut pending) = (vec![false; goal.0 as usize + 1], vec![goal]);
        let mut is_listed = vec![false; self.totals.len()];
        while let Some(fact) = pending.pop() {
            match &facts[fact].reason {
                _ if std::mem::replace(&mut needed[fact.0 as usize], true) => {}
                Reason::Propagation(premises) => pending.extend(premises),
                &Reason::Hardening(total) if !std::mem::replace(&mut is_listed[total], true) => {
                    pending.extend(
                        self.totals[total]
                            .iter()
                            .map(|entry| self.accounts[entry.account].fact),
                    );
                }
                _ => {}
            }
        }
        needed
    }

    /// The proof of `bound` from the empty clause `goal`, with the variables that follow the model's columns.
    /// `cite` adds a model's row to the proof.
    pub fn finish(
        self,
        facts: &Facts,
        goal: Fact,
        bound: Cost,
        cite: impl Fn(&mut Writer, usize) -> usize,
    ) -> (Vec<Variable>, Refutation) {
        let needed = (0..)
            .map(Fact)
            .zip(self.needed(facts, goal))
            .filter(|pair| pair.1);
        let needed = needed.map(|pair| pair.0).collect_vec();
        let mut proof = Proof {
            ledger: &self,
            writer: Writer::default(),
            names: vec![0; goal.0 as usize + 1],
            definitions: BTreeMap::new(),
            sums: BTreeMap::new(),
            total: None,
            last: 0,
        };
        for &fact in &needed {
            let statement = &facts[fact];
            let position = match statement.reason {
                Reason::Local => {
                    proof.add_row(&statement.literals, statement.least, Witness::Local)
                }
                Reason::Clique(ref others) => proof.add_row(
                    &statement.literals,
                    statement.least,
                    Witness::Clique(others.to_vec()),
                ),
                Reason::Row(index) => cite(&mut proof.writer, index),
                _ => continue,
            };
            proof.names[fact.0 as usize] = FIRST_ROW + position;
        }
        proof.last = FIRST_ROW + proof.writer.rows.len() - 1;
        proof.define_counters(needed.iter().map(|&fact| &facts[fact].reason));
        for &fact in &needed {
            proof.derive(facts, fact);
        }
        let refutation = proof.writer.finish(bound);
        (self.colors, refutation)
    }
}

/// VeriPB numbers the constraints as they come. The first is `@cost`.
const FIRST_ROW: usize = 2;

/// A proof as it is written. Constraints have VeriPB's numbers.
struct Proof<'a> {
    ledger: &'a Ledger,
    writer: Writer,
    /// By fact.
    names: Vec<usize>,
    /// By a counter's variable: that it implies its count, and the converse.
    definitions: BTreeMap<Literal, [usize; 2]>,
    /// By account: its fact, and then the same with each further output.
    sums: BTreeMap<usize, Vec<usize>>,
    /// The position of the last total, and its number.
    total: Option<(usize, usize)>,
    last: usize,
}

impl Proof<'_> {
    fn step(&mut self, step: std::fmt::Arguments) -> usize {
        self.writer.step(step);
        self.last += 1;
        self.last
    }

    fn add_row(&mut self, literals: &[Literal], least: u32, witness: Witness) -> usize {
        let term = |&literal: &Literal| {
            (
                if literal.is_negated() { -1 } else { 1 },
                self.ledger.number(literal) as u32,
            )
        };
        let negated = literals
            .iter()
            .filter(|literal| literal.is_negated())
            .count();
        self.writer.rows.push(Row {
            family: "clause".into(),
            terms: literals.iter().map(term).collect(),
            least: i64::from(least) - negated as i64,
            witness,
        });
        self.writer.rows.len() - 1
    }

    /// Defines the outputs, and the variables that these reasons mention. The older come first, since the newer count them.
    fn define_counters<'r>(&mut self, reasons: impl Iterator<Item = &'r Reason>) {
        let ledger = self.ledger;
        let outputs = ledger.accounts.iter().flat_map(|account| &account.outputs);
        let mut variables: BTreeSet<Literal> = outputs.copied().collect();
        for reason in reasons {
            if let &Reason::Count { premise, exceeded } = reason {
                variables.extend(premise.into_iter().chain([exceeded]));
            }
        }
        for exceeded in variables {
            let Definition {
                literals,
                count,
                most,
            } = &ledger.definitions[&exceeded];
            let (x, literals, more, rest) = (
                ledger.number(exceeded),
                &literals[..*count],
                most + 1,
                count - most,
            );
            let (true_ones, false_ones) = (
                ledger.sum(literals.iter().copied()),
                ledger.sum(literals.iter().map(|&l| !l)),
            );
            let forth = self.step(format_args!(
                "red {more} ~x{x}{true_ones} >= {more} : x{x} -> 0"
            ));
            let back = self.step(format_args!(
                "red {rest} x{x}{false_ones} >= {rest} : x{x} -> 1"
            ));
            self.definitions.insert(exceeded, [forth, back]);
        }
    }

    /// Derives a fact that is no row.
    fn derive(&mut self, facts: &Facts, fact: Fact) {
        let clause = self.ledger.sum(facts[fact].literals.iter().copied());
        self.names[fact.0 as usize] = match facts[fact].reason {
            Reason::Propagation(ref premises) => {
                let hints = premises
                    .iter()
                    .map(|premise| self.names[premise.0 as usize])
                    .join(" ");
                self.step(format_args!("rup{clause} >= 1 : ~ {hints}"))
            }
            Reason::Hardening(total) => {
                let total = self.total(total);
                self.step(format_args!("rup{clause} >= 1 : ~ {total}"))
            }
            Reason::Count {
                premise: None,
                exceeded,
            } => self.definitions[&exceeded][1],
            Reason::Count {
                premise: Some(premise),
                exceeded,
            } => {
                let (forth, back) = (
                    self.definitions[&premise][0],
                    self.definitions[&exceeded][1],
                );
                let [below, own] = [premise, exceeded].map(|x| &self.ledger.definitions[&x]);
                let last = self.ledger.number(own.literals[own.count - 1]);
                match below.most == own.most {
                    true => self.step(format_args!("pol {forth} {back} + x{last} w s")),
                    false => self.step(format_args!("pol {forth} {back} + s")),
                }
            }
            Reason::Local | Reason::Clique(_) | Reason::Row(_) => return,
        };
    }

    /// That an account's literals sum to at least the free ones plus the entry's outputs.
    fn entry(&mut self, entry: &Entry) -> usize {
        let account = &self.ledger.accounts[entry.account];
        let mut sums = (self.sums.remove(&entry.account))
            .unwrap_or_else(|| vec![self.names[account.fact.0 as usize]]);
        while sums.len() <= entry.outputs {
            let (before, output) = (sums[sums.len() - 1], account.outputs[sums.len() - 1]);
            let (forth, most) = (
                self.definitions[&output][0],
                self.ledger.definitions[&output].most,
            );
            sums.push(match most {
                0 => forth,
                _ => self.step(format_args!(
                    "pol {before} {most} * {forth} + {} d",
                    most + 1
                )),
            });
        }
        self.sums.entry(entry.account).or_insert(sums)[entry.outputs]
    }

    /// Derives a total in place of the one before.
    fn total(&mut self, position: usize) -> usize {
        match self.total {
            Some((known, name)) if known == position => return name,
            Some((_, name)) => self.writer.step(format_args!("del id {name}")),
            None => {}
        }
        let entries = self.ledger.totals[position].iter();
        let mut terms = entries
            .map(|entry| (self.entry(entry).to_string(), entry.weight.into()))
            .collect_vec();
        terms.push(("@cost".into(), 1));
        let name = self.step(format_args!("pol {}", weighted_sum(&terms)));
        self.total = Some((position, name));
        name
    }
}
