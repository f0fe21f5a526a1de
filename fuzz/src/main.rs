//! Has libFuzzer forge certificates for small graphs, and holds each accepted claim to exhaustive search.
//!
//! It compiles the verifier's sources and the little that they import, and none of the methods.

#![no_main]
#![allow(
    dead_code,
    unused_imports,
    reason = "regopt uses more of these modules"
)]

#[path = "../../src/certificate.rs"]
mod certificate;
mod forger;
#[path = "../../src/verify/mod.rs"]
mod verify;

#[path = "../../src/core"]
mod core {
    mod bound;
    pub mod error;
    pub mod files;
    mod index;
    pub mod kinds;

    pub use bound::Cost;
    pub use error::{Error, Result};
    pub(crate) use index::typed_index;
}

#[path = "../../src/coalesce"]
mod coalesce {
    mod check;
    mod dimacs;
    pub mod exhaustive;
    mod format;
    mod ids;
    mod problem;

    use crate::core::Cost;
    use check::check;
    use ids::{Color, Coloring, Node};
    pub use problem::{MAX_REGISTERS, MAX_WEIGHT, Problem};
}

use crate::core::{Cost, Error, Result, files};

libfuzzer_sys::fuzz_target!(init: link_veripb!(), |bytes: &[u8]| {
    let (problem, certificate) = forger::forge(bytes);
    if let Ok(proven) = verify::verify_graph(&problem, &certificate)
        && proven.assumptions.is_empty()
        && proven.bound != Some(0)
    {
        let optimum = coalesce::exhaustive::optimum(&problem);
        assert!(
            proven.bound.unwrap_or(Cost::MAX) <= optimum.unwrap_or(Cost::MAX),
            "{proven}, but the optimum is {optimum:?}\n{problem}\n{certificate:?}"
        );
    }
});
