//! An allocated function as text for people.

use super::emit::Input;
use super::program::Program;
use crate::allocate::{Allocation, Function, Location, Move, Operation, Register, Target, Value};
use itertools::Itertools;

/// What follows an instruction's results, from its position and the text of each operand.
type Wording<'a> = dyn Fn(usize, &[String]) -> String + 'a;

/// A function, with its reader's words for the instructions.
pub(crate) struct Listing<'a> {
    pub function: &'a Function,
    pub target: &'a Target,
    pub wording: &'a Wording<'a>,
}

impl Listing<'_> {
    fn place(&self, value: Value, register: Option<Register>) -> String {
        match register {
            Some(register) => self.target.register_name(register).to_owned(),
            None => format!("[{}]", self.function.values[value].name),
        }
    }

    /// An operation's code and its comment.
    fn operation_line(&self, operation: Operation) -> (String, String) {
        let name = |value: Value| &self.function.values[value].name;
        let shift = match operation {
            Operation::Move(shift) => shift,
            Operation::Swap(pair) => {
                let [a, b] = pair.map(|(value, register)| self.place(value, Some(register)));
                let comment = format!("+ swap {}, {}", name(pair[0].0), name(pair[1].0));
                return (format!("swap {a}, {b}"), comment);
            }
        };
        let value = shift.value();
        let [to, from] = [shift.destination(), shift.source()].map(|r| self.place(value, r));
        let (from, verb) = match shift {
            Move::Store(..) => (&from, "store"),
            Move::Copy(..) => (&from, "copy"),
            Move::Load(..) => (&from, "load"),
            Move::Rematerialize(..) | Move::Repeat(..) => (name(value), "rematerialize"),
        };
        (
            format!("{to} = {from}"),
            format!("+ {verb} {}", name(value)),
        )
    }

    /// An instruction, with each operand as `operand` shows the one at that position.
    fn instruction_text(&self, at: usize, operand: impl Fn(usize) -> String) -> String {
        let operands = &self.function.instructions[at].operands;
        let texts = (0..operands.len()).map(operand).collect_vec();
        let written = operands.iter().positions(|each| each.role.writes());
        let results = written.map(|position| &texts[position]).join(", ");
        let equals = if results.is_empty() { "" } else { " = " };
        let text = format!("{results}{equals}{}", (self.wording)(at, &texts));
        text.trim_end().to_owned()
    }

    /// The code that a checked allocation gives, beside the instructions that it came from.
    pub fn of(&self, allocation: &Allocation) -> String {
        let function = self.function;
        let operations = allocation.operations(function, self.target);
        let line = |(code, comment): (String, String)| format!("  {code:<32} # {comment}\n");
        let mut text = format!("function {}\n", function.name);
        for block in &function.blocks {
            text += &format!("{}: frequency {}", block.name, block.frequency);
            let mut successors = block.successors.iter().map(|&b| &function.blocks[b].name);
            if !block.successors.is_empty() {
                text += &format!(", then {}", successors.join(" or "));
            }
            text += "\n";
            for at in block.positions() {
                text.extend(operations[at].iter().map(|&o| line(self.operation_line(o))));
                let (instruction, places) =
                    (&function.instructions[at], &allocation.steps[at].operands);
                let value = |position: usize| instruction.operands[position].value;
                let vanishes = places.contains(&Location::Omitted)
                    || instruction.is_copy && places[0] == places[1];
                let code = match vanishes {
                    true => String::new(),
                    false => self.instruction_text(at, |i| self.place(value(i), places[i].named())),
                };
                let origin = self.instruction_text(at, |i| function.values[value(i)].name.clone());
                text += &line((code, origin));
            }
        }
        text
    }
}

impl Program {
    /// The code that a checked allocation gives, beside the instructions that it came from.
    pub fn listing(&self, allocation: &Allocation) -> String {
        let wording = &|at: usize, operands: &[String]| {
            let code = &self.code[at];
            let inputs = code.inputs.iter().map(|input| match *input {
                Input::Operand(position) => operands[position].clone(),
                Input::Number(number) => number.to_string(),
                Input::Argument(index) => format!("argument {index}"),
                Input::Pushed => "stack".into(),
            });
            let inputs = code.callee.iter().cloned().chain(inputs).join(", ");
            format!("{} {inputs}", code.opcode.name())
        };
        let (function, target) = (&self.function, self.target());
        Listing {
            function,
            target,
            wording,
        }
        .of(allocation)
    }
}
