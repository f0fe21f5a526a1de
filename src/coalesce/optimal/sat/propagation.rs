//! The SAT solver's constraints, its trail, and unit propagation by watched literals.

use super::facts::Fact;
use super::literal::Literal;

/// The words of the arena before a constraint's literals: its length, its `least` and its fact.
const HEADER: usize = 3;

/// Why a literal holds, or what is violated.
#[derive(Clone, Copy)]
pub(super) enum Cause {
    /// A decision or an assumption.
    Choice,
    /// This fact alone.
    Unit(Fact),
    /// A binary clause whose other literal is this one, and false.
    Binary(Literal, Fact),
    /// The false literals of the constraint at this place of the arena.
    Constraint(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Assignment {
    pub level: u32,
    /// In the trail.
    pub position: u32,
    pub cause: Cause,
}

#[derive(Clone, Copy)]
struct Watch {
    /// If it holds, the constraint needs no visit.
    blocker: Literal,
    constraint: u32,
}

/// A literal that is false, though it has to hold.
#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub literal: Literal,
    pub cause: Cause,
}

#[derive(Default)]
pub(super) struct Propagator {
    /// By literal: 1 if it holds, -1 if it is false, and else 0.
    values: Vec<i8>,
    /// By variable.
    pub assignments: Vec<Assignment>,
    pub trail: Vec<Literal>,
    /// Where each level above 0 starts in the trail.
    starts: Vec<usize>,
    propagated: usize,
    /// By literal: those that must hold if it is false.
    binaries: Vec<Vec<(Literal, Fact)>>,
    /// By literal: the constraints that have it among their first `least + 1`.
    watches: Vec<Vec<Watch>>,
    /// The constraints, one after the other.
    arena: Vec<Literal>,
    /// The literals, watches and constraints visited.
    pub steps: u64,
}

impl Propagator {
    pub fn add_variable(&mut self) -> Literal {
        self.values.extend([0; 2]);
        self.binaries.extend([Vec::new(), Vec::new()]);
        self.watches.extend([Vec::new(), Vec::new()]);
        self.assignments.push(Assignment {
            level: 0,
            position: 0,
            cause: Cause::Choice,
        });
        Literal::of(self.assignments.len() - 1)
    }

    pub fn holds(&self, literal: Literal) -> bool {
        self.values[literal.index()] > 0
    }

    pub fn is_false(&self, literal: Literal) -> bool {
        self.values[literal.index()] < 0
    }

    pub fn is_open(&self, literal: Literal) -> bool {
        self.values[literal.index()] == 0
    }

    pub fn level(&self) -> usize {
        self.starts.len()
    }

    pub fn open_level(&mut self) {
        self.starts.push(self.trail.len());
    }

    /// Takes back the levels above this one, and shows `undone` each of their literals.
    pub fn backtrack(&mut self, level: usize, mut undone: impl FnMut(Literal)) {
        if let Some(&start) = self.starts.get(level) {
            for literal in self.trail.drain(start..) {
                (
                    self.values[literal.index()],
                    self.values[(!literal).index()],
                ) = (0, 0);
                undone(literal);
            }
            self.starts.truncate(level);
            self.propagated = start;
        }
    }

    /// Makes a literal hold, unless it is false.
    #[inline]
    pub fn imply(&mut self, literal: Literal, cause: Cause) -> Result<(), Conflict> {
        if self.is_open(literal) {
            (
                self.values[literal.index()],
                self.values[(!literal).index()],
            ) = (1, -1);
            let (level, position) = (self.level() as u32, self.trail.len() as u32);
            self.assignments[literal.variable()] = Assignment {
                level,
                position,
                cause,
            };
            self.trail.push(literal);
        } else if self.is_false(literal) {
            return Err(Conflict { literal, cause });
        }
        Ok(())
    }

    pub fn add_binary(&mut self, [a, b]: [Literal; 2], fact: Fact) {
        self.binaries[a.index()].push((b, fact));
        self.binaries[b.index()].push((a, fact));
    }

    /// Adds that `least` of more literals than that hold, and watches the first of them.
    /// Returns the cause of what it implies for the first.
    pub fn attach(&mut self, literals: &[Literal], least: usize, fact: Fact) -> Cause {
        if let [a, b] = *literals {
            self.add_binary([a, b], fact);
            return Cause::Binary(b, fact);
        }
        let constraint = self.arena.len() as u32;
        self.arena
            .extend([literals.len() as u32, least as u32, fact.0].map(Literal));
        self.arena.extend(literals);
        for (at, &literal) in literals[..=least].iter().enumerate() {
            // No one literal satisfies a constraint that needs several, and a false one never blocks.
            let blocker = if least == 1 {
                literals[1 - at]
            } else {
                literal
            };
            self.watches[literal.index()].push(Watch {
                blocker,
                constraint,
            });
        }
        Cause::Constraint(constraint)
    }

    /// The literals, the `least` and the fact of a constraint.
    pub fn constraint(&self, at: u32) -> (&[Literal], usize, Fact) {
        let (header, rest) = self.arena[at as usize..].split_at(HEADER);
        (
            &rest[..header[0].index()],
            header[1].index(),
            Fact(header[2].0),
        )
    }

    /// At level 0, forgets the constraints that are not binary and whose facts are not `kept`.
    pub fn retain(&mut self, kept: impl Fn(Fact) -> bool) {
        let old = Self {
            arena: std::mem::take(&mut self.arena),
            ..Self::default()
        };
        self.watches.iter_mut().for_each(Vec::clear);
        let mut at = 0;
        while at < old.arena.len() {
            let (literals, least, fact) = old.constraint(at as u32);
            at += HEADER + literals.len();
            if kept(fact)
                && literals
                    .iter()
                    .filter(|&&literal| self.holds(literal))
                    .count()
                    < least
            {
                self.attach(literals, least, fact);
            }
        }
        self.steps += at as u64;
    }

    pub fn propagate(&mut self) -> Result<(), Conflict> {
        while let Some(&literal) = self.trail.get(self.propagated) {
            self.propagated += 1;
            let falsified = !literal;
            let binaries = std::mem::take(&mut self.binaries[falsified.index()]);
            let mut watches = std::mem::take(&mut self.watches[falsified.index()]);
            self.steps += (8 + binaries.len() / 2 + 2 * watches.len()) as u64;
            let mut outcome = (binaries.iter())
                .try_for_each(|&(other, fact)| self.imply(other, Cause::Binary(falsified, fact)));
            watches.retain_mut(|watch| {
                if self.holds(watch.blocker) || outcome.is_err() {
                    return true;
                }
                self.visit(watch, falsified).unwrap_or_else(|conflict| {
                    outcome = Err(conflict);
                    true
                })
            });
            (
                self.binaries[falsified.index()],
                self.watches[falsified.index()],
            ) = (binaries, watches);
            outcome?;
        }
        Ok(())
    }

    /// Watches another literal in place of a false one, or else implies all that are watched.
    /// Returns whether the watch stays.
    #[inline]
    fn visit(&mut self, watch: &mut Watch, falsified: Literal) -> Result<bool, Conflict> {
        let start = watch.constraint as usize + HEADER;
        let (length, least) = (
            self.arena[start - HEADER].index(),
            self.arena[start - HEADER + 1].index(),
        );
        let (literals, values) = (&mut self.arena[start..start + length], &self.values);
        if least == 1 {
            watch.blocker = Literal(literals[0].0 ^ literals[1].0 ^ falsified.0);
            if values[watch.blocker.index()] > 0 {
                return Ok(true);
            }
            (literals[0], literals[1]) = (watch.blocker, falsified);
        } else if let Some(at) = literals.iter().position(|&literal| literal == falsified) {
            literals.swap(at, least);
        }
        if let Some(at) = (least + 1..length).find(|&at| values[literals[at].index()] >= 0) {
            literals.swap(at, least);
            let blocker = literals[if least == 1 { 0 } else { least }];
            self.watches[literals[least].index()].push(Watch { blocker, ..*watch });
            return Ok(false);
        }
        for at in start..start + least {
            self.imply(self.arena[at], Cause::Constraint(watch.constraint))?;
        }
        Ok(true)
    }

    /// Lists the false literals that make up a cause, and returns its fact.
    /// A constraint lists only those that were false before this `position` of the trail.
    pub fn explain(
        &self,
        cause: Cause,
        position: u32,
        literals: &mut Vec<Literal>,
    ) -> Option<Fact> {
        match cause {
            Cause::Choice => None,
            Cause::Unit(fact) => Some(fact),
            Cause::Binary(other, fact) => {
                literals.push(other);
                Some(fact)
            }
            Cause::Constraint(at) => {
                let (all, _, fact) = self.constraint(at);
                let was_false = |&&literal: &&Literal| {
                    self.is_false(literal)
                        && self.assignments[literal.variable()].position < position
                };
                literals.extend(all.iter().filter(was_false));
                Some(fact)
            }
        }
    }
}
