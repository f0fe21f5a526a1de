//! `full-class`: the values that their chains keep out of some registers must fit into the others.
//!
//! A state avoids register r if it is barred from r, if it is another register, or if a rival is
//! chained to r. So does every state that is [chained](super::chains) to it, but for the losses on
//! the way. See models/goodwin-wilken.md.

use super::chains::{Chains, MIN_VIOLATION, PARTS};
use super::state::{Link, Occupant};
use super::variables::Variables;
use super::{Cut, Point};
use crate::allocate::{Register, Registers};
use good_lp::{Constraint, Expression, constraint};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The most registers that one cut takes out of a class.
const MAX_AVOIDED: usize = 3;
/// A walk that loses this much shows nothing.
const ALL: u64 = PARTS as u64;

pub(crate) struct FullClass;

/// Why a state has a register, or avoids it.
#[derive(Clone, Copy)]
enum Reason<'a> {
    Given,
    /// So does the state at the other end of this link.
    Link(&'a Link, usize),
    /// This rival has the register.
    Rival(usize),
}

/// By state: the least loss on a walk to or from one of several others, and its first step.
struct Walks<'a>(Vec<(u64, Reason<'a>)>);

impl<'a> Walks<'a> {
    /// Dijkstra's algorithm from the states that have a loss already. The walks `leave` them, or lead to them.
    fn spread(mut self, chains: &Chains<'a>, leave: bool) -> Self {
        let known = self.0.iter().enumerate().filter(|pair| pair.1.0 < ALL);
        let (sure, unsure): (Vec<_>, Vec<_>) = known
            .map(|(state, own)| (own.0, state))
            .partition(|own| own.0 == 0);
        let (mut sure, mut queue) = (
            sure.into_iter(),
            BinaryHeap::from_iter(unsure.into_iter().map(Reverse)),
        );
        while let Some((lost, here)) = sure.next().or_else(|| Some(queue.pop()?.0)) {
            if lost > self.0[here].0 {
                continue;
            }
            for step in &chains.steps[here] {
                let lost = lost + chains.lost(if leave { here } else { step.there }, step);
                if lost < self.0[step.there].0 {
                    self.0[step.there] = (lost, Reason::Link(step.link, here));
                    queue.push(Reverse((lost, step.there)));
                }
            }
        }
        self
    }
}

/// Which states have one register, and which avoid it.
struct Knowledge<'a> {
    having: Walks<'a>,
    avoiding: Walks<'a>,
}

impl<'a> Knowledge<'a> {
    fn new(chains: &Chains<'a>, register: Register) -> Self {
        let unknown = vec![(ALL, Reason::Given); chains.held.len()];
        let (mut having, mut avoiding) = (Walks(unknown.clone()), Walks(unknown));
        having.0[register.index()].0 = 0;
        let having = having.spread(chains, true);
        for other in (0..chains.vars.target.register_count()).filter(|&r| r != register.index()) {
            avoiding.0[other].0 = 0;
        }
        for moment in &chains.vars.moments {
            let holder = moment.iter().min_by_key(|one| having.0[one.state].0);
            for one in moment {
                let is_rival =
                    |holder: &&Occupant| holder.state != one.state && !holder.may_share(one);
                let found = match holder.filter(is_rival) {
                    _ if !one.registers.contains(register) => (0, Reason::Given),
                    Some(rival) => (having.0[rival.state].0, Reason::Rival(rival.state)),
                    None => continue,
                };
                if found.0 < avoiding.0[one.state].0 {
                    avoiding.0[one.state] = found;
                }
            }
        }
        let avoiding = avoiding.spread(chains, false);
        Self { having, avoiding }
    }

    /// What is at least 1 if the state has the register.
    fn doubt(&self, chains: &Chains, mut state: usize) -> Expression {
        let mut doubt = Expression::default();
        while let Reason::Link(link, next) = self.avoiding.0[state].1 {
            doubt += chains.loss(std::mem::replace(&mut state, next), link);
        }
        if let Reason::Rival(mut rival) = self.avoiding.0[state].1 {
            while let Reason::Link(link, last) = self.having.0[rival].1 {
                rival = last;
                doubt += chains.loss(last, link);
            }
        }
        doubt
    }
}

/// A value in a class at one moment, and how far it is known to avoid the registers chosen so far.
#[derive(Clone, Copy)]
struct Member {
    state: usize,
    share: f64,
}

struct Separation<'a> {
    chains: Chains<'a>,
    point: Point<'a>,
    /// The registers that a pinned value has, and that cost no save.
    named: Registers,
    knowledge: FxHashMap<Register, Knowledge<'a>>,
    /// Neighboring moments have many cuts in common.
    seen: FxHashSet<(Registers, Vec<usize>)>,
}

impl Separation<'_> {
    /// The values that have some of a class, but only one of those that are equal.
    fn members(&self, moment: &[Occupant], class: usize) -> Vec<Member> {
        let member = |(index, one): (usize, &Occupant)| {
            let x = self.chains.vars.states[one.state].x_variable(class)?;
            let share = self.point.values[self.point.model.position(x)];
            let counts =
                share > MIN_VIOLATION && !moment[..index].iter().any(|other| other.may_share(one));
            counts.then_some(Member {
                state: one.state,
                share,
            })
        };
        moment.iter().enumerate().filter_map(member).collect()
    }

    fn without(&mut self, members: &[Member], register: Register) -> Vec<Member> {
        let known = self.knowledge.entry(register);
        let known = known.or_insert_with(|| Knowledge::new(&self.chains, register));
        let rest = members.iter().map(|&Member { state, share }| {
            let share = share - known.avoiding.0[state].0 as f64 / PARTS;
            Member { state, share }
        });
        rest.filter(|member| member.share > MIN_VIOLATION).collect()
    }

    /// Takes out the register that most avoid, again and again, until they do not fit.
    fn cut(&mut self, moment: &[Occupant], class: usize) -> Option<Constraint> {
        let vars = self.chains.vars;
        let all = moment
            .iter()
            .fold(Registers::EMPTY, |all, one| all | one.registers);
        let free = (all & vars.shape.classes[class]) - vars.saves[class].optional;
        if free.len() < 2 || (free & self.named).is_empty() {
            return None;
        }
        let (mut members, mut avoided) = (self.members(moment, class), Registers::EMPTY);
        let room = free.len() as f64 + self.point.value(&vars.saved(class));
        let sum = |members: &[Member]| members.iter().map(|member| member.share).sum::<f64>();
        let fits =
            |members: &[Member], fewer| sum(members) < room - fewer as f64 + 5.0 * MIN_VIOLATION;
        while fits(&members, avoided.len()) {
            (!fits(&members, MAX_AVOIDED)).then_some(())?;
            let open = ((free & self.named) - avoided).iter();
            let choices = open.map(|register| (register, self.without(&members, register)));
            let (register, rest) = choices.max_by(|a, b| sum(&a.1).total_cmp(&sum(&b.1)))?;
            avoided.insert(register);
            members = rest;
        }
        let states = members
            .iter()
            .map(|member| member.state)
            .sorted()
            .collect_vec();
        let doubts = itertools::iproduct!(&states, avoided.iter().collect_vec());
        (self.seen.insert((avoided, states.clone()))).then_some(())?;
        let doubts = doubts.map(|(&state, r)| self.knowledge[&r].doubt(&self.chains, state));
        let taken: Expression = states
            .iter()
            .map(|&state| vars.states[state].x(class))
            .sum();
        let rest = (free - avoided).len() as f64 + vars.saved(class);
        Some(constraint!(taken <= rest + doubts.sum::<Expression>()))
    }
}

impl Cut for FullClass {
    fn separate(&self, vars: &Variables, point: Point) -> Vec<Constraint> {
        let pinned = vars.function.values.iter().filter(|value| value.pinned);
        let mut separation = Separation {
            chains: Chains::new(vars, point),
            point,
            named: pinned.fold(Registers::EMPTY, |all, value| all | value.class),
            knowledge: FxHashMap::default(),
            seen: FxHashSet::default(),
        };
        let places = itertools::iproduct!(&vars.moments, 0..vars.shape.classes.len());
        places
            .filter_map(|(moment, class)| separation.cut(moment, class))
            .collect()
    }
}
