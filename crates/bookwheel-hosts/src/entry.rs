//! One server's entry, and the fields that a host writes it as.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::syntax::Field;
use crate::variables::Position;
use crate::{Error, Host, Result};

/// How a host starts a server. All text is as the server gets it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Entry {
    pub command: String,
    pub args: Vec<String>,
    /// Variables that anyone may see.
    pub settings: BTreeMap<String, String>,
    /// Secret variables. In an entry that was read, that is all of them: a file does not say.
    pub keys: BTreeMap<String, String>,
    /// Variables that the host fills in, from its own environment.
    pub forwarded: BTreeSet<String>,
    /// Read only: `command` or `args` hold a variable of the host's, left as it was written.
    pub has_variables: bool,
    /// Read only: the entry tells the host not to start it.
    pub is_disabled: bool,
    /// Read only: the host reaches the server by a URL.
    pub is_remote: bool,
}

impl Entry {
    /// Whether it runs a program called `bookwheel`, itself or through a launcher such as `uvx`.
    pub fn runs_bookwheel(&self) -> bool {
        let is_it = |word: &str| word.split(['.', '@', '=']).next() == Some("bookwheel");
        let mut launched = self.args.iter().take_while(|argument| *argument != "serve");
        self.command.rsplit(['/', '\\']).next().is_some_and(is_it)
            || launched.any(|argument| is_it(argument))
                && self.args.iter().any(|argument| argument == "serve")
    }

    /// Whether any argument, or a word in one, names that program, its package or its image.
    pub fn names_bookwheel(&self) -> bool {
        self.args.iter().flat_map(|argument| argument.split_whitespace()).any(|word| {
            let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
            matches!(file.split(['@', '=', ':']).next(), Some("bookwheel" | "bookwheel.exe"))
        })
    }

    /// The values given to a flag, as `--flag VALUE` or `--flag=VALUE`.
    pub fn values_of<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.args.iter().enumerate().filter_map(move |(at, word)| {
            match word.strip_prefix(flag)? {
                "" => self.args.get(at + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            }
        })
    }

    /// Each field is read by itself, so that one of the wrong type hides no other.
    pub(crate) fn read(host: Host, value: &Value) -> Self {
        let items = |key: &str| value[key].as_array().into_iter().flatten();
        let mut has_variables = false;
        let mut unquote = |word: String| {
            host.unquote(&word, Position::CommandLine).unwrap_or_else(|| {
                has_variables = true;
                word
            })
        };
        let mut entry = Self {
            command: unquote(value["command"].as_str().unwrap_or_default().to_owned()),
            args: items("args").map(as_text).map(unquote).collect(),
            forwarded: items("env_vars").filter_map(variable_name).map(String::from).collect(),
            has_variables,
            is_disabled: value["enabled"] == false || value["disabled"] == true,
            is_remote: ["url", "httpUrl"].iter().any(|key| value.get(key).is_some()),
            ..Self::default()
        };
        for (name, value) in value["env"].as_object().into_iter().flatten() {
            match host.unquote(&as_text(value), Position::Environment) {
                Some(value) => drop(entry.keys.insert(name.clone(), value)),
                None => drop(entry.forwarded.insert(name.clone())),
            }
        }
        entry
    }

    /// The fields to set, by their paths in the entry. A variable that `old` gives a value or a
    /// reference is not replaced by a mere reference.
    pub(crate) fn fields(&self, host: Host, old: &Self) -> Result<Vec<(Vec<&str>, Field)>> {
        let inexpressible = |place: &str| Error::Inexpressible { host, place: place.to_owned() };
        let word = |text: &String| {
            host.quote(text, Position::CommandLine).ok_or_else(|| inexpressible(text))
        };
        let mut fields = Vec::new();
        if matches!(host, Host::ClaudeCode | Host::VsCode | Host::Cursor) {
            fields.push((vec!["type"], Field::Text("stdio".into())));
        }
        fields.push((vec!["command"], Field::Text(word(&self.command)?)));
        let args = self.args.iter().map(word).collect::<Result<_>>()?;
        fields.push((vec!["args"], Field::List(args)));
        for (name, value) in self.settings.iter().chain(&self.keys) {
            let value = host.quote(value, Position::Environment);
            fields
                .push((vec!["env", name], Field::Text(value.ok_or_else(|| inexpressible(name))?)));
        }
        let new = self.forwarded.iter().filter(|name| !old.forwarded.contains(*name));
        let new: Vec<_> = new.filter(|name| !old.keys.contains_key(*name)).collect();
        if host == Host::Codex && !new.is_empty() {
            fields.push((vec!["env_vars"], Field::More(new.iter().copied().cloned().collect())));
        }
        for name in new {
            fields.extend(host.reference(name).map(|it| (vec!["env", name], Field::Text(it))));
        }
        Ok(fields)
    }
}

pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Codex takes a name, or a table that has one.
fn variable_name(item: &Value) -> Option<&str> {
    item.get("name").unwrap_or(item).as_str()
}
