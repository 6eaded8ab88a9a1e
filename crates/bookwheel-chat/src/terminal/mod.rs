//! The terminal. Answers go to stdout and all else to stderr; text from outside stays text.

mod answer;
mod input;
mod markdown;
mod menu;

use std::borrow::Cow;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use similar::ChangeTag;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use self::answer::Answer;
pub use self::input::{Input, ask, confirm, is_yes};

const FAINT: Style = Style::new().dimmed();
const STRONG: Style = Style::new().bold();

pub fn note(text: &str) {
    tell(FAINT, text);
}

pub fn warn(text: &str) {
    tell(AnsiColor::Yellow.on_default(), text);
}

pub fn error(text: &str) {
    tell(AnsiColor::Red.on_default(), &format!("error: {text}"));
}

fn tell(style: Style, text: &str) {
    // A note is not worth failing for.
    let _ = writeln!(anstream::stderr(), "{style}{}{style:#}", inert(text));
}

pub fn print_change(tool: &str, lines: &[(ChangeTag, String)]) -> io::Result<()> {
    let mut out = anstream::stderr().lock();
    writeln!(out, "{STRONG}» {tool}{STRONG:#}")?;
    for (tag, line) in lines {
        let style = match tag {
            ChangeTag::Delete => AnsiColor::Red.on_default(),
            ChangeTag::Insert => AnsiColor::Green.on_default(),
            ChangeTag::Equal => Style::new(),
        };
        writeln!(out, "{style}{tag} {}{style:#}", inert(line))?;
    }
    Ok(())
}

pub fn print_table(rows: impl Iterator<Item = (String, String)>) -> io::Result<()> {
    let rows: Vec<_> = rows.map(|(name, about)| (one_line(&name, 40), about)).collect();
    let width = rows.iter().map(|(name, _)| name.width()).max().unwrap_or(0);
    let mut out = anstream::stdout().lock();
    for (name, about) in rows {
        let about = one_line(&about, screen().columns.saturating_sub(width + 3));
        writeln!(out, "{STRONG}{name:width$}{STRONG:#}  {about}")?;
    }
    Ok(())
}

/// Spells out the characters that would command a terminal, or reorder the text on it. Line ends
/// and tabs stay.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let is_harmful = |it: char| match it {
        '\n' | '\t' => false,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => it.is_control(),
    };
    if !text.contains(is_harmful) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match is_harmful(character) {
            true => safe.extend(character.escape_unicode()),
            false => safe.push(character),
        }
    }
    safe.into()
}

/// Harmless text whose width is known. A stream may part a carriage return from its line feed.
fn inert(text: &str) -> String {
    harmless(&text.replace('\r', "")).replace('\t', "    ")
}

/// The text as one harmless line of at most this many columns.
pub fn one_line(text: &str, columns: usize) -> String {
    let line = inert(text).replace('\n', " ");
    if line.width() <= columns {
        return line;
    }
    format!("{}…", split_at_width(&line, columns.saturating_sub(1)).0)
}

fn split_at_width(text: &str, columns: usize) -> (&str, &str) {
    let mut width = 0;
    let beyond = text.char_indices().find(|(_, character)| {
        width += character.width().unwrap_or(0);
        width > columns
    });
    text.split_at(beyond.map_or(text.len(), |(at, _)| at))
}

struct Screen {
    columns: usize,
    rows: usize,
}

fn screen() -> Screen {
    let size = crossterm::terminal::size().ok().filter(|size| size.0 > 0 && size.1 > 0);
    let (columns, rows) = size.unwrap_or((80, 24));
    Screen { columns: columns.into(), rows: rows.into() }
}

fn has_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}
