//! A worker's run on one function of a file.

use super::functions::{Contents, FunctionFile};
use super::methods::{FunctionMethod, stored_solution};
use super::process;
use super::record::rounded;
use super::worker::{Clock, Job, Reply, Stage, is_out_of_memory, send, watched};
use crate::allocate::{Allocation, Answer, Function, Solution, Target, Task};
use crate::llvm::{Peer, Refusal};
use crate::{Error, Registry, Result, Status, files};
use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;

/// The file that a worker read last. Jobs come file by file, so one is enough.
pub(super) struct Loaded {
    file: FunctionFile,
    sizes: Vec<Option<usize>>,
    instructions: usize,
    /// What reading it took.
    seconds: f64,
    mib: f64,
    /// The outside allocators that have run on it, each with its time.
    peers: Vec<(Peer, f64)>,
}

impl Loaded {
    fn read(job: &Job) -> Result<Self> {
        let (clock, before) = (Clock::start(), process::peak_mib());
        let file = FunctionFile::read(Path::new(&job.path), &job.machine)?;
        let sizes = file.sizes();
        Ok(Self {
            file,
            instructions: sizes.iter().flatten().sum(),
            sizes,
            peers: Vec::new(),
            seconds: clock.seconds(),
            mib: (process::peak_mib().zip(before)).map_or(0.0, |(after, before)| after - before),
        })
    }

    /// A function's part of the time for the whole file, so that no row depends on its turn.
    fn share(&self, index: usize, seconds: f64) -> f64 {
        seconds * self.sizes[index].unwrap_or(0) as f64 / self.instructions.max(1) as f64
    }

    /// Starts a function's clock at its share of reading, and of an outside allocator's run.
    fn clock(&self, index: usize, outside_seconds: f64) -> Clock {
        let clock = Clock::start().after_reading(self.share(index, self.seconds));
        clock.after(self.share(index, outside_seconds))
    }
}

fn solution(job: &Job, function: &Function, target: &Target, allocation: &Allocation) -> String {
    job.machine.solution_header() + &Solution::section(function, target, allocation)
}

struct Run<'a> {
    job: &'a Job,
    task: Task<'a>,
    clock: Clock,
}

impl Run<'_> {
    fn stored(&self, folder: &Path) -> Result<Answer> {
        let Self { job, task, .. } = self;
        let path = stored_solution(&task.base.join(folder), &job.instance)?;
        let (file, text) = (path.to_string_lossy(), files::read_text(&path)?);
        let (solution, name) = (Solution::parse(&file, &text)?, &task.function.name);
        let position = solution.names().position(|(_, found)| found == name);
        let position = position.ok_or_else(|| Error::reading(&path, format!("no {name} in it")))?;
        task.offer(solution.allocation(position, task.function, task.target)?)?;
        task.answer()
    }

    fn reply(&self, answer: Result<Answer>, stage: Stage) -> Reply {
        let out_of_memory = is_out_of_memory(&answer);
        let answer = match out_of_memory {
            true => self.task.answer(),
            false => answer,
        };
        let Task {
            function, target, ..
        } = self.task;
        let mut reply = (self.job).measured_reply(&self.clock, self.task.session, stage);
        reply.record.size = Some(function.instructions.len());
        match answer {
            Ok(answer) => {
                let record = &mut reply.record;
                (record.status, record.message) = (answer.status, answer.message);
                (record.bound, record.model_bound) = (answer.bound, answer.model_bound);
                record.root_bound = answer.root_bound.map(rounded);
                record.set_overhead(answer.overhead);
                reply.trace = answer.trace;
                reply.solution =
                    (answer.allocation).map(|found| solution(self.job, function, target, &found));
                if out_of_memory {
                    reply.run_out_of_memory();
                }
            }
            Err(error) => reply.fail(&error),
        }
        reply
    }
}

/// Tells the supervisor that the function's own time starts now.
fn restart_limit(job: &Job, channel: &UnixStream) -> io::Result<()> {
    let mut reply = job.blank_reply();
    reply.stage = Stage::Read;
    send(channel, &reply)
}

impl Loaded {
    fn run_peer(
        &mut self,
        job: &Job,
        peer: Peer,
        index: usize,
        channel: &UnixStream,
    ) -> io::Result<Reply> {
        let (Contents::Mir(module), None) = (&self.file.contents, job.machine.registers) else {
            return Ok(job.refusal("LLVM allocates only .mir files, with all registers".into()));
        };
        let known = self.peers.iter().find(|known| known.0 == peer);
        let seconds = match known {
            Some(known) => known.1,
            None => {
                // The first answer runs llc on the whole file. A failure is kept, and shows below.
                let clock = Clock::start();
                let _ = peer.cost(module, index);
                self.peers.push((peer, clock.seconds()));
                restart_limit(job, channel)?;
                clock.seconds()
            }
        };
        let clock = self.clock(index, seconds);
        let answer = match peer.cost(module, index) {
            Ok(answer) => answer,
            Err(error) => return Ok(job.failure(&error)),
        };
        let mut reply = job.measured_reply(&clock, &job.session(&clock), Stage::Done);
        let record = &mut reply.record;
        (record.status, record.size) = (Status::Feasible, self.sizes[index]);
        record.set_overhead(Some(answer.overhead));
        record.outside = answer.outside.join("; ");
        if !record.outside.is_empty() {
            record.message = format!("outside the model, so unchecked: {}", record.outside);
        }
        let found = module.function(index).ok().zip(answer.allocation);
        reply.solution =
            found.map(|(function, found)| solution(job, function, module.target(), &found));
        Ok(reply)
    }

    fn run(&mut self, registry: &Registry, job: &Job, channel: &UnixStream) -> io::Result<Reply> {
        let Some(index) = job.function.filter(|&index| index < self.sizes.len()) else {
            return Ok(job.failure(&Error::reading(&self.file.path, "the file has changed")));
        };
        let function = match self.file.function(index) {
            Ok(function) => function,
            Err(Refusal::Malformed(error)) => return Ok(job.failure(&error)),
            Err(refusal) => return Ok(job.refusal(refusal.to_string())),
        };
        let clock = self.clock(index, 0.0);
        let session = job.session(&clock);
        let mut task = Task::new(function, self.file.target(), &session).with_trace(job.trace);
        task.base = Path::new(&job.base);
        let run = Run { job, task, clock };
        let so_far = |stage| run.reply(run.task.answer(), stage);
        let answer = match FunctionMethod::parse(registry, &job.method) {
            Ok(FunctionMethod::Allocator(method)) => {
                watched(&session, channel, so_far, || method.solve(&run.task))
            }
            Ok(FunctionMethod::Stored(folder)) => run.stored(&folder),
            Ok(FunctionMethod::Peer(peer)) => return self.run_peer(job, peer, index, channel),
            Err(_) => return Ok(job.refusal("the method is for graphs, not functions".into())),
        };
        Ok(run.reply(answer, Stage::Done))
    }
}

/// Runs the job, and keeps its file for the next one.
pub(super) fn work(
    registry: &Registry,
    job: &Job,
    last: &mut Option<Loaded>,
    channel: &UnixStream,
) -> io::Result<Reply> {
    last.take_if(|last| last.file.path != job.path || last.file.machine != job.machine);
    process::reset_peak_memory();
    let loaded = match last {
        Some(loaded) => loaded,
        None => match Loaded::read(job) {
            Err(error) => return Ok(job.failure(&error)),
            Ok(loaded) => {
                restart_limit(job, channel)?;
                last.insert(loaded)
            }
        },
    };
    Ok(Reply {
        file_mib: loaded.mib,
        ..loaded.run(registry, job, channel)?
    })
}
