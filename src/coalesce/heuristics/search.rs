//! Our own anytime method: reductions, then dual ascent where it applies and annealing elsewhere.

use super::{Context, Heuristic, optimistic};
use crate::coalesce::annealing::{Schedule, anneal};
use crate::coalesce::elimination::Elimination;
use crate::coalesce::parts::Part;
use crate::coalesce::reductions::STRONGEST;
use crate::coalesce::{Coloring, Graph, Session};

/// Steps of annealing for each affinity; only large graphs run into the time limit first.
const EFFORT: u64 = 30_000;

pub(crate) struct Search;

impl Heuristic for Search {
    fn color(&self, graph: &Graph, context: &Context) -> Option<Coloring> {
        let part = Part::new(graph.clone(), &Session::new(0.0));
        optimistic::color(graph, true).map(|coloring| part.offer(coloring));
        if let Some(elimination) = Elimination::new(graph) {
            elimination.solve(&part, context.deadline.share(0.8));
        }
        if part.is_closed() {
            return part.best();
        }
        let schedule = Schedule {
            effort: EFFORT,
            goal: part.bound(),
            deadline: context.deadline,
            seed: context.seed,
        };
        Some(anneal(graph, part.best()?, schedule))
    }

    fn reductions(&self) -> &'static str {
        STRONGEST
    }

    fn time_limit(&self) -> Option<f64> {
        Some(0.9)
    }
}
