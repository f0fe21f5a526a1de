use super::io::print;
use crate::{Result, bundle};
use anstream::eprintln;
use std::path::PathBuf;

/// Write the built-in instances, experiments and targets, which the examples use
#[derive(clap::Args)]
#[command(after_help = "No file is ever replaced.

Examples:
  regopt unpack
  regopt unpack --out playground")]
pub struct Unpack {
    /// The folder that receives instances/, experiments/ and models/
    #[arg(long, short, value_name = "DIR", default_value = ".")]
    out: PathBuf,
}

impl Unpack {
    pub fn run(self) -> Result<()> {
        let unpacked = bundle::unpack(&self.out)?;
        for path in unpacked.kept {
            eprintln!("kept {}, which differs from ours", path.display());
        }
        let (count, folder) = (unpacked.written, self.out.display());
        print(format!("wrote {count} files into {folder}\n"))
    }
}
