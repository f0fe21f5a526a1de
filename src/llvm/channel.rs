//! A compiler that has loaded the plug-in, and the socket to it. plugin/channel.h has the other end.

use super::edit::Edit;
use super::facts::{Architecture, Identity, Unit};
use crate::core::process::set_limit;
use crate::{Error, Result};
use itertools::Itertools;
use serde::Deserialize;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};

/// The processor time that LLVM has to read a whole file. It is no part of any function's limit.
const FILE_SECONDS: u64 = 1800;

/// What the plug-in is to do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Work {
    /// Survey the functions as the compiler meets them.
    Survey,
    /// Survey them all first, in a copy of the compiler's process.
    Scout,
    /// Send their MIR with the survey.
    Mir,
    /// Send what LLVM's allocator makes of them with the survey.
    Result,
    /// Ask for each function's edits.
    Apply,
    /// Send each function's source lines, and the counts of its final code.
    Built,
    /// Build the unit twice on trial first, in copies of the process.
    Trials,
    /// The compiler starts after the scheduler, from MIR.
    Resume,
}

/// One line from the plug-in. The facts of a function are parsed when they are needed.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Message {
    /// A survey begins.
    Unit(Unit),
    Registers(Architecture),
    Function(Identity),
    Result {
        name: String,
    },
    FunctionText {
        text: String,
    },
    ModuleText {
        text: String,
    },
    /// The survey is complete.
    Surveyed {},
    /// The compiler waits for this function's edits.
    Wanted(Identity),
    Lines {},
    Built {},
    /// Another process is about to ask for edits.
    Round {},
}

pub(super) struct Channel {
    compiler: Child,
    socket: BufReader<UnixStream>,
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::Failure(format!("lost the connection to LLVM: {error}"))
}

impl Channel {
    /// Starts a command that loads the plug-in.
    pub fn open(mut command: Command, work: &[Work]) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair().map_err(broken)?;
        let descriptor = theirs.as_raw_fd();
        let mut names = work.iter().map(|work| format!("{work:?}").to_lowercase());
        command.env("REGOPT_WORK", names.join(","));
        command.env("REGOPT_CHANNEL", descriptor.to_string());
        let is_reading = work.contains(&Work::Survey);
        // SAFETY: these are system calls, which are allowed after a fork. Done there, they let no
        // other child inherit the socket, whose end tells us that the compiler has finished.
        unsafe {
            command.pre_exec(move || match libc::fcntl(descriptor, libc::F_SETFD, 0) {
                0 if is_reading => set_limit(libc::RLIMIT_CPU, FILE_SECONDS),
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            });
        }
        let program = command.get_program().display().to_string();
        let compiler = (command.spawn())
            .map_err(|error| Error::Failure(format!("cannot run {program}: {error}")))?;
        let socket = BufReader::with_capacity(1 << 16, ours);
        Ok(Self { compiler, socket })
    }

    /// The next message with its line, until the compiler has finished.
    pub fn receive(&mut self) -> Result<Option<(Message, String)>> {
        let mut line = String::new();
        if self.socket.read_line(&mut line).map_err(broken)? == 0 {
            return Ok(None);
        }
        line.truncate(line.trim_end().len());
        line.shrink_to_fit();
        Ok(Some((serde_json::from_str(&line).map_err(broken)?, line)))
    }

    pub fn send(&mut self, edits: &[Edit]) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, self.socket.get_ref());
        for edit in edits {
            serde_json::to_writer(&mut out, edit).map_err(broken)?;
            out.write_all(b"\n").map_err(broken)?;
        }
        out.flush().map_err(broken)
    }

    /// Waits for the compiler. One that still waits for edits gives up, and removes its output.
    pub fn close(mut self) -> Result<ExitStatus> {
        let _ = self.socket.get_ref().shutdown(Shutdown::Write);
        let _ = io::copy(&mut self.socket, &mut io::sink());
        self.compiler.wait().map_err(broken)
    }
}
