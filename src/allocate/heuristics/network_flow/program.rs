//! The network as an integer program: one 0/1 variable for each commodity and arc.

use super::network::{Action, Arc, Network};
use super::segment::{ENTRY, EXIT};
use crate::Result;
use crate::allocate::{Allocation, Location, Register, Task};
use crate::mip::cutting::{CuttingPlanes, NoCuts};
use crate::mip::{Effort, Model, Progress, Search, SolverKind};
use good_lp::{Expression, Variable, constraint};
use std::collections::BTreeMap;

pub(super) struct FlowProgram<'a> {
    network: &'a Network<'a>,
    pub model: Model,
    /// By segment: its arcs in order, each with its instruction.
    flows: Vec<Vec<(usize, Arc, Variable)>>,
}

impl<'a> FlowProgram<'a> {
    pub fn new(network: &'a Network<'a>) -> Self {
        let mut program = Self {
            network,
            model: Model::default(),
            flows: Vec::new(),
        };
        program.conserve();
        program.limit();
        program.charge_copies();
        program
    }

    /// One unit enters each segment and leaves it, in the states of its boundaries.
    fn conserve(&mut self) {
        let (network, model) = (self.network, &mut self.model);
        let mut shares: Vec<Vec<Variable>> = Vec::new();
        for boundary in 0..network.boundaries.len() {
            let states: Vec<_> = (0..network.states())
                .map(|state| model.fraction(format!("b_{boundary}_{state}")))
                .collect();
            model.require(
                "boundary",
                constraint!(states.iter().sum::<Expression>() == 1),
            );
            shares.push(states);
        }
        for segment in &network.segments {
            // The last layer of one point is the first of the next.
            let (mut balances, mut flows) = (BTreeMap::<usize, Expression>::new(), Vec::new());
            for (index, &point) in segment.points.iter().enumerate() {
                network.arcs(segment, point, &mut |arc| {
                    let flow = model.binary(
                        format!("f_{}_{}_{}", segment.value, point.at, flows.len()),
                        arc.cost,
                    );
                    *balances
                        .entry(index * network.after() + arc.from)
                        .or_default() -= flow;
                    *balances
                        .entry(index * network.after() + arc.to)
                        .or_default() += flow;
                    flows.push((point.at, arc, flow));
                });
            }
            for (end, first, sign) in [
                (ENTRY, 0, 1.0),
                (EXIT, segment.points.len() * network.after(), -1.0),
            ] {
                let Some(boundary) = segment.ends[end] else {
                    *balances.entry(first + network.memory()).or_default() += sign;
                    continue;
                };
                for (state, &share) in shares[boundary].iter().enumerate() {
                    *balances.entry(first + state).or_default() += sign * share;
                }
            }
            balances
                .into_values()
                .for_each(|balance| model.require("flow", constraint!(balance == 0)));
            self.flows.push(flows);
        }
    }

    /// The bundle constraints: one value in a register, and one folded operand in an instruction.
    fn limit(&mut self) {
        let (network, model) = (self.network, &mut self.model);
        let save = |register: Register| {
            (
                register,
                model.binary(format!("save_{register}"), network.save_cost(register)),
            )
        };
        let saves: BTreeMap<_, _> = network.dear.iter().map(save).collect();
        let mut loads = BTreeMap::<_, Expression>::new();
        let mut folds = BTreeMap::<_, Expression>::new();
        for &(at, arc, flow) in self.flows.iter().flatten() {
            for (phase, held) in arc.holds.in_order().into_iter().enumerate() {
                held.iter()
                    .for_each(|register| *loads.entry((at, phase, register)).or_default() += flow);
            }
            if arc.folds() {
                *folds.entry(at).or_default() += flow;
            }
        }
        for ((_, _, register), load) in loads {
            let capacity = saves
                .get(&register)
                .map_or(Expression::from(1), |&save| save.into());
            model.require("bundle", constraint!(load <= capacity));
        }
        folds
            .into_values()
            .for_each(|load| model.require("fold", constraint!(load <= 1)));
    }

    /// A copy between two commodities stays if it writes a register that it does not read.
    fn charge_copies(&mut self) {
        let (function, model) = (self.network.function, &mut self.model);
        let mut surplus = BTreeMap::<usize, BTreeMap<Register, Expression>>::new();
        for &(at, arc, flow) in self
            .flows
            .iter()
            .flatten()
            .filter(|flow| function.instructions[flow.0].is_copy)
        {
            let Action::Cross(places) = arc.action else {
                continue;
            };
            for (place, sign) in places.in_order().into_iter().zip([-1.0, 1.0]) {
                if let Some(Location::Register(register)) = place {
                    *surplus.entry(at).or_default().entry(register).or_default() += sign * flow;
                }
            }
        }
        for (at, instruction) in function.instructions.iter().enumerate() {
            let is_free = instruction
                .operands
                .iter()
                .all(|operand| !function.values[operand.value].pinned);
            if let Some(registers) = surplus.remove(&at).filter(|_| is_free) {
                let stays = model.binary(format!("copy_{at}"), self.network.costs.kept_copy(at));
                registers
                    .into_values()
                    .for_each(|excess| model.require("copy", constraint!(excess <= stays)));
            }
        }
    }

    fn allocation(&self, model: &Model, values: &[f64]) -> Allocation {
        let mut allocation = self.network.blank();
        for (segment, flows) in self.network.segments.iter().zip(&self.flows) {
            let used = flows
                .iter()
                .filter(|flow| values[model.position(flow.2)] > 0.5);
            let path: Vec<_> = used.map(|&(at, arc, _)| (at, arc)).collect();
            self.network.apply(segment.value, &path, &mut allocation);
        }
        allocation
    }

    /// Offers each solution as the solver finds it, and calls `progress` after each event.
    pub fn solve(
        mut self,
        task: &Task,
        solver: &SolverKind,
        mut progress: impl FnMut(),
    ) -> Result<()> {
        task.session.record().columns += self.model.columns.len();
        task.session.record().rows += self.model.rows.len();
        let mut planes = CuttingPlanes::new(std::mem::take(&mut self.model), solver, task.session);
        let mut observer = |found: Progress| {
            match found {
                Progress::Bound(bound) => task.raise_model_bound(bound.value),
                Progress::Solution(model, values) => {
                    task.offer(self.allocation(model, values))?;
                }
            }
            progress();
            Ok(())
        };
        let search = Search {
            session: task.session,
            start: None,
            deadline: task.session.deadline,
            effort: Effort::Standard,
            observer: &mut observer,
        };
        planes.branch(&mut NoCuts, search).map(drop)
    }
}
