//! Showing an answer while it streams in.

use std::io::{self, IsTerminal, Write};

use anstream::adapter::strip_str;
use crossterm::cursor::{MoveToColumn, MoveUp};
use crossterm::queue;
use crossterm::terminal::{Clear, ClearType};

use super::{FAINT, has_colour, inert, markdown, screen, split_at_width};

/// On a terminal the Markdown so far is rendered, and the lines that differ are written again, as
/// later text can change earlier lines. A pipe, or a terminal with no cursor, gets it as it is.
pub struct Answer {
    text: String,
    status: &'static str,
    output: Output,
}

enum Output {
    Terminal { shown: Vec<String>, columns: usize },
    Plain { written: usize },
    Finished,
}

impl Answer {
    pub fn new() -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let output = match io::stdout().is_terminal() && !is_dumb {
            true => Output::Terminal { shown: Vec::new(), columns: screen().columns },
            false => Output::Plain { written: 0 },
        };
        Self { text: String::new(), status: "…", output }
    }

    pub fn push(&mut self, text: &str) {
        self.text += text;
    }

    /// What stands in for the text until there is some.
    pub fn set_status(&mut self, status: &'static str) {
        self.status = status;
    }

    pub fn paint(&mut self) -> io::Result<()> {
        let mut frame = Vec::new();
        match &mut self.output {
            Output::Terminal { shown, columns } => {
                let mut lines = markdown::render(&self.text, *columns);
                if lines.is_empty() && !self.status.is_empty() {
                    lines.push(format!("{FAINT}{}{FAINT:#}", self.status));
                }
                repaint(&mut frame, shown, lines)?;
            }
            Output::Plain { written } => {
                let new = &self.text[*written..];
                frame.extend(
                    if io::stdout().is_terminal() { inert(new) } else { new.into() }.bytes(),
                );
                *written = self.text.len();
            }
            Output::Finished => {}
        }
        let mut out = io::stdout().lock();
        out.write_all(&frame)?;
        out.flush()
    }

    /// Ends the output on a fresh line. Gives the text, the first time only.
    pub fn finish(&mut self) -> io::Result<String> {
        self.status = "";
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        let painted = self.paint();
        if matches!(std::mem::replace(&mut self.output, Output::Finished), Output::Terminal { .. })
        {
            // The terminal has echoed any Ctrl-C there.
            crossterm::execute!(io::stdout(), MoveToColumn(0), Clear(ClearType::CurrentLine))?;
        }
        painted.map(|()| std::mem::take(&mut self.text))
    }
}

/// The cursor is at the start of the row below the last line, before and after.
fn repaint(frame: &mut Vec<u8>, shown: &mut Vec<String>, lines: Vec<String>) -> io::Result<()> {
    let screen = screen();
    let same = shown.iter().zip(&lines).take_while(|(old, new)| old == new).count();
    // What has scrolled off the screen cannot be reached.
    let (mut first, mut rows) = (shown.len(), 0);
    while first > same && rows + height(&shown[first - 1], screen.columns) < screen.rows {
        first -= 1;
        rows += height(&shown[first], screen.columns);
    }
    if rows > 0 {
        queue!(frame, MoveToColumn(0), MoveUp(rows as u16), Clear(ClearType::FromCursorDown))?;
    }
    let has_colour = has_colour();
    for line in lines.iter().skip(first) {
        if has_colour {
            writeln!(frame, "{line}")?;
        } else {
            writeln!(frame, "{}", strip_str(line))?;
        }
    }
    *shown = lines;
    Ok(())
}

fn height(line: &str, columns: usize) -> usize {
    let plain = strip_str(line).to_string();
    let (mut rest, mut rows) = (plain.as_str(), 0);
    while rows == 0 || !rest.is_empty() {
        rest = split_at_width(rest, columns.max(2)).1;
        rows += 1;
    }
    rows
}
