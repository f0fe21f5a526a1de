//! How a method is spelled: `NAME[:key=value]...`, with lists joined by `+`.

use super::{Error, Result};
use itertools::Itertools;
use std::fmt;
use std::str::FromStr;

/// A method's name and options as the user wrote them, not yet looked up.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Spelling {
    pub name: String,
    /// Each key with its value.
    pub options: Vec<(String, String)>,
}

impl FromStr for Spelling {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, ':')
    }
}

impl fmt::Display for Spelling {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.name)?;
        let mut options = self.options.iter();
        options.try_for_each(|(key, value)| write!(out, ":{key}={value}"))
    }
}

impl Spelling {
    /// A name with no options.
    pub fn of(name: &str) -> Self {
        let (name, options) = (name.to_owned(), Vec::new());
        Self { name, options }
    }

    /// A method that is the value of an option has commas for colons, which would end that value.
    pub fn nested(text: &str) -> Result<Self> {
        Self::parse(text, ',')
    }

    fn parse(text: &str, separator: char) -> Result<Self> {
        let fault = |reason: String| Error::Input(format!("method `{text}`: {reason}"));
        let mut pieces = text.split(separator).map(str::trim);
        let mut spelling = Self::of(&pieces.next().unwrap_or_default().to_lowercase());
        for piece in pieces {
            let (key, value) = piece
                .split_once('=')
                .filter(|(_, value)| !value.is_empty())
                .ok_or_else(|| fault(format!("write `{piece}` as key=value")))?;
            let key = key.trim().to_lowercase();
            if spelling.options.iter().any(|(seen, _)| *seen == key) {
                return Err(fault(format!("`{key}` is given twice; join a list with +")));
            }
            spelling.options.push((key, value.trim().to_owned()));
        }
        Ok(spelling)
    }

    /// The same method with one option set, whether or not it was given.
    pub fn with(&self, key: &str, value: &str) -> Self {
        let mut changed = self.clone();
        changed.options.retain(|(name, _)| name != key);
        changed.options.push((key.to_owned(), value.to_owned()));
        changed
    }

    /// The spellings that stop at the root, each with its label: with the `own` cuts, then with each set added.
    ///
    /// With no `sets`, each other of the `families` is tried, then together all that `combine`.
    pub fn root_variants(
        &self,
        own: &[&str],
        mut families: Vec<&str>,
        combines: impl Fn(&str) -> bool,
        sets: &[String],
    ) -> Vec<(String, Self)> {
        let mut sets = sets.to_vec();
        if sets.is_empty() {
            families.retain(|family| !own.contains(family));
            sets = families.iter().map(ToString::to_string).collect();
            let all = families.iter().filter(|family| combines(family)).join("+");
            sets.extend(all.contains('+').then_some(all));
        }
        let root = self.with("branch", "off");
        let variant = |set: &String| {
            let cuts = own.iter().copied().chain([set.as_str()]).join("+");
            (format!("with {set}"), root.with("cuts", &cuts))
        };
        let base = ("base".to_owned(), root.clone());
        [base].into_iter().chain(sets.iter().map(variant)).collect()
    }
}
