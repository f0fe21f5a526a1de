//! Gives a model's solution its registers, by solving one coalescing problem for each bank.

use super::split::Split;
use super::splitting::Naming;
use super::variables::{Saves, Variables};
use crate::allocate::{Allocation, Function, Register, Registers, Target, Task};
use crate::coalesce::{self, Coalescer, MAX_WEIGHT, Node, Problem};
use crate::core::Session;
use crate::core::catalog::Named;
use crate::mip::Model;
use crate::{Deadline, Error, Result, Status};
use itertools::Itertools;
use std::path::Path;

/// A model's solution whose decisions about spilling are integral, with its live ranges split everywhere.
pub(crate) struct Assignment<'a> {
    function: &'a Function,
    target: &'a Target,
    split: Split,
    /// The registers that the solution does not have to pay extra for.
    paid: Registers,
}

/// The coalescing problem of one bank.
pub(crate) struct Bank {
    pub problem: Problem,
    /// By color.
    pub registers: Vec<Register>,
    /// For each node of the whole, its node here.
    nodes: Vec<Option<usize>>,
}

/// What coalescing made of a solution.
pub(crate) struct Assigned {
    pub allocation: Allocation,
    /// Whether its coalescing problems were solved to a proof.
    pub proven: bool,
}

/// The allocation that an integer solution of an exact model states.
pub(crate) fn as_stated(vars: &Variables, model: &Model, values: &[f64]) -> Result<Allocation> {
    let split = Split::new(
        vars,
        &|variable| values[model.position(variable)],
        Naming::AsStated,
    );
    let registers: Option<Vec<Register>> = split.allowed.iter().map(|set| set.single()).collect();
    let unreadable = || Error::Failure("the solver's solution names no allocation".into());
    Ok(split.allocation(vars.function, &registers.ok_or_else(unreadable)?))
}

impl<'a> Assignment<'a> {
    pub(crate) fn new(vars: &'a Variables<'a>, model: &Model, values: &[f64]) -> Self {
        let value_of = |variable| values[model.position(variable)];
        let mut split = Split::new(vars, &value_of, Naming::Open);
        split.narrow_roots();
        let mut paid = Registers::all(vars.target.register_count());
        for Saves {
            optional, saved, ..
        } in &vars.saves
        {
            // Of a class's registers, those that the most nodes accept are the ones paid for.
            let refusals = |&register: &Register| {
                split
                    .allowed
                    .iter()
                    .filter(|set| !set.contains(register))
                    .count()
            };
            let count = saved.iter().filter(|&&save| value_of(save) > 0.5).count();
            paid = paid
                - optional
                    .iter()
                    .sorted_by_cached_key(refusals)
                    .skip(count)
                    .collect();
        }
        Self::of(vars.function, vars.target, split, paid)
    }

    /// The assignment of any split graph whose roots have been narrowed.
    pub fn of(function: &'a Function, target: &'a Target, split: Split, paid: Registers) -> Self {
        Self {
            function,
            target,
            split,
            paid,
        }
    }

    /// Writes one graph for each bank.
    pub fn write_graphs(&self, task: &Task, folder: &Path, usable: Registers) -> Result<()> {
        self.banks(usable)?.iter().try_for_each(|bank| {
            let kind = format!("k{}", bank.registers.len());
            task.write(folder, &kind, "", bank.problem.to_string())
        })
    }

    fn bank(&self, bank: Registers, usable: Registers) -> Result<Option<Bank>, String> {
        let (split, count) = (&self.split, self.target.register_count());
        let values = (count..split.allowed.len())
            .map(Node::new)
            .filter(|&node| split.root(node) == node);
        let values = values
            .filter(|&node| !(split.allowed[node] & bank).is_empty())
            .collect_vec();
        let open = values
            .iter()
            .fold(Registers::EMPTY, |open, &node| open | split.allowed[node]);
        let registers = (open & usable).iter().collect_vec();
        if registers.is_empty() {
            return Ok(None);
        }
        let mut nodes = vec![None; split.allowed.len()];
        for (index, node) in registers
            .iter()
            .map(|r| r.register())
            .chain(values.iter().copied())
            .enumerate()
        {
            nodes[node] = Some(index);
        }
        let nodes = (0..nodes.len())
            .map(|node| nodes[split.root(Node::new(node))])
            .collect_vec();
        let mut problem = Problem::new(registers.len() + values.len(), registers.len())?;
        for ((index, &node), (color, &register)) in
            itertools::iproduct!(values.iter().enumerate(), registers.iter().enumerate())
        {
            if !split.allowed[node].contains(register) {
                problem.add_interference(color, registers.len() + index)?;
            }
        }
        let pairs = split
            .rivals()
            .filter_map(|(u, v)| Some([nodes[u]?, nodes[v]?]));
        for [u, v] in pairs.sorted_unstable().dedup() {
            problem.add_interference(u, v)?;
        }
        for affinity in &split.affinities {
            if let Some((u, v)) = nodes[affinity.u].zip(nodes[affinity.v]) {
                problem.add_affinity(u, v, affinity.weight.min(MAX_WEIGHT - problem.weight()))?;
            }
        }
        Ok(Some(Bank {
            problem,
            registers,
            nodes,
        }))
    }

    /// The coalescing problems over the `usable` registers, for the banks that hold any value.
    pub(crate) fn banks(&self, usable: Registers) -> Result<Vec<Bank>> {
        let banks = self
            .target
            .banks
            .iter()
            .map(|&bank| self.bank(bank, usable).transpose());
        banks
            .flatten()
            .try_collect()
            .map_err(|why| Error::Failure(format!("the split graph: {why}")))
    }

    fn color(
        &self,
        coalescer: &Named<dyn Coalescer>,
        usable: Registers,
        (deadline, seed): (Deadline, u64),
    ) -> Result<Option<Assigned>> {
        let machine = Registers::all(self.target.register_count());
        let mut registers: Vec<Option<Register>> = machine.iter().map(Some).collect();
        registers.resize(self.split.allowed.len(), None);
        let mut proven = true;
        // Smallest first, so that the time left goes to the bank that can use it.
        let banks = self.banks(usable)?;
        for (index, bank) in banks
            .iter()
            .sorted_by_key(|bank| bank.problem.nodes())
            .enumerate()
        {
            let seconds = deadline.remaining().as_secs_f64() / (banks.len() - index) as f64;
            let session = Session::new(seconds).with_seed(seed);
            let answer = coalescer.solve(&coalesce::Task::new(&bank.problem, &session))?;
            let Some(coloring) = answer.coloring else {
                return Ok(None);
            };
            proven &= answer.status == Status::Optimal;
            for (register, node) in registers.iter_mut().zip(&bank.nodes) {
                *register = register.or(node.map(|node| bank.registers[coloring[node]]));
            }
        }
        let registers: Option<Vec<Register>> = registers.into_iter().collect();
        Ok(registers.map(|registers| Assigned {
            allocation: self.split.allocation(self.function, &registers),
            proven,
        }))
    }

    /// The allocation that `coalescer` makes of the solution; `None` if it finds no coloring.
    pub fn solve(
        &self,
        coalescer: &Named<dyn Coalescer>,
        deadline: Deadline,
        seed: u64,
    ) -> Result<Option<Assigned>> {
        let all = Registers::all(self.target.register_count());
        match self.color(coalescer, self.paid, (deadline, seed))? {
            None if self.paid != all => self.color(coalescer, all, (deadline, seed)),
            assigned => Ok(assigned),
        }
    }
}
