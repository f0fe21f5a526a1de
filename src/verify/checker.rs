//! Running VeriPB: the copy that the program has linked, or else the one on the PATH.
//!
//! The library cannot link the crate `veripb` itself. One of its dependencies adds an `impl Add` for
//! `String`, after which `string + &other` would not compile in any crate that uses regopt.

use crate::core::error::guarded;
use std::cell::Cell;
use std::path::Path;
use std::process::Command;
use std::sync::{Once, OnceLock};

/// Checks a proof's file against a formula's, and says why if it fails.
pub type Checker = fn(formula: &Path, proof: &Path) -> Result<(), String>;

static LINKED: OnceLock<Checker> = OnceLock::new();

/// Has the verifier call this in place of the program `veripb`. [`link_veripb!`](crate::link_veripb) does it for you.
pub fn link_checker(checker: Checker) {
    LINKED.get_or_init(|| checker);
}

/// Has the verifier use the crate `veripb`, which your program must depend on, and not the program `veripb`.
#[macro_export]
macro_rules! link_veripb {
    () => {
        $crate::verify::link_checker(|formula, proof| {
            let arguments = ::veripb::args::Args {
                formula: formula.into(),
                derivation: proof.into(),
                checked_deletion: false,
                print_verification_result: false,
                show_warnings: false,
                ..Default::default()
            };
            ::veripb::run_checker(arguments).map_err(|why| format!("{why:#}"))
        })
    };
}

fn installed(formula: &Path, proof: &Path) -> Result<(), String> {
    let output = Command::new("veripb")
        .arg("--unchecked-deletion")
        .args([formula, proof])
        .output();
    let output = output.map_err(|why| format!("it cannot be run ({why}); use `regopt verify`"))?;
    let is_verified = String::from_utf8_lossy(&output.stdout).contains("s VERIFIED UNSATISFIABLE");
    match output.status.success() && is_verified {
        true => Ok(()),
        false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
    }
}

/// A panic is how VeriPB refuses an overflow, so it is not printed.
fn quietly<T>(work: impl FnOnce() -> T) -> crate::core::Result<T> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !IS_QUIET.get() {
                usual(panic)
            }
        }));
    });
    IS_QUIET.set(true);
    let outcome = guarded("VeriPB", work);
    IS_QUIET.set(false);
    outcome
}

/// Deletions go unchecked, since forgetting a constraint never helps a refutation.
pub(super) fn run(formula: &Path, proof: &Path) -> Result<(), String> {
    let checker = LINKED.get().copied().unwrap_or(installed);
    let checked = quietly(|| checker(formula, proof)).map_err(|panic| panic.to_string())?;
    checked.map_err(|why| {
        format!(
            "VeriPB: {}",
            why.split_whitespace()
                .take(60)
                .collect::<Vec<_>>()
                .join(" ")
        )
    })
}
