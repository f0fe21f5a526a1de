//! The instances, experiments and targets that are compiled in, for users without the repository.

use crate::{Result, files};
use include_dir::{Dir, DirEntry, include_dir};
use std::path::{Path, PathBuf};

/// The demo's experiment file, within an unpacked bundle.
pub(crate) const DEMO: &str = "experiments/demo.toml";

/// Named one by one, since downloads land beside them.
#[rustfmt::skip]
static FOLDERS: [(&str, Dir); 6] = [
    ("instances/generated", include_dir!("$CARGO_MANIFEST_DIR/instances/generated")),
    ("instances/split", include_dir!("$CARGO_MANIFEST_DIR/instances/split")),
    ("instances/functions", include_dir!("$CARGO_MANIFEST_DIR/instances/functions")),
    ("instances/kernels", include_dir!("$CARGO_MANIFEST_DIR/instances/kernels")),
    ("experiments/grund-hack", include_dir!("$CARGO_MANIFEST_DIR/experiments/grund-hack")),
    ("models/targets", include_dir!("$CARGO_MANIFEST_DIR/models/targets")),
];

/// Named one by one, so that a user's own experiment beside them never changes the program.
#[rustfmt::skip]
const EXPERIMENTS: [(&str, &str); 7] = [
    (DEMO, include_str!("../experiments/demo.toml")),
    ("experiments/challenge.toml", include_str!("../experiments/challenge.toml")),
    ("experiments/exact.toml", include_str!("../experiments/exact.toml")),
    ("experiments/heuristics.toml", include_str!("../experiments/heuristics.toml")),
    ("experiments/root-gap.toml", include_str!("../experiments/root-gap.toml")),
    ("experiments/cp-sat.toml", include_str!("../experiments/cp-sat.toml")),
    ("experiments/cp_sat.py", include_str!("../experiments/cp_sat.py")),
];

/// An experiment without the methods, one to a line, whose solver this build lacks.
fn runnable(experiment: &str) -> String {
    let lines = experiment.split_inclusive('\n');
    let can_run = |line: &&str| cfg!(feature = "cbc") || !line.trim().ends_with("solver=cbc\",");
    lines.filter(can_run).collect()
}

fn gather(place: &Path, folder: &Dir, found: &mut Vec<(PathBuf, Vec<u8>)>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => gather(place, inner, found),
            DirEntry::File(file) => found.push((place.join(file.path()), file.contents().into())),
        }
    }
}

/// What [`unpack`] did.
#[derive(Default)]
pub(crate) struct Unpacked {
    pub written: usize,
    /// The files that were there already with other contents.
    pub kept: Vec<PathBuf>,
}

/// Writes the bundle into `root`, laid out as in the repository. It replaces no file.
pub(crate) fn unpack(root: &Path) -> Result<Unpacked> {
    let experiments = EXPERIMENTS.map(|(name, text)| (root.join(name), runnable(text).into()));
    let mut bundle = Vec::from(experiments);
    for (name, folder) in &FOLDERS {
        gather(&root.join(name), folder, &mut bundle);
    }
    let mut unpacked = Unpacked::default();
    for (path, contents) in bundle {
        if path.symlink_metadata().is_err() {
            files::write(&path, contents)?;
            unpacked.written += 1;
        } else if files::read_bytes(&path) != Ok(contents) {
            unpacked.kept.push(path);
        }
    }
    Ok(unpacked)
}
