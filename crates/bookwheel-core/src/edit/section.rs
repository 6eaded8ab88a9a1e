//! Appending to a document or a section, and replacing either.

use super::{Edited, check_editable, encode, rewrite, splice};
use crate::address::readings;
use crate::document::{Markup, Structure, lines, part};
use crate::error::refuse;
use crate::read::{find_part, version_of};
use crate::resolve::Target;
use crate::{DocId, Error, Result, Shelf};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteMode {
    Append,
    Replace,
}

pub struct SectionWrite<'a> {
    /// With a fragment, that part; otherwise the whole document.
    pub reference: &'a str,
    pub content: &'a str,
    pub mode: WriteMode,
    /// Makes the document, or the section, if it is not there.
    pub create: bool,
    /// The version that a read showed. Replacing needs it.
    pub version: Option<&'a str>,
}

impl Shelf {
    pub fn write_section(&self, client: &str, write: &SectionWrite<'_>) -> Result<Edited> {
        let target = match self.resolve(write.reference) {
            Err(Error::NotFound { .. }) if write.create => self.new_target(write.reference)?,
            Err(missing @ Error::NotFound { .. }) => {
                refuse!("{missing} To make a new one, set `create`.")
            }
            found => found?,
        };
        let (id, fragment) = (&target.id, target.fragment.as_deref());
        self.edit_one(client, &target, |draft| match draft.read(id)? {
            None if write.create => {
                check_editable(id)?;
                let bytes = encode(&written("", id, fragment, write)?, Default::default())?;
                draft.write(id, bytes.clone()).map(|()| bytes)
            }
            bytes => rewrite(draft, id, |text| {
                check_version(id, &bytes.unwrap_or_default(), write)?;
                written(text, id, fragment, write)
            }),
        })
    }

    fn new_target(&self, reference: &str) -> Result<Target> {
        let names = readings(reference);
        let names_file = |name: &str| bookwheel_convert::Format::of(name).is_some();
        let name = names.iter().find(|it| names_file(&it.name)).unwrap_or(&names[names.len() - 1]);
        let mut id = self.new_id(&name.name, reference)?;
        if !crate::address::file_name(&id.path).contains('.') && !id.path.is_empty() {
            id.path.push_str(".md");
        }
        Ok(Target { id, fragment: name.fragment.clone(), moved_from: None })
    }
}

fn check_version(id: &DocId, bytes: &[u8], write: &SectionWrite<'_>) -> Result<()> {
    match write.version.map(str::trim) {
        None if write.mode == WriteMode::Replace => {
            refuse!(
                "replacing needs `version`. Read {id} first, and pass the version that the read shows."
            )
        }
        Some(version) if version != version_of(bytes) => {
            refuse!(
                "{id} is no longer at version {version}, so nothing was written. Read it again, and pass the new version."
            )
        }
        _ => Ok(()),
    }
}

pub(crate) fn written(
    text: &str,
    id: &DocId,
    fragment: Option<&str>,
    write: &SectionWrite<'_>,
) -> Result<String> {
    let markup = Markup::of(&id.path);
    let structure = Structure::of(text, markup);
    let end = lines::usual_end(text);
    let content = lines::with_ends(write.content, end);
    let has_paragraphs = markup == Markup::Markdown || !structure.sections.is_empty();
    let writer = Writer { text, end, has_paragraphs };
    let Some(fragment) = fragment else {
        // Front matter stays, unless the content brings its own.
        let brings_its_own = Structure::of(&content, markup).body_start > 0;
        let kept = if brings_its_own { "" } else { &text[..structure.body_start] };
        return Ok(match write.mode {
            WriteMode::Append => writer.insert(text.len(), &content),
            WriteMode::Replace => [kept, writer.line_end_after(kept), &content].concat(),
        });
    };
    let part = match find_part(id, text, &structure, fragment) {
        Err(_) if write.create && markup == Markup::Markdown => {
            let heading = fragment.split_whitespace().collect::<Vec<_>>().join(" ");
            return Ok(writer.insert(text.len(), &format!("## {heading}{end}{end}{content}")));
        }
        part => part?,
    };
    let start = part.range.start;
    // Text that is appended belongs to the heading itself, and not to its last subsection.
    let is_own_text =
        write.mode == WriteMode::Append && Structure::of(&content, markup).sections.is_empty();
    let mut inner = structure.sections.iter().map(|it| it.range.start).filter(|it| *it > start);
    let own_end =
        inner.next().filter(|_| is_own_text).map_or(part.range.end, |it| it.min(part.range.end));
    let filled = start + text[start..own_end].trim_end().len();
    // The blank lines that close the part stay where they are.
    let last = lines::next(&lines::without_lone_cr(text), filled).min(own_end);
    let Some(section) = part.section else {
        return Ok(match write.mode {
            WriteMode::Append => {
                Writer { has_paragraphs: false, ..writer }.insert(part.range.end, &content)
            }
            WriteMode::Replace => {
                let content = with_block_id(content, fragment, end);
                splice(text, [(part.range, &*[&content, writer.line_end_after(&content)].concat())])
            }
        });
    };
    if write.mode == WriteMode::Append {
        return Ok(writer.insert(last, &content));
    }
    // The heading stays, unless the content opens with one to take its place.
    let content = content.trim_start_matches(['\r', '\n']);
    // What level an underline gives depends on the text before it.
    let before = match markup {
        Markup::UnderlinedHeadings => [&text[..section.content_start], end, end].concat(),
        _ => String::new(),
    };
    let sections = Structure::of(&[&before, content].concat(), markup).sections;
    let opening = sections.iter().find(|it| it.range.start == before.len());
    let body = &text[section.content_start.min(last)..last];
    let start = match opening.filter(|it| it.level <= section.level) {
        Some(_) => start,
        None if body.is_empty() => return Ok(writer.insert(last, content)),
        None => last - body.trim_start_matches(['\r', '\n']).len(),
    };
    let closing = [writer.line_end_after(content), writer.gap_before(last)].concat();
    Ok(splice(text, [(start..last, &*[content, &closing].concat())]))
}

/// As a heading does, a block's id stays for the links to it.
fn with_block_id(content: String, fragment: &str, end: &str) -> String {
    let has_it = |text: &str| part::find(text, &Structure::default(), fragment).is_ok();
    if !fragment.starts_with('^') || content.trim().is_empty() || has_it(&content) {
        return content;
    }
    let (content, on_its_line) = (content.trim_end(), format!("{} {fragment}", content.trim_end()));
    match has_it(&on_its_line) && !content.ends_with('|') {
        true => on_its_line,
        false => [content, end, end, fragment].concat(),
    }
}

struct Writer<'a> {
    text: &'a str,
    end: &'static str,
    /// Whether a blank line parts one block from the next.
    has_paragraphs: bool,
}

impl Writer<'_> {
    /// Puts `content` at `offset`, on lines of its own.
    fn insert(&self, offset: usize, content: &str) -> String {
        if content.is_empty() {
            return self.text.to_owned();
        }
        let before = [&self.text[..offset], self.line_end_after(&self.text[..offset])].concat();
        let last_line = before
            .strip_suffix(self.end)
            .unwrap_or(&before)
            .rsplit(['\n', '\r'])
            .next()
            .unwrap_or("");
        let first_line = content.split(['\n', '\r']).next().unwrap_or("");
        let goes_on = marker(last_line).is_some() && marker(last_line) == marker(first_line);
        let needs_gap = self.has_paragraphs
            && !goes_on
            && !last_line.trim().is_empty()
            && !first_line.is_empty();
        let gap = if needs_gap { self.end } else { "" };
        [
            &before,
            gap,
            content,
            self.line_end_after(content),
            self.gap_before(offset),
            &self.text[offset..],
        ]
        .concat()
    }

    fn line_end_after(&self, text: &str) -> &'static str {
        if text.is_empty() || text.ends_with(['\n', '\r']) { "" } else { self.end }
    }

    /// Keeps new text from running into an underlined heading that follows it.
    fn gap_before(&self, offset: usize) -> &'static str {
        let next = &self.text[offset..];
        if self.has_paragraphs && !next.is_empty() && !next.starts_with(['\n', '\r', '#']) {
            self.end
        } else {
            ""
        }
    }
}

/// What makes a line a list's item or a table's row, which the next one follows with no gap.
fn marker(line: &str) -> Option<char> {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|it: char| it.is_ascii_digit());
    match line.chars().next()? {
        '|' => Some('|'),
        '-' | '*' | '+' if line[1..].starts_with(' ') => Some('-'),
        '0'..='9' if after_number.starts_with(". ") || after_number.starts_with(") ") => Some('-'),
        _ => None,
    }
}
