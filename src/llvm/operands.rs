//! What one of LLVM's instructions asks of an allocator.

use super::facts::{self, Mention, Physical, Refusal};
use super::machine::Machine;
use super::registers::RegisterFile;
use crate::allocate::{Function, Instruction, Operand, Register, Registers, Role, Value};
use rustc_hash::FxHashMap;

const SSA: &str = "MIR in SSA form, from before the machine scheduler";
/// A spill between such a load and its store can make the store fail for ever.
const EXCLUSIVE: &str = "an atomic loop of exclusive loads and stores";
/// Opcodes that we refuse, by how they begin.
const REFUSED: [(&str, &str); 16] = [
    ("LDXR", EXCLUSIVE),
    ("LDXP", EXCLUSIVE),
    ("LDAX", EXCLUSIVE),
    ("LDREX", EXCLUSIVE),
    ("LDAEX", EXCLUSIVE),
    ("t2LDREX", EXCLUSIVE),
    ("t2LDAEX", EXCLUSIVE),
    ("EH_SjLj", "__builtin_setjmp or __builtin_longjmp"),
    ("Int_eh_sjlj", "__builtin_setjmp or __builtin_longjmp"),
    ("t2Int_eh_sjlj", "__builtin_setjmp or __builtin_longjmp"),
    ("STATEPOINT", "statepoints"),
    ("STACKMAP", "stack maps"),
    ("PATCHPOINT", "patch points"),
    ("PHI", SSA),
    ("INSERT_SUBREG", SSA),
    ("REG_SEQUENCE", SSA),
];
/// Opcodes that take any register where they name no class.
const UNDEMANDING: [&str; 5] = ["COPY", "SUBREG_TO_REG", "IMPLICIT_DEF", "KILL", "FAKE_USE"];
/// Far more than a call or inline assembly has. Lowering is quadratic in them.
pub(super) const MAX_OPERANDS: usize = 1000;

/// How a mention's register follows from an allocation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Binding {
    /// It stays as it is.
    Verbatim,
    /// The location of the operand at this position.
    Operand(usize),
    /// The contents of this value do not matter, so any of these registers will do.
    Arbitrary(Value, Registers),
}

/// How the values of one of LLVM's classes are held.
pub(super) struct Width {
    /// The position of their class, and that of the class in which they can rest.
    pub class: usize,
    pub resting: usize,
    /// By our register: the part of it that holds such a value.
    pub views: Vec<Option<Physical>>,
}

/// What an instruction's surroundings add to its own facts.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// Our registers of which it writes one part while another lives on.
    pub partly_written: Registers,
    pub absorbed: Option<Absorbed>,
}

/// The physical input at a position, which stands for a virtual register that must be there.
#[derive(Clone, Copy)]
pub(super) struct Absorbed {
    pub at: usize,
    pub source: usize,
}

/// A function's values, declared as its instructions mention them.
pub(super) struct Values<'a> {
    machine: &'a Machine,
    file: &'a RegisterFile,
    facts: &'a facts::Function,
    pub function: Function,
    pub widths: Vec<Width>,
    /// By value: its position in `widths`, unless it is pinned.
    pub width_of: Vec<Option<usize>>,
    /// By virtual register.
    pub virtuals: FxHashMap<usize, Value>,
    /// Our registers that this function keeps from all values.
    pub reserved: Registers,
    /// By physical register.
    pub is_reserved: Vec<bool>,
    /// By mask.
    pub clobbers: Vec<Registers>,
    declared: FxHashMap<usize, &'a facts::Virtual>,
    pinned: FxHashMap<Register, Value>,
    /// By width, part and class: the registers that fit, and whether that part is high.
    fitting: FxHashMap<(usize, usize, Option<usize>), (Registers, bool)>,
}

impl<'a> Values<'a> {
    pub fn new(machine: &'a Machine, file: &'a RegisterFile, facts: &'a facts::Function) -> Self {
        let mut is_reserved = vec![false; file.count()];
        (facts.reserved.iter()).for_each(|&physical| is_reserved[physical] = true);
        let all = Registers::all(file.named.len()).iter();
        let reserved = all.filter(|&ours| is_reserved[file.named[ours]]).collect();
        let clobbers = |mask| file.clobbers(mask) - reserved;
        Self {
            machine,
            file,
            facts,
            function: Function::default(),
            widths: Vec::new(),
            width_of: Vec::new(),
            virtuals: FxHashMap::default(),
            reserved,
            is_reserved,
            clobbers: facts.masks.iter().map(clobbers).collect(),
            declared: facts.virtuals.iter().map(|v| (v.number, v)).collect(),
            pinned: FxHashMap::default(),
            fitting: FxHashMap::default(),
        }
    }

    /// Our registers that a physical one overlaps, where a value could be too.
    pub fn tracked(&self, physical: Physical) -> Registers {
        self.file.covers(physical) - self.reserved
    }

    /// An operand for the value that stands for one of our registers.
    pub fn pinned(&mut self, register: Register, role: Role) -> Operand {
        let value = *self.pinned.entry(register).or_insert_with(|| {
            self.width_of.push(None);
            self.function.add_pinned(register, &self.machine.target)
        });
        Operand::new(value, role, Registers::only(register))
    }

    /// For each of our registers, the member of a class that is its low part.
    fn views(&self, class: usize) -> Vec<Option<Physical>> {
        let mut views = vec![None; self.file.named.len()];
        for &member in &self.facts.classes[class].members {
            if let Some(register) = self.tracked(member).single()
                && !self.is_reserved[member]
                && !self.file.is_high(member)
            {
                views[register].get_or_insert(member);
            }
        }
        views
    }

    /// A value can rest wherever its spill code accepts it. Most instructions need less than its
    /// class, which meets the needs of all at once.
    fn width(&mut self, declared: &facts::Virtual) -> Result<usize, Refusal> {
        let classless = || Refusal::new("MIR from before instruction selection has finished");
        let (class, wider) = (declared.class.zip(declared.stored_from)).ok_or_else(classless)?;
        if let Some(known) = self.widths.iter().position(|width| width.class == class) {
            return Ok(known);
        }
        let facts::Class { name, members, .. } = &self.facts.classes[class];
        if (members.iter()).any(|&member| self.file.covers(member).len() > 1) {
            return Err(Refusal::new("values that span several registers"));
        }
        let (own, others) = (self.views(class), self.views(wider));
        if own.iter().all(Option::is_none) {
            let name = name.to_lowercase();
            let feature = format!("registers that the target file lacks, of class {name}");
            return Err(Refusal::new(feature));
        }
        let is_wider = (own.iter().zip(&others)).all(|(own, other)| own.is_none() || own == other);
        let (resting, views) = if is_wider {
            (wider, others)
        } else {
            (class, own)
        };
        self.widths.push(Width {
            class,
            resting,
            views,
        });
        Ok(self.widths.len() - 1)
    }

    fn virtual_value(&mut self, number: usize) -> Result<(Value, usize), Refusal> {
        let declared = self.declared[&number];
        let width = self.width(declared)?;
        let (target, views) = (&self.machine.target, &self.widths[width].views);
        let value = *self.virtuals.entry(number).or_insert_with(|| {
            let usable: Registers = (target.allocatable.iter())
                .filter(|&register| views[register].is_some())
                .collect();
            let bank = target.bank_of(usable.first().into_iter().collect());
            let name = declared.name.clone().unwrap_or(number.to_string());
            self.width_of.push(Some(width));
            self.function.add_value(format!("%{name}"), usable & bank)
        });
        Ok((value, width))
    }

    /// Our registers in which this part of a value is in this class, and whether it is a high part.
    fn fitting(&mut self, width: usize, part: usize, class: Option<usize>) -> (Registers, bool) {
        *self.fitting.entry((width, part, class)).or_insert_with(|| {
            let class = class.map(|class| &self.facts.classes[class]);
            let is_accepted = |physical: &Physical| {
                !self.is_reserved[*physical]
                    && class.is_none_or(|c| {
                        c.members.contains(physical) || c.avoided.contains(physical)
                    })
            };
            let views = self.widths[width].views.iter().enumerate();
            let parts = views.filter_map(|(index, &view)| {
                let physical = self.file.part(view?, part).filter(is_accepted)?;
                Some((Register::new(index), physical))
            });
            let is_high = parts.clone().any(|pair| self.file.is_high(pair.1));
            (parts.map(|pair| pair.0).collect(), is_high)
        })
    }

    fn has_high_part(&mut self, line: &facts::Instruction) -> Result<bool, Refusal> {
        for mention in &line.mentions {
            let is_high = match mention.r#virtual {
                Some(_) if mention.part == 0 => false,
                Some(number) => {
                    let width = self.width(self.declared[&number])?;
                    self.fitting(width, mention.part, None).1
                }
                None => self.file.is_high(mention.physical),
            };
            if is_high {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The operand for a virtual register, before it is joined with others. `is_strict` holds it to
    /// its own class.
    fn virtual_operand(
        &mut self,
        number: usize,
        mention: &Mention,
        is_strict: bool,
    ) -> Result<Operand, Refusal> {
        let (value, width) = self.virtual_value(number)?;
        let mut allowed = self.function.values[value].class;
        allowed = allowed & self.fitting(width, mention.part, mention.class).0;
        if is_strict {
            allowed = allowed & self.fitting(width, 0, Some(self.widths[width].class)).0;
        }
        let role = match () {
            () if !mention.def => Role::Use,
            // The rest of the register lives on.
            () if mention.part != 0 && !mention.undef => Role::Tied,
            () if mention.early => Role::EarlyDef,
            () => Role::Def,
        };
        Ok(Operand::new(value, role, allowed))
    }

    /// The operands for one mention, before they are joined with others.
    fn operands(
        &mut self,
        mention: &Mention,
        context: Context,
        is_strict: bool,
    ) -> Result<Vec<Operand>, Refusal> {
        if let Some(number) = mention.r#virtual {
            return Ok(vec![self.virtual_operand(number, mention, is_strict)?]);
        }
        let tracked = self.tracked(mention.physical);
        if let Some(Absorbed { source, .. }) = context.absorbed.filter(|a| a.at == mention.at) {
            let Operand { value, allowed, .. } = self.virtual_operand(source, mention, false)?;
            return Ok(vec![Operand::new(value, Role::Use, allowed & tracked)]);
        }
        let role = |register| match () {
            () if !mention.def => Role::Use,
            () if context.partly_written.contains(register) => Role::Tied,
            () if mention.early => Role::EarlyDef,
            () => Role::Def,
        };
        let pinned = tracked.iter().map(|r| self.pinned(r, role(r)));
        Ok(pinned.collect())
    }

    /// A tied operand can be written early too, as by `"+&r"` in inline assembly. The model does not
    /// know that, and would let it share a register with an equal input if one of the two is pinned.
    fn keep_early_results_apart(&self, line: &facts::Instruction, operands: &mut [Operand]) {
        let is_pinned = |operand: &Operand| self.function.values[operand.value].pinned;
        let inputs = operands.iter().filter(|o| o.role.reads() && is_pinned(o));
        let read: Registers = inputs.flat_map(|input| input.allowed.iter()).collect();
        for early in line.mentions.iter().filter(|m| m.def && m.early) {
            for operand in (operands.iter_mut()).filter(|o| o.role.reads() && !is_pinned(o)) {
                let barred = match early.r#virtual {
                    None => self.tracked(early.physical),
                    Some(number) if self.virtuals[&number] == operand.value => read,
                    Some(_) => Registers::EMPTY,
                };
                *operand = Operand::new(operand.value, operand.role, operand.allowed - barred);
            }
        }
    }

    /// The instruction, and one binding for each mention.
    pub fn lower(
        &mut self,
        line: &facts::Instruction,
        context: Context,
    ) -> Result<(Instruction, Vec<Binding>), Refusal> {
        refuse_features(line)?;
        let has_high_part = self.has_high_part(line)?;
        let is_demanding = !UNDEMANDING.contains(&line.opcode.as_str());
        let mut operands: Vec<Operand> = Vec::new();
        let mut bindings = vec![Binding::Verbatim; line.mentions.len()];
        // Results come first, so that each tied input finds its own.
        let mentions = line.mentions.iter().enumerate();
        let (results, inputs): (Vec<_>, Vec<_>) = mentions.partition(|pair| pair.1.def);
        for (index, mention) in results.into_iter().chain(inputs) {
            let is_strict = has_high_part
                || line.frame_setup
                || line.opcode.starts_with("INLINEASM")
                || (is_demanding && mention.class.is_none() && !mention.implicit);
            for new in self.operands(mention, context, is_strict)? {
                if new.allowed.is_empty() {
                    return Err(Refusal::new("an operand for which no register is left"));
                }
                let is_pinned = self.function.values[new.value].pinned;
                let is_ignored = mention.undef && !mention.def;
                let is_folded_along = |fold: &facts::Fold| fold.at[1..].contains(&mention.at);
                let joins = |old: &Operand| match (old.role, new.role) {
                    _ if old.value != new.value => false,
                    (Role::Use, _) => is_pinned || line.folds.iter().any(is_folded_along),
                    (Role::EarlyDef, _) | (_, Role::Def | Role::EarlyDef | Role::Tied) => true,
                    _ => !is_pinned && mention.tied.is_some(),
                };
                bindings[index] = match operands.iter().position(joins) {
                    Some(position) => {
                        operands[position] = joined(operands[position], new, is_ignored);
                        Binding::Operand(position)
                    }
                    None if is_ignored => Binding::Arbitrary(new.value, new.allowed),
                    None => {
                        operands.push(new);
                        Binding::Operand(operands.len() - 1)
                    }
                };
            }
        }
        self.keep_early_results_apart(line, &mut operands);
        for (position, operand) in operands.iter_mut().enumerate() {
            operand.foldable = fold_of(line, &bindings, position).is_some();
        }
        let bank = |operand: &Operand| self.machine.target.bank_of(operand.allowed);
        let is_copy = line.is_copy()
            && !has_high_part
            && matches!(&operands[..], [to, from]
                if (to.role, from.role) == (Role::Def, Role::Use) && bank(to) == bank(from));
        let instruction = Instruction {
            operands,
            clobbers: (line.mask).map_or(Registers::EMPTY, |mask| self.clobbers[mask]),
            is_copy,
            ..Instruction::default()
        };
        Ok((instruction, bindings))
    }
}

/// One operand for two mentions of a value that must be in the same place.
fn joined(old: Operand, new: Operand, is_ignored: bool) -> Operand {
    let role = match old.role {
        Role::Def | Role::EarlyDef if new.role.reads() && !is_ignored => Role::Tied,
        Role::Def if new.role == Role::EarlyDef => Role::EarlyDef,
        unchanged => unchanged,
    };
    Operand::new(old.value, role, old.allowed & new.allowed)
}

fn refuse_features(line: &facts::Instruction) -> Result<(), Refusal> {
    let is_untied = |input: &Mention| {
        let mut mentions = line.mentions.iter();
        let result = input.tied.and_then(|at| mentions.find(|m| m.at == at));
        result.is_some_and(|result| result.r#virtual != input.r#virtual)
    };
    let refused = REFUSED.iter().find(|pair| line.opcode.starts_with(pair.0));
    Err(Refusal::new(match refused {
        Some((_, feature)) => feature.to_string(),
        None if line.bundle => "instruction bundles".into(),
        None if line.mentions.len() > MAX_OPERANDS => {
            format!("an instruction of over {MAX_OPERANDS} operands")
        }
        None if line.mentions.iter().any(is_untied) => SSA.into(),
        None => return Ok(()),
    }))
}

/// The form of an instruction that has all of the operand at this position in memory.
pub(super) fn fold_of<'a>(
    line: &'a facts::Instruction,
    bindings: &[Binding],
    position: usize,
) -> Option<&'a facts::Fold> {
    let bound = line.mentions.iter().zip(bindings);
    let own = (bound.filter(|pair| *pair.1 == Binding::Operand(position))).map(|pair| pair.0);
    let first = own.clone().next()?;
    // A narrow write would leave the rest of the slot stale, where the register gets zeros.
    let is_narrow = own.clone().any(|mention| mention.def && mention.part != 0);
    // An idiom such as `xor` of a register with itself needs the same register twice.
    let is_idiom =
        (line.mentions.iter()).any(|m| m.undef && !m.def && m.r#virtual == first.r#virtual);
    let untied = own.filter(|mention| mention.tied.is_none()).map(|m| m.at);
    let mut folds = line.folds.iter().filter(|_| !is_narrow && !is_idiom);
    folds.find(|fold| fold.at.iter().copied().eq(untied.clone()))
}
