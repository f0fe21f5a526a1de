//! The files of `--keep-mir`: MIR as llc reads it, and after it the survey, as comments.
//!
//! The survey makes a file readable without LLVM. It counts only while its hash fits, so a file
//! that someone has edited, or one with a survey of another format, is read through llc again.

use super::survey::Survey;
use crate::{Error, Result, files};
use itertools::Itertools;
use std::os::unix::fs::symlink;
use std::path::Path;

/// Begins the line before the survey, which goes on with the format and the hash.
const MARK: &str = "\n# regopt survey ";
const FORMAT: u32 = 2;
/// What the paths of build systems' test programs contain.
const PROBES: [&str; 9] = [
    "/CMakeFiles/CMakeScratch/",
    "/CMakeFiles/CMakeTmp/",
    "/CompilerIdC/",
    "/CompilerIdCXX/",
    "/conftest.",
    "/meson-private/",
    "/flag_check.",
    "/CMakeCCompilerABI.",
    "/CMakeCXXCompilerABI.",
];

/// The format and a hash that no editor changes by saving.
fn seal<'a>(mir: &'a str, survey: impl Iterator<Item = &'a str>) -> String {
    let lines = mir.lines().chain(survey).map(str::trim_end);
    let text = lines.filter(|line| !line.is_empty()).join("\n");
    format!("{FORMAT} {}", files::sha256(text.as_bytes()))
}

/// A file's MIR, and its survey if that still counts.
pub(super) fn split(text: &str) -> (&str, Option<Survey>) {
    let Some((mir, rest)) = text.split_once(MARK) else {
        return (text, None);
    };
    let mut lines = rest.lines().map(str::trim).filter(|line| !line.is_empty());
    let stated = lines.next();
    let lines = lines.map(|line| line.trim_start_matches(['#', ' ']));
    let read = || {
        let mut survey = Survey::default();
        for line in lines.clone() {
            survey.add(serde_json::from_str(line).ok()?, line.into());
        }
        Some(survey)
    };
    let is_intact = stated == Some(&seal(mir, lines.clone()));
    (mir, is_intact.then(read).flatten())
}

/// Whether a source is one with which a build system tests the compiler.
pub(super) fn is_probe(source: &str) -> bool {
    let path = std::path::absolute(source).unwrap_or_default();
    let path = path.to_string_lossy();
    ["-", "/dev/stdin", "/dev/null"].contains(&source)
        || PROBES.iter().any(|probe| path.contains(probe))
}

/// Writes `STEM.mir`, or adds a hash to the name if that file has another origin. So a source that
/// is compiled again replaces its own file and no other.
pub(super) fn keep(folder: &Path, stem: &str, origin: &str, survey: &Survey) -> Result<()> {
    let mir = survey.mir.trim_end();
    let mut text = format!("{mir}{MARK}{}\n", seal(mir, survey.lines()));
    text.extend(survey.lines().flat_map(|line| ["# ", line, "\n"]));
    let (plain, owners) = (folder.join(format!("{stem}.mir")), folder.join(".origins"));
    if text.len() as u64 > files::MAX_MIR_BYTES {
        let most = files::MAX_MIR_BYTES >> 20;
        let reason = format!("it would be over the limit of {most} MiB, and could not be read");
        return Err(Error::writing(&plain, reason));
    }
    let (owner, hash) = (owners.join(stem), &files::sha256(origin.as_bytes())[..8]);
    let there = std::fs::read(&plain).ok();
    let is_same = there.as_deref() == Some(text.as_bytes());
    if there.is_none() || is_same {
        std::fs::create_dir_all(&owners).map_err(|why| Error::writing(&owners, why))?;
        // A link is made whole or not at all, so of parallel compilers one gets the name.
        match symlink(hash, &owner) {
            Err(why) if !owner.is_symlink() => return Err(Error::writing(&owner, why)),
            _ => {}
        }
    }
    let is_owner = (owner.read_link()).is_ok_and(|found| found == Path::new(hash));
    match is_same || is_owner {
        true => files::write(&plain, text),
        false => files::write(&folder.join(format!("{stem}-{hash}.mir")), text),
    }
}
