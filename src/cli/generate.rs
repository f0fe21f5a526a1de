use super::io::{deliver, expect_output};
use crate::allocate::Target;
use crate::allocate::text::Program;
use crate::coalesce::generate::{Shape, program};
use crate::files::{MAX_BYTES, extension};
use crate::{Error, Result};
use std::path::PathBuf;

/// Make a seeded graph, or seeded functions, with loops, branches and calls
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt generate --nodes 5000 --seed 7 -o big
  regopt generate --shape ssa --registers 15 -o wide
  regopt generate --instructions 200 --functions 10 --target m68k -o random.fn")]
pub struct Generate {
    /// Where live ranges are split
    #[arg(long, value_enum, default_value = "challenge", ignore_case = true)]
    shape: Shape,
    /// About how many nodes
    #[arg(long, default_value_t = 500)]
    nodes: usize,
    /// Make functions in the text format, each with about N instructions
    #[arg(long, value_name = "N", conflicts_with_all = ["shape", "nodes"])]
    instructions: Option<usize>,
    /// How many functions, from consecutive seeds
    #[arg(long, value_name = "N", default_value_t = 1, requires = "instructions",
          value_parser = clap::value_parser!(u64).range(1..=100_000))]
    functions: u64,
    /// The functions' target
    #[arg(
        long,
        value_name = "T",
        default_value = "plain",
        requires = "instructions"
    )]
    target: String,
    /// K, the number of registers
    #[arg(long, default_value_t = 6)]
    registers: usize,
    /// The same seed gives the same output
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write to this file [default: standard output]
    #[arg(long, short)]
    out: Option<PathBuf>,
}

impl Generate {
    fn graph(&self) -> Result<String> {
        let &Self {
            shape,
            nodes,
            registers,
            seed,
            ..
        } = self;
        let problem = program(shape, nodes, registers, seed)?;
        let shape = format!("{shape:?}").to_lowercase();
        let origin =
            format!("--shape {shape} --nodes {nodes} --registers {registers} --seed {seed}");
        Ok(format!("% regopt generate {origin}\n{problem}"))
    }

    fn functions(&self, size: usize) -> Result<String> {
        let &Self {
            functions,
            registers,
            seed,
            ..
        } = self;
        let target = Target::load_with(&self.target, Some(registers))?;
        // The file may be written anywhere, and a relative path would be read from there.
        let path = std::fs::canonicalize(&self.target)
            .ok()
            .filter(|path| path.is_file());
        let name = path.map_or(self.target.clone(), |path| path.display().to_string());
        let mut text = format!(
            "# regopt generate --instructions {size} --functions {functions} --seed {seed}\n\
             target {name}\nregisters {registers}\n"
        );
        for index in 0..functions {
            text += "\n";
            text += &Program::generate_text(&target, size, seed.wrapping_add(index))?;
            if text.len() as u64 > MAX_BYTES {
                return Err(Error::Input(
                    "the file would be over the limit of 256 MiB".into(),
                ));
            }
        }
        Ok(text)
    }

    pub fn run(self) -> Result<()> {
        let out = self.out.as_deref();
        expect_output(
            out,
            "a graph in the challenge's format, or a .fn file",
            &["fn"],
        )?;
        let is_fn = out.is_some_and(|path| extension(path) == "fn");
        let text = match self.instructions {
            Some(_) if out.is_some_and(|path| path.is_file() || !path.exists()) && !is_fn => {
                return Err(Error::Input(
                    "functions are read only from a name that ends in .fn".into(),
                ));
            }
            Some(size) => self.functions(size)?,
            None if is_fn => {
                return Err(Error::Input("give --instructions to make functions".into()));
            }
            None => self.graph()?,
        };
        deliver(out, text)
    }
}
