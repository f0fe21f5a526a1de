//! Where one value is between two of its points of decision, as variables.

use crate::allocate::ir::equalities::Content;
use crate::allocate::{Constant, Registers, Value};
use good_lp::{Expression, Variable};
use smallvec::SmallVec;

/// A time within one instruction's step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// Before the moves. Only the start of a block has states of its own here.
    Entry,
    /// After the moves, when the instruction reads.
    Read,
    /// When it has written.
    Write,
}

/// A phase of the instruction at one position.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Moment {
    pub at: usize,
    pub phase: Phase,
}

impl Phase {
    pub fn at(self, at: usize) -> Moment {
        Moment { at, phase: self }
    }
}

/// Whether a value's slot is up to date.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Stored {
    No,
    Yes,
    If(Variable),
    /// Where a value is never in both places: unless it is in a register.
    Unless(Variable),
}

impl From<Stored> for Expression {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::No => 0.into(),
            Stored::Yes => 1.into(),
            Stored::If(variable) => variable.into(),
            Stored::Unless(variable) => 1 - variable,
        }
    }
}

/// Variables `x[c]`, each with the index of its class.
pub(crate) type Holdings = SmallVec<[(usize, Variable); 2]>;

/// How a state begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// It does not: it stands for a machine register in [`Link`]s.
    Machine,
    /// At a block with several predecessors.
    Join,
    /// As an instruction's result.
    Definition,
    /// At a point of decision, where the value may enter a register.
    Arrival { may_load: bool },
    /// Where the value may only leave its register.
    Departure,
    /// As the duplicate that one operand reads. The value's own state goes on beside it.
    Duplicate,
}

/// Where one value is, from one moment until its next state.
#[derive(Debug, Clone)]
pub(crate) struct State {
    pub start: Start,
    /// The registers that it could be in at the start.
    pub registers: Registers,
    /// `x[c]`: it is in a register of class c. Other classes are ruled out.
    pub held: Holdings,
    /// `w`: it is in some register, and will pay a copy to be in a particular one.
    pub parked: Option<Variable>,
    /// `m`.
    pub stored: Stored,
    /// The one of its definitions that it can be had again from.
    pub constant: Option<Constant>,
    /// `z`, for a value with a constant: it may be anywhere, as something has paid to make it.
    pub made: Option<Variable>,
}

impl State {
    /// Stands for a machine register in [`Link`]s.
    pub fn register() -> Self {
        Self {
            start: Start::Machine,
            registers: Registers::EMPTY,
            held: SmallVec::new(),
            parked: None,
            stored: Stored::No,
            constant: None,
            made: None,
        }
    }

    /// The classes that it has an `x` for.
    pub fn classes(&self) -> impl Iterator<Item = usize> {
        self.held.iter().map(|&(class, _)| class)
    }

    pub fn x(&self, class: usize) -> Expression {
        self.x_variable(class).into_iter().sum()
    }

    /// The sum of `x` over some classes.
    pub fn x_in(&self, is_chosen: impl Fn(usize) -> bool) -> Expression {
        let chosen = self.held.iter().filter(|&&(class, _)| is_chosen(class));
        chosen.map(|&(_, x)| x).sum()
    }

    pub fn x_variable(&self, class: usize) -> Option<Variable> {
        self.held
            .iter()
            .find_map(|&(own, x)| (own == class).then_some(x))
    }

    /// The x and the w.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.held.iter().map(|&(_, x)| x).chain(self.parked)
    }

    /// `y`: it is in a register.
    pub fn y(&self) -> Expression {
        self.variables().sum()
    }

    /// `z`: it is in a register or in its slot.
    pub fn z(&self) -> Expression {
        self.made
            .map_or_else(|| self.y() + self.m(), Expression::from)
    }

    /// `m`: its slot is up to date.
    pub fn m(&self) -> Expression {
        self.stored.into()
    }
}

/// Where an operand is.
#[derive(Default)]
pub(crate) struct Placed {
    /// `x[c]`, with c: it is in that class unless it is folded. A pinned value's is the number 1.
    pub held: Vec<(usize, Expression)>,
    /// `f`.
    pub folded: Option<Variable>,
    /// Its state, or that of the register which it is pinned to.
    pub state: Option<usize>,
}

impl Placed {
    pub fn classes(&self) -> impl Iterator<Item = usize> {
        self.held.iter().map(|&(class, _)| class)
    }

    pub fn x(&self, class: usize) -> Expression {
        self.x_in(|own| own == class)
    }

    /// The sum of `x` over some classes.
    pub fn x_in(&self, is_chosen: impl Fn(usize) -> bool) -> Expression {
        let chosen = self.held.iter().filter(|&&(class, _)| is_chosen(class));
        chosen.map(|(_, x)| x).sum()
    }

    pub fn y(&self) -> Expression {
        self.x_in(|_| true)
    }

    pub fn f(&self) -> Expression {
        self.folded.into_iter().sum()
    }
}

/// A value's change to a new state.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Change {
    pub value: Value,
    /// An index into the model's states.
    pub state: usize,
}

/// A state that has an earlier one's register, unless it has none or a move is paid for.
pub(crate) struct Link {
    pub from: usize,
    pub to: usize,
    /// The charges for that move.
    pub paid: Expression,
}

/// A value at one phase of an instruction, with the registers that it could be in then.
#[derive(Clone, Copy)]
pub(crate) struct Occupant {
    pub state: usize,
    pub registers: Registers,
    /// Occupants with the same one can share a register.
    pub content: Option<Content>,
}

impl Occupant {
    pub fn may_share(&self, other: &Self) -> bool {
        self.content.is_some() && self.content == other.content
    }
}
