//! Reading Markdown's headings, tags, links and page marks in one pass.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use unicode_normalization::char::is_combining_mark;

use super::front_matter::FrontMatter;
use super::toml_front_matter::TomlFrontMatter;
use super::{Link, Section, Structure, lines, sections};

pub(super) const OPTIONS: Options = Options::ENABLE_WIKILINKS.union(Options::ENABLE_FOOTNOTES);

pub(super) fn parse(text: &str) -> Structure {
    let mut found = Structure::default();
    if let Some(front_matter) = FrontMatter::of(text) {
        found.title = front_matter.title();
        found.aliases = front_matter.aliases();
        found.front_matter_tags = front_matter.tags();
        found.body_start = front_matter.end;
        let Range { start, end } = front_matter.inner;
        let opens = text[start..end].match_indices("[[");
        found.links.extend(opens.filter_map(|(at, _)| wiki_link(text, start + at..end)));
    }
    if let Some(front_matter) = TomlFrontMatter::of(text) {
        found.title = front_matter.title();
        found.front_matter_tags = front_matter.tags();
        found.body_start = front_matter.end;
    }
    read_body(text, &mut found);
    sections::close(&mut found.sections, text.len());
    found.title = found.title.take().or_else(|| sections::title(&found.sections));
    found.links.sort_by_key(|link| link.target.start);
    found
}

fn read_body(text: &str, found: &mut Structure) {
    let shift = found.body_start;
    let parser = Parser::new_ext(&text[shift..], OPTIONS);
    for (_, definition) in parser.reference_definitions().iter() {
        let span = definition.span.start + shift..definition.span.end + shift;
        found.links.extend(markdown_link(text, span, "]:", &definition.dest));
    }
    let mut heading: Option<Section> = None;
    // Inside a link or a code block, `#word` is no tag.
    let mut literal_depth = 0_usize;
    for (event, range) in parser.into_offset_iter() {
        let range = range.start + shift..range.end + shift;
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                let own_lines = lines::start(text, range.start)..lines::next(text, range.end - 1);
                heading = Some(Section::open(level as u8, "", own_lines));
            }
            Event::End(TagEnd::Heading(_)) => found.sections.extend(heading.take()),
            Event::Start(
                Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
            ) => {
                literal_depth += 1;
                found.links.extend(match link_type {
                    LinkType::WikiLink { .. } => wiki_link(text, range),
                    LinkType::Inline => markdown_link(text, range, "](", &dest_url),
                    _ => None,
                });
            }
            Event::Start(Tag::CodeBlock(_)) => literal_depth += 1,
            Event::End(TagEnd::Link | TagEnd::Image | TagEnd::CodeBlock) => {
                literal_depth = literal_depth.saturating_sub(1);
            }
            Event::Text(_) if literal_depth == 0 => {
                let marks = memchr::memchr_iter(b'#', text[range.clone()].as_bytes());
                found.inline_tags.extend(marks.filter_map(|at| tag_at(text, range.start + at)));
                extend_heading(&mut heading, &event);
            }
            Event::Html(html) => {
                let number = html.strip_prefix("<!-- page ").and_then(|it| it.split_once(" -->"));
                let number = number.and_then(|(number, _)| number.parse().ok());
                found.pages.extend(number.map(|number| (number, range.start)));
                found.links.extend(html_links(text, range));
            }
            Event::InlineHtml(_) => {
                found.links.extend(html_links(text, range));
                extend_heading(&mut heading, &event);
            }
            _ => extend_heading(&mut heading, &event),
        }
    }
}

fn extend_heading(heading: &mut Option<Section>, event: &Event<'_>) {
    let Some(section) = heading else { return };
    match event {
        Event::Text(words) | Event::Code(words) => section.heading.push_str(words),
        Event::SoftBreak | Event::HardBreak => section.heading.push(' '),
        Event::InlineHtml(html) => {
            let value = html.split_once(" name=").or_else(|| html.split_once(" id="));
            let anchor = value.and_then(|(_, value)| value.split(['"', '\'']).nth(1));
            section.anchors.extend(anchor.map(Into::into));
        }
        _ => {}
    }
}

fn tag_at(text: &str, mark: usize) -> Option<Range<usize>> {
    let is_inside = |it: char| it.is_alphanumeric() || is_combining_mark(it) || "_-/".contains(it);
    let name = text[mark + 1..].split(|it| !is_inside(it)).next()?.trim_end_matches(['/', '-']);
    let stands_alone = text[..mark].chars().next_back().is_none_or(char::is_whitespace);
    (stands_alone && name.contains(char::is_alphabetic)).then(|| mark..mark + 1 + name.len())
}

fn wiki_link(text: &str, within: Range<usize>) -> Option<Link> {
    let start = within.start + text[within.clone()].find("[[")? + 2;
    let length = text[start..within.end].find(['#', '|', ']', '\n'])?;
    // In a table, the bar before the label is escaped.
    let padded = text[start..start + length].trim_end_matches(['\\', ' ']);
    let target = start + padded.len() - padded.trim_start().len()..start + padded.len();
    // In `[[a [[b]]`, only the second opens a link.
    (!target.is_empty() && !padded.contains("[[")).then_some(Link { is_wiki: true, target })
}

fn html_links(text: &str, source: Range<usize>) -> Vec<Link> {
    let html = &text[source.clone()];
    let values = html.match_indices('=').filter_map(|(at, _)| {
        let is_link = [" href", " src"].iter().any(|name| html[..at].ends_with(name));
        let quote = html.get(at + 1..at + 2).filter(|it| is_link && ["\"", "'"].contains(it))?;
        let (target, _) = html[at + 2..].split_once(quote)?;
        let value = source.start + at + 1;
        markdown_link(text, value..value + 1 + target.len(), quote, target)
    });
    values.collect()
}

/// Finds the target that follows `opener` in a link's source. The parser does not say where it is.
fn markdown_link(text: &str, source: Range<usize>, opener: &str, target: &str) -> Option<Link> {
    let path = target.split(['#', '?']).next().filter(|path| !path.is_empty())?;
    let is_foreign = path.split('/').next().is_some_and(|first| first.contains(':'));
    if path.starts_with("//") || (is_foreign && crate::address::strip_scheme(path).is_none()) {
        return None;
    }
    text[source.clone()].rmatch_indices(opener).find_map(|(at, _)| {
        let rest = text[source.start + at + opener.len()..source.end].trim_start();
        let rest = rest.strip_prefix('<').unwrap_or(rest);
        let start = source.end - rest.len();
        Some(Link { is_wiki: false, target: start..start + escaped_length(rest, path)? })
    })
}

/// The length of the start of `source` that spells `path`, backslash escapes included.
fn escaped_length(source: &str, path: &str) -> Option<usize> {
    let rest = path.chars().try_fold(source, |rest, character| {
        rest.strip_prefix(character).or_else(|| rest.strip_prefix('\\')?.strip_prefix(character))
    })?;
    Some(source.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_heading_has_its_own_slug_and_code_has_no_headings() {
        let text = "# A\n```sh\n# comment\n```\n## B\n## B\n## B-1\nC `x`\n---\n## 🎉\n";
        let slugs: Vec<_> = parse(text).sections.into_iter().map(|it| it.slug).collect();
        assert_eq!(slugs, ["a", "b", "b-1", "b-1-1", "c-x", "section"]);
    }

    #[test]
    fn tags_stand_alone_outside_code_and_links() {
        let text = "#Top a #work/q_1, #42 x#y `#no` [a #b](c.md) \\#esc\n\n    #code\n";
        assert_eq!(parse(text).tags(text), ["top", "work/q_1"]);
    }

    #[test]
    fn link_targets_are_found_in_the_source() {
        let text = "---\nup: \"[[Home]]\"\n---\n[[a b#h|c]] ![[i.png]] [x](<d e.md#f>) [![y](p.png)](q\\(1\\).md \"t\")\n\
                    [w](https://example.org/w.md) [z][r] `[[no]]` | [[t\\|u]] |\n\n[r]: ../r.md\n";
        let targets: Vec<_> = parse(text).links.into_iter().map(|it| &text[it.target]).collect();
        assert_eq!(
            targets,
            ["Home", "a b", "i.png", "d e.md", "p.png", "q\\(1\\).md", "t", "../r.md"]
        );
    }
}
