//! A plug-in's options. Reading one declares it, so its key, type and default stand in one place.

use super::spelling::Spelling;
use super::{Error, Result};
use itertools::Itertools;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

const SWITCH: [(&str, bool); 6] = [
    ("on", true),
    ("off", false),
    ("yes", true),
    ("no", false),
    ("true", true),
    ("false", false),
];

/// One option, for `regopt list` and for completions.
#[derive(Debug, Clone)]
pub(crate) struct Declaration {
    pub key: &'static str,
    /// What follows `key=` in the list.
    pub usage: String,
    /// The values that can be offered.
    pub values: Vec<&'static str>,
}

/// The `key=value` pairs of a method's spelling, for a plug-in's constructor to read.
///
/// Each call declares an option and returns its value. regopt runs the same constructor to list and
/// complete the options, so it must make every call whatever the values are. No call fails: a bad
/// value, or a key that nothing reads, is reported when the constructor has returned.
pub struct Options {
    /// The values that have been read are in their canonical form.
    spelling: Spelling,
    base: PathBuf,
    declared: Vec<Declaration>,
    inputs: Vec<(String, PathBuf)>,
    fault: Option<Error>,
}

/// What reading the options has shown.
#[derive(Debug, Clone)]
pub(crate) struct Reading {
    /// The canonical spelling.
    pub spelling: Spelling,
    /// What reports call the method. It is no part of the spelling.
    pub label: Option<String>,
    /// The files that the method reads beside the instance, each as it is spelled and as a path.
    pub inputs: Vec<(String, PathBuf)>,
}

impl Options {
    /// Paths among the values are relative to `base`.
    pub(crate) fn new(spelling: Spelling, base: &Path) -> Self {
        Self {
            spelling,
            base: base.to_owned(),
            declared: Vec::new(),
            inputs: Vec::new(),
            fault: None,
        }
    }

    /// `on` or `off`.
    pub fn switch(&mut self, key: &'static str, default: bool) -> bool {
        let names = if default {
            ["on", "off"]
        } else {
            ["off", "on"]
        };
        let given = self.word(key, names.join("|"), &names);
        (given.and_then(|word| self.find(key, &word, &SWITCH))).unwrap_or(default)
    }

    /// One of several names, each with what it stands for. The first is the default.
    pub fn choice<T: Clone>(&mut self, key: &'static str, choices: &[(&'static str, T)]) -> T {
        let names = choices.iter().map(|choice| choice.0).collect_vec();
        let given = self.word(key, names.join("|"), &names);
        let found = given.and_then(|word| self.find(key, &word, choices));
        found.unwrap_or_else(|| choices[0].1.clone())
    }

    /// A whole number.
    pub fn count(&mut self, key: &'static str, default: usize) -> usize {
        let usage = match default {
            usize::MAX => "N".to_owned(),
            _ => format!("N({default})"),
        };
        let given = self.parsed(key, usage, "a whole number", |_| true);
        given.unwrap_or(default)
    }

    /// Any finite number.
    pub fn number(&mut self, key: &'static str, default: f64) -> f64 {
        let usage = format!("X({default})");
        let given = self.parsed(key, usage, "a number", |x: &f64| x.is_finite());
        given.unwrap_or(default)
    }

    /// A text as it was written, if it is given. `placeholder` stands for it in `regopt list`.
    pub fn text(&mut self, key: &'static str, placeholder: &str) -> Option<String> {
        self.declare(key, placeholder.to_owned(), &[]).cloned()
    }

    /// A folder, if one is given. In an experiment file it is relative to that file.
    pub fn folder(&mut self, key: &'static str) -> Option<PathBuf> {
        self.text(key, "DIR").map(|text| self.base.join(text))
    }

    /// Refuses the method's spelling for a reason of the plug-in's own.
    pub fn refuse(&mut self, reason: impl Display) {
        let name = &self.spelling.name;
        self.fail(Error::Input(format!("method `{name}`: {reason}")));
    }

    pub(crate) fn fail(&mut self, error: Error) {
        self.fault.get_or_insert(error);
    }

    /// The names of a list that is joined by `+`, without repeats. `none` is the empty list.
    pub(crate) fn list(
        &mut self,
        key: &'static str,
        default: &str,
        known: &[&'static str],
    ) -> Vec<String> {
        let given = self.word(key, format!("LIST({default})"), known);
        let names = given.as_deref().unwrap_or(default).split('+');
        let names = names.filter(|name| *name != "none").unique();
        names.map(String::from).collect()
    }

    /// A value in lower case, and without spaces around a `+`.
    pub(crate) fn word(
        &mut self,
        key: &'static str,
        usage: String,
        values: &[&'static str],
    ) -> Option<String> {
        let value = self.declare(key, usage, values)?;
        *value = value.split('+').map(str::trim).join("+").to_lowercase();
        Some(value.clone())
    }

    /// The folder that paths are relative to.
    pub(crate) fn base(&self) -> &Path {
        &self.base
    }

    /// Notes a file whose contents decide the method's results, so that a batch notices a change.
    pub(crate) fn depend_on(&mut self, spelled: &str) {
        (self.inputs).push((spelled.to_owned(), self.base.join(spelled)));
    }

    fn declare(
        &mut self,
        key: &'static str,
        usage: String,
        values: &[&'static str],
    ) -> Option<&mut String> {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if key.is_empty() || !key.chars().all(plain) {
            self.refuse(format!("no user could type its option `{key}`"));
        } else if self.declared.iter().any(|known| known.key == key) {
            self.refuse(format!("its plug-ins declare the option `{key}` twice"));
        }
        let values = values.to_vec();
        self.declared.push(Declaration { key, usage, values });
        let mut given = self.spelling.options.iter_mut();
        given
            .find(|option| option.0 == key)
            .map(|option| &mut option.1)
    }

    fn find<T: Clone>(&mut self, key: &str, word: &str, choices: &[(&str, T)]) -> Option<T> {
        let found = choices.iter().find(|choice| choice.0 == word);
        if found.is_none() {
            let names = choices.iter().map(|choice| choice.0).collect_vec();
            self.fail(Error::unknown(&format!("`{key}` value"), word, &names));
        }
        found.map(|choice| choice.1.clone())
    }

    fn parsed<T: FromStr>(
        &mut self,
        key: &'static str,
        usage: String,
        kind: &str,
        is_fit: impl Fn(&T) -> bool,
    ) -> Option<T> {
        let word = self.word(key, usage, &[])?;
        let number = word.parse().ok().filter(is_fit);
        if number.is_none() {
            self.fail(Error::Input(format!("`{key}` takes {kind}, not `{word}`")));
        }
        number
    }

    pub(crate) fn into_declarations(self) -> Vec<Declaration> {
        self.declared
    }

    /// Fails for a key that nothing has read, or else for the first bad value.
    pub(crate) fn finish(mut self) -> Result<Reading> {
        let label = self.text("label", "TEXT");
        self.spelling.options.retain(|option| option.0 != "label");
        let known = self.declared.iter().map(|option| option.key).collect_vec();
        let mut keys = self.spelling.options.iter().map(|option| &*option.0);
        match (keys.find(|key| !known.contains(key)), self.fault) {
            (Some(key), _) => {
                let kind = format!("{} option", self.spelling.name);
                Err(Error::unknown(&kind, key, &known))
            }
            (None, Some(fault)) => Err(fault),
            (None, None) => Ok(Reading {
                spelling: self.spelling,
                label,
                inputs: self.inputs,
            }),
        }
    }
}
