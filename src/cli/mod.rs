//! The command line: one file for each subcommand.

mod cc;
mod check;
mod compare;
mod completions;
mod cuts;
mod demo;
mod draw;
mod explain;
mod export;
mod fetch;
mod generate;
mod io;
mod list;
mod merge;
mod report;
mod run;
mod solve;
mod unpack;
mod verify;

use crate::{Registry, Result};
use clap::{Parser, Subcommand};
use std::io::Write;
use std::process::ExitCode;

/// Optimal register allocation with ILP solvers: exact methods, heuristics and checked comparisons.
#[derive(Parser)]
#[command(name = "regopt", version)]
#[command(
    after_help = "Each command's --help has examples. They use the files that `regopt unpack` writes.

Examples:
  regopt demo
  regopt solve instances/generated/ssa-1"
)]
enum Arguments {
    #[command(flatten)]
    Command(Box<Command>),
    // The processes that regopt starts itself.
    #[command(hide = true)]
    Worker,
    #[command(hide = true)]
    Keeper,
    #[command(hide = true)]
    Task { index: usize },
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Solve(solve::Solve),
    Check(check::Check),
    Verify(verify::Verify),
    Run(run::Run),
    Merge(merge::Merge),
    Report(report::Report),
    Compare(compare::Compare),
    Cc(cc::Cc),
    Explain(explain::Explain),
    /// List the methods, reductions, cuts and targets
    #[command(after_help = "Example:\n  regopt list")]
    List,
    Unpack(unpack::Unpack),
    Fetch(fetch::Fetch),
    Generate(generate::Generate),
    Export(export::Export),
    Draw(draw::Draw),
    #[command(subcommand)]
    #[command(after_help = "Examples:
  regopt cuts check path
  regopt cuts gap instances/split --cuts color-set")]
    Cuts(cuts::Cuts),
    Completions(completions::Completions),
}

impl Command {
    fn run(self, registry: &Registry) -> Result<()> {
        match self {
            Self::Demo(command) => command.run(registry),
            Self::Solve(command) => command.run(registry),
            Self::Check(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Run(command) => command.run(registry),
            Self::Merge(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Cc(command) => command.run(registry),
            Self::Explain(command) => command.run(registry),
            Self::List => list::run(registry),
            Self::Unpack(command) => command.run(),
            Self::Fetch(command) => command.run(),
            Self::Generate(command) => command.run(),
            Self::Export(command) => command.run(registry),
            Self::Draw(command) => command.run(registry),
            Self::Cuts(command) => command.run(registry),
            Self::Completions(command) => command.run(
                registry,
                Self::augment_subcommands(clap::Command::new("regopt")),
            ),
        }
    }
}

/// Runs the whole command line with these plug-ins. Call it from `main` and return its result.
///
/// Workers are copies of the running program, so they have the same plug-ins.
pub fn main(registry: Registry) -> ExitCode {
    let outcome = match Arguments::parse() {
        Arguments::Command(command) => command.run(&registry),
        Arguments::Keeper => crate::external::keeper::serve(),
        Arguments::Task { index } => crate::experiment::slurm::task(&registry, index),
        Arguments::Worker => crate::runner::serve(&registry),
    };
    outcome.map_or_else(
        |error| {
            let _ = writeln!(std::io::stderr(), "regopt: {error}");
            error.exit_status().into()
        },
        |()| ExitCode::SUCCESS,
    )
}
