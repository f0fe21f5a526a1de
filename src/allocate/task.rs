//! One function under one method: the best that is known so far, which another thread can watch.

use super::{Allocation, Function, Overhead, Target, check};
use crate::certificate::Program;
use crate::core::incumbent::{BestProof, Incumbent, status};
use crate::core::session::lock;
use crate::core::{Bound, Cost, Error, Evidence, Result, Session, Status, files};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Mutex;

/// What a run found. The allocation has passed the checker.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    /// How the run ended.
    pub status: Status,
    /// The best allocation.
    pub allocation: Option<Allocation>,
    /// Its cost, as the checker computed it.
    pub overhead: Option<Overhead>,
    /// A lower bound on the cost of every legal allocation.
    pub bound: Option<Cost>,
    /// The kind of reasoning behind that bound, or behind `infeasible`.
    pub evidence: Option<Evidence>,
    /// The best bound of a linear relaxation, after cuts and before branching.
    pub root_bound: Option<f64>,
    /// A lower bound within the method's own restricted model.
    pub model_bound: Option<Cost>,
    /// The moves outside the model that a compiler's own allocator made. If there are any, the
    /// answer has a cost but no allocation, and is not checked.
    pub outside: Vec<String>,
    /// What else the method has to say, in one line.
    pub message: String,
    /// The lines that `--trace` shows.
    pub trace: Vec<String>,
    /// The integer program behind a positive bound, with its proof, if [the session](Session::with_certificate) asks for it.
    pub proof: Option<Program>,
}

/// What a compiler's own allocator did to a function.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reference {
    /// The cost of the code that it added.
    pub overhead: Overhead,
    /// The same result within our set of moves, where it has one.
    pub allocation: Option<Allocation>,
    /// What it did that our set lacks. Empty exactly if there is an allocation.
    pub outside: Vec<String>,
}

/// What a method says beside its allocations and bounds.
#[derive(Default)]
struct Notes {
    model_bound: Option<Cost>,
    unchecked: Option<Reference>,
    has_given_up: bool,
    message: String,
    trace: Vec<String>,
}

/// A function to allocate. Methods hand it what they find, as they find it.
pub struct Task<'a> {
    /// A function that has passed [`Function::validate`].
    pub function: &'a Function,
    /// The machine.
    pub target: &'a Target,
    /// The limits and the statistics.
    pub session: &'a Session,
    /// The result that the method [asked for](super::Allocator::reference), or [can start from](super::Allocator::takes_start).
    pub reference: Option<&'a Reference>,
    tracing: bool,
    incumbent: Incumbent<(Allocation, Overhead)>,
    pub(super) proof: BestProof<Program>,
    notes: Mutex<Notes>,
}

impl<'a> Task<'a> {
    /// A task with nothing found yet.
    pub fn new(function: &'a Function, target: &'a Target, session: &'a Session) -> Self {
        Self {
            function,
            target,
            session,
            reference: None,
            tracing: false,
            incumbent: Incumbent::new(session),
            proof: BestProof::new(),
            notes: Mutex::default(),
        }
    }

    /// Asks methods to explain their steps.
    pub fn with_trace(mut self, tracing: bool) -> Self {
        self.tracing = tracing;
        self
    }

    fn checked(&self, allocation: &Allocation) -> Result<Overhead> {
        check(self.function, self.target, allocation).map_err(Error::illegal)
    }

    /// Checks an allocation, and keeps it if it is the best so far. Returns its cost.
    pub fn offer(&self, allocation: Allocation) -> Result<Cost> {
        let overhead = self.checked(&allocation)?;
        (self.incumbent).keep(overhead.total(), (allocation, overhead));
        Ok(overhead.total())
    }

    /// Checks an allocation, and keeps it in place of a fallback, even a cheaper one.
    pub(crate) fn replace(&self, allocation: Allocation) -> Result<()> {
        let overhead = self.checked(&allocation)?;
        (self.incumbent).replace(overhead.total(), (allocation, overhead));
        Ok(())
    }

    /// Withdraws the bound of the method's own model, which the allocations to come are outside of.
    pub(super) fn leave_model(&self) {
        lock(&self.notes).model_bound = None;
    }

    /// Takes a compiler's result as the answer: checked where it is an allocation, and marked where not.
    pub(crate) fn adopt(&self, reference: &Reference) -> Result<()> {
        match &reference.allocation {
            Some(allocation) => self.offer(allocation.clone()).map(drop)?,
            None => {
                let reasons = reference.outside.join("; ");
                self.say(format!("outside the model, so unchecked: {reasons}"));
                lock(&self.notes).unchecked = Some(reference.clone());
            }
        }
        Ok(())
    }

    /// States that no legal allocation costs less, or that there is none.
    pub fn raise_bound(&self, bound: Bound) {
        self.incumbent.raise_bound(bound);
    }

    /// Notes the bound of a relaxation of the whole problem.
    pub(super) fn raise_root_bound(&self, bound: f64) {
        self.incumbent.raise_root_bound(bound);
    }

    /// Offers what another method finds. Its messages, its trace and its bounds stay its own.
    pub(super) fn borrow_from(&self, method: impl FnOnce(&Task) -> Result<()>) -> Result<()> {
        let own = Self::new(self.function, self.target, self.session);
        method(&own)?;
        if let Some((cost, found)) = own.incumbent.standing().best {
            self.incumbent.keep(cost, found);
        }
        Ok(())
    }

    /// States that no allocation within the method's restricted model costs less.
    pub fn raise_model_bound(&self, bound: Cost) {
        let known = &mut lock(&self.notes).model_bound;
        if *known < Some(bound) {
            *known = Some(bound);
            self.session.news.announce();
        }
    }

    /// Says why the method has no allocation for this function, which makes the run `unsupported`.
    pub fn give_up(&self, reason: impl Into<String>) {
        lock(&self.notes).has_given_up = true;
        self.say(reason);
    }

    /// Sets the row's message.
    pub fn say(&self, message: impl Into<String>) {
        lock(&self.notes).message = message.into();
    }

    /// Adds a line to the trace, if one was asked for.
    pub fn trace(&self, line: impl FnOnce() -> String) {
        if self.tracing {
            let line = line();
            lock(&self.notes).trace.push(line);
        }
    }

    /// Writes a file about the function, named by it, by `kind` and by what the file holds.
    pub(super) fn write(
        &self,
        folder: &Path,
        kind: &str,
        extension: &str,
        text: String,
    ) -> Result<()> {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let name: String = self.function.name.chars().map(plain).take(100).collect();
        // Static functions of different files can share a name.
        let hash = files::sha256(text.as_bytes());
        files::write(
            &folder.join(format!("{name}-{kind}-{}{extension}", &hash[..6])),
            text,
        )
    }

    /// The best allocation so far.
    pub fn best(&self) -> Option<Allocation> {
        self.incumbent.best().map(|best| best.0)
    }

    /// The best cost so far.
    pub fn cost(&self) -> Option<Cost> {
        self.incumbent.cost()
    }

    /// The best bound so far.
    pub(crate) fn bound(&self) -> Cost {
        self.incumbent.bound()
    }

    /// The best bound so far within the method's own model.
    pub(crate) fn model_bound(&self) -> Option<Cost> {
        lock(&self.notes).model_bound
    }

    /// Whether there is nothing left to find or prove.
    pub fn is_closed(&self) -> bool {
        self.incumbent.is_closed()
    }

    /// The answer as it stands, unless its claims contradict each other.
    pub fn answer(&self) -> Result<Answer> {
        self.judge(false)
    }

    /// The same, once the method has returned.
    pub(super) fn final_answer(&self) -> Result<Answer> {
        Ok(Answer {
            proof: self.proof.take(),
            ..self.judge(!self.session.deadline.passed())?
        })
    }

    fn judge(&self, has_ended: bool) -> Result<Answer> {
        let (standing, notes) = (self.incumbent.standing(), lock(&self.notes));
        let (allocation, checked) = standing.best.map(|best| best.1).unzip();
        let unchecked = notes.unchecked.as_ref();
        let overhead = checked.or(unchecked.map(|reference| reference.overhead));
        let cost = overhead.map(|overhead| overhead.total());
        let status = status(cost, standing.bound, has_ended || notes.has_given_up)?;
        let message = match (status, notes.message.as_str()) {
            (Status::Unsupported, "") => "found none",
            (_, own) => own,
        };
        Ok(Answer {
            status,
            allocation,
            overhead,
            bound: standing.bound.and_then(Bound::finite),
            evidence: standing.bound.map(|bound| bound.evidence),
            root_bound: standing.root_bound,
            model_bound: notes.model_bound,
            outside: unchecked.map_or(Vec::new(), |reference| reference.outside.clone()),
            message: self.session.message(message),
            trace: notes.trace.clone(),
            proof: None,
        })
    }
}
