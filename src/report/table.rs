//! A table of text cells, as Markdown, LaTeX and CSV.

use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Style};

/// A header and rows. The first `labels` columns hold users' text; the rest hold numbers.
pub(crate) struct Table {
    pub(super) labels: usize,
    pub(super) rows: Vec<Vec<String>>,
    /// What the numbers cover. They go wherever the table goes.
    pub(super) notes: Vec<String>,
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
pub(super) fn latex_text(text: &str) -> String {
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
        Self {
            labels,
            rows,
            notes: Vec::new(),
        }
    }

    pub fn push(&mut self, row: impl Into<Vec<String>>) {
        self.rows.push(row.into());
    }

    /// Adds a last column, whose cells are asked for by their row's position below the header.
    pub(super) fn add_column(&mut self, header: &str, cell: impl Fn(usize) -> String) {
        self.rows[0].push(header.into());
        for (index, row) in self.rows[1..].iter_mut().enumerate() {
            row.push(cell(index));
        }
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

    /// A `tabular` for the package booktabs, with the notes as its last rows.
    pub fn latex(&self) -> String {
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
        let count = self.rows[0].len();
        let widest = |column: usize| self.rows.iter().map(move |row| row[column].len()).max();
        // A little less than the table's width: a character takes over 0.4 em, and a gap over 1.
        let ems = (0..count).filter_map(widest).sum::<usize>() * 2 / 5 + count;
        let note = |note: &String| {
            let text = latex_text(note);
            format!("\\multicolumn{{{count}}}{{p{{{ems}em}}}}{{\\footnotesize {text}}} \\\\\n")
        };
        let notes: String = self.notes.iter().map(note).collect();
        let columns = "l".repeat(self.labels) + &"r".repeat(self.rows[0].len() - self.labels);
        let (header, body) = (
            line(&self.rows[0]),
            self.rows[1..].iter().map(line).collect::<String>(),
        );
        format!(
            "\\begin{{tabular}}{{{columns}}}\n\\toprule\n{header}\\midrule\n{body}\\bottomrule\n{notes}\\end{{tabular}}\n"
        )
    }

    /// The notes, if any, stand in the first row of a last column, where no reader of CSV trips on them.
    pub fn csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let mut notes = [
            "notes".into(),
            crate::results::as_text(&self.notes.join(" ")),
        ]
        .into_iter();
        for row in &self.rows {
            let note = (!self.notes.is_empty()).then(|| notes.next().unwrap_or_default());
            let cells = row
                .iter()
                .enumerate()
                .map(|(column, cell)| match column < self.labels {
                    true => crate::results::as_text(cell),
                    false => cell.clone(),
                });
            writer
                .write_record(cells.chain(note))
                .expect("every row has the header's length");
        }
        writer.into_inner().expect("memory accepts writes")
    }
}
