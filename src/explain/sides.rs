//! Two assemblies side by side.

use crate::llvm::AssemblyBlock;
use itertools::{EitherOrBoth, Itertools};
use similar::{Algorithm, capture_diff_slices};

/// A longer line pushes its own row to the right, and not the whole column.
const MAX_WIDTH: usize = 56;

struct Line {
    text: String,
    /// What two lines share if they differ only in their registers and labels.
    shape: String,
}

fn shape(instruction: &str) -> String {
    let (mnemonic, operands) = instruction.split_once(' ').unwrap_or((instruction, ""));
    let is_word = |c: &char| c.is_alphanumeric() || *c == '_';
    let runs = operands.chars().chunk_by(is_word);
    let runs = runs.into_iter().map(|(_, run)| run.collect::<String>());
    let unnamed = runs.filter(|run| !run.starts_with(char::is_alphabetic));
    format!("{mnemonic} {}", unnamed.collect::<String>())
}

fn lines(blocks: &[AssemblyBlock]) -> Vec<Line> {
    let mut lines = Vec::new();
    for block in blocks {
        let frequency = block.frequency.map_or("?".into(), |f| f.to_string());
        lines.push(Line {
            text: format!("{}: [{frequency}]", block.label),
            shape: frequency,
        });
        lines.extend(block.instructions.iter().map(|instruction| Line {
            text: format!("    {instruction}"),
            shape: shape(instruction),
        }));
    }
    lines
}

/// The two columns under their titles, with a mark between the lines that differ.
pub(super) fn side_by_side(left: &[AssemblyBlock], right: &[AssemblyBlock]) -> String {
    let (left, right) = (lines(left), lines(right));
    let shapes = |lines: &[Line]| lines.iter().map(|line| line.shape.clone()).collect_vec();
    let mut rows = vec![("LLVM", ' ', "regopt")];
    for change in capture_diff_slices(Algorithm::Myers, &shapes(&left), &shapes(&right)) {
        let pairs = (left[change.old_range()].iter()).zip_longest(&right[change.new_range()]);
        rows.extend(pairs.map(|pair| match pair {
            EitherOrBoth::Both(old, new) if old.text == new.text => (&*old.text, ' ', &*new.text),
            EitherOrBoth::Both(old, new) if old.shape == new.shape => (&*old.text, '~', &*new.text),
            EitherOrBoth::Both(old, new) => (&*old.text, '|', &*new.text),
            EitherOrBoth::Left(old) => (&*old.text, '<', ""),
            EitherOrBoth::Right(new) => ("", '>', &*new.text),
        }));
    }
    let widths = rows.iter().map(|row| row.0.chars().count());
    let width = widths.filter(|&width| width <= MAX_WIDTH).max();
    let width = width.unwrap_or(MAX_WIDTH);
    let row = |(old, mark, new)| format!("  {old:width$}  {mark}  {new}");
    let rows = rows.into_iter().map(row);
    rows.map(|row| row.trim_end().to_owned() + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_move_stands_out_among_renamed_registers() {
        let block = |instructions: &[&str]| {
            let mut block = AssemblyBlock::default();
            (block.label, block.frequency) = ("top".into(), Some(62.5));
            block.instructions = instructions.iter().map(|&text| text.into()).collect();
            [block]
        };
        let left = block(&["mv a3, a0", "lw a7, 0(a3)", "li a0, 1", "ret"]);
        let right = block(&["lw a5, 0(a0)", "li a0, 2", "ret"]);
        let expected = [
            "  LLVM                 regopt",
            "  top: [62.5]          top: [62.5]",
            "      mv a3, a0     <",
            "      lw a7, 0(a3)  ~      lw a5, 0(a0)",
            "      li a0, 1      |      li a0, 2",
            "      ret                  ret",
        ];
        assert_eq!(side_by_side(&left, &right).lines().collect_vec(), expected);
    }
}
