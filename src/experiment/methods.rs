//! A method's spelling means one thing for graphs, and another or nothing for functions.

use super::command::{COMMAND, UserCommand};
use crate::llvm::Peer;
use crate::spelling::Spelling;
use crate::{Error, Registry, Result, allocate};
use itertools::Itertools;
use std::path::{Path, PathBuf};

/// The name, the summary and the options of the method that is not ours.
pub(crate) const PEER: (&str, &str, &str) = (
    "llvm",
    "LLVM's own allocators on a .mir file, under the same costs",
    "regalloc=greedy|basic|pbqp",
);

/// Where a function's allocation comes from.
pub(super) enum FunctionMethod {
    Allocator(allocate::Method),
    /// A folder of solution files.
    Stored(PathBuf),
    Peer(Peer),
}

impl FunctionMethod {
    pub fn parse(registry: &Registry, text: &str) -> Result<Self> {
        if let Some(peer) = Peer::parse(text)? {
            return Ok(Self::Peer(peer));
        } else if text.parse::<Spelling>()?.name == "solutions" {
            let method = registry.method(text)?;
            let folder = method.solutions_folder().expect("it reads solutions");
            return Ok(Self::Stored(folder.to_owned()));
        }
        registry.allocator(text).map(Self::Allocator)
    }
}

fn function_names(registry: &Registry) -> Vec<&'static str> {
    [registry.allocator_names(), vec![PEER.0]].concat()
}

/// The name of every method, for graphs or for functions.
pub(crate) fn names(registry: &Registry) -> Vec<&'static str> {
    let all = [
        registry.method_names(),
        function_names(registry),
        vec![COMMAND.0],
    ];
    all.into_iter().flatten().unique().collect()
}

/// The canonical spelling of a method that exists for graphs, for functions, or for both.
///
/// If both know its name and neither its options, `functions` says whose complaint to pass on.
pub(crate) fn canonical(registry: &Registry, text: &str, functions: bool) -> Result<String> {
    let spelling: Spelling = text.parse()?;
    if UserCommand::parse(text)?.is_some() {
        return Ok(spelling.to_string());
    }
    let name = spelling.name.as_str();
    let graph_names = registry.method_names();
    let function_names = function_names(registry);
    let for_graphs = (graph_names.contains(&name)).then(|| registry.method(text).map(drop));
    let for_functions =
        (function_names.contains(&name)).then(|| FunctionMethod::parse(registry, text).map(drop));
    let verdict = match (for_graphs, for_functions) {
        (Some(graphs), Some(others)) if functions => graphs.or(others),
        (Some(graphs), Some(others)) => others.or(graphs),
        (Some(only), None) | (None, Some(only)) => only,
        (None, None) => Err(Error::unknown("method", name, &names(registry))),
    };
    verdict.map(|()| spelling.to_string())
}

/// The file that the method `solutions` reads for an instance.
pub(super) fn stored_solution(folder: &Path, name: &str) -> Result<PathBuf> {
    let name = &*super::store::file_stem(name);
    let file_name = name.rsplit('/').next().unwrap_or(name);
    let mut candidates = itertools::iproduct!([name, file_name], [".sol", ".asl", ""])
        .map(|(name, ending)| folder.join(format!("{name}{ending}")));
    let missing = || {
        Error::reading(
            folder,
            format!("no solution {name}.sol, {name}.asl or {name}"),
        )
    };
    candidates.find(|path| path.is_file()).ok_or_else(missing)
}
