//! Damaged inputs for every reader. Each is refused with its place, or else every method is right on it.
//!
//! A test tries a fixed number of seeded cases. `FUZZ_SECONDS` makes each go on for that long instead,
//! and `FUZZ_SEED` chooses other cases. docs/architecture.md has the command.

mod damage;
mod experiments;
mod functions;
mod graphs;
mod mir;
#[path = "../cli/sandbox.rs"]
#[expect(dead_code, reason = "the command line's tests use the rest")]
mod sandbox;
mod spellings;

use fastrand::Rng;
use regopt::{Deadline, Error};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().expect("a whole number"))
}

/// Gives `property` the texts that `make` returns, and fails with the shortest text for each fault.
///
/// The property panics on a fault, and returns whether the reader accepted the text.
fn fuzz(cases: u64, make: impl Fn(&mut Rng) -> String, property: impl Fn(&str, &mut Rng) -> bool) {
    let end = setting("FUZZ_SECONDS").map(|seconds| Deadline::after(seconds as f64));
    let first = setting("FUZZ_SEED").unwrap_or(0) << 32;
    let (mut tried, mut accepted) = (0, 0);
    let mut faults = BTreeMap::<String, String>::new();
    while end.map_or(tried < cases, |end| !end.passed()) {
        let mut random = Rng::with_seed(first + tried);
        let text = make(&mut random);
        match catch_unwind(AssertUnwindSafe(|| property(&text, &mut random))) {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(panic) => {
                let message = (panic.downcast_ref::<String>().map(String::as_str))
                    .or(panic.downcast_ref::<&str>().copied())
                    .unwrap_or_default();
                let kind = message.chars().filter(|c| !c.is_numeric()).take(50);
                let report = format!("FAULT in case {tried}: {message}\n{text}\n");
                let known = faults.entry(kind.collect()).or_insert(report.clone());
                if report.len() < known.len() {
                    *known = report;
                }
            }
        }
        tried += 1;
    }
    println!("{tried} cases, {accepted} accepted");
    assert!(
        faults.is_empty(),
        "\n{}",
        String::from_iter(faults.into_values())
    );
    // Otherwise the damage is too heavy to reach the methods, or too light to reach the refusals.
    assert!(tried / 20 < accepted && accepted < tried);
}

/// What was read, unless it was refused as bad input with a message that starts with its file.
#[track_caller]
fn accepted<T>(file: &str, read: regopt::Result<T>) -> Option<T> {
    match read {
        Ok(found) => Some(found),
        Err(Error::Input(message)) if message.starts_with(&format!("{file}:")) => None,
        Err(other) => panic!("a refusal without its place: {other}"),
    }
}
