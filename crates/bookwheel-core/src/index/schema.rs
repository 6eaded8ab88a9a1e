//! What the index holds: one tantivy document a passage. A file's first passage also carries
//! the file's record, so that the list of files and their text change in one commit.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions, Value,
};
use tantivy::{TantivyDocument, TantivyError, Term};

use super::words::folded_words;
use crate::disk::Stamp;
use crate::document::passages::Place;
use crate::state::key_of;

pub(crate) const ANALYZER: &str = "words";
pub(crate) const PASSAGE: &str = "passage";
pub(crate) const RECORD: &str = "record";

pub(crate) struct Fields {
    pub schema: Schema,
    /// The key of the file's path.
    pub file: Field,
    /// The key of what is embedded for the passage, or 0 if nothing is.
    pub passage: Field,
    pub record: Field,
    /// The key of each name that the file links to.
    pub link: Field,
    /// The key of the file's own name, and a [`title_key`] for its title and each alias.
    pub name: Field,
    /// The file's path, title and tags, and the headings above the passage.
    pub head: Field,
    pub body: Field,
    pub place: Field,
}

pub(crate) static FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    let text = TextOptions::default().set_indexing_options(
        TextFieldIndexing::default()
            .set_tokenizer(ANALYZER)
            .set_index_option(IndexRecordOption::WithFreqsAndPositions),
    );
    let mut schema = Schema::builder();
    Fields {
        file: schema.add_u64_field("file", INDEXED),
        passage: schema.add_u64_field(PASSAGE, FAST),
        record: schema.add_bytes_field(RECORD, FAST),
        link: schema.add_u64_field("link", INDEXED),
        name: schema.add_u64_field("name", INDEXED),
        head: schema.add_text_field("head", text.clone()),
        body: schema.add_text_field("body", text | STORED),
        place: schema.add_bytes_field("place", STORED),
        schema: schema.build(),
    }
});

/// What is known of a file without reading it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub path: String,
    pub stamp: Stamp,
    /// Whether the same stamp means that reading the file again would give the same record.
    pub is_settled: bool,
    /// The key of its bytes, if they were read.
    pub content: Option<u64>,
    pub title: String,
    pub tags: Vec<String>,
    pub state: State,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum State {
    Indexed,
    /// Found by name until it has been converted.
    Unconverted,
    /// Found by name alone, for this cause.
    Skipped(String),
    /// Neither text nor a known format, and so not a document.
    Binary,
}

/// A passage as the index gives it back.
pub(crate) struct StoredPassage {
    pub text: String,
    pub place: Place,
}

impl StoredPassage {
    pub fn from_document(document: &TantivyDocument) -> tantivy::Result<Self> {
        let text = document.get_first(FIELDS.body).and_then(|value| value.as_str());
        let place = document.get_first(FIELDS.place).and_then(|value| value.as_bytes());
        Ok(Self { text: text.unwrap_or("").to_owned(), place: decode(place.unwrap_or(&[]))? })
    }
}

pub(crate) fn file_key(path: &str) -> u64 {
    key_of(&[path.as_bytes()])
}

/// The same for any spelling of the same words, if there are any.
pub(crate) fn title_key(title: &str) -> Option<u64> {
    let words = folded_words(title);
    (!words.is_empty()).then(|| key_of(&[b"title", words.join(" ").as_bytes()]))
}

pub(crate) fn file_term(path: &str) -> Term {
    Term::from_field_u64(FIELDS.file, file_key(path))
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("plain data can always be written to memory")
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> tantivy::Result<T> {
    postcard::from_bytes(bytes).map_err(damaged)
}

pub(crate) fn damaged(cause: impl ToString) -> TantivyError {
    tantivy::error::DataCorruption::comment_only(cause.to_string()).into()
}
