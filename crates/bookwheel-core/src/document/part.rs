//! The part of a document that an address's fragment names.

use std::ops::Range;

use super::{Section, Structure, lines, slug};
use crate::error::listed;

pub(crate) struct Part<'a> {
    pub range: Range<usize>,
    pub section: Option<&'a Section>,
}

/// Finds a section, `L10-L20`, `page=3` or `^block`. The error says what there is to choose from.
pub(crate) fn find<'a>(
    text: &str,
    structure: &'a Structure,
    fragment: &str,
) -> Result<Part<'a>, String> {
    let text = lines::without_lone_cr(text);
    let sections = &structure.sections;
    let whole =
        |section: &'a Section| Part { range: section.range.clone(), section: Some(section) };
    if let Some(section) = sections.iter().find(|section| section.slug == fragment) {
        return Ok(whole(section));
    }
    if let Some((first, last)) = line_numbers(fragment) {
        return line_range(&text, first, last).map(|range| Part { range, section: None });
    }
    if let Some(number) = fragment.strip_prefix("page=").or(fragment.strip_prefix("slide=")) {
        return page(&text, structure, number).map(|range| Part { range, section: None });
    }
    if let Some(range) = fragment.strip_prefix('^').and_then(|id| block(&text, id)) {
        return Ok(Part { range, section: None });
    }
    // As other tools link to it: by the author's own id, or by the heading's words.
    let by_words = slug(fragment);
    (sections.iter().find(|it| it.anchors.iter().any(|id| id.eq_ignore_ascii_case(fragment))))
        .or_else(|| sections.iter().find(|section| section.slug == by_words))
        .map(whole)
        .ok_or_else(|| match sections.len() {
            0 => format!("It has no sections; read lines, such as #L1-L{}.", line_count(&text)),
            _ => {
                let mut slugs: Vec<_> = sections.iter().map(|it| format!("#{}", it.slug)).collect();
                slugs.sort_by_key(|slug| !slug.contains(&by_words));
                format!("Its sections are: {}", listed(&slugs))
            }
        })
}

/// The paragraph or list item that Obsidian's `^id` ends, or follows on a line of its own.
fn block(text: &str, id: &str) -> Option<Range<usize>> {
    let mark = format!("^{id}");
    let (at, _) = text.match_indices(&mark).find(|(at, _)| {
        text[..*at].ends_with([' ', '\n']) && text[*at..lines::next(text, *at)].trim_end() == mark
    })?;
    let mut start = lines::start(text, text[..at].trim_end().len());
    let opens_item =
        |at: usize| text[at..].trim_start_matches([' ', '\t']).starts_with(['-', '*', '+']);
    while start > 0 && !opens_item(start) {
        let before = lines::start(text, start - 1);
        if text[before..start].trim().is_empty() || text[before..].starts_with(['#', '-']) {
            break;
        }
        start = before;
    }
    Some(start..lines::next(text, at))
}

fn line_numbers(fragment: &str) -> Option<(usize, usize)> {
    let numbers = fragment.strip_prefix(['L', 'l'])?;
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    let last = match last.trim_start_matches(['L', 'l']) {
        "" => usize::MAX,
        number => number.parse().ok()?,
    };
    Some((first.parse().ok()?, last))
}

fn line_count(text: &str) -> usize {
    text.lines().count().max(1)
}

fn line_range(text: &str, first: usize, last: usize) -> Result<Range<usize>, String> {
    let count = line_count(text);
    if first == 0 || first > last || first > count {
        return Err(format!("Its lines are #L1-L{count}."));
    }
    let length = |lines: usize| text.split_inclusive('\n').take(lines).map(str::len).sum();
    Ok(length(first - 1)..length(last))
}

fn page(text: &str, structure: &Structure, number: &str) -> Result<Range<usize>, String> {
    let pages = &structure.pages;
    let Some((last, _)) = pages.last() else {
        return Err("It has no pages; read a section or lines.".into());
    };
    let at = pages.iter().position(|(page, _)| number.parse() == Ok(*page));
    let at = at.ok_or_else(|| format!("Its pages are #page=1 to #page={last}."))?;
    Ok(pages[at].1..pages.get(at + 1).map_or(text.len(), |(_, start)| *start))
}
