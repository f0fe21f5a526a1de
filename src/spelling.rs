//! How a method is spelled: `NAME[:key=value]...`, with lists joined by `+`.

use crate::{Error, Result};
use itertools::Itertools;
use std::fmt;
use std::str::FromStr;

/// Options whose values are paths or commands, and so keep their letter case.
const PATH_OPTIONS: [&str; 3] = ["dir", "graphs", "run"];

/// A method's name and options as the user wrote them, not yet looked up.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Spelling {
    pub name: String,
    options: Vec<(String, String)>,
}

impl FromStr for Spelling {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let fault = |reason: String| Error::Input(format!("method `{text}`: {reason}"));
        let mut pieces = text.split(':').map(str::trim);
        let name = pieces.next().unwrap_or_default().to_lowercase();
        let mut options: Vec<(String, String)> = Vec::new();
        for piece in pieces {
            let (key, value) = piece
                .split_once('=')
                .filter(|(_, value)| !value.is_empty())
                .ok_or_else(|| fault(format!("write `{piece}` as key=value")))?;
            let key = key.trim().to_lowercase();
            if options.iter().any(|(seen, _)| *seen == key) {
                return Err(fault(format!("`{key}` is given twice; join a list with +")));
            }
            let value = if PATH_OPTIONS.contains(&key.as_str()) {
                value.trim().to_owned()
            } else {
                value.split('+').map(str::trim).join("+").to_lowercase()
            };
            options.push((key, value));
        }
        Ok(Self { name, options })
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
    /// Refuses any option that is not `known`.
    pub fn allow_only(&self, known: &[&str]) -> Result<()> {
        let mut keys = self.options.iter().map(|(key, _)| key.as_str());
        match keys.find(|key| !known.contains(key)) {
            Some(key) => Err(Error::unknown(&format!("{} option", self.name), key, known)),
            None => Ok(()),
        }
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
    /// With no `sets`, each other of the `families` is tried, then together all that are marked to combine.
    pub fn root_variants(
        &self,
        own: &[&str],
        mut families: Vec<(&str, bool)>,
        sets: &[String],
    ) -> Vec<(String, String)> {
        let mut sets = sets.to_vec();
        if sets.is_empty() {
            families.retain(|family| !own.contains(&family.0));
            sets = families.iter().map(|family| family.0.to_owned()).collect();
            let all = families
                .iter()
                .filter(|family| family.1)
                .map(|family| family.0)
                .join("+");
            sets.extend(all.contains('+').then_some(all));
        }
        let root = self.with("branch", "off");
        let variant = |set: &String| {
            let cuts = own.iter().copied().chain([set.as_str()]).join("+");
            (format!("with {set}"), root.with("cuts", &cuts).to_string())
        };
        let base = ("base".to_owned(), root.to_string());
        [base].into_iter().chain(sets.iter().map(variant)).collect()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let option = self.options.iter().find(|(name, _)| name == key);
        option.map(|(_, value)| value.as_str())
    }

    /// One of `values`, or `None` if the option is not given.
    pub fn choice<'a>(&self, key: &str, values: &[&'a str]) -> Result<Option<&'a str>> {
        let find = |given| {
            let found = values.iter().copied().find(|value| *value == given);
            found.ok_or_else(|| Error::unknown(&format!("`{key}` value"), given, values))
        };
        self.get(key).map(find).transpose()
    }

    pub fn switch(&self, key: &str, default: bool) -> Result<bool> {
        let value = self.choice(key, &["on", "off", "yes", "no", "true", "false"])?;
        Ok(value.map_or(default, |value| ["on", "yes", "true"].contains(&value)))
    }

    pub fn count(&self, key: &str, default: usize) -> Result<usize> {
        self.get(key).map_or(Ok(default), |value| {
            let fault = |_| Error::Input(format!("`{key}` takes a whole number, not `{value}`"));
            value.parse().map_err(fault)
        })
    }

    pub fn list<'a>(&'a self, key: &str, default: &'a str) -> Vec<&'a str> {
        names_in(self.get(key).unwrap_or(default))
    }
}

/// The names in `a+b+c`; `none` is the empty list.
pub(crate) fn names_in(list: &str) -> Vec<&str> {
    let names = list.split('+').filter(|name| *name != "none");
    names.unique().collect()
}
