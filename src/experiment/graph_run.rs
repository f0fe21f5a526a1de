//! A worker's run on one graph.

use super::command::UserCommand;
use super::methods::stored_solution;
use super::process;
use super::record::rounded;
use super::worker::{Clock, Job, Reply, Stage, is_out_of_memory, watched};
use crate::coalesce::session::Claim;
use crate::coalesce::{Method, Problem, Session};
use crate::error::guarded;
use crate::{Registry, Result, Status};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

struct Run<'a> {
    job: &'a Job,
    problem: Problem,
    session: Session,
    clock: Clock,
}

impl Run<'_> {
    fn claim(&self, method: &Method) -> Result<Claim> {
        let Some(folder) = method.solutions_folder() else {
            return guarded("the method", || method.claim(&self.problem, &self.session))?;
        };
        let path = stored_solution(&Path::new(&self.job.base).join(folder), &self.job.instance)?;
        Ok(Claim {
            coloring: Some(self.problem.read_solution(path)?),
            ..Claim::default()
        })
    }

    /// The reply for a user's command, with that command's own use of the machine.
    fn command_reply(&self, command: UserCommand) -> Reply {
        let outcome = match command.run(self.job, &self.session) {
            Ok(outcome) => outcome,
            Err(error) => return self.job.failure(&error),
        };
        let mut reply = self.reply(outcome.claim(&self.problem), Stage::Done);
        let record = &mut reply.record;
        record.cpu_seconds = (record.cpu_seconds).map(|own| rounded(own + outcome.cpu_seconds));
        record.peak_mib = outcome.peak_mib;
        if record.status != Status::Error {
            record.message = outcome.remark().into();
            if outcome.is_out_of_memory() {
                record.run_out_of_memory();
            }
        }
        // The row's memory says nothing of this worker's, so it is not used again.
        reply.stage = Stage::Spent;
        reply
    }

    /// Checks a claim, and describes it with the run's measurements.
    fn reply(&self, claim: Result<Claim>, stage: Stage) -> Reply {
        let out_of_memory = is_out_of_memory(&claim);
        let claim = match out_of_memory {
            true => Ok(self.session.best_claim()),
            false => claim,
        };
        let checking = Instant::now();
        let in_time = stage == Stage::Done && !self.session.deadline.passed();
        let answer = claim.and_then(|claim| claim.judge(&self.problem, in_time));
        let check_seconds = rounded(checking.elapsed().as_secs_f64());
        let mut reply = self.job.measured_reply(&self.clock, &self.session, stage);
        let record = &mut reply.record;
        record.check_seconds = Some(check_seconds);
        (record.size, record.weight) = (Some(self.problem.nodes()), Some(self.problem.weight()));
        match answer {
            Ok(answer) => {
                (record.status, record.cost, record.bound) =
                    (answer.status, answer.cost, answer.bound);
                record.root_bound = answer.root_bound.map(rounded);
                reply.solution = answer
                    .coloring
                    .map(|found| self.problem.solution_text(&found));
                if out_of_memory {
                    reply.run_out_of_memory();
                } else if answer.status == Status::Unsupported {
                    record.message = "found none: this heuristic reached no legal coloring".into();
                } else if self.session.was_cut_short() {
                    record.message = "cut short near the time limit".into();
                }
            }
            Err(error) => reply.fail(&error),
        }
        reply
    }
}

pub(super) fn work(registry: &Registry, job: &Job, channel: &UnixStream) -> Reply {
    process::reset_peak_memory();
    let reading = Clock::start();
    let problem = match Problem::read(&job.path) {
        Ok(problem) => problem,
        Err(error) => return job.failure(&error),
    };
    let clock = Clock::start().after_reading(reading.seconds());
    let run = Run {
        job,
        problem,
        session: job.session(&clock),
        clock,
    };
    if let Ok(Some(command)) = UserCommand::parse(&job.method) {
        return run.command_reply(command);
    }
    let Ok(method) = registry.method(&job.method) else {
        return job.refusal("the method is for functions, not graphs".into());
    };
    let so_far = |stage| run.reply(Ok(run.session.best_claim()), stage);
    let claim = watched(&run.session, channel, so_far, || run.claim(&method));
    run.reply(claim, Stage::Done)
}
