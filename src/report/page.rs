//! report.html: one page that needs no other file and no network.
//!
//! Every number on it is computed here or in the tables and figures. The scripts in `page/` only
//! filter, sort and draw.

use super::Table;
use super::figures::Figure;
use super::findings::{Findings, excess};
use super::table::{decimal, latex_text};
use crate::results::{Record, Results};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::Path;

const STYLES: [&str; 2] = [
    include_str!("page/vendor/tabulator_simple.min.css"),
    include_str!("page/page.css"),
];
const SCRIPTS: [&str; 8] = [
    include_str!("page/vendor/tabulator.min.js"),
    include_str!("page/vendor/d3.min.js"),
    include_str!("page/vendor/plot.umd.min.js"),
    include_str!("page/common.js"),
    include_str!("page/tables.js"),
    include_str!("page/figures.js"),
    include_str!("page/runs.js"),
    include_str!("page/main.js"),
];
/// Each page is a copy of the libraries, so it carries their licences.
const LICENCES: [(&str, &str); 3] = [
    ("Tabulator", include_str!("page/vendor/LICENSE-tabulator")),
    ("D3", include_str!("page/vendor/LICENSE-d3")),
    ("Observable Plot", include_str!("page/vendor/LICENSE-plot")),
];

/// A run beside the other runs on its instance.
#[derive(Serialize)]
struct Standing {
    optimum: Option<u64>,
    excess: Option<i64>,
    #[serde(rename = "excess %")]
    excess_percent: String,
    #[serde(rename = "gap %")]
    gap_percent: String,
}

impl Standing {
    fn new(run: &Record, optimum: Option<u64>) -> Self {
        let against = run.cost.zip(optimum);
        let gap =
            |(cost, bound): (u64, u64)| 100.0 * (cost as f64 - bound as f64) / cost.max(1) as f64;
        Self {
            optimum,
            excess: against.map(|(cost, optimum)| cost as i64 - optimum as i64),
            excess_percent: decimal(against.and_then(|(cost, optimum)| excess(cost, optimum)), 2),
            gap_percent: decimal(run.cost.zip(run.bound).map(gap), 2),
        }
    }
}

/// Every column of every run, and its standing, as CSV, which names each column only once.
fn runs(findings: &Findings) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for (&name, runs) in &findings.instances {
        let optimum = runs.optimum();
        for run in runs.present() {
            let mut shown = run.clone();
            shown.instance = name.into();
            shown.progress.clear();
            let row = (shown, Standing::new(run, optimum));
            writer.serialize(row).expect("a run is plain data");
        }
    }
    let bytes = writer.into_inner().expect("memory accepts writes");
    String::from_utf8(bytes).expect("every cell is text")
}

/// The page for the results in `folder`, whose name is its title if the experiment has none.
pub(super) fn render(
    results: &Results,
    findings: &Findings,
    tables: &[(&str, Table)],
    figures: &[Figure],
    folder: &Path,
) -> String {
    let table = |(name, table): &(&str, Table)| {
        json!({
            "name": name,
            "labels": table.labels,
            "rows": table.rows,
            "notes": table.notes,
            "csv": String::from_utf8_lossy(&table.csv()),
            "latex": table.latex(),
        })
    };
    let left_out = (findings.instances.iter()).filter(|(_, runs)| !runs.is_common());
    let data = json!({
        "tables": tables.iter().map(table).collect::<Vec<_>>(),
        "figures": figures,
        "methods": findings.methods,
        "seeds": findings.seeds,
        "left_out": left_out.map(|(name, _)| name).collect::<Vec<_>>(),
        "runs": runs(findings),
        "latex": (' '..='~').map(|c| (c, latex_text(&c.to_string()))).collect::<BTreeMap<_, _>>(),
    });
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let context = json!({
        "name": results.manifest.name.as_deref().unwrap_or(&folder_name),
        "tables": tables.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        "contradictions": findings.contradictions(),
        "errors": findings.errors(),
        "limits": results.manifest.limits,
        "machine": results.manifest.machine,
        "program": results.manifest.program,
        // Inside a script element, only `<` could end the data.
        "data": data.to_string().replace('<', "\\u003c"),
        "styles": STYLES,
        "scripts": SCRIPTS,
        "licences": LICENCES,
    });
    // The name's ending turns on escaping.
    let page = minijinja::Environment::new().render_named_str(
        "page.html",
        include_str!("page/page.html"),
        minijinja::value::Serde(context),
    );
    page.expect("the template fits its context")
}
