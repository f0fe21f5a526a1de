//! All that the plug-in reports of one translation unit.

use super::channel::{Channel, Message};
use super::facts::{Architecture, Function, Identity, Unit};
use super::labels::Labels;
use crate::{Result, files};
use serde::Deserialize;

/// One function. Its facts stay lines of JSON until they are needed.
pub(super) struct Entry {
    pub identity: Identity,
    /// If llc has read it from a text.
    pub labels: Labels,
    facts: String,
    result: Option<String>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub unit: Unit,
    pub architecture: Architecture,
    pub entries: Vec<Entry>,
    /// The unit as MIR, if that was asked for.
    pub mir: String,
    /// The lines of `unit` and `architecture`.
    head: Vec<String>,
}

fn parse(line: &str) -> Option<Function> {
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    enum Record {
        Function(Function),
        Result(Function),
    }
    let (Record::Function(function) | Record::Result(function)) =
        serde_json::from_str(line).ok()?;
    Some(function)
}

impl Entry {
    /// The function before allocation.
    pub fn facts(&self) -> Option<Function> {
        let mut facts = parse(&self.facts)?;
        self.labels.apply(&mut facts);
        Some(facts)
    }

    /// The function after LLVM's allocator, if that was asked for.
    pub fn result(&self) -> Option<Function> {
        parse(self.result.as_ref()?)
    }

    pub fn hash(&self) -> String {
        files::sha256(self.facts.as_bytes())
    }

    pub fn has_result(&self) -> bool {
        self.result.is_some()
    }
}

impl Survey {
    /// All that a compiler sends until it ends.
    pub fn receive(channel: &mut Channel) -> Result<Self> {
        let mut survey = Self::default();
        while let Some((message, line)) = channel.receive()? {
            survey.add(message, line);
        }
        Ok(survey)
    }

    pub fn add(&mut self, message: Message, line: String) {
        match message {
            Message::Unit(unit) => {
                *self = Self {
                    unit,
                    head: vec![line],
                    ..Self::default()
                }
            }
            Message::Registers(architecture) => {
                self.architecture = architecture;
                self.head.push(line);
            }
            Message::Function(identity) => self.entries.push(Entry {
                identity,
                labels: Labels::default(),
                facts: line,
                result: None,
            }),
            Message::Result { name } => {
                let last = self.entries.last_mut();
                if let Some(entry) = last.filter(|entry| entry.identity.name == name) {
                    entry.result = Some(line);
                }
            }
            Message::FunctionText { text } => self.mir += &text,
            Message::ModuleText { text } => self.mir.insert_str(0, &text),
            Message::Surveyed {} | Message::Wanted(_) => {}
            Message::Lines {} | Message::Built {} | Message::Round {} => {}
        }
    }

    /// The messages that make this survey again, but for its MIR.
    pub fn lines(&self) -> impl Iterator<Item = &str> + Clone {
        let entries = self.entries.iter();
        let functions = entries.flat_map(|entry| [&entry.facts].into_iter().chain(&entry.result));
        self.head.iter().chain(functions).map(String::as_str)
    }
}
