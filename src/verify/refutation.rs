//! Has VeriPB check that no 0/1 point satisfies some rows and costs less than a bound.
//!
//! The verifier writes the formula and the proof's conclusion itself, so a certificate can only
//! supply the steps between them.

use super::checker;
use crate::certificate::Refutation;
use crate::core::Cost;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::OnceLock;

/// The rules that derive or forget a constraint. Those that assume one are not among them.
const RULES: [&str; 4] = ["pol", "rup", "red", "del"];
/// The other words that a step may have, beside numbers, variables and labels.
const WORDS: [&str; 10] = ["+", "*", "d", "s", "w", ">=", ":", "~", "->", "id"];
/// The most characters of a number.
const MAX_DIGITS: usize = 40;

fn is_label(word: &str) -> bool {
    (word.strip_prefix('@'))
        .is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

fn is_harmless(step: &str) -> bool {
    let is_operand = |word: &str| {
        let digits = ["~x", "x", "-"]
            .iter()
            .find_map(|start| word.strip_prefix(start));
        let digits = digits.unwrap_or(word);
        (1..=MAX_DIGITS).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    let mut words = step.split(' ').skip_while(|word| is_label(word));
    words.next().is_some_and(|rule| RULES.contains(&rule))
        && words.all(|word| is_operand(word) || is_label(word) || WORDS.contains(&word))
}

fn write_formula(path: &Path, refutation: &Refutation, costs: &[Cost]) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    write!(file, "@cost")?;
    for (x, cost) in (1..).zip(costs).filter(|(_, cost)| **cost > 0) {
        write!(file, " -{cost} x{x}")?;
    }
    let all: i128 = costs.iter().map(|&cost| i128::from(cost)).sum();
    let most = refutation.bound.map_or(all, |bound| i128::from(bound) - 1);
    writeln!(file, " >= {} ;", -most)?;
    for (index, row) in refutation.rows.iter().enumerate() {
        write!(file, "@r{index}")?;
        for (coefficient, x) in &row.terms {
            write!(file, " {coefficient} x{x}")?;
        }
        writeln!(file, " >= {} ;", row.least)?;
    }
    file.flush()
}

fn write_proof(path: &Path, steps: &str) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "pseudo-Boolean proof version 3.0")?;
    steps
        .lines()
        .try_for_each(|step| writeln!(file, "{step} ;"))?;
    writeln!(
        file,
        "rup >= 1 ;\noutput NONE ;\nconclusion UNSAT : -1 ;\nend pseudo-Boolean proof ;"
    )?;
    file.flush()
}

/// `costs` are those of `x1`, `x2` and so on. The rows may have no other variables.
pub(super) fn check(refutation: &Refutation, costs: &[Cost]) -> Result<(), String> {
    let mut terms = refutation.rows.iter().flat_map(|row| &row.terms);
    if let Some((_, x)) = terms.find(|&&(_, x)| !(1..=costs.len()).contains(&(x as usize))) {
        return Err(format!("there is no variable {x}"));
    } else if let Some(index) = refutation.steps.lines().position(|step| !is_harmless(step)) {
        return Err(format!(
            "step {index} is none of the rules {}",
            RULES.join(", ")
        ));
    }
    static WRAPS: OnceLock<io::Result<bool>> = OnceLock::new();
    let unwritable = |why: &io::Error| format!("cannot write a temporary file: {why}");
    if *WRAPS.get_or_init(wraps).as_ref().map_err(unwritable)? {
        return Err("this VeriPB was built without overflow-checks, and accepts false proofs; see docs/certificates.md".into());
    }
    submit(refutation, costs).map_err(|why| unwritable(&why))?
}

/// Whether VeriPB accepts a false proof that makes its integers overflow.
fn wraps() -> io::Result<bool> {
    let doubled = format!("pol x1 x1 w{} x2 2 * + x2 w", " 2 *".repeat(63));
    for steps in [format!("rup 1 x1 1 x1 >= {}", i64::MIN), doubled] {
        let (bound, rows) = (Some(1), Vec::new());
        if submit(&Refutation { bound, rows, steps }, &[5])?.is_ok() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// VeriPB's verdict.
fn submit(refutation: &Refutation, costs: &[Cost]) -> io::Result<Result<(), String>> {
    let folder = tempfile::tempdir()?;
    let [formula, proof] = ["formula.opb", "proof.pbp"].map(|name| folder.path().join(name));
    write_formula(&formula, refutation, costs)?;
    write_proof(&proof, &refutation.steps)?;
    Ok(checker::run(&formula, &proof))
}
