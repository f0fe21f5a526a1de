//! The frame's part of the model: the saves, and the region in which they stand.

use super::builder::Builder;
use super::shape::Shape;
use super::state::State;
use super::variables::{Pairs, Saves};
use crate::allocate::{Need, Padding, Registers};
use crate::core::Cost;
use good_lp::{Expression, Variable};
use itertools::Itertools;

impl Builder<'_> {
    /// Pays for `item` in the innermost region, and by one variable for each depth outside of it.
    fn pay_in_frame(&mut self, name: &str, item: &Expression, costs: Vec<Cost>) -> Vec<Variable> {
        self.rows.model.add_cost(item, costs[costs.len() - 1]);
        let steps = costs.iter().tuple_windows().enumerate();
        let outer = steps.map(|(depth, (here, inside))| {
            let due = self
                .rows
                .model
                .binary(format!("{name}_in_{depth}"), here - inside);
            self.frame.outer.push((due, depth, item.clone()));
            due
        });
        let outer = outer.collect_vec();
        self.rows.nest(&outer, item);
        outer
    }

    fn by_depth(&self, cost: impl Fn(usize) -> Cost) -> Vec<Cost> {
        (0..=self.vars.costs.innermost()).map(cost).collect()
    }

    /// A callee-saved register is paid for once, and the registers of a class in order.
    pub fn add_saves(&mut self) {
        let (target, written) = (self.vars.target, self.vars.function.always_written());
        let depths = 0..self.vars.costs.innermost();
        let outside = |depth| self.rows.model.binary(format!("outside_{depth}"), 0);
        self.vars.outside = depths.clone().map(outside).collect();
        self.rows.model.decide_first(&self.vars.outside);
        self.frame.by_depth = vec![Vec::new(); depths.len()];
        for class in self.vars.shape.classes.clone() {
            let optional = (class & target.callee_saved & target.allocatable) - written;
            let (mut saved, mut outer) = (Vec::new(), vec![Vec::new(); depths.len()]);
            for register in optional.iter() {
                let name = format!("saved_{register}");
                let save = self.rows.model.binary(name.clone(), 0);
                let costs = self.by_depth(|depth| self.vars.costs.save(optional, depth));
                let dues = self.pay_in_frame(&name, &save.into(), costs);
                outer
                    .iter_mut()
                    .zip(dues)
                    .for_each(|(all, due)| all.push(due));
                saved.push(save);
            }
            self.rows.order(&saved);
            self.vars.saves.push(Saves {
                optional,
                saved,
                outer,
            });
        }
        for &padding in &self.vars.function.frame.paddings {
            self.add_pairs(padding);
        }
    }

    /// A model sees pairs only if it can count the saves among their registers.
    fn add_pairs(&mut self, padding: Padding) {
        let registers = padding.registers & self.vars.target.callee_saved;
        let classes = self.vars.saves.iter();
        let classes = classes.filter(|class| !(class.optional & registers).is_empty());
        if classes.clone().any(|c| !c.optional.is_subset(registers)) {
            return;
        }
        let classes = classes.map(|class| class.saved.clone()).collect_vec();
        let saved = classes.concat();
        let forced = (registers & self.vars.function.always_written()).len() + padding.others;
        let (model, bank) = (&mut self.rows.model, self.vars.pairs.len());
        let pairs = 0..(forced + saved.len()).div_ceil(2);
        let begun = pairs.map(|k| model.binary(format!("pair_{bank}_{k}"), 0));
        let (begun, name) = (begun.collect_vec(), format!("odd_{bank}"));
        let odd = model.binary(name.clone(), 0);
        self.rows.pairs(&saved, forced, odd, &begun);
        self.rows.order(&begun);
        self.rows.begun(&begun, forced, &classes);
        let costs = self.by_depth(|depth| self.vars.costs.padding(padding, depth));
        self.pay_in_frame(&name, &odd.into(), costs);
        self.vars.pairs.push(Pairs {
            padding,
            begun,
            odd,
        });
    }

    /// With one register to a class, the order holds among those that nothing tells apart.
    pub fn order_alike_registers(&mut self) {
        let function = self.vars.function;
        // Pairs tell all registers apart.
        let has_pairs = function.instructions.iter().any(|i| i.pair.is_some());
        if has_pairs || !self.vars.shape.names_registers() {
            return;
        }
        for alike in Shape::interchangeable(function, self.vars.target).classes {
            let saves = alike.iter().map(|register| &self.vars.saves[register]);
            let saved = saves.clone().flat_map(|saves| saves.saved.iter().copied());
            self.rows.order(&saved.collect_vec());
            let optional = saves.flat_map(|saves| saves.optional.iter()).collect();
            self.vars.paid_in_order.push(optional);
        }
    }

    pub fn depth(&self) -> usize {
        self.vars.function.blocks[self.block].depth
    }

    /// Notes that the block at hand needs the frame if this state has a callee-saved register.
    pub fn note_registers(&mut self, state: &State) {
        let (depth, vars) = (self.depth(), &self.vars);
        if let Some(uses) = self.frame.by_depth.get_mut(depth) {
            let saved = state.held.iter().filter(|&&(class, _)| {
                (vars.shape.classes[class] & state.registers).is_subset(vars.target.callee_saved)
            });
            uses.push(saved.map(|&(_, x)| x).sum());
        }
    }

    /// Notes that the block at hand uses a slot as far as this is above 0.
    pub fn note_slot(&mut self, access: impl Fn() -> Expression) {
        let (depth, frame) = (self.depth(), &self.vars.function.frame);
        if let Some(uses) = self.frame.by_depth.get_mut(depth) {
            uses.push(access());
        }
        if frame.need != Need::Fixed && frame.setup > 0 {
            self.frame.slots.push(access());
        }
    }

    /// Once all uses are known: how far out the frame stands, and what every allocation pays for it.
    pub fn place_frame(&mut self) {
        let (function, costs) = (self.vars.function, &self.vars.costs);
        let forced = function.always_written() & self.vars.target.callee_saved;
        let saves = |depth| {
            forced
                .iter()
                .map(move |r| costs.save(Registers::only(r), depth))
        };
        let is_set_up = match function.frame.need {
            Need::Fixed => true,
            Need::Slots => false,
            Need::SlotsOrSaves => !forced.is_empty(),
        };
        let fixed =
            self.by_depth(|d| saves(d).sum::<Cost>() + Cost::from(is_set_up) * costs.setup(d));
        let setups = self.by_depth(|depth| costs.setup(depth));
        self.rows.model.constant += fixed[fixed.len() - 1];
        let mut further = Expression::default();
        for (depth, mut uses) in std::mem::take(&mut self.frame.by_depth)
            .into_iter()
            .enumerate()
        {
            let outside = self.vars.outside[depth];
            uses.push(std::mem::replace(&mut further, outside.into()));
            self.rows
                .outside(outside, uses, fixed[depth] - fixed[depth + 1]);
        }
        if !is_set_up && function.frame.setup > 0 {
            let mut uses = std::mem::take(&mut self.frame.slots);
            if function.frame.need == Need::SlotsOrSaves {
                let firsts = self.vars.saves.iter().filter_map(|c| c.saved.first());
                uses.extend(firsts.map(|&first| Expression::from(first)));
            }
            let set_up = self.rows.setup(uses);
            self.pay_in_frame("setup", &set_up, setups);
        }
        for (due, depth, item) in std::mem::take(&mut self.frame.outer) {
            self.rows.outer(due, item, self.vars.outside[depth]);
        }
    }
}
