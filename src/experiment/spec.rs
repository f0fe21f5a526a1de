//! What an experiment is: instances, methods and limits, from a TOML file and from flags.

use super::functions::{holds_functions, kind_of};
use super::instances::{self, Instance};
use super::shelf::Shelf;
use super::sweep::{Setting, Sweep};
use super::{Machine, Selection, grid};
use crate::Registry;
use crate::allocate::{Objective, Target};
use crate::core::spelling::Spelling;
use crate::core::{Cost, Error, Limits, Result, files};
use crate::registry::Kind;
use crate::results::Axis;
use crate::results::sweep::case_name;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

const GRAPH_METHODS: [&str; 3] = ["optimal", "iterated", "optimistic"];
const FUNCTION_METHODS: [&str; 3] = ["optimal", "chaitin-briggs", "linear-scan"];

/// Limits that a user gave.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct Overrides {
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

impl Overrides {
    /// The limits, with `threads` as the default number of threads.
    pub(crate) fn resolve(&self, threads: usize) -> Result<Limits> {
        let default = Limits::default();
        let memory = self.memory_limit.as_deref().map(Limits::parse_memory);
        let limits = Limits {
            seconds: self.time_limit.unwrap_or(default.seconds),
            memory_bytes: memory.unwrap_or(Ok(default.memory_bytes))?,
            threads: self.threads.unwrap_or(threads.min(Limits::MAX_THREADS)),
            seed: self.seed.unwrap_or(default.seed),
        };
        limits.checked()
    }
}

/// What `regopt run` is told. Whatever is set here wins over an experiment file.
#[derive(Debug, Clone, Default)]
pub struct Specification {
    /// Files and folders of instances, and at most one experiment file, whose instances they replace.
    pub paths: Vec<PathBuf>,
    /// The methods' spellings. With none here or in the file, `optimal` is compared with two heuristics.
    pub methods: Vec<String>,
    /// The limits of each run.
    pub limits: Overrides,
    /// Every run is repeated with each of these seeds.
    pub seeds: Vec<u64>,
    /// Which functions to allocate, and for what machine.
    pub selection: Selection,
    /// Whether each bound is stored with a certificate.
    pub certify: bool,
    /// Lists in place of the machine's single values.
    pub sweep: Sweep,
}

/// The value of a key that can be swept.
#[derive(Clone, Deserialize)]
#[serde(
    untagged,
    expecting = "expected one value of this key's type, or a list of them"
)]
enum Values<T> {
    One(T),
    Several(Vec<T>),
}

impl<T: Clone> Values<T> {
    fn list(given: Option<&Self>) -> Vec<T> {
        match given {
            None => Vec::new(),
            Some(Self::One(value)) => vec![value.clone()],
            Some(Self::Several(values)) => values.clone(),
        }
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
    #[serde(alias = "targets")]
    target: Option<Values<String>>,
    registers: Option<Values<usize>>,
    #[serde(alias = "objectives")]
    objective: Option<Values<String>>,
    /// The same, once it is read.
    #[serde(skip)]
    parsed_objectives: Vec<Objective>,
    #[serde(default)]
    prices: BTreeMap<String, Values<Cost>>,
    #[serde(default, alias = "clang_flags")]
    clang_flags: Vec<String>,
    #[serde(default)]
    functions: Vec<String>,
    #[serde(alias = "min_size")]
    min_size: Option<usize>,
    #[serde(alias = "max_size")]
    max_size: Option<usize>,
    #[serde(default)]
    trace: bool,
    #[serde(default)]
    certify: bool,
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
            let base = path.parent().unwrap_or(Path::new(""));
            let parsed = (method.get_ref().parse())
                .and_then(|method| registry.read(&method, base, Kind::Graph));
            parsed.map_err(|error| fault(method.span().start, &error.to_string()))?;
        }
        let checked = file.limits(&Overrides::default()).resolve(1);
        checked.map_err(|error| Error::reading(path, error))?;
        let objectives = Values::list(file.objective.as_ref());
        let parsed: Result<_> = objectives.iter().map(|word| word.parse()).collect();
        file.parsed_objectives = parsed.map_err(|error| Error::reading(path, error))?;
        let targets = Values::list(file.target.as_ref());
        let located = targets.iter().map(|name| Target::locate(path, name));
        file.target = Some(Values::Several(located.collect()));
        Ok(file)
    }

    fn sweep(&self) -> Sweep {
        let price =
            |(key, values): (&String, _)| (key.replace('_', "-"), Values::list(Some(values)));
        Sweep {
            targets: Values::list(self.target.as_ref()),
            registers: Values::list(self.registers.as_ref()),
            objectives: self.parsed_objectives.clone(),
            prices: self.prices.iter().map(price).collect(),
        }
    }

    fn selection(&self, flags: &Selection) -> Selection {
        let functions = match flags.functions.is_empty() {
            true => &self.functions,
            false => &flags.functions,
        };
        Selection {
            machine: Machine {
                target: flags.machine.target.clone(),
                registers: flags.machine.registers,
                objective: flags.machine.objective,
                flags: [&self.clang_flags[..], &flags.machine.flags].concat(),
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

/// The selected instances of the files, once for each setting.
fn expand(
    files: &[Instance],
    selection: &Selection,
    settings: &[Setting],
) -> Result<Vec<Instance>> {
    if let [_, _, ..] = settings
        && let Some(graph) = files.iter().find(|file| !instances::is_machine_bound(file))
    {
        return Err(Error::reading(
            &graph.path,
            "only functions and DIMACS graphs can be swept",
        ));
    }
    let mut all = Vec::new();
    for (index, setting) in settings.iter().enumerate() {
        let selection = Selection {
            machine: setting.machine.clone(),
            ..selection.clone()
        };
        // Only one setting's files wait in memory.
        let passing = Shelf::default();
        let shelf = if index == 0 { &setting.shelf } else { &passing };
        let found = instances::expand(files, &selection, shelf)?.into_iter();
        all.extend(found.map(|instance| Instance {
            setting: index,
            ..instance
        }));
    }
    Ok(all)
}

/// Keeps `count` of the instances, the same ones under every setting.
fn sample(instances: &mut Vec<Instance>, count: usize, seed: u64) {
    // A file that cannot be read under one setting has another name there, and must show its error.
    let is_swept = instances.iter().any(|each| each.setting > 0);
    let stays =
        |each: &Instance| is_swept && each.function.is_none() && holds_functions(&each.path);
    let candidates = instances.iter().filter(|each| !stays(each));
    let mut names = candidates
        .map(|each| each.name.clone())
        .unique()
        .collect_vec();
    fastrand::Rng::with_seed(seed).shuffle(&mut names);
    let chosen: BTreeSet<_> = names.into_iter().take(count).collect();
    instances.retain(|each| chosen.contains(&each.name) || stays(each));
    instances.sort_by(|a, b| a.name.cmp(&b.name));
}

/// Everything that decides a batch's results.
#[derive(Clone, Serialize, Deserialize)]
pub struct Experiment {
    /// That of its file, if it has one.
    pub(super) name: Option<String>,
    pub(crate) instances: Vec<Instance>,
    /// Each in its canonical spelling.
    pub(crate) methods: Vec<String>,
    /// For `cuts gap`: the sets of families to add to the method.
    pub(crate) cut_sets: Vec<String>,
    pub(crate) limits: Limits,
    /// Each run is repeated with each of these, in place of the limits' seed.
    pub(crate) seeds: Vec<u64>,
    pub(crate) selection: Selection,
    pub(crate) certify: bool,
    /// The folder that paths inside the methods are relative to.
    pub(crate) base: PathBuf,
    /// The files that the methods read, each as it is spelled and as a path.
    pub(super) inputs: Vec<(String, PathBuf)>,
    /// What reports call some of the methods.
    pub(super) labels: BTreeMap<String, String>,
    /// What is swept.
    pub(super) axes: Vec<Axis>,
    /// One for each combination, and so one without a sweep.
    pub(super) settings: Vec<Setting>,
}

impl Experiment {
    /// Finds the instances, and checks the methods and the limits.
    pub fn new(registry: &Registry, specification: &Specification) -> Result<Self> {
        let mut experiment = Self::without_defaults(registry, specification)?;
        if experiment.methods.is_empty() {
            let of = |instance: &Instance| match kind_of(&instance.path) {
                Kind::Function => FUNCTION_METHODS,
                Kind::Graph => GRAPH_METHODS,
            };
            let methods = experiment.instances.iter().flat_map(of).unique();
            experiment.methods = methods.map(String::from).collect();
        }
        Ok(experiment)
    }

    /// The same, with only the methods that are named.
    pub(crate) fn without_defaults(
        registry: &Registry,
        specification: &Specification,
    ) -> Result<Self> {
        let Specification {
            paths,
            methods,
            limits: flags,
            seeds,
            selection,
            certify,
            sweep,
        } = specification;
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
        let sweep = sweep.or(&selection.machine, file.sweep());
        let (axes, settings) = sweep.settings(&selection.machine)?;
        let mut instances = expand(&instances::find(&paths)?, &selection, &settings)?;
        if let Some(count) = file.sample {
            sample(&mut instances, count.get(), limits.seed);
        }
        let (base, methods) = match methods.as_slice() {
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
            name: (files.first().and_then(|path| path.file_stem())).map(files::name_text),
            instances,
            methods: Vec::new(),
            cut_sets: file.cut_sets.clone(),
            limits,
            seeds: vec![limits.seed],
            selection,
            certify: *certify || file.certify,
            base: base.to_owned(),
            inputs: Vec::new(),
            labels: BTreeMap::new(),
            axes,
            settings,
        };
        if flags.seed.is_none() {
            experiment.repeat_over(&file.seeds);
        }
        experiment.repeat_over(seeds);
        for method in methods {
            experiment.add_method(registry, &method.parse()?)?;
        }
        Ok(experiment)
    }

    /// An instance's name in the manifest.
    pub(super) fn case(&self, instance: &Instance) -> String {
        case_name(&instance.name, &self.settings[instance.setting].name)
    }

    /// Replaces the seeds, if any are given.
    fn repeat_over(&mut self, seeds: &[u64]) {
        if !seeds.is_empty() {
            self.seeds = seeds.iter().copied().sorted().dedup().collect();
        }
    }

    /// Adds a method unless it is there, and returns its canonical spelling.
    pub(crate) fn add_method(
        &mut self,
        registry: &Registry,
        spelling: &Spelling,
    ) -> Result<String> {
        let reading = registry.read(spelling, &self.base, kind_of(&self.instances[0].path))?;
        let method = reading.spelling.to_string();
        self.labels
            .extend(reading.label.map(|label| (method.clone(), label)));
        if !self.methods.contains(&method) {
            self.methods.push(method.clone());
            self.inputs.extend(reading.inputs);
        }
        Ok(method)
    }
}
