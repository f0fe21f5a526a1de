//! Each means of closing a gap by itself, since on small graphs the root leaves them nothing to do.

use super::Optimal;
use super::classes::TwoClasses;
use super::cores::Cores;
use super::neighborhood::Neighborhoods;
use super::overfull;
use super::turns::Work;
use crate::coalesce::cuts::Separator;
use crate::coalesce::elimination::Elimination;
use crate::coalesce::generate::{Shape, arbitrary, program};
use crate::coalesce::parts::Part;
use crate::coalesce::program::Depth;
use crate::coalesce::toolbox::Toolbox;
use crate::coalesce::{Graph, MAX_WEIGHT, Problem, exhaustive, heuristics};
use crate::core::{Bound, Cost, Evidence, Session};
use crate::mip::Ending;
use crate::mip::cutting::CuttingPlanes;

fn optimal() -> Optimal {
    let toolbox = Toolbox::default();
    Optimal::on(toolbox.solvers.own("highs"), &toolbox)
}

/// The optimum that `work` proves, or `None` if it proves that there is no coloring.
fn proven(graph: &Graph, work: impl FnOnce(&Part, &Session)) -> Option<Cost> {
    let session = Session::new(600.0);
    let part = Part::new(graph.clone(), &session);
    work(&part, &session);
    assert!(part.is_closed());
    part.cost().inspect(|&cost| assert_eq!(cost, part.bound()))
}

fn by_per_color(graph: &Graph) -> Option<Cost> {
    proven(graph, |part, session| {
        let program = optimal().per_color;
        (program.solve(part, session, session.deadline, Depth::Proof)).unwrap();
    })
}

/// With no other route to fall back on.
fn by_relaxation(graph: &Graph) -> Option<Cost> {
    proven(graph, |part, session| {
        let route = optimal().relaxation;
        heuristics::fall_back(part);
        route.solve(part, session, session.deadline).unwrap();
    })
}

/// The same, unless the graph has too many colorings for this route.
fn by_elimination(graph: &Graph) -> Option<Option<Cost>> {
    let elimination = Elimination::new(graph)?;
    Some(proven(graph, |part, session| {
        elimination.solve(part, session.deadline)
    }))
}

/// Core-guided search with no coloring to start from, after `rounds` of cuts.
fn by_cores(graph: &Graph, rounds: usize) -> Option<Cost> {
    proven(graph, |part, session| {
        let (optimal, (classes, model)) = (optimal(), TwoClasses::new(graph, false));
        let mut planes = CuttingPlanes::new(model, &optimal.relaxation.solver, session);
        let mut separator = Separator {
            cuts: &optimal.relaxation.cuts,
            variables: &classes.variables,
            part,
            rounding: false,
        };
        let duals = match planes
            .tighten(&mut separator, rounds, session.deadline)
            .unwrap()
        {
            Ending::Finished(root) => root.duals,
            _ => Vec::new(),
        };
        Cores::after(part, &classes, &planes.model, &duals)
            .run(Work::MAX, session.deadline)
            .unwrap();
    })
}

/// The same graph with a total weight near the limit, where the last digits still decide.
fn heavy(graph: &Graph) -> Graph {
    let total: Cost = graph.affinities().iter().map(|a| a.weight).sum();
    graph.reweighted(|e, weight| weight * (MAX_WEIGHT / total) - e.index() as Cost % 7)
}

fn generated(seed: u64, nodes: usize, registers: usize) -> Problem {
    let shape = [Shape::Challenge, Shape::Ssa][seed as usize % 2];
    program(shape, nodes, registers, seed).unwrap()
}

#[test]
fn each_route_alone_equals_exhaustive_search() {
    let (mut eliminated, mut overfull) = (0, 0);
    for seed in 0..1500 {
        let problem = arbitrary(8, seed);
        let graph = Graph::from(&problem);
        if graph.has_dead_end() {
            continue;
        }
        let optimum = exhaustive::optimum(&problem).map(|cost| cost - graph.constant());
        assert_eq!(by_cores(&graph, seed as usize % 3), optimum, "seed {seed}");
        assert_eq!(by_relaxation(&graph), optimum, "seed {seed}");
        let part = Part::new(graph.clone(), &Session::new(600.0));
        overfull::refute(&part);
        assert!(!part.is_infeasible() || optimum.is_none(), "seed {seed}");
        overfull += usize::from(part.is_infeasible());
        if let Some(found) = by_elimination(&graph) {
            assert_eq!(found, optimum, "seed {seed}");
            eliminated += 1;
        }
    }
    assert!(
        overfull > 10,
        "only {overfull} graphs had an overfull clique"
    );
    assert!(eliminated > 500, "elimination ran on only {eliminated}");
}

#[test]
fn the_routes_agree_on_programs() {
    let mut eliminated = 0;
    for seed in 0..24 {
        let light = Graph::from(&generated(seed, 70, 3 + seed as usize % 3));
        for graph in [heavy(&light), light] {
            let optimum = by_per_color(&graph);
            assert_eq!(by_relaxation(&graph), optimum, "seed {seed}");
            assert_eq!(by_cores(&graph, 5), optimum, "seed {seed}");
            if let Some(found) = by_elimination(&graph) {
                assert_eq!(found, optimum, "seed {seed}");
                eliminated += 1;
            }
        }
    }
    assert!(eliminated >= 24, "elimination ran on only {eliminated}");
}

#[test]
fn neighborhoods_lead_from_a_greedy_coloring_to_the_optimum() {
    let mut improved = 0;
    for seed in 0..8 {
        let graph = Graph::from(&generated(seed, 100, 5));
        let optimum = by_per_color(&graph);
        let found = proven(&graph, |part, session| {
            heuristics::fall_back(part);
            improved += usize::from(part.cost() > optimum);
            part.raise_bound(Bound::new(optimum.unwrap(), Evidence::Solver));
            let (classes, model) = TwoClasses::new(&graph, false);
            let values = vec![0.5; model.columns.len()];
            let (start, guide) = (part.best().unwrap(), classes.variables.at(&values));
            let reductions = optimal().relaxation.reductions;
            let mut search = Neighborhoods::new(&reductions, seed);
            search
                .search(part, start, guide, Work::MAX / 2, session.deadline)
                .unwrap();
        });
        assert_eq!(found, optimum, "seed {seed}");
    }
    assert!(improved > 0, "the graphs are too easy");
}
