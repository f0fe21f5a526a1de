//! One line of MIR, cut into its parts without copying.

use crate::allocate::Register;
use std::borrow::Cow;

/// The words that begin the annotations after an instruction's operands.
const ANNOTATIONS: [&str; 8] = [
    "debug-location ",
    "debug-instr-number ",
    "pre-instr-symbol ",
    "post-instr-symbol ",
    "heap-alloc-marker ",
    "pcsections ",
    "mmra ",
    "cfi-type ",
];
/// What can follow `%` besides a virtual register's number.
const OBJECTS: [&str; 8] = [
    "bb.",
    "stack.",
    "fixed-stack.",
    "const.",
    "jump-table.",
    "subreg.",
    "ir.",
    "ir-block.",
];

/// Far more than a call or inline assembly has. Lowering is quadratic in them.
const MAX_OPERANDS: usize = 1000;

/// A register's name in MIR.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Name<'a> {
    Virtual(u32),
    Physical(&'a str),
}

/// An operand that is a register.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mention<'a> {
    pub name: Name<'a>,
    pub sub_register: Option<&'a str>,
    /// As in `(tied-def 3)`, which only inline assembly spells out.
    pub tie: &'a str,
    /// The physical register that a virtual one must be in. MIR cannot say so; see `absorb_copies`.
    pub fixed: Option<Register>,
    pub defines: bool,
    pub implicit: bool,
    pub undef: bool,
    pub dead: bool,
    pub early: bool,
}

/// An operand as it is written.
#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub register: Option<Mention<'a>>,
}

/// An instruction.
#[derive(Debug, Clone)]
pub(super) struct Line<'a> {
    /// Its line in the file.
    pub number: usize,
    /// The results before `=`, then the other operands.
    pub tokens: Vec<Token<'a>>,
    pub results: usize,
    /// Such as `nsw `.
    pub flags: &'a str,
    pub opcode: &'a str,
    pub annotations: Vec<&'a str>,
    /// What follows `::`.
    pub memory: &'a str,
}

/// Splits at the commas outside quotes and brackets. Also returns what follows `::`.
fn split(text: &str) -> Result<(Vec<&str>, &str), String> {
    let (mut pieces, mut memory) = (Vec::with_capacity(8), "");
    let (mut start, mut end, mut depth, mut quoted) = (0, text.len(), 0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'(' | b'<' => depth += 1,
            b')' | b'>' => depth -= 1,
            b',' if depth == 0 => {
                pieces.push(text[start..at].trim_ascii());
                start = at + 1;
            }
            b':' if depth == 0 && text[at..].starts_with("::") => {
                (end, memory) = (at, text[at + 2..].trim_ascii());
                break;
            }
            _ => {}
        }
    }
    let last = text[start..end].trim_ascii();
    if start > 0 || !last.is_empty() {
        pieces.push(last);
    }
    if quoted || depth != 0 || pieces.contains(&"") {
        return Err("an operand is missing, or a quote or bracket is left open".into());
    }
    Ok((pieces, memory))
}

impl<'a> Token<'a> {
    fn parse(text: &'a str, is_result: bool) -> Result<Self, String> {
        let mut mention = Mention {
            name: Name::Virtual(0),
            sub_register: None,
            tie: "",
            fixed: None,
            defines: is_result,
            implicit: false,
            undef: false,
            dead: false,
            early: false,
        };
        let mut rest = text;
        while !rest.starts_with(['%', '$']) {
            let (flag, more) = rest.split_once(' ').unwrap_or_default();
            match flag {
                "implicit" => mention.implicit = true,
                "implicit-def" => (mention.implicit, mention.defines) = (true, true),
                "def" => mention.defines = true,
                "undef" => mention.undef = true,
                "dead" => mention.dead = true,
                "early-clobber" => mention.early = true,
                "killed" | "renamable" => {}
                _ if is_result => return Err(format!("the result `{text}` is no register")),
                _ => break,
            }
            rest = more;
        }
        let is_object = |name: &str| OBJECTS.iter().any(|kind| name.starts_with(kind));
        let (name, tie) = rest.split_at(rest.find('(').unwrap_or(rest.len()));
        mention.tie = tie;
        let register = if let Some(name) = name.strip_prefix('$') {
            mention.name = Name::Physical(name);
            Some(mention)
        } else if let Some(name) = name.strip_prefix('%').filter(|name| !is_object(name)) {
            let name = name.split_once(':').map_or(name, |parts| parts.0);
            let (number, sub_register) = name.split_once('.').unzip();
            let fault = |_| format!("`{text}` is no numbered virtual register");
            mention.name = Name::Virtual(number.unwrap_or(name).parse().map_err(fault)?);
            mention.sub_register = sub_register;
            Some(mention)
        } else {
            None
        };
        Ok(Self { text, register })
    }

    /// The number of the block that it names.
    pub fn block(&self) -> Option<usize> {
        leading_number(self.text.strip_prefix("%bb.")?)
    }
}

/// The number at the start of a text.
pub(super) fn leading_number(text: &str) -> Option<usize> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    text[..digits].parse::<u32>().ok().map(|n| n as usize)
}

impl<'a> Line<'a> {
    /// Parses a line without its indentation.
    pub fn parse(number: usize, text: &'a str) -> Result<Self, String> {
        let bytes = text.as_bytes();
        let begins =
            |&at: &usize| bytes[at].is_ascii_uppercase() && (at == 0 || bytes[at - 1] == b' ');
        let start = (0..bytes.len()).find(begins);
        let (before, rest) = text.split_at(start.ok_or("expected an instruction")?);
        let (results, flags) = before.split_once('=').unwrap_or(("", before));
        if flags.contains(['%', '$']) {
            return Err("expected `=` after the results".into());
        }
        let (opcode, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        let (mut operands, memory) = split(rest)?;
        let is_annotation = |text: &&str| ANNOTATIONS.iter().any(|word| text.starts_with(word));
        let count = operands.iter().position(is_annotation);
        let annotations = operands.split_off(count.unwrap_or(operands.len()));
        let mut tokens = Vec::with_capacity(operands.len() + 1);
        for result in results.split_terminator(',') {
            tokens.push(Token::parse(result.trim_ascii(), true)?);
        }
        let results = tokens.len();
        if results + operands.len() > MAX_OPERANDS {
            return Err(format!(
                "an instruction has {MAX_OPERANDS} operands at most"
            ));
        }
        for operand in operands {
            tokens.push(Token::parse(operand, false)?);
        }
        Ok(Self {
            number,
            tokens,
            results,
            flags: flags.trim_ascii_start(),
            opcode,
            annotations,
            memory,
        })
    }

    /// The operands that are registers, with their positions.
    pub fn mentions(&self) -> impl Iterator<Item = (usize, Mention<'a>)> + Clone {
        let tokens = self.tokens.iter().enumerate();
        tokens.filter_map(|(at, token)| Some((at, token.register?)))
    }
}

/// Spells an instruction with other operands, the first `results` of them before `=`.
pub(super) fn spell(line: &Line, opcode: &str, operands: &[Cow<str>], results: usize) -> String {
    let (results, inputs) = operands.split_at(results);
    let equals = if results.is_empty() { "" } else { " = " };
    let colons = if line.memory.is_empty() { "" } else { " :: " };
    let (results, inputs) = (results.join(", "), inputs.join(", "));
    [
        &results,
        equals,
        line.flags,
        opcode,
        " ",
        &inputs,
        colons,
        line.memory,
    ]
    .concat()
}
