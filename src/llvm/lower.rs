//! From a MIR function to the machine-independent form, with the way back.

use super::body::{Body, MirBlock, field};
use super::machine::{Machine, Physical};
use super::operands::{Binding, Values};
use super::syntax::{Line, Mention, Name, leading_number};
use super::{Fault, frequency};
use crate::allocate::{Block, Function, Instruction, Operand, Origin, Registers, Role};
use itertools::Itertools;

/// The alignment that the stack has without a frame pointer's help.
pub(super) const STACK_ALIGNMENT: usize = 16;

/// The MIR instruction behind one of ours.
pub(super) struct Source<'a> {
    pub line: &'a Line<'a>,
    pub bindings: Vec<Binding>,
}

/// Where one of our blocks is in MIR, by positions in [`Body::blocks`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Block(usize),
    Edge(usize, usize),
}

impl Place {
    /// The instructions that are there.
    pub fn lines<'a>(self, body: &'a Body<'a>) -> &'a [Line<'a>] {
        match self {
            Self::Block(index) => &body.blocks[index].lines,
            Self::Edge(..) => &[],
        }
    }
}

/// A valid function, and how it maps to MIR.
pub(super) struct Lowered<'a> {
    pub function: Function,
    /// By block.
    pub places: Vec<Place>,
    /// By instruction. The entry's first one, and the jumps that MIR leaves implicit, have none.
    pub sources: Vec<Option<Source<'a>>>,
    /// By value: its view, unless it is pinned.
    pub views: Vec<Option<usize>>,
    /// By value: its last definition, which is the only one unless it is computed.
    pub definitions: Vec<usize>,
    /// The frame and base pointers, if the function needs them.
    pub reserved: Registers,
}

/// The frame and base pointers, where LLVM will want them. `attributes` are those of the IR function.
fn reserved(machine: &Machine, body: &Body, attributes: &str) -> Registers {
    let is_set = |key| body.value("frameInfo", key) == Some("true");
    let alignment = body
        .value("frameInfo", "maxAlignment:")
        .and_then(leading_number);
    let realigns = alignment > Some(STACK_ALIGNMENT)
        || attributes.contains("stackrealign")
        || attributes.contains("alignstack");
    let varies = is_set("hasOpaqueSPAdjustment:")
        || (body.section("stack")).is_some_and(|stack| stack.text.contains("type: variable-sized"));
    let is_asked_for = (attributes.split(r#""frame-pointer"="#).skip(1))
        .any(|rest| !rest.starts_with(r#""none""#));
    let has_frame = realigns || varies || is_asked_for || is_set("isFrameAddressTaken:");
    let frame = has_frame.then_some(machine.frame_pointer);
    let base = (realigns && varies).then_some(machine.base_pointer);
    frame.into_iter().chain(base).collect()
}

/// Turns a copy into a callee-saved register, for the call that follows, into an operand of the call.
///
/// i686 passes the GOT's address in ebx. Since a register holds one value, a pinned ebx would keep
/// that address out of the register in which it could stay for the whole function.
pub(super) fn absorb_copies(machine: &Machine, body: &mut Body, attributes: &str) {
    let Machine { target, facts, .. } = machine;
    let candidates =
        (target.callee_saved & target.allocatable) - reserved(machine, body, attributes);
    let absorb = |copy: &Line, call: &mut Line| {
        let [to, from] = &copy.tokens[..] else {
            return None;
        };
        let (to, from) = (to.register?, from.register?);
        let (Name::Physical(name), Name::Virtual(number), None, false) =
            (to.name, from.name, from.sub_register, from.undef)
        else {
            return None;
        };
        let &Physical::Tracked(register, 0) = machine.physical.get(name)? else {
            return None;
        };
        let is_call = call
            .tokens
            .iter()
            .any(|token| token.text == facts.call_mask);
        (is_call && candidates.contains(register)).then_some(())?;
        let last_use = format!("implicit killed ${name}");
        let mention = call
            .tokens
            .iter_mut()
            .find(|token| token.text == last_use)?
            .register
            .as_mut()?;
        (mention.name, mention.fixed) = (Name::Virtual(number), Some(register));
        Some(())
    };
    for block in &mut body.blocks {
        for mut line in std::mem::take(&mut block.lines) {
            block
                .lines
                .pop_if(|last| last.opcode == "COPY" && absorb(last, &mut line).is_some());
            block.lines.push(line);
        }
    }
}

fn refuse_features(body: &Body, attributes: &str) -> Result<(), Fault> {
    let is_set = |key| body.value(key, ":") == Some("true");
    let feature = match () {
        () if body
            .blocks
            .iter()
            .any(|block| block.label.contains("landing-pad")) =>
        {
            "C++ exceptions"
        }
        () if is_set("callsEHReturn") || is_set("callsUnwindInit") => "the unwinder's builtins",
        () if attributes.contains("+reserve-") => "registers that -ffixed reserves",
        () if attributes.contains("+e,") => "the 16 registers of RV64E",
        // LLVM gives these a frame pointer on i686, and MIR does not say so.
        () if attributes.contains("x86_intrcc") => "x86 interrupt handlers",
        // MIR loses the size of the arguments, which a new segment of the stack needs.
        () if attributes.contains(r#""split-stack""#) => "-fsplit-stack",
        // llc crashes on the thunk that it makes itself, if it starts from MIR.
        () if attributes.contains("+retpoline-indirect")
            && !attributes.contains("+retpoline-external-thunk") =>
        {
            "-mretpoline"
        }
        () => return Ok(()),
    };
    Err(Fault::Unsupported(feature.into()))
}

impl MirBlock<'_> {
    /// Whether it can run into the block after it.
    pub fn falls_through(&self, machine: &Machine) -> bool {
        let last = self.lines.last();
        last.is_none_or(|line| !machine.facts.barriers.contains(line.opcode))
    }

    /// Whether one of its last instructions names this block as its target.
    pub fn jumps_to(&self, other: &MirBlock, machine: &Machine) -> bool {
        let jumps = (self.lines.iter().rev()).take_while(|line| machine.is_terminator(line.opcode));
        (jumps.flat_map(|line| &line.tokens)).any(|token| token.block() == Some(other.number))
    }
}

/// Our blocks, still without instructions, each with its place and its frequency.
fn lay_out(machine: &Machine, body: &Body) -> Vec<(Block, Place, f64)> {
    let mut entrances = vec![0; body.blocks.len()];
    let mut edges = Vec::new();
    for block in &body.blocks {
        // LLVM, too, takes no edge for impossible.
        let weights = block
            .successors
            .iter()
            .map(|edge| (edge.0, f64::from(edge.1.max(1))));
        let total: f64 = weights.clone().map(|edge| edge.1).sum();
        edges.push(
            weights
                .map(|(to, weight)| (to, weight / total))
                .collect_vec(),
        );
        block
            .successors
            .iter()
            .for_each(|edge| entrances[edge.0] += 1);
    }
    let frequencies = frequency::solve(&edges);
    let (mut layout, mut positions) = (Vec::new(), Vec::new());
    let new = |name, successors| Block {
        name,
        instructions: 0..0,
        successors,
        frequency: 1,
    };
    for (from, block) in body.blocks.iter().enumerate() {
        positions.push(layout.len());
        let successors = block.successors.iter().map(|edge| edge.0).collect();
        let ours = new(format!("bb.{}", block.number), successors);
        layout.push((ours, Place::Block(from), frequencies[from]));
        for &(to, probability) in &edges[from] {
            let is_critical = edges[from].len() > 1 && entrances[to] > 1;
            let is_next = to == from + 1 && block.falls_through(machine);
            if is_critical && (is_next || block.jumps_to(&body.blocks[to], machine)) {
                let name = format!("bb.{}-bb.{}", block.number, body.blocks[to].number);
                let frequency = frequencies[from] * probability;
                layout.push((new(name, vec![to]), Place::Edge(from, to), frequency));
            }
        }
    }
    for index in 0..layout.len() {
        let mut split = index + 1;
        let (place, mut successors) = (layout[index].1, layout[index].0.successors.clone());
        for successor in &mut successors {
            let is_split = matches!((place, layout.get(split)),
                (Place::Block(from), Some(next)) if next.1 == Place::Edge(from, *successor));
            *successor = if is_split {
                split
            } else {
                positions[*successor]
            };
            split += usize::from(is_split);
        }
        layout[index].0.successors = successors;
    }
    layout
}

/// The instruction that writes the registers which are live into the function.
fn entry(values: &mut Values, block: &MirBlock) -> Result<Instruction, Fault> {
    let mut operands = Vec::new();
    for name in &block.live_ins {
        if let Some((value, _)) = values.physical(name)? {
            let class = values.function.values[value].class;
            operands.push(Operand::new(value, Role::Def, class));
        }
    }
    Ok(Instruction {
        operands: operands.into_iter().unique_by(|o| o.value).collect(),
        glued: true,
        ..Instruction::default()
    })
}

/// Where the result of a value's only definition can be had again.
fn origin(machine: &Machine, line: &Line, immutable: &[usize]) -> Origin {
    let facts = &machine.facts;
    let is_harmless = |(_, mention): (usize, Mention)| match mention.name {
        Name::Virtual(_) => mention.defines,
        Name::Physical(_) if mention.defines => mention.dead,
        Name::Physical(name) => machine.physical.get(name) == Some(&Physical::Invariant),
    };
    let has_label = line
        .annotations
        .iter()
        .any(|text| text.contains("-instr-symbol"));
    if line.results != 1 || has_label || !line.mentions().all(is_harmless) {
        return Origin::Computed;
    }
    let is_load = facts.loads.contains(line.opcode) && !line.memory.contains("volatile");
    let base = line.tokens.get(1).map_or("", |token| token.text);
    let slot = base.strip_prefix("%fixed-stack.").and_then(leading_number);
    if is_load && slot.is_some_and(|slot| immutable.contains(&slot)) {
        Origin::Argument
    } else if line.opcode == "IMPLICIT_DEF"
        || facts.constants.contains(line.opcode)
        || facts.repeated_as.contains_key(line.opcode)
        || is_load
            && (line.memory.contains("from constant-pool") || line.memory.contains("from got"))
    {
        Origin::Constant
    } else {
        Origin::Computed
    }
}

impl<'a> Lowered<'a> {
    /// `attributes` are those of the IR function.
    pub fn new(
        machine: &'a Machine,
        body: &'a Body<'a>,
        name: &str,
        attributes: &str,
    ) -> Result<Self, Fault> {
        refuse_features(body, attributes)?;
        let classes = body
            .items("registers")
            .map_ok(|(number, item)| (number as u32, field(item, "class:").unwrap_or_default()));
        let mut values = Values {
            machine,
            function: Function::default(),
            views: Vec::new(),
            reserved: reserved(machine, body, attributes),
            declared: classes.try_collect()?,
            virtuals: Default::default(),
            pinned: Default::default(),
        };
        let (mut blocks, places, frequencies): (Vec<_>, Vec<_>, Vec<_>) =
            lay_out(machine, body).into_iter().multiunzip();
        let mut instructions = vec![entry(&mut values, &body.blocks[0])?];
        let (mut sources, mut start) = (vec![None], 0);
        for (block, place) in blocks.iter_mut().zip(&places) {
            let mut has_jumped = false;
            for line in place.lines(body) {
                let (mut instruction, bindings) = values.lower(line)?;
                instruction.glued = has_jumped;
                let is_virtual = |operand: &Operand| !values.function.values[operand.value].pinned;
                if has_jumped && instruction.reads().any(is_virtual) {
                    let feature = "a virtual register that is read after a block's first jump";
                    return Err(Fault::Unsupported(feature.into()));
                }
                has_jumped |= machine.is_terminator(line.opcode);
                instructions.push(instruction);
                sources.push(Some(Source { line, bindings }));
            }
            if !has_jumped {
                instructions.push(Instruction::default());
                sources.push(None);
            }
            block.instructions = start..instructions.len();
            start = instructions.len();
        }
        let mut function = Function {
            name: name.into(),
            values: values.function.values,
            blocks,
            instructions,
        };
        function.set_frequencies(&frequencies, &machine.target);
        let mut lowered = Self {
            definitions: vec![0; function.values.len()],
            function,
            places,
            sources,
            views: values.views,
            reserved: values.reserved,
        };
        lowered.find_origins(machine, body)?;
        lowered.function.validate().map_err(|(at, reason)| {
            let mut later = lowered.sources.iter().skip(at).flatten();
            let line = later.next().map(|source| source.line.number);
            Fault::Malformed(line.unwrap_or(body.blocks[0].line), reason)
        })?;
        Ok(lowered)
    }

    fn find_origins(&mut self, machine: &Machine, body: &Body) -> Result<(), Fault> {
        let slots = body.items("fixedStack");
        let immutable = slots.filter_ok(|slot| field(slot.1, "isImmutable:") == Some("true"));
        let immutable: Vec<usize> = immutable.map_ok(|slot| slot.0).try_collect()?;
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
        // A constant has no slot, and an argument's may hold it in another width.
        let mut lacks_slot = vec![false; values.len()];
        for (instruction, source) in instructions.iter_mut().zip(&self.sources) {
            if let ([only], Some(source)) = (&mut instruction.operands[..], source)
                && let Some(view) = self.views[only.value]
                && only.role == Role::Def
                && only.allowed == values[only.value].class
                && counts[only.value] == 1
            {
                let origin = origin(machine, source.line, &immutable);
                values[only.value].origin = origin;
                let mut usual_load = machine.facts.views[view].load.split(' ');
                lacks_slot[only.value] = origin == Origin::Constant
                    || (origin == Origin::Argument && !usual_load.contains(&source.line.opcode));
            }
        }
        for operand in instructions.iter_mut().flat_map(|i| &mut i.operands) {
            operand.foldable &= !lacks_slot[operand.value];
        }
        Ok(())
    }
}
