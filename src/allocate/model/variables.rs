//! A function model's variables by what they mean.

use super::shape::Shape;
use super::state::{Change, Link, Moment, Occupant, Phase, State};
use crate::allocate::cost::CostModel;
use crate::allocate::ir::surroundings::Surroundings;
use crate::allocate::{
    Equalities, Function, Instruction, Liveness, Padding, Registers, Target, Value,
};
use good_lp::{Expression, Variable};
use rustc_hash::FxHashMap;

/// The callee-saved registers of one class that need not be written.
pub(crate) struct Saves {
    pub optional: Registers,
    /// One for each of them. The k-th is 1 if k are paid for.
    pub saved: Vec<Variable>,
    /// By depth, but for the innermost: the same if the frame stands there or further out, else 0.
    pub outer: Vec<Vec<Variable>>,
}

impl Saves {
    /// The variables that give registers to the blocks of this depth.
    pub fn at_depth(&self, depth: usize) -> &[Variable] {
        self.outer.get(depth).unwrap_or(&self.saved)
    }
}

/// Saves that go in pairs.
pub(crate) struct Pairs {
    pub padding: Padding,
    /// The k-th is 1 if k pairs are begun.
    pub begun: Vec<Variable>,
    /// It is 1 if the last has one register.
    pub odd: Variable,
}

/// The variables of one model of one function.
pub struct Variables<'a> {
    pub(crate) function: &'a Function,
    pub(crate) target: &'a Target,
    pub(crate) costs: CostModel<'a>,
    pub(crate) shape: Shape,
    pub(crate) liveness: Liveness,
    pub(crate) equalities: Equalities,
    /// By instruction.
    pub(crate) surroundings: Vec<Surroundings>,
    /// The first ones stand for the machine's registers.
    pub(crate) states: Vec<State>,
    /// By instruction and phase.
    pub(crate) changes: Vec<[Vec<Change>; 3]>,
    /// By instruction and operand.
    pub(crate) folds: FxHashMap<(usize, usize), Variable>,
    /// By instruction and operand: the state of its duplicate.
    pub(crate) duplicates: FxHashMap<(usize, usize), usize>,
    /// By class.
    pub(crate) saves: Vec<Saves>,
    /// By depth, but for the innermost: the frame stands there or further out.
    pub(crate) outside: Vec<Variable>,
    pub(crate) pairs: Vec<Pairs>,
    /// By block: it is not idle. Only blocks with a jump at stake have one.
    pub(crate) jumps: FxHashMap<usize, Expression>,
    /// By instruction and index: the surcharge is due.
    pub(crate) surcharges: FxHashMap<(usize, usize), Expression>,
    /// Empty unless the shape [sees copies](Shape::sees_copies).
    pub(crate) links: Vec<Link>,
    /// Sets of states that hold at one moment, and so have different registers unless they are equal.
    /// Empty like `links`.
    pub(crate) moments: Vec<Vec<Occupant>>,
    /// Sets of callee-saved registers that are alike, and so are paid for in order.
    pub(crate) paid_in_order: Vec<Registers>,
    /// The costs that are due as far as the largest of their expressions is above 0.
    pub(crate) charges: Vec<(Variable, Vec<Expression>)>,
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
    pub(crate) fn banks_counted_at(&self, at: usize) -> Registers {
        let changes = self.changes[at][Phase::Read as usize].iter();
        let classes = changes.map(|change| self.function.values[change.value].class);
        let touched = self.touched(&self.function.instructions[at]);
        classes.fold(touched, |banks, class| banks | self.target.bank_of(class))
    }

    /// The banks in which an instruction has an operand or destroys a register.
    pub(crate) fn touched(&self, instruction: &Instruction) -> Registers {
        let operands = instruction.operands.iter();
        let used = operands.fold(instruction.clobbers, |all, operand| all | operand.allowed);
        let banks = self.target.banks.iter();
        let banks = banks.filter(|&&bank| !(bank & used).is_empty());
        banks.fold(Registers::EMPTY, |all, &bank| all | bank)
    }

    /// The values that are equal to one of [`live(at)`](Self::live) as the instruction reads, and
    /// so can be in its register.
    pub fn equal(&self, value: Value, at: usize) -> Vec<Value> {
        let is_equal =
            |&other: &Value| other != value && self.equalities[at].reading.holds(value, other);
        self.surroundings[at].values().filter(is_equal).collect()
    }

    /// The values that are live into the instruction at this position, without the pinned ones.
    pub fn live(&self, at: usize) -> Vec<Value> {
        self.surroundings[at].values().collect()
    }

    fn state(&self, value: Value, at: usize) -> &State {
        self.state_in(value, Phase::Read.at(at))
    }

    pub(crate) fn state_in(&self, value: Value, Moment { at, phase }: Moment) -> &State {
        let first = self.function.blocks[self.function.block_of(at)]
            .instructions
            .start;
        let mut latest_first = self.changes[first..=at]
            .iter()
            .flatten()
            .rev()
            .skip(Phase::Write as usize - phase as usize)
            .flatten();
        let change = latest_first.find(|change| change.value == value);
        &self.states[change
            .expect("the value is live at the instruction, and not pinned")
            .state]
    }

    /// `x`: a value of [`live(at)`](Self::live) is in the class with this index as the instruction reads.
    pub fn held(&self, value: Value, at: usize, class: usize) -> Expression {
        self.state(value, at).x(class)
    }

    /// `m`: its slot is up to date as the instruction reads.
    pub fn stored(&self, value: Value, at: usize) -> Expression {
        self.state(value, at).m()
    }

    /// `f`: the instruction's operand at this position is folded.
    pub fn folded(&self, at: usize, operand: usize) -> Expression {
        self.folds.get(&(at, operand)).into_iter().sum()
    }

    /// How many callee-saved registers of the class are paid for, beyond those that must be.
    pub fn saved(&self, class: usize) -> Expression {
        self.saves[class].saved.iter().sum()
    }
}
