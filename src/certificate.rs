//! A certificate of a lower bound, as data. docs/certificates.md describes the format.
//!
//! The methods write these types and [`verify`](crate::verify) reads them. They share nothing else.
//! Nodes have their numbers in the problem's file, and a set of colors is a bit mask.

use crate::core::{Cost, Error, Result};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

/// The line before each certificate in a file.
const HEADER: &str = "regopt certificate 1";
/// The most text that a file may unpack to.
const MAX_BYTES: u64 = 1 << 30;

/// Why no solution of a problem costs less than some bound.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Certificate {
    /// For a graph.
    Graph {
        /// The steps that shrink it, in order.
        reductions: Vec<Reduction>,
        /// The bounds of disjoint parts of what is left.
        parts: Vec<Part>,
    },
    /// For a function.
    Function {
        /// Its name.
        name: String,
        /// The [digest](crate::verify::digest) of its file.
        file: String,
        /// Its target, registers and prices. `regopt verify DIR` compares them with the row's.
        machine: String,
        /// The integer program. Without one, the bound is 0.
        program: Option<Program>,
    },
}

/// One application of a rule that shrinks a graph.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Reduction {
    /// The value leaves the graph.
    Drop(u32),
    /// Each first node takes the color of the second, all at once, by the rule with this name.
    Merge(String, Vec<(u32, u32)>),
    /// The node keeps only these colors, by the rule with this name.
    Restrict(String, u32, u64),
}

/// Some values, and why the affinities among them and to the registers cost so much.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Part {
    /// By reasoning about inequalities.
    Linear {
        /// The values.
        values: Vec<u32>,
        /// What `x1`, `x2` and so on stand for.
        variables: Vec<Variable>,
        /// The proof.
        refutation: Refutation,
    },
    /// By eliminating clusters of values, each of which has its legal colorings as labels.
    Elimination {
        /// The values of each cluster.
        clusters: Vec<Vec<u32>>,
        /// The proof.
        steps: Vec<Step>,
    },
}

/// When a 0/1 variable is 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Variable {
    /// The two nodes have different colors.
    Split(u32, u32),
    /// The node has one of these colors.
    In(u32, u64),
    /// Both nodes have this color.
    Agree(u32, u32, u8),
    /// A formulation's own variable. Any row with it is an assumption.
    Unknown,
}

/// An integer program for a function.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// What every solution pays.
    pub constant: Cost,
    /// The cost of `x1`, `x2` and so on.
    pub costs: Vec<Cost>,
    /// The rows that the proof needs, and the proof.
    pub refutation: Refutation,
}

/// A proof in VeriPB's format that no 0/1 point satisfies the rows and costs less than the bound.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Refutation {
    /// `None` claims that no point satisfies the rows.
    pub bound: Option<Cost>,
    /// The proof calls them `@r0`, `@r1` and so on.
    pub rows: Vec<Row>,
    /// One rule on each line, without its semicolon.
    pub steps: String,
}

/// An inequality that every solution satisfies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    /// The name under which it is listed if it has to be assumed.
    pub family: String,
    /// Each a coefficient and a variable's number, from 1.
    pub terms: Vec<(i64, u32)>,
    /// The least that they sum to.
    pub least: i64,
    /// Why.
    pub witness: Witness,
}

/// Why every legal coloring satisfies a row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Witness {
    /// No coloring of the row's own nodes violates it.
    #[default]
    Local,
    /// The row's nodes and these others all differ, so they do not fit into fewer colors.
    Clique(Vec<u32>),
    /// These nodes all differ, and the row's affinities join them.
    Tree(Vec<u32>),
    /// These groups all differ as long as none is split, and have too few colors between them.
    Hall(Vec<Group>),
}

/// A node, and those that some of a row's affinities join to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    /// The node.
    pub root: u32,
    /// The variables of those affinities.
    pub splits: Vec<u32>,
}

/// One step of an elimination. A cluster is named by its position.
///
/// A `limit` lets the step discard choices that cost so much or more.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Step {
    /// Removes a cluster that has one label or no neighbor.
    Decide(u32),
    /// Folds a cluster with one neighbor into it.
    Fold(u32),
    /// Replaces a cluster with two neighbors by costs between them.
    Bridge {
        /// The cluster.
        cluster: u32,
        /// The neighbor on whose side choices are discarded.
        first: u32,
        /// See [`Step`].
        limit: Option<Cost>,
    },
    /// Passes costs along the clusters in this order.
    Sweep {
        /// The clusters.
        order: Vec<u32>,
        /// See [`Step`].
        limit: Option<Cost>,
    },
    /// Forgets the discarded labels of these clusters, and numbers the others anew.
    Compact(Vec<u32>),
    /// Opens the case in which the cluster has one of these labels.
    Assume(u32, Vec<u32>),
    /// Ends the last open case at the bound that it has reached, and goes on with the other labels.
    Close,
}

impl Certificate {
    /// The bytes of its file. Those of several can be joined into one file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let write = || {
            let mut text = BufWriter::new(GzEncoder::new(Vec::new(), Compression::new(3)));
            writeln!(text, "{HEADER}")?;
            serde_json::to_writer(&mut text, self)?;
            writeln!(text)?;
            text.into_inner()?.finish()
        };
        write().expect("memory accepts writes")
    }

    /// The certificates of a file, at least one.
    pub fn read(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        let damaged =
            |why| Error::reading(path, format!("no certificate, or a damaged one: {why}"));
        let file = std::fs::File::open(path).map_err(|why| Error::reading(path, why))?;
        let mut text = BufReader::new(MultiGzDecoder::new(file).take(MAX_BYTES));
        let (mut certificates, mut lines) = (Vec::new(), [Vec::new(), Vec::new()]);
        for number in (1..).step_by(2) {
            for line in &mut lines {
                line.clear();
                text.read_until(b'\n', line).map_err(damaged)?;
            }
            let fault = |line, reason: &str| Error::at_line(&path.to_string_lossy(), line, reason);
            if text.get_ref().limit() == 0 {
                return Err(Error::reading(
                    path,
                    "it unpacks to over the limit of 1 GiB",
                ));
            } else if lines[0].is_empty() && !certificates.is_empty() {
                break;
            } else if lines[0].trim_ascii() != HEADER.as_bytes() {
                return Err(fault(
                    number,
                    &format!("expected `{HEADER}`; a later format needs a newer regopt"),
                ));
            }
            let parsed = serde_json::from_slice(&lines[1]);
            certificates.push(parsed.map_err(|why| fault(number + 1, &why.to_string()))?);
        }
        Ok(certificates)
    }
}
