use super::print;
use crate::allocate::Target;
use crate::allocate::method::METHODS;
use crate::catalog::Catalog;
use crate::coalesce::registry::{OTHER_METHODS, PARTS};
use crate::experiment::command::COMMAND;
use crate::experiment::methods::PEER;
use crate::{Registry, Result};
use itertools::Itertools;

const PROGRAM_OPTIONS: &str = "solver=highs|cbc  reduce=LIST  cuts=LIST  cliques=on|off  warm-start=on|off  rounds=N  branch=on|off";

fn line((name, summary): (&str, &str)) -> String {
    format!("  {name:<14} {summary}\n")
}

fn lines<T: ?Sized>(catalog: &Catalog<T>, details: impl Fn(&T) -> Vec<String>) -> String {
    let mut text = String::new();
    for entry in &catalog.entries {
        text += &line((entry.name, entry.summary));
        text.extend(details(entry).iter().map(|detail| line(("", detail))));
    }
    text
}

fn function_methods() -> String {
    let mut text = String::new();
    let ours = METHODS.iter().map(|entry| (entry.0, entry.1, entry.2));
    for (name, summary, options) in ours.chain([PEER]) {
        text += &line((name, summary));
        text.extend((!options.is_empty()).then(|| line(("", options))));
    }
    text
}

pub fn run(registry: &Registry) -> Result<()> {
    let [optimal, solutions] = OTHER_METHODS.map(line);
    let command = line(COMMAND);
    let routes = line((
        "",
        "route=auto|elimination|relaxation|per-color  solver=highs|cbc  reduce=LIST",
    ));
    let formulations = lines(&registry.formulations, |formulation| {
        let defaults = formulation.defaults();
        vec![format!(
            "by default reduce={} cuts={}",
            defaults.reduce, defaults.cuts
        )]
    });
    let heuristics = lines(&registry.heuristics, |heuristic| {
        let options = heuristic.options().iter();
        options
            .map(|(key, values)| format!("{key}={}", values.join("|")))
            .collect()
    });
    print(format!(
        "A method is NAME[:key=value]...; a LIST is joined by +, or is `none`.\n\n\
         Exact methods\n{optimal}{routes}\n\
         Integer programs, with {PROGRAM_OPTIONS}\n{formulations}\n\
         Heuristics, with reduce=LIST\n{heuristics}\n\
         Other methods\n{solutions}{command}\n\
         Reductions\n{}{}\n\
         Cuts\n{}\n\
         Methods for functions\n{}\n\
         Cuts for functions\n{}\n\
         Targets\n  {}\n",
        lines(&registry.reductions, |_| Vec::new()),
        line(PARTS),
        lines(&registry.cuts, |_| Vec::new()),
        function_methods(),
        lines(&registry.cuts_for_functions(), |_| Vec::new()),
        Target::bundled().join(" "),
    ))
}
