//! runs.csv: writing rows that a spreadsheet cannot run, and reading what one has saved again.

use super::{Manifest, Record};
use crate::{Error, Result};
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::path::Path;

pub(crate) const FILE: &str = "runs.csv";
const SEPARATORS: [u8; 3] = [b'\t', b';', b','];
/// With semicolons, spreadsheets write these columns with a decimal comma.
const FRACTIONAL_ENDINGS: [&str; 3] = ["seconds", "_mib", "root_bound"];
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
    fn texts(&mut self) -> [&mut String; 6] {
        [
            &mut self.instance,
            &mut self.method,
            &mut self.message,
            &mut self.outside,
            &mut self.group,
            &mut self.target,
        ]
    }

    /// The columns of runs.csv, in their order.
    pub fn columns() -> Vec<String> {
        let table = Self::default().to_csv(true);
        let header = reader(&table).headers().cloned().unwrap_or_default();
        header.iter().map(String::from).collect()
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

/// A reader for the separator that gives the header most columns.
fn reader(table: &[u8]) -> csv::Reader<&[u8]> {
    let with = |separator| {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .flexible(true)
            .delimiter(separator)
            .from_reader(table)
    };
    let columns = |&separator: &u8| with(separator).headers().map_or(0, |header| header.len());
    with(SEPARATORS.into_iter().max_by_key(columns).unwrap_or(b','))
}

/// The cell without its padding. A name that has white space of its own at an end keeps it.
fn unpadded<'a>(
    column: &str,
    cell: &'a str,
    manifest: &Manifest,
    has_decimal_commas: bool,
) -> Cow<'a, str> {
    let is_fractional = FRACTIONAL_ENDINGS.iter().any(|end| column.ends_with(end));
    let (bare, text) = (cell.trim(), cell.strip_prefix('\'').unwrap_or(cell));
    let quoted = bare
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    let is_instance = || {
        let start = format!("{text} (");
        let case = manifest.instances.range(start.clone()..).next();
        manifest.instances.contains_key(text) || case.is_some_and(|case| case.0.starts_with(&start))
    };
    match (column, quoted) {
        ("instance", _) if cell != bare && is_instance() => cell.into(),
        ("group", _) if manifest.groups.contains(text) => cell.into(),
        // After padding, the CSV reader takes a quote for a letter.
        (_, Some(inner)) if cell.starts_with(char::is_whitespace) => {
            inner.replace("\"\"", "\"").into()
        }
        _ if has_decimal_commas && is_fractional => bare.replace(',', ".").into(),
        _ => bare.into(),
    }
}

/// Whether the header names a column that regopt does not write.
pub(super) fn has_added_columns(text: &str) -> bool {
    let (ours, mut reader) = (Record::columns(), reader(text.as_bytes()));
    let is_added = |name: &str| !name.is_empty() && !ours.iter().any(|known| known == name);
    (reader.headers()).is_ok_and(|header| column_names(header).iter().any(is_added))
}

fn column_names(header: &csv::StringRecord) -> csv::StringRecord {
    let names = header
        .iter()
        .map(|name| name.trim().trim_matches('"').to_lowercase());
    names.collect()
}

/// Why a row is not one of the manifest's experiment, if it is not.
fn stranger(record: &Record, manifest: &Manifest, seeds: &[u64]) -> Option<String> {
    let (group, groups) = (&record.group, &manifest.groups);
    let (column, cell) = if !manifest.instances.contains_key(&record.case()) {
        ("instance", record.case())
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
    let mut reader = reader(text.as_bytes());
    let header = reader.headers().map_err(|why| Error::reading(path, why))?;
    let header = column_names(header);
    let file = path.to_string_lossy();
    let required = ["instance", "method", "status", "cost", "bound", "seconds"];
    let missing = required
        .iter()
        .find(|name| !header.iter().any(|column| column == **name));
    if let Some(name) = missing.filter(|_| text.contains(['\n', '\r'])) {
        let reason = format!(
            "no column `{name}`: the first line must be the header, separated by commas, semicolons or tabs; a spreadsheet may have changed it"
        );
        return Err(Error::at_line(&file, 1, reason));
    }
    let (mut records, mut seen) = (Vec::new(), FxHashSet::default());
    let (seeds, has_seeds) = (manifest.seeds(), header.iter().any(|name| name == "seed"));
    let has_decimal_commas = text.lines().next().is_some_and(|first| first.contains(';'));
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
        let cells = header.iter().zip(&row);
        let row: csv::StringRecord = cells
            .map(|(column, cell)| unpadded(column, cell, manifest, has_decimal_commas))
            .collect();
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
        record.setting = record.cells().setting(&manifest.sweep);
        let (instance, method, seed) = (record.case(), &record.method, record.seed);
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
