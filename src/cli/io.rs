//! What several subcommands need for their arguments and their output.

use crate::core::{Error, Result, files};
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

/// Refuses an output path that is one of the command's inputs.
pub(super) fn protect(input: &Path, output: Option<&Path>) -> Result<()> {
    let output = output.and_then(|path| path.canonicalize().ok());
    if output.is_some() && output == input.canonicalize().ok() {
        return Err(Error::reading(
            input,
            "the output would overwrite this input",
        ));
    }
    Ok(())
}
