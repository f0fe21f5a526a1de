//! Plug-ins of one kind, found by name and built from their options.

use super::error::guarded;
use super::spelling::Spelling;
use super::{Declaration, Error, Options, Reading, Result};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

/// A plug-in with the name under which users select it.
pub(crate) struct Named<T: ?Sized> {
    pub name: &'static str,
    item: Arc<T>,
}

impl<T: ?Sized> Named<T> {
    pub fn new(name: &'static str, item: Arc<T>) -> Self {
        Self { name, item }
    }
}

impl<T: ?Sized> Clone for Named<T> {
    fn clone(&self) -> Self {
        Self::new(self.name, self.item.clone())
    }
}

impl<T: ?Sized> Deref for Named<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.item
    }
}

type Constructor<T, Toolbox> = dyn Fn(&mut Options, &Toolbox) -> Arc<T> + Send + Sync;

/// A plug-in that is not built yet. `Toolbox` holds the other plug-ins that it can name.
pub(crate) struct Entry<T: ?Sized, Toolbox> {
    pub name: &'static str,
    /// One line for `regopt list`.
    pub summary: &'static str,
    constructor: Box<Constructor<T, Toolbox>>,
}

impl<T: ?Sized, Toolbox> Entry<T, Toolbox> {
    pub fn build(&self, options: &mut Options, toolbox: &Toolbox) -> Named<T> {
        Named::new(self.name, (self.constructor)(options, toolbox))
    }

    fn no_options(&self) -> Options {
        Options::new(Spelling::of(self.name), Path::new(""))
    }

    /// The plug-in with every option at its default.
    pub fn by_default(&self, toolbox: &Toolbox) -> Named<T> {
        self.build(&mut self.no_options(), toolbox)
    }

    pub fn declarations(&self, toolbox: &Toolbox) -> Vec<Declaration> {
        let mut options = self.no_options();
        self.build(&mut options, toolbox);
        options.into_declarations()
    }
}

pub(crate) struct Catalog<T: ?Sized, Toolbox = ()> {
    kind: &'static str,
    pub entries: Vec<Entry<T, Toolbox>>,
}

impl<T: ?Sized, Toolbox> Catalog<T, Toolbox> {
    pub fn new(kind: &'static str) -> Self {
        let entries = Vec::new();
        Self { kind, entries }
    }

    pub fn add(
        &mut self,
        name: &'static str,
        summary: &'static str,
        constructor: impl Fn(&mut Options, &Toolbox) -> Arc<T> + Send + Sync + 'static,
    ) {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        assert!(
            !name.is_empty() && name != "none" && name.chars().all(plain),
            "a {}'s name is lower-case letters, digits and dashes, not `{name}`",
            self.kind
        );
        assert!(!self.has(name), "`{name}` is registered twice");
        self.entries.push(Entry {
            name,
            summary,
            constructor: Box::new(constructor),
        });
    }

    /// Adds a plug-in that has no options.
    pub fn add_ready(&mut self, name: &'static str, summary: &'static str, item: Arc<T>)
    where
        T: Send + Sync + 'static,
    {
        self.add(name, summary, move |_, _| item.clone());
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.entries.iter().map(|entry| entry.name).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.name == name)
    }

    pub fn get(&self, name: &str) -> Result<&Entry<T, Toolbox>> {
        let found = self.entries.iter().find(|entry| entry.name == name);
        found.ok_or_else(|| Error::unknown(self.kind, name, &self.names()))
    }

    /// The method that a spelling names. Paths among its options are relative to `base`.
    pub fn method(
        &self,
        spelling: &Spelling,
        base: &Path,
        toolbox: &Toolbox,
    ) -> Result<(Named<T>, Reading)> {
        let entry = self.get(&spelling.name)?;
        let mut options = Options::new(spelling.clone(), base);
        let culprit = format_args!("the constructor of `{}`", entry.name);
        let method = guarded(culprit, || entry.build(&mut options, toolbox))?;
        Ok((method, options.finish()?))
    }
}

impl<T: ?Sized> Catalog<T> {
    /// One of regopt's own plug-ins, which are always there.
    pub fn own(&self, name: &str) -> Named<T> {
        self.get(name).expect("it is built in").by_default(&())
    }

    /// Builds the plug-in with this name. Its own options are among the method's.
    pub fn select(&self, name: &str, options: &mut Options) -> Option<Named<T>> {
        match self.get(name) {
            Ok(entry) => Some(entry.build(options, &())),
            Err(unknown) => {
                options.fail(unknown);
                None
            }
        }
    }

    /// The plug-ins that the option `key` lists.
    pub fn listed(&self, options: &mut Options, key: &'static str, default: &str) -> Vec<Named<T>> {
        let names = options.list(key, default, &self.names());
        (names.iter().filter_map(|name| self.select(name, options))).collect()
    }
}
