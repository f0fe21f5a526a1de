//! The rows that keep values from sharing registers.
//!
//! For a set S of registers, the values that are confined to S are at most |S|, and at most the
//! registers of S that are free to write plus those paid for. With one register to a class, that
//! is "one value to a register, and a callee-saved one only if it is saved".

use super::builder::Builder;
use super::variables::Occupant;
use crate::allocate::Registers;
use good_lp::{Expression, Variable, constraint};
use itertools::Itertools;

impl Builder<'_> {
    pub fn add_capacities(&mut self, occupants: &[Occupant], banks: Registers) {
        if self.vars.shape.sees_copies {
            let inside = occupants
                .iter()
                .filter(|occupant| occupant.registers.is_subset(banks));
            self.vars.moments.push(inside.copied().collect());
        }
        for (index, class) in self.vars.shape.classes.clone().into_iter().enumerate() {
            if class.is_subset(banks) {
                let held = |occupant: &Occupant| {
                    Some((
                        self.vars.states[occupant.state].x(index)?,
                        occupant.registers & class,
                    ))
                };
                self.limit(&occupants.iter().filter_map(held).collect_vec());
            }
        }
        // Parked values are in no class, but still take room in their bank.
        for &bank in self
            .vars
            .target
            .banks
            .iter()
            .filter(|bank| bank.is_subset(banks))
        {
            let inside = occupants
                .iter()
                .filter(|occupant| !(occupant.registers & bank).is_empty());
            let states =
                inside.map(|occupant| (&self.vars.states[occupant.state], occupant.registers));
            if states.clone().any(|(state, _)| state.parked.is_some()) {
                let room = states
                    .clone()
                    .fold(Registers::EMPTY, |room, (_, registers)| room | registers);
                // Each value counts once, so the row cannot bind unless they outnumber the free registers.
                if states.clone().count() > (room - self.optional_saves(room).0).len() {
                    let variables = states.flat_map(|(state, _)| state.variables());
                    self.confine(variables.collect(), room);
                }
            }
        }
    }

    /// The callee-saved registers of `room` that cost extra, and how many of their classes are paid for.
    fn optional_saves(&self, room: Registers) -> (Registers, Vec<Variable>) {
        let classes = self
            .vars
            .saves
            .iter()
            .filter(|(optional, _)| !(*optional & room).is_empty());
        let optional = classes
            .clone()
            .fold(Registers::EMPTY, |all, class| all | class.0);
        (
            optional & room,
            classes
                .flat_map(|(optional, saves)| &saves[..(*optional & room).len()])
                .copied()
                .collect(),
        )
    }

    /// One row for each set that some variable is confined to, and one for all together.
    fn limit(&mut self, held: &[(Variable, Registers)]) {
        let sets = held.iter().map(|pair| pair.1);
        let all = sets.clone().fold(Registers::EMPTY, |all, set| all | set);
        for room in sets.chain([all]).sorted().dedup() {
            let confined = held.iter().filter(|pair| pair.1.is_subset(room));
            self.confine(confined.map(|pair| pair.0).collect(), room);
        }
    }

    fn confine(&mut self, variables: Vec<Variable>, room: Registers) {
        let (optional, saves) = self.optional_saves(room);
        let free = (room - optional).len();
        let columns = variables
            .iter()
            .chain(&saves)
            .map(|&variable| self.model.position(variable));
        if variables.len() > free && self.capacities.insert((columns.sorted().collect(), free)) {
            let (taken, paid): (Expression, Expression) =
                (variables.iter().sum(), saves.iter().sum());
            self.model
                .require("capacity", constraint!(taken <= free as f64 + paid));
        }
    }
}
