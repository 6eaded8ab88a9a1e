//! Hosts fill in variables in their configs, each by its own rules. Our text must get past that.

use crate::Host;

/// Neither Claude Code nor Gemini CLI has an escape, but both give an unset variable's default.
const DOLLAR: &str = "${BOOKWHEEL_DOLLAR:-$}";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Position {
    CommandLine,
    Environment,
}

impl Host {
    /// What starts a variable, and how to write that start as plain text.
    fn escape(self, position: Position) -> Option<(&'static str, Option<String>)> {
        Some(match (self, position) {
            (Self::Codex | Self::ClaudeDesktop, _) => return None,
            (Self::VsCode | Self::Cursor, _) => ("${", None),
            (Self::ClaudeCode, _) => ("${", Some(format!("{DOLLAR}{{"))),
            (Self::Gemini, Position::CommandLine) => ("$", Some(DOLLAR.into())),
            // It expands these a second time, by dotenv's rules.
            (Self::Gemini, Position::Environment) => ("$", Some(format!("\\{DOLLAR}"))),
        })
    }

    /// What to write so that the server gets `text`, if anything will do.
    pub(crate) fn quote(self, text: &str, position: Position) -> Option<String> {
        match self.escape(position) {
            Some((start, escaped)) if text.contains(start) => Some(text.replace(start, &escaped?)),
            _ => Some(text.to_owned()),
        }
    }

    /// What the server gets for `written`, unless that depends on a variable.
    pub(crate) fn unquote(self, written: &str, position: Position) -> Option<String> {
        let text = match self.escape(position) {
            Some((start, Some(escaped))) => written.replace(&escaped, start),
            _ => written.to_owned(),
        };
        (self.quote(&text, position)? == written).then_some(text)
    }

    /// Whether an entry can have the host pass on one of its own variables.
    pub fn forwards_variables(self) -> bool {
        self != Self::ClaudeDesktop
    }

    /// A value that stands for the host's own variable `name`, and is empty if that is unset.
    pub(crate) fn reference(self, name: &str) -> Option<String> {
        match self {
            Self::ClaudeCode | Self::Gemini => Some(format!("${{{name}:-}}")),
            Self::VsCode | Self::Cursor => Some(format!("${{env:{name}}}")),
            Self::Codex | Self::ClaudeDesktop => None,
        }
    }
}
