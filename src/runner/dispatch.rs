//! A worker's run of one job: on a graph or on a function.

use super::clock::Clock;
use super::memory;
use super::protocol::{Job, Reply, Solved, Subject};
use super::watchdog::watched;
use crate::Registry;
use crate::certificate::Certificate;
use crate::core::spelling::Spelling;
use crate::core::{Error, Result, Session};
use crate::results::{Record, rounded};
use crate::{allocate, coalesce};
use std::os::unix::net::UnixStream;
use std::path::Path;

struct Run<'a> {
    job: &'a Job<'a>,
    session: Session,
    clock: Clock,
    read_seconds: f64,
    channel: &'a UnixStream,
}

impl Run<'_> {
    /// A reply with the run's measurements, and no answer yet.
    fn measured(&self) -> Reply {
        let statistics = self.session.statistics();
        let (outside, families) = (statistics.outside, &statistics.cuts.families);
        let seconds = |seconds| Some(rounded(seconds));
        let mut reply = self.job.blank_reply();
        reply.record = Record {
            seconds: rounded(self.clock.seconds()),
            cpu_seconds: seconds(
                self.clock.cpu_seconds() + outside.unwrap_or_default().cpu_seconds,
            ),
            peak_mib: outside.map_or_else(memory::peak_mib, |usage| usage.peak_mib),
            read_seconds: seconds(self.read_seconds),
            reduce_seconds: seconds(statistics.reduce_seconds),
            build_seconds: seconds(statistics.build_seconds),
            lp_seconds: seconds(statistics.cuts.lp_seconds),
            cut_seconds: seconds(
                families
                    .iter()
                    .fold(0.0, |sum, family| sum + family.seconds),
            ),
            check_seconds: seconds(statistics.check_seconds).filter(|_| self.job.subject.is_none()),
            reduced_size: Some(statistics.reduced_values),
            parts: Some(statistics.parts),
            columns: Some(statistics.columns),
            rows: Some(statistics.rows),
            nodes: Some(statistics.nodes),
            cuts: Some(families.iter().map(|family| family.added).sum()),
            ..reply.record
        };
        reply.cut_log = statistics.cuts;
        reply
    }

    /// Solves under the watchdog. `describe` puts an answer into a reply.
    fn conduct<Answer>(
        &self,
        solve: impl FnOnce() -> Result<Answer>,
        so_far: impl Fn() -> Result<Answer> + Sync,
        describe: impl Fn(Answer, &mut Reply) + Sync,
    ) -> Reply {
        let reply_for = |answer: Result<Answer>| {
            let mut reply = self.measured();
            match answer {
                Ok(answer) => describe(answer, &mut reply),
                Err(error) => reply.end_with(error),
            }
            reply
        };
        match watched(
            &self.session,
            self.job.overtime(),
            self.channel,
            || reply_for(so_far()),
            solve,
        ) {
            Err(Error::OutOfMemory) => memory::with_reserve(|| {
                let mut reply = reply_for(so_far());
                reply.end_with(Error::OutOfMemory);
                reply
            }),
            answer => reply_for(answer),
        }
    }

    fn color(&self, method: &coalesce::Method, problem: &coalesce::Problem) -> Reply {
        let task = coalesce::Task::new(problem, &self.session);
        let describe = |answer: coalesce::Answer, reply: &mut Reply| {
            let record = &mut reply.record;
            (record.status, record.message) = (answer.status, answer.message);
            (record.size, record.weight) = (Some(problem.nodes()), Some(problem.weight()));
            record.registers = Some(problem.registers());
            (record.cost, record.bound, record.evidence) =
                (answer.cost, answer.bound, answer.evidence);
            record.root_bound = answer.root_bound.map(rounded);
            let text = answer.coloring.map(|found| problem.solution_text(&found));
            (reply.solved, reply.certificate) = (text.map(Solved::Coloring), answer.certificate);
        };
        self.conduct(|| method.coalescer.solve(&task), || task.answer(), describe)
    }

    fn allocate(&self, method: &allocate::Method, subject: &Subject) -> Reply {
        let mut task = allocate::Task::new(&subject.function, &subject.target, &self.session)
            .with_trace(self.job.trace);
        task.reference = subject.reference.as_ref();
        let describe = |answer: allocate::Answer, reply: &mut Reply| {
            let record = &mut reply.record;
            record.size = Some(subject.function.instructions.len());
            (record.status, record.message) = (answer.status, answer.message);
            (record.bound, record.evidence) = (answer.bound, answer.evidence);
            (record.root_bound, record.model_bound) =
                (answer.root_bound.map(rounded), answer.model_bound);
            record.set_overhead(answer.overhead);
            record.outside = answer.outside.join("; ");
            reply.certificate =
                (self.job.certify && answer.evidence.is_some()).then(|| Certificate::Function {
                    name: subject.function.name.clone(),
                    file: String::new(),
                    machine: String::new(),
                    program: answer.proof,
                });
            (reply.trace, reply.solved) = (answer.trace, answer.allocation.map(Solved::Allocation));
        };
        self.conduct(|| method.solve(&task), || task.answer(), describe)
    }
}

pub(super) fn work(registry: &Registry, job: &Job, channel: &UnixStream) -> Result<Reply> {
    let (spelling, base): (Spelling, _) = (job.method.parse()?, Path::new(&job.base));
    let refusal = |reason: &str| Ok(job.refusal(format!("the method is for {reason}")));
    let for_graphs = || registry.graphs().method(&spelling, base);
    let for_functions = || registry.functions.method(&spelling, base);
    if let Some(subject) = &job.subject {
        let method = match for_functions() {
            Err(_) if for_graphs().is_ok() => return refusal("graphs, not functions"),
            method => method?,
        };
        let run = Run {
            job,
            session: Session::of(job.source.clone(), 0.0).with_certificate(job.certify),
            clock: Clock::after(subject.read_seconds + subject.reference_seconds),
            read_seconds: subject.read_seconds,
            channel,
        };
        return Ok(run.allocate(&method, subject));
    }
    // A plug-in may load a library as it is built, which is no part of the run.
    let method = for_graphs();
    let clock = Clock::after(0.0);
    let problem = coalesce::Problem::read_with(&job.source.path, job.source.registers)?;
    let read_seconds = clock.seconds();
    let method = match method {
        Err(_) if for_functions().is_ok() => return refusal("functions, not graphs"),
        method => method?,
    };
    let run = Run {
        job,
        session: Session::of(job.source.clone(), read_seconds).with_certificate(job.certify),
        clock,
        read_seconds,
        channel,
    };
    Ok(run.color(&method, &problem))
}
