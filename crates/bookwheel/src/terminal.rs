//! Writing to a terminal. Text from documents stays text: it can send no escape sequence.

use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
pub use bookwheel_chat::harmless;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const MATCH: Style = AnsiColor::Yellow.on_default().bold();
pub const ADDRESS: Style = AnsiColor::Cyan.on_default();
pub const ADDED: Style = AnsiColor::Green.on_default();
pub const REMOVED: Style = AnsiColor::Red.on_default();

/// For one line of a unified diff.
pub fn diff_style(line: &str) -> Style {
    match line.bytes().next() {
        Some(b'+') => ADDED,
        Some(b'-') => REMOVED,
        Some(b'@') => FAINT,
        _ => Style::new(),
    }
}

/// Standard output, which drops styles and links where they are not wanted.
pub fn styled() -> impl Write {
    anstream::stdout().lock()
}

/// Prints a document's text: byte for byte into a pipe, and made harmless on a terminal.
pub fn print_text(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if !out.is_terminal() {
        return out.write_all(text.as_bytes());
    }
    writeln!(out, "{}", harmless(text.strip_suffix('\n').unwrap_or(text)))
}

pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    print_text(&(serde_json::to_string_pretty(value)? + "\n"))
}

pub fn error(message: &str) {
    let style = REMOVED.bold();
    let _ = writeln!(anstream::stderr(), "{style}error:{style:#} {}", harmless(message));
}

pub fn note(message: &str) {
    let _ = writeln!(anstream::stderr(), "{FAINT}{}{FAINT:#}", harmless(message));
}

/// Our own messages go to stderr. The libraries', which may quote a document, are left out.
pub fn start_logging(as_json: bool) {
    let format = tracing_subscriber::fmt::layer().with_target(false).with_writer(io::stderr);
    let format = format.log_internal_errors(false);
    let format = match as_json {
        true => format.json().flatten_event(true).boxed(),
        false => format.without_time().boxed(),
    };
    let ours = Targets::new().with_target("bookwheel", LevelFilter::INFO);
    tracing_subscriber::registry().with(format).with(ours).init();
}
