//! runs.csv: writing rows that a spreadsheet cannot run, and reading what one has saved again.

use super::{Manifest, Record};
use crate::{Error, Result};
use rustc_hash::FxHashSet;
use std::path::Path;

pub(crate) const FILE: &str = "runs.csv";
const NUMBER_HINT: &str = "a spreadsheet may have saved the number as it shows it, \
    rounded or with other separators";
/// A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
const FORMULA_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];

/// A cell that no spreadsheet takes for a formula.
pub(crate) fn as_text(cell: &str) -> String {
    let guard = if cell.starts_with(FORMULA_STARTS) {
        "'"
    } else {
        ""
    };
    format!("{guard}{cell}")
}

impl Record {
    fn texts(&mut self) -> [&mut String; 5] {
        [
            &mut self.instance,
            &mut self.method,
            &mut self.message,
            &mut self.outside,
            &mut self.group,
        ]
    }

    pub(super) fn to_csv(&self, with_header: bool) -> Vec<u8> {
        let mut safe = self.clone();
        for text in safe.texts() {
            *text = as_text(text);
        }
        let mut writer = csv::WriterBuilder::new()
            .has_headers(with_header)
            .from_writer(Vec::new());
        writer.serialize(safe).expect("a record is plain data");
        writer.into_inner().expect("memory accepts writes")
    }
}

/// Whether the header names a column that regopt does not write.
pub(super) fn has_added_columns(text: &str) -> bool {
    let names = |table: &[u8]| {
        let mut reader = csv::Reader::from_reader(table);
        reader.headers().map(column_names).unwrap_or_default()
    };
    let ours = names(&Record::default().to_csv(true));
    let is_added = |name: &str| !name.is_empty() && !ours.iter().any(|known| known == name);
    names(text.as_bytes()).iter().any(is_added)
}

fn column_names(header: &csv::StringRecord) -> csv::StringRecord {
    let names = header.iter().map(|name| name.trim().to_lowercase());
    names.collect()
}

/// Why a row is not one of the manifest's experiment, if it is not.
fn stranger(record: &Record, manifest: &Manifest, seeds: &[u64]) -> Option<String> {
    let (group, groups) = (&record.group, &manifest.groups);
    let (column, cell) = if !manifest.instances.contains_key(&record.instance) {
        ("instance", record.instance.clone())
    } else if !manifest.methods.contains(&record.method) {
        ("method", record.method.clone())
    } else if !seeds.contains(&record.seed) {
        ("seed", record.seed.to_string())
    } else if !(group.is_empty() || groups.is_empty() || groups.contains(group)) {
        ("group", group.clone())
    } else {
        return None;
    };
    Some(format!(
        "{column} `{cell}` is not in the manifest; \
         a spreadsheet may have changed it, as it turns 008 into 8"
    ))
}

/// The rows of runs.csv, without a last line that a crash cut short.
pub(super) fn parse(path: &Path, text: &str, manifest: &Manifest) -> Result<Vec<Record>> {
    let mut reader = csv::ReaderBuilder::new()
        .flexible(true)
        .from_reader(text.as_bytes());
    let header = reader.headers().map_err(|why| Error::reading(path, why))?;
    let header = column_names(header);
    let file = path.to_string_lossy();
    let required = ["instance", "method", "status", "cost", "bound", "seconds"];
    let missing = required
        .iter()
        .find(|name| !header.iter().any(|column| column == **name));
    if let Some(name) = missing.filter(|_| text.contains(['\n', '\r'])) {
        let reason = format!(
            "no column `{name}`: the first line must be the header, separated by commas, which some spreadsheets replace"
        );
        return Err(Error::at_line(&file, 1, reason));
    }
    let (mut records, mut seen) = (Vec::new(), FxHashSet::default());
    let (seeds, has_seeds) = (manifest.seeds(), header.iter().any(|name| name == "seed"));
    let mut row = csv::StringRecord::new();
    while reader
        .read_record(&mut row)
        .map_err(|why| Error::reading(path, why))?
    {
        let start = row.position().expect("a row that was read has a position");
        let fault = |reason: String| Error::at_line(&file, start.line() as usize, reason);
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        if row.len() != header.len() {
            if reader.position().byte() as usize == text.len() && !text.ends_with('\n') {
                break;
            }
            return Err(fault(format!(
                "{} cells for {} columns; a spreadsheet may have left out empty cells",
                row.len(),
                header.len()
            )));
        }
        let mut record: Record =
            row.deserialize(Some(&header))
                .map_err(|error| match error.kind() {
                    csv::ErrorKind::Deserialize { err, .. } => {
                        // Only the errors of numbers know their column. Those of words list the words.
                        fault(match err.field().map(|index| &header[index as usize]) {
                            Some(column) => {
                                format!("column `{column}`: {}; {NUMBER_HINT}", err.kind())
                            }
                            None => format!("column `status` or `evidence`: {}", err.kind()),
                        })
                    }
                    _ => fault(error.to_string()),
                })?;
        for text in record.texts() {
            if text.starts_with('\'') {
                text.remove(0);
            }
        }
        if !has_seeds {
            record.seed = seeds[0];
        }
        let (instance, method, seed) = record.key();
        if let Some(reason) = stranger(&record, manifest, &seeds) {
            return Err(fault(reason));
        } else if !seen.insert((instance.to_owned(), method.to_owned(), seed)) {
            return Err(fault(format!(
                "a second row for `{method}` on `{instance}` with seed {seed}"
            )));
        } else if let Some(reason) = record.inconsistency() {
            return Err(fault(reason.into()));
        }
        records.push(record);
    }
    Ok(records)
}
