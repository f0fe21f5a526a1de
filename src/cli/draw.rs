use super::io::{deliver, protect};
use crate::coalesce::lab::picture::{Neighborhood, Paint, dot, svg};
use crate::coalesce::{Graph, Problem, Session};
use crate::core::files::extension;
use crate::experiment::checking::legal_coloring;
use crate::{Error, Registry, Result};
use std::path::PathBuf;

/// Draw a graph or a node's neighborhood, with a coloring or with an LP's fractional values
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt draw instances/generated/challenge-1 --solution best.sol --around 40 -o best.svg
  regopt draw instances/generated/challenge-1 --relaxation grund-hack --around 40 -o lp.svg")]
pub struct Draw {
    /// A graph in the challenge's format or in DIMACS's
    file: PathBuf,
    /// The number of colors, for a DIMACS graph
    #[arg(long, value_name = "K")]
    registers: Option<usize>,
    /// Show this solution's colors
    #[arg(long, value_name = "FILE")]
    solution: Option<PathBuf>,
    /// Show the root relaxation of this integer program, on the graph that it solves
    #[arg(long, value_name = "METHOD", conflicts_with = "solution")]
    relaxation: Option<String>,
    /// Show only the nodes near this one
    #[arg(long, value_name = "NODE")]
    around: Option<u32>,
    /// How many edges away from that node
    #[arg(long, default_value_t = 2, requires = "around")]
    radius: usize,
    /// Time for the relaxation
    #[arg(long, value_name = "SECONDS", default_value_t = 60.0, value_parser = super::io::seconds)]
    time_limit: f64,
    /// PICTURE.dot, or PICTURE.svg, which needs Graphviz [default: DOT on standard output]
    #[arg(long, short)]
    out: Option<PathBuf>,
}

impl Draw {
    pub fn run(self, registry: &Registry) -> Result<()> {
        let out = self.out.as_deref();
        protect(&self.file, out)?;
        let as_svg = match out.map(|path| (path, extension(path))) {
            Some((_, ending)) if ending == "svg" => true,
            Some((path, ending)) if ending != "dot" => {
                return Err(Error::reading(path, "the name must end in .dot or .svg"));
            }
            _ => false,
        };
        let problem = Problem::read_with(&self.file, self.registers)?;
        let radius = self.radius;
        let around = self.around.map(|center| Neighborhood { center, radius });
        let text = if let Some(method) = &self.relaxation {
            let session = Session::new(self.time_limit);
            registry
                .method(method)?
                .with_relaxation(&problem, &session, |graph, point| {
                    dot(graph, Paint::Relaxation(point), around)
                })
        } else if let Some(solution) = &self.solution {
            dot(
                &Graph::from(&problem),
                Paint::Coloring(&legal_coloring(&problem, solution)?.0),
                around,
            )
        } else {
            dot(&Graph::from(&problem), Paint::Nothing, around)
        }?;
        deliver(
            out,
            if as_svg {
                svg(&text)?
            } else {
                text.into_bytes()
            },
        )
    }
}
