//! Bergner's interference regions: a range is spilled only where one register is not free for it.

use super::ranges::Ranges;
use super::spills::{self, Region, Spills};
use crate::allocate::cost::CostModel;
use crate::allocate::{Function, Liveness, Register, Registers, Task, Value};
use crate::core::Cost;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The instructions at which a value lives or appears, each with the registers that it cannot have.
type Course = Vec<(usize, Registers)>;

struct Planner<'a> {
    function: &'a Function,
    costs: CostModel<'a>,
    /// By instruction: the instructions that can run just before it.
    predecessors: Vec<Vec<usize>>,
}

fn predecessors(function: &Function) -> Vec<Vec<usize>> {
    let mut all = Vec::new();
    for (block, before) in function.blocks.iter().zip(function.predecessors()) {
        let ends = before
            .iter()
            .map(|&other| function.blocks[other].instructions.end - 1);
        all.push(ends.collect());
        all.extend(block.positions().skip(1).map(|at| vec![at - 1]));
    }
    all
}

impl Planner<'_> {
    /// The region in which a value gives up `register`, and the cost of its spill code.
    fn plan(&self, value: Value, course: &Course, register: Register) -> (Cost, Region) {
        let (function, costs) = (self.function, &self.costs);
        let home = Registers::only(register);
        let mut region = Region::default();
        for &(at, _) in course.iter().filter(|point| point.1.contains(register)) {
            // No reload can stand before a glued instruction.
            let is_glued = |&next: &usize| function.instructions.get(next).is_some_and(|i| i.glued);
            region.inside.insert(at);
            region.inside.extend((at + 1..).take_while(is_glued));
        }
        let (mut cost, mut needed) = (0, Vec::new());
        for &(at, _) in course {
            let instruction = &function.instructions[at];
            for position in instruction.operands.iter().positions(|o| o.value == value) {
                let role = instruction.operands[position].role;
                if region.inside.contains(&at) {
                    cost += spills::cost(function, costs, at, position);
                } else {
                    cost += Cost::from(role.writes()) * costs.spill(at, value);
                    needed.extend(role.reads().then_some(at));
                }
            }
        }
        // From each read outside, back to the writes or to the region's edge.
        while let Some(at) = needed.pop() {
            let before = &self.predecessors[at];
            if !before.iter().any(|last| region.inside.contains(last)) {
                let passes = |last: usize| {
                    function.instructions[last]
                        .writes()
                        .all(|o| o.value != value)
                };
                needed.extend(
                    before
                        .iter()
                        .filter(|&&last| region.held_after.insert(last) && passes(last)),
                );
            } else if !region.reloads.contains(&at) {
                region.reloads.push(at);
                cost += costs.fetch(at, value, home);
            }
        }
        (cost, region)
    }
}

/// The cheapest region of each loser for which one beats spilling it everywhere.
///
/// A value that has a region already gets no other, so the rounds end.
pub(super) fn choose(
    task: &Task,
    liveness: &Liveness,
    (ranges, spills): (&Ranges, &Spills),
    registers: &[Option<Register>],
    losers: &[Value],
) -> FxHashMap<Value, Region> {
    let function = task.function;
    let fresh = losers
        .iter()
        .filter(|value| !spills.regions.contains_key(value));
    let mut courses: FxHashMap<Value, Course> = fresh.map(|&value| (value, Vec::new())).collect();
    liveness.sweep(function, |at, _, live| {
        let instruction = &function.instructions[at];
        let held = live
            .members()
            .iter()
            .filter(|&&value| spills.is_held_after(value, at));
        let nodes = held
            .filter_map(|&value| ranges.nodes[value])
            .chain(ranges.operands(at));
        let taken = instruction.clobbers | nodes.filter_map(|node| registers[node]).collect();
        let operands = instruction.operands.iter();
        let present = live
            .members()
            .iter()
            .map(|&value| (value, function.values[value].class));
        for (value, allowed) in present.chain(operands.map(|o| (o.value, o.allowed))) {
            let Some(course) = courses.get_mut(&value) else {
                continue;
            };
            let barred = taken | (function.values[value].class - allowed);
            match course.last_mut().filter(|point| point.0 == at) {
                Some(point) => point.1 = point.1 | barred,
                None => course.push((at, barred)),
            }
        }
    });
    let planner = Planner {
        function,
        costs: CostModel::new(function, task.target),
        predecessors: predecessors(function),
    };
    let cheapest = |(value, course): (Value, Course)| {
        let plans = function.values[value]
            .class
            .iter()
            .map(|r| planner.plan(value, &course, r));
        let (cost, region) = plans.min_by_key(|plan| plan.0)?;
        (cost < ranges.ranges[ranges.nodes[value]?].spill_cost).then_some((value, region))
    };
    courses.into_iter().filter_map(cheapest).collect()
}
