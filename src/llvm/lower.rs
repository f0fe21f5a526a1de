//! From LLVM's facts about a function to the machine-independent form, with the way back.

use super::facts::{self, Mention, Physical, Refusal};
use super::layout::{Laid, Place, lay_out};
use super::machine::Machine;
use super::operands::{Absorbed, Binding, Context, Values, Width};
use super::registers::RegisterFile;
use crate::allocate::{
    Function, Instruction, LiveSet, Liveness, MAX_EXECUTIONS, MAX_INSTRUCTIONS, Objective, Origin,
    Register, Registers, Role, Target, Value,
};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;

/// LLVM's instruction behind one of ours.
pub(super) struct Source<'a> {
    pub number: usize,
    pub line: &'a facts::Instruction,
    /// By mention.
    pub bindings: Vec<Binding>,
}

/// A valid function, and how it maps to LLVM's.
pub(super) struct Lowered<'a> {
    pub machine: &'a Machine,
    pub file: &'a RegisterFile,
    pub facts: &'a facts::Function,
    pub function: Function,
    /// By block.
    pub places: Vec<Place>,
    /// By instruction. The entry's first one, and the jumps that LLVM leaves implicit, have none.
    pub sources: Vec<Option<Source<'a>>>,
    /// The numbers of the copies that have become operands of calls.
    pub absorbed: Vec<usize>,
    /// By value: its last definition, which is the only one unless it is computed.
    pub definitions: Vec<usize>,
    /// By constant: its definition.
    pub constants: Vec<usize>,
    /// By virtual register.
    pub virtuals: FxHashMap<usize, Value>,
    /// The registers that this function keeps from all values, such as a frame pointer.
    pub reserved: Registers,
    /// The machine's target, with this function's own objective and callee-saved registers.
    pub target: Cow<'a, Target>,
    widths: Vec<Width>,
    width_of: Vec<Option<usize>>,
}

struct Builder<'a> {
    machine: &'a Machine,
    file: &'a RegisterFile,
    facts: &'a facts::Function,
    values: Values<'a>,
    callee_saved: Registers,
    instructions: Vec<Instruction>,
    sources: Vec<Option<Source<'a>>>,
    absorbed: Vec<usize>,
    /// The instructions that destroy registers, each with one of its masks.
    calls: Vec<(usize, usize)>,
}

fn refuse_features(facts: &facts::Function) -> Result<(), Refusal> {
    let lines = facts.blocks.iter().flat_map(|block| &block.instructions);
    let is_placed = |line: &facts::Instruction| {
        line.slot.is_some() || line.mentions.iter().any(|mention| mention.renamable)
    };
    Err(Refusal::new(match () {
        () if facts.funclets => "the exception handlers of Windows".into(),
        () if lines.clone().count() > MAX_INSTRUCTIONS => {
            format!("a function of over {MAX_INSTRUCTIONS} instructions")
        }
        () if facts.virtuals.is_empty() && lines.clone().any(is_placed) => {
            "MIR that is allocated already".into()
        }
        () => return Ok(()),
    }))
}

impl<'a> Builder<'a> {
    fn push(&mut self, instruction: Instruction, source: Option<Source<'a>>) {
        self.instructions.push(instruction);
        self.sources.push(source);
    }

    /// Makes the last instruction write the registers that are live into a block.
    fn deliver(&mut self, block: &facts::Block) {
        for &physical in &block.live_ins {
            for register in self.values.tracked(physical).iter() {
                let result = self.values.pinned(register, Role::Def);
                let last = self.instructions.last_mut().expect("the entry has one");
                if last.writes().all(|other| other.value != result.value) {
                    last.operands.push(result);
                }
            }
        }
    }

    /// For each instruction of a block, the registers of which it writes one part while another
    /// lives on.
    fn partly_written(&self, block: &facts::Block) -> Vec<Registers> {
        let successors = (block.successors.iter()).map(|edge| &self.facts.blocks[edge.block]);
        let live_ins = (successors.filter(|next| !next.landing_pad)).flat_map(|b| &b.live_ins);
        let mut live: FxHashMap<usize, Register> = live_ins
            .flat_map(|&physical| self.file.units(physical))
            .collect();
        let mut all = vec![Registers::EMPTY; block.instructions.len()];
        for (line, partly) in block.instructions.iter().zip(&mut all).rev() {
            let units = |is_wanted: fn(&&Mention) -> bool| {
                let mentions = line.mentions.iter().filter(is_wanted);
                mentions.flat_map(|mention| self.file.units(mention.physical))
            };
            for (unit, register) in units(|mention| mention.def) {
                live.remove(&unit);
                partly.insert(register);
            }
            if let Some(mask) = line.mask {
                live.retain(|_, register| !self.values.clobbers[mask].contains(*register));
            }
            *partly = *partly & live.values().copied().collect();
            live.extend(units(|mention| !mention.def && !mention.undef));
        }
        all
    }

    /// If the first instruction is a copy into a callee-saved register for the next call alone: how
    /// far on that call is, and how it reads the copied value instead.
    ///
    /// i686 passes the GOT's address in ebx. Since a register holds one value, a pinned ebx would
    /// keep that address out of the register in which it could stay for the whole function.
    fn absorption(&self, code: &[facts::Instruction]) -> Option<(usize, Absorbed)> {
        let (copy, rest) = code.split_first()?;
        let [to, from] = &copy.mentions[..] else {
            return None;
        };
        let (register, source) = (self.values.tracked(to.physical).single()?, from.r#virtual?);
        let is_whole = self.file.named[register] == to.physical && from.part == 0 && !from.undef;
        let is_free = (self.callee_saved & self.machine.target.allocatable).contains(register);
        (copy.opcode == "COPY" && is_whole && is_free).then_some(())?;
        let overlaps = |m: &&Mention| self.file.covers(m.physical).contains(register);
        let interferes = |m: &Mention| overlaps(&m) || (m.def && m.r#virtual == Some(source));
        let (between, call) = (rest.iter())
            .find_position(|line| line.mask.is_some() || line.mentions.iter().any(interferes))?;
        let only = call.mentions.iter().filter(overlaps).exactly_one().ok()?;
        let is_last_use = only.physical == to.physical && only.implicit && only.kill;
        let is_spared = !self.values.clobbers[call.mask?].contains(register);
        let absorbed = Absorbed {
            at: only.at,
            source,
        };
        (is_last_use && is_spared).then_some((between + 1, absorbed))
    }

    /// Adds the instructions of one of our blocks. `first` is the number that LLVM's block begins at.
    fn add_code(&mut self, place: &Place, first: usize) -> Result<(), Refusal> {
        let Place::Code {
            block,
            ref range,
            has_side_exit,
        } = *place
        else {
            self.push(Instruction::default(), None);
            return Ok(());
        };
        let block = &self.facts.blocks[block];
        let (partly_written, code) = (self.partly_written(block), &block.instructions[..range.end]);
        let (mut has_jumped, mut pending) = (false, FxHashMap::default());
        for index in range.clone() {
            let (line, number) = (&code[index], first + index);
            let context = Context {
                partly_written: partly_written[index],
                absorbed: pending.remove(&index),
            };
            let absorbed = self
                .absorption(&code[index..])
                .filter(|_| pending.is_empty());
            pending.extend(absorbed.map(|(distance, absorbed)| (index + distance, absorbed)));
            self.absorbed.extend(absorbed.map(|_| number));
            // The unwinder arrives at the label, so no move may come before it.
            if absorbed.is_some() || (index == 0 && block.landing_pad && line.opcode == "EH_LABEL")
            {
                continue;
            }
            let lowered = self.values.lower(line, context);
            let (mut instruction, bindings) = lowered.map_err(|why| why.at(number))?;
            let is_last = line.terminator || (has_side_exit && index + 1 == range.end);
            let virtuals = || line.mentions.iter().filter(|m| m.r#virtual.is_some());
            if is_last && virtuals().any(|mention| mention.def) {
                let feature = "a jump that has results, such as `asm goto` with outputs";
                return Err(Refusal::new(feature).at(number));
            } else if has_jumped && virtuals().any(|mention| !mention.undef) {
                let feature = "a value that is read after a block's first jump";
                return Err(Refusal::new(feature).at(number));
            }
            instruction.glued = has_jumped;
            has_jumped |= is_last;
            (self.calls).extend(line.mask.map(|mask| (self.instructions.len(), mask)));
            let source = Source {
                number,
                line,
                bindings,
            };
            self.push(instruction, Some(source));
        }
        if has_side_exit {
            self.add_unwinding(block);
        } else if !has_jumped {
            self.push(Instruction::default(), None);
        }
        Ok(())
    }

    /// Makes the last instruction, a call that throws, do what the unwinder does.
    fn add_unwinding(&mut self, block: &facts::Block) {
        let successors = (block.successors.iter()).map(|edge| &self.facts.blocks[edge.block]);
        for pad in successors.filter(|next| next.landing_pad) {
            self.deliver(pad);
            if let Some(mask) = self.facts.pad_mask {
                let at = self.instructions.len() - 1;
                let clobbers = &mut self.instructions[at].clobbers;
                *clobbers = *clobbers | self.values.clobbers[mask];
                self.calls.push((at, mask));
            }
        }
    }
}

impl<'a> Lowered<'a> {
    pub fn new(
        machine: &'a Machine,
        file: &'a RegisterFile,
        facts: &'a facts::Function,
        name: &str,
        objective: Objective,
    ) -> Result<Self, Refusal> {
        refuse_features(facts)?;
        let saved = facts.callee_saved.iter();
        let mut builder = Builder {
            machine,
            file,
            facts,
            values: Values::new(machine, file, facts),
            callee_saved: saved.flat_map(|&each| file.covers(each).iter()).collect(),
            instructions: Vec::new(),
            sources: Vec::new(),
            absorbed: Vec::new(),
            calls: Vec::new(),
        };
        let entry = Instruction {
            glued: true,
            ..Instruction::default()
        };
        builder.push(entry, None);
        builder.deliver(&facts.blocks[0]);
        let (mut blocks, mut places, mut frequencies) = (Vec::new(), Vec::new(), Vec::new());
        let (mut start, mut first) = (0, 0);
        for Laid {
            mut block,
            place,
            frequency,
        } in lay_out(facts)?
        {
            builder.add_code(&place, first)?;
            if let Place::Code {
                range,
                has_side_exit: false,
                ..
            } = &place
            {
                first += range.end;
            }
            block.instructions = start..builder.instructions.len();
            start = block.instructions.end;
            blocks.push(block);
            places.push(place);
            frequencies.push(frequency);
        }
        let values = builder.values;
        let mut function = Function {
            name: name.into(),
            blocks,
            instructions: builder.instructions,
            ..values.function
        };
        let mut target = Cow::Borrowed(&machine.target);
        if target.objective != objective {
            target = Cow::Owned(target.into_owned().for_objective(objective));
        }
        let most = match facts.is_released {
            true => MAX_EXECUTIONS,
            false => target.prices.most_executions(),
        };
        function.set_frequencies(&frequencies, &target, most);
        if target.callee_saved - values.reserved != builder.callee_saved - values.reserved {
            target.to_mut().callee_saved = builder.callee_saved;
        }
        let mut lowered = Self {
            machine,
            file,
            facts,
            definitions: vec![0; function.values.len()],
            constants: Vec::new(),
            function,
            places,
            sources: builder.sources,
            absorbed: builder.absorbed,
            virtuals: values.virtuals,
            reserved: values.reserved,
            target,
            widths: values.widths,
            width_of: values.width_of,
        };
        lowered.avoid_half_saved_registers(&builder.calls);
        lowered.find_origins(&values.is_reserved);
        lowered.function.validate().map_err(|(at, reason)| {
            let mut later = lowered.sources.iter().skip(at).flatten();
            Refusal {
                instruction: later.next().map(|source| source.number),
                ..Refusal::new(format!("code in which {reason}"))
            }
        })?;
        Ok(lowered)
    }

    /// How a value that is not pinned is held.
    pub fn width(&self, value: Value) -> &Width {
        &self.widths[self.width_of[value].expect("a pinned value has no width")]
    }

    /// The physical register that holds a value which is in one of ours, if there is one.
    pub fn view(&self, value: Value, register: Register) -> Option<Physical> {
        self.widths[self.width_of[value]?].views[register]
    }

    /// A call can preserve the low half of a register alone, as AArch64's do with v8 to v15. The
    /// model's clobbers know no widths, so a wider value that outlives such a call never goes there.
    fn avoid_half_saved_registers(&mut self, calls: &[(usize, usize)]) {
        let lost = |mask: &facts::Mask, width: &Width| -> Registers {
            let spared = Registers::all(width.views.len()) - self.file.clobbers(mask);
            let is_lost = |view: Physical| !mask.preserved.contains(&view);
            (spared
                .iter()
                .filter(|&r| width.views[r].is_some_and(is_lost)))
            .collect()
        };
        // By mask and width.
        let lost = (self.facts.masks.iter())
            .map(|mask| self.widths.iter().map(|w| lost(mask, w)).collect_vec())
            .collect_vec();
        if lost.iter().flatten().all(|set| set.is_empty()) {
            return;
        }
        let (function, masks) = (&self.function, calls.iter().copied().into_group_map());
        let (liveness, mut live) = (Liveness::new(function), LiveSet::new(function));
        let mut classes = function.values.iter().map(|v| v.class).collect_vec();
        for (index, block) in function.blocks.iter().enumerate() {
            liveness.live_out(function, index, &mut live);
            for at in block.positions().rev() {
                for &mask in masks.get(&at).into_iter().flatten() {
                    for &value in live.members() {
                        if let Some(width) = self.width_of[value] {
                            classes[value] = classes[value] - lost[mask][width];
                        }
                    }
                }
                live.step_back(&function.instructions[at]);
            }
        }
        let instructions = self.function.instructions.iter_mut();
        for operand in instructions.flat_map(|instruction| &mut instruction.operands) {
            operand.allowed = operand.allowed & classes[operand.value];
            operand.preferred = operand.allowed;
        }
        (self.function.values.iter_mut().zip(classes)).for_each(|(v, class)| v.class = class);
    }

    fn find_origins(&mut self, is_reserved: &[bool]) {
        let Function {
            values,
            instructions,
            ..
        } = &mut self.function;
        let mut counts = vec![0; values.len()];
        for (at, instruction) in instructions.iter().enumerate() {
            for operand in instruction.writes() {
                counts[operand.value] += 1;
                self.definitions[operand.value] = at;
            }
        }
        let is_harmless = |mention: &Mention| match mention.def {
            true => mention.dead && is_reserved[mention.physical],
            false => self.file.is_invariant(mention.physical),
        };
        // A constant has no slot, and an argument's may hold it in another width.
        let mut lacks_slot = vec![false; values.len()];
        for (at, (instruction, source)) in instructions.iter().zip(&self.sources).enumerate() {
            if let ([only], Some(Source { line, .. })) = (&instruction.operands[..], source)
                && let [result, others @ ..] = &line.mentions[..]
                && (result.at, only.role) == (0, Role::Def)
                && result.r#virtual.is_some()
                && others.iter().all(|other| other.r#virtual.is_none())
                && only.allowed == values[only.value].class
                && (line.rematerializable || (line.pure && others.iter().all(is_harmless)))
            {
                if counts[only.value] > 1 {
                    self.constants
                        .extend((line.opcode != "IMPLICIT_DEF").then_some(at));
                    continue;
                }
                values[only.value].origin = match line.loads_argument {
                    true => Origin::Argument,
                    false => Origin::Constant,
                };
                lacks_slot[only.value] = !(line.loads_argument && line.argument_slot);
            }
        }
        for operand in instructions.iter_mut().flat_map(|i| &mut i.operands) {
            operand.foldable &= !lacks_slot[operand.value];
        }
        (self.constants.iter()).for_each(|&at| self.function.add_constant(at));
    }

    /// Permits equal values in one register and one value in two, once the prices are known.
    pub fn widen_moves(&mut self) {
        // An early result that is tied, as by `"+&r"`, must not share its register with an input.
        let lines = self.sources.iter().flatten().map(|source| source.line);
        let early = lines
            .flat_map(|line| &line.mentions)
            .filter(|mention| mention.early);
        let early: FxHashSet<usize> = early.filter_map(|mention| mention.r#virtual).collect();
        let held_as = |mention: &Mention| {
            let number = mention
                .r#virtual
                .filter(|n| mention.part == 0 && !early.contains(n))?;
            let width = self.width(self.virtuals[&number]);
            let class = &self.facts.classes[width.class];
            // Those are the x87's. LLVM would delete a move that an equal value's makes needless.
            let mut widened = self.machine.section.spill_as.iter();
            let is_stacked = widened.any(|(own, wider)| [own, wider].contains(&&class.name));
            (!is_stacked).then_some((&width.views, class.bytes))
        };
        let is_whole = |source: &Option<Source>| {
            let line = source.as_ref().map(|source| source.line);
            matches!(line.filter(|line| line.opcode == "COPY").map(|line| &line.mentions[..]),
                Some([to, from]) if held_as(to).is_some() && held_as(to) == held_as(from))
        };
        let whole = self.sources.iter().map(is_whole).collect_vec();
        self.function.widen_moves(|at| whole[at]);
    }
}
