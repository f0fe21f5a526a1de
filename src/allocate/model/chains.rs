//! The links between states, weighed at one point of the relaxation. The families of cuts walk on them.
//!
//! Let h be a state's sum of x. A link keeps its register as far as `h[to] - paid`, so a walk that
//! crosses it from u loses `h[u] - h[to] + paid`. If a state has a register and a walk from it loses
//! nothing, every state on the walk has that register. See models/goodwin-wilken.md.

use super::Point;
use super::state::Link;
use super::variables::Variables;
use good_lp::{Expression, Variable};

/// Losses are counted in these parts.
pub(super) const PARTS: f64 = 1e9;
/// Each step loses this many more, so that ties go to short paths.
const STEP: u64 = 1000;
pub(super) const MIN_VIOLATION: f64 = 0.01;

/// A link, from one of its ends.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub link: &'a Link,
    /// The state at its other end.
    pub there: usize,
    /// How far it keeps the register.
    pub kept: f64,
}

pub(super) struct Chains<'a> {
    pub vars: &'a Variables<'a>,
    /// By state: its h.
    pub held: Vec<f64>,
    /// By state.
    pub steps: Vec<Vec<Step<'a>>>,
}

impl<'a> Chains<'a> {
    pub fn new(vars: &'a Variables<'a>, point: Point) -> Self {
        let registers = vars.target.register_count();
        let value = |&(_, x): &(usize, Variable)| point.values[point.model.position(x)];
        let states = vars.states[registers..].iter();
        let mut held = vec![1.0; registers];
        held.extend(states.map(|state| state.held.iter().map(value).sum::<f64>()));
        let mut steps = vec![Vec::new(); held.len()];
        for link in (vars.links.iter()).filter(|link| held[link.to] > MIN_VIOLATION) {
            let kept = held[link.to] - point.value(&link.paid);
            if kept > MIN_VIOLATION {
                for (here, there) in [(link.from, link.to), (link.to, link.from)] {
                    steps[here].push(Step { link, there, kept });
                }
            }
        }
        Self { vars, held, steps }
    }

    /// `h`: a state stays in one register throughout.
    pub fn h(&self, state: usize) -> Expression {
        let sum: Expression = self.vars.states[state].held.iter().map(|&(_, x)| x).sum();
        sum + f64::from(state < self.vars.target.register_count())
    }

    /// What a walk loses by crossing a link from this state.
    pub fn loss(&self, from: usize, link: &Link) -> Expression {
        self.h(from) - self.h(link.to) + &link.paid
    }

    /// The same at the point, in [`PARTS`].
    pub fn lost(&self, from: usize, step: &Step) -> u64 {
        ((self.held[from] - step.kept).max(0.0) * PARTS) as u64 + STEP
    }
}
