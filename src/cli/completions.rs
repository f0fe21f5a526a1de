use super::{Command, print};
use crate::experiment::methods;
use crate::{Registry, Result};
use clap::Subcommand;
use clap_complete::Shell;

/// Print a script that completes commands, flags and method names in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(regopt completions bash)
  regopt completions fish > regopt.fish")]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

/// Offers the names after `--method`. The real parser cannot list them, since they take options.
fn offering(command: clap::Command, names: &[&'static str]) -> clap::Command {
    let command = command.mut_args(|argument| match argument.get_long() {
        Some("method") => argument.value_parser(names.to_vec()),
        _ => argument,
    });
    command.mut_subcommands(|inner| offering(inner, names))
}

impl Completions {
    pub fn run(self, registry: &Registry) -> Result<()> {
        let command = Command::augment_subcommands(clap::Command::new("regopt"));
        let mut command = offering(command, &methods::names(registry));
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "regopt", &mut script);
        print(script)
    }
}
