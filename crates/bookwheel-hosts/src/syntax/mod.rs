//! Editing a config's text through its syntax tree, so that all else in it stays.

mod json;
mod toml;

use serde_json::Value;
use similar::{DiffOp, TextDiff};

use crate::Host;

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

pub(crate) enum Field {
    Text(String),
    List(Vec<String>),
    /// Items for the end of a list, whose others stay as they are written.
    More(Vec<String>),
}

/// A failure is a cause that quotes no value.
pub(crate) trait Tree {
    /// The value of a key at the top, or null.
    fn value(&self, key: &str) -> Value;
    /// Makes the tables on the way.
    fn set(&mut self, tables: &[&str], key: &str, field: Field) -> Result<(), String>;
    fn remove(&mut self, table: &str, key: &str) -> Result<(), String>;
    fn text(&self) -> String;
}

/// `text` has no byte-order mark.
pub(crate) fn parse(host: Host, text: &str) -> Result<Box<dyn Tree>, String> {
    Ok(match host {
        Host::Codex => Box::new(toml::Toml::parse(text)?),
        _ => Box::new(json::Json::parse(text)?),
    })
}

/// What `text` has that we read, but that stops its own host from reading it.
pub(crate) fn flaw(host: Host, text: &str) -> Option<&'static str> {
    let (takes_mark, takes_comments) = match host {
        Host::ClaudeCode => (true, false),
        Host::ClaudeDesktop => (false, false),
        Host::Gemini => (false, true),
        Host::VsCode | Host::Cursor | Host::Codex => return None,
    };
    let body = text.trim_start_matches(BYTE_ORDER_MARK);
    if !takes_mark && body != text {
        Some("a byte-order mark")
    } else if !takes_comments && !json::parses(body, false, true) {
        Some("comments")
    } else {
        (!json::parses(body, true, false)).then_some("a trailing comma")
    }
}

/// Gives each line of `new` the end that it had in `old`, or else the one that most had. Neither
/// library keeps them all.
pub(crate) fn with_line_ends_of(old: &str, new: String) -> String {
    let ends_in_crlf = old.matches("\r\n").count();
    if ends_in_crlf == 0 {
        return new;
    }
    let usual = if 2 * ends_in_crlf >= old.matches('\n').count() { "\r\n" } else { "\n" };
    let with_ends: Vec<&str> = old.split_inclusive('\n').collect();
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let mut text = String::new();
    for change in TextDiff::from_slices(&old_lines, &new_lines).ops() {
        let lines = match change {
            DiffOp::Equal { .. } => &with_ends[change.old_range()],
            _ => &new_lines[change.new_range()],
        };
        text.extend(lines.iter().flat_map(|it| [*it, if it.ends_with('\n') { "" } else { usual }]));
    }
    if !old.ends_with('\n') {
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    text
}

impl Field {
    pub fn equals(&self, value: &Value) -> bool {
        match self {
            Self::Text(text) => value == text,
            Self::List(items) => value.as_array().is_some_and(|array| array == items),
            Self::More(items) => items.is_empty(),
        }
    }
}
