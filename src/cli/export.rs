use super::io::protect;
use crate::allocate::{Task, json};
use crate::coalesce::{Problem, Session};
use crate::core::files::extension;
use crate::experiment::Machine;
use crate::experiment::functions::{FunctionFile, holds_functions};
use crate::mip::Model;
use crate::mip::export;
use crate::{Error, Registry, Result, files};
use anstream::eprintln;
use std::path::PathBuf;

/// Write a method's integer program, after its reductions and with its cuts, or the lowered functions as JSON
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt export instances/generated/challenge-1 --method grund-hack -o model.lp
  regopt export instances/functions/koseki.fn --method appel-george -o model.mps
  regopt export instances/functions/loops.fn -o loops.json")]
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
    /// MODEL.lp, MODEL.mps or FUNCTIONS.json
    #[arg(long, short)]
    out: PathBuf,
}

impl Export {
    pub fn run(self, registry: &Registry) -> Result<()> {
        protect(&self.file, Some(&self.out))?;
        let format = match extension(&self.out).as_str() {
            "lp" => export::lp,
            "mps" => export::mps,
            "json" => return self.json(),
            _ => {
                return Err(Error::reading(
                    &self.out,
                    "the name must end in .lp, .mps or .json",
                ));
            }
        };
        let session = Session::new(self.time_limit);
        let model = if holds_functions(&self.file) {
            self.function_model(registry, &session)?
        } else if self.machine.target.is_some() || self.machine.objective.is_some() {
            let reason = "a target and an objective are for files of functions";
            return Err(Error::reading(&self.file, reason));
        } else {
            let method = registry.method(self.method.as_deref().unwrap_or("per-color"))?;
            method.model(
                &Problem::read_with(&self.file, self.machine.registers)?,
                &session,
            )?
        };
        files::write(&self.out, format(&model))
    }

    fn json(&self) -> Result<()> {
        if !holds_functions(&self.file) || self.method.is_some() {
            let reason = "JSON holds functions; a graph, or a method's model, needs .lp or .mps";
            return Err(Error::reading(&self.out, reason));
        }
        let file = FunctionFile::read(&self.file, &self.machine)?;
        let indices = match &self.function {
            Some(name) => vec![file.position(name)?],
            None => (0..file.names().len()).collect(),
        };
        let mut functions = Vec::new();
        for &index in &indices {
            match file.supported(index) {
                Ok(function) => functions.push((function, file.target_of(index))),
                Err(refusal) if indices.len() == 1 => return Err(refusal),
                Err(refusal) => eprintln!("regopt: left out: {refusal}"),
            }
        }
        files::write(&self.out, json::file(functions))
    }

    fn function_model(&self, registry: &Registry, session: &Session) -> Result<Model> {
        let method = registry.allocator(self.method.as_deref().unwrap_or("goodwin-wilken"))?;
        let file = FunctionFile::read(&self.file, &self.machine)?;
        let index = match (&self.function, file.names().len()) {
            (Some(name), _) => file.position(name)?,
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
