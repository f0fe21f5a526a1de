//! The folder of `--keep-mir`, where a source that is compiled again replaces its own file and no other.

use crate::{Error, Result, files};
use std::os::unix::fs::symlink;
use std::path::Path;

/// Writes `STEM.mir`, or adds a hash to the name if that file has another origin.
pub(super) fn keep(folder: &Path, stem: &str, origin: &str, mir: &[u8]) -> Result<()> {
    let (plain, owners) = (folder.join(format!("{stem}.mir")), folder.join(".origins"));
    let (owner, hash) = (owners.join(stem), &files::sha256(origin.as_bytes())[..8]);
    let there = std::fs::read(&plain).ok();
    let is_same = there.as_deref() == Some(mir);
    if there.is_none() || is_same {
        std::fs::create_dir_all(&owners).map_err(|why| Error::writing(&owners, why))?;
        // A link is made whole or not at all, so of parallel compilers one gets the name.
        match symlink(hash, &owner) {
            Err(why) if !owner.is_symlink() => return Err(Error::writing(&owner, why)),
            _ => {}
        }
    }
    match is_same
        || owner
            .read_link()
            .is_ok_and(|found| found == Path::new(hash))
    {
        true => files::write(&plain, mir),
        false => files::write(&folder.join(format!("{stem}-{hash}.mir")), mir),
    }
}
