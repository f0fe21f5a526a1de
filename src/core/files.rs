//! Reading users' text files, and writing files whole or not at all.

use super::{Error, Result};
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::SystemTime;

/// The largest input file, about a hundred times the largest real one.
pub(crate) const MAX_BYTES: u64 = 256 << 20;
/// The same for MIR with its module, as `--keep-mir` writes it. SQLite's alone has 139 MB.
pub(crate) const MAX_MIR_BYTES: u64 = 2048 << 20;
/// How such a file begins. The copy beside a certificate has no extension to tell by.
const MIR_START: &str = "--- |";

/// The bytes of a file of at most [`MAX_BYTES`], or of MIR of at most [`MAX_MIR_BYTES`].
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let fail = |reason| Error::reading(path, reason);
    let file = File::open(path).map_err(fail)?;
    let length = file.metadata().map_err(fail)?.len();
    let mut bytes = Vec::new();
    (&file).take(16).read_to_end(&mut bytes).map_err(fail)?;
    let limit = match decoded(bytes.clone()).starts_with(MIR_START) {
        true => MAX_MIR_BYTES,
        false => MAX_BYTES,
    };
    if length <= limit {
        bytes.reserve(length as usize + 1);
        // A pipe or a device reports no length.
        file.take(limit).read_to_end(&mut bytes).map_err(fail)?;
    }
    if length.max(bytes.len() as u64) > limit {
        let reason = format!("the file is over the limit of {} MiB", limit >> 20);
        return Err(Error::reading(path, reason));
    }
    Ok(bytes)
}

/// The text of a file: UTF-8, or what its byte-order mark says.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    read_bytes(path).map(decoded)
}

/// The same for a file of a results folder, which must open however long its batch made it.
pub(crate) fn read_result(path: &Path) -> Result<String> {
    (fs::read(path).map(decoded)).map_err(|reason| Error::reading(path, reason))
}

fn decoded(bytes: Vec<u8>) -> String {
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

/// The contents of a TOML text. `file` names it in messages.
pub(crate) fn parse_toml<T: serde::de::DeserializeOwned>(file: &str, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let message = error.message();
        // Serde quotes the unknown key first, and then the known ones.
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let reason = match quoted.split_first() {
            Some((key, known)) if message.starts_with("unknown field") => {
                Error::unknown("key", key, known).to_string()
            }
            _ => message.to_owned(),
        };
        Error::at_offset(file, text, error.span().unwrap_or_default().start, reason)
    })
}

/// A write's failure, unless it is only that the reader of a pipe has seen enough.
pub(crate) fn unless_closed(written: std::io::Result<()>) -> std::io::Result<()> {
    match written {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Replaces a file in one step, so that no reader and no crash sees half of it.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let replace = || {
        // A device, a pipe or a link is written through, not replaced.
        if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
            return unless_closed(fs::write(path, &contents));
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        file.write_all(contents.as_ref())?;
        file.persist(path)?;
        Ok(())
    };
    replace().map_err(|reason| Error::writing(path, reason))
}

/// A folder that is removed when the value is dropped.
pub(crate) fn temporary_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|reason| Error::writing(&std::env::temp_dir(), reason))
}

/// The SHA-256 of some bytes, in hexadecimal.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

/// The file's extension in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// A file's name as text. A byte that is not UTF-8 is written `%FF`, so that names stay distinct.
pub(crate) fn name_text(name: &OsStr) -> String {
    let mut text = String::new();
    for chunk in name.as_bytes().utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}

/// An instance's name as a path. Mangled names of functions can be longer than a file's may be.
pub(crate) fn stem_for(instance: &str) -> String {
    let start = instance.rfind('/').map_or(0, |slash| slash + 1);
    if instance.len() - start <= 240 {
        return instance.to_owned();
    }
    let kept = &instance[..instance.floor_char_boundary(start + 200)];
    format!("{kept}-{}", &sha256(instance.as_bytes())[..8])
}

/// A file's length and the time of its last change, which cost less to get than its hash.
pub(crate) type Stamp = Option<(u64, SystemTime)>;

pub(crate) fn stamp(path: &Path) -> Stamp {
    let found = path.metadata().ok()?;
    Some((found.len(), found.modified().ok()?))
}

/// Refuses an output path that is one of the command's inputs.
pub(crate) fn protect(input: &Path, output: Option<&Path>) -> Result<()> {
    let output = output.and_then(|path| path.canonicalize().ok());
    if output.is_some() && output == input.canonicalize().ok() {
        return Err(Error::reading(
            input,
            "the output would overwrite this input",
        ));
    }
    Ok(())
}
