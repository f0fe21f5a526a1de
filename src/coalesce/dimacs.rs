//! The DIMACS format for graph coloring. It gives no K and no affinities. See docs/formats.md.

use super::{MAX_REGISTERS, Problem};
use crate::{Error, Result};

/// Each line that has words, with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, Vec<&str>)> {
    let all = text.trim_start_matches('\u{feff}').split('\n');
    let all = all.flat_map(|line| line.trim_end_matches('\r').split('\r'));
    let words = all.map(|line| line.split_whitespace().collect::<Vec<_>>());
    (1..).zip(words).filter(|line| !line.1.is_empty())
}

/// Whether the text starts as a DIMACS file does.
pub(super) fn is_dimacs(text: &str) -> bool {
    let first = text
        .trim_start_matches('\u{feff}')
        .split_whitespace()
        .next();
    matches!(first, Some("c" | "C" | "p" | "P"))
}

fn number(word: &str) -> Result<usize, String> {
    let shown = || word.chars().take(24).flat_map(char::escape_debug);
    (word.parse()).map_err(|_| format!("`{}` is not a whole number", String::from_iter(shown())))
}

/// The problem of a line `p FORMAT VERTICES EDGES`, and its number of edges.
fn header(words: &[&str], registers: usize) -> Result<(Problem, usize), String> {
    match *words {
        [format, vertices, edges]
            if ["edge", "edges", "col"].contains(&&*format.to_lowercase()) =>
        {
            let nodes = number(vertices)?.saturating_add(registers);
            Ok((Problem::new(nodes, registers)?, number(edges)?))
        }
        _ => Err("expected `p edge VERTICES EDGES`; no other DIMACS format is read".into()),
    }
}

/// Vertex v is the node K + v - 1.
fn add_edge(problem: &mut Problem, ends: [&str; 2]) -> Result<(), String> {
    let (first, count) = (problem.registers(), problem.nodes() - problem.registers());
    let [u, v] = ends.map(|word| match number(word)? {
        vertex if (1..=count).contains(&vertex) => Ok(first + vertex - 1),
        vertex => Err(format!("vertex {vertex} is not from 1 to {count}")),
    });
    problem.add_interference(u?, v?)
}

pub(super) fn parse(file: &str, text: &str, registers: Option<usize>) -> Result<Problem> {
    let refused = |reason: String| Err(Error::Input(format!("{file}: {reason}")));
    let registers = match registers {
        Some(count @ 1..=MAX_REGISTERS) => count,
        Some(count) => {
            return refused(format!(
                "regopt takes 1 to {MAX_REGISTERS} colors, not {count}"
            ));
        }
        None => return refused("a DIMACS graph gives no K; add --registers K".into()),
    };
    let (mut read, mut last) = (None, 1);
    for (line, words) in lines(text) {
        let outcome = match (&*words[0].to_lowercase(), &words[1..], &mut read) {
            (comment, ..) if comment.starts_with('c') => Ok(()),
            ("p", words, None) => header(words, registers).map(|found| read = Some(found)),
            ("e", &[u, v], Some((problem, _))) => add_edge(problem, [u, v]),
            (.., None) => Err("expected `p edge VERTICES EDGES`".into()),
            _ => Err("expected `e VERTEX VERTEX`".into()),
        };
        outcome.map_err(|why| Error::at_line(file, line, why))?;
        last = line;
    }
    let fault = |reason: String| Err(Error::at_line(file, last, reason));
    let Some((problem, stated)) = read else {
        return fault("the file ends where `p edge VERTICES EDGES` should be".into());
    };
    // Published files differ on whether an edge is listed, or counted, in both directions.
    match problem.interferences().len() {
        listed if listed >= stated || 2 * listed == stated => Ok(problem),
        listed => fault(format!(
            "the file ends after {listed} of its {stated} edges"
        )),
    }
}
