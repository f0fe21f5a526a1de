use super::io::protect;
use crate::allocate::Task;
use crate::coalesce::{Problem, Session};
use crate::core::files::extension;
use crate::experiment::Machine;
use crate::experiment::functions::{FunctionFile, holds_functions};
use crate::mip::Model;
use crate::mip::export;
use crate::{Error, Registry, Result, files};
use std::path::PathBuf;

/// Write a method's integer program, after its reductions and with its cuts, for any solver
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt export instances/generated/challenge-1 --method grund-hack -o model.lp
  regopt export instances/functions/koseki.fn --method appel-george -o model.mps")]
pub struct Export {
    /// A graph in the challenge's format, or functions: a .fn, .mir, C, C++ or IR file
    file: PathBuf,
    /// An integer program, with its options [default: per-color, or goodwin-wilken for a function]
    #[arg(long, short)]
    method: Option<String>,
    /// The function, if the file has several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    machine: Machine,
    /// Time for separating cuts, if the method does
    #[arg(long, value_name = "SECONDS", default_value_t = 60.0, value_parser = super::io::seconds)]
    time_limit: f64,
    /// MODEL.lp or MODEL.mps
    #[arg(long, short)]
    out: PathBuf,
}

impl Export {
    pub fn run(self, registry: &Registry) -> Result<()> {
        protect(&self.file, Some(&self.out))?;
        let format = match extension(&self.out).as_str() {
            "lp" => export::lp,
            "mps" => export::mps,
            _ => {
                return Err(Error::reading(
                    &self.out,
                    "the name must end in .lp or .mps",
                ));
            }
        };
        let session = Session::new(self.time_limit);
        let model = if holds_functions(&self.file) {
            self.function_model(registry, &session)?
        } else {
            let method = registry.method(self.method.as_deref().unwrap_or("per-color"))?;
            method.model(&Problem::read(&self.file)?, &session)?
        };
        files::write(&self.out, format(&model))
    }

    fn function_model(&self, registry: &Registry, session: &Session) -> Result<Model> {
        let method = registry.allocator(self.method.as_deref().unwrap_or("goodwin-wilken"))?;
        let file = FunctionFile::read(&self.file, &self.machine)?;
        let names = file.names();
        let index = match (&self.function, names.len()) {
            (Some(name), _) => {
                let index = names.iter().position(|known| known == name);
                index.ok_or_else(|| Error::unknown("function", name, &names))?
            }
            (None, 1) => 0,
            (None, count) => {
                let reason = format!("there are {count} functions; choose one with --function");
                return Err(Error::reading(&self.file, reason));
            }
        };
        method.model(&Task::new(
            file.supported(index)?,
            file.target_of(index),
            session,
        ))
    }
}
