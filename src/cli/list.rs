use super::io::print;
use crate::allocate::Target;
use crate::coalesce::PARTS;
use crate::core::catalog::Catalog;
use crate::{Registry, Result};
use itertools::Itertools;

fn line(name: &str, text: &str) -> String {
    format!("  {name:<14} {text}\n")
}

fn lines<T: ?Sized, Toolbox>(catalog: &Catalog<T, Toolbox>, toolbox: &Toolbox) -> String {
    let mut text = String::new();
    for entry in &catalog.entries {
        text += &line(entry.name, entry.summary);
        let options = entry.declarations(toolbox).into_iter();
        let options = options
            .map(|option| format!("{}={}", option.key, option.usage))
            .join("  ");
        text.extend((!options.is_empty()).then(|| line("", &options)));
    }
    text
}

pub fn run(registry: &Registry) -> Result<()> {
    let (graphs, functions) = (registry.graphs(), &registry.functions);
    let sections = [
        (
            "Methods for graphs",
            lines(&graphs.methods, &graphs.toolbox),
        ),
        (
            "Reductions",
            lines(&graphs.toolbox.reductions, &()) + &line(PARTS.name, PARTS.summary),
        ),
        ("Cuts", lines(&graphs.toolbox.cuts, &())),
        (
            "Methods for functions",
            lines(&functions.methods, &functions.toolbox),
        ),
        ("Cuts for functions", lines(&functions.toolbox.cuts, &())),
        ("Solvers", lines(&graphs.toolbox.solvers, &())),
        ("Targets", format!("  {}\n", Target::bundled().join(" "))),
    ];
    let mut text = "A method is NAME[:key=value]...; a LIST is joined by +, or is `none`.\n\
        The default is the first choice, or stands in parentheses. Any method takes label=TEXT.\n"
        .to_owned();
    text.extend(sections.map(|(title, lines)| format!("\n{title}\n{lines}")));
    print(text)
}
