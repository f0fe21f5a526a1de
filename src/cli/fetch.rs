use super::io::print;
use crate::Result;
use crate::experiment::fetch::{ARCHIVES, HOME};
use std::path::PathBuf;

/// Download the challenge's 474 graphs and the three published solution sets
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt fetch
  regopt fetch --from ~/Downloads")]
pub struct Fetch {
    /// A mirror's URL, or a folder that holds the four archives
    #[arg(long, alias = "mirror", value_name = "URL_OR_DIR", default_value = HOME)]
    from: String,
    /// The folder that receives challenge/ and published/
    #[arg(long, short, value_name = "DIR", default_value = "instances")]
    out: PathBuf,
}

impl Fetch {
    pub fn run(self) -> Result<()> {
        for archive in ARCHIVES {
            let count = archive.install(&self.from, &self.out)?;
            print(format!(
                "{}: {count} files\n",
                self.out.join(archive.folder).display()
            ))?;
        }
        Ok(())
    }
}
