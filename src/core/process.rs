//! The processes that regopt starts as copies of a program, and how they talk.

use super::{Error, files};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

/// The name under which such a process is started.
const ALIAS: &str = "regopt-worker";

static CURRENT: OnceLock<WorkerProgram> = OnceLock::new();

/// The program whose processes do a batch's runs.
///
/// It must pass its arguments to [`cli::main`](crate::cli::main), with the plug-ins that the methods name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkerProgram {
    path: OsString,
    arguments: Vec<OsString>,
    /// The arguments that name files of the program.
    attachments: Vec<OsString>,
    /// For an interpreter: what it runs, as files and as a hash of the rest.
    identity: Option<(Vec<OsString>, String)>,
}

impl WorkerProgram {
    /// The running program, even if its file has been rebuilt since it started.
    pub fn current() -> Self {
        CURRENT.get_or_init(|| Self::at("/proc/self/exe")).clone()
    }

    /// Says how an interpreter starts the running program again. Only the first call counts, and
    /// only before [`current`](Self::current).
    pub fn make_current(self) {
        CURRENT.get_or_init(|| self);
    }

    /// The program in this file, such as an installed `regopt`.
    pub fn at(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().into(),
            arguments: Vec::new(),
            attachments: Vec::new(),
            identity: None,
        }
    }

    /// Puts an argument before regopt's own, such as the script that an interpreter runs.
    pub fn with_argument(mut self, argument: impl Into<OsString>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// The same for the path of a file that a cluster's jobs need a copy of.
    pub fn with_attachment(mut self, path: impl AsRef<Path>) -> Self {
        self.attachments.push(path.as_ref().into());
        self.with_argument(path.as_ref())
    }

    /// The files of code that an interpreter runs, and a hash of any that is in no file. A results
    /// folder accepts no other.
    pub fn with_identity(mut self, files: Vec<OsString>, hash: String) -> Self {
        self.identity = Some((files, hash));
        self
    }

    pub(crate) fn path(&self) -> &Path {
        self.path.as_ref()
    }

    /// What tells the program from any other.
    pub(crate) fn sha256(&self) -> String {
        let of_file = |path: &OsString| files::sha256(&std::fs::read(path).unwrap_or_default());
        match &self.identity {
            None => of_file(&self.path),
            Some((paths, rest)) => {
                let hashes: String = paths.iter().map(of_file).collect();
                files::sha256((hashes + rest).as_bytes())
            }
        }
    }

    /// Writes an executable that stays this program, whatever is rebuilt. An interpreter cannot be
    /// copied, so it gets a script.
    pub(crate) fn install(&self, executable: &Path) -> Result<(), Error> {
        let unwritable = |why| Error::writing(executable, why);
        if self.arguments.is_empty() {
            return (std::fs::copy(&self.path, executable).map(drop)).map_err(unwritable);
        }
        let mut words = vec![self.path.clone()];
        for argument in &self.arguments {
            let mut word = argument.clone();
            if self.attachments.contains(argument) {
                word = executable.with_extension(words.len().to_string()).into();
                std::fs::copy(argument, &word).map_err(unwritable)?;
            }
            words.push(word);
        }
        let line = shlex::bytes::try_join(words.iter().map(|word| word.as_bytes()));
        let line = line.map_err(|why| Error::writing(executable, why))?;
        files::write(
            executable,
            [b"#!/bin/sh\nexec ", &*line, b" \"$@\"\n"].concat(),
        )?;
        std::fs::set_permissions(executable, PermissionsExt::from_mode(0o755)).map_err(unwritable)
    }

    /// A process that runs a hidden subcommand, in a group of its own.
    pub(crate) fn command(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.path);
        // An interpreter finds its libraries by the name that it was started under.
        if self.arguments.is_empty() {
            command.arg0(ALIAS);
        }
        (command.args(&self.arguments).arg(subcommand)).process_group(0);
        command
    }

    /// Whether this process was started as a worker.
    pub(crate) fn is_running() -> bool {
        std::env::args_os().next().is_some_and(|name| name == ALIAS)
    }
}

/// Writes one message: its length, and then its bytes.
pub(crate) fn send(mut channel: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut bytes = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(bytes.len() - 4).map_err(io::Error::other)?;
    bytes[..4].copy_from_slice(&length.to_le_bytes());
    channel.write_all(&bytes)
}

/// Waits for one message.
pub(crate) fn receive<T: DeserializeOwned>(mut channel: &UnixStream) -> io::Result<T> {
    let (mut length, mut bytes) = ([0; 4], Vec::new());
    channel.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length);
    bytes.reserve(length.min(1 << 20) as usize);
    channel.take(length.into()).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The value of a `key: value` line of a file under /proc.
pub(crate) fn proc_field(path: &str, key: &str) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    let line = text.lines().find(|line| line.starts_with(key))?;
    Some(line.split_once(':')?.1.trim().to_owned())
}

/// The result of a system call.
pub(crate) fn checked(status: libc::c_int) -> io::Result<()> {
    if status < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// A size in a process's status file, in MiB.
pub(crate) fn status_mib(status: &str, key: &str) -> Option<f64> {
    let line = status.lines().find_map(|line| line.strip_prefix(key))?;
    let kib: f64 = line
        .trim_matches(|c: char| !c.is_ascii_digit())
        .parse()
        .ok()?;
    Some(kib / 1024.0)
}

/// Sets this process's soft limit on a resource, as far as the hard one allows. A signal handler may call it.
pub(crate) fn set_limit(resource: libc::__rlimit_resource_t, wanted: u64) -> io::Result<()> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `limit` is a valid structure for both calls.
    unsafe {
        checked(libc::getrlimit(resource, &mut limit))?;
        limit.rlim_cur = wanted.min(limit.rlim_max);
        checked(libc::setrlimit(resource, &limit))
    }
}
