//! What a certificate proves: the sum of what its reductions and its parts do.

use super::graph::Graph;
use super::{elimination, refutation, rows};
use crate::certificate::{Certificate, Part, Program};
use crate::coalesce::Problem;
use crate::core::{Cost, Error, Result, files};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::path::Path;

/// What a certificate shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Proven {
    /// No solution costs less. `None` says that there is no solution.
    pub bound: Option<Cost>,
    /// The families of rows and the reductions that could not be verified. Unless this is empty,
    /// nothing is certified.
    pub assumptions: BTreeSet<String>,
    /// For a function: its name and its machine. The bound is then that of an integer program.
    pub function: Option<String>,
}

impl std::fmt::Display for Proven {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let claim = match (self.bound, &self.function) {
            (Some(bound), None) => format!("no legal coloring costs less than {bound}"),
            (None, None) => "there is no legal coloring".to_owned(),
            (Some(bound), Some(name)) => {
                format!("{name}: no solution of the integer program costs less than {bound}")
            }
            (None, Some(name)) => format!("{name}: the integer program has no solution"),
        };
        if !self.assumptions.is_empty() {
            let assumed = (self.assumptions.iter().map(|name| name.escape_debug())).format(", ");
            return write!(
                out,
                "NOT certified. Only under the assumptions {assumed}: {claim}"
            );
        }
        write!(out, "certified: {claim}")?;
        if self.function.is_some() {
            write!(
                out,
                ". That the program, cuts included, models every allocation stays trusted"
            )?;
        }
        Ok(())
    }
}

fn refused(reason: impl std::fmt::Display) -> Error {
    Error::Failure(format!("the certificate is refused: {reason}"))
}

/// The bound of one part. Its values must be in no earlier part.
fn part_bound(
    graph: &Graph,
    part: &Part,
    taken: &mut BTreeSet<u32>,
    assumptions: &mut BTreeSet<String>,
) -> Result<Option<Cost>, String> {
    let values = match part {
        Part::Linear { values, .. } => values.clone(),
        Part::Elimination { clusters, .. } => clusters.concat(),
    };
    if let Some(value) = values
        .iter()
        .find(|&&v| !graph.has_value(v) || !taken.insert(v))
    {
        return Err(format!("node {value} is no value, or is in two parts"));
    }
    let affinities = graph.open_affinities(&values);
    match part {
        Part::Elimination { clusters, steps } => {
            elimination::replay(graph, &affinities, clusters, steps)
        }
        Part::Linear {
            variables,
            refutation,
            ..
        } => {
            let costs = rows::costs(graph, variables, &affinities)?;
            refutation::check(refutation, &costs)?;
            for row in &refutation.rows {
                if !assumptions.contains(&row.family) && !rows::is_valid(graph, variables, row) {
                    assumptions.insert(row.family.clone());
                }
            }
            Ok(refutation.bound)
        }
    }
}

/// What a certificate proves about a graph. One that does not hold together is an error.
pub fn verify_graph(problem: &Problem, certificate: &Certificate) -> Result<Proven> {
    let Certificate::Graph { reductions, parts } = certificate else {
        return Err(refused("it is for a function"));
    };
    let (mut graph, mut assumptions) = (Graph::new(problem), BTreeSet::new());
    for (index, step) in reductions.iter().enumerate() {
        let assumed = graph
            .reduce(step)
            .map_err(|why| refused(format!("reduction {index}: {why}")))?;
        assumptions.extend(assumed.map(String::from));
    }
    let (mut bound, mut taken) = (graph.certain_cost(), BTreeSet::new());
    for (index, part) in parts.iter().enumerate() {
        let own = part_bound(&graph, part, &mut taken, &mut assumptions);
        let own = own.map_err(|why| refused(format!("part {index}: {why}")))?;
        bound = bound.zip(own).map(|(sum, own)| sum.saturating_add(own));
    }
    Ok(Proven {
        bound,
        assumptions,
        function: None,
    })
}

/// What identifies a file of functions, whatever its line ends are.
pub fn digest(path: &Path) -> Result<String> {
    if Problem::read(path).is_ok() {
        return Err(refused("it is for a function, and the file is a graph"));
    }
    let text = files::read_text(path)?;
    let lines = text.split(['\r', '\n']).filter(|line| !line.is_empty());
    Ok(files::sha256(lines.collect_vec().join("\n").as_bytes()))
}

/// What a certificate proves about the integer program of a function, in the file with this [`digest`].
pub fn verify_function(digest: &str, certificate: &Certificate) -> Result<Proven> {
    let Certificate::Function {
        name,
        file,
        machine,
        program,
    } = certificate
    else {
        return Err(refused("it is for a graph"));
    };
    if file != digest {
        return Err(refused(format!(
            "it is for a function {name:?} of another file"
        )));
    }
    let bound = match program {
        None => Some(0),
        Some(Program {
            constant,
            costs,
            refutation,
        }) => {
            refutation::check(refutation, costs)
                .map_err(|why| refused(format!("{name:?}: {why}")))?;
            refutation
                .bound
                .map(|bound| bound.saturating_add(*constant))
        }
    };
    Ok(Proven {
        bound,
        assumptions: BTreeSet::new(),
        function: Some(format!("function {name:?} on {}", machine.escape_debug())),
    })
}

/// Checks each certificate of a file against a graph's file or a file of functions.
pub fn verify_files(
    problem: impl AsRef<Path>,
    certificates: impl AsRef<Path>,
) -> Result<Vec<Proven>> {
    verify_files_with(problem, certificates, None)
}

/// The same, or against a DIMACS graph with this many `registers`.
pub fn verify_files_with(
    problem: impl AsRef<Path>,
    certificates: impl AsRef<Path>,
    registers: Option<usize>,
) -> Result<Vec<Proven>> {
    let (problem, certificates) = (problem.as_ref(), Certificate::read(certificates)?);
    let each = certificates.iter();
    if matches!(certificates[0], Certificate::Graph { .. }) {
        let problem = Problem::read_with(problem, registers)?;
        each.map(|certificate| verify_graph(&problem, certificate))
            .collect()
    } else {
        let digest = digest(problem)?;
        each.map(|certificate| verify_function(&digest, certificate))
            .collect()
    }
}
