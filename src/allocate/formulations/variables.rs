//! A function model's variables by what they mean.

use super::shape::Shape;
use crate::allocate::surroundings::Surroundings;
use crate::allocate::{Function, Instruction, Liveness, Registers, Target, Value};
use good_lp::{Expression, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A time within one instruction's step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    /// Before the moves. Only the start of a block has states of its own here.
    Entry,
    /// After the moves, when the instruction reads.
    Read,
    /// When it has written.
    Write,
}

/// An instruction's position, and a phase.
pub(super) type Moment = (usize, Phase);

/// Whether a value's slot is up to date.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Stored {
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
pub(super) type Holdings = SmallVec<[(usize, Variable); 2]>;

/// How a state begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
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
}

/// Where one value is, from one moment until its next state.
#[derive(Debug, Clone)]
pub(super) struct State {
    pub start: Start,
    /// The registers that it could be in at the start.
    pub registers: Registers,
    /// `x[c]`: it is in a register of class c. Other classes are ruled out.
    pub held: Holdings,
    /// `w`: it is in some register, and will pay a copy to be in a particular one.
    pub parked: Option<Variable>,
    /// `m`.
    pub stored: Stored,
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
        }
    }

    pub fn x(&self, class: usize) -> Option<Variable> {
        self.held
            .iter()
            .find(|held| held.0 == class)
            .map(|held| held.1)
    }

    /// The x and the w.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.held.iter().map(|held| held.1).chain(self.parked)
    }

    /// `y`: it is in a register.
    pub fn y(&self) -> Expression {
        self.variables().sum()
    }
}

/// A value's change to a new state.
#[derive(Debug, Clone, Copy)]
pub(super) struct Change {
    pub value: Value,
    /// An index into [`Variables::states`].
    pub state: usize,
}

/// A state that has an earlier one's register, unless it has none or a move is paid for.
pub(super) struct Link {
    pub from: usize,
    pub to: usize,
    /// The charges for that move.
    pub paid: Expression,
}

/// A value at one phase of an instruction, with the registers that it could be in then.
#[derive(Clone, Copy)]
pub(super) struct Occupant {
    pub state: usize,
    pub registers: Registers,
}

/// The variables of one model of one function.
pub struct Variables<'a> {
    pub(super) function: &'a Function,
    pub(super) target: &'a Target,
    pub(super) shape: Shape,
    pub(super) liveness: Liveness,
    /// By instruction.
    pub(super) surroundings: Vec<Surroundings>,
    /// The first ones stand for the machine's registers.
    pub(super) states: Vec<State>,
    /// By instruction and phase.
    pub(super) changes: Vec<[Vec<Change>; 3]>,
    /// By instruction and operand.
    pub(super) folds: FxHashMap<(usize, usize), Variable>,
    /// By class: its callee-saved registers that need not be written, and one variable for each.
    pub(super) saves: Vec<(Registers, Vec<Variable>)>,
    /// Empty unless the shape [sees copies](Shape::sees_copies).
    pub(super) links: Vec<Link>,
    /// Sets of states that hold at one moment, and so have different registers. Empty like `links`.
    pub(super) moments: Vec<Vec<Occupant>>,
    /// Sets of callee-saved registers that are alike, and so are paid for in order.
    pub(super) paid_in_order: Vec<Registers>,
    /// The costs that are due as far as the largest of their expressions is above 0.
    pub(super) charges: Vec<(Variable, Vec<Expression>)>,
}

impl<'a> Variables<'a> {
    /// The function.
    pub fn function(&self) -> &'a Function {
        self.function
    }

    /// The machine.
    pub fn target(&self) -> &'a Target {
        self.target
    }

    /// The classes of registers that the model tells apart: single registers in `goodwin-wilken`,
    /// and banks in `appel-george`.
    pub fn classes(&self) -> &[Registers] {
        &self.shape.classes
    }

    /// The banks that have capacity rows as the instruction at this position reads.
    pub(super) fn banks_counted_at(&self, at: usize) -> Registers {
        let changes = self.changes[at][Phase::Read as usize].iter();
        let classes = changes.map(|change| self.function.values[change.value].class);
        let touched = self.touched(&self.function.instructions[at]);
        classes.fold(touched, |banks, class| banks | self.target.bank_of(class))
    }

    /// The banks in which an instruction has an operand or destroys a register.
    pub(super) fn touched(&self, instruction: &Instruction) -> Registers {
        let operands = instruction.operands.iter();
        let used = operands.fold(instruction.clobbers, |all, operand| all | operand.allowed);
        let banks = self.target.banks.iter();
        let banks = banks.filter(|&&bank| !(bank & used).is_empty());
        banks.fold(Registers::EMPTY, |all, &bank| all | bank)
    }

    fn block_of(&self, at: usize) -> usize {
        (self.function.blocks).partition_point(|block| block.instructions.end <= at)
    }

    /// The values that are live into the instruction at this position, without the pinned ones.
    pub fn live(&self, at: usize) -> Vec<Value> {
        self.surroundings[at]
            .live
            .iter()
            .map(|live| live.0)
            .collect()
    }

    fn state(&self, value: Value, at: usize) -> &State {
        let first = self.function.blocks[self.block_of(at)].instructions.start;
        let mut latest_first = self.changes[first..=at]
            .iter()
            .flatten()
            .rev()
            .skip(1)
            .flatten();
        let change = latest_first.find(|change| change.value == value);
        &self.states[change
            .expect("the value is live at the instruction, and not pinned")
            .state]
    }

    /// `x`: a value of [`live(at)`](Self::live) is in the class with this index as the instruction reads.
    pub fn held(&self, value: Value, at: usize, class: usize) -> Expression {
        self.state(value, at).x(class).into_iter().sum()
    }

    /// `m`: its slot is up to date as the instruction reads.
    pub fn stored(&self, value: Value, at: usize) -> Expression {
        self.state(value, at).stored.into()
    }

    /// `f`: the instruction's operand at this position is folded.
    pub fn folded(&self, at: usize, operand: usize) -> Expression {
        self.folds.get(&(at, operand)).into_iter().sum()
    }

    /// How many callee-saved registers of the class are paid for, beyond those that must be.
    pub fn saved(&self, class: usize) -> Expression {
        self.saves[class].1.iter().sum()
    }
}
