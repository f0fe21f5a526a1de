use super::io::print;
use crate::core::catalog::Catalog;
use crate::{Registry, Result};
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;
use itertools::Itertools;

/// Bash ends a word at `:` and at `=`, so clap's function completes only a method's name.
const BASH_OPTIONS: &str = r#"
_regopt_options() {
    local line=${COMP_LINE:0:COMP_POINT}
    local word=${line##* }
    if [[ $word != *:* || ! $line =~ \ (-m|--method)\ +[^\ ]*$ ]]; then
        _regopt "$@"
        return
    fi
    # The options before the last one do not matter.
    word=${word%%:*}:${word##*:}
    COMPREPLY=($(compgen -W "SPELLINGS" -- "$word"))
    COMPREPLY=("${COMPREPLY[@]#"${word%"${word##*[:=]}"}"}")
}
complete -F _regopt_options -o bashdefault -o default regopt
"#;

/// Print a script that completes commands, flags, methods and their options in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(regopt completions bash)
  regopt completions fish > regopt.fish")]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

/// Each method's name, alone and with each value of each option.
fn spellings<T: ?Sized, Toolbox>(catalog: &Catalog<T, Toolbox>, toolbox: &Toolbox) -> Vec<String> {
    let mut spellings = Vec::new();
    for entry in &catalog.entries {
        spellings.push(entry.name.to_owned());
        for option in entry.declarations(toolbox) {
            let values = option.values.iter().copied().pad_using(1, |_| "");
            spellings.extend(values.map(|value| format!("{}:{}={value}", entry.name, option.key)));
        }
    }
    spellings
}

/// Offers the spellings after `--method`. The real parser cannot list them, since options combine.
fn offering(command: clap::Command, spellings: &PossibleValuesParser) -> clap::Command {
    let command = command.mut_args(|argument| match argument.get_long() {
        Some("method") => argument.value_parser(spellings.clone()),
        _ => argument,
    });
    command.mut_subcommands(|inner| offering(inner, spellings))
}

impl Completions {
    pub fn run(self, registry: &Registry, command: clap::Command) -> Result<()> {
        let (graphs, functions) = (registry.graphs(), &registry.functions);
        let all = [
            spellings(&graphs.methods, &graphs.toolbox),
            spellings(&functions.methods, &functions.toolbox),
        ];
        let (all, is_bash) = (
            all.into_iter().flatten().unique().collect_vec(),
            self.shell == Shell::Bash,
        );
        let offered = all
            .iter()
            .filter(|spelling| !(is_bash && spelling.contains(':')));
        let (mut command, mut script) = (
            offering(command, &PossibleValuesParser::new(offered)),
            Vec::new(),
        );
        clap_complete::generate(self.shell, &mut command, "regopt", &mut script);
        if is_bash {
            script.extend(BASH_OPTIONS.replace("SPELLINGS", &all.join(" ")).bytes());
        }
        print(script)
    }
}
