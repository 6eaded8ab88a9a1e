//! What follows from a document's headings, however they are marked.

use std::ops::Range;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub(super) const LOWEST_LEVEL: usize = 6;

#[derive(Debug)]
pub(crate) struct Section {
    pub level: u8,
    pub heading: String,
    /// Unique in the document.
    pub slug: String,
    /// Ids that the author gave the heading.
    pub anchors: Vec<String>,
    /// From the heading to the next of the same or a higher rank.
    pub range: Range<usize>,
    /// Where the heading's own lines end.
    pub content_start: usize,
}

impl Section {
    /// It lacks its slug and its end until [`close`] has run.
    pub(super) fn open(level: u8, heading: &str, own_lines: Range<usize>) -> Self {
        let (heading, slug, anchors) = (heading.to_owned(), String::new(), Vec::new());
        Self { level, heading, slug, anchors, content_start: own_lines.end, range: own_lines }
    }
}

/// An opening top-level heading, unless it is the first entry of a changelog or a diary.
pub(super) fn title(sections: &[Section]) -> Option<String> {
    let (first, rest) = sections.split_first()?;
    let is_first_entry = is_entry(first) && rest.iter().any(is_entry);
    (first.level == 1 && !first.heading.is_empty() && !is_first_entry)
        .then(|| first.heading.clone())
}

/// Whether it is a top-level section under a version or a date, as `v1.40` and `2027-01-31` are.
fn is_entry(section: &Section) -> bool {
    let numbers = section.heading.trim_start_matches(['v', '[']).split_once(['.', '-']);
    let are_numbers = |(first, rest): (&str, &str)| {
        first.parse::<u32>().is_ok() && rest.starts_with(char::is_numeric)
    };
    section.level == 1 && numbers.is_some_and(are_numbers)
}

/// Gives each section its end and a slug of its own.
pub(super) fn close(sections: &mut [Section], text_end: usize) {
    let mut taken = HashMap::<String, usize>::default();
    for section in sections.iter_mut() {
        let heading = section.heading.trim();
        let custom = heading.strip_suffix('}').and_then(|heading| heading.rsplit_once("{#"));
        section.anchors.extend(custom.map(|(_, id)| id.to_owned()));
        section.heading = custom.map_or(heading, |(heading, _)| heading.trim_end()).to_owned();

        let base =
            Some(slug(&section.heading)).filter(|it| !it.is_empty()).unwrap_or("section".into());
        section.slug = base.clone();
        while taken.contains_key(&section.slug) {
            let repeats = taken.entry(base.clone()).or_default();
            *repeats += 1;
            section.slug = format!("{base}-{repeats}");
        }
        taken.insert(section.slug.clone(), 0);
    }
    let mut next_start = [text_end; LOWEST_LEVEL + 1];
    for section in sections.iter_mut().rev() {
        section.range.end = next_start[usize::from(section.level)];
        next_start[usize::from(section.level)..].fill(section.range.start);
    }
}

/// A heading's name in an address, by GitHub's rule.
pub(crate) fn slug(heading: &str) -> String {
    const MAX_CHARS: usize = 120;
    let kept = heading.trim().nfc().flat_map(char::to_lowercase).filter_map(|it| match it {
        ' ' | '-' => Some('-'),
        '\u{fe0f}' => None,
        _ => (it.is_alphanumeric() || it == '_' || is_combining_mark(it)).then_some(it),
    });
    kept.take(MAX_CHARS).collect()
}
