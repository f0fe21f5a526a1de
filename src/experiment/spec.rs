//! What an experiment is: instances, methods and limits, from a TOML file and from flags.

use super::functions::{Machine, Selection, holds_functions};
use super::grid;
use super::instances::{self, Instance};
use super::methods::canonical;
use crate::allocate::Target;
use crate::{Error, Registry, Result, files};
use bytesize::ByteSize;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

const GRAPH_METHODS: [&str; 3] = ["optimal", "iterated", "optimistic"];
const FUNCTION_METHODS: [&str; 3] = ["optimal", "chaitin-briggs", "linear-scan"];
/// A worker needs this much before it reads anything.
const MIN_MEMORY: ByteSize = ByteSize::mib(32);
const MAX_THREADS: usize = 1024;

/// The limits and the seed of each run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub seconds: f64,
    pub memory_bytes: u64,
    pub threads: usize,
    pub seed: u64,
}

/// Limits that a user gave.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct Overrides {
    /// Wall time for each run [default: 60]
    #[arg(long, value_name = "SECONDS")]
    pub time_limit: Option<f64>,
    /// Memory for each run, such as 500MiB or 2GiB; a bare number is MiB [default: 4GiB]
    #[arg(long, value_name = "SIZE")]
    pub memory_limit: Option<String>,
    /// Threads for each run [default: all cores in `solve`, else 1]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
    /// Seed for the solvers and the randomized methods [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

fn memory_bytes(text: &str) -> Result<u64, String> {
    let bare = text.trim().parse::<f64>().is_ok();
    let size = format!("{}{}", text.trim(), if bare { " MiB" } else { "" }).parse::<ByteSize>();
    match size {
        Ok(size) if size >= MIN_MEMORY => Ok(size.0),
        Ok(_) => Err(format!(
            "the memory limit `{text}` is below the least possible, {MIN_MEMORY}"
        )),
        Err(_) => Err(format!(
            "the memory limit `{text}` is not a size such as 500MiB or 2GiB"
        )),
    }
}

impl Overrides {
    /// The limits, with `threads` as the default number of threads.
    pub fn resolve(&self, threads: usize) -> Result<Limits> {
        let limits = Limits {
            seconds: self.time_limit.unwrap_or(60.0),
            memory_bytes: memory_bytes(self.memory_limit.as_deref().unwrap_or("4GiB"))
                .map_err(Error::Input)?,
            threads: self.threads.unwrap_or(threads.min(MAX_THREADS)),
            seed: self.seed.unwrap_or(0),
        };
        if !(limits.seconds > 0.0 && limits.seconds.is_finite()) {
            return Err(Error::Input(
                "the time limit must be a positive number of seconds".into(),
            ));
        }
        if !(1..=MAX_THREADS).contains(&limits.threads) {
            return Err(Error::Input(format!(
                "threads must be from 1 to {MAX_THREADS}"
            )));
        }
        Ok(limits)
    }
}

/// An experiment file. Its paths are relative to its own folder.
#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct File {
    instances: Vec<PathBuf>,
    #[serde(default)]
    methods: Vec<toml::Spanned<String>>,
    #[serde(default)]
    grid: Vec<toml::Spanned<toml::Table>>,
    #[serde(default, alias = "cut_sets")]
    cut_sets: Vec<String>,
    sample: Option<NonZeroUsize>,
    #[serde(alias = "time_limit")]
    time_limit: Option<f64>,
    #[serde(alias = "memory_limit")]
    memory_limit: Option<String>,
    threads: Option<usize>,
    seed: Option<u64>,
    #[serde(default)]
    seeds: Vec<u64>,
    target: Option<String>,
    registers: Option<usize>,
    #[serde(default)]
    functions: Vec<String>,
    #[serde(alias = "min_size")]
    min_size: Option<usize>,
    #[serde(alias = "max_size")]
    max_size: Option<usize>,
    #[serde(default)]
    trace: bool,
}

impl File {
    fn read(path: &Path, registry: &Registry) -> Result<Self> {
        let text = files::read_text(path)?;
        let fault =
            |offset, reason: &str| Error::at_offset(&path.to_string_lossy(), &text, offset, reason);
        let mut file: Self = files::parse_toml(&path.to_string_lossy(), &text)?;
        for table in &file.grid {
            let methods = grid::methods(table.get_ref());
            let methods = methods.map_err(|error| fault(table.span().start, &error.to_string()))?;
            let spanned = |method| toml::Spanned::new(table.span(), method);
            file.methods.extend(methods.into_iter().map(spanned));
        }
        for method in &file.methods {
            let parsed = canonical(registry, method.get_ref(), false);
            parsed.map_err(|error| fault(method.span().start, &error.to_string()))?;
        }
        let checked = file.limits(&Overrides::default()).resolve(1);
        checked.map_err(|error| Error::reading(path, error))?;
        file.target = file.target.map(|name| Target::locate(path, &name));
        Ok(file)
    }

    fn selection(&self, flags: &Selection) -> Selection {
        let functions = match flags.functions.is_empty() {
            true => &self.functions,
            false => &flags.functions,
        };
        Selection {
            machine: Machine {
                target: flags.machine.target.clone().or(self.target.clone()),
                registers: flags.machine.registers.or(self.registers),
            },
            functions: functions.clone(),
            min_size: flags.min_size.or(self.min_size),
            max_size: flags.max_size.or(self.max_size),
            trace: flags.trace || self.trace,
        }
    }

    fn limits(&self, flags: &Overrides) -> Overrides {
        Overrides {
            time_limit: flags.time_limit.or(self.time_limit),
            memory_limit: flags.memory_limit.clone().or(self.memory_limit.clone()),
            threads: flags.threads.or(self.threads),
            seed: flags.seed.or(self.seed),
        }
    }
}

/// Everything that decides a batch's results.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Experiment {
    pub instances: Vec<Instance>,
    /// Each in its canonical spelling. Empty if the user named none.
    pub methods: Vec<String>,
    /// For `cuts gap`: the sets of families to add to the method.
    pub cut_sets: Vec<String>,
    pub limits: Limits,
    /// Each run is repeated with each of these, in place of the limits' seed.
    pub seeds: Vec<u64>,
    pub selection: Selection,
    /// The folder that paths inside the methods are relative to.
    pub base: PathBuf,
}

impl Experiment {
    /// The experiment that a command line asks for. Flags win over an experiment file, and
    /// instances that are listed after one replace its own.
    pub fn new(
        registry: &Registry,
        paths: &[PathBuf],
        methods: &[String],
        flags: &Overrides,
        selection: &Selection,
    ) -> Result<Self> {
        let (files, mut paths): (Vec<PathBuf>, Vec<PathBuf>) = paths
            .iter()
            .cloned()
            .partition(|p| files::extension(p) == "toml");
        let (file, folder) = match files.as_slice() {
            [] => (File::default(), Path::new("")),
            [path] => (
                File::read(path, registry)?,
                path.parent().unwrap_or(Path::new("")),
            ),
            _ => return Err(Error::Input("give one experiment file at a time".into())),
        };
        if paths.is_empty() {
            paths = file
                .instances
                .iter()
                .map(|path| folder.join(path))
                .collect();
        }
        let limits = file.limits(flags).resolve(1)?;
        let selection = file.selection(selection);
        let mut instances = instances::expand(&instances::find(&paths)?, &selection)?;
        if let Some(count) = file.sample {
            fastrand::Rng::with_seed(limits.seed).shuffle(&mut instances);
            instances.truncate(count.get());
            instances.sort_by(|a, b| a.name.cmp(&b.name));
        }
        let (base, methods) = match methods {
            [] => (
                folder,
                file.methods
                    .iter()
                    .map(toml::Spanned::get_ref)
                    .collect_vec(),
            ),
            given => (Path::new(""), given.iter().collect()),
        };
        let mut experiment = Self {
            instances,
            methods: Vec::new(),
            cut_sets: file.cut_sets.clone(),
            limits,
            seeds: vec![limits.seed],
            selection,
            base: base.to_owned(),
        };
        if flags.seed.is_none() {
            experiment.repeat_over(&file.seeds);
        }
        for method in methods {
            experiment.add_method(registry, method)?;
        }
        Ok(experiment)
    }

    /// Replaces the seeds, if any are given.
    pub fn repeat_over(&mut self, seeds: &[u64]) {
        if !seeds.is_empty() {
            self.seeds = seeds.iter().copied().sorted().dedup().collect();
        }
    }

    /// Adds a method unless it is there, and returns its canonical spelling.
    pub fn add_method(&mut self, registry: &Registry, text: &str) -> Result<String> {
        let method = canonical(registry, text, holds_functions(&self.instances[0].path))?;
        let for_graphs = registry.method(text).ok();
        let folder = for_graphs.and_then(|found| Some(self.base.join(found.solutions_folder()?)));
        if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
            return Err(Error::reading(
                &folder,
                "there is no such folder of solutions",
            ));
        }
        if !self.methods.contains(&method) {
            self.methods.push(method.clone());
        }
        Ok(method)
    }

    /// Compares `optimal` with two heuristics for each kind of instance, if no method was named.
    pub fn default_methods(&mut self) {
        if self.methods.is_empty() {
            let of = |instance: &Instance| match holds_functions(&instance.path) {
                true => FUNCTION_METHODS,
                false => GRAPH_METHODS,
            };
            let methods = self.instances.iter().flat_map(of).unique();
            self.methods = methods.map(String::from).collect();
        }
    }
}
