use super::io::print;
use super::run::BatchArguments;
use crate::allocate::soundness;
use crate::allocate::text::Program;
use crate::coalesce::Problem;
use crate::core::spelling::Spelling;
use crate::core::verdict::Verdict;
use crate::experiment::functions::{holds_functions, kind_of};
use crate::experiment::{Experiment, Selection};
use crate::registry::Kind;
use crate::{Error, Registry, Result, files, report};
use itertools::Itertools;
use std::path::PathBuf;

/// Test and measure families of cuts
#[derive(clap::Subcommand)]
pub enum Cuts {
    Check(Check),
    Gap(Box<Gap>),
}

/// Try a cut on seeded small graphs or functions, against all their solutions
#[derive(clap::Args)]
#[command(after_help = "Example:
  regopt cuts check tree")]
pub struct Check {
    /// The family [default: all]
    cut: Option<String>,
    /// How many graphs
    #[arg(long, value_name = "N", default_value_t = 4000)]
    graphs: u64,
    /// How many functions
    #[arg(long, value_name = "N", default_value_t = 100)]
    functions: u64,
    /// Chooses the instances and the fractional points
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Try this one graph or .fn file, such as a saved counterexample
    #[arg(long, value_name = "FILE")]
    on: Option<PathBuf>,
    /// The folder that receives a counterexample
    #[arg(long, short, value_name = "DIR", default_value = ".")]
    out: PathBuf,
}

/// Measure how much of a model's root gap each set of families closes
#[derive(clap::Args)]
#[command(after_help = "Example:
  regopt cuts gap instances/generated --cuts tree --cuts tree+hall --time-limit 10")]
pub struct Gap {
    #[command(flatten)]
    batch: BatchArguments,
    #[command(flatten)]
    selection: Selection,
    /// The base model, with its own cuts [default: grund-hack; goodwin-wilken for functions]
    #[arg(long, short)]
    method: Option<String>,
    /// Families to add, joined by +; repeat it to compare [default: each other family, then all]
    #[arg(long, value_name = "SET")]
    cuts: Vec<String>,
    /// Keep the runs and the tables in this folder, and resume from it
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Cuts {
    pub fn run(self, registry: &Registry) -> Result<()> {
        match self {
            Self::Check(command) => command.run(registry),
            Self::Gap(command) => command.run(registry),
        }
    }
}

/// Whether the family passed, and what to print. `explain` describes a failure.
fn describe<Failure>(
    name: &str,
    kind: &str,
    verdict: Verdict<Failure>,
    explain: impl FnOnce(&Failure) -> Result<String>,
) -> Result<(bool, String)> {
    let explanation = match &verdict {
        Verdict::Failed(failure) => explain(failure)?,
        _ => String::new(),
    };
    let has_passed = matches!(verdict, Verdict::Passed { .. });
    Ok((has_passed, verdict.describe(name, kind, |_| explanation)))
}

impl Check {
    fn run(self, registry: &Registry) -> Result<()> {
        // A cut's panic is reported once, with its smallest graph, and not at every trial.
        std::panic::set_hook(Box::new(|_| ()));
        let for_graphs = registry
            .graphs()
            .toolbox
            .cuts
            .names()
            .into_iter()
            .map(|name| (name, Kind::Graph));
        let for_functions = registry.functions.toolbox.cuts.names().into_iter();
        let mut families = for_graphs
            .chain(for_functions.map(|name| (name, Kind::Function)))
            .collect_vec();
        families.retain(|family| {
            self.on
                .as_ref()
                .is_none_or(|path| kind_of(path) == family.1)
        });
        if let Some(chosen) = self.cut.as_deref().map(str::to_lowercase) {
            let names = families.iter().map(|family| family.0).collect_vec();
            families.retain(|family| family.0 == chosen);
            if families.is_empty() {
                return Err(Error::unknown("cut", &chosen, &names));
            }
        }
        let mut not_passed = Vec::new();
        for (name, kind) in families {
            let (passed, text) = match kind {
                Kind::Function => self.on_functions(registry, name)?,
                Kind::Graph => self.on_graphs(registry, name)?,
            };
            not_passed.extend((!passed).then_some(name));
            print(text)?;
        }
        match not_passed.as_slice() {
            [] => Ok(()),
            names => Err(Error::Failure(format!(
                "not shown to be sound: {}",
                names.join(", ")
            ))),
        }
    }

    fn on_graphs(&self, registry: &Registry, name: &str) -> Result<(bool, String)> {
        let trial = registry.cut_trial(name, self.seed)?;
        let verdict = match &self.on {
            Some(path) => trial.on(&Problem::read(path)?)?,
            None => trial.on_random_graphs(self.graphs),
        };
        describe(name, "graphs", verdict, |found| {
            Ok(found.to_string() + &self.keep(name, "txt", || found.problem.to_string())?)
        })
    }

    fn on_functions(&self, registry: &Registry, name: &str) -> Result<(bool, String)> {
        let trial = soundness::Trial::new(&registry.functions, name, self.seed)?;
        let (functions, texts) = match &self.on {
            Some(path) => (Program::read(path, None, None)?, Vec::new()),
            None => {
                let texts = trial.random_functions(self.functions)?;
                let parse = |text: &String| Program::parse("generated", text, None, None);
                (texts.iter().map(parse).flatten_ok().try_collect()?, texts)
            }
        };
        describe(name, "functions", trial.on(&functions), |(index, fault)| {
            let mut text = format!("  {}\n", fault.reason);
            if let Some(allocation) = &fault.allocation {
                text += &format!(
                    "  cuts off this allocation:\n{}",
                    functions[*index].listing(allocation)
                );
            }
            Ok(text + &self.keep(name, "fn", || texts[*index].clone())?)
        })
    }

    /// Saves a counterexample unless it came from a file, and says how to see it again.
    fn keep(&self, name: &str, extension: &str, text: impl FnOnce() -> String) -> Result<String> {
        let path = match &self.on {
            Some(path) => path.clone(),
            None => {
                let text = text();
                let hash = files::sha256(text.as_bytes());
                let path = self
                    .out
                    .join(format!("{name}-counterexample-{}.{extension}", &hash[..6]));
                files::write(&path, text)?;
                path
            }
        };
        let (seed, path) = (self.seed, path.display());
        Ok(format!(
            "  to see it again: cuts check {name} --seed {seed} --on {path}\n"
        ))
    }
}

impl Gap {
    fn run(self, registry: &Registry) -> Result<()> {
        let specification = self
            .batch
            .specification(self.method.as_slice(), &self.selection);
        let mut experiment = Experiment::without_defaults(registry, &specification)?;
        let has_functions = holds_functions(&experiment.instances[0].path);
        let methods = std::mem::take(&mut experiment.methods);
        let base = match methods.as_slice() {
            [] if has_functions => "goodwin-wilken",
            [] => "grund-hack",
            [method] => method,
            _ => {
                return Err(Error::Input(
                    "`cuts gap` takes one method, the base model".into(),
                ));
            }
        };
        let wanted = if self.cuts.is_empty() {
            experiment.cut_sets.clone()
        } else {
            self.cuts
        };
        let sets = match has_functions {
            true => registry
                .functions
                .root_variants(&registry.allocator(base)?, &wanted)?,
            false => registry
                .method(base)?
                .root_variants(registry.graphs(), &wanted)?,
        };
        // The table has one row for each instance and set.
        experiment.seeds.truncate(1);
        experiment.add_method(registry, &Spelling::of("optimal"))?;
        let sets: Vec<_> = (sets.into_iter())
            .map(|(label, method)| Ok((label, experiment.add_method(registry, &method)?)))
            .collect::<Result<_>>()?;
        let scratch = files::temporary_folder()?;
        let folder = self.out.as_deref().unwrap_or(scratch.path());
        let results = self.batch.batch(registry, &experiment).run(folder)?;
        let text = report::gap::write(&results, &sets, folder)?;
        print(text)?;
        report::verdict(&results)
    }
}
