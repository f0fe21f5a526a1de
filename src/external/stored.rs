//! The method `solutions`: reads each instance's answer from a folder, for graphs and for functions.

use crate::allocate::{self, Allocator, Solution};
use crate::coalesce::{self, Coalescer};
use crate::core::{Error, Options, Result, Session, files};
use std::path::PathBuf;

pub(crate) struct Stored {
    folder: PathBuf,
}

impl Stored {
    pub fn new(options: &mut Options) -> Self {
        let folder = options.folder("dir");
        match &folder {
            None => options.refuse("write it as `solutions:dir=FOLDER`"),
            Some(folder) if !folder.is_dir() => {
                options.fail(Error::reading(
                    folder,
                    "there is no such folder of solutions",
                ));
            }
            Some(_) => {}
        }
        let folder = folder.unwrap_or_default();
        Self { folder }
    }

    fn file(&self, session: &Session) -> Result<PathBuf> {
        let name = &*files::stem_for(&session.source()?.instance);
        let file_name = name.rsplit('/').next().unwrap_or(name);
        let mut candidates = itertools::iproduct!([name, file_name], [".sol", ".asl", ""])
            .map(|(name, ending)| self.folder.join(format!("{name}{ending}")));
        let reason = format!("no solution {name}.sol, {name}.asl or {name}");
        (candidates.find(|path| path.is_file())).ok_or_else(|| Error::reading(&self.folder, reason))
    }
}

impl Coalescer for Stored {
    fn coalesce(&self, task: &coalesce::Task) -> Result<()> {
        task.offer(task.problem.read_solution(self.file(task.session)?)?)
    }
}

impl Allocator for Stored {
    fn allocate(&self, task: &allocate::Task) -> Result<()> {
        let path = self.file(task.session)?;
        let (file, text) = (path.to_string_lossy(), files::read_text(&path)?);
        let allocation = Solution::parse(&file, &text)?.of(task.function, task.target)?;
        task.offer(allocation).map(drop)
    }
}
