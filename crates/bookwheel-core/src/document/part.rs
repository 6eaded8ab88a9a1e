//! The part of a document that an address's fragment names.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::markdown::OPTIONS;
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
    if let Some(range) =
        fragment.strip_prefix('^').and_then(|id| block(&text, structure.body_start, id))
    {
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

/// The lines of the list item or paragraph that Obsidian's `^id` ends. An id that is a paragraph of
/// its own takes in the block before it.
fn block(text: &str, body_start: usize, id: &str) -> Option<Range<usize>> {
    let (mark, body) = (format!("^{id}"), &text[body_start..]);
    let (mut open, mut before) = (Vec::new(), 0);
    for (event, range) in Parser::new_ext(body, OPTIONS).into_offset_iter() {
        match event {
            Event::Start(tag) => open.push((tag, range)),
            Event::End(_) => before = open.pop()?.1.start,
            Event::Text(_) => {
                let ends_line = body[range.end..lines::next(body, range.end)].trim().is_empty();
                let lead =
                    body[..range.end].strip_suffix(&mark).filter(|it| it.ends_with([' ', '\n']));
                let Some((Tag::Item | Tag::Paragraph, block)) =
                    open.last().filter(|_| ends_line && lead.is_some())
                else {
                    continue;
                };
                let start = if body[block.clone()].trim() == mark { before } else { block.start };
                let end = block.start + body[block.clone()].trim_end().len();
                return Some(
                    body_start + lines::start(body, start)..body_start + lines::next(body, end),
                );
            }
            _ => {}
        }
    }
    None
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Markup;

    #[test]
    fn a_block_is_its_own_item_or_paragraph_and_nothing_beside_it() {
        for (before, block, after) in [
            ("1. one\n2. two\n", "3. three ^b\n", "4. four\n"),
            ("- one\n\n", "- two\n  goes on ^b\n", "\n- three\n"),
            ("---\na: b\n---\n# H\n", "Text\n**bold** end ^b\n", "\nMore\n"),
            ("```\nx ^b\n```\n\nnot^b\n\nnor ^bc\n\n", "this ^b", ""),
            ("Text\n\n", "- p\n- q\n\n^b\n", "\nMore"),
        ] {
            let text = [before, block, after].concat();
            assert_eq!(
                &text[find(&text, &Structure::of(&text, Markup::Markdown), "^b").unwrap().range],
                block
            );
        }
    }
}
