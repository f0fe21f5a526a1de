//! Lowers one statement: fixed registers become pinned values with copies, and a tied input a copy
//! into the result.

use super::conventions::{Conventions, Marks, Rule};
use super::opcode::Opcode;
use super::statement::{Statement, Term};
use crate::allocate::{Function, Instruction, Operand, Register, Registers, Role, Value};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Where a lowered instruction finds an input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Input {
    /// In its operand at this position.
    Operand(usize),
    Number(i64),
    /// In the function's argument at this position.
    Argument(usize),
    /// In the oldest `push` that no call has taken.
    Pushed,
}

/// What a lowered instruction computes. Its results are its written operands, in order.
pub(super) struct Code {
    pub line: usize,
    pub opcode: Opcode,
    pub inputs: Vec<Input>,
    pub callee: Option<String>,
}

/// A function under construction.
pub(super) struct Emitter<'a> {
    pub conventions: &'a Conventions,
    pub function: Function,
    /// One for each instruction.
    pub code: Vec<Code>,
    /// The line that new instructions come from.
    pub line: usize,
    named: FxHashMap<String, Value>,
    pinned: FxHashMap<Register, Value>,
}

/// An instruction under construction.
#[derive(Default)]
struct Draft {
    operands: Vec<Operand>,
    inputs: Vec<Input>,
    /// Results that are written elsewhere first: the result, then its stand-in.
    copies_out: Vec<(Value, Value)>,
}

impl<'a> Emitter<'a> {
    pub fn new(conventions: &'a Conventions) -> Self {
        Self {
            conventions,
            function: Function::default(),
            code: Vec::new(),
            line: 0,
            named: FxHashMap::default(),
            pinned: FxHashMap::default(),
        }
    }

    pub fn value(&mut self, name: &str) -> Value {
        let declare = || {
            self.function
                .add_value(name.into(), self.conventions.general())
        };
        *self.named.entry(name.into()).or_insert_with(declare)
    }

    /// A new value. No name in a file has a dot.
    fn stand_in(&mut self, original: Value) -> Value {
        let values = &self.function.values;
        self.value(&format!("{}.{}", values[original].name, values.len()))
    }

    fn pin(&mut self, register: Register) -> Result<Value, String> {
        let target = &self.conventions.target;
        if !target.banks[0].contains(register) {
            let name = target.register_name(register);
            return Err(format!("{name} is not in the target's first bank"));
        }
        let declare = || self.function.add_pinned(register, target);
        Ok(*self.pinned.entry(register).or_insert_with(declare))
    }

    fn operand(&self, value: Value, role: Role, marks: Marks) -> Operand {
        let declaration = &self.function.values[value];
        let mut operand = Operand::new(value, role, declaration.class);
        if !declaration.pinned {
            operand.allowed = declaration.class & marks.class.unwrap_or(declaration.class);
            let preferred = marks.preferred.unwrap_or_default() & operand.allowed;
            // A smaller machine may have none of the preferred registers.
            operand.preferred = match preferred.is_empty() {
                true => operand.allowed,
                false => preferred,
            };
            operand.foldable = marks.memory;
        }
        operand
    }

    fn push(&mut self, opcode: Opcode, operands: Vec<Operand>, inputs: Vec<Input>) {
        let roles = operands.iter().map(|operand| operand.role);
        self.function.instructions.push(Instruction {
            is_copy: opcode == Opcode::Copy && roles.eq([Role::Def, Role::Use]),
            pair: (opcode == Opcode::LoadPair).then_some([0, 1]),
            operands,
            ..Instruction::default()
        });
        self.code.push(Code {
            line: self.line,
            opcode,
            inputs,
            callee: None,
        });
    }

    fn plain(&self, value: Value, role: Role) -> Operand {
        self.operand(value, role, Marks::default())
    }

    pub fn copy(&mut self, to: Value, from: Value) {
        if to != from {
            let operands = vec![self.plain(to, Role::Def), self.plain(from, Role::Use)];
            self.push(Opcode::Copy, operands, vec![Input::Operand(1)]);
        }
    }

    pub fn assign(&mut self, to: Value, term: &Term) {
        match term {
            Term::Name(name) => {
                let from = self.value(name);
                self.copy(to, from);
            }
            &Term::Number(number) => {
                let operands = vec![self.plain(to, Role::Def)];
                self.push(Opcode::Const, operands, vec![Input::Number(number)]);
            }
        }
    }

    /// Takes the arguments: those in registers at once, and then those on the stack.
    pub fn receive(&mut self, parameters: &[(String, Marks)]) -> Result<(), String> {
        let mut places = parameters.iter().map(|p| p.1).collect_vec();
        self.conventions.place_arguments(&mut places);
        let (mut draft, mut on_stack) = (Draft::default(), Vec::new());
        for (index, ((name, _), place)) in parameters.iter().zip(places).enumerate() {
            let value = self.value(name);
            let Some(register) = place.fixed else {
                on_stack.push((self.plain(value, Role::Def), Input::Argument(index)));
                continue;
            };
            let pinned = self.pin(register)?;
            draft.operands.push(self.plain(pinned, Role::Def));
            draft.inputs.push(Input::Argument(index));
            draft.copies_out.push((value, pinned));
        }
        if !draft.operands.is_empty() {
            self.push(Opcode::Receive, draft.operands, draft.inputs);
        }
        for (value, pinned) in draft.copies_out {
            self.copy(value, pinned);
        }
        for (operand, input) in on_stack {
            self.push(Opcode::Receive, vec![operand], vec![input]);
        }
        Ok(())
    }

    /// The statement's marks, with the machine's rule and its calling convention.
    fn constraints(&self, statement: &Statement) -> Result<Rule, String> {
        let (conventions, none) = (self.conventions, Rule::default());
        let rule = conventions.rules.get(&statement.opcode).unwrap_or(&none);
        let merged = |own: Marks, all: &[Marks], index: usize| {
            own.with(all.get(index).copied().unwrap_or_default())
        };
        let results = statement.results.iter().enumerate();
        let inputs = statement.inputs.iter().enumerate();
        let mut rule = Rule {
            results: (results.map(|(i, own)| merged(own.1, &rule.results, i))).collect(),
            inputs: (inputs.map(|(i, own)| merged(own.1, &rule.inputs, i))).collect(),
            clobbers: statement.clobbers | rule.clobbers,
        };
        let returned = match statement.opcode {
            Opcode::Call => {
                conventions.place_arguments(&mut rule.inputs);
                let all = Registers::all(conventions.target.register_count());
                rule.clobbers = rule.clobbers | (all - conventions.target.callee_saved);
                rule.results.first_mut()
            }
            Opcode::Return => rule.inputs.first_mut(),
            _ => None,
        };
        if let Some(marks) = returned {
            marks.fixed.get_or_insert(conventions.result);
        }
        if rule.inputs.iter().filter(|marks| marks.tied).count() > rule.results.len().min(1) {
            return Err("one input at most can be tied, and to the first result".into());
        }
        if let Some(input) = rule.inputs.iter_mut().find(|marks| marks.tied) {
            let result = &mut rule.results[0];
            if input.fixed.zip(result.fixed).is_some_and(|(a, b)| a != b) {
                return Err("tied operands are fixed to different registers".into());
            }
            *result = result.with(*input);
            *input = *result;
        }
        let early = rule.results.iter().filter(|m| m.early && !m.tied);
        let fixed = rule.inputs.iter().chain(early).filter_map(|m| m.fixed);
        if let Some(register) = fixed.duplicates().next() {
            let name = conventions.target.register_name(register);
            return Err(format!("two operands need {name} at the same time"));
        }
        Ok(rule)
    }

    fn add_results(
        &mut self,
        statement: &Statement,
        rule: &Rule,
        draft: &mut Draft,
    ) -> Result<(), String> {
        for ((name, _), &marks) in statement.results.iter().zip(&rule.results) {
            let mut inputs = statement.inputs.iter().zip(&rule.inputs);
            let is_read = inputs.any(|((term, _), marks)| {
                !marks.tied && matches!(term, Term::Name(read) if read == name)
            });
            let result = self.value(name);
            let written = match marks.fixed {
                Some(register) => self.pin(register)?,
                // Otherwise the result would destroy an input that is still to be read.
                None if is_read && (marks.tied || marks.early) => self.stand_in(result),
                None => result,
            };
            let role = match () {
                () if marks.tied => Role::Tied,
                () if marks.early => Role::EarlyDef,
                () => Role::Def,
            };
            draft.operands.push(self.operand(written, role, marks));
            draft.copies_out.push((result, written));
        }
        Ok(())
    }

    /// An input that needs no copy, unless the value is read again in a class apart.
    fn read(&mut self, term: &Term, marks: Marks, operands: &mut Vec<Operand>) -> Input {
        let value = match term {
            Term::Name(name) => self.value(name),
            &Term::Number(number) => return Input::Number(number),
        };
        let mut operand = self.operand(value, Role::Use, marks);
        let same = |other: &Operand| other.value == value && other.role == Role::Use;
        if let Some(position) = operands.iter().position(same) {
            let earlier = &mut operands[position];
            let class = earlier.allowed & operand.allowed;
            if !class.is_empty() {
                let preferred = Some(earlier.preferred & operand.preferred);
                let both = Marks {
                    class: Some(class),
                    preferred,
                    ..Marks::default()
                };
                *earlier = self.operand(value, Role::Use, both);
                return Input::Operand(position);
            }
            operand.value = self.stand_in(value);
            self.copy(operand.value, value);
        }
        operands.push(operand);
        Input::Operand(operands.len() - 1)
    }

    /// Lowers any statement but a φ.
    pub fn statement(&mut self, statement: &Statement) -> Result<(), String> {
        let (rule, mut draft) = (self.constraints(statement)?, Draft::default());
        if let Some(name) = statement.results.iter().map(|r| &r.0).duplicates().next() {
            return Err(format!("{name} is written twice by one instruction"));
        }
        self.add_results(statement, &rule, &mut draft)?;
        let mut copies_in = Vec::new();
        for ((term, _), &marks) in statement.inputs.iter().zip(&rule.inputs) {
            let input = if marks.tied {
                copies_in.push((draft.operands[0].value, term));
                Input::Operand(0)
            } else if let Some(register) = marks.fixed {
                let pinned = self.pin(register)?;
                copies_in.push((pinned, term));
                draft.operands.push(self.plain(pinned, Role::Use));
                Input::Operand(draft.operands.len() - 1)
            } else if marks.stack {
                let mut operands = Vec::new();
                let input = self.read(term, marks, &mut operands);
                self.push(Opcode::Push, operands, vec![input]);
                Input::Pushed
            } else {
                self.read(term, marks, &mut draft.operands)
            };
            draft.inputs.push(input);
        }
        // Pinned values come last, so that they block their registers for the shortest time.
        copies_in.sort_by_key(|copy| self.function.values[copy.0].pinned);
        for (to, term) in copies_in {
            self.assign(to, term);
        }
        let at = self.code.len();
        self.push(statement.opcode, draft.operands, draft.inputs);
        let instruction = &mut self.function.instructions[at];
        instruction.clobbers = rule.clobbers;
        instruction.is_copy &= rule.clobbers.is_empty();
        if statement.opcode == Opcode::Call {
            self.code[at].callee = statement.labels.first().cloned();
        }
        for (result, written) in draft.copies_out {
            self.copy(result, written);
        }
        Ok(())
    }
}
