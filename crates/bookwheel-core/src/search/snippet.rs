//! The few words of a passage that show why it matched.

use std::ops::Range;

use foldhash::HashMap;

use super::query::{Query, Role};
use crate::document::{Markup, lines, prose};
use crate::index::language::Language;
use crate::index::schema::StoredPassage;
use crate::index::words::{terms, words};

pub(super) const LENGTH: usize = 220;
/// What is shown before the first match, where its line starts too far back.
const LEAD: usize = 50;
/// What words in several sentences are worth, beside the same words in one.
const ACROSS_SENTENCES: f32 = 0.8;

pub(super) struct Snippet {
    pub text: String,
    pub highlights: Vec<Range<usize>>,
    pub line: usize,
}

/// Finds the query's terms in text.
pub(super) struct Marker<'a> {
    /// Each term's index and weight.
    wanted: HashMap<&'a str, (usize, f32)>,
    /// Stemming changes no word's first letter, so most words need not be stemmed.
    initials: [bool; 128],
    languages: &'a [Language],
}

struct Match {
    range: Range<usize>,
    term: usize,
    weight: f32,
    /// Where its sentence starts.
    sentence: usize,
}

impl<'a> Marker<'a> {
    pub fn new(query: &'a Query, shares: &[f32]) -> Self {
        let mut marker = Self {
            wanted: HashMap::default(),
            initials: [false; 128],
            languages: &query.languages,
        };
        for (index, clause) in query.clauses.iter().enumerate() {
            let (([term], _) | ([.., term], Role::Respells(_))) = (&clause.terms[..], clause.role)
            else {
                continue;
            };
            let weight = match clause.role {
                Role::Covers(keyword, portion) => shares[keyword] * portion,
                Role::Respells(keyword) => shares[keyword],
                _ => 0.01,
            };
            marker.wanted.entry(term).or_insert((index, weight));
            marker.initials[usize::from(term.bytes().next().unwrap_or(0) & 127)] = true;
        }
        marker
    }

    fn matches(&self, text: &str) -> Vec<Match> {
        let mut seen = HashMap::<&str, Option<(usize, f32)>>::default();
        let (mut looked, mut sentence) = (0, 0);
        let found = words(text).filter_map(|range| {
            let word = &text[range.clone()];
            let is_simple =
                word.is_ascii() && word.bytes().skip(1).all(|it| it.is_ascii_lowercase());
            if is_simple && !self.initials[usize::from(word.as_bytes()[0].to_ascii_lowercase())] {
                return None;
            }
            let weigh = || {
                let foreign = self.languages.iter().map(|language| language.term(word));
                let wanted = terms(word)
                    .into_iter()
                    .chain(foreign)
                    .filter_map(|term| self.wanted.get(&*term).copied());
                wanted.max_by(|one, other| one.1.total_cmp(&other.1))
            };
            let (term, weight) = (*seen.entry(word).or_insert_with(weigh))?;
            sentence = last_sentence(&text[looked..range.start]).map_or(sentence, |at| looked + at);
            looked = range.start;
            Some(Match { range, term, weight, sentence })
        });
        found.collect()
    }

    /// How much of the query the passage's headings and one stretch of its text hold between them.
    pub fn closeness(&self, title: &str, passage: &StoredPassage) -> f32 {
        let above = self.matches(&[title, &passage.place.trail].join(" "));
        let mut matches = self.matches(&without_markup(&passage.text));
        matches.retain(|it| above.iter().all(|other| other.term != it.term));
        let in_text = best_window(&matches, 0).map_or(0.0, |(_, worth)| worth);
        distinct(&above).map(|it| it.weight).sum::<f32>() + in_text
    }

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

/// From the first match to the last of the stretch that shows most of the query, with its worth.
fn best_window(matches: &[Match], prose_start: usize) -> Option<(Range<usize>, f32)> {
    let mut best: Option<(Range<usize>, f32)> = None;
    for (index, first) in matches.iter().enumerate() {
        let count = matches[index..]
            .partition_point(|it| it.range.end <= first.range.start + LENGTH - LEAD);
        let near = &matches[index..index + count.max(1)];
        let span = first.range.start..distinct(near).last().unwrap_or(first).range.end;
        let pairs = near
            .windows(2)
            .filter(|it| it[1].range.start <= it[0].range.end + 1 && it[0].term < it[1].term);
        let sentences = near.iter().filter(|it| it.range.end <= span.end).map(|it| it.sentence);
        let is_one_sentence = sentences.max() == Some(first.sentence);
        let worth = distinct(near).map(|it| it.weight).sum::<f32>()
            * if is_one_sentence { 1.0 } else { ACROSS_SENTENCES }
            + 0.05 * pairs.count().min(4) as f32;
        let worth = if first.range.start < prose_start { worth * 0.45 } else { worth };
        if worth > best.as_ref().map_or(0.0, |it| it.1) {
            best = Some((span, worth));
        }
    }
    best
}

/// The first match of each term.
fn distinct(matches: &[Match]) -> impl Iterator<Item = &Match> {
    let is_first =
        |(at, it): &(usize, &Match)| matches[..*at].iter().all(|other| other.term != it.term);
    matches.iter().enumerate().filter(is_first).map(|(_, it)| it)
}

/// Where the last sentence or line of `text` starts, unless that is at its start.
fn last_sentence(text: &str) -> Option<usize> {
    let after = |mark: &str| Some(text.rfind(mark)? + mark.len());
    [". ", "? ", "! ", "。", "\n"].into_iter().filter_map(after).max()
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
fn without_markup(markdown: &str) -> String {
    static MARKUP: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        let pattern = r"(?m)^#{1,6} +|\[([^\]\[\n]*)\]\([^)\s:]*[.#/][^)\s:]*\)|\*\*|<!-- page [0-9]+ -->|<a name=[^>\n]*></a>";
        regex::Regex::new(pattern).expect("the pattern is valid")
    });
    MARKUP.replace_all(markdown, "$1").into_owned()
}
