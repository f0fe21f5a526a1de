//! The files of functions that have been read and are still needed.

use super::Machine;
use super::functions::FunctionFile;
use crate::core::Result;
use crate::core::files::{Stamp, stamp};
use crate::core::session::lock;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

/// The sizes of the files that wait on the shelf for their turn sum to this at most. The others
/// are read again then.
const MAX_WAITING_BYTES: u64 = 256 << 20;

/// One file, which the first thread that needs it reads for all.
pub(super) struct Slot {
    path: PathBuf,
    stamp: Stamp,
    file: OnceLock<Result<FunctionFile>>,
}

impl Slot {
    pub fn open(&self, machine: &Machine) -> Result<&FunctionFile> {
        let file = (self.file).get_or_init(|| FunctionFile::read(&self.path, machine));
        file.as_ref().map_err(Clone::clone)
    }
}

#[derive(Default)]
pub(super) struct Shelf {
    slots: Mutex<FxHashMap<PathBuf, Arc<Slot>>>,
    waiting_bytes: Mutex<u64>,
}

impl Shelf {
    /// The file's slot, which is a new one if the file has changed.
    pub fn slot(&self, path: &Path) -> Arc<Slot> {
        let (mut slots, stamp) = (lock(&self.slots), stamp(path));
        if slots.get(path).is_none_or(|slot| slot.stamp != stamp) {
            let (path, file) = (path.to_owned(), OnceLock::new());
            slots.insert(path.clone(), Arc::new(Slot { path, stamp, file }));
        }
        slots[path].clone()
    }

    /// The same for a first look, after which the file stays only if there is room.
    pub fn preview(&self, path: &Path) -> Arc<Slot> {
        let (slot, mut waiting) = (self.slot(path), lock(&self.waiting_bytes));
        match *waiting + slot.stamp.map_or(0, |(length, _)| length) {
            bytes @ ..=MAX_WAITING_BYTES => *waiting = bytes,
            _ => self.release(path),
        }
        slot
    }

    /// Frees the file once the runs that hold its slot have ended.
    pub fn release(&self, path: &Path) {
        lock(&self.slots).remove(path);
    }
}
