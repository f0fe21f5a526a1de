//! A model under construction: the variables of states, and each live value's latest one.

use super::shape::{Points, Shape};
use super::state::{Change, Holdings, Link, Moment, Phase, Start, State, Stored};
use super::variables::Variables;
use super::writer::Writer;
use crate::allocate::cost::CostModel;
use crate::allocate::{Constant, Equalities, Function, Liveness, Origin, Registers, Target, Value};
use good_lp::{Expression, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

/// In a block of this many instructions, breaking the ties of parking doubles the simplex's time.
const LONG_BLOCK: usize = 200;

/// A live value as the walk passes it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    pub state: usize,
    /// Whether its state already lets it leave its register, until the next point of decision.
    pub is_resting: bool,
    /// Whether it has been defined, or the block has begun, since its last chance to be stored.
    pub may_store: bool,
}

impl Cursor {
    /// After a definition, or at the start of a block.
    pub fn fresh(state: usize) -> Self {
        Self {
            state,
            is_resting: false,
            may_store: true,
        }
    }
}

/// What the walk has found to use the frame. Each expression is above 0 if it does.
#[derive(Default)]
pub(super) struct FrameUses {
    /// By depth, but for the innermost.
    pub by_depth: Vec<Vec<Expression>>,
    pub slots: Vec<Expression>,
    /// The variables for a frame that is further out, each with its depth and what it pays for.
    pub outer: Vec<(Variable, usize, Expression)>,
}

pub(crate) struct Builder<'a> {
    pub(super) rows: Writer,
    pub vars: Variables<'a>,
    /// By value.
    pub cursors: Vec<Cursor>,
    /// The block at hand.
    pub block: usize,
    /// What is above 0 if the block at hand is not idle. Kept only if its jump is at stake.
    pub work: Vec<Expression>,
    pub(super) frame: FrameUses,
    /// The capacity rows so far, since neighboring instructions repeat many.
    pub capacities: FxHashSet<(Vec<usize>, usize)>,
    /// The variables for a register that equal values share, by those of the values.
    pub shared: FxHashMap<Vec<usize>, Variable>,
    /// By state and class, as the instruction at hand reads: variables for being in only some registers of it.
    pub narrowed: FxHashMap<(usize, usize), Vec<(Variable, Registers)>>,
}

/// The name of a variable: its letter, the value's number, the instruction's and the phase.
fn name(letter: &str, value: Value, Moment { at, phase }: Moment) -> String {
    let phase = match phase {
        Phase::Entry => "e",
        Phase::Read => "r",
        Phase::Write => "w",
    };
    format!("{letter}_{value}_{at}{phase}")
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a Function, target: &'a Target, shape: Shape) -> Self {
        let vars = Variables {
            function,
            target,
            costs: CostModel::new(function, target),
            equalities: match shape.exclusive {
                true => Equalities::none(function),
                false => Equalities::new(function),
            },
            shape,
            liveness: Liveness::new(function),
            surroundings: Vec::new(),
            states: vec![State::register(); target.register_count()],
            changes: vec![Default::default(); function.instructions.len()],
            folds: FxHashMap::default(),
            duplicates: FxHashMap::default(),
            saves: Vec::new(),
            outside: Vec::new(),
            pairs: Vec::new(),
            jumps: FxHashMap::default(),
            surcharges: FxHashMap::default(),
            links: Vec::new(),
            moments: Vec::new(),
            paid_in_order: Vec::new(),
            charges: Vec::new(),
        };
        Self {
            rows: Writer::default(),
            vars,
            cursors: vec![Cursor::default(); function.values.len()],
            block: 0,
            work: Vec::new(),
            frame: FrameUses::default(),
            capacities: FxHashSet::default(),
            shared: FxHashMap::default(),
            narrowed: FxHashMap::default(),
        }
    }

    /// One x for each class that has one of `registers`.
    pub fn new_x(&mut self, value: Value, moment: Moment, registers: Registers) -> Holdings {
        self.new_holdings(&name("x", value, moment), registers)
    }

    /// The same, with names that begin so.
    pub fn new_holdings(&mut self, stem: &str, registers: Registers) -> Holdings {
        let classes = self.vars.shape.classes.iter().enumerate();
        let open = classes.filter(|&(_, &class)| !(class & registers).is_empty());
        let x = |(index, _)| (index, self.rows.model.binary(format!("{stem}_{index}"), 0));
        open.map(x).collect()
    }

    pub fn new_w(&mut self, value: Value, moment: Moment) -> Variable {
        let w = self.rows.model.binary(name("w", value, moment), 0);
        // Parking that gains nothing would only make the model be refined.
        if self.vars.function.blocks[self.block].instructions.len() < LONG_BLOCK {
            self.rows.model.shun(w);
        }
        w
    }

    /// It is a variable only if the slot is not always or never up to date.
    pub fn new_m(&mut self, value: Value, moment: Moment, held: &Holdings) -> Stored {
        match self.vars.function.values[value].origin {
            Origin::Constant => Stored::No,
            Origin::Argument => Stored::Yes,
            // Such a model has one class to a bank.
            Origin::Computed if self.vars.shape.exclusive => held
                .first()
                .map_or(Stored::Yes, |&(_, x)| Stored::Unless(x)),
            Origin::Computed => Stored::If(self.rows.model.binary(name("m", value, moment), 0)),
        }
    }

    /// Adds the rows that every state has, and returns its index.
    pub fn add_state(&mut self, value: Value, state: State) -> usize {
        match self.vars.function.values[value].origin {
            _ if state.constant.is_some() || state.start == Start::Duplicate => {
                self.rows.once(&state)
            }
            Origin::Computed if self.vars.shape.exclusive || state.stored == Stored::No => {
                self.rows.one_place(&state);
            }
            Origin::Computed => {
                self.rows.once(&state);
                self.rows.somewhere(&state);
            }
            Origin::Constant | Origin::Argument => self.rows.once(&state),
        }
        self.note_registers(&state);
        self.vars.states.push(state);
        self.vars.states.len() - 1
    }

    /// Notes that the block at hand is not idle as far as this is above 0.
    pub fn note_work(&mut self, work: impl FnOnce() -> Expression) {
        if self.vars.costs.jump(self.block) > 0 {
            self.work.push(work());
        }
    }

    /// Notes that a state is among these registers of a class, as far as a variable is above 0.
    pub fn narrow(&mut self, state: usize, class: usize, variable: Variable, registers: Registers) {
        let part = (variable, registers & self.vars.shape.classes[class]);
        self.narrowed.entry((state, class)).or_default().push(part);
    }

    /// Notes that state `to` has the register of `from`, unless `paid` for a move.
    pub fn link(&mut self, from: usize, to: usize, paid: Expression) {
        if self.vars.shape.sees_copies {
            self.vars.links.push(Link { from, to, paid });
        }
    }

    /// From this moment on, the value is in the cursor's state.
    pub fn advance(&mut self, value: Value, Moment { at, phase }: Moment, cursor: Cursor) {
        let state = cursor.state;
        self.vars.changes[at][phase as usize].push(Change { value, state });
        self.cursors[value] = cursor;
    }

    /// The constant that a value has as the instruction at this position reads.
    pub fn constant(&self, value: Value, at: usize) -> Option<Constant> {
        self.vars.equalities[at].reading.constant(value)
    }

    /// The value's points of decision around an instruction of the block at hand. One that has a
    /// constant may be repeated anywhere only to be stored.
    pub fn points(&self, value: Value, at: usize) -> Points {
        match () {
            () if self.constant(value, at).is_some() => Points::All,
            () if self.vars.shape.detailed.contains(&(self.block, value)) => Points::Needed,
            () => self.vars.shape.points,
        }
    }

    pub fn state(&self, value: Value) -> &State {
        &self.vars.states[self.cursors[value].state]
    }
}
