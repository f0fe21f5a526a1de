//! A table of text cells, as Markdown, LaTeX and CSV.

use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Style};

/// A header and rows. The first `labels` columns hold users' text; the rest hold numbers.
pub(crate) struct Table {
    pub(super) labels: usize,
    pub(super) rows: Vec<Vec<String>>,
}

/// Users' text as Markdown that shows just that text.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if "\\|<>[]*`&".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() {
            ' '
        } else {
            character
        });
    }
    escaped
}

/// Users' text as LaTeX that prints just that text. Letters that pdfLaTeX may lack become their codes.
fn latex_text(text: &str) -> String {
    let escaped = |character: char| match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        // After a row's end, these would be its options.
        '[' | '*' => format!("{{{character}}}"),
        ' '..='~' => character.into(),
        other => format!("U+{:04X}", u32::from(other)),
    };
    text.chars().map(escaped).collect()
}

/// A number with this many decimals, or nothing.
pub(super) fn decimal(value: Option<f64>, decimals: usize) -> String {
    value.map_or_else(String::new, |value| format!("{value:.decimals$}"))
}

impl Table {
    pub fn new(labels: usize, header: &[&str]) -> Self {
        let rows = vec![header.iter().map(ToString::to_string).collect()];
        Self { labels, rows }
    }

    pub fn push(&mut self, row: impl Into<Vec<String>>) {
        self.rows.push(row.into());
    }

    /// Aligned, so that it reads well in a terminal too.
    pub fn markdown(&self) -> String {
        let cell = |cell: &String| {
            if cell.is_empty() {
                "-".to_owned()
            } else {
                escape(cell)
            }
        };
        let mut table = tabled::Table::from_iter(self.rows.iter().map(|row| row.iter().map(cell)));
        table
            .with(Style::markdown())
            .modify(Columns::new(self.labels..), Alignment::right());
        format!("{table}\n")
    }

    /// A `tabular` for the package booktabs, under the notes as comments.
    pub fn latex(&self, notes: &str) -> String {
        let line = |row: &Vec<String>| {
            let cells = row.iter().map(|cell| {
                if cell.is_empty() {
                    "--".into()
                } else {
                    latex_text(cell)
                }
            });
            cells.collect::<Vec<_>>().join(" & ") + " \\\\\n"
        };
        let comments = notes
            .split(char::is_control)
            .filter(|note| !note.is_empty());
        let comments: String = comments
            .map(|note| format!("% {}\n", note.replace('^', " ")))
            .collect();
        let columns = "l".repeat(self.labels) + &"r".repeat(self.rows[0].len() - self.labels);
        let (header, body) = (
            line(&self.rows[0]),
            self.rows[1..].iter().map(line).collect::<String>(),
        );
        format!(
            "{comments}\\begin{{tabular}}{{{columns}}}\n\\toprule\n{header}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n"
        )
    }

    pub fn csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in &self.rows {
            let cells = row
                .iter()
                .enumerate()
                .map(|(column, cell)| match column < self.labels {
                    true => crate::results::as_text(cell),
                    false => cell.clone(),
                });
            writer
                .write_record(cells)
                .expect("every row has the header's length");
        }
        writer.into_inner().expect("memory accepts writes")
    }
}
