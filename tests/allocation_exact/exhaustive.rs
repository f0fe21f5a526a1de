//! The optimum of a tiny function, by trying every state of every value at every point.
//!
//! It follows models/allocation.md directly, and shares nothing with the integer programs.

use crate::equal::{self, Equal};
use itertools::{Itertools, iproduct};
use regopt::allocate::{
    Block, Function, Instruction, LiveSet, Liveness, Location, Need, Objective, Operand, Origin,
    Price, Register, Registers, Role, Target, Value,
};
use std::collections::BTreeMap;

/// Each live value's register, and whether its slot is up to date.
type State = BTreeMap<Value, (Option<Register>, bool)>;
/// The least cost of reaching each state.
type Costs = BTreeMap<State, u64>;
/// The source and destination of each copy of one step. Kept only where cycles cost extra.
type Copies = Vec<(Register, Register)>;

/// What is paid for before the search begins.
#[derive(Clone, Copy)]
struct Frame {
    usable: Registers,
    has_slots: bool,
    depth: usize,
}

/// What one block may do, and how often it runs.
#[derive(Clone, Copy)]
struct Rules {
    /// The registers that it may name for a value which is not pinned.
    registers: Registers,
    has_slots: bool,
    is_idle: bool,
    frequency: u64,
}

fn priced(price: Price, registers: impl IntoIterator<Item = Register>) -> u64 {
    let is_dear = registers.into_iter().any(|r| price.dearer.contains(r));
    price.base + price.extra * u64::from(is_dear)
}

struct Search<'a> {
    function: &'a Function,
    target: &'a Target,
    liveness: Liveness,
    /// By instruction: before it, and after it.
    equal: &'a [[Equal; 2]],
    frame: Frame,
    order: Vec<usize>,
    exits: BTreeMap<(usize, State), Costs>,
    best: u64,
}

/// How many of the copies are followed by others that lead back to their sources.
fn in_cycles(copies: &Copies) -> u64 {
    let returns = |&&(from, to): &&(Register, Register)| {
        let mut ends = vec![to];
        for _ in copies {
            let onward = copies.iter().filter(|copy| ends.contains(&copy.0));
            ends.extend(onward.map(|copy| copy.1).collect_vec());
        }
        ends.contains(&from)
    };
    copies.iter().filter(returns).count() as u64
}

fn relax<Key: Ord>(costs: &mut BTreeMap<Key, u64>, state: Key, cost: u64) {
    let known = costs.entry(state).or_insert(cost);
    *known = cost.min(*known);
}

impl Search<'_> {
    fn is_safe(&self, state: &State, equal: &Equal) -> bool {
        let kept = |(value, &(register, stored)): (&Value, &(Option<Register>, bool))| {
            let is_constant = self.function.values[*value].origin == Origin::Constant;
            register.is_some() || stored || is_constant || equal.constant(*value).is_some()
        };
        state.iter().all(kept)
    }

    fn moves(&self, mut costs: Costs, rules: Rules, equal: &Equal) -> Costs {
        let frequency = rules.frequency;
        let (prices, values) = (self.target.prices, &self.function.values);
        let live = costs
            .keys()
            .next()
            .map(|state| state.keys().copied().collect_vec());
        let live = live.unwrap_or_default();
        for &value in live
            .iter()
            .filter(|&&v| !values[v].pinned && values[v].origin == Origin::Computed)
        {
            for (mut state, cost) in costs.clone() {
                let from = state[&value].0;
                if rules.has_slots && from.is_some_and(|from| rules.registers.contains(from)) {
                    state.insert(value, (from, true));
                    let price = values[value].prices.map_or(prices.store, |own| own.store);
                    relax(&mut costs, state, cost + price * frequency);
                }
            }
        }
        // One value at a time, with collisions allowed until all have moved.
        let start = |(state, cost)| ((state, Copies::new()), cost);
        let mut partial: BTreeMap<_, _> = costs.into_iter().map(start).collect();
        for &value in live.iter().filter(|&&v| !values[v].pinned) {
            let is_constant = values[value].origin == Origin::Constant;
            let fetch = if is_constant {
                prices.rematerialize
            } else {
                prices.load
            };
            let own = values[value].prices;
            let fetch = own.map_or(Price::flat(fetch), |own| own.fetch);
            let copy = own.map_or(Price::flat(prices.copy), |own| own.copy);
            let mut next = BTreeMap::new();
            for ((state, copies), cost) in partial {
                let (from, stored) = state[&value];
                let pinned = state.iter().filter(|pair| values[*pair.0].pinned);
                let taken: Registers = pinned.filter_map(|pair| pair.1.0).collect();
                let open = (values[value].class & rules.registers) - taken;
                for to in open.iter().map(Some).chain([from, None]) {
                    let mut state = state.clone();
                    state.insert(value, (to, stored));
                    if !self.is_safe(&state, equal) {
                        continue;
                    }
                    let mut reach = |copies, price| {
                        relax(&mut next, (state.clone(), copies), cost + price * frequency)
                    };
                    let Some(to) = to.filter(|&to| Some(to) != from) else {
                        reach(copies.clone(), 0);
                        continue;
                    };
                    if let Some(from) = from.filter(|&from| rules.registers.contains(from)) {
                        let mut more = copies.clone();
                        more.extend((prices.swap > prices.copy).then_some((from, to)));
                        reach(more, priced(copy, [from, to]));
                    }
                    if is_constant || (stored && rules.has_slots) {
                        reach(copies.clone(), priced(fetch, [to]));
                    }
                    if let Some(constant) = equal.constant(value) {
                        let own = self.function.constants[constant];
                        let repeat = own.unwrap_or(Price::flat(prices.rematerialize));
                        reach(copies.clone(), priced(repeat, [to]));
                    }
                }
            }
            partial = next;
        }
        let mut costs = Costs::new();
        for ((state, copies), cost) in partial {
            let free = state.iter().filter(|pair| !values[*pair.0].pinned);
            let held = free.filter_map(|(&value, place)| Some((value, place.0?)));
            if (held.array_combinations()).all(|[a, b]| a.1 != b.1 || equal.holds(a.0, b.0)) {
                let extra = in_cycles(&copies) * (prices.swap - prices.copy);
                relax(&mut costs, state, cost + extra * frequency);
            }
        }
        costs
    }

    /// The price of the instruction with its operands in these places, if they are permitted.
    fn price(&self, instruction: &Instruction, places: &[Location]) -> Option<u64> {
        let (prices, placed) = (
            self.target.prices,
            instruction.operands.iter().zip(places).collect_vec(),
        );
        let mut price = 0;
        for (index, &(operand, &place)) in placed.iter().enumerate() {
            let others = placed
                .iter()
                .enumerate()
                .filter(|pair| pair.0 != index)
                .filter(|pair| {
                    *pair.1.1 == place
                        || place
                            .register()
                            .is_some_and(|r| pair.1.1.register() == Some(r))
                });
            let mut roles = others.map(|pair| pair.1.0.role);
            let clashes = |role: Role| {
                (operand.role.writes() && role.writes())
                    || (operand.role == Role::EarlyDef && role.reads())
            };
            price += match place {
                Location::Register(_) if roles.any(clashes) => return None,
                Location::Register(register) => {
                    let value = &self.function.values[operand.value];
                    let is_definition = operand.role.writes() && value.origin != Origin::Computed;
                    let own = value.prices.filter(|_| is_definition);
                    u64::from(!operand.preferred.contains(register)) * prices.preference
                        + own.map_or(0, |own| priced(own.fetch, [register]))
                }
                Location::Memory if roles.next().is_some() => return None,
                Location::Memory if self.target.objective == Objective::Size => prices.fold,
                Location::Memory => prices.fold * (1 + u64::from(operand.role == Role::Tied)),
                Location::Omitted => 0,
                Location::Duplicate { to, .. } => {
                    let is_there = |&(other, place): &(&Operand, &Location)| {
                        other.role != Role::Def && place.named() == Some(to)
                    };
                    (placed.iter().filter(|pair| is_there(pair)).count() == 1).then_some(())?;
                    let own = self.function.values[operand.value].prices;
                    own.map_or(prices.copy, |own| own.copy.base)
                }
            };
            let own = operand
                .constant
                .and_then(|own| self.function.constants[own]);
            if let Some(own) = own.filter(|_| place != Location::Omitted) {
                price += priced(own, place.register());
            }
        }
        let number = |position: usize| places[position].register().map(|register| register.0);
        let apart = instruction
            .pair
            .is_some_and(|[a, b]| number(a).is_none_or(|a| Some(a + 1) != number(b)));
        if instruction.is_copy && places[0] != places[1] {
            let copy = instruction.copy_price.unwrap_or(Price::flat(prices.copy));
            price += priced(copy, places.iter().filter_map(|place| place.register()));
        }
        for surcharge in &instruction.surcharges {
            let fits = |&(at, set): &(usize, Registers)| {
                places[at].register().is_none_or(|r| set.contains(r))
            };
            let is_over = surcharge.over.iter().any(|&at| places[at] == places[0]);
            if !surcharge.within.iter().all(fits) || !(is_over || surcharge.over.is_empty()) {
                price += surcharge.price;
            }
        }
        Some(price + u64::from(apart) * prices.unpaired)
    }

    fn execute(
        &self,
        costs: Costs,
        instruction: &Instruction,
        live_after: &[Value],
        rules: Rules,
        equal: &Equal,
    ) -> Costs {
        let is_pinned = |value: Value| self.function.values[value].pinned;
        let mut next = Costs::new();
        for (state, cost) in costs {
            let choices = instruction.operands.iter().map(|operand| {
                let computed = self.function.values[operand.value].origin == Origin::Computed;
                let (registers, slot) = match operand.role.reads() {
                    true => (
                        state[&operand.value].0.into_iter().collect(),
                        state[&operand.value].1,
                    ),
                    false => (operand.allowed, computed),
                };
                let named = if is_pinned(operand.value) {
                    registers
                } else {
                    rules.registers
                };
                let mut places = (registers & operand.allowed & named)
                    .iter()
                    .map(Location::Register)
                    .collect_vec();
                places.extend(
                    (operand.foldable && slot && rules.has_slots).then_some(Location::Memory),
                );
                let recurs = !computed || operand.constant.is_some();
                places.extend((recurs && operand.role.writes()).then_some(Location::Omitted));
                let taken: Registers = state.values().filter_map(|place| place.0).collect();
                let free = (operand.allowed & named) - taken;
                let pairs = iproduct!((registers & named).iter(), free.iter().collect_vec());
                let pairs = pairs.filter(|_| operand.may_duplicate);
                places.extend(pairs.map(|(from, to)| Location::Duplicate { from, to }));
                places
            });
            for places in choices.multi_cartesian_product() {
                let Some(price) = self.price(instruction, &places) else {
                    continue;
                };
                let is_trivial = instruction.is_copy && places[0] == places[1];
                if rules.is_idle && !is_trivial && places.iter().any(|&p| p != Location::Omitted) {
                    continue;
                }
                let results = instruction
                    .operands
                    .iter()
                    .zip(&places)
                    .filter(|pair| pair.0.role.writes());
                let is_lost = |value: Value, register: Register| {
                    let mut over = results
                        .clone()
                        .filter(|pair| pair.1.register() == Some(register));
                    instruction.clobbers.contains(register)
                        || over.any(|pair| !equal.holds(pair.0.value, value))
                };
                let mut after = state.clone();
                for (&value, place) in &mut after {
                    place.0.take_if(|register| is_lost(value, *register));
                }
                if let (true, [to, from]) = (is_trivial, &instruction.operands[..])
                    && is_pinned(to.value) != is_pinned(from.value)
                {
                    after.insert(from.value, state[&from.value]);
                }
                for (operand, &place) in results {
                    let is_argument =
                        self.function.values[operand.value].origin == Origin::Argument;
                    after.insert(
                        operand.value,
                        (place.register(), place == Location::Memory || is_argument),
                    );
                }
                after.retain(|value, _| live_after.contains(value));
                if self.is_safe(&after, equal) {
                    relax(&mut next, after, cost + price * rules.frequency);
                }
            }
        }
        next
    }

    /// A block is idle or pays for its jump.
    fn through(&self, index: usize, entry: State) -> Costs {
        let Block {
            frequency,
            may_vanish,
            depth,
            ..
        } = self.function.blocks[index];
        let (frame, is_inside) = (self.frame, depth >= self.frame.depth);
        let rules = Rules {
            registers: if is_inside {
                frame.usable
            } else {
                frame.usable - self.target.callee_saved
            },
            has_slots: frame.has_slots && is_inside,
            is_idle: false,
            frequency,
        };
        let mut costs = self.run(index, entry.clone(), rules);
        if may_vanish {
            (costs.values_mut()).for_each(|cost| *cost += self.target.prices.jump * frequency);
            for (state, cost) in self.run(
                index,
                entry,
                Rules {
                    is_idle: true,
                    ..rules
                },
            ) {
                relax(&mut costs, state, cost);
            }
        }
        costs
    }

    fn run(&self, index: usize, entry: State, rules: Rules) -> Costs {
        let (block, mut live) = (&self.function.blocks[index], LiveSet::new(self.function));
        self.liveness.live_out(self.function, index, &mut live);
        let mut steps = Vec::new();
        for at in block.positions().rev() {
            let instruction = &self.function.instructions[at];
            steps.push((instruction, live.members().to_vec(), &self.equal[at]));
            live.step_back(instruction);
        }
        let mut costs = Costs::from([(entry, 0)]);
        for (instruction, live_after, [before, after]) in steps.into_iter().rev() {
            if !instruction.glued && !rules.is_idle {
                costs = self.moves(costs, rules, before);
            }
            costs = self.execute(costs, instruction, &live_after, rules, after);
        }
        costs
    }

    /// Every state that a block can start in, given that one predecessor ends in `exit`.
    fn entries(&self, block: usize, exit: &State) -> Vec<State> {
        let is_join = self.function.predecessors()[block].len() > 1;
        let weaker = |&value: &Value| {
            let ((register, stored), declaration) = (exit[&value], &self.function.values[value]);
            let mut places = vec![(value, (register, stored))];
            if is_join && !declaration.pinned {
                places.extend([
                    (value, (None, stored)),
                    (value, (register, declaration.origin == Origin::Argument)),
                ]);
            }
            places.into_iter().unique().collect_vec()
        };
        let states = self
            .liveness
            .live_in(block)
            .iter()
            .map(weaker)
            .multi_cartesian_product();
        states
            .map(State::from_iter)
            .filter(|state| {
                self.is_safe(
                    state,
                    &self.equal[self.function.blocks[block].instructions.start][0],
                )
            })
            .collect()
    }

    /// Chooses how the block at this rank ends, and how its successors start.
    fn extend(&mut self, rank: usize, entries: &BTreeMap<usize, State>, spent: u64) {
        let Some(&block) = self.order.get(rank) else {
            self.best = spent;
            return;
        };
        let key = (block, entries[&block].clone());
        if !self.exits.contains_key(&key) {
            self.exits
                .insert(key.clone(), self.through(block, key.1.clone()));
        }
        for (exit, cost) in self.exits[&key]
            .clone()
            .into_iter()
            .sorted_by_key(|pair| pair.1)
        {
            let options = self.function.blocks[block].successors.iter().map(|&next| {
                let follows = |entry: &State| {
                    entry
                        .iter()
                        .all(|(v, p)| p.0.is_none_or(|r| exit[v].0 == Some(r)) && p.1 <= exit[v].1)
                };
                let states = match entries.get(&next) {
                    Some(entry) => Vec::from_iter(follows(entry).then(|| entry.clone())),
                    None => self.entries(next, &exit),
                };
                states.into_iter().map(|state| (next, state)).collect_vec()
            });
            for chosen in options.multi_cartesian_product().collect_vec() {
                if spent + cost >= self.best {
                    return;
                }
                self.extend(
                    rank + 1,
                    &entries.clone().into_iter().chain(chosen).collect(),
                    spent + cost,
                );
            }
        }
    }
}

fn frame_cost(function: &Function, target: &Target, frame: Frame) -> u64 {
    let (own, saved) = (&function.frame, frame.usable & target.callee_saved);
    let runs = [&[function.blocks[0].frequency], &own.regions[..]].concat();
    let save = own.save.unwrap_or(Price::flat(target.prices.callee_saved));
    let mut price: u64 = saved.iter().map(|register| priced(save, [register])).sum();
    for padding in &own.paddings {
        price += ((saved & padding.registers).len() + padding.others) as u64 % 2 * padding.price;
    }
    let is_fixed = own.need == Need::Fixed;
    if is_fixed || frame.has_slots || (own.need == Need::SlotsOrSaves && !saved.is_empty()) {
        price += own.setup;
    }
    price * runs[frame.depth] - u64::from(is_fixed) * own.setup * runs[runs.len() - 1]
}

/// The least cost of any allocation, if that is below `limit`.
pub fn optimum(function: &Function, target: &Target, limit: u64) -> Option<u64> {
    let written = function.always_written();
    let optional = (target.callee_saved & target.allocatable) - written;
    let (mut best, equal) = (limit, &equal::around_each(function));
    let depths = 0..=function.frame.regions.len();
    let slots = [true, false]
        .into_iter()
        .filter(|&has| has || function.frame.setup > 0);
    for (saved, depth, has_slots) in iproduct!(optional.iter().powerset(), depths, slots) {
        let usable = ((target.allocatable - optional) | written) | saved.into_iter().collect();
        let frame = Frame {
            usable,
            has_slots,
            depth,
        };
        let mut search = Search {
            function,
            target,
            liveness: Liveness::new(function),
            equal,
            frame,
            order: function.reverse_postorder(),
            exits: BTreeMap::new(),
            best,
        };
        let spent = frame_cost(function, target, frame);
        search.extend(0, &BTreeMap::from([(0, State::new())]), spent);
        best = search.best;
    }
    (best < limit).then_some(best)
}
