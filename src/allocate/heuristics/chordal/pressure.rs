//! Spilling before coloring: values go to memory until each instruction has the registers it needs.

use crate::allocate::cost::CostModel;
use crate::allocate::heuristics::spills;
use crate::allocate::ir::surroundings::{Phases, Surroundings};
use crate::allocate::{Function, Location, Registers, Task, Value};
use crate::coalesce::matching::Matching;

pub(super) struct Spiller<'a> {
    function: &'a Function,
    around: &'a [Surroundings],
    /// By value: its spill cost for each instruction that it is live into.
    pub weights: Vec<f64>,
    /// By value.
    pub spilled: Vec<bool>,
}

/// The need for a register.
struct Claim {
    /// `None` for spill code.
    value: Option<Value>,
    /// Claims that spilling would not remove come first.
    rank: f64,
    allowed: Registers,
    /// Whether it holds as the instruction reads, and as it writes.
    phases: Phases<bool>,
}

impl<'a> Spiller<'a> {
    pub fn new(task: &Task<'a>, around: &'a [Surroundings]) -> Self {
        let (function, model) = (task.function, CostModel::new(task.function, task.target));
        let (mut costs, mut lengths) = (
            vec![0; function.values.len()],
            vec![1; function.values.len()],
        );
        for (at, instruction) in function.instructions.iter().enumerate() {
            around[at].values().for_each(|value| lengths[value] += 1);
            for (position, operand) in instruction.operands.iter().enumerate() {
                costs[operand.value] += spills::cost(function, &model, at, position);
            }
        }
        let weights = costs
            .iter()
            .zip(lengths)
            .map(|(&cost, length)| cost as f64 / f64::from(length));
        Self {
            function,
            around,
            weights: weights.collect(),
            spilled: vec![false; function.values.len()],
        }
    }

    fn claims(&self, at: usize) -> Vec<Claim> {
        let (function, around) = (self.function, &self.around[at]);
        let instruction = &function.instructions[at];
        let mut claims = Vec::new();
        for value in around.survivors().filter(|&value| !self.spilled[value]) {
            let class = function.values[value].class - instruction.clobbers;
            let reads = instruction.reads().filter(|operand| operand.value == value);
            let allowed = reads.fold(class, |allowed, operand| allowed & operand.allowed);
            claims.push(Claim {
                value: Some(value),
                rank: self.weights[value],
                allowed,
                phases: Phases::both(true),
            });
        }
        let mut may_fold = true;
        for (position, operand) in instruction.operands.iter().enumerate() {
            let (value, is_spilled) = (operand.value, self.spilled[operand.value]);
            let is_counted = !is_spilled && around.survives(value);
            if function.values[value].pinned
                || is_counted
                || spills::twin(instruction, position).is_some()
            {
                continue;
            }
            match spills::without_register(function, instruction, position, may_fold)
                .filter(|_| is_spilled)
            {
                Some(location) => may_fold &= location != Location::Memory,
                None => claims.push(Claim {
                    value: (!is_spilled).then_some(value),
                    rank: f64::INFINITY,
                    allowed: operand.allowed,
                    phases: Phases::of(operand.role),
                }),
            }
        }
        claims.sort_by(|a, b| b.rank.total_cmp(&a.rank));
        claims
    }

    /// The first value that finds no register at an instruction, after all heavier ones have theirs.
    fn excess(&self, at: usize) -> Option<Value> {
        let (mut reading, mut writing) = (Matching::default(), Matching::default());
        self.claims(at).into_iter().find_map(|claim| {
            let allowed = claim.allowed - self.around[at].busy.during(claim.phases).union();
            let fits = (!claim.phases.reading || reading.add(allowed))
                && (!claim.phases.writing || writing.add(allowed));
            claim.value.filter(|_| !fits)
        })
    }

    /// Spills until the pressure fits everywhere.
    pub fn lower(&mut self) {
        for at in 0..self.function.instructions.len() {
            while let Some(value) = self.excess(at) {
                self.spilled[value] = true;
            }
        }
    }
}
