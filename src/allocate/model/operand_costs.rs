//! What an instruction costs by the places of its operands.

use super::builder::Builder;
use super::rows::CopyPlaces;
use super::state::Placed;
use crate::allocate::Registers;
use crate::allocate::ir::surroundings::Surroundings;
use crate::core::Cost;
use good_lp::Expression;
use itertools::Itertools;

impl Builder<'_> {
    /// `placed` has the inputs as they are read, and the results as they are written.
    pub fn add_operand_costs(&mut self, at: usize, placed: &[Placed], around: &Surroundings) {
        let (function, instruction) = (self.vars.function, &self.vars.function.instructions[at]);
        match placed {
            [] => {}
            [result, source] if instruction.is_copy => self.add_copy(at, result, source, around),
            [result] if function.can_omit(instruction) => self.add_definition(at, result),
            _ => self.note_work(|| 1.into()),
        }
        self.add_preferences(at, placed);
        for index in 0..instruction.surcharges.len() {
            self.add_surcharge(at, index, placed, around);
        }
    }

    /// A definition that can be omitted.
    fn add_definition(&mut self, at: usize, result: &Placed) {
        let operand = self.vars.function.instructions[at].operands[0];
        for class in result.classes() {
            let registers = self.vars.shape.classes[class] & operand.allowed;
            let cost = self.vars.costs.definition(at, registers);
            self.rows.model.add_cost(&result.x(class), cost);
        }
        let cost = self.vars.costs.definition(at, Registers::EMPTY);
        self.rows.model.add_cost(&result.f(), cost);
        self.note_work(|| result.y() + result.f());
    }

    fn add_copy(&mut self, at: usize, result: &Placed, source: &Placed, around: &Surroundings) {
        let (function, instruction) = (self.vars.function, &self.vars.function.instructions[at]);
        let [to, from] = [0, 1].map(|position| instruction.operands[position].value);
        let may_share = function.pinned_copy(instruction).is_some()
            || self.vars.equalities[at].writing.holds(to, from);
        let is_rival = around.source_survives && !may_share;
        let source_after = is_rival.then(|| self.place_of(from));
        let copy = CopyPlaces {
            result,
            source,
            source_after: &source_after.unwrap_or_default(),
        };
        let mut paid = Expression::default();
        for class in result.classes() {
            let is_hidden = self.vars.shape.sees_copies && self.vars.shape.classes[class].len() > 1;
            match self.kept_copy(at, None, Some(class)) {
                0 => self.note_work(|| copy.excess(class)),
                cost if is_hidden => paid += self.rows.hidden_copy(&copy, class, cost),
                cost => paid += self.rows.copy(&copy, class, cost),
            }
        }
        self.note_work(|| paid.clone());
        let from = |class| self.kept_copy(at, Some(class), None);
        let (least, most) = (
            self.vars.costs.kept_copy(at),
            source.classes().map(from).max(),
        );
        if let Some(most) = most.filter(|&most| most > least) {
            // A mixed class can have a register that is dear as a source, and is the result's too.
            let is_dear = |class| source.classes().contains(&class) && from(class) == most;
            let is_cheaper =
                |class| self.kept_copy(at, None, Some(class)) == least && !is_dear(class);
            let (cheaper, from_cheaper) = (result.x_in(is_cheaper), source.x_in(|c| !is_dear(c)));
            self.rows.dear_source(cheaper, from_cheaper, most - least);
        }
        if let Some((from, to)) = source.state.zip(result.state).filter(|_| least > 0) {
            self.link(from, to, paid);
        }
    }

    /// The least that a copy costs, as far as its classes are known.
    fn kept_copy(&self, at: usize, from: Option<usize>, to: Option<usize>) -> Cost {
        let registers =
            |class: Option<usize>| class.map_or(Registers::EMPTY, |c| self.vars.shape.classes[c]);
        (self.vars.costs).kept_copy_between(at, registers(from), registers(to))
    }

    /// Only a model that names registers sees a pair.
    fn add_preferences(&mut self, at: usize, placed: &[Placed]) {
        let (instruction, costs) = (&self.vars.function.instructions[at], &self.vars.costs);
        let classes = &self.vars.shape.classes;
        for (position, operand) in instruction.operands.iter().enumerate() {
            let is_other = |class: usize| (classes[class] & operand.preferred).is_empty();
            let cost = costs.missed_preference(at);
            self.rows.preference(&placed[position], is_other, cost);
        }
        if let Some([first, second]) = instruction.pair.filter(|_| self.vars.shape.is_exact()) {
            self.rows
                .unpaired(&placed[first], &placed[second], costs.unpaired(at));
        }
    }

    fn add_surcharge(&mut self, at: usize, index: usize, placed: &[Placed], around: &Surroundings) {
        let instruction = &self.vars.function.instructions[at];
        let (surcharge, classes) = (&instruction.surcharges[index], &self.vars.shape.classes);
        let strays = |&(position, fitting): &(usize, Registers)| {
            let fitting = fitting & instruction.operands[position].allowed;
            placed[position].x_in(|class| (classes[class] & fitting).is_empty())
                - placed[position].f()
        };
        let mut misfits = surcharge.within.iter().map(strays).collect_vec();
        // Each input, and where it is afterwards if it lives on.
        let inputs = surcharge.over.iter().map(|&position| {
            let value = instruction.operands[position].value;
            (
                &placed[position],
                around.survives(value).then(|| self.place_of(value)),
            )
        });
        let inputs = inputs.collect_vec();
        let left = |(input, after): &(&Placed, Option<Placed>), class| {
            input.x(class) - after.iter().map(|after| after.x(class)).sum::<Expression>()
        };
        if !inputs.is_empty() {
            let all_left = |class| inputs.iter().map(|input| left(input, class)).sum();
            misfits.push(self.rows.apart(&placed[0], all_left));
        }
        let due = (self.rows).surcharge(misfits, self.vars.costs.surcharge(at, index));
        // The result has one input's register, unless it pays or another input makes way.
        let ending = inputs.iter().filter(|input| input.1.is_none());
        if let Ok(chosen) = ending.at_most_one()
            && let Some(chosen) = chosen.or(inputs.first())
            && let Some((from, to)) = chosen.0.state.zip(placed[0].state)
        {
            let others = inputs.iter().filter(|&input| !std::ptr::eq(input, chosen));
            let way =
                others.flat_map(|input| input.0.classes().map(move |class| left(input, class)));
            self.link(from, to, way.sum::<Expression>() + &due);
        }
        self.vars.surcharges.insert((at, index), due);
    }
}
