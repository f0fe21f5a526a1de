//! Writes a function's model: the saves, each block in turn, and the edges into joins.

use super::builder::{Builder, Cursor};
use super::shape::Shape;
use super::state::{Change, Moment, Phase, Start, State};
use super::variables::Variables;
use crate::allocate::ir::surroundings::Surroundings;
use crate::allocate::{Function, LiveSet, Target, Value};
use crate::mip::Model;
use good_lp::Expression;
use rustc_hash::FxHashMap;

/// The last state of each value that is live out of a block.
type Exit = FxHashMap<Value, usize>;

impl<'a> Builder<'a> {
    pub fn build(
        function: &'a Function,
        target: &'a Target,
        shape: Shape,
    ) -> (Model, Variables<'a>) {
        let mut builder = Self::new(function, target, shape);
        let surroundings = Surroundings::from_liveness(function, &builder.vars.liveness);
        let predecessors = function.predecessors();
        builder.add_saves();
        builder.order_alike_registers();
        let exits = builder.add_blocks(&predecessors, &surroundings);
        builder.add_edges(&predecessors, &exits);
        builder.place_frame();
        builder.vars.surroundings = surroundings;
        builder.vars.charges = builder.rows.charges;
        (builder.rows.model, builder.vars)
    }

    /// A block with one predecessor goes on with its states, and a join starts new ones.
    fn add_blocks(
        &mut self,
        predecessors: &[Vec<usize>],
        surroundings: &[Surroundings],
    ) -> Vec<Exit> {
        let function = self.vars.function;
        let mut exits = vec![Exit::default(); function.blocks.len()];
        let mut live = LiveSet::new(function);
        for index in function.reverse_postorder() {
            self.block = index;
            let moment = Phase::Entry.at(function.blocks[index].instructions.start);
            for value in self.vars.liveness.live_in(index).to_vec() {
                if !function.values[value].pinned {
                    let state = match predecessors[index][..] {
                        [only] => exits[only][&value],
                        _ => self.add_joined_state(value, moment),
                    };
                    self.advance(value, moment, Cursor::fresh(state));
                }
            }
            self.add_instructions(surroundings);
            self.vars.liveness.live_out(function, index, &mut live);
            self.add_jump(&live);
            let last = |&value: &Value| (value, self.cursors[value].state);
            exits[index] = live.members().iter().map(last).collect();
        }
        exits
    }

    fn add_joined_state(&mut self, value: Value, moment: Moment) -> usize {
        let registers = self.vars.function.values[value].class;
        let held = self.new_x(value, moment, registers);
        let mut state = State {
            start: Start::Join,
            registers,
            stored: self.new_m(value, moment, &held),
            held,
            parked: None,
            constant: self.constant(value, moment.at),
            made: None,
        };
        state.made = state.constant.map(|_| self.rows.made(&state));
        self.add_state(value, state)
    }

    fn add_edges(&mut self, predecessors: &[Vec<usize>], exits: &[Exit]) {
        let blocks = self.vars.function.blocks.iter().zip(predecessors);
        for (join, predecessors) in blocks.filter(|(_, predecessors)| predecessors.len() > 1) {
            let entries = self.vars.changes[join.instructions.start][Phase::Entry as usize].clone();
            for Change {
                value,
                state: entry,
            } in entries
            {
                for exit in predecessors.iter().map(|&from| exits[from][&value]) {
                    self.rows
                        .edge(&self.vars.states[exit], &self.vars.states[entry]);
                    self.link(exit, entry, Expression::default());
                }
            }
        }
    }
}
