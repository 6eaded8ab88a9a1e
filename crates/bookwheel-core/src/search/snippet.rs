//! The few words of a passage that show why it matched.

use std::ops::Range;

use super::marker::{Marker, best_window, last_sentence};
use crate::document::{Markup, lines, prose};
use crate::index::schema::StoredPassage;

pub(super) const LENGTH: usize = 220;
/// What is shown before the first match, where its line starts too far back.
pub(super) const LEAD: usize = 50;

pub(super) struct Snippet {
    pub text: String,
    pub highlights: Vec<Range<usize>>,
    pub line: usize,
}

impl Marker<'_> {
    pub fn snippet(&self, passage: &StoredPassage, markup: Markup) -> Snippet {
        let header = &passage.place.table_header;
        let source = [header.as_str(), &passage.text].concat();
        let text = match markup {
            Markup::Markdown => without_markup(&source),
            _ => prose::without_rules(&source),
        };
        let line_start =
            |number: usize| text.split_inclusive('\n').take(number).map(str::len).sum::<usize>();

        // The hit names its heading anyway, and front matter reads badly.
        let body_start = (header.len() + passage.place.body_start).min(source.len());
        let blank_end = source.len() - source[body_start..].trim_start().len();
        let has_heading = !passage.place.trail.is_empty() && source[blank_end..].starts_with('#');
        let prose_start = line_start(lines::count(&source[..blank_end]) + usize::from(has_heading));
        let prose_start = text.len() - text[prose_start..].trim_start().len();

        let mut matches = self.matches(&text);
        let heading_start = line_start(lines::count(&source[..blank_end]));
        let in_body: Vec<_> =
            matches.iter().filter(|it| it.range.start >= heading_start).map(|it| it.term).collect();
        matches.retain(|it| it.range.start >= heading_start || !in_body.contains(&it.term));
        let start = match best_window(&matches, prose_start) {
            // A whole sentence may spare a read.
            Some((span, _)) => {
                let sentence = last_sentence(&text[..span.start]).unwrap_or(0);
                let fits = span.end - sentence <= LENGTH - LEAD;
                opening(&text, span.start).min(if fits { sentence } else { span.start })
            }
            None if prose_start < text.len() => prose_start,
            None => heading_start,
        };
        // Near the passage's end there is room for the lines before.
        let earliest = prose_start.max(text.trim_end().len().saturating_sub(LENGTH));
        let mut starts = lines::within(&text, 0..lines::start(&text, start))
            .filter(|it| !it.1.trim().is_empty());
        let is_row = text[lines::start(&text, start)..].starts_with('|');
        let start = starts.find(|(at, _)| *at >= earliest && !is_row).map_or(start, |(at, _)| at);
        let line_offset = lines::start(&text, start);
        let table = lines::table_header(&text, line_offset)
            .filter(|_| text[line_offset..].starts_with('|'));
        let mut shown = table
            .and_then(|it| it.lines().next())
            .map_or(String::new(), |row| excerpt(row, 0) + "\n");
        shown += &excerpt(&text[line_offset..], start - line_offset);

        let shown_match =
            matches.iter().find(|it| (start..start + LENGTH).contains(&it.range.start));
        let line = lines::count(&text[..shown_match.map_or(start, |it| it.range.start)]);
        Snippet {
            highlights: self.matches(&shown).into_iter().map(|it| it.range).collect(),
            line: passage.place.line + line.saturating_sub(lines::count(header)),
            text: shown,
        }
    }
}

/// Where to start showing text so that the word at `offset` has some context.
pub(super) fn opening(text: &str, offset: usize) -> usize {
    let line = lines::start(text, offset);
    if offset - line <= LEAD {
        return line;
    }
    let from = text.ceil_char_boundary(offset - LEAD);
    let lead = &text[from..offset];
    from + lead.rfind(". ").map(|at| at + 2).or(lead.find(' ').map(|at| at + 1)).unwrap_or(0)
}

/// About [`LENGTH`] bytes from `start` on, with cuts marked. Only a table's rows keep their lines.
pub(super) fn excerpt(text: &str, start: usize) -> String {
    let mut shown = String::from(if start > 0 { "…" } else { "" });
    let words = text[start..].lines().flat_map(|line| line.split_whitespace().enumerate());
    for (index, (in_line, word)) in words.enumerate() {
        let room = LENGTH.saturating_sub(shown.len());
        if index > 0 {
            shown.push(if in_line == 0 && word.starts_with('|') { '\n' } else { ' ' });
        }
        if word.len() > room {
            // Text without spaces is one long word.
            shown.push_str(if word.len() > LEAD {
                &word[..word.floor_char_boundary(room)]
            } else {
                ""
            });
            return shown + "…";
        }
        shown.push_str(word);
    }
    shown
}

/// Drops the marks of headings, bold text and pages, and link targets, and keeps every line where it was.
pub(super) fn without_markup(markdown: &str) -> String {
    static MARKUP: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        let pattern = r"(?m)^#{1,6} +|\[([^\]\[\n]*)\]\([^)\s:]*[.#/][^)\s:]*\)|\*\*|<!-- page [0-9]+ -->|<a name=[^>\n]*></a>";
        regex::Regex::new(pattern).expect("the pattern is valid")
    });
    MARKUP.replace_all(markdown, "$1").into_owned()
}
