//! Finding instance files and the functions in them, and naming them.

use super::Selection;
use super::functions::{FunctionFile, holds_functions};
use super::shelf::Shelf;
use crate::coalesce::Problem;
use crate::llvm::is_source;
use crate::results::sweep::Cells;
use crate::results::{manifest, runs};
use crate::{Error, Result, files};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// What lies beside instances without being one: headers, notes, tables and solutions.
const OTHER_EXTENSIONS: [&str; 15] = [
    "h", "hh", "hpp", "md", "csv", "toml", "json", "sol", "asl", "chk", "log", "lp", "mps", "dot",
    "svg",
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Instance {
    /// The file's name, with as much of its path as keeps it unique.
    pub name: String,
    #[serde(with = "any_bytes")]
    pub path: PathBuf,
    /// Its machine, as its rows show it. A graph whose file gives no K has it here.
    pub cells: Cells,
    /// The position of that machine among the settings of a sweep.
    pub setting: usize,
    /// In a file of functions, the position of this one.
    pub function: Option<usize>,
    /// A function's instructions.
    pub size: Option<usize>,
    /// What identifies a function's machine.
    pub target: Option<String>,
    /// What identifies a function, if its file's hash does not.
    pub hash: Option<String>,
}

/// Serde's own form of a path must be UTF-8.
mod any_bytes {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use std::path::{Path, PathBuf};

    pub fn serialize<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<PathBuf, D::Error> {
        std::ffi::OsString::deserialize(input).map(PathBuf::from)
    }
}

/// What a function adds to its file's name. It has no `/`, as it ends the path of a solution.
fn name_ending(function: &str) -> String {
    format!(":{}", function.replace('/', "%2F"))
}

impl Instance {
    /// A whole file.
    fn named(name: String, path: &Path) -> Self {
        Self {
            name,
            path: path.to_owned(),
            cells: Cells::default(),
            setting: 0,
            function: None,
            size: None,
            target: None,
            hash: None,
        }
    }

    /// A whole file that has no namesake.
    pub fn alone(path: &Path) -> Self {
        Self::named(files::name_text(path.file_name().unwrap_or_default()), path)
    }

    /// The same whole file, for a machine. A graph that gives its own K is for none.
    pub fn on(&self, cells: &Cells) -> Self {
        let is_bound = *cells != Cells::default() && is_machine_bound(self);
        let cells = if is_bound {
            cells.clone()
        } else {
            Cells::default()
        };
        Self {
            cells,
            ..self.clone()
        }
    }

    /// One instance for each selected function of this one's file.
    pub fn functions(&self, file: &FunctionFile, selection: &Selection) -> Vec<Self> {
        let target = file.target();
        let cells = file.machine.cells(Some(target)).unwrap_or_default();
        let (name, count) = (&target.name, target.allocatable.len());
        let hash = files::sha256(target.source.as_bytes());
        let mut target = format!("{name}, {count} registers, SHA-256 {hash}");
        target.extend((file.machine.objective).map(|objective| format!(", for {objective}")));
        if is_source(&self.path) && !file.machine.flags.is_empty() {
            target += &format!(", clang's flags {}", file.machine.flags.join(" "));
        }
        let all = file
            .names()
            .into_iter()
            .zip(file.sizes.iter().copied())
            .enumerate();
        let selected = all.filter(|&(_, (name, size))| selection.admits(name, size));
        let instance = |(index, (name, size)): (usize, (&str, _))| Self {
            name: self.name.clone() + &name_ending(name),
            path: self.path.clone(),
            cells: Cells {
                objective: file.target_of(index).objective.to_string(),
                ..cells.clone()
            },
            setting: self.setting,
            function: Some(index),
            size,
            target: Some(target.clone()),
            hash: file.hash(index),
        };
        selected.map(instance).collect()
    }
}

/// Whether the machine decides the instance's problem: it holds functions, or is a DIMACS graph.
pub(super) fn is_machine_bound(instance: &Instance) -> bool {
    holds_functions(&instance.path) || Problem::needs_registers(&instance.path)
}

/// Refuses a selection that did not find what it asks for among the functions with these `names`.
pub(crate) fn check_found(
    instances: &[Instance],
    names: &[&str],
    selection: &Selection,
) -> Result<()> {
    let is_found = |wanted: &&String| {
        let ending = name_ending(wanted);
        instances.iter().any(|each| each.name.ends_with(&ending))
    };
    let reason = match selection.functions.iter().find(|name| !is_found(name)) {
        Some(name) if !names.contains(&name.as_str()) => {
            return Err(Error::unknown("function", name, names));
        }
        Some(name) => format!("no selected function is named `{name}`"),
        None if instances.is_empty() => "no function is selected".into(),
        None if *selection == Selection::default() => return Ok(()),
        None if !selection.machine.flags.is_empty()
            && !instances.iter().any(|each| is_source(&each.path)) =>
        {
            "clang's flags are for C, C++ and IR files".into()
        }
        None if selection.suits_graphs() && instances.iter().any(is_machine_bound) => return Ok(()),
        None if instances.iter().any(|each| holds_functions(&each.path)) => return Ok(()),
        None => "an objective, a target, registers, sizes and a trace are for files of functions; a DIMACS graph takes registers".into(),
    };
    Err(Error::Input(reason))
}

/// Two instances with one name would share a row.
fn check_distinct(instances: &[Instance]) -> Result<()> {
    match instances.iter().duplicates_by(|each| &each.name).next() {
        Some(again) => Err(Error::reading(
            &again.path,
            format!(
                "another instance is named `{}` too; rename one of them",
                again.name
            ),
        )),
        None => Ok(()),
    }
}

/// Replaces each file of functions by the selected ones. A file that cannot be read stays, and so
/// gets its row of errors.
pub(super) fn expand(
    files: &[Instance],
    selection: &Selection,
    shelf: &Shelf,
) -> Result<Vec<Instance>> {
    selection.machine.check()?;
    let cells = selection.machine.cells(None)?;
    let expand = |whole: &Instance| {
        let slot = holds_functions(&whole.path).then(|| shelf.preview(&whole.path));
        match slot
            .as_ref()
            .and_then(|slot| slot.open(&selection.machine).ok())
        {
            Some(file) => {
                let names = file.names().into_iter().map(String::from).collect();
                (whole.functions(file, selection), names)
            }
            None => (vec![whole.on(&cells)], Vec::new()),
        }
    };
    let (instances, names): (Vec<_>, Vec<Vec<String>>) = files.par_iter().map(expand).unzip();
    let instances = instances.into_iter().flatten().collect_vec();
    let names = names.iter().flatten().map(String::as_str).unique();
    check_found(&instances, &names.collect_vec(), selection)?;
    check_distinct(&instances)?;
    Ok(instances)
}

fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let unwanted = match entry.file_type().is_dir() {
        // A results folder.
        true => [manifest::FILE, runs::FILE]
            .iter()
            .all(|file| entry.path().join(file).exists()),
        false => {
            extension.is_some_and(|e| OTHER_EXTENSIONS.contains(&e)) || name.starts_with("readme")
        }
    };
    entry.depth() == 0 || !(unwanted || name.starts_with('.'))
}

/// The path with its folder resolved, but under the file name that the user knows.
fn resolved(path: &Path) -> std::io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let folder = absolute.parent().unwrap_or(&absolute).canonicalize()?;
    Ok(folder.join(absolute.file_name().unwrap_or_default()))
}

/// The name of the folder that holds a file.
pub(super) fn group(path: &Path) -> String {
    let full = resolved(path).unwrap_or_default();
    let name = full.parent().and_then(Path::file_name).unwrap_or_default();
    files::name_text(name)
}

/// The files among `paths`, and those anywhere inside its folders, sorted by name.
pub(super) fn find(paths: &[PathBuf]) -> Result<Vec<Instance>> {
    let mut files = Vec::new();
    for root in paths {
        let before = files.len();
        let walk = WalkDir::new(root).follow_links(true).into_iter();
        for entry in walk.filter_entry(is_wanted) {
            let entry = entry.map_err(|error| {
                let reason = error
                    .io_error()
                    .map_or(error.to_string(), ToString::to_string);
                Error::reading(error.path().unwrap_or(root), reason)
            })?;
            if entry.file_type().is_file() {
                let path = entry.into_path();
                let full = resolved(&path).map_err(|why| Error::reading(&path, why))?;
                files.push((full, path));
            }
        }
        if files.len() == before {
            return Err(Error::reading(root, "no instance files are there"));
        }
    }
    if files.is_empty() {
        return Err(Error::Input("the experiment lists no instances".into()));
    }
    // Reversed and sorted, a path shares its longest ending with a neighbor.
    let reversed = |full: &Path| -> Vec<OsString> {
        let parts = full.iter().skip(1).map(OsString::from);
        parts.collect_vec().into_iter().rev().collect()
    };
    let files = files
        .into_iter()
        .map(|(full, path)| (reversed(&full), path));
    let files = files.sorted().dedup_by(|a, b| a.0 == b.0).collect_vec();
    let instance = |(index, (parts, path)): (usize, &(Vec<OsString>, PathBuf))| {
        let neighbors = [index.wrapping_sub(1), index + 1]
            .into_iter()
            .filter_map(|i| files.get(i));
        let shared =
            |other: &[OsString]| parts.iter().zip(other).take_while(|(a, b)| a == b).count();
        let length = 1 + neighbors.map(|other| shared(&other.0)).max().unwrap_or(0);
        Instance::named(
            parts
                .iter()
                .take(length)
                .rev()
                .map(|part| files::name_text(part))
                .join("/"),
            path,
        )
    };
    let instances = files.iter().enumerate().map(instance);
    Ok(instances.sorted_by(|a, b| a.name.cmp(&b.name)).collect())
}
