//! Finding and running clang and llc.

use super::VERSION;
use super::machine::Machine;
use crate::core::process::set_limit;
use crate::{Error, Result};
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// The processor time that llc has for a whole file. It is no part of any function's limit.
const FILE_SECONDS: u64 = 1800;

/// A command for `clang` or `llc` of our version.
pub(super) fn find(tool: &str) -> Result<Command> {
    let (path, versioned) = (std::env::var_os("PATH"), format!("{tool}-{VERSION}"));
    if std::env::split_paths(&path.unwrap_or_default()).any(|dir| dir.join(&versioned).is_file()) {
        return Ok(Command::new(versioned));
    }
    let banner = Command::new(tool).arg("--version").output();
    let found = match banner.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()) {
        Ok(text) if text.contains(&format!("version {VERSION}.")) => return Ok(Command::new(tool)),
        Ok(_) => format!("the `{tool}` on the PATH is another version"),
        Err(_) => format!("`{versioned}` is not on the PATH"),
    };
    Err(Error::Input(format!(
        "this needs LLVM {VERSION}, and {found}; on Debian or Ubuntu, run `apt-get install clang-{VERSION} llvm-{VERSION}`"
    )))
}

/// Runs a command whose messages go to the user, and returns its output unless that is redirected.
pub(super) fn run(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    match command.stderr(Stdio::inherit()).output() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(Error::Failure(format!(
            "{program} failed ({})",
            output.status
        ))),
        Err(error) => Err(Error::Failure(format!("cannot run {program}: {error}"))),
    }
}

/// Runs some of llc's passes, as `arguments` choose them, on IR or MIR.
pub(super) fn llc(machine: &Machine, arguments: &[String], input: &[u8]) -> Result<Vec<u8>> {
    // Through standard input, the output mentions no temporary path.
    let file = tempfile::tempfile().and_then(|mut file| {
        file.write_all(input)?;
        file.rewind().map(|()| file)
    });
    let file = file.map_err(|error| Error::writing(&std::env::temp_dir(), error))?;
    // Many files fail in that code motion after a round trip through MIR. Copy propagation deletes
    // unused moves and leaves their sources marked live, which overflows the x87 stack.
    let common = [
        "-O2",
        "-disable-postra-machine-licm",
        "-disable-copyprop",
        "-o",
        "-",
    ];
    let mut llc = find("llc")?;
    // SAFETY: `set_limit` makes only system calls, which are allowed after a fork.
    unsafe { llc.pre_exec(|| set_limit(libc::RLIMIT_CPU, FILE_SECONDS)) };
    run(llc
        .args(common)
        .args(&machine.facts.flags)
        .args(arguments)
        .stdin(file))
}
