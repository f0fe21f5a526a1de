//! What a MIR text calls its blocks and virtual registers.
//!
//! llc numbers both anew, in the order in which it meets them. Solutions and messages go by the text.

use super::facts::Function;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// What can follow `%` besides a virtual register.
const OBJECTS: [&str; 8] = [
    "bb",
    "stack",
    "fixed-stack",
    "const",
    "jump-table",
    "subreg",
    "ir",
    "ir-block",
];

/// The labels of one function, each list in the order of the text.
#[derive(Default)]
pub(super) struct Labels {
    blocks: Vec<i64>,
    virtuals: Vec<String>,
}

/// The name or number with which a text begins.
fn word(text: &str) -> &str {
    let is_end = |c: char| !(c.is_ascii_alphanumeric() || "_-$".contains(c));
    text.split(is_end).next().unwrap_or_default()
}

impl Labels {
    fn of_document(text: &str) -> Self {
        let (mut blocks, mut virtuals, mut section) = (Vec::new(), Vec::new(), "");
        for line in text
            .lines()
            .filter_map(|line| line.split([';', '#']).next())
        {
            if line.starts_with(|first: char| first.is_ascii_alphabetic()) {
                section = word(line);
            }
            let label = line.trim_start().strip_prefix("bb.");
            blocks.extend(label.and_then(|rest| word(rest).parse::<i64>().ok()));
            let declared = line.split_once("id:").filter(|_| section == "registers");
            virtuals.extend(declared.map(|(_, rest)| word(rest.trim_start())));
            // Strings, such as those of inline assembly, are in double quotes.
            let code = line.split('"').step_by(2);
            let mentioned = code.flat_map(|piece| piece.split('%').skip(1)).map(word);
            virtuals.extend(mentioned.filter(|name| !name.is_empty() && !OBJECTS.contains(name)));
        }
        let virtuals = virtuals.into_iter().unique().map(String::from).collect();
        Self { blocks, virtuals }
    }

    /// By the name of each function in a file.
    pub fn of_file(text: &str) -> FxHashMap<&str, Self> {
        let documents = text.split("\n---").filter_map(|document| {
            let name = document.split_once("\nname:")?.1.lines().next()?;
            let name = name.trim().trim_matches(['\'', '"']);
            Some((name, Self::of_document(document)))
        });
        documents.collect()
    }

    /// Renames what llc has numbered. Labels that do not fit the function are not used.
    pub fn apply(&self, function: &mut Function) {
        if self.blocks.len() == function.blocks.len() {
            let blocks = function.blocks.iter_mut().zip(&self.blocks);
            blocks.for_each(|(block, &label)| block.number = label);
        }
        if (function.virtuals.iter()).all(|each| each.number < self.virtuals.len()) {
            for each in &mut function.virtuals {
                each.name = Some(self.virtuals[each.number].clone());
            }
        }
    }
}
