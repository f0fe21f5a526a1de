//! Each kind of plug-in gets the number that a method's name gives it.

use crate::sandbox::project;
use regopt::allocate::{self, Task, text::Program};
use regopt::coalesce::{Builder, Formulation, Node, Problem, Reduction, Shrinking};
use regopt::good_lp::Constraint;
use regopt::{Options, Registry, Session};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Does nothing but tell its option when it is used.
struct Teller {
    depth: usize,
    told: Arc<AtomicUsize>,
}

impl Teller {
    fn tell(&self) {
        self.told.store(self.depth, Ordering::Relaxed);
    }
}

impl Reduction for Teller {
    fn apply(&self, _: &mut Shrinking, _: Node) {
        self.tell();
    }
}

impl Formulation for Teller {
    fn build(&self, program: &mut Builder) {
        let graph = program.graph();
        let edges = graph.affinity_view().edge_count();
        assert_eq!(edges, graph.edges().count());
        let interferences = graph.interference_view().edge_count();
        assert_eq!(interferences, graph.interferences().count());
        self.tell();
    }
}

impl allocate::Cut for Teller {
    fn enumerate(&self, _: &allocate::Variables) -> Vec<Constraint> {
        self.tell();
        Vec::new()
    }
}

#[test]
fn reductions_formulations_and_cuts_for_functions_read_options() {
    let (mut registry, told) = (Registry::default(), Arc::new(AtomicUsize::new(0)));
    let teller = || {
        let told = told.clone();
        move |options: &mut Options| Teller {
            depth: options.count("depth", 1),
            told: told.clone(),
        }
    };
    registry.add_reduction_with("shrinker", "", teller());
    registry.add_formulation_with("rows", "", teller());
    registry.add_function_cut_with("cutter", "", teller());
    let problem = Problem::read(project("instances/generated/ssa-1")).unwrap();
    let session = Session::new(60.0);
    for (method, depth) in [("per-color:reduce=shrinker", 2), ("rows:reduce=none", 3)] {
        let method = registry.method(&format!("{method}:depth={depth}")).unwrap();
        // Without rows the program is wrong, which may end the run.
        let _ = method.solve(&problem, &session);
        assert_eq!(told.load(Ordering::Relaxed), depth);
    }
    let path = project("instances/functions/keep.fn");
    let keep = &Program::read(&path, None, None).unwrap()[0];
    let method = registry.allocator("goodwin-wilken:cuts=cutter:depth=4");
    let task = Task::new(&keep.function, keep.target(), &session);
    method.unwrap().solve(&task).unwrap();
    assert_eq!(told.load(Ordering::Relaxed), 4);
}
