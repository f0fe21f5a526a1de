//! What one MIR instruction asks of an allocator.

use super::Fault;
use super::machine::{Class, Machine, Physical};
use super::syntax::{Line, Mention, Name, Token};
use crate::allocate::{Function, Instruction, Operand, Register, Registers, Role, Value};
use rustc_hash::FxHashMap;

/// Opcodes of all targets that we refuse, by how they begin.
const REFUSED: [(&str, &str); 9] = [
    ("EH_SjLj", "__builtin_setjmp or __builtin_longjmp"),
    ("EH_", "C++ exceptions"),
    ("INLINEASM_BR", "asm goto"),
    ("STATEPOINT", "statepoints"),
    ("STACKMAP", "stack maps"),
    ("PATCH", "patchable code"),
    ("PHI", "MIR in SSA form"),
    ("INSERT_SUBREG", "MIR in SSA form"),
    ("REG_SEQUENCE", "MIR in SSA form"),
];
/// Opcodes that vanish if their two registers are the same.
pub(super) const COPIES: [&str; 2] = ["COPY", "SUBREG_TO_REG"];

/// How a token's register follows from an allocation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Binding {
    /// It stays as it is.
    Verbatim,
    /// The location of the operand at this position, by the name in this column.
    Operand(usize, usize),
    /// Its contents do not matter, so it is always this register, by the name in this column.
    Arbitrary(Register, usize),
}

/// A function's values, declared as its instructions mention them.
pub(super) struct Values<'a> {
    pub machine: &'a Machine,
    pub function: Function,
    /// By value: its view, unless it is pinned.
    pub views: Vec<Option<usize>>,
    /// The frame and base pointers, if the function needs them.
    pub reserved: Registers,
    /// By virtual register: the name of its class.
    pub declared: FxHashMap<u32, &'a str>,
    pub virtuals: FxHashMap<u32, (Value, Class)>,
    pub pinned: FxHashMap<Register, Value>,
}

impl Machine {
    /// The opcode that has the token at this position in memory, and whether a 0 follows the address.
    pub fn fold(&self, line: &Line, position: usize) -> Option<(&str, bool)> {
        let with_zero = self.facts.zero_folds.get(line.opcode);
        if let Some(opcode) = with_zero.filter(|_| line.results == 1 || repeats_operand(line)) {
            return (position == 0).then_some((opcode, true));
        }
        let mut folds = self.folds.get(line.opcode)?.iter();
        let fold = folds.find(|fold| fold.0 == position)?;
        Some((&fold.1, false))
    }

    /// Whether a two-address instruction still has a result of its own, as in SSA form. Those are
    /// the instructions that can fold a second input, or a result together with an input.
    fn has_loose_tie(&self, line: &Line) -> bool {
        let name = |at: usize| Some(line.tokens.get(at)?.register?.name);
        let mut folds = self.folds.get(line.opcode).into_iter().flatten();
        matches!((name(0), name(1)), (Some(Name::Virtual(result)), Some(Name::Virtual(input))) if result != input)
            && line.results == 1
            && !self.facts.untied.contains(line.opcode)
            && folds.any(|fold| fold.0 != 1)
    }
}

/// Whether the first two operands read the same register.
fn repeats_operand(line: &Line) -> bool {
    let read = |at: usize| {
        let mention = line
            .tokens
            .get(at)?
            .register
            .filter(|m| !m.defines && !m.undef)?;
        Some((mention.name, mention.sub_register))
    };
    read(0).is_some() && read(0) == read(1)
}

impl Values<'_> {
    /// The value of a physical register, unless no other value can be there.
    pub fn physical(&mut self, name: &str) -> Result<Option<(Value, usize)>, Fault> {
        match self.machine.physical.get(name) {
            Some(&Physical::Tracked(register, column)) if !self.reserved.contains(register) => {
                let value = *self.pinned.entry(register).or_insert_with(|| {
                    self.views.push(None);
                    self.function.add_pinned(register, &self.machine.target)
                });
                Ok(Some((value, column)))
            }
            Some(_) => Ok(None),
            None => Err(Fault::Unsupported(format!("the register ${name}"))),
        }
    }

    fn virtual_value(&mut self, number: u32, line: &Line) -> Result<(Value, Class), Fault> {
        if let Some(&known) = self.virtuals.get(&number) {
            return Ok(known);
        }
        let undeclared = || Fault::Malformed(line.number, format!("%{number} is not declared"));
        let name = *self.declared.get(&number).ok_or_else(undeclared)?;
        let unknown = || Fault::Unsupported(format!("the register class {name}"));
        let class = *self.machine.classes.get(name).ok_or_else(unknown)?;
        let usable = (class.widest & self.machine.target.allocatable) - self.reserved;
        let value = self.function.add_value(format!("%{number}"), usable);
        self.views.push(Some(class.view));
        self.virtuals.insert(number, (value, class));
        Ok((value, class))
    }

    /// A mention's value, its column, and the registers that can serve there.
    fn resolve(
        &mut self,
        line: &Line,
        mention: Mention,
        is_constrained: bool,
    ) -> Result<Option<(Value, usize, Registers)>, Fault> {
        let number = match mention.name {
            Name::Virtual(number) => number,
            Name::Physical(name) => {
                let found = self.physical(name)?;
                return Ok(found.map(|(v, column)| (v, column, self.function.values[v].class)));
            }
        };
        let (machine, (value, class)) = (self.machine, self.virtual_value(number, line)?);
        let mut allowed = self.function.values[value].class;
        let mut column = machine.facts.views[class.view].column;
        if let Some(name) = mention.sub_register {
            let unknown = || Fault::Unsupported(format!("the sub-register {name}"));
            column = *machine.facts.sub_registers.get(name).ok_or_else(unknown)?;
            let has_part = |&register: &Register| machine.name(register, column).is_some();
            allowed = allowed.iter().filter(has_part).collect();
        }
        // LLVM's class meets the needs of all instructions at once. Most need less.
        if is_constrained {
            allowed = allowed & class.members;
        }
        allowed = allowed & mention.fixed.map_or(allowed, Registers::only);
        if allowed.is_empty() {
            let reason = format!(
                "too few registers: none is left for %{number} in {}",
                line.opcode
            );
            return Err(Fault::Unsupported(reason));
        }
        Ok(Some((value, column, allowed)))
    }

    fn has_high_byte(&self, line: &Line) -> bool {
        let Machine {
            facts, physical, ..
        } = self.machine;
        let column = |mention: Mention| match mention.name {
            Name::Virtual(_) => facts.sub_registers.get(mention.sub_register?).copied(),
            Name::Physical(name) if name.ends_with('h') => match physical.get(name)? {
                Physical::Tracked(_, column) => Some(*column),
                _ => None,
            },
            Name::Physical(_) => None,
        };
        let mut columns = line.mentions().filter_map(|(_, mention)| column(mention));
        columns.any(|column| Some(column) == facts.high_byte)
    }

    fn clobbers(&self, line: &Line) -> Result<Registers, Fault> {
        let Machine { target, facts, .. } = self.machine;
        let mut texts = line.tokens.iter().map(|token| token.text);
        match texts.find(|text| text.starts_with("csr_") || text.starts_with("CustomRegMask")) {
            None => Ok(Registers::EMPTY),
            Some(mask) if mask == facts.call_mask => {
                Ok(Registers::all(target.register_count()) - target.callee_saved)
            }
            Some(mask) => Err(Fault::Unsupported(format!("the calling convention {mask}"))),
        }
    }

    /// The instruction, and one binding for each token.
    pub fn lower(&mut self, line: &Line) -> Result<(Instruction, Vec<Binding>), Fault> {
        let (facts, opcode) = (&self.machine.facts, line.opcode);
        if let Some((_, feature)) = REFUSED.iter().find(|entry| opcode.starts_with(entry.0)) {
            return Err(Fault::Unsupported((*feature).into()));
        }
        if self.machine.has_loose_tie(line) {
            return Err(Fault::Unsupported("MIR in SSA form".into()));
        }
        let has_high_byte = self.has_high_byte(line);
        let is_constrained =
            has_high_byte || opcode == "INLINEASM" || facts.constrained.contains(opcode);
        let mut operands: Vec<Operand> = Vec::new();
        let mut bindings = vec![Binding::Verbatim; line.tokens.len()];
        // Results come first, so that each tied input finds its own.
        let results = line.mentions().filter(|pair| pair.1.defines);
        for (at, mention) in results.chain(line.mentions().filter(|pair| !pair.1.defines)) {
            let Some((value, column, allowed)) = self.resolve(line, mention, is_constrained)?
            else {
                continue;
            };
            let is_pinned = self.function.values[value].pinned;
            let role = match () {
                () if !mention.defines => Role::Use,
                // The rest of the register lives on.
                () if mention.sub_register.is_some() && !mention.undef => Role::Tied,
                () if mention.early => Role::EarlyDef,
                () => Role::Def,
            };
            let joins = |other: &Operand| match (other.role, role) {
                _ if other.value != value => false,
                (Role::Use, _) => {
                    is_pinned
                        || (at == 1
                            && facts.zero_folds.contains_key(opcode)
                            && repeats_operand(line))
                }
                (Role::EarlyDef, _) | (_, Role::Def | Role::EarlyDef | Role::Tied) => true,
                _ if is_pinned || COPIES.contains(&opcode) || facts.untied.contains(opcode) => {
                    false
                }
                // MIR does not mark ties. A tied input is the first one with its result's register.
                _ => {
                    !mention.tie.is_empty()
                        || (line.mentions().take_while(|pair| pair.0 < at))
                            .all(|(_, earlier)| earlier.defines || earlier.name != mention.name)
                }
            };
            let position = match operands.iter().position(joins) {
                Some(position) => {
                    let other = &mut operands[position];
                    let reads = other.role.reads() || (role.reads() && !mention.undef);
                    let role = match other.role {
                        Role::Def | Role::EarlyDef if reads => Role::Tied,
                        Role::Def if role == Role::EarlyDef => role,
                        unchanged => unchanged,
                    };
                    *other = Operand::new(value, role, other.allowed & allowed);
                    position
                }
                None if mention.undef && !mention.defines => {
                    let register = allowed.first().expect("`resolve` leaves a register");
                    bindings[at] = Binding::Arbitrary(register, column);
                    continue;
                }
                None => {
                    operands.push(Operand::new(value, role, allowed));
                    operands.len() - 1
                }
            };
            bindings[at] = Binding::Operand(position, column);
        }
        // A relocation can depend on how its instruction is encoded, as that of the GOT's address does.
        let is_relocated = |token: &Token| token.text.starts_with("target-flags");
        if !is_constrained && !line.tokens.iter().any(is_relocated) {
            self.mark_folds(line, &bindings, &mut operands);
        }
        let bank = |operand: &Operand| self.machine.target.bank_of(operand.allowed);
        let is_copy = COPIES.contains(&opcode)
            && !has_high_byte
            && matches!(&operands[..], [to, from]
                if (to.role, from.role) == (Role::Def, Role::Use) && bank(to) == bank(from));
        let instruction = Instruction {
            operands,
            clobbers: self.clobbers(line)?,
            is_copy,
            ..Instruction::default()
        };
        Ok((instruction, bindings))
    }

    fn mark_folds(&self, line: &Line, bindings: &[Binding], operands: &mut [Operand]) {
        for (at, mention) in line.mentions() {
            let (Binding::Operand(position, _), Name::Virtual(_)) = (bindings[at], mention.name)
            else {
                continue;
            };
            // A narrow write would leave the rest of the slot stale, where the register gets zeros.
            let is_whole = !mention.defines || mention.sub_register.is_none();
            let operand = &mut operands[position];
            operand.foldable |= is_whole
                && mention.defines == operand.role.writes()
                && self.machine.fold(line, at).is_some();
        }
    }
}
