use super::io::print;
use crate::report::compare::{Side, compare};
use crate::results::Results;
use crate::{Error, Result};
use std::path::{Path, PathBuf};

/// Compare two results folders, or two methods of one: wins, losses, speed-up and disagreements
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regopt compare runs/graphs runs/exact
  regopt compare per-color optimal --in runs/exact")]
pub struct Compare {
    /// A results folder, or with --in a method
    a: String,
    /// The one to set beside it
    b: String,
    /// The results folder that holds both methods
    #[arg(long = "in", value_name = "DIR")]
    folder: Option<PathBuf>,
}

fn show(sides: &[[Side; 2]]) -> Result<()> {
    let mut disagreements = Vec::new();
    for (index, &pair) in sides.iter().enumerate() {
        let comparison = compare(pair)?;
        print(format!(
            "{}{}",
            if index > 0 { "\n" } else { "" },
            comparison.text
        ))?;
        disagreements.extend(comparison.disagreements);
    }
    disagreements.first().map_or(Ok(()), |first| {
        Err(Error::Failure(format!(
            "DISAGREEMENT on an optimum. {first}"
        )))
    })
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let names = [&self.a, &self.b];
        if let Some(folder) = &self.folder {
            let results = &Results::read(folder)?;
            return show(&[names.map(|method| Side {
                results,
                method,
                label: method,
            })]);
        }
        if let Some(name) = names.iter().find(|name| !Path::new(name).is_dir()) {
            return Err(Error::Input(format!(
                "`{name}` is no folder; to compare two methods, add --in DIR"
            )));
        }
        let results = [
            Results::read(Path::new(&self.a))?,
            Results::read(Path::new(&self.b))?,
        ];
        let methods: Vec<[&String; 2]> = match results
            .each_ref()
            .map(|results| results.manifest.methods.as_slice())
        {
            [[a], [b]] => vec![[a, b]],
            [a, b] => a
                .iter()
                .filter(|method| b.contains(method))
                .map(|method| [method; 2])
                .collect(),
        };
        if methods.is_empty() {
            return Err(Error::Input(
                "the two folders have no method in common".into(),
            ));
        }
        let labels: Vec<_> = methods
            .iter()
            .map(|pair| [0, 1].map(|i| format!("{} in {}", pair[i], names[i])))
            .collect();
        let side = |pair: usize, i: usize| Side {
            results: &results[i],
            method: methods[pair][i],
            label: &labels[pair][i],
        };
        show(
            &(0..methods.len())
                .map(|pair| [0, 1].map(|i| side(pair, i)))
                .collect::<Vec<_>>(),
        )
    }
}
