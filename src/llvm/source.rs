//! C, C++ and IR files, which clang takes as far as allocation for us.

use super::channel::{Channel, Work};
use super::machine::Machine;
use super::mir::triple;
use super::survey::Survey;
use super::tools::{Llvm, output};
use crate::{Error, Result, files};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The extensions of C++ files.
pub(super) const CPP: [&str; 4] = ["cpp", "cc", "cxx", "c++"];

/// Whether the file's name says that it is for clang.
pub(crate) fn is_source(path: &Path) -> bool {
    let extension = files::extension(path);
    ["c", "ll", "bc"].contains(&&*extension) || CPP.contains(&&*extension)
}

pub(super) struct Source {
    pub path: PathBuf,
    pub arguments: Vec<String>,
}

impl Source {
    /// It is compiled for the `machine`, unless IR or a flag names another.
    pub fn new(path: &Path, flags: &[String], machine: Option<&Machine>) -> Result<Self> {
        let (bytes, mut arguments) = (files::read_bytes(path)?, vec!["-O2".to_owned()]);
        arguments.extend(machine.into_iter().flat_map(Machine::clang_arguments));
        let ir = match &*files::extension(path) {
            "ll" => Some(String::from_utf8_lossy(&bytes).into_owned()),
            "bc" => {
                let mut printer = Command::new(Llvm::CURRENT.find("llvm-dis")?);
                let text = output(printer.args(["-o", "-", "--"]).arg(path));
                Some(text.map_err(|why| Error::reading(path, why))?)
            }
            _ => None,
        };
        if let Some(ir) = ir {
            arguments.extend(triple(&ir).map(|triple| format!("--target={triple}")));
            // Clang would take Thumb's triple for that of Arm.
            let is_thumb = triple(&ir).is_some_and(|triple| triple.starts_with("thumb"));
            arguments.extend(is_thumb.then(|| "-mthumb".into()));
            // IR is taken as it is, like llc takes it.
            let as_it_is = ["-Xclang", "-disable-llvm-passes", "-Wno-override-module"];
            arguments.extend(as_it_is.map(String::from));
        }
        arguments.extend_from_slice(flags);
        let path = path.to_owned();
        Ok(Self { path, arguments })
    }

    /// The survey, with the result of the allocator that these further arguments choose.
    pub fn survey(&self, more: &[String]) -> Result<Survey> {
        let mut clang = Llvm::CURRENT.clang_with_plugin()?;
        clang.args(&self.arguments).args(more);
        clang.args(["-fno-lto", "-c", "-o", "/dev/null", "--"]);
        clang.arg(&self.path).stdin(Stdio::null());
        let mut channel = Channel::open(clang, &[Work::Survey, Work::Result])?;
        let survey = Survey::receive(&mut channel);
        match (channel.close()?.success(), survey?) {
            (false, _) => Err(Error::reading(&self.path, "clang cannot compile it")),
            (true, survey) if survey.unit.triple.is_empty() => {
                Err(Error::reading(&self.path, "clang generates no code for it"))
            }
            (true, survey) => Ok(survey),
        }
    }
}
