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

use crate::{Error, Registry, Result};
use clap::{Parser, Subcommand};
use std::ffi::OsString;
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

impl Arguments {
    fn run(self, registry: &Registry) -> Result<()> {
        match self {
            Self::Command(command) => command.run(registry),
            Self::Keeper => crate::external::keeper::serve(),
            Self::Task { index } => crate::experiment::slurm::task(registry, index),
            Self::Worker => crate::runner::serve(registry),
        }
    }
}

/// Runs the whole command line with these plug-ins. Call it from `main` and return its result.
///
/// Workers are copies of the running program, so they have the same plug-ins.
pub fn main(registry: Registry) -> ExitCode {
    main_with(&registry, std::env::args_os()).into()
}

/// The same with other arguments, of which the first is the program's name. Returns the exit status.
pub fn main_with(registry: &Registry, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = Arguments::parse_from(arguments).run(registry);
    outcome.map_or_else(
        |error| {
            let _ = writeln!(std::io::stderr(), "regopt: {error}");
            error.exit_status()
        },
        |()| 0,
    )
}

/// Runs one command, and returns what [`main_with`] would report: bad usage too.
pub fn run(registry: &Registry, arguments: impl IntoIterator<Item = OsString>) -> Result<()> {
    parse::<Arguments>(arguments)?.run(registry)
}

/// Reads arguments, such as a program's choice of regopt's flags.
pub fn parse<T: Parser>(arguments: impl IntoIterator<Item = OsString>) -> Result<T> {
    T::try_parse_from(arguments).map_err(|misuse| {
        let text = misuse.to_string();
        let paragraphs = text.trim_start_matches("error: ").split("\n\n");
        let is_advice = |text: &&str| text.starts_with("Usage:") || text.starts_with("For more");
        let reasons = paragraphs.filter(|text| !is_advice(text)).map(str::trim);
        Error::Input(itertools::join(reasons, "; "))
    })
}
