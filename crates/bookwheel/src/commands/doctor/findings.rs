//! Printing what is found, as it is found.

use std::fmt::Display;
use std::io::Write;

use anstyle::Style;

use crate::failure::{Failure, Outcome};
use crate::report::counted;
use crate::terminal::{self, ADDED, MATCH, REMOVED, STRONG, harmless};

#[derive(Default)]
pub struct Findings {
    faults: usize,
    notes: usize,
}

impl Findings {
    pub fn ok(&self, subject: &str, what: impl Display) {
        print(ADDED, "ok", subject, what.to_string());
    }

    /// It works, but could be better.
    pub fn note(&mut self, subject: &str, what: impl Display, fix: impl Display) {
        self.notes += 1;
        print(MATCH, "note", subject, with_fix(what, fix));
    }

    pub fn fault(&mut self, subject: &str, what: impl Display, fix: impl Display) {
        self.faults += 1;
        print(REMOVED, "fault", subject, with_fix(what, fix));
    }

    pub fn conclude(self) -> Outcome {
        let _ = match (self.faults, self.notes) {
            (0, 0) => writeln!(terminal::styled(), "\nNo faults."),
            (0, notes) => writeln!(terminal::styled(), "\nNo faults; {}.", counted(notes, "note")),
            (faults, _) => {
                return Err(Failure::new(format!("{} found.", counted(faults, "fault"))));
            }
        };
        Ok(())
    }
}

fn with_fix(what: impl Display, fix: impl Display) -> String {
    format!("{}\nFix: {fix}", what.to_string().trim_end())
}

/// The exit status must tell of a fault though nobody reads the output.
fn print(style: Style, mark: &str, subject: &str, text: String) {
    let text = harmless(&text).replace('\n', &format!("\n{:16}", ""));
    let _ = writeln!(
        terminal::styled(),
        "{style}{mark:5}{style:#}  {STRONG}{subject:8}{STRONG:#} {text}"
    );
}

/// A word for a command that the user is to paste into a shell.
pub fn quoted(word: &str) -> String {
    match cfg!(windows) {
        true => format!("\"{word}\""),
        false => shlex::try_quote(word).map(String::from).unwrap_or_default(),
    }
}
