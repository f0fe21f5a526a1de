//! The sets of registers that get a `capacity` row, which keeps values from sharing registers.
//!
//! For a set S of registers, the values that are confined to S are at most |S|, and at most the
//! registers of S that are free to write plus those paid for. With one register to a class, that
//! is "one value to a register, and a callee-saved one only if it is saved".

use super::builder::Builder;
use super::state::Occupant;
use crate::allocate::Registers;
use good_lp::Variable;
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
                        self.vars.states[occupant.state].x_variable(index)?,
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
        let (mut optional, mut saved) = (Registers::EMPTY, Vec::new());
        for class in &self.vars.saves {
            let inside = class.optional & room;
            optional = optional | inside;
            saved.extend(&class.at_depth(self.depth())[..inside.len()]);
        }
        (optional, saved)
    }

    /// One row for each set that some variable is confined to, and one for all together.
    fn limit(&mut self, held: &[(Variable, Registers)]) {
        let sets = held.iter().map(|&(_, set)| set);
        let all = sets.clone().fold(Registers::EMPTY, |all, set| all | set);
        for room in sets.chain([all]).sorted().dedup() {
            let confined = held.iter().filter(|(_, set)| set.is_subset(room));
            self.confine(confined.map(|&(x, _)| x).collect(), room);
        }
    }

    fn confine(&mut self, variables: Vec<Variable>, room: Registers) {
        let (optional, saved) = self.optional_saves(room);
        let free = (room - optional).len();
        let columns = variables
            .iter()
            .chain(&saved)
            .map(|&variable| self.rows.model.position(variable));
        if variables.len() > free && self.capacities.insert((columns.sorted().collect(), free)) {
            self.rows.capacity(&variables, free, &saved);
        }
    }
}
