//! Markdown as styled lines for a terminal.

use anstyle::{AnsiColor, Effects, Style};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use unicode_width::UnicodeWidthStr;

use super::{FAINT, inert, split_at_width};

/// Code and addresses are left for the terminal to wrap, so that they can be copied, up to this
/// many rows: a line must fit on the screen to be painted again.
const UNBROKEN_ROWS: usize = 4;

/// No line is wider than `columns`, but for code, addresses and tables.
pub fn render(markdown: &str, columns: usize) -> Vec<String> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut page = Page { columns, ..Page::default() };
    Parser::new_ext(markdown, options).for_each(|event| page.take(event));
    page.lines
}

type Spans = Vec<(Style, String)>;

#[derive(Default)]
struct Page {
    columns: usize,
    lines: Vec<String>,
    /// The text of the line or cell that is being read.
    spans: Spans,
    /// The style inside each open element.
    styles: Vec<Style>,
    /// What each open quote or item puts before its next line.
    margins: Vec<String>,
    /// The next number of each open list that has numbers.
    lists: Vec<Option<u64>>,
    /// The address of each open link.
    links: Vec<String>,
    table: Vec<Vec<Spans>>,
    is_in_code: bool,
}

impl Page {
    fn take(&mut self, event: Event) {
        let style = self.styles.last().copied().unwrap_or_default();
        match event {
            Event::Start(tag) => self.open(tag, style),
            Event::End(tag) => self.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                for line in text.split_inclusive('\n') {
                    self.push(style, line.trim_end_matches('\n'));
                    if line.ends_with('\n') && self.table.is_empty() {
                        self.end_line();
                    }
                }
            }
            Event::Code(code) => self.push(coloured(style, AnsiColor::Cyan), &code),
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::TaskListMarker(is_done) => {
                self.push(style, if is_done { "[x] " } else { "[ ] " })
            }
            Event::Rule => {
                self.begin_block();
                self.push(FAINT, &"─".repeat(self.room().min(40)));
                self.end_line();
            }
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag, outer: Style) {
        self.styles.push(match tag {
            Tag::Heading { level: HeadingLevel::H1, .. } => outer.bold().underline(),
            Tag::Heading { .. } | Tag::Strong | Tag::TableHead => outer.bold(),
            Tag::Emphasis => outer.italic(),
            Tag::Strikethrough => outer | Effects::STRIKETHROUGH,
            Tag::CodeBlock(_) => coloured(outer, AnsiColor::Cyan),
            Tag::Link { .. } | Tag::Image { .. } => outer.underline(),
            _ => outer,
        });
        match tag {
            Tag::Paragraph | Tag::Heading { .. } | Tag::HtmlBlock | Tag::Table(_) => {
                self.begin_block()
            }
            Tag::CodeBlock(_) => {
                self.begin_block();
                self.is_in_code = true;
            }
            Tag::BlockQuote(_) => {
                self.begin_block();
                self.margins.push("│ ".into());
            }
            Tag::List(first) => {
                self.begin_block();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self.lists.last_mut().and_then(Option::as_mut);
                let number = number.map(|next| std::mem::replace(next, *next + 1));
                self.margins.push(number.map_or("• ".into(), |number| format!("{number}. ")));
            }
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push(dest_url.to_string());
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough => {}
            // The address is always shown, so that a link's words cannot hide it.
            TagEnd::Link | TagEnd::Image => {
                let address = self.links.pop().unwrap_or_default();
                if self.spans.last().is_none_or(|(_, words)| *words != address) {
                    self.push(FAINT, &format!(" ({address})"));
                }
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.spans);
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.end_table(),
            _ => self.end_text(),
        }
        match tag {
            TagEnd::CodeBlock => self.is_in_code = false,
            TagEnd::BlockQuote(_) | TagEnd::Item => drop(self.margins.pop()),
            TagEnd::List(_) => drop(self.lists.pop()),
            _ => {}
        }
    }

    fn push(&mut self, style: Style, text: &str) {
        self.spans.push((style, inert(text).replace('\n', " ")));
    }

    /// Lists have no gaps: whether one is loose is known only at its end, too late to paint it again.
    fn begin_block(&mut self) {
        self.end_text();
        if self.lists.is_empty() && self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
    }

    fn end_text(&mut self) {
        if !self.spans.is_empty() {
            self.end_line();
        }
    }

    fn room(&self) -> usize {
        let margin: usize = self.margins.iter().map(|it| it.width()).sum();
        self.columns.saturating_sub(margin).max(8)
    }

    fn end_line(&mut self) {
        let (room, spans) = (self.room(), std::mem::take(&mut self.spans));
        let (mut row, mut used) = (Spans::new(), 0);
        for word in if self.is_in_code { vec![spans] } else { words(spans) } {
            let trailing = usize::from(word.last().is_some_and(|(_, text)| text.ends_with(' ')));
            if used > 0 && used + width(&word) - trailing > room {
                self.emit(&std::mem::take(&mut row));
                used = 0;
            }
            let is_whole = self.is_in_code || word.iter().any(|(_, text)| text.contains("://"));
            let limit = if is_whole { room * UNBROKEN_ROWS } else { room };
            for (style, text) in &word {
                let mut rest = text.as_str();
                while !rest.is_empty() {
                    let (fitting, beyond) = split_at_width(rest, limit.saturating_sub(used));
                    row.push((*style, fitting.into()));
                    used += fitting.width();
                    rest = if beyond == " " { "" } else { beyond };
                    if !rest.is_empty() {
                        self.emit(&std::mem::take(&mut row));
                        used = 0;
                    }
                }
            }
        }
        self.emit(&row);
    }

    fn emit(&mut self, row: &[(Style, String)]) {
        let mut line = self.margins.concat();
        for run in row.chunk_by(|one, next| one.0 == next.0) {
            let (style, text) = (run[0].0, run.iter().map(|it| it.1.as_str()).collect::<String>());
            line += &format!("{style}{text}{style:#}");
        }
        self.lines.push(line);
        // A bullet stands before its item's first line only.
        for margin in self.margins.iter_mut().filter(|it| !it.starts_with('│')) {
            *margin = " ".repeat(margin.width());
        }
    }

    /// One line a row. The columns are lined up if the screen is wide enough for that.
    fn end_table(&mut self) {
        let rows = std::mem::take(&mut self.table);
        let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(width).max();
        let widths: Vec<usize> = (0..).map_while(widest).collect();
        let fits = widths.iter().map(|it| it + 3).sum::<usize>() <= self.room() + 3;
        for row in rows {
            let mut line = Spans::new();
            for (column, cell) in row.into_iter().enumerate() {
                let is_padded = fits && column + 1 < widths.len();
                let padding = if is_padded { widths[column] - width(&cell) } else { 0 };
                line.extend((column > 0).then(|| (FAINT, " │ ".to_owned())));
                line.extend(cell);
                line.push((Style::new(), " ".repeat(padding)));
            }
            self.emit(&line);
        }
    }
}

fn coloured(style: Style, colour: AnsiColor) -> Style {
    style.fg_color(Some(colour.into()))
}

fn width(spans: &Spans) -> usize {
    spans.iter().map(|(_, text)| text.width()).sum()
}

/// Each word keeps the space that follows it, and may have several styles.
fn words(spans: Spans) -> Vec<Spans> {
    let (mut words, mut word) = (Vec::new(), Spans::new());
    for (style, text) in spans {
        for part in text.split_inclusive(' ') {
            word.push((style, part.into()));
            if part.ends_with(' ') {
                words.push(std::mem::take(&mut word));
            }
        }
    }
    words.push(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "# Leave\n\nYou get **twenty-five** days, says [the rule](doc://a.md).\n\n\
        1. One that is long enough to wrap\n   - inner\n2. Two\n\n> Quoted\n\n\
        ```sh\nls  -l\n\nid\n```\n\n| Kind | Days |\n|-|-|\n| Parental | 90 |\n\n\
        休暇は一年に二十五日あります。それ以上は相談。\n";

    fn plain(markdown: &str, columns: usize) -> String {
        let lines = render(markdown, columns).into_iter();
        let lines =
            lines.map(|it| anstream::adapter::strip_str(&it).to_string().trim_end().to_owned());
        lines.collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn blocks_are_laid_out_and_wrapped() {
        assert_eq!(
            plain(SAMPLE, 28),
            "Leave\n\nYou get twenty-five days,\nsays the rule (doc://a.md).\n\n\
             1. One that is long enough\n   to wrap\n   • inner\n2. Two\n\n│ Quoted\n\n\
             ls  -l\n\nid\n\nKind     │ Days\nParental │ 90\n\n\
             休暇は一年に二十五日あります\n。それ以上は相談。"
        );
    }

    #[test]
    fn every_beginning_of_an_answer_renders_at_any_width() {
        for (end, _) in SAMPLE.char_indices().skip(3) {
            for columns in [0, 1, 9, 80] {
                assert!(plain(&SAMPLE[..end], columns).starts_with('L'));
            }
        }
    }

    #[test]
    fn no_spelling_of_an_escape_reaches_the_terminal() {
        let lines = render("a\x1b[2J &#27;[2J \u{9b}2J <b\x07>", 200).concat();
        assert!(!lines.contains(char::is_control), "{lines:?}");
    }
}
