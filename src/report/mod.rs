//! Tables, figures and comparisons, from stored results alone.

mod breakdown;
mod built;
mod chart;
pub(crate) mod compare;
mod coverage;
mod figures;
mod findings;
pub(crate) mod gap;
mod page;
mod parts;
mod scale;
mod summary;
mod sweep;
mod table;

pub(crate) use table::Table;

use crate::results::Results;
use crate::{Error, Result, files};
use findings::Findings;
use std::collections::HashSet;
use std::path::Path;

/// What a full report shows where there is a choice.
#[derive(Default, clap::Args)]
pub(crate) struct Choices {
    /// Add each method's cost as a share of the affinities' total weight
    #[arg(long)]
    share: bool,
    /// The two methods of the scatter plot [default: the first two]
    #[arg(long, num_args = 2, value_name = "METHOD", action = clap::ArgAction::Set)]
    pair: Vec<String>,
    /// The instance whose cost and bound are drawn over time [default: the one with most changes]
    #[arg(long, value_name = "NAME")]
    instance: Option<String>,
}

/// The tables by their files' names, the summary first.
fn tables(results: &Results, findings: &Findings, share: bool) -> Vec<(&'static str, Table)> {
    let mut summary = summary::table(findings, findings, share);
    summary.notes = summary::notes(findings);
    summary.notes.extend(sweep::note(findings));
    let labels = results.manifest.labels.iter();
    (summary.notes).extend(labels.map(|(method, label)| format!("{label} is {method}.")));
    let tables = [
        ("summary", Some(summary)),
        ("sweep", sweep::table(findings)),
        ("built", built::table(findings, &results.manifest)),
        ("parts", parts::table(findings)),
        ("groups", breakdown::groups(findings, share)),
        ("seeds", breakdown::seeds(findings)),
    ];
    let present = tables
        .into_iter()
        .filter_map(|(name, table)| Some((name, table?)));
    present.collect()
}

fn write_tables(findings: &Findings, tables: &[(&str, Table)], folder: &Path) -> Result<String> {
    let mut said = HashSet::new();
    let mut sections = Vec::new();
    for (_, table) in tables {
        let new = table.notes.iter().filter(|&note| said.insert(note));
        let notes: String = new.map(|note| table::escape(note) + "\n").collect();
        sections.extend([table.markdown(), notes]);
    }
    sections.retain(|section| !section.is_empty());
    let mut markdown = sections.join("\n");
    for (title, lines) in [
        ("CONTRADICTIONS", findings.contradictions()),
        ("Errors", findings.errors()),
    ] {
        if !lines.is_empty() {
            markdown += &format!("\n{title}:\n\n");
            markdown.extend(
                lines
                    .iter()
                    .map(|line| format!("- {}\n", table::escape(line))),
            );
        }
    }
    files::write(&folder.join("summary.md"), &markdown)?;
    for (name, table) in tables {
        files::write(&folder.join(format!("{name}.csv")), table.csv())?;
        files::write(&folder.join(format!("{name}.tex")), table.latex())?;
    }
    files::write(
        &folder.join("left-out.csv"),
        coverage::left_out(findings).csv(),
    )?;
    Ok(markdown)
}

/// Writes the tables into `folder` as Markdown, CSV and LaTeX, and returns the Markdown.
pub(crate) fn write(results: &Results, folder: &Path) -> Result<String> {
    let results = &results.labelled();
    let findings = Findings::new(results);
    write_tables(&findings, &tables(results, &findings, false), folder)
}

/// Writes the tables, the figures and the page, and returns the Markdown.
pub(crate) fn write_all(results: &Results, folder: &Path, choices: &Choices) -> Result<String> {
    let results = &results.labelled();
    let findings = Findings::new(results);
    let method = |name| findings.method(results.manifest.label(name));
    let pair = match choices.pair.as_slice() {
        [first, second] => Some([method(first)?, method(second)?]),
        _ => None,
    };
    let instance = choices.instance.as_deref();
    if let Some(name) = instance.filter(|name| !findings.instances.contains_key(name)) {
        let known: Vec<&str> = findings.instances.keys().map(AsRef::as_ref).collect();
        return Err(Error::unknown("instance", name, &known));
    }
    let tables = tables(results, &findings, choices.share);
    let mut figures = sweep::figures(&findings);
    figures.extend(findings.figures(pair, instance));
    for figure in &figures {
        files::write(
            &folder.join(format!("figures/{}.svg", figure.name)),
            &figure.svg,
        )?;
    }
    files::write(
        &folder.join("report.html"),
        page::render(results, &findings, &tables, &figures, folder),
    )?;
    write_tables(&findings, &tables, folder)
}

/// Fails if two runs contradict each other, or if any ended in an error.
pub(crate) fn verdict(results: &Results) -> Result<()> {
    let findings = Findings::new(results);
    let (contradictions, errors) = (findings.contradictions(), findings.errors());
    if let Some(first) = contradictions.first() {
        let count = contradictions.len();
        Err(Error::Failure(format!(
            "CONTRADICTION on {count} of the instances. A method is wrong: do not use these results. {first}"
        )))
    } else if let Some(first) = errors.first() {
        Err(Error::Failure(format!(
            "{} of the runs ended in an error, such as {first}",
            errors.len()
        )))
    } else {
        Ok(())
    }
}
