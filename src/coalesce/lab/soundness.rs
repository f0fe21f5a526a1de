//! Tests a cut family against every legal coloring of small graphs.

use super::shrink::shrink;
use crate::coalesce::cuts::Cut;
use crate::coalesce::generate::{self, Shape};
use crate::coalesce::program::Program;
use crate::coalesce::{Coloring, Graph, Plugins, Problem, Variables, exhaustive};
use crate::core::spelling::Spelling;
use crate::mip::{Ending, Model, Relaxer, Row, Scope, export};
use crate::{Deadline, Error, Named, Result};
use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;
use std::fmt;
use std::path::Path;

/// The most colorings, legal or not, that one trial may have to go through.
const MAX_COLORINGS: f64 = 2e6;
const RANDOM_POINTS: usize = 12;

/// A graph on which a family fails.
pub struct Counterexample {
    /// The graph, after shrinking.
    pub problem: Problem,
    /// The inequality, or what else went wrong.
    pub fault: String,
    /// The legal coloring that the family mistreats.
    pub coloring: Option<Coloring>,
}

/// The indented lines that follow `FAILED`.
impl fmt::Display for Counterexample {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "  {}", self.fault)?;
        if let Some(coloring) = &self.coloring {
            let values = coloring.iter().enumerate().skip(self.problem.registers());
            let mut colors = values.map(|(node, color)| format!("{node}=r{color}"));
            writeln!(out, "  cuts off the legal coloring: {}", colors.join(" "))?;
        }
        writeln!(
            out,
            "  of the graph: {}",
            self.problem.to_string().lines().join(" / ")
        )
    }
}

type Verdict = crate::core::verdict::Verdict<Box<Counterexample>>;

/// One family under test. [`Registry::cut_trial`](crate::Registry::cut_trial) makes one.
pub struct Trial {
    cut: Named<dyn Cut>,
    /// One formulation with the variables z and one without, since a cut may tell them apart.
    programs: [Program; 2],
    seed: u64,
    is_parallel: bool,
}

impl Trial {
    pub(crate) fn new(plugins: &Plugins, cut: &str, seed: u64) -> Result<Self> {
        let program = |name| -> Result<Program> {
            let method = plugins.method(&Spelling::of(name), Path::new(""))?;
            Ok(method.program()?.1.clone())
        };
        let programs = [program("per-color")?, program("grund-hack")?];
        let cut = plugins.toolbox.cuts.get(cut)?.by_default(&());
        Ok(Self {
            cut,
            programs,
            seed,
            is_parallel: true,
        })
    }

    /// Calls the family only on the caller's thread, as an interpreter's debugger and Ctrl-C need.
    pub fn on_this_thread(self) -> Self {
        Self {
            is_parallel: false,
            ..self
        }
    }

    /// Tries the family on `count` seeded graphs.
    pub fn on_random_graphs(&self, count: u64) -> Verdict {
        let problem = |index: u64| {
            let seed = self
                .seed
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .wrapping_add(index);
            let program = |shape| generate::program(shape, 8, 3, seed).ok();
            let shaped = match index % 8 {
                0 => program(Shape::Challenge),
                1 => program(Shape::Ssa),
                _ => None,
            };
            let small = shaped.filter(|problem| problem.nodes() <= 13);
            small.unwrap_or_else(|| generate::arbitrary(7, seed))
        };
        // In batches, so that the first failure is the same on any number of threads.
        let mut counts = Vec::new();
        for first in (0..count).step_by(256) {
            let batch = first..count.min(first + 256);
            let examine = |index| self.examine(&problem(index));
            let outcomes: Vec<_> = match self.is_parallel {
                true => batch.into_par_iter().map(examine).collect(),
                false => batch
                    .map(examine)
                    .take_while_inclusive(Result::is_ok)
                    .collect(),
            };
            for outcome in outcomes {
                match outcome {
                    Ok(inequalities) => counts.push(inequalities),
                    Err(found) => {
                        let smallest = shrink(found, |c| &c.problem, |p| self.examine(p).err());
                        return Verdict::Failed(smallest);
                    }
                }
            }
        }
        Verdict::of(&counts)
    }

    /// Tries the family on one graph, such as a counterexample that was saved.
    pub fn on(&self, problem: &Problem) -> Result<Verdict> {
        let values = (problem.nodes() - problem.registers()) as f64;
        if (problem.registers().max(2) as f64).powf(values) > MAX_COLORINGS {
            return Err(Error::Input(format!(
                "the graph is too large to enumerate: K to the power of its values may be {MAX_COLORINGS} at most"
            )));
        }
        Ok(self
            .examine(problem)
            .map_or_else(Verdict::Failed, |count| Verdict::of(&[count])))
    }

    /// The number of inequalities that were tested on the problem, or how one of them fails.
    fn examine(&self, problem: &Problem) -> Result<usize, Box<Counterexample>> {
        let failure = |fault: String, coloring: Option<&Coloring>| {
            Box::new(Counterexample {
                problem: problem.clone(),
                fault,
                coloring: coloring.cloned(),
            })
        };
        let broken = |error: Error| failure(error.to_string(), None);
        let colorings = exhaustive::legal_colorings(problem);
        if colorings.is_empty() {
            return Ok(0);
        }
        let graph = Graph::from(problem);
        let mut most = 0;
        for program in &self.programs {
            let (model, variables) = program.build(&graph, false).map_err(broken)?;
            let rows = self.rows(program, &model, &variables).map_err(broken)?;
            for coloring in &colorings {
                let kept = self.cut.kept(&variables, coloring.clone());
                let kept = kept.map_err(|error| failure(error.to_string(), Some(coloring)))?;
                let vector = variables.encode(&kept);
                if let Some(row) = rows.iter().find(|row| row.cuts_off(&vector)) {
                    return Err(failure(export::describe(&model, row), Some(&kept)));
                }
            }
            most = most.max(rows.len());
        }
        Ok(most)
    }

    /// The distinct rows that the family enumerates, and separates at a variety of points.
    fn rows(&self, program: &Program, model: &Model, variables: &Variables) -> Result<Vec<Row>> {
        // The points depend on the graph and the seed alone, so a saved graph fails again.
        let mut rng = Rng::with_seed(self.seed);
        let mut points: Vec<_> = (0..RANDOM_POINTS)
            .map(|_| random_point(variables, &mut rng))
            .collect();
        if !model.columns.is_empty()
            && let Ending::Finished(lp) = Relaxer::new(&program.solver).relax(
                model,
                &Scope::default(),
                Deadline::after(60.0),
            )?
        {
            points.push(lp.values);
        }
        let mut rows: Vec<Row> = Vec::new();
        for point in points
            .iter()
            .map(|point| Some(point.as_slice()))
            .chain([None])
        {
            for row in self.cut.rows(model, variables, point)? {
                if !rows.contains(&row) {
                    rows.push(row);
                }
            }
        }
        Ok(rows)
    }
}

/// A mixture of colorings that ignore interference, with y lowered as an LP would like it.
fn random_point(variables: &Variables, rng: &mut Rng) -> Vec<f64> {
    let graph = variables.graph();
    let count = rng.usize(1..=4);
    let mut point = Vec::new();
    for _ in 0..count {
        let pick = |node| {
            rng.choice(Vec::from_iter(graph.allowed(node).iter()))
                .unwrap_or_default()
        };
        let vector = variables.encode(&graph.nodes().map(pick).collect::<Coloring>());
        point.resize(vector.len(), 0.0);
        for (sum, value) in point.iter_mut().zip(vector) {
            *sum += value / count as f64;
        }
    }
    let (zeroed, scale) = (rng.f64(), rng.f64());
    for (e, _) in graph.edges() {
        point[variables.position_of_y(e)] *= if rng.f64() < zeroed { 0.0 } else { scale };
    }
    point
}
