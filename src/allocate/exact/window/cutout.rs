//! A window as a function of its own, whose boundary keeps what the rest of an allocation needs.
//!
//! Added instructions state the boundary. At an entry, one reads or writes the values that arrive
//! in registers, and fills the other registers. At an exit, one reads those that must leave in
//! registers. The next destroys all, so the values that are read after it must be in their slots.
//! What these instructions force costs the same in every allocation.

use super::needs::{Fixed, Needs};
use crate::allocate::ir::equalities::Equal;
use crate::allocate::{
    Allocation, Block, Frame, Function, Instruction, Location, Move, Operand, Origin, Register,
    Registers, Role, Step, Target, Value,
};
use crate::core::Cost;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;

/// The window's function, with the allocation that it has now.
pub(super) struct Cutout {
    pub function: Function,
    pub allocation: Allocation,
    /// Each instruction that is one of the whole function's, with its position there.
    originals: Vec<(usize, usize)>,
    /// The same for the exits whose moves are those before an instruction outside.
    borrowed: Vec<(usize, usize)>,
}

impl Cutout {
    /// The whole function's allocation, with another one of the window. It is not checked yet.
    pub fn splice(&self, whole: &Allocation, part: &Allocation) -> Allocation {
        let mut spliced = whole.clone();
        for &(ours, theirs) in &self.originals {
            spliced.steps[theirs] = part.steps[ours].clone();
        }
        for &(ours, theirs) in &self.borrowed {
            spliced.steps[theirs].moves = part.steps[ours].moves.clone();
        }
        spliced
    }
}

/// Consecutive instructions of one block that are in the window.
struct Piece {
    block: usize,
    positions: Range<usize>,
    /// What arrives from outside, if anything does.
    entry: Option<Needs>,
}

/// An instruction outside to which a piece leads.
struct Exit {
    block: usize,
    at: usize,
    /// Whether only the window leads to it, so that the window decides the moves before it.
    lends_moves: bool,
    needs: Needs,
}

struct Cutter<'a> {
    fixed: &'a Fixed<'a>,
    all: Registers,
    /// The registers that need no further save.
    usable: Registers,
    /// The frequency at which no move pays, for the places that can have none.
    prohibitive: Cost,
    /// The values that the window can move. The others pass it in their slots.
    values: BTreeSet<Value>,
    /// By register: a pinned value that nothing reads.
    fillers: Vec<Value>,
    cutout: Cutout,
}

fn pieces(fixed: &Fixed, inside: &[bool]) -> Vec<Piece> {
    let blocks = &fixed.function.blocks;
    let mut pieces = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        for (_, mut run) in
            (block.positions().chunk_by(|&at| inside[at]).into_iter()).filter(|run| run.0)
        {
            let start = run.next().expect("a run is not empty");
            let earlier = match start == block.instructions.start {
                true => &fixed.predecessors[index][..],
                false => &[],
            };
            let is_inside = |&from: &usize| inside[blocks[from].instructions.end - 1];
            let is_entered = earlier.is_empty() || !earlier.iter().all(is_inside);
            pieces.push(Piece {
                block: index,
                positions: start..run.last().unwrap_or(start) + 1,
                entry: is_entered.then(|| fixed.before_moves(index, start)),
            });
        }
    }
    pieces
}

impl Piece {
    /// The instructions that can follow it, each with its block.
    fn followers(&self, function: &Function) -> Vec<(usize, usize)> {
        let block = &function.blocks[self.block];
        let first = |&next: &usize| (next, function.blocks[next].instructions.start);
        match self.positions.end < block.instructions.end {
            true => vec![(self.block, self.positions.end)],
            false => block.successors.iter().map(first).collect(),
        }
    }
}

fn exits(fixed: &Fixed, inside: &[bool], pieces: &[Piece]) -> Vec<Exit> {
    let blocks = &fixed.function.blocks;
    let exit = |(block, at): (usize, usize)| {
        let is_inside = |&from: &usize| inside[blocks[from].instructions.end - 1];
        let lends_moves = at > blocks[block].instructions.start
            || fixed.predecessors[block].iter().all(is_inside);
        let needs = match lends_moves {
            true => fixed.after_moves(block, at),
            false => fixed.before_moves(block, at),
        };
        Exit {
            block,
            at,
            lends_moves,
            needs,
        }
    };
    let followers = pieces
        .iter()
        .flat_map(|piece| piece.followers(fixed.function));
    followers
        .filter(|pair| !inside[pair.1])
        .unique()
        .map(exit)
        .collect()
}

/// The registers that an allocation has paid for, or need not.
fn usable(allocation: &Allocation, target: &Target) -> Registers {
    let named = allocation.steps.iter().flat_map(|step| {
        let operands = step.operands.iter().filter_map(|place| place.named());
        operands.chain(step.moves.iter().filter_map(|shift| shift.destination()))
    });
    (Registers::all(target.register_count()) - target.callee_saved) | named.collect()
}

/// The usable ones of these registers, if there are any.
fn narrowed(registers: Registers, usable: Registers) -> Registers {
    Some(registers & usable)
        .filter(|left| !left.is_empty())
        .unwrap_or(registers)
}

impl Cutter<'_> {
    fn origin(&self, value: Value) -> Origin {
        self.cutout.function.values[value].origin
    }

    /// Adds an instruction to the block that is being written, and returns its position.
    fn push(&mut self, instruction: Instruction, step: Step) -> usize {
        self.cutout.function.instructions.push(instruction);
        self.cutout.allocation.steps.push(step);
        self.cutout.allocation.steps.len() - 1
    }

    fn push_clobber(&mut self, clobbers: Registers, moves: Vec<Move>) -> usize {
        let instruction = Instruction {
            clobbers,
            ..Instruction::default()
        };
        let operands = Vec::new();
        self.push(instruction, Step { moves, operands })
    }

    /// Adds an instruction with one operand, which is folded or omitted.
    fn push_unplaced(&mut self, value: Value, role: Role, location: Location) -> usize {
        // A constant could be repeated in a register for a read that stands for the slot's.
        let allowed = match role {
            Role::Use => Registers::EMPTY,
            _ => self.cutout.function.values[value].class,
        };
        let operand = Operand {
            foldable: location == Location::Memory,
            ..Operand::new(value, role, allowed)
        };
        let instruction = Instruction {
            operands: vec![operand],
            ..Instruction::default()
        };
        let (moves, operands) = (Vec::new(), vec![location]);
        self.push(instruction, Step { moves, operands })
    }

    /// Gives the results of an added instruction the constants that they have at an entry.
    fn state_constants(&mut self, at: usize, known: &Equal) {
        let operands = self.cutout.function.instructions[at].operands.iter_mut();
        for result in operands.filter(|operand| operand.role.writes()) {
            result.constant = known.constant(result.value);
        }
    }

    /// Adds an instruction with these values in these registers, and returns its position.
    fn push_held(
        &mut self,
        held: &[(Value, Register)],
        role: impl Fn(Value) -> Role,
        clobbers: Registers,
    ) -> usize {
        let operands = held
            .iter()
            .map(|&(v, r)| Operand::new(v, role(v), Registers::only(r)));
        let instruction = Instruction {
            operands: operands.collect(),
            clobbers,
            ..Instruction::default()
        };
        let operands = held.iter().map(|pair| Location::Register(pair.1)).collect();
        let moves = Vec::new();
        self.push(instruction, Step { moves, operands })
    }

    /// The moves before an instruction of the whole function, but for stores that change nothing.
    fn moves(&self, at: usize) -> Vec<Move> {
        let mut moves = self.fixed.allocation.steps[at].moves.clone();
        moves.retain(|shift| {
            !matches!(shift, Move::Store(..)) || self.origin(shift.value()) == Origin::Computed
        });
        moves
    }

    /// Ends the block that is being written, and returns its position. It leads to the next.
    fn close_as(&mut self, block: Block) -> usize {
        let Function {
            blocks,
            instructions,
            ..
        } = &mut self.cutout.function;
        let start = blocks.last().map_or(0, |block| block.instructions.end);
        blocks.push(Block {
            instructions: start..instructions.len(),
            successors: vec![blocks.len() + 1],
            depth: 0,
            ..block
        });
        blocks.len() - 1
    }

    /// The same for one that stands for a block of the whole function.
    fn close_like(&mut self, original: usize) -> usize {
        self.close_as(self.fixed.function.blocks[original].clone())
    }

    /// The same for an added one, which gets an instruction for its jump.
    fn close(&mut self, frequency: Cost, moves: Vec<Move>) -> usize {
        self.push_clobber(Registers::EMPTY, moves);
        self.close_as(Block {
            frequency,
            ..Block::default()
        })
    }

    fn successors(&mut self, block: usize) -> &mut Vec<usize> {
        &mut self.cutout.function.blocks[block].successors
    }

    /// The values of the window whose slots are needed, and are not up to date for good.
    fn stored(&self, needs: &Needs) -> Vec<Value> {
        let values = self.values.iter().copied();
        let needed = values.filter(|value| needs.slots.contains(value));
        needed
            .filter(|&value| self.origin(value) == Origin::Computed)
            .collect()
    }

    /// Adds a block that puts the entry's values in their slots, and one that has them in their
    /// registers too.
    fn enter(&mut self, needs: &Needs, known: &Equal) {
        let stored = self.stored(needs);
        for &value in &stored {
            let at = self.push_unplaced(value, Role::Def, Location::Memory);
            self.state_constants(at, known);
        }
        self.push_clobber(self.all, Vec::new());
        let copies = self.fixed.sharers(needs);
        let own = needs.registers.iter().copied();
        let own = own.filter(|held| copies.iter().all(|copy| copy[0] != *held));
        let is_fetched = |value| stored.contains(&value) || self.origin(value) != Origin::Computed;
        let fetched = own.clone().filter(|held| is_fetched(held.0));
        let fetches = fetched.map(|(value, to)| Move::fetch(&self.cutout.function, value, to));
        let fetches = fetches.collect_vec();
        let block = self.close(1, fetches.clone());
        self.successors(0).push(block);

        for (value, _) in known.constants() {
            let is_held = needs.registers.iter().any(|held| held.0 == value);
            if self.values.contains(&value) && !is_held && !stored.contains(&value) {
                let at = self.push_unplaced(value, Role::Def, Location::Omitted);
                self.state_constants(at, known);
            }
        }
        let taken: Registers = needs.registers.iter().map(|held| held.1).collect();
        let others = (self.all - taken)
            .iter()
            .map(|free| (self.fillers[free], free));
        let held = own.chain(others).collect_vec();
        let role = |value| match fetches.iter().any(|fetch| fetch.value() == value) {
            true => Role::Use,
            false => Role::EarlyDef,
        };
        // At a clobber, a relaxation has to decide about every value.
        let at = self.push_held(&held, role, self.all - taken);
        self.state_constants(at, known);
        for copy in copies {
            let role = |value| {
                if value == copy[0].0 {
                    Role::Def
                } else {
                    Role::Use
                }
            };
            let at = self.push_held(&copy, role, Registers::EMPTY);
            let instruction = &mut self.cutout.function.instructions[at];
            (instruction.is_copy, instruction.equates) = (true, known.holds(copy[0].0, copy[1].0));
        }
        self.close(self.prohibitive, Vec::new());
    }

    /// Leaves the piece's own block open.
    fn add_piece(&mut self, piece: &Piece) {
        if let Some(needs) = &piece.entry {
            self.enter(needs, &self.fixed.equalities[piece.positions.start].reading);
        }
        for at in piece.positions.clone() {
            let mut instruction = self.fixed.function.instructions[at].clone();
            // Nothing is live before the first instruction, and only an entry may begin glued.
            instruction.glued &= at > 0;
            for operand in &mut instruction.operands {
                operand.allowed = narrowed(operand.allowed, self.usable);
            }
            let mut step = self.fixed.allocation.steps[at].clone();
            step.moves = self.moves(at);
            let ours = self.push(instruction, step);
            self.cutout.originals.push((ours, at));
        }
    }

    /// Ends the block that is being written with an exit, and returns its position.
    fn leave(&mut self, exit: &Exit) -> usize {
        let first = self.cutout.function.blocks.len();
        if exit.lends_moves {
            let ours = self.push_clobber(Registers::EMPTY, self.moves(exit.at));
            self.cutout.borrowed.push((ours, exit.at));
            self.close_like(exit.block);
        }
        self.push_held(&exit.needs.registers, |_| Role::Use, Registers::EMPTY);
        self.push_clobber(self.all, Vec::new());
        for value in self.stored(&exit.needs) {
            self.push_unplaced(value, Role::Use, Location::Memory);
        }
        let last = self.close(self.prohibitive, Vec::new());
        self.successors(last).clear();
        first
    }

    /// Notes the slots that are up to date at each entry. A value whose slot is so at all of them,
    /// and that the window does not write, is like a stack argument in it.
    fn find_stored(&mut self, pieces: &mut [Piece], exits: &[Exit], inside: &[bool]) {
        let function = self.fixed.function;
        let is_open = |at| inside[at] || exits.iter().any(|exit| exit.lends_moves && exit.at == at);
        let instructions = pieces
            .iter()
            .flat_map(|piece| &function.instructions[piece.positions.clone()]);
        let mut unstored: BTreeSet<Value> = instructions
            .flat_map(Instruction::writes)
            .map(|result| result.value)
            .collect();
        let mut tellers = FxHashMap::default();
        for piece in pieces {
            let Some(needs) = &mut piece.entry else {
                continue;
            };
            let known = &self.fixed.equalities[piece.positions.start].reading;
            let copies = self
                .fixed
                .sharers(needs)
                .into_iter()
                .map(|copy| copy[0].0)
                .collect_vec();
            unstored.extend(known.constants().map(|pair| pair.0).chain(copies.clone()));
            for &(value, _) in needs
                .registers
                .iter()
                .filter(|held| !copies.contains(&held.0))
            {
                let is_stored = tellers
                    .entry(value)
                    .or_insert_with(|| self.fixed.stays_stored(value, is_open));
                if needs.slots.contains(&value) || is_stored(piece.block, piece.positions.start) {
                    needs.slots.insert(value);
                } else {
                    unstored.insert(value);
                }
            }
        }
        for &value in self.values.difference(&unstored) {
            let declaration = &mut self.cutout.function.values[value];
            if declaration.origin == Origin::Computed && !declaration.pinned {
                declaration.origin = Origin::Argument;
            }
        }
    }

    fn write(&mut self, pieces: &[Piece], exits: &[Exit]) {
        let whole = self.fixed.function;
        for value in self.values.clone() {
            if self.origin(value) != Origin::Computed {
                self.push_unplaced(value, Role::Def, Location::Omitted);
            }
        }
        self.push_clobber(self.all, Vec::new());
        let entry = self.close(1, Vec::new());
        self.successors(entry).clear();
        // Our blocks by the position in the whole function at which they start.
        let mut blocks = FxHashMap::default();
        let mut open = Vec::new();
        let is_within = |exit: &&Exit| exit.at > whole.blocks[exit.block].instructions.start;
        for piece in pieces {
            self.add_piece(piece);
            let mut within = exits.iter().filter(is_within);
            let block = match within.find(|exit| exit.at == piece.positions.end) {
                Some(exit) => self.leave(exit),
                None => {
                    let block = self.close_like(piece.block);
                    open.push((block, piece));
                    block
                }
            };
            blocks.insert(piece.positions.start, block);
        }
        for exit in exits.iter().filter(|exit| !is_within(exit)) {
            blocks.insert(exit.at, self.leave(exit));
        }
        for (block, piece) in open {
            let followers = piece.followers(whole).into_iter();
            *self.successors(block) = followers.map(|next| blocks[&next.1]).collect();
        }
    }
}

/// Cuts out the instructions that are `inside`. A glued one must go with the one before it.
pub(super) fn cut_out(
    fixed: &Fixed,
    target: &Target,
    inside: &[bool],
    prohibitive: Cost,
) -> Cutout {
    let (function, steps) = (fixed.function, &fixed.allocation.steps);
    let mut pieces = pieces(fixed, inside);
    let exits = exits(fixed, inside, &pieces);
    let positions = pieces.iter().flat_map(|piece| piece.positions.clone());
    let operands = positions
        .clone()
        .flat_map(|at| &function.instructions[at].operands);
    let lent = exits
        .iter()
        .filter(|exit| exit.lends_moves)
        .map(|exit| exit.at);
    let moves = positions.chain(lent).flat_map(|at| &steps[at].moves);
    let boundary =
        (pieces.iter().flat_map(|piece| &piece.entry)).chain(exits.iter().map(|exit| &exit.needs));
    let held = boundary.flat_map(|needs| &needs.registers);
    let values = (operands.map(|operand| operand.value))
        .chain(moves.map(|shift| shift.value()))
        .chain(held.map(|pair| pair.0));
    let usable = usable(&fixed.allocation, target);
    let mut own = Function {
        blocks: Vec::new(),
        instructions: Vec::new(),
        frame: Frame::default(),
        ..function.clone()
    };
    (own.values.iter_mut()).for_each(|value| value.class = narrowed(value.class, usable));
    let all = Registers::all(target.register_count());
    let mut cutter = Cutter {
        fixed,
        all,
        fillers: all
            .iter()
            .map(|register| own.add_pinned(register, target))
            .collect(),
        usable,
        prohibitive,
        values: values.collect(),
        cutout: Cutout {
            function: own,
            allocation: Allocation::default(),
            originals: Vec::new(),
            borrowed: Vec::new(),
        },
    };
    cutter.find_stored(&mut pieces, &exits, inside);
    cutter.write(&pieces, &exits);
    cutter.cutout
}
