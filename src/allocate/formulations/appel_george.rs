//! Appel and George's separated allocation: an integer program spills, then coalescing assigns.

use super::assignment::{Assignment, coalescer};
use super::program::Program;
use super::shape::Shape;
use super::solve::Report;
use crate::allocate::heuristics::chaitin_briggs::ChaitinBriggs;
use crate::allocate::method::Allocator;
use crate::allocate::{Registers, Task};
use crate::mip::{Effort, Ending, Model};
use crate::spelling::Spelling;
use crate::{Registry, Result, coalesce};
use std::path::PathBuf;
use std::sync::Arc;

struct AppelGeorge {
    program: Program,
    exclusive: bool,
    coalescer: coalesce::Method,
    /// The folder that receives the second phase's graphs.
    graphs: Option<PathBuf>,
}

pub(in crate::allocate) fn configure(
    registry: &Registry,
    spelling: &Spelling,
) -> Result<Arc<dyn Allocator>> {
    spelling.allow_only(&["solver", "cuts", "storage", "coalescer", "graphs", "root"])?;
    Ok(Arc::new(AppelGeorge {
        program: Program::new(registry, spelling, Effort::Standard)?,
        exclusive: spelling.choice("storage", &["either", "both"])? != Some("both"),
        coalescer: coalescer(registry, spelling, "optimistic")?,
        graphs: spelling.get("graphs").map(PathBuf::from),
    }))
}

impl AppelGeorge {
    fn shape(&self, task: &Task) -> Shape {
        Shape {
            exclusive: self.exclusive,
            ..Shape::banks(task.target)
        }
    }
}

impl Allocator for AppelGeorge {
    fn allocate(&self, task: &Task) -> Result<()> {
        // The method's own answer replaces this one, even where this is cheaper.
        task.borrow_from(&ChaitinBriggs::default())?;
        task.say("this is chaitin-briggs's answer: the spilling program has not finished");
        let (deadline, mut assigned) = (task.session.deadline, None);
        let ending = self.program.start(task, self.shape(task), false)?.finish(
            deadline.share(0.9),
            &mut Report {
                bound: &mut |bound| task.raise_model_bound(bound),
                solution: &mut |vars, model, values| {
                    let assignment = Assignment::new(vars, model, values);
                    if let Some(folder) = &self.graphs {
                        assignment.write_graphs(
                            task,
                            folder,
                            Registers::all(task.target.register_count()),
                        )?;
                    }
                    assigned = Some(assignment.solve(
                        &self.coalescer,
                        deadline.share(0.9),
                        task.session.seed,
                    )?);
                    Ok(())
                },
            },
        )?;
        let spilling = match ending {
            Ending::Finished(()) => "spilling proven",
            Ending::OutOfTime => "spilling not proven",
            Ending::Infeasible => "the spilling program has no solution",
        };
        let coalescing = match assigned.flatten() {
            Some((allocation, proven)) => {
                task.replace(allocation)?;
                if proven {
                    "coalescing proven"
                } else {
                    "coalescing not proven"
                }
            }
            None if task.cost().is_some() => "no coloring, so this is chaitin-briggs's answer",
            None => "no coloring",
        };
        task.say(format!("{spilling}; {coalescing}"));
        if task.cost().is_none() && !deadline.passed() {
            task.give_up(
                crate::Status::Unsupported,
                format!("found none: {spilling}; {coalescing}"),
            );
        }
        Ok(())
    }

    fn model(&self, task: &Task) -> Option<Result<Model>> {
        let solve = self.program.start(task, self.shape(task), false);
        Some(solve.map(|solve| solve.planes.model))
    }
}
