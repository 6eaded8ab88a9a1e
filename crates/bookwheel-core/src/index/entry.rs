//! Turning one file into what the index holds for it.

use std::io::Read;

use bookwheel_convert::Format;
use jiff::civil::Date;
use tantivy::TantivyDocument;

use super::schema::{self, FIELDS, Record, State};
use crate::address::{loose, stem};
use crate::content::{Converter, Text, is_minified};
use crate::disk::{Fault, Stamp, optional};
use crate::document::passages::{self, Passage, Place, clipped};
use crate::document::{Markup, Structure, lines, prose};
use crate::links;
use crate::state::key_of;
use crate::store::{Store, read_rest};

/// Enough of a file to see that it is binary.
const SNIFF_BYTES: u64 = 4096;
/// Keeps a record under the 64 KiB that a tantivy column takes.
const MAX_TAG_BYTES: usize = 48_000;

pub(crate) struct Entry {
    pub record: Record,
    documents: Vec<TantivyDocument>,
    pub text_bytes: usize,
}

impl Entry {
    /// `None` if the file has gone. Without a converter, a file that needs one is only named.
    pub fn read(
        store: &Store,
        path: &str,
        listed: Stamp,
        converter: Option<&Converter>,
    ) -> Option<Self> {
        listed.let_settle_if_large();
        match optional(Self::try_read(store, path, converter)) {
            Ok(entry) => entry,
            Err(Fault::Io(error)) => Some(Self::failed(path, listed, error.to_string())),
            Err(_) => None,
        }
    }

    /// For a cause that may pass without the file changing.
    pub fn failed(path: &str, stamp: Stamp, cause: String) -> Self {
        Self::named(Record { is_settled: false, ..unread(path, stamp) }, State::Skipped(cause))
    }

    fn try_read(store: &Store, path: &str, converter: Option<&Converter>) -> Result<Self, Fault> {
        let (mut file, stamp) = store.open_listed(path)?;
        let mut record = unread(path, stamp);
        let mut bytes = Vec::new();
        match Format::of(path) {
            Some(Format::Image) => return Ok(Self::named(record, State::Indexed)),
            Some(format) if format.is_converted() && converter.is_none() => {
                return Ok(Self::named(record, State::Unconverted));
            }
            Some(_) => {}
            None => {
                file.by_ref().take(SNIFF_BYTES).read_to_end(&mut bytes)?;
                // Zero bytes in text come only with UTF-16, which has a byte-order mark.
                if bytes.contains(&0) && !matches!(bytes[0], 0xfe | 0xff) {
                    return Ok(Self::named(record, State::Binary));
                }
            }
        }
        let bytes = read_rest(file, stamp, bytes)?;
        record.content = Some(key_of(&[&bytes]));
        if is_minified(path, &bytes) {
            return Ok(Self::named(record, State::Skipped("it is minified code".into())));
        }
        Ok(match Text::of(path, &bytes, converter) {
            Ok(text) => Self::with_text(record, &text),
            Err(_) if Format::of(path).is_none() => Self::named(record, State::Binary),
            Err(error) => {
                record.is_settled &= !error.is_transient();
                Self::named(record, State::Skipped(error.to_string()))
            }
        })
    }

    fn named(record: Record, state: State) -> Self {
        let head = if state == State::Binary { "" } else { &record.path };
        let passage = Passage { text: "", place: Place { line: 1, ..Place::default() } };
        let documents = vec![document(schema::file_key(&record.path), head, &passage, 0)];
        Self { record: Record { state, ..record }, documents, text_bytes: 0 }
    }

    fn with_text(mut record: Record, text: &Text<'_>) -> Self {
        let (text, markup) = (&*lines::without_lone_cr(&text.text), text.markup);
        let structure = Structure::of(text, markup);
        if let Some(title) = &structure.title {
            record.title = title[..title.floor_char_boundary(4000)].to_owned();
        }
        let mut room = MAX_TAG_BYTES;
        record.tags = structure.tags(text);
        record.tags.retain(|tag| room.checked_sub(tag.len() + 2).map(|left| room = left).is_some());

        let title = clipped(&record.title);
        // A daily note is asked for by its month's name too.
        let day = stem(&record.path).get(..10).and_then(|it| it.parse::<Date>().ok());
        let day = day.map_or(String::new(), |it| it.strftime("%-d %B %Y").to_string());
        let labels = [day, structure.aliases.join(" "), record.tags.join(" ")].join(" ");
        let names = [&record.path, title, clipped(&labels)].join("\n");
        let file = schema::file_key(&record.path);
        let mut opening_key = None;
        let documents = passages::split(text, &structure).into_iter().map(|passage| {
            let context = context(title, &passage.place.trail);
            let body = passage.text[passage.place.body_start..].trim();
            let key = match opening_key {
                // It is about what its document is about, so it shares that vector.
                Some(opening) if markup == Markup::Markdown && prose::is_thin(body) => opening,
                _ if body.is_empty() => 0,
                _ => key_of(&[context.as_bytes(), body.as_bytes()]),
            };
            opening_key.get_or_insert(key);
            let below_title = context.strip_prefix(title).unwrap_or(&context);
            document(file, &[&names, below_title].join("\n"), &passage, key)
        });
        let mut documents: Vec<_> = documents.collect();
        for link in &structure.links {
            let key = links::name_key(&links::target_of(link, text));
            documents[0].add_u64(FIELDS.link, key);
        }
        for key in structure.aliases.iter().filter_map(|alias| schema::title_key(alias)) {
            documents[0].add_u64(FIELDS.name, key);
        }
        Self { record, documents, text_bytes: text.len() }
    }

    pub fn into_documents(mut self) -> Vec<TantivyDocument> {
        let (first, Record { path, title, .. }) = (&mut self.documents[0], &self.record);
        first.add_bytes(FIELDS.record, &schema::encode(&self.record));
        first.add_u64(FIELDS.name, links::name_key(path));
        if let Some(key) = schema::title_key(title).filter(|_| self.record.state != State::Binary) {
            first.add_u64(FIELDS.name, key);
        }
        self.documents
    }
}

/// What a passage is about beyond its own words: the title and the headings above it.
pub(crate) fn context(title: &str, trail: &str) -> String {
    let title = clipped(title);
    match trail {
        "" => title.to_owned(),
        _ if loose(trail).starts_with(&loose(title)) => trail.to_owned(),
        _ => format!("{title} > {trail}"),
    }
}

fn unread(path: &str, stamp: Stamp) -> Record {
    Record {
        path: path.to_owned(),
        stamp,
        is_settled: stamp.is_settled(),
        content: None,
        title: default_title(path).to_owned(),
        tags: Vec::new(),
        state: State::Indexed,
    }
}

/// The ending says something about any file but a note.
pub(crate) fn default_title(path: &str) -> &str {
    match Format::of(path) {
        Some(Format::Markdown) => stem(path),
        _ => crate::address::file_name(path),
    }
}

fn document(file: u64, head: &str, passage: &Passage<'_>, key: u64) -> TantivyDocument {
    let mut document = TantivyDocument::with_capacity(passage.text.len() + 2 * head.len() + 64);
    document.add_u64(FIELDS.file, file);
    document.add_u64(FIELDS.passage, key);
    document.add_text(FIELDS.head, head);
    document.add_text(FIELDS.body, passage.text);
    document.add_bytes(FIELDS.place, &schema::encode(&passage.place));
    document
}
