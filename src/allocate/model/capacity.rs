//! The sets of registers that get a `capacity` row, which keeps values from sharing registers.
//!
//! For a set S of registers, the values that are confined to S are at most |S|, and at most the
//! registers of S that are free to write plus those paid for. With one register to a class, that
//! is "one value to a register, and a callee-saved one only if it is saved".

use super::builder::Builder;
use super::state::Occupant;
use crate::allocate::Registers;
use crate::allocate::ir::equalities::Content;
use good_lp::Variable;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

/// What one value takes of some registers.
struct Claim {
    /// They sum to 1 at most.
    variables: SmallVec<[Variable; 4]>,
    registers: Registers,
    content: Option<Content>,
    state: usize,
    /// Each tells whether it is among fewer registers.
    narrower: Vec<(Variable, Registers)>,
}

impl Claim {
    /// As much of it as is confined to a set: the most of these.
    fn within(&self, room: Registers) -> SmallVec<[Part; 1]> {
        let owner = (self.content, self.content.is_none().then_some(self.state));
        if self.registers.is_subset(room) {
            return smallvec![(owner, self.variables.clone())];
        }
        let parts = self.narrower.iter().filter(|part| part.1.is_subset(room));
        parts.map(|part| (owner, smallvec![part.0])).collect()
    }
}

/// Variables of a claim. All that have one owner, a content or else a state, can be in one register.
type Part = ((Option<Content>, Option<usize>), SmallVec<[Variable; 4]>);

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
                let claim = |occupant: &Occupant| {
                    Some(Claim {
                        variables: smallvec![self.vars.states[occupant.state].x_variable(index)?],
                        registers: occupant.registers & class,
                        content: occupant.content,
                        state: occupant.state,
                        narrower: (self.narrowed.get(&(occupant.state, index)).cloned())
                            .unwrap_or_default(),
                    })
                };
                self.limit(&occupants.iter().filter_map(claim).collect_vec());
            }
        }
        // Parked values are in no class, but still take room in their bank.
        for &bank in (self.vars.target.banks.iter()).filter(|bank| bank.is_subset(banks)) {
            let inside = (occupants.iter()).filter(|one| !(one.registers & bank).is_empty());
            let states = &self.vars.states;
            if inside.clone().any(|one| states[one.state].parked.is_some()) {
                let claim = |occupant: &Occupant| Claim {
                    variables: states[occupant.state].variables().collect(),
                    registers: occupant.registers,
                    content: occupant.content,
                    state: occupant.state,
                    narrower: Vec::new(),
                };
                let claims = inside.map(claim).collect_vec();
                self.confine(&claims, union(&claims));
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

    /// One row for each set that some value is confined to, and one for all together.
    fn limit(&mut self, claims: &[Claim]) {
        let sets = claims.iter().map(|claim| claim.registers);
        let narrower = claims
            .iter()
            .flat_map(|claim| &claim.narrower)
            .map(|part| part.1);
        for room in sets.chain(narrower).chain([union(claims)]).sorted().dedup() {
            self.confine(claims, room);
        }
    }

    /// The variables that count equal values once.
    fn count_once(&mut self, equal: &[Part]) -> SmallVec<[Variable; 4]> {
        if let [only] = equal {
            return only.1.clone();
        }
        let variables = equal.iter().flat_map(|part| &part.1);
        let key = self.columns(variables);
        let each = equal.iter().map(|part| part.1.iter().sum());
        let shared = self.shared.entry(key);
        smallvec![*shared.or_insert_with(|| self.rows.shared(each.collect()))]
    }

    fn columns<'v>(&self, variables: impl Iterator<Item = &'v Variable>) -> Vec<usize> {
        let columns = variables.map(|&variable| self.rows.model.position(variable));
        columns.sorted().collect()
    }

    fn confine(&mut self, claims: &[Claim], room: Registers) {
        let (optional, saved) = self.optional_saves(room);
        let free = (room - optional).len();
        if claims.len() <= free {
            return;
        }
        let confined = claims.iter().flat_map(|claim| claim.within(room));
        let confined = confined.sorted_by_key(|part| part.0).collect_vec();
        let groups = || confined.chunk_by(|a, b| a.0 == b.0);
        if groups().count() <= free {
            return;
        }
        let variables = groups()
            .flat_map(|equal| self.count_once(equal))
            .collect_vec();
        let key = (self.columns(variables.iter().chain(&saved)), free);
        if self.capacities.insert(key) {
            self.rows.capacity(&variables, free, &saved);
        }
    }
}

fn union(claims: &[Claim]) -> Registers {
    (claims.iter()).fold(Registers::EMPTY, |all, claim| all | claim.registers)
}
