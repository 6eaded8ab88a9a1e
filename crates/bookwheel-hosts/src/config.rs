//! One host's config file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value};
use similar::TextDiff;

use crate::syntax::{self, BYTE_ORDER_MARK, Tree};
use crate::{Entry, Error, Host, Places, Result, file, preview};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
}

/// A config file, which need not exist.
#[derive(Debug, Clone)]
pub struct Config {
    pub host: Host,
    pub scope: Scope,
    pub path: PathBuf,
}

impl Config {
    pub fn locate(host: Host, scope: Scope, places: &Places) -> Result<Self> {
        let path = match scope {
            Scope::User => Some(host.user_file(places)),
            Scope::Project => host.project_file(&places.project),
        };
        Ok(Self { host, scope, path: path.ok_or(Error::NoProjectConfig(host))? })
    }

    /// The configs that exist, each once, though the project be the home directory.
    pub fn existing(places: &Places) -> Vec<Self> {
        let all = Host::ALL.into_iter().flat_map(|host| {
            [Scope::User, Scope::Project].map(|scope| Self::locate(host, scope, places))
        });
        let mut existing: Vec<_> = all.flatten().filter(|config| config.path.exists()).collect();
        existing.dedup_by_key(|config| (config.host, config.path.canonicalize().ok()));
        existing
    }

    /// Every server, by name. One whose fields have the wrong types reads as an empty entry.
    pub fn entries(&self) -> Result<BTreeMap<String, Entry>> {
        self.entries_in(&file::read(&self.path)?)
    }

    /// What keeps the host itself from reading the file, such as `comments`.
    pub fn flaw(&self) -> Option<&'static str> {
        syntax::flaw(self.host, &file::read(&self.path).ok()?)
    }

    pub fn is_readable_by_others(&self) -> bool {
        file::is_readable_by_others(&self.path)
    }

    /// Writes the entry atomically, and says whether the file changed. If there is one by that
    /// name, its other fields and variables stay.
    pub fn install(&self, name: &str, entry: &Entry) -> Result<bool> {
        file::update(&self.path, self.scope, |text| self.with_entry(text, name, entry))
    }

    /// Removes the entry atomically, and says whether there was one.
    pub fn uninstall(&self, name: &str) -> Result<bool> {
        file::update(&self.path, self.scope, |text| self.without_entry(text, name))
    }

    /// What installing `entry`, or removing it, would change, as a diff; empty if nothing. It is
    /// made from the entry alone, with every value but its `settings` hidden, and so shows no key.
    pub fn preview(&self, name: &str, entry: Option<&Entry>) -> Result<String> {
        let old = file::read(&self.path)?;
        let new = match entry {
            Some(entry) => self.with_entry(&old, name, entry)?,
            None => self.without_entry(&old, name)?,
        };
        if new == old {
            return Ok(String::new());
        }
        let written = |text| Ok(self.servers(&*self.parse(text)?)?.remove(name));
        let (old, new) = (written(&old)?, written(&new)?);
        let shown = |written: &Option<Value>| {
            let Some(mut shown) = written.clone() else { return Ok(String::new()) };
            let is_setting = |name: &str| entry.is_some_and(|it| it.settings.contains_key(name));
            preview::hide_keys(self.host, &mut shown, old.as_ref(), is_setting);
            preview::render(self.host, name, &shown).map_err(|cause| self.malformed(cause))
        };
        let (old, new): (String, String) = (shown(&old)?, shown(&new)?);
        let diff = TextDiff::from_lines(&old, &new);
        Ok(diff.iter_all_changes().map(|line| format!("{}{line}", line.tag())).collect())
    }

    fn entries_in(&self, text: &str) -> Result<BTreeMap<String, Entry>> {
        let servers = self.servers(&*self.parse(text)?)?.into_iter();
        Ok(servers.map(|(name, value)| (name, Entry::read(self.host, &value))).collect())
    }

    fn with_entry(&self, text: &str, name: &str, entry: &Entry) -> Result<String> {
        if self.scope == Scope::Project && !entry.keys.is_empty() {
            return Err(Error::KeyInProject(self.path.clone()));
        }
        let mut tree = self.parse(text)?;
        let written = self.servers(&*tree)?.remove(name).unwrap_or_default();
        let old = Entry::read(self.host, &written);
        let mut fields = entry.fields(self.host, &old)?;
        fields
            .retain(|(path, field)| !field.equals(path.iter().fold(&written, |it, key| &it[key])));
        if fields.is_empty() {
            return Ok(text.to_owned());
        }
        for (path, field) in fields {
            let mut tables = [&[self.host.servers_key(), name], &path[..]].concat();
            let key = tables.pop().unwrap_or_default();
            tree.set(&tables, key, field).map_err(|cause| self.malformed(cause))?;
        }
        self.finish(&*tree, text)
    }

    fn without_entry(&self, text: &str, name: &str) -> Result<String> {
        let mut tree = self.parse(text)?;
        if !self.servers(&*tree)?.contains_key(name) {
            return Ok(text.to_owned());
        }
        tree.remove(self.host.servers_key(), name).map_err(|cause| self.malformed(cause))?;
        self.finish(&*tree, text)
    }

    fn parse(&self, text: &str) -> Result<Box<dyn Tree>> {
        syntax::parse(self.host, text.trim_start_matches(BYTE_ORDER_MARK))
            .map_err(|cause| self.malformed(cause))
    }

    /// The new text, which is never one that does not parse.
    fn finish(&self, tree: &dyn Tree, old: &str) -> Result<String> {
        let mark = old.chars().next().filter(|first| *first == BYTE_ORDER_MARK);
        let new = syntax::with_line_ends_of(old, String::from_iter(mark) + &tree.text());
        self.parse(&new).map(|_| new)
    }

    fn servers(&self, tree: &dyn Tree) -> Result<Map<String, Value>> {
        let key = self.host.servers_key();
        match tree.value(key) {
            Value::Object(servers) => Ok(servers),
            Value::Null => Ok(Map::new()),
            _ => Err(self.malformed(format!("`{key}` must hold servers by name"))),
        }
    }

    fn malformed(&self, cause: String) -> Error {
        Error::Malformed { path: self.path.clone(), cause }
    }
}
