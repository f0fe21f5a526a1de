//! Appel and George's separated allocation: an integer program spills, then coalescing assigns.

use super::settings::{Root, Settings};
use super::solve::{Purpose, Report, Solve};
use crate::allocate::heuristics::chaitin_briggs::ChaitinBriggs;
use crate::allocate::model::assignment::{Assigned, Assignment};
use crate::allocate::model::shape::Shape;
use crate::allocate::toolbox::Toolbox;
use crate::allocate::{Allocator, Registers, Task};
use crate::coalesce::Coalescer;
use crate::core::catalog::Named;
use crate::core::{Options, Result};
use crate::mip::{Effort, Ending, Model};
use std::path::PathBuf;

const DEFAULT_COALESCER: &str = "optimistic";

pub(in crate::allocate) struct AppelGeorge {
    settings: Settings,
    exclusive: bool,
    coalescer: Named<dyn Coalescer>,
    /// The folder that receives the second phase's graphs.
    graphs: Option<PathBuf>,
}

impl AppelGeorge {
    pub fn new(options: &mut Options, toolbox: &Toolbox) -> Self {
        Self {
            settings: Settings {
                solver: toolbox.solvers().chosen(options),
                effort: Effort::Standard,
                cuts: toolbox.cuts.listed(options, "cuts", "none"),
                branches: true,
                root: Root::chosen(options, Root::Auto),
            },
            exclusive: options.choice("storage", &[("either", true), ("both", false)]),
            coalescer: toolbox
                .coalescer(options, DEFAULT_COALESCER)
                .unwrap_or_else(|| {
                    options.refuse("it needs a coalescer to give registers");
                    toolbox.own_coalescer(DEFAULT_COALESCER)
                }),
            graphs: options.folder("graphs"),
        }
    }

    fn start<'a>(&'a self, task: &'a Task) -> Result<Solve<'a>> {
        Solve::start(&self.settings, task, self.shape(task), Purpose::OwnOptimum)
    }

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
        task.borrow_from(|own| ChaitinBriggs::default().allocate(own))?;
        task.say("this is chaitin-briggs's answer: the spilling program has not finished");
        let (deadline, mut assigned) = (task.session.deadline, None);
        let ending = self.start(task)?.finish(
            deadline.share(0.9),
            &mut Report {
                bound: &mut |bound| task.raise_model_bound(bound.value),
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
            Ending::OutOfTime(_) | Ending::Inconclusive => "spilling not proven",
            Ending::Infeasible(_) => "the spilling program has no solution",
        };
        let coalescing = match assigned.flatten() {
            Some(Assigned { allocation, proven }) => {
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
            task.give_up(format!("found none: {spilling}; {coalescing}"));
        }
        Ok(())
    }

    fn model(&self, task: &Task) -> Option<Result<Model>> {
        let solve = self.start(task);
        Some(solve.map(|solve| solve.planes.model))
    }
}
