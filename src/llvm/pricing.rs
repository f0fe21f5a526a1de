//! Gives a lowered function the prices of the code that LLVM will build from it.

use super::encoding::{Encoding, RegisterOperand, Setting};
use super::facts::{self, Mention};
use super::layout::Place;
use super::lower::{Lowered, Source};
use super::operands::Binding;
use crate::allocate::{
    Function, Instruction, Objective, Origin, Price, Register, Registers, Role, Surcharge, Value,
    ValuePrices,
};
use itertools::Itertools;
use std::cmp::Reverse;

/// Prices that the exact models can rely on. A constant is seldom copied, so there the copy yields.
fn in_order(mut prices: ValuePrices, origin: Origin) -> ValuePrices {
    let dearest_copy = prices.copy.base + prices.copy.extra;
    if origin == Origin::Constant && dearest_copy > prices.fetch.base {
        prices.copy = Price::flat(prices.copy.base.min(prices.fetch.base));
    } else {
        prices.fetch.base = prices.fetch.base.max(dearest_copy);
    }
    prices.fetch.extra = prices.fetch.extra.min(prices.copy.base);
    prices
}

/// The part of a surcharge that an allocation decides, if there is one.
fn open_part(
    mut surcharge: Surcharge,
    instruction: &Instruction,
    around: &Function,
) -> Option<Surcharge> {
    let operands = &instruction.operands;
    let can_fit =
        |&(position, set): &(usize, Registers)| !(operands[position].allowed & set).is_empty();
    surcharge.within.iter().all(can_fit).then_some(())?;
    (surcharge.within).retain(|&(position, set)| !operands[position].allowed.is_subset(set));
    surcharge.within.dedup();
    let is_plain = |position: usize, role| {
        let operand = &operands[position];
        operand.role == role && !operand.foldable && !around.values[operand.value].pinned
    };
    if !(surcharge.over.iter()).all(|&input| is_plain(0, Role::Def) && is_plain(input, Role::Use)) {
        surcharge.over.clear();
    }
    (!surcharge.within.is_empty() || !surcharge.over.is_empty()).then_some(surcharge)
}

impl<'a> Lowered<'a> {
    pub fn add_prices(&mut self) {
        let mut lines = self
            .facts
            .blocks
            .iter()
            .flat_map(|block| &block.instructions);
        let target = self.target.clone();
        let setting = Setting {
            file: self.file,
            facts: self.facts,
            target: &target,
            reserved: self.reserved,
            has_calls: lines.any(|line| line.call && !line.terminator),
        };
        let encoding = (self.machine.section.encoding).map(|family| family.encoding(setting));
        let encoding = encoding.as_deref();
        let sizes = encoding.filter(|_| self.target.objective == Objective::Size);
        for value in self.function.all_values() {
            self.function.values[value].prices = self.value_prices(value, encoding);
        }
        for (index, &at) in self.constants.iter().enumerate() {
            let value = self.function.instructions[at].operands[0].value;
            let own = self.prices_with(value, Some(at), encoding);
            self.function.constants[index] = own.map(|own| in_order(own, Origin::Computed).fetch);
        }
        if let Some(sizes) = sizes {
            (0..self.sources.len()).for_each(|at| self.add_sizes(at, sizes));
        }
        self.find_vanishing_blocks();
        self.function.order = self.order();
        self.function.frame.setup = self.target.prices.frame;
        self.function.frame.save = sizes.and_then(Encoding::save);
        (encoding.iter()).for_each(|encoding| encoding.describe(&mut self.function.frame));
        if self.facts.shrink_wraps && !self.facts.returns_twice {
            let needy = self.needy_blocks();
            self.function.find_regions(&needy);
        }
    }

    /// LLVM's allocation order, by the commonest classes. It takes callee-saved registers last.
    fn order(&self) -> Vec<Register> {
        let classes = self.facts.virtuals.iter().filter_map(|each| each.class);
        let by_count = classes
            .counts()
            .into_iter()
            .map(|(class, count)| (Reverse(count), class));
        let members = (by_count.sorted()).flat_map(|(_, class)| &self.facts.classes[class].members);
        let ours = members.filter_map(|&member| self.file.covers(member).single());
        let is_saved = |&register: &Register| self.target.callee_saved.contains(register);
        ours.unique().sorted_by_key(is_saved).collect()
    }

    /// The name of a register that could hold a value.
    fn sample(&self, value: Value, part: facts::Part) -> Option<&'a str> {
        let mut class = self.function.values[value].class.iter();
        let physical = class.find_map(|register| self.file.part(self.view(value, register)?, part));
        physical.map(|physical| self.file.name(physical))
    }

    fn value_prices(&self, value: Value, encoding: Option<&dyn Encoding>) -> Option<ValuePrices> {
        let origin = self.function.values[value].origin;
        let definition = (origin != Origin::Computed).then_some(self.definitions[value]);
        Some(in_order(
            self.prices_with(value, definition, encoding)?,
            origin,
        ))
    }

    /// A value's prices, if it is fetched by repeating the instruction at this position, or else loaded.
    fn prices_with(
        &self,
        value: Value,
        definition: Option<usize>,
        encoding: Option<&dyn Encoding>,
    ) -> Option<ValuePrices> {
        let (register, prices) = (self.sample(value, 0)?, &self.target.prices);
        let definition = definition.and_then(|at| Some(self.sources[at].as_ref()?.line));
        if definition.is_some_and(|line| line.opcode == "IMPLICIT_DEF") {
            return None;
        } else if let Some(sizes) = encoding.filter(|_| self.target.objective == Objective::Size) {
            let moves = sizes.moves(register, self.facts.classes[self.width(value).class].bytes);
            let fetch = definition.and_then(|line| sizes.definition(line, register));
            return Some(ValuePrices {
                fetch: fetch.unwrap_or(moves.fetch),
                ..moves
            });
        }
        let repeat = |line: &facts::Instruction| {
            let first = match line.loads_argument || line.loads_pool {
                true => prices.load,
                false => prices.rematerialize,
            };
            first + encoding.map_or(0, |encoding| encoding.length(line) - 1) * prices.rematerialize
        };
        Some(ValuePrices {
            copy: Price::flat(prices.copy),
            fetch: Price::flat(definition.map_or(prices.load, repeat)),
            store: prices.store,
        })
    }

    fn named(&self, at: usize, source: &Source) -> Vec<RegisterOperand<'a>> {
        let bound = source.line.mentions.iter().zip(&source.bindings);
        let named = |(mention, binding): (&Mention, &Binding)| {
            let (operand, value) = match *binding {
                Binding::Operand(position) => (
                    Some(position),
                    Some(self.function.instructions[at].operands[position].value),
                ),
                Binding::Arbitrary(value, _) => (None, Some(value)),
                Binding::Verbatim => (None, None),
            };
            let sample = value.and_then(|value| self.sample(value, mention.part));
            RegisterOperand {
                at: mention.at,
                operand,
                sample: sample.unwrap_or(self.file.name(mention.physical)),
            }
        };
        bound.filter(|pair| !pair.0.implicit).map(named).collect()
    }

    fn add_sizes(&mut self, at: usize, sizes: &dyn Encoding) {
        let Some(source) = &self.sources[at] else {
            return;
        };
        let (named, instruction) = (self.named(at, source), &self.function.instructions[at]);
        if let (true, Some(from)) = (instruction.is_copy, named.last()) {
            self.function.instructions[at].copy_price = Some(sizes.moves(from.sample, 0).copy);
        } else if !self.function.can_omit(instruction) {
            let all = sizes.surcharges(source.line, &named).into_iter();
            let open = all.filter_map(|each| open_part(each, instruction, &self.function));
            self.function.instructions[at].surcharges = open.collect();
        }
    }

    /// The blocks on critical edges: ours, and those that LLVM has made for the copies of a φ.
    /// One that is entered and left without a jump costs none.
    fn find_vanishing_blocks(&mut self) {
        let (function, predecessors) = (&self.function, self.function.predecessors());
        let can_be_idle = |at: usize| {
            let (instruction, source) = (&function.instructions[at], self.sources[at].as_ref());
            let is_jump = |line: &facts::Instruction| line.barrier && line.targets.len() == 1;
            instruction.is_copy
                || function.can_omit(instruction)
                || (instruction.operands.is_empty() && source.is_none_or(|s| is_jump(s.line)))
        };
        let may_vanish = |index: usize| {
            let block = &function.blocks[index];
            let (&[before], &[next]) = (&predecessors[index][..], &block.successors[..]) else {
                return false;
            };
            let is_in_line = match &self.places[index] {
                Place::Edge(edge) => edge.falls_through,
                Place::Code { block: own, .. } => {
                    let is_after = |ours: usize, theirs: usize| matches!(self.places[ours], Place::Code { block, .. } if block == theirs);
                    self.facts.blocks[*own].landing_pad
                        || (is_after(before, own - 1) && is_after(next, own + 1))
                }
            };
            let is_critical =
                function.blocks[before].successors.len() > 1 && predecessors[next].len() > 1;
            is_critical && !is_in_line && block.positions().all(can_be_idle)
        };
        let all = (0..function.blocks.len()).map(may_vanish).collect_vec();
        (self.function.blocks.iter_mut().zip(all)).for_each(|(block, may)| block.may_vanish = may);
    }

    /// The blocks that need the frame in every allocation. If there are none, the one with the
    /// most instructions is the likeliest to.
    fn needy_blocks(&self) -> Vec<usize> {
        let (function, saved) = (&self.function, self.target.callee_saved);
        let needs_frame = |at: usize| {
            let mut operands = function.instructions[at].operands.iter();
            let is_stacked = |line: &facts::Instruction| {
                line.adjusts_stack || line.form.contains('f') || (line.call && !line.terminator)
            };
            operands.any(|o| function.values[o.value].pinned && o.allowed.is_subset(saved))
                || (self.sources[at].as_ref()).is_some_and(|source| is_stacked(source.line))
        };
        let blocks = function.blocks.iter();
        let needy = blocks
            .clone()
            .positions(|block| block.positions().any(needs_frame));
        let largest = blocks.position_max_by_key(|block| block.instructions.len());
        Some(needy.collect_vec())
            .filter(|all| !all.is_empty())
            .unwrap_or(largest.into_iter().collect())
    }
}
