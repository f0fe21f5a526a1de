//! The kinds of file that users have beside their instances, to name one that is given by mistake.

use super::files::extension;
use std::path::Path;

/// Each kind with the endings of its names, and the ways in which its contents start.
#[rustfmt::skip]
const KINDS: &[(&str, &[&str], &[&str])] = &[
    ("a file of functions", &["fn"], &["function ", "target "]),
    ("MIR", &["mir"], &["--- |", "---\n"]),
    ("C or C++", &["c", "cc", "cpp", "cxx", "c++", "h", "hpp", "i", "ii"], &["#include"]),
    ("LLVM IR", &["ll", "bc"], &["; ModuleID", "BC\u{fffd}"]),
    ("assembly", &["s", "asm"], &[]),
    ("machine code", &["o", "obj", "so", "a", "exe"], &["\u{7f}ELF", "!<arch>"]),
    ("Rust", &["rs"], &[]),
    ("a script", &["py", "sh", "ipynb"], &["#!"]),
    ("a solution", &["sol"], &["allocation "]),
    ("a DIMACS graph", &["col"], &[]),
    ("an integer program", &["lp", "mps"], &["Minimize", "NAME "]),
    ("an experiment or a target", &["toml"], &[]),
    ("JSON", &["json"], &["{"]),
    ("a table", &["csv", "tsv", "xlsx", "ods"], &["instance,"]),
    ("a Graphviz graph", &["dot", "gv"], &["graph {", "digraph ", "strict graph"]),
    ("a graph in GraphML or GML", &["graphml", "gml"], &[]),
    ("a picture or a document", &["svg", "png", "pdf", "html", "md", "tex"], &["%PDF", "\u{fffd}PNG"]),
    ("a packed file", &["gz", "bz2", "xz", "zst", "zip", "tar", "tgz"], &["\u{1f}\u{fffd}", "BZh", "PK\u{3}", "\u{fffd}7zXZ"]),
];

/// What a file with this name is expected to hold.
pub(crate) fn by_name(path: &Path) -> Option<&'static str> {
    let ending = extension(path);
    let found = KINDS.iter().find(|kind| kind.1.contains(&ending.as_str()));
    found.map(|kind| kind.0)
}

/// What a file holds that could not be read, if its decoded contents or its name tell.
pub(crate) fn of(path: &Path, text: &str) -> Option<&'static str> {
    let starts = |start: &&str| text.trim_start().starts_with(start);
    let found = KINDS.iter().find(|kind| kind.2.iter().any(starts));
    (found.map(|kind| kind.0).or(by_name(path))).or(text.contains('\0').then_some("binary data"))
}
