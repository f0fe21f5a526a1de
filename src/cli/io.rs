//! What several subcommands need for their arguments and their output.

pub(super) use crate::core::files::protect;
use crate::core::{Error, Result, files, kinds};
use std::io::Write;
use std::path::Path;

/// Reads the time limit of a command that has no worker, and so no other limits.
pub(super) fn seconds(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|&seconds| seconds >= 0.0);
    number.ok_or("it must be a number of seconds")
}

/// Writes to standard output.
pub(super) fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let written = std::io::stdout().write_all(text.as_ref());
    files::unless_closed(written).map_err(|why| Error::writing(Path::new("standard output"), why))
}

/// Writes to a file if one is named, and to standard output if not.
pub(super) fn deliver(path: Option<&Path>, text: impl AsRef<[u8]>) -> Result<()> {
    match path {
        Some(path) => files::write(path, text),
        None => print(text),
    }
}

/// Refuses an output whose name promises another kind of file than `what`, which has one of the `endings`.
pub(super) fn expect_output(path: Option<&Path>, what: &str, endings: &[&str]) -> Result<()> {
    let foreign = path.filter(|path| !endings.contains(&files::extension(path).as_str()));
    match foreign.and_then(|path| Some((path, kinds::by_name(path)?))) {
        Some((path, kind)) => Err(Error::reading(
            path,
            format!("the name is that of {kind}, but this command writes {what}"),
        )),
        None => Ok(()),
    }
}
