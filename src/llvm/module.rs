//! A MIR file: an IR module, and one document for each function.

use super::Fault;
use super::body::Body;
use super::lower::{Lowered, STACK_ALIGNMENT, absorb_copies};
use super::machine::Machine;
use super::syntax::leading_number;
use crate::allocate::{Function, Target};
use crate::{Error, Result, files};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

/// Why one function of a file cannot be allocated.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// It uses the feature that this names.
    #[error("regopt cannot handle {0}")]
    Unsupported(String),
    /// It is not valid MIR. The error has the file, the line and the reason.
    #[error(transparent)]
    Malformed(Error),
}

/// One function's part of the text, between `---` and `...`.
pub(super) struct Document {
    pub name: String,
    pub range: Range<usize>,
    pub line: usize,
    function: OnceLock<Result<Function, Refusal>>,
}

/// The values of `regalloc`, the default first.
pub(super) const ALLOCATORS: [&str; 3] = ["greedy", "basic", "pbqp"];

/// A tagged module after allocation.
pub(super) struct Output {
    pub text: String,
    pub documents: Vec<Document>,
    /// By the number of a metadata node: the line that it tags, counted within its function.
    pub tags: FxHashMap<usize, usize>,
}

/// The functions of a `.mir` file. Each is parsed when it is first asked for.
pub struct Module {
    pub(super) file: String,
    pub(super) text: String,
    pub(super) machine: Machine,
    pub(super) documents: Vec<Document>,
    /// By function: its attributes in the IR.
    attributes: Vec<String>,
    /// What each of LLVM's allocators makes of the file.
    pub(super) peers: [OnceLock<Result<Output>>; ALLOCATORS.len()],
}

/// Finds the functions' documents.
pub(super) fn documents(file: &str, text: &str) -> Result<Vec<Document>> {
    let (mut documents, mut open, mut end) = (Vec::new(), None, 0);
    let unclosed = |line| Error::at_line(file, line, "the function does not end with `...`");
    for (line, content) in (1..).zip(text.split_inclusive('\n')) {
        end += content.len();
        match (content.trim_ascii_end(), open) {
            ("---", None) => open = Some((end, line + 1)),
            ("---", Some((_, line))) => return Err(unclosed(line)),
            ("...", Some((start, line))) => {
                let first = text[start..].lines().next().unwrap_or_default();
                let nameless = || Error::at_line(file, line, "expected the function's `name:`");
                let name = first
                    .strip_prefix("name:")
                    .map(|name| name.trim().trim_matches(['\'', '"']));
                let name = name
                    .filter(|name| !name.trim().is_empty())
                    .ok_or_else(nameless)?;
                documents.push(Document {
                    name: name.into(),
                    range: start..end - content.len(),
                    line,
                    function: OnceLock::new(),
                });
                open = None;
            }
            _ => {}
        }
    }
    if let Some(again) = documents.iter().duplicates_by(|each| &each.name).next() {
        let reason = format!("function {} is there twice", again.name);
        return Err(Error::at_line(file, again.line, reason));
    }
    open.map_or(Ok(documents), |(_, line)| Err(unclosed(line)))
}

/// Where variables share a stack object, llc prints their debug records run together, and then cannot
/// read them. This keeps the first.
fn repair_debug_records(text: &str) -> String {
    let mut pieces = text.split(" debug-info-");
    let mut repaired = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        repaired += " debug-info-";
        match piece.splitn(3, '\'').collect_tuple() {
            Some((key, value, rest)) if !key.contains('\n') => {
                let second = value
                    .match_indices('!')
                    .nth(1)
                    .map_or(value.len(), |found| found.0);
                repaired.extend([key, "'", &value[..second], "'", rest]);
            }
            _ => repaired += piece,
        }
    }
    repaired
}

/// The text with Unix line ends, and without what llc would misread in its own output.
fn repair(text: &str) -> String {
    let mut text = repair_debug_records(text);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    // x86 reads and writes the flags through the stack, over any data in the red zone. MIR loses
    // the note that says so, but a function that adjusts the stack has no red zone either.
    if text.contains(" RDFLAGS") || text.contains(" WRFLAGS") {
        text = text.replace("adjustsStack:    false", "adjustsStack:    true");
    }
    text
}

/// The target triple of some IR.
fn triple(ir: &str) -> Option<&str> {
    ir.split_once("target triple = \"")?.1.split('"').next()
}

/// Whether the IR promises less alignment of the stack than slots can need, as `-mstack-alignment` may.
fn has_narrow_stack(ir: &str) -> bool {
    let flag = ir.split_once(r#"!"override-stack-alignment", i32 "#);
    let alignment = flag.and_then(|(_, rest)| leading_number(rest));
    alignment.is_some_and(|bytes| bytes < STACK_ALIGNMENT)
}

/// Whether llc would print a function for this IR.
fn has_code(ir: &str) -> bool {
    let mut definitions = ir
        .lines()
        .filter_map(|line| line.trim_ascii_start().strip_prefix("define "));
    definitions.any(|rest| !rest.starts_with("available_externally"))
}

/// The attributes that the IR gives to each of the functions, with its calling convention.
fn attributes(ir: &str, documents: &[Document]) -> Vec<String> {
    let lines = ir.lines().map(str::trim_ascii_start);
    let groups =
        (lines.clone()).filter_map(|line| line.strip_prefix("attributes ")?.split_once(" = "));
    let groups: FxHashMap<&str, &str> = groups.collect();
    let definitions = lines.filter_map(|line| {
        let (convention, rest) = line.strip_prefix("define ")?.split_once('@')?;
        let (name, rest) = rest.split_once('(')?;
        let group = rest.split(' ').find_map(|word| groups.get(word));
        Some((
            name.trim_matches('"'),
            [convention, group.unwrap_or(&"")].concat(),
        ))
    });
    let definitions: FxHashMap<&str, String> = definitions.collect();
    // On a narrow stack, a new slot can make LLVM realign any function.
    let implied = if has_narrow_stack(ir) {
        " stackrealign"
    } else {
        ""
    };
    // IR and YAML escape unusual names differently. All attributes together err on the safe side.
    let all = LazyCell::new(|| definitions.values().unique().join(" "));
    let of = |document: &Document| {
        let own = definitions.get(&*document.name).unwrap_or_else(|| &all);
        [own, implied].concat()
    };
    documents.iter().map(of).collect()
}

impl Module {
    /// Reads a file. `target` is a bundled target or a target file, and by default the one that the
    /// file's triple names. `registers` keeps that many of each bank.
    pub fn read(
        path: impl AsRef<Path>,
        target: Option<&str>,
        registers: Option<usize>,
    ) -> Result<Self> {
        let path = path.as_ref();
        let text = files::read_text(path)?;
        Self::parse(&path.display().to_string(), &text, target, registers)
    }

    /// Like [`Module::read`], from a text. `file` names it in messages.
    pub fn parse(
        file: &str,
        text: &str,
        target: Option<&str>,
        registers: Option<usize>,
    ) -> Result<Self> {
        let text = repair(text);
        let documents = documents(file, &text)?;
        let ir = &text[..documents
            .first()
            .map_or(text.len(), |first| first.range.start)];
        if documents.is_empty() && has_code(ir) {
            let reason =
                "the file ends without the MIR of its functions, which starts at a line `---`";
            return Err(Error::at_offset(file, ir, ir.trim_end().len(), reason));
        }
        let no_triple = || Error::at_line(file, 1, "expected MIR, with its IR's `target triple`");
        let mut machine = Machine::for_triple(triple(ir).ok_or_else(no_triple)?, target)
            .map_err(|error| Error::reading(Path::new(file), error))?;
        if let Some(count) = registers {
            machine.target = machine.target.shrunk(count)?;
        }
        Ok(Self {
            file: file.into(),
            attributes: attributes(ir, &documents),
            text,
            machine,
            documents,
            peers: Default::default(),
        })
    }

    /// The machine.
    pub fn target(&self) -> &Target {
        &self.machine.target
    }

    /// The functions' names, in the file's order.
    pub fn names(&self) -> Vec<&str> {
        self.documents.iter().map(|d| d.name.as_str()).collect()
    }

    /// The function at this position of [`Module::names`]. It has passed [`Function::validate`].
    pub fn function(&self, index: usize) -> Result<&Function, Refusal> {
        let parse = || self.lowered(index, |_, lowered| lowered.function);
        let function = self.documents[index].function.get_or_init(parse);
        function.as_ref().map_err(Refusal::clone)
    }

    /// Fails if any function is refused.
    pub(super) fn require_all(&self) -> Result<()> {
        let read = |index| self.function(index).map_err(|why| self.error(index, why));
        (0..self.documents.len()).try_for_each(|index| read(index).map(drop))
    }

    /// A refusal as an error that names the file and the function.
    pub(crate) fn error(&self, index: usize, refusal: Refusal) -> Error {
        let name = &self.documents[index].name;
        match refusal {
            Refusal::Malformed(error) => error,
            unsupported => Error::Input(format!("{}: {name}: {unsupported}", self.file)),
        }
    }

    /// Parses a function, and lends `work` its MIR and its lowered form.
    pub(super) fn lowered<T>(
        &self,
        index: usize,
        work: impl FnOnce(&Body, Lowered) -> T,
    ) -> Result<T, Refusal> {
        let Document {
            name, range, line, ..
        } = &self.documents[index];
        let refusal = |fault| match fault {
            Fault::Unsupported(feature) => Refusal::Unsupported(feature),
            Fault::Malformed(line, why) => {
                Refusal::Malformed(Error::at_line(&self.file, line, why))
            }
        };
        let (attributes, text) = (&self.attributes[index], &self.text[range.clone()]);
        // Only an allocator marks registers so, and only the prologue's pass fills in the saves.
        if text.contains(" renamable $") || text.contains("isCalleeSavedInfoValid: true") {
            return Err(Refusal::Unsupported("MIR that is allocated already".into()));
        }
        let mut body = Body::parse(text, *line).map_err(refusal)?;
        absorb_copies(&self.machine, &mut body, attributes);
        let lowered = Lowered::new(&self.machine, &body, name, attributes).map_err(refusal)?;
        Ok(work(&body, lowered))
    }
}
