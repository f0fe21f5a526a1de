//! The process between a worker and a user's command, which answers for all that the command starts.
//!
//! The kernel kills a worker with its parent, but not the worker's descendants. The keeper outlives
//! the worker, sees its socket close, and ends them. It adopts orphans, so none gets away.

use super::descendants;
use crate::core::process::{receive, send, set_limit};
use crate::core::{Deadline, Error, Limits, Result, Usage, WorkerProgram, files};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// How often the command's processes are weighed together.
const WEIGHING_INTERVAL: Duration = Duration::from_millis(20);
/// How much of the end of the command's standard error is kept.
const ERROR_BYTES: u64 = 1000;

/// The problem that a command reads.
#[derive(Serialize, Deserialize)]
pub(super) enum Input {
    Path(OsString),
    /// A file to write for it.
    Text {
        name: String,
        text: String,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub words: Vec<String>,
    pub folder: OsString,
    pub problem: Input,
    /// When to stop the command.
    pub seconds: f64,
    pub limits: Limits,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) enum Ending {
    Done,
    Failed(Error),
    OutOfTime,
    OutOfMemory,
}

/// What a command left behind.
#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    pub ending: Ending,
    pub solution: Option<String>,
    pub bound: Option<String>,
    pub infeasible: bool,
    pub usage: Usage,
}

/// Runs a command under a keeper. When this returns, none of its processes is left.
pub(super) fn run(program: &WorkerProgram, request: &Request) -> io::Result<Outcome> {
    let (ours, theirs) = UnixStream::pair()?;
    let mut keeper = (program.command("keeper").stdin(OwnedFd::from(theirs))).spawn()?;
    send(&ours, request)?;
    let outcome = receive(&ours);
    keeper.wait()?;
    outcome
}

fn start(request: &Request, scratch: &Path) -> io::Result<Child> {
    let problem = match &request.problem {
        Input::Path(path) => path.into(),
        Input::Text { name, text } => {
            std::fs::write(scratch.join(name), text)?;
            scratch.join(name)
        }
    };
    Command::new(&request.words[0])
        .args(&request.words[1..])
        .arg(problem)
        .arg(scratch.join("solution"))
        .current_dir(&request.folder)
        .env("REGOPT_TIME_LIMIT", request.limits.seconds.to_string())
        .env("REGOPT_THREADS", request.limits.threads.to_string())
        .env("REGOPT_SEED", request.limits.seed.to_string())
        .stdin(Stdio::null())
        .stdout(File::create(scratch.join("output"))?)
        .stderr(File::create(scratch.join("errors"))?)
        // A script that signals its own group must not reach the keeper.
        .process_group(0)
        .spawn()
}

fn last_line(path: &Path) -> io::Result<String> {
    let (mut file, mut end) = (File::open(path)?, Vec::new());
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(ERROR_BYTES)))?;
    file.read_to_end(&mut end)?;
    Ok(String::from_utf8_lossy(&end)
        .lines()
        .last()
        .unwrap_or_default()
        .to_owned())
}

/// Waits for the command's end, a limit, or the worker's death. Also returns the peak memory.
fn watch(
    mut child: Child,
    request: &Request,
    errors: PathBuf,
    mut worker: UnixStream,
) -> (Ending, Option<f64>) {
    let deadline = Deadline::after(request.seconds);
    let (ended, endings) = mpsc::channel();
    let abandoned = ended.clone();
    std::thread::spawn(move || {
        let _ = worker.read(&mut [0]);
        abandoned.send(Ending::OutOfTime)
    });
    std::thread::spawn(move || {
        ended.send(match child.wait() {
            Ok(status) if status.success() => Ending::Done,
            Ok(status) => Ending::Failed(Error::ended(status, |how| {
                format!(
                    "the command failed ({how}) {}",
                    last_line(&errors).unwrap_or_default()
                )
            })),
            Err(why) => Ending::Failed(Error::Failure(format!("the command was lost: {why}"))),
        })
    });
    let mut peak: Option<f64> = None;
    loop {
        if let Ok(ending) = endings.recv_timeout(WEIGHING_INTERVAL.min(deadline.remaining())) {
            return (ending, peak);
        }
        let mib = descendants::descendants_mib();
        peak = Some(mib.max(peak.unwrap_or(0.0)));
        if mib * f64::from(1 << 20) > request.limits.memory_bytes as f64 {
            return (Ending::OutOfMemory, peak);
        } else if deadline.passed() {
            return (Ending::OutOfTime, peak);
        }
    }
}

fn keep(request: &Request, worker: UnixStream) -> io::Result<Outcome> {
    let scratch = tempfile::tempdir()?;
    let path = |name| scratch.path().join(name);
    descendants::adopt_orphans()?;
    // The command is weighed instead, which tells a lack of memory from any other failure.
    set_limit(libc::RLIMIT_DATA, libc::RLIM_INFINITY)?;
    let (ending, peak_mib) = match start(request, scratch.path()) {
        Ok(child) => watch(child, request, path("errors"), worker),
        Err(why) => {
            let reason = format!("the command failed ({}: {why})", request.words[0]);
            (Ending::Failed(Error::Failure(reason)), None)
        }
    };
    descendants::kill_descendants();
    let (mut bound, mut infeasible) = (None, false);
    for line in BufReader::new(File::open(path("output"))?).split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(line.trim_ascii());
        infeasible |= line == "infeasible";
        if let Some(number) = line.strip_prefix("bound ") {
            bound = Some(number.trim().to_owned());
        }
    }
    Ok(Outcome {
        ending,
        solution: files::read_text(&path("solution")).ok(),
        bound,
        infeasible,
        usage: Usage {
            cpu_seconds: descendants::children_cpu_seconds(),
            peak_mib,
        },
    })
}

/// Serves one request, on the socket that is standard input.
pub(crate) fn serve() -> Result<()> {
    let serve = || {
        let worker = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        let outcome = keep(&receive(&worker)?, worker.try_clone()?)?;
        send(&worker, &outcome)
    };
    serve().map_err(|error| Error::Failure(format!("keeper: {error}")))
}
