//! report.html: one page that needs no other file and no network.

use super::Table;
use super::figures::Figure;
use super::findings::Findings;
use crate::results::{Record, Results};
use serde_json::json;

pub(super) fn render(
    results: &Results,
    findings: &Findings,
    tables: &[(&str, Table)],
    notes: &str,
    figures: &[Figure],
) -> String {
    let row = |run: &Record| {
        json!([
            run.instance,
            run.method,
            run.seed,
            run.status,
            run.cost,
            run.bound,
            run.seconds,
            run.size,
            run.peak_mib,
            run.message
        ])
    };
    // Inside a script element, only `<` could end the data.
    let runs = json!(results.records.iter().map(row).collect::<Vec<_>>())
        .to_string()
        .replace('<', "\\u003c");
    let context = json!({
        "tables": tables.iter().map(|(name, table)| json!({ "name": name, "labels": table.labels, "rows": table.rows })).collect::<Vec<_>>(),
        "notes": notes.lines().collect::<Vec<_>>(),
        "contradictions": findings.contradictions(),
        "errors": findings.errors(),
        "figures": figures.iter().map(|figure| json!({ "svg": figure.svg, "caption": figure.caption })).collect::<Vec<_>>(),
        "limits": results.manifest.limits,
        "machine": results.manifest.machine,
        "program": results.manifest.program,
        "runs": runs,
    });
    // The name's ending turns on escaping.
    let page = minijinja::Environment::new().render_named_str(
        "page.html",
        include_str!("page.html"),
        minijinja::value::Serde(context),
    );
    page.expect("the template fits its context")
}
