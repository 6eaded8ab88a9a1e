//! Reading a document, or a part of one. A read goes to the file, never to the index.

use std::ops::Range;

use bookwheel_convert::Format;
use serde::Serialize;

use crate::content::{Text, is_converted, mime_type_as_read};
use crate::document::{Markup, Section, Structure, lines, part};
use crate::error::refuse;
use crate::links::name_key;
use crate::resolve::Target;
use crate::state::key_of;
use crate::{DocId, Error, Result, Shelf};

pub struct Document {
    pub id: DocId,
    pub fragment: Option<String>,
    /// The address that was asked for, if the document has since moved.
    pub moved_from: Option<DocId>,
    pub mime_type: &'static str,
    /// Changes whenever the file's bytes do.
    pub version: String,
    pub(crate) content: Content,
}

pub(crate) enum Content {
    Text { whole: String, markup: Markup, part: Range<usize> },
    Bytes(Vec<u8>),
}

/// What a document, or the part that was asked for, holds.
pub enum Body<'a> {
    Text(&'a str),
    Bytes(&'a [u8]),
}

#[derive(Debug, Clone, Serialize)]
pub struct Heading {
    pub heading: String,
    pub level: u8,
    #[serde(skip)]
    pub slug: String,
    pub uri: String,
    pub line: usize,
    /// Of the section with its subsections, in bytes.
    pub size: usize,
}

impl Shelf {
    /// A text file as it is, an image as bytes, and any other format as Markdown. A fragment
    /// picks a section, `L10-L20`, `page=3` or `revision=12`.
    pub fn read(&self, reference: &str) -> Result<Document> {
        let (target, bytes) = self.bytes(reference)?;
        self.interpret(target, bytes)
    }

    /// The file's own bytes.
    pub fn read_original(&self, reference: &str) -> Result<Document> {
        let (target, bytes) = self.bytes(reference)?;
        let unknown = || match bookwheel_convert::text::read(&bytes) {
            Some(_) => "text/plain",
            None => "application/octet-stream",
        };
        let mime_type = bookwheel_convert::mime_type(&target.id.path).unwrap_or_else(unknown);
        Ok(Document::new(target, mime_type, version_of(&bytes), Content::Bytes(bytes)))
    }

    fn bytes(&self, reference: &str) -> Result<(Target, Vec<u8>)> {
        let revision =
            |target: &Target| target.fragment.as_ref()?.strip_prefix("revision=")?.parse().ok();
        let target = match self.resolve(reference) {
            Err(missing @ Error::NotFound { .. }) => match self.resolve_with_deleted(reference) {
                Ok(deleted) if revision(&deleted).is_some() => deleted,
                Ok(Target { id, .. }) => {
                    let others = self.ids_named([name_key(&id.path)])?;
                    return Err(Error::Deleted {
                        id,
                        others: others.iter().map(DocId::to_string).collect(),
                    });
                }
                Err(_) => self.resolve_by_title(reference).ok_or(missing)?,
            },
            live => live?,
        };
        let bytes = match revision(&target) {
            Some(revision) => self.0.history.content(&target.id, revision)?,
            None => {
                let read = self.folder(&target.id.folder)?.store.read(&target.id.path);
                read.map_err(|fault| fault.reading(&target.id))?
            }
        };
        Ok((target, bytes))
    }

    fn interpret(&self, target: Target, bytes: Vec<u8>) -> Result<Document> {
        let id = &target.id;
        let (mime_type, version) = (mime_type_as_read(&id.path), version_of(&bytes));
        if Format::of(&id.path) == Some(Format::Image) {
            return Ok(Document::new(target, mime_type, version, Content::Bytes(bytes)));
        }
        let Text { text, markup } =
            Text::of(&id.path, &bytes, Some(&self.folder(&id.folder)?.converter))
                .map_err(|cause| Error::Unreadable { id: id.clone(), cause: cause.to_string() })?;
        let part = match target.fragment.as_ref().filter(|it| !is_revision(it)) {
            Some(fragment) => {
                find_part(id, &text, &Structure::remembered(&text, markup), fragment)?.range
            }
            None => 0..text.len(),
        };
        let content = Content::Text { whole: text.into_owned(), markup, part };
        Ok(Document::new(target, mime_type, version, content))
    }
}

fn is_revision(fragment: &str) -> bool {
    fragment.strip_prefix("revision=").is_some_and(|number| number.parse::<i64>().is_ok())
}

pub(crate) fn find_part<'a>(
    id: &DocId,
    text: &str,
    structure: &'a Structure,
    fragment: &str,
) -> Result<part::Part<'a>> {
    part::find(text, structure, fragment).map_err(|available| Error::NoSuchPart {
        id: id.clone(),
        asked: fragment.into(),
        available,
    })
}

pub(crate) fn version_of(bytes: &[u8]) -> String {
    // The letter keeps a model from passing it on as a number.
    format!("v{:08x}", key_of(&[bytes]) as u32)
}

impl Document {
    fn new(target: Target, mime_type: &'static str, version: String, content: Content) -> Self {
        let Target { id, fragment, moved_from } = target;
        Self { id, fragment, moved_from, mime_type, version, content }
    }

    pub fn uri(&self) -> String {
        self.id.uri_at(self.fragment.as_deref())
    }

    pub fn body(&self) -> Body<'_> {
        match &self.content {
            Content::Text { whole, part, .. } => Body::Text(&whole[part.clone()]),
            Content::Bytes(bytes) => Body::Bytes(bytes),
        }
    }

    /// Whether its text is made from the file, and so cannot be edited.
    pub fn is_converted(&self) -> bool {
        is_converted(&self.id.path)
    }

    /// The header of the table that the part starts in the middle of, `offset` bytes in.
    pub fn repeated_header(&self, offset: usize) -> Option<&str> {
        let Content::Text { whole, part, markup: Markup::Markdown } = &self.content else {
            return None;
        };
        let line = lines::start(whole, part.start + offset);
        lines::table_header(whole, line).filter(|_| whole[line..].starts_with('|'))
    }

    /// The headings inside the part that was read.
    pub fn headings(&self) -> Vec<Heading> {
        let Content::Text { whole, part, markup } = &self.content else { return Vec::new() };
        let sections = &Structure::remembered(whole, *markup).sections;
        headings(&self.id, whole, sections.iter().filter(|it| part.contains(&it.range.start)))
    }
}

pub(crate) fn headings<'a>(
    id: &DocId,
    text: &str,
    sections: impl IntoIterator<Item = &'a Section>,
) -> Vec<Heading> {
    let text = lines::without_lone_cr(text);
    let (mut counted, mut line) = (0, 1);
    let headings = sections.into_iter().map(|section| {
        line += lines::count(&text[counted..section.range.start]);
        counted = section.range.start;
        Heading {
            heading: section.heading.clone(),
            level: section.level,
            slug: section.slug.clone(),
            uri: id.uri_at(Some(&section.slug)),
            line,
            size: section.range.len(),
        }
    });
    headings.collect()
}

/// A stretch of a longer text, counted in characters.
#[derive(Debug, PartialEq, Eq)]
pub struct Window<'a> {
    pub text: &'a str,
    /// Where it starts, in bytes.
    pub start: usize,
    /// The offset to go on with, if there is more.
    pub next: Option<usize>,
    pub total: usize,
}

impl<'a> Window<'a> {
    /// Up to `most` characters from `offset` on, ending with a line if one ends near there.
    pub fn of(text: &'a str, offset: usize, most: usize) -> Result<Self> {
        let total = text.chars().count();
        if offset > 0 && offset >= total {
            refuse!("`offset` is {offset}, but the text has only {total} characters.");
        }
        let length =
            |text: &str, count| text.char_indices().nth(count).map_or(text.len(), |it| it.0);
        let start = length(text, offset);
        let rest = &text[start..];
        if total - offset <= most {
            return Ok(Self { text: rest, start, next: None, total });
        }
        let end = length(rest, most);
        let text = &rest
            [..Some(lines::start(rest, end)).filter(|line| *line > end * 3 / 4).unwrap_or(end)];
        Ok(Self { text, start, next: Some(offset + text.chars().count()), total })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_splits_no_character() {
        let text = format!("{}한글", "x".repeat(1023));
        let first = Window::of(&text, 0, 1024).unwrap();
        assert!(first.text.ends_with("x한"));
        assert_eq!(Window::of(&text, first.next.unwrap(), 1024).unwrap().text, "글");
    }
}
