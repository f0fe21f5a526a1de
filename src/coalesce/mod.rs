//! Coalescing: color a graph with K registers so that the split affinities weigh least.

mod annealing;
mod check;
pub(crate) mod cliques;
mod cuts;
mod dimacs;
mod elimination;
pub mod exhaustive;
mod format;
mod formulations;
pub mod generate;
pub(crate) mod graph;
mod heuristic_method;
pub(crate) mod heuristics;
mod ids;
pub mod lab;
pub(crate) mod matching;
mod method;
mod optimal;
mod parts;
mod plugins;
mod problem;
mod program;
mod program_method;
mod reductions;
mod sharing;
mod task;
mod toolbox;

pub use check::check;
pub use cuts::Cut;
pub use formulations::{Builder, Defaults, Formulation, Group, Point, Variables};
pub use graph::{Graph, Link};
pub use heuristics::{Context, Heuristic};
pub use ids::{Color, ColorSet, Coloring, Edge, Node};
pub(crate) use method::Coalescer;
pub use method::Method;
pub(crate) use optimal::Optimal;
pub(crate) use plugins::Plugins;
pub use problem::{Affinity, MAX_NODES, MAX_REGISTERS, MAX_WEIGHT, Problem};
pub(crate) use reductions::PARTS;
pub use reductions::{Reduction, Shrinking};
pub use task::Answer;
pub(crate) use task::Task;

pub use crate::core::{Cost, Session, Statistics};
