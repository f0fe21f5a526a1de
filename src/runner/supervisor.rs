//! The parent's side of a worker process: start it, give it a job, and outlast whatever it does.

use super::progress::Progress;
use super::protocol::{GREETING, Job, Message, OUT_OF_MEMORY_STATUS, Reply};
use crate::core::process::{receive, send};
use crate::core::{Deadline, Error, Result, Status, WorkerProgram};
use crate::results::rounded;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

/// How long past the time limit a silent worker lives.
const KILL_SECONDS: f64 = 0.3;
/// How long a worker may take to start, which no run is charged for.
const START_SECONDS: f64 = 60.0;
/// How often a supervisor asks whether its user has had enough.
const ASKING_MILLISECONDS: i32 = 50;

struct Worker {
    child: Child,
    channel: UnixStream,
    /// All that it prints.
    output: File,
    /// Once it has been waited for, its number can belong to another process.
    is_stopped: bool,
    /// The process that started it. A forked copy of that must leave it alone.
    parent: u32,
}

impl Worker {
    /// Starts the process, and does not wait for it.
    fn spawn(program: &WorkerProgram) -> io::Result<Self> {
        if WorkerProgram::is_running() {
            let reason =
                "this program was started as a worker, and must call `regopt::cli::main` then";
            return Err(io::Error::other(reason));
        }
        let (channel, theirs) = UnixStream::pair()?;
        let output = tempfile::tempfile()?;
        let backtraces = ["RUST_LIB_BACKTRACE", "RUST_BACKTRACE"]
            .into_iter()
            .find_map(std::env::var_os);
        // In its own group, Ctrl-C misses it. The parent would record its death as a crash.
        let child = (program.command("worker"))
            .envs(backtraces.map(|wanted| ("RUST_LIB_BACKTRACE", wanted)))
            .env_remove("RUST_BACKTRACE")
            .stdout(OwnedFd::from(theirs))
            .stderr(output.try_clone()?)
            .spawn()?;
        Ok(Self {
            child,
            channel,
            output,
            is_stopped: false,
            parent: std::process::id(),
        })
    }

    /// Waits until it is ready for a job.
    fn greeted(mut self, program: &WorkerProgram) -> io::Result<Self> {
        let greeting: Option<String> = self.receive(Deadline::after(START_SECONDS));
        if greeting.as_deref() != Some(GREETING) {
            let (path, output) = (program.path().display(), self.take_output()?);
            return Err(io::Error::other(format!(
                "{path} does not answer as {GREETING}. {}",
                output.trim()
            )));
        }
        Ok(self)
    }

    /// The next message; `None` once the worker has died or the deadline has passed.
    fn receive<T: DeserializeOwned>(&self, deadline: Deadline) -> Option<T> {
        let patience = deadline.remaining().max(Duration::from_millis(1));
        self.channel.set_read_timeout(Some(patience)).ok()?;
        receive(&self.channel).ok()
    }

    /// Waits for a message or the deadline, unless `is_interrupted` comes true first.
    fn wait(&self, deadline: Deadline, is_interrupted: fn() -> bool) -> io::Result<()> {
        let mut channel = libc::pollfd {
            fd: self.channel.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        while !is_interrupted() {
            // SAFETY: `channel` is one valid structure.
            if unsafe { libc::poll(&mut channel, 1, ASKING_MILLISECONDS) } > 0 || deadline.passed()
            {
                return Ok(());
            }
        }
        Err(io::ErrorKind::Interrupted.into())
    }

    /// What the worker has printed since the last call.
    fn take_output(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        if self.output.stream_position()? > 0 {
            self.output.rewind()?;
            self.output.read_to_end(&mut bytes)?;
            self.output.set_len(0)?;
            self.output.rewind()?;
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Kills the worker and the programs that it started.
    fn stop(&mut self) -> io::Result<ExitStatus> {
        if !std::mem::replace(&mut self.is_stopped, true) {
            // SAFETY: the call takes plain numbers.
            unsafe { libc::killpg(self.child.id() as libc::pid_t, libc::SIGKILL) };
        }
        self.child.wait()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if self.parent == std::process::id() {
            let _ = self.stop();
        }
    }
}

/// Runs jobs in a worker process that it keeps between them.
///
/// A worker dies with the thread that started it, so a supervisor stays on one thread.
#[derive(Default)]
pub(crate) struct Supervisor {
    idle: Option<Worker>,
    /// Asked while a job runs. True ends the job and its worker.
    pub is_interrupted: Option<fn() -> bool>,
    /// Whether the next worker is started ahead of its need, as an interpreter is slow to start.
    pub keeps_spare: bool,
    spare: Option<Worker>,
}

impl Supervisor {
    /// The job's last reply, and what the worker printed, such as a plug-in's own messages.
    pub fn run(&mut self, job: &Job) -> Result<(Reply, String)> {
        let run = self.try_run(job);
        run.map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted => Error::Killed("interrupted".into()),
            _ => Error::Failure(format!("cannot start a worker process: {error}")),
        })
    }

    fn hand_over(&mut self, job: &Job) -> io::Result<Worker> {
        let program = &job.source.worker;
        let offer = |worker: Worker| send(&worker.channel, job).map(|()| worker);
        let start = |worker: Worker| offer(worker.greeted(program)?);
        let taken = (self.idle.take().and_then(|worker| offer(worker).ok()))
            .or_else(|| start(self.spare.take()?).ok());
        let worker = taken.map_or_else(|| start(Worker::spawn(program)?), Ok)?;
        if self.keeps_spare && self.spare.is_none() {
            self.spare = Worker::spawn(program).ok();
        }
        Ok(worker)
    }

    fn try_run(&mut self, job: &Job) -> io::Result<(Reply, String)> {
        let mut worker = self.hand_over(job)?;
        let (started, deadline) = (
            Instant::now(),
            Deadline::after(job.source.limits.seconds + job.overtime() + KILL_SECONDS),
        );
        let (mut latest, mut progress) = (job.blank_reply(), Progress::default());
        let last = loop {
            if let Some(is_interrupted) = self.is_interrupted {
                worker.wait(deadline, is_interrupted)?;
            }
            match worker.receive(deadline) {
                Some(Message::Interim(reply)) => {
                    progress.note(&reply.record);
                    latest = reply;
                }
                other => break other,
            }
        };
        let mut output = worker.take_output().unwrap_or_default();
        let mut reply = match last {
            Some(Message::Done(reply)) => {
                self.idle = Some(worker);
                reply
            }
            Some(Message::Spent(reply)) => reply,
            _ => {
                latest.record.seconds = rounded(started.elapsed().as_secs_f64());
                let (is_late, status) = (deadline.passed(), worker.stop()?);
                if status.code() == Some(OUT_OF_MEMORY_STATUS) {
                    latest.end_with(Error::OutOfMemory);
                } else if !is_late {
                    let last_words = output.lines().last().unwrap_or_default();
                    latest.end_with(Error::ended(status, |how| {
                        format!("the worker crashed ({how}) {last_words}")
                    }));
                }
                latest
            }
        };
        if reply.error == Some(Error::OutOfMemory) {
            output.clear();
        }
        if reply.record.status != Status::Error {
            reply.record.progress = progress.text(&reply.record);
        }
        Ok((reply, output))
    }
}
