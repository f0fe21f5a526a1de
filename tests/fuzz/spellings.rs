use crate::damage::{self, pick};
use crate::fuzz;
use fastrand::Rng;
use regopt::{Error, Registry, Result};

const SPELLINGS: [&str; 6] = [
    "optimal:route=auto:reduce=core+parts",
    "Per-Color : cuts = tree + hall : rounds=3:branch=off",
    "solutions:dir=Some Folder",
    "appel-george:coalescer=iterated:storage=both",
    "chordal:coalescer=grund-hack:graphs=Out",
    "network-flow:iterations=2:solver=highs",
];
const ADDITIONS: [&str; 6] = [":", "+none", "+", ":cuts=path", ":solver=highs", "= "];

/// Results folders name methods as they are printed, so that spelling must read as itself.
fn is_accepted(text: &str, print: impl Fn(&str) -> Result<String>) -> bool {
    match print(text) {
        Ok(printed) => assert_eq!(print(&printed), Ok(printed)),
        Err(Error::Input(_)) => return false,
        Err(failure) => panic!("{failure}"),
    }
    true
}

#[test]
fn a_damaged_spelling_is_refused_or_prints_as_itself() {
    let registry = Registry::default();
    let make = |random: &mut Rng| {
        let spelling = pick(random, &SPELLINGS);
        damage::lightly(random, spelling, &ADDITIONS)
    };
    fuzz(20_000, make, |text, _| {
        is_accepted(text, |text| Ok(registry.method(text)?.to_string()))
            | is_accepted(text, |text| Ok(registry.allocator(text)?.to_string()))
    });
}
